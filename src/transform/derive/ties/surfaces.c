// surfaces.c: follows each kink down to the sums whose zeros are its own, and matches those.
//
// `fmin(0, 2 * (exp(z) - 1))` switches where the product is 0, so where exp(z) is 1, and so where z
// is 0. Each such step is a *descent*. The way back up is the chain rule.
#include "transform/derive/ties/surfaces.h"

#include "analysis/numbers/functions.h"
#include "opt/fold.h"
#include "support/memo.h"
#include "transform/derive/ties/fingerprint.h"

enum { DEEPEST_DESCENT = 10, MOST_DESCENTS = 32 }; // For one kink.

typedef struct {
    Kink *first, *last;
    int kink_count;
} Surface;

struct Descent {
    Value *value;
    int operand;      // Its position among the operands of the value above.
    double drift;     // Of the value.
    bool is_at_zero;  // The kink is where the value is zero.
    Surface *surface; // Where the value equals the level that the kink needs.
    ARRAY(Descent *) below;
};

typedef struct {
    Context *context;
    const Activity *activity;
    Fingerprint *fingerprints;
    Memo *surfaces; // By zero set.
    KinkList kinks;
    int budget;
} KinkSearch;

static bool moves(const KinkSearch *search, const Value *value) {
    return is_float(value->type) && is_varied(search->activity->graph, value);
}

static Fingerprint print_of(const KinkSearch *search, const Value *value) {
    return fingerprint_of(search->fingerprints, value);
}

static bool is_zero(Fingerprint level) { return are_same_sum(level, number_fingerprint(0)); }

// ---- Grouping ----

static Kink *leader_of(Kink *kink) {
    while (kink->leader != kink)
        kink = kink->leader = kink->leader->leader;
    return kink;
}

static void join(Kink *first, Kink *second) {
    Kink *early = leader_of(first), *late = leader_of(second);
    if (early->op->index > late->op->index)
        early->leader = late;
    else
        late->leader = early;
}

static Surface *add_to_surface(KinkSearch *search, Kink *kink, Fingerprint difference) {
    static const MemoTable surfaces = {sizeof(Surface)};
    Surface *surface = memo_record(search->surfaces, &surfaces, MEMO_KEY(zero_set_of(difference)));
    surface->kink_count += surface->last != kink;
    surface->last = kink;
    surface->first = surface->first ? surface->first : kink;
    if (difference.drift != 0)
        join(surface->first, kink);
    return surface;
}

// ---- Descending ----

typedef ARRAY(Fingerprint) Levels;

static Levels one_level(Context *context, Fingerprint level) {
    Levels levels = {0};
    PUSH(context, levels, level);
    return levels;
}

// The zeros of a product of varied factors are left out for a test: `a * b > 0` compares signs.
static Levels levels_in_product(const KinkSearch *search, const Kink *kink, const Op *op,
                                int operand, Fingerprint level) {
    const Value *other = op_operand(op, 1 - operand);
    bool is_quotient = op->code == OP_DIV, is_at_zero = is_zero(level);
    if ((is_quotient && operand == 1) || ir_is_real(other, 0))
        return (Levels){0};
    if (other->kind == VALUE_FLOAT && !is_at_zero)
        return one_level(search->context,
                         is_quotient ? add_fingerprints((Fingerprint){0}, other->real, level)
                                     : divide_fingerprint(level, other->real));
    bool compares_signs = !is_quotient && moves(search, other) && op_is_comparison(kink->op);
    return is_at_zero && !compares_signs ? one_level(search->context, level) : (Levels){0};
}

// What the operand may be where the op's result is at `level`.
static Levels levels_below(const KinkSearch *search, const Kink *kink, const Op *op, int operand,
                           Fingerprint level) {
    Context *context = search->context;
    const Value *other = op_operand(op, op->operands.count - 1 - operand);
    Fingerprint beside = print_of(search, other),
                opposite = add_fingerprints((Fingerprint){0}, -1, level);
    Landmark landmark = math_functions[op->code].landmark;
    Levels levels = {0};
    if (op->code == OP_MUL || op->code == OP_DIV)
        return levels_in_product(search, kink, op, operand, level);
    if (op->code == OP_ADD && !moves(search, other))
        return one_level(context, add_fingerprints(level, -1, beside));
    if (op->code == OP_SUB && !moves(search, other))
        return one_level(context, add_fingerprints(beside, operand == 0 ? 1 : -1, level));
    if (landmark.exists && are_same_sum(level, number_fingerprint(landmark.result)))
        return one_level(context, number_fingerprint(landmark.argument));
    bool is_extreme = op->code == OP_FMAX || op->code == OP_FMIN;
    if (op->code == OP_CONVERT || op->code == OP_FABS ||
        (is_extreme && !are_same_sum(level, beside)))
        PUSH(context, levels, level);
    if (op->code == OP_NEG || (op->code == OP_FABS && !are_same_sum(level, opposite)))
        PUSH(context, levels, opposite);
    return levels;
}

static Descent *descend(KinkSearch *search, Kink *kink, Value *value, Fingerprint level,
                        int depth) {
    Descent *descent = NEW(search->context, Descent);
    Fingerprint difference = add_fingerprints(print_of(search, value), -1, level);
    *descent = (Descent){.value = value,
                         .drift = difference.drift,
                         .is_at_zero = is_zero(level),
                         .surface = add_to_surface(search, kink, difference)};
    const Op *op = value->op && op_is_pure(value->op) && level.drift == 0 ? value->op : NULL;
    for (int i = 0; op && depth < DEEPEST_DESCENT && i < op->operands.count; i++) {
        Value *operand = op_operand(op, i);
        Levels levels =
            moves(search, operand) ? levels_below(search, kink, op, i, level) : (Levels){0};
        for (int k = 0; k < levels.count && search->budget-- > 0; k++) {
            Descent *next = descend(search, kink, operand, levels.items[k], depth + 1);
            next->operand = i;
            PUSH(search->context, descent->below, next);
        }
    }
    return descent;
}

static void add_kink(KinkSearch *search, Op *op, int operand, Value *y) {
    Value *x = op_operand(op, operand);
    if (!moves(search, x) && !moves(search, y))
        return;
    Kink *kink = NEW(search->context, Kink);
    *kink = (Kink){.op = op, .operand = operand, .x = x, .y = y, .leader = kink};
    search->budget = MOST_DESCENTS;
    kink->descent = moves(search, x) ? descend(search, kink, x, print_of(search, y), 0)
                                     : descend(search, kink, y, print_of(search, x), 0);
    PUSH(search->context, search->kinks, kink);
}

bool has_kink(const Op *op) {
    return (op_is_ordering(op) || op->code == OP_SIGNBIT || op->code == OP_FABS ||
            op->code == OP_COPYSIGN || op->code == OP_FMAX || op->code == OP_FMIN ||
            op->code == OP_FDIM) &&
           is_float(op_operand(op, 0)->type);
}

static void add_kinks(KinkSearch *search, Op *op) {
    Value *zero = ir_zero(search->activity->program->module, op_operand(op, 0)->type);
    if (is_float(op_result(op)->type) && !is_useful(search->activity->graph, op_result(op)))
        return;
    bool is_binary = op->operands.count == 2 && op->code != OP_COPYSIGN;
    add_kink(search, op, 0, is_binary ? op_operand(op, 1) : zero);
    if (op->code == OP_COPYSIGN)
        add_kink(search, op, 1, zero);
}

static KinkGroups groups_of(const KinkSearch *search) {
    FOR_EACH (Kink *const, kink, search->kinks) {
        Kink *leader = leader_of(*kink);
        PUSH(search->context, leader->group, *kink);
    }
    KinkGroups groups = {0};
    FOR_EACH (Kink *const, kink, search->kinks)
        if ((*kink)->group.count > 1)
            PUSH(search->context, groups, (*kink)->group);
    return groups;
}

KinkGroups find_kink_groups(const Activity *activity, const Function *function) {
    Context *context = context_of(activity);
    OpList ops = {0};
    FOR_EACH_NESTED_OP (op, function->body)
        if (has_kink(op))
            PUSH(context, ops, op);
    if (!ops.count)
        return (KinkGroups){0};
    size_t count = (size_t)activity->program->values.count;
    KinkSearch search = {context, activity, NEW_ARRAY(context, Fingerprint, count),
                         .surfaces = memo_new(context)};
    take_fingerprints(activity, function, search.fingerprints);
    FOR_EACH (Op *const, op, ops)
        add_kinks(&search, *op);
    discard(search.fingerprints, count, sizeof *search.fingerprints);
    return groups_of(&search);
}

// ---- Climbing back ----

static int most_kinks_from(const Descent *descent) {
    int most = descent->surface->kink_count;
    FOR_EACH (Descent *const, next, descent->below)
        if (most_kinks_from(*next) > most)
            most = most_kinks_from(*next);
    return most;
}

// A positive factor is left out, as only the sign matters.
static Value *chain(Builder *b, const Descent *descent, int operand, Value *drift) {
    const Op *op = descent->value->op;
    Value *x = op_operand(op, operand), *other = op_operand(op, op->operands.count - 1 - operand);
    drift = folded_convert(b, drift, descent->value->type);
    if (op->code == OP_NEG || (op->code == OP_SUB && operand == 1))
        return folded_unary(b, OP_NEG, drift);
    if (op->code == OP_MUL || op->code == OP_DIV)
        return folded_binary(b, OP_MUL, drift, other);
    if (op->code == OP_FABS)
        return descent->is_at_zero ? folded_unary(b, OP_FABS, drift) : ir_mul(b, drift, x);
    return drift;
}

// All the kinks of a surface start from the first value on which they agree.
static Value *drift_at(Builder *b, const Descent *descent, int direction) {
    int most = most_kinks_from(descent);
    FOR_EACH (Descent *const, next, descent->below)
        if (descent->surface->kink_count < most && most_kinks_from(*next) == most)
            return chain(b, descent, (*next)->operand, drift_at(b, *next, direction));
    return ir_constant(b, descent->value, (descent->drift < 0 ? -direction : direction));
}

Value *drift_of(Builder *b, const Kink *kink, int direction) {
    Value *drift = drift_at(b, kink->descent, direction);
    return kink->descent->value == kink->x ? drift : folded_unary(b, OP_NEG, drift);
}
