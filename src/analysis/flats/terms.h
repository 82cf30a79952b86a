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

typedef struct RealTerm {
    TermKind kind;
    Opcode code;
    struct RealTerm *operands[2]; // Null where there is none.
    Origin origin;
    const char *name; // Of an unknown, or null.
    Samples samples;
    bool is_known; // No unknown is in it.
    bool is_pinned;
    int serial;            // Greater than its operands'.
    int visit;             // The last search that met it.
    struct RealTerm *next; // In its bucket.
} RealTerm;

typedef ARRAY(RealTerm *) TermList;
typedef struct TermTable TermTable;

TermTable *terms_new(Context *context);
void terms_clear(TermTable *terms); // Forgets all terms, and keeps their memory for new ones.
int terms_count(const TermTable *terms);

RealTerm *term_constant(TermTable *terms, long double number);
// Unknowns of a higher rank tend to get larger values, as the ends of an interval need.
RealTerm *term_unknown(TermTable *terms, Origin origin, int64_t rank, const char *name);
RealTerm *term_state(TermTable *terms, Origin origin, RealTerm *held);
// An op that has no formula here stands for some smooth function of its operands.
RealTerm *term_apply(TermTable *terms, Opcode code, RealTerm *x, RealTerm *y);

RealTerm *term_held(RealTerm *term); // What a state holds; of another term, itself.
static inline bool term_is(const RealTerm *term, Opcode code) {
    return term->kind == TERM_OPERATION && term->code == code;
}

typedef enum { SEARCH_DEEPER, SEARCH_ELSEWHERE, SEARCH_FOUND } SearchStep;
// Whether `look` finds something in the term or its operands, at any depth.
bool term_search(TermTable *terms, RealTerm *term,
                 SearchStep (*look)(const RealTerm *term, const void *wanted), const void *wanted);
bool term_contains(TermTable *terms, RealTerm *term, const RealTerm *part);

// Changes what the roots are made of, so that they are zero at the centre, and cross it together.
void pin_to_zero(TermTable *terms, TermList roots);

// The odd and even parts of a function about the centre, one step out and two steps out.
typedef struct {
    long double odd, far_odd, even, far_even;
} Parts;

Parts parts_of(Samples samples);
Samples difference_of(const RealTerm *x, const RealTerm *y);
bool has_pole(Samples samples); // It grows towards the centre.
bool vanishes(Samples samples); // It shrinks towards the centre, at least in proportion.

// ---- nearness.c: comparisons that ask whether a distance is within a tolerance ----

// An inequality between floats, as it ran.
typedef struct {
    const Op *op;
    RealTerm *lesser, *greater; // If it holds.
} Inequality;

typedef ARRAY(Inequality) InequalityList;

typedef struct {
    RealTerm *distance; // Null if the inequality is about something else.
    bool near_outcome;
} Nearness;

bool is_inequality(const Op *op); // `signbit(x)` counts as `x < 0`.
bool is_float_equality(const Op *op);
bool is_tolerance_size(long double number);
Nearness nearness_of(Inequality inequality);

// What must be zero for a distance to be.
typedef struct {
    TermList terms;
    // The distance is a norm, or one of `others` bounds it from the other side. So it is near at a
    // point, and not on a whole side of one as in a clamp.
    bool is_two_sided;
} Roots;

Roots roots_of(Context *context, Inequality test, InequalityList others);

#endif
