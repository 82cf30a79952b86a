// terms.c: interns terms, evaluates them in long double, and pins them.
#include "analysis/flats/terms.h"

#include "analysis/numbers/functions.h"

#include <math.h>
#include <string.h>

enum { BUCKET_COUNT = 2048 };

struct TermTable {
    Context *context;
    TermList all; // By serial. Those from `count` on are spare.
    int count, visits;
    RealTerm *buckets[BUCKET_COUNT];
};

TermTable *terms_new(Context *context) {
    TermTable *terms = NEW(context, TermTable);
    terms->context = context;
    return terms;
}

void terms_clear(TermTable *terms) {
    terms->count = 0;
    memset((void *)terms->buckets, 0, sizeof terms->buckets);
}

int terms_count(const TermTable *terms) { return terms->count; }

// ---- Evaluating ----

static long double evaluate(Opcode code, long double x, long double y) {
    const MathFunction *function = &math_functions[code];
    switch (code) {
    case OP_ADD:
        return x + y;
    case OP_SUB:
        return x - y;
    case OP_MUL:
        return x * y;
    case OP_DIV:
        return x / y;
    case OP_NEG:
        return -x;
    case OP_LDEXP:
    case OP_SCALBN:
        return x * exp2l(y);
    default:
        if (function->unary)
            return function->unary(x);
        return function->binary ? function->binary(x, y) : 0.6L + 0.3L * tanhl(x + 0.7L * y);
    }
}

static void take_samples(RealTerm *term) {
    if (!term->operands[0] || term->is_pinned)
        return;
    const long double *x = term->operands[0]->samples.at;
    const long double *y = term->operands[1] ? term->operands[1]->samples.at : x;
    long double *result = term->samples.at;
    for (int i = 0; i < SAMPLE_COUNT; i++)
        if (term->kind == TERM_STATE)
            result[i] = x[i];
        else
            result[i] = i > 0 && x[i] == x[0] && y[i] == y[0] ? result[0]
                                                              : evaluate(term->code, x[i], y[i]);
}

// ---- Making ----

static Samples everywhere(long double number) {
    Samples samples;
    for (int i = 0; i < SAMPLE_COUNT; i++)
        samples.at[i] = number;
    return samples;
}

static bool is_same_term(const RealTerm *x, const RealTerm *y) {
    return x->kind == y->kind && x->code == y->code && x->operands[0] == y->operands[0] &&
           x->operands[1] == y->operands[1] && x->origin.owner == y->origin.owner &&
           x->origin.offset == y->origin.offset;
}

static RealTerm *intern(TermTable *terms, const RealTerm *model) {
    uint64_t hash = (uintptr_t)model->operands[0] * 31 + (uintptr_t)model->operands[1] * 17 +
                    (uintptr_t)model->origin.owner + (uint64_t)model->origin.offset + model->code;
    RealTerm **bucket = &terms->buckets[(hash * UINT64_C(0x9E3779B97F4A7C15) >> 40) % BUCKET_COUNT];
    for (RealTerm *other = *bucket; other; other = other->next)
        if (is_same_term(other, model))
            return other;
    if (terms->count == terms->all.count)
        PUSH(terms->context, terms->all, NEW(terms->context, RealTerm));
    RealTerm *term = terms->all.items[terms->count];
    *term = *model;
    term->serial = terms->count++;
    term->next = *bucket;
    take_samples(term);
    return *bucket = term;
}

RealTerm *term_constant(TermTable *terms, long double number) {
    RealTerm model = {TERM_CONSTANT, .samples = everywhere(number), .is_known = true};
    memcpy(&model.origin.offset, &(double){(double)number}, sizeof(double));
    return intern(terms, &model);
}

// A pseudo-random fraction, which differs for all small counts.
static long double scatter(int count) { return fmodl(count * 0.6180339887L, 1); }

RealTerm *term_unknown(TermTable *terms, Origin origin, int64_t rank, const char *name) {
    long double number = 0.3L + 0.05L * ((long double)(rank & 7) + scatter(terms->count));
    return intern(terms, &(RealTerm){TERM_UNKNOWN, .origin = origin, .name = name,
                                     .samples = everywhere(number)});
}

RealTerm *term_state(TermTable *terms, Origin origin, RealTerm *held) {
    return intern(terms, &(RealTerm){TERM_STATE, .operands = {held}, .origin = origin,
                                     .is_known = held->is_known});
}

RealTerm *term_apply(TermTable *terms, Opcode code, RealTerm *x, RealTerm *y) {
    bool is_known = x->is_known && (!y || y->is_known);
    return intern(terms, &(RealTerm){TERM_OPERATION, code, {x, y}, .is_known = is_known});
}

RealTerm *term_held(RealTerm *term) { return term->kind == TERM_STATE ? term->operands[0] : term; }

// ---- Searching ----

static bool visit(RealTerm *term, int stamp, SearchStep (*look)(const RealTerm *, const void *),
                  const void *wanted) {
    if (!term || term->visit == stamp)
        return false;
    term->visit = stamp;
    SearchStep step = look(term, wanted);
    if (step != SEARCH_DEEPER)
        return step == SEARCH_FOUND;
    return visit(term->operands[0], stamp, look, wanted) ||
           visit(term->operands[1], stamp, look, wanted);
}

bool term_search(TermTable *terms, RealTerm *term,
                 SearchStep (*look)(const RealTerm *term, const void *wanted), const void *wanted) {
    return visit(term, ++terms->visits, look, wanted);
}

static SearchStep look_for_part(const RealTerm *term, const void *wanted) {
    const RealTerm *part = wanted;
    if (term == part)
        return SEARCH_FOUND;
    return term->serial > part->serial ? SEARCH_DEEPER : SEARCH_ELSEWHERE;
}

bool term_contains(TermTable *terms, RealTerm *term, const RealTerm *part) {
    return term_search(terms, term, look_for_part, part);
}

// ---- Pinning ----

static bool can_solve_for(TermTable *terms, const RealTerm *term, int position) {
    RealTerm *operand = term->operands[position], *other = term->operands[1 - position];
    bool is_invertible = term->kind == TERM_STATE || term_is(term, OP_NEG) ||
                         term_is(term, OP_ADD) || term_is(term, OP_SUB) || term_is(term, OP_MUL) ||
                         (term_is(term, OP_DIV) && position == 0);
    return is_invertible && operand && !operand->is_known && !term_held(operand)->is_pinned &&
           !(other && term_contains(terms, other, term_held(operand)));
}

// The value of that operand for which the term is `result`.
static long double solve(const RealTerm *term, int position, Sample sample, long double result) {
    if (!term->operands[1])
        return term->kind == TERM_STATE ? result : -result;
    long double other = term->operands[1 - position]->samples.at[sample];
    switch (term->code) {
    case OP_ADD:
        return result - other;
    case OP_SUB:
        return position == 0 ? result + other : other - result;
    case OP_MUL:
        return result / other;
    default:
        return result * other;
    }
}

// Gives the term those samples. It pins an operand instead where it can solve for one, so that
// other terms that use the operand change too.
static void pin(TermTable *terms, RealTerm *term, Samples wanted) {
    int first = term->operands[1] && term_held(term->operands[1])->kind == TERM_UNKNOWN &&
                term_held(term->operands[0])->kind != TERM_UNKNOWN;
    for (int tries = 0, position = first; tries < 2; tries++, position = 1 - position) {
        if (!can_solve_for(terms, term, position))
            continue;
        for (Sample i = 0; i < SAMPLE_COUNT; i++)
            wanted.at[i] = solve(term, position, i, wanted.at[i]);
        pin(terms, term->operands[position], wanted);
        return;
    }
    term->samples = wanted;
    term->is_pinned = true;
    for (int i = term->serial + 1; i < terms->count; i++)
        take_samples(terms->all.items[i]);
}

void pin_to_zero(TermTable *terms, TermList roots) {
    for (int i = 0; i < roots.count; i++) {
        long double step = 0x1p-12L * (1 + scatter(i));
        if (!roots.items[i]->is_known)
            pin(terms, roots.items[i], (Samples){{0, step, -step, 2 * step, -2 * step}});
    }
}

// ---- Behaviour near the centre ----

Parts parts_of(Samples samples) {
    const long double *at = samples.at;
    return (Parts){.odd = (at[SAMPLE_AHEAD] - at[SAMPLE_BEHIND]) / 2,
                   .far_odd = (at[SAMPLE_FAR_AHEAD] - at[SAMPLE_FAR_BEHIND]) / 2,
                   .even = (at[SAMPLE_AHEAD] + at[SAMPLE_BEHIND]) / 2,
                   .far_even = (at[SAMPLE_FAR_AHEAD] + at[SAMPLE_FAR_BEHIND]) / 2};
}

Samples difference_of(const RealTerm *x, const RealTerm *y) {
    Samples difference;
    for (int i = 0; i < SAMPLE_COUNT; i++)
        difference.at[i] = x->samples.at[i] - y->samples.at[i];
    return difference;
}

bool has_pole(Samples samples) {
    long double near = fabsl(samples.at[SAMPLE_AHEAD]);
    return near > 1 && near > 1.05L * fabsl(samples.at[SAMPLE_FAR_AHEAD]);
}

bool vanishes(Samples samples) {
    return 1.9L * fabsl(samples.at[SAMPLE_AHEAD]) <= fabsl(samples.at[SAMPLE_FAR_AHEAD]) &&
           1.9L * fabsl(samples.at[SAMPLE_BEHIND]) <= fabsl(samples.at[SAMPLE_FAR_BEHIND]);
}
