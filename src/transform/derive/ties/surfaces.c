// surfaces.c: follows each kink down to the sums whose zeros are its own, and matches those.
//
// `fmin(0, 2 * (exp(z) - 1))` switches where the product is 0, so where exp(z) is 1, and so where z
// is 0. Each such step is a *descent*. The way back up is the chain rule.
#include "transform/derive/ties/surfaces.h"

#include "opt/fold.h"
#include "support/hash.h"
#include "transform/derive/ties/fingerprint.h"
#include "transform/derive/ties/tie.h"

enum { DEEPEST_DESCENT = 10, MOST_DESCENTS = 32 }; // For one kink.

typedef struct {
    uint64_t zero_set;
    Kink *first, *last;
    int kink_count;
    UT_hash_handle hh;
} Surface;

struct Descent {
    Value *value;
    int operand;      // Which of the value above it is.
    double drift;     // Of the value.
    bool is_at_zero;  // The kink is where the value is zero.
    Surface *surface; // Where the value is at its level.
    ARRAY(Descent *) below;
};

typedef struct {
    Context *context;
    const Activity *activity;
    Fingerprint *fingerprints;
    Surface *surfaces;
    KinkList kinks;
    int budget;
} Survey;

static bool moves(const Survey *survey, const Value *value) {
    return is_float(value->type) && is_varied(survey->activity->dependence, value);
}

static Fingerprint print_of(const Survey *survey, const Value *value) {
    return fingerprint_of(survey->fingerprints, value);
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

static Surface *add_to_surface(Survey *survey, Kink *kink, Fingerprint difference) {
    Context *context = survey->context;
    uint64_t zero_set = zero_set_of(difference);
    Surface *surface = NULL;
    HASH_FIND(hh, survey->surfaces, &zero_set, sizeof zero_set, surface);
    if (!surface) {
        surface = NEW(context, Surface);
        surface->zero_set = zero_set;
        HASH_ADD(hh, survey->surfaces, zero_set, sizeof zero_set, surface);
    }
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
static Levels levels_in_product(const Survey *survey, const Kink *kink, const Op *op, int operand,
                                Fingerprint level) {
    const Value *other = op_operand(op, 1 - operand);
    bool is_quotient = op->code == OP_DIV, is_at_zero = is_zero(level);
    if ((is_quotient && operand == 1) || ir_is_real(other, 0))
        return (Levels){0};
    if (other->kind == VALUE_FLOAT && !is_at_zero)
        return one_level(survey->context,
                         is_quotient ? add_fingerprints((Fingerprint){0}, other->real, level)
                                     : divide_fingerprint(level, other->real));
    bool compares_signs = !is_quotient && moves(survey, other) && op_is_comparison(kink->op);
    return is_at_zero && !compares_signs ? one_level(survey->context, level) : (Levels){0};
}

// What the operand may be where the op's result is at `level`.
static Levels levels_below(const Survey *survey, const Kink *kink, const Op *op, int operand,
                           Fingerprint level) {
    Context *context = survey->context;
    const Value *other = op_operand(op, op->operands.count - 1 - operand);
    Fingerprint beside = print_of(survey, other),
                opposite = add_fingerprints((Fingerprint){0}, -1, level);
    const Landmark *landmark = landmark_of(op->code);
    Levels levels = {0};
    if (op->code == OP_MUL || op->code == OP_DIV)
        return levels_in_product(survey, kink, op, operand, level);
    if (op->code == OP_ADD && !moves(survey, other))
        return one_level(context, add_fingerprints(level, -1, beside));
    if (op->code == OP_SUB && !moves(survey, other))
        return one_level(context, add_fingerprints(beside, operand == 0 ? 1 : -1, level));
    if (landmark && are_same_sum(level, number_fingerprint(landmark->result)))
        return one_level(context, number_fingerprint(landmark->argument));
    bool is_extreme = op->code == OP_FMAX || op->code == OP_FMIN;
    if (op->code == OP_CONVERT || op->code == OP_FABS ||
        (is_extreme && !are_same_sum(level, beside)))
        PUSH(context, levels, level);
    if (op->code == OP_NEG || (op->code == OP_FABS && !are_same_sum(level, opposite)))
        PUSH(context, levels, opposite);
    return levels;
}

static Descent *descend(Survey *survey, Kink *kink, Value *value, Fingerprint level, int depth) {
    Descent *descent = NEW(survey->context, Descent);
    Fingerprint difference = add_fingerprints(print_of(survey, value), -1, level);
    *descent = (Descent){.value = value,
                         .drift = difference.drift,
                         .is_at_zero = is_zero(level),
                         .surface = add_to_surface(survey, kink, difference)};
    const Op *op = value->op && op_is_pure(value->op) && level.drift == 0 ? value->op : NULL;
    for (int i = 0; op && depth < DEEPEST_DESCENT && i < op->operands.count; i++) {
        Value *operand = op_operand(op, i);
        Levels levels =
            moves(survey, operand) ? levels_below(survey, kink, op, i, level) : (Levels){0};
        for (int k = 0; k < levels.count && survey->budget-- > 0; k++) {
            Descent *next = descend(survey, kink, operand, levels.items[k], depth + 1);
            next->operand = i;
            PUSH(survey->context, descent->below, next);
        }
    }
    return descent;
}

static void add_kink(Survey *survey, Op *op, int operand, Value *y) {
    Value *x = op_operand(op, operand);
    if (!moves(survey, x) && !moves(survey, y))
        return;
    Kink *kink = NEW(survey->context, Kink);
    *kink = (Kink){.op = op, .operand = operand, .x = x, .y = y, .leader = kink};
    survey->budget = MOST_DESCENTS;
    kink->descent = moves(survey, x) ? descend(survey, kink, x, print_of(survey, y), 0)
                                     : descend(survey, kink, y, print_of(survey, x), 0);
    PUSH(survey->context, survey->kinks, kink);
}

bool has_kink(const Op *op) {
    return (op_is_ordering(op) || op->code == OP_SIGNBIT || op->code == OP_FABS ||
            op->code == OP_COPYSIGN || op->code == OP_FMAX || op->code == OP_FMIN ||
            op->code == OP_FDIM) &&
           is_float(op_operand(op, 0)->type);
}

static void add_kinks(Survey *survey, Op *op) {
    Value *zero = ir_zero(survey->activity->program->module, op_operand(op, 0)->type);
    if (is_float(op_result(op)->type) && !is_useful(survey->activity->dependence, op_result(op)))
        return;
    bool is_binary = op->operands.count == 2 && op->code != OP_COPYSIGN;
    add_kink(survey, op, 0, is_binary ? op_operand(op, 1) : zero);
    if (op->code == OP_COPYSIGN)
        add_kink(survey, op, 1, zero);
}

static KinkGroups groups_of(const Survey *survey) {
    PointerMap *members = NULL;
    FOR_EACH (Kink *const, kink, survey->kinks) {
        if (!pointer_map_find(members, leader_of(*kink)))
            pointer_map_set(survey->context, &members, leader_of(*kink),
                            NEW(survey->context, KinkList));
        KinkList *group = pointer_map_find(members, leader_of(*kink));
        PUSH(survey->context, *group, *kink);
    }
    KinkGroups groups = {0};
    FOR_EACH (Kink *const, kink, survey->kinks) {
        const KinkList *group = pointer_map_find(members, *kink);
        if (group && group->count > 1)
            PUSH(survey->context, groups, *group);
    }
    return groups;
}

KinkGroups find_kink_groups(const Activity *activity, const Function *function) {
    Context *context = activity->program->module->context;
    OpList ops = {0};
    FOR_EACH_NESTED_OP (op, function->body)
        if (has_kink(op))
            PUSH(context, ops, op);
    if (!ops.count)
        return (KinkGroups){0};
    size_t count = (size_t)activity->program->values.count;
    Survey survey = {context, activity, .fingerprints = NEW_ARRAY(context, Fingerprint, count)};
    take_fingerprints(activity, function, survey.fingerprints);
    FOR_EACH (Op *const, op, ops)
        add_kinks(&survey, *op);
    discard(survey.fingerprints, count, sizeof *survey.fingerprints);
    return groups_of(&survey);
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
