// terms.h: expressions over unknown numbers, each with its value at a few sample points.
//
// Equal expressions are one term. An unknown has a made-up value, the same in every sample, until
// it is pinned so that the samples lie on a short line through a point of interest.
#ifndef ADC_ANALYSIS_FLATS_TERMS_H
#define ADC_ANALYSIS_FLATS_TERMS_H

#include "ir/ir.h"

typedef enum {
    SAMPLE_CENTRE,
    SAMPLE_AHEAD, // By one small step.
    SAMPLE_BEHIND,
    SAMPLE_FAR_AHEAD, // By two.
    SAMPLE_FAR_BEHIND,
    SAMPLE_COUNT,
} Sample;

typedef struct {
    long double at[SAMPLE_COUNT];
} Samples;

typedef enum {
    TERM_CONSTANT,
    TERM_UNKNOWN,
    TERM_STATE, // Its operand, as what one cell held when a loop began.
    TERM_OPERATION,
} TermKind;

// What tells unknowns and states apart.
typedef struct {
    const void *owner;
    int64_t offset;
    const void *member; // Cells of one owner that share this are one array. May be null.
} Origin;

typedef struct Term {
    TermKind kind;
    Opcode code;
    struct Term *operands[2]; // Null where there is none.
    Origin origin;
    const char *name; // Of an unknown, or null.
    Samples samples;
    bool is_known; // No unknown is in it.
    bool is_pinned;
    int serial;        // Greater than its operands'.
    int visit;         // The last search that met it.
    struct Term *next; // In its bucket.
} Term;

typedef ARRAY(Term *) TermList;
typedef struct Terms Terms;

Terms *terms_new(Context *context);
void terms_clear(Terms *terms); // Ends them all, and keeps their memory for the next.
int terms_count(const Terms *terms);

Term *term_constant(Terms *terms, long double number);
// Unknowns of a higher rank tend to get larger values, as the ends of an interval need.
Term *term_unknown(Terms *terms, Origin origin, int64_t rank, const char *name);
Term *term_state(Terms *terms, Origin origin, Term *held);
// An op that has no formula here stands for some smooth function of its operands.
Term *term_apply(Terms *terms, Opcode code, Term *x, Term *y);

Term *term_held(Term *term); // What a state holds; of another term, itself.
static inline bool term_is(const Term *term, Opcode code) {
    return term->kind == TERM_OPERATION && term->code == code;
}

typedef enum { SEARCH_DEEPER, SEARCH_ELSEWHERE, SEARCH_FOUND } SearchStep;
// Whether `look` finds something in the term or its operands, at any depth.
bool term_search(Terms *terms, Term *term, SearchStep (*look)(const Term *term, const void *wanted),
                 const void *wanted);
bool term_contains(Terms *terms, Term *term, const Term *part);

// Changes what the roots are made of, so that they are zero at the centre, and cross it together.
void pin_to_zero(Terms *terms, TermList roots);

// The parts of a function that change sign across the centre and that do not, one and two steps
// out.
typedef struct {
    long double odd, far_odd, even, far_even;
} Parts;

Parts parts_of(Samples samples);
Samples difference_of(const Term *x, const Term *y);
bool has_pole(Samples samples); // It grows towards the centre.
bool vanishes(Samples samples); // It shrinks towards the centre, at least in proportion.

#endif
