// nearness.c: tells a tolerance by its size or its name, and takes a norm apart.
#include "analysis/flats/terms.h"

#include "ir/comparison.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { DEEPEST_TOLERANCE = 6, MOST_NORM_TERMS = 64 };

bool is_inequality(const Op *op) {
    return (op_is_ordering(op) || op->code == OP_SIGNBIT) && is_float(op_operand(op, 0)->type);
}

bool is_float_equality(const Op *op) {
    return (op->code == OP_EQ || op->code == OP_NE) && is_float(op_operand(op, 0)->type);
}

// ---- Tolerances ----

bool is_tolerance_size(long double number) { return number != 0 && fabsl(number) < 1.001e-3L; }

static bool has_word(const char *name, const char *word) {
    size_t matched = 0;
    while (word[matched] && tolower((unsigned char)name[matched]) == word[matched])
        matched++;
    return !word[matched] || (*name && has_word(name + 1, word));
}

static bool is_tolerance_name(const char *name) {
    static const char *const words[] = {"tol",  "eps",   "xacc",   "accura", "precis",
                                        "tiny", "small", "thresh", "converg"};
    for (int i = 0; name && i < COUNT_OF(words); i++)
        if (has_word(name, words[i]) && !has_word(name, "steps"))
            return true;
    return false;
}

// It may be relative, as in `atol + rtol * fabs(x)`.
static bool is_tolerance(RealTerm *term, int depth) {
    term = term_held(term);
    if (term->is_known)
        return is_tolerance_size(term->samples.at[SAMPLE_CENTRE]);
    if (term->kind == TERM_UNKNOWN || depth == 0)
        return is_tolerance_name(term->name);
    bool is_first = is_tolerance(term->operands[0], depth - 1);
    switch (term->code) {
    case OP_NEG:
    case OP_SQRT:
    case OP_DIV:
        return is_first;
    case OP_MUL:
        return is_first || is_tolerance(term->operands[1], depth - 1);
    case OP_ADD:
    case OP_FMAX:
        return is_first && is_tolerance(term->operands[1], depth - 1);
    default:
        return false;
    }
}

static bool is_negative(const RealTerm *term) { return term->samples.at[SAMPLE_CENTRE] < 0; }

Nearness nearness_of(Inequality inequality) {
    RealTerm *sides[] = {inequality.lesser, inequality.greater};
    int bound = sides[0]->is_known ? 0 : 1;
    if (!sides[bound]->is_known && !is_tolerance(sides[bound], DEEPEST_TOLERANCE))
        bound = 0;
    if (sides[1 - bound]->is_known || !is_tolerance(sides[bound], DEEPEST_TOLERANCE))
        return (Nearness){0};
    return (Nearness){sides[1 - bound], (bound == 1) != is_negative(sides[bound])};
}

// ---- Norms ----

typedef struct {
    Context *context;
    Inequality test;
    InequalityList others;
    TermList roots;
    int terms_left;
} Dissection;

static RealTerm *unsigned_term(RealTerm *term) {
    term = term_held(term);
    return term_is(term, OP_NEG) ? term_held(term->operands[0]) : term;
}

// As it is in `x < 0 ? -x : x`, or in `x < -tolerance || x > tolerance`.
static bool is_sign_tested(const Dissection *dissection, RealTerm *term) {
    FOR_EACH (const Inequality, other, dissection->others) {
        RealTerm *sides[] = {other->lesser, other->greater};
        for (int i = 0; i < 2; i++) {
            if (unsigned_term(sides[i]) != unsigned_term(term) || other->op == dissection->test.op)
                continue;
            long double bound = sides[1 - i]->samples.at[SAMPLE_CENTRE];
            bool is_opposite = bound == -dissection->test.lesser->samples.at[SAMPLE_CENTRE] ||
                               bound == -dissection->test.greater->samples.at[SAMPLE_CENTRE];
            if (is_opposite || (bound == 0 && other->op->index < dissection->test.op->index))
                return true;
        }
    }
    return false;
}

static bool add_root(Dissection *dissection, RealTerm *root) {
    FOR_EACH (RealTerm *const, other, dissection->roots)
        if (*other == root)
            return true;
    PUSH(dissection->context, dissection->roots, root);
    return true;
}

static bool dissect(Dissection *dissection, RealTerm *term);

static bool add_signed(Dissection *dissection, RealTerm *term) {
    return dissect(dissection, term) || add_root(dissection, term);
}

static bool dissect_operation(Dissection *dissection, const RealTerm *term) {
    RealTerm *x = term->operands[0], *y = term->operands[1];
    switch (term->code) {
    case OP_FABS:
        return add_signed(dissection, x);
    case OP_HYPOT:
        return add_signed(dissection, x) && add_signed(dissection, y);
    case OP_SQRT:
    case OP_DIV:
        return dissect(dissection, x);
    case OP_POW:
        return y->samples.at[SAMPLE_CENTRE] == 2 ? add_signed(dissection, x)
                                                 : dissect(dissection, x);
    case OP_MUL:
        if (term_held(x) == term_held(y))
            return add_signed(dissection, x);
        return (!x->is_known && dissect(dissection, x)) || (!y->is_known && dissect(dissection, y));
    case OP_ADD:
    case OP_FMAX:
        return dissect(dissection, x) && dissect(dissection, y);
    default:
        return false;
    }
}

// Whether the term is a norm. If so, its roots are added.
static bool dissect(Dissection *dissection, RealTerm *term) {
    RealTerm *held = term_held(term);
    if (held->is_known)
        return fabsl(held->samples.at[SAMPLE_CENTRE]) < 1e-15L;
    int count = dissection->roots.count;
    if (dissection->terms_left-- > 0 && held->kind == TERM_OPERATION &&
        dissect_operation(dissection, held))
        return true;
    dissection->roots.count = count;
    return is_sign_tested(dissection, term) && add_root(dissection, unsigned_term(term));
}

Roots roots_of(Context *context, Inequality test, InequalityList others) {
    RealTerm *distance = nearness_of(test).distance;
    Dissection dissection = {context, test, others, .terms_left = 4 * MOST_NORM_TERMS};
    bool is_norm = dissect(&dissection, distance);
    if (!is_norm)
        add_root(&dissection, distance);
    return (Roots){dissection.roots, is_norm};
}
