// kinks.c: chooses a side for each group of kinks, and rewrites those that take the other.
//
// Where a function is smooth, all its derivatives are those of either side. So kinks cancel exactly
// if they agree on one. A kink that is alone keeps the slope of `rules.def`.
#include "transform/derive/ties/surfaces.h"

#include "opt/fold.h"

typedef enum { SIDE_BELOW = -1, SIDE_NEITHER, SIDE_ABOVE } Side;

// Whether the op acts at the tie as it does where x is above y, or below.
static Side own_side(const Kink *kink) {
    switch (kink->op->code) {
    case OP_GE:
    case OP_LT:
    case OP_FMAX:
        return SIDE_ABOVE;
    case OP_GT:
    case OP_LE:
    case OP_FMIN:
    case OP_FDIM:
        return SIDE_BELOW;
    default:
        return SIDE_NEITHER;
    }
}

// SIDE_NEITHER if only a run can tell.
static Side side_toward(Module *module, const Kink *kink, int direction) {
    Region *drafts = region_new(module);
    Builder b = builder_at_end(module, drafts);
    const Value *drift = drift_of(&b, kink, direction);
    FOR_EACH_OP_BACKWARD (op, drafts)
        op_erase(op);
    if (drift->kind != VALUE_FLOAT || drift->real == 0)
        return SIDE_NEITHER;
    return drift->real > 0 ? SIDE_ABOVE : SIDE_BELOW;
}

// Overruling a test costs a second run of a branch. Overruling any other kink costs very little.
static int cost_of(Module *module, KinkList group, int direction) {
    enum { COST_OF_TEST = 16, COST_OF_CHOICE = 4, COST_OF_NEGATIVE = 1 };
    int cost = side_toward(module, group.items[0], direction) == SIDE_BELOW ? COST_OF_NEGATIVE : 0;
    FOR_EACH (Kink *const, kink, group)
        if (own_side(*kink) != SIDE_NEITHER &&
            side_toward(module, *kink, direction) != own_side(*kink))
            cost += op_is_comparison((*kink)->op) ? COST_OF_TEST : COST_OF_CHOICE;
    return cost;
}

// Magnitudes of one sum, or of its positive multiples, are one kink written several times.
static bool is_one_magnitude(Module *module, KinkList group) {
    Side side = side_toward(module, group.items[0], 1);
    FOR_EACH (Kink *const, kink, group)
        if ((*kink)->op->code != OP_FABS || side == SIDE_NEITHER ||
            side_toward(module, *kink, 1) != side)
            return false;
    return true;
}

// ---- Rewriting ----

// A drift that is not constant is worked out at the tie alone. If it is zero, the op keeps its own
// side.
static Value *goes_above(Module *module, const Kink *kink, int direction) {
    Side side = side_toward(module, kink, direction);
    if (side != SIDE_NEITHER)
        return ir_bool(module, side == SIDE_ABOVE);
    Builder b = builder_before(module, kink->op);
    Op *branch = ir_if(&b, ir_binary(&b, OP_EQ, kink->x, kink->y));
    Builder tied = builder_within(&b, branch->regions[0]);
    Value *drift = drift_of(&tied, kink, direction);
    Value *rises = ir_binary(&tied, own_side(kink) == SIDE_BELOW ? OP_GT : OP_GE, drift,
                             ir_constant(&b, drift, 0));
    return ir_if_result(module, branch, rises, ir_bool(module, false));
}

static Value *is_above(Builder *b, Value *x, Value *y, Value *at_tie) {
    if (ir_is_constant(at_tie))
        return ir_binary(b, at_tie->integer ? OP_GE : OP_GT, x, y);
    return ir_binary(b, OP_OR, ir_binary(b, OP_GT, x, y), at_tie);
}

static Value *is_below(Builder *b, Value *x, Value *y, Value *at_tie) {
    Value *is_level = ir_binary(b, OP_LE, x, y);
    if (ir_is_constant(at_tie))
        return at_tie->integer ? ir_binary(b, OP_LT, x, y) : is_level;
    return ir_binary(b, OP_AND, is_level, ir_unary(b, OP_NOT, at_tie));
}

// `magnitude`, negated if x is negative or is to be taken so.
static Value *signed_by(Builder *b, Value *magnitude, Value *x, Value *at_tie) {
    Value *is_positive = is_above(b, x, ir_constant(b, x, 0), at_tie);
    return ir_select(b, is_positive, magnitude, folded_unary(b, OP_NEG, magnitude));
}

// `fmax` and `fmin` ignore a NaN, so the model reads their choice from the result.
static Value *extreme_model(Builder *b, const Op *op, Value *at_tie) {
    Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    Value *prefers_x = op->code == OP_FMAX ? at_tie : folded_unary(b, OP_NOT, at_tie);
    Value *is_not_y = ir_binary(b, OP_NE, op_result(op), y);
    Value *is_x = ir_binary(b, OP_EQ, op_result(op), x);
    return ir_select(b, folded_select(b, prefers_x, is_x, is_not_y), x, y);
}

// A magnitude whose zero has not been recognised is taken to be positive beside it. The sign can
// be overruled only where the magnitude is zero.
static Value *copysign_model(Builder *b, const Op *op, Value *const at_tie[2]) {
    Value *x = op_operand(op, 0), *y = op_operand(op, 1), *one = ir_constant(b, x, 1);
    Value *magnitude = signed_by(b, x, x, at_tie[0] ? at_tie[0] : ir_bool(b->module, true));
    Value *sign = ir_binary(b, OP_COPYSIGN, one, y);
    if (at_tie[1]) {
        Value *is_zero = ir_compare_with_zero(b, OP_EQ, x);
        sign = ir_select(b, is_zero, signed_by(b, one, y, at_tie[1]), sign);
    }
    return ir_mul(b, magnitude, sign);
}

// What the op gives just beside its tie. `at_tie` has an entry for each of its kinks.
static Value *model_of(Builder *b, const Op *op, Value *const at_tie[2]) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1);
    Value *zero = ir_constant(b, x, 0), *difference = NULL;
    switch (op->code) {
    case OP_GT:
    case OP_GE:
        return is_above(b, x, y, at_tie[0]);
    case OP_LT:
    case OP_LE:
        return is_below(b, x, y, at_tie[0]);
    case OP_SIGNBIT:
        return is_below(b, x, zero, at_tie[0]);
    case OP_FABS:
        return signed_by(b, x, x, at_tie[0]);
    case OP_FDIM:
        difference = ir_sub(b, x, y);
        return ir_select(b, is_above(b, x, y, at_tie[0]), difference, zero);
    case OP_COPYSIGN:
        return copysign_model(b, op, at_tie);
    default:
        return extreme_model(b, op, at_tie[0]);
    }
}

static void graft_model(Module *module, Op *op, Value *const at_tie[2]) {
    Builder b = builder_after(module, op);
    Op *graft = ir_graft(&b, op_result(op), op_result(op));
    b = builder_before(module, graft);
    op_set_operand(graft, 1, model_of(&b, op, at_tie));
}

// For each op to be rewritten, and each of its kinks: whether to go above at the tie, or null.
typedef struct {
    OpList ops;
    PointerMap *sides;
} Rulings;

static void rule_on(Module *module, Rulings *rulings, const Kink *kink, int direction) {
    if (own_side(kink) != SIDE_NEITHER && side_toward(module, kink, direction) == own_side(kink))
        return;
    Value **sides = pointer_map_find(rulings->sides, kink->op);
    if (!sides) {
        sides = NEW_ARRAY(module->context, Value *, 2);
        pointer_map_set(module->context, &rulings->sides, kink->op, (void *)sides);
        PUSH(module->context, rulings->ops, kink->op);
    }
    sides[kink->operand] = goes_above(module, kink, direction);
}

static void apply_ruling(const Activity *activity, Op *op, Value *const at_tie[2],
                         ValueMap *beside) {
    Module *module = activity->program->module;
    Builder b = builder_after(module, op);
    if (is_varied(activity->graph, op_result(op)))
        graft_model(module, op, at_tie);
    else if (op->code != OP_COPYSIGN)
        value_map_set(beside, op_result(op), model_of(&b, op, at_tie));
    else
        value_map_set(beside, op_result(op),
                      signed_by(&b, folded_unary(&b, OP_FABS, op_operand(op, 0)), op_operand(op, 1),
                                at_tie[1]));
}

bool align_kinks(const Activity *activity, const Function *function, ValueMap *beside) {
    Module *module = activity->program->module;
    KinkGroups groups = find_kink_groups(activity, function);
    Rulings rulings = {0};
    FOR_EACH (const KinkList, group, groups) {
        if (is_one_magnitude(module, *group))
            continue;
        int direction = cost_of(module, *group, 1) <= cost_of(module, *group, -1) ? 1 : -1;
        FOR_EACH (Kink *const, kink, *group)
            rule_on(module, &rulings, *kink, direction);
    }
    FOR_EACH (Op *const, op, rulings.ops)
        apply_ruling(activity, *op, (Value **)pointer_map_find(rulings.sides, *op), beside);
    return rulings.ops.count > 0;
}

bool lean_magnitudes(const Activity *activity, const Function *function) {
    Module *module = activity->program->module;
    OpList magnitudes = region_ops_with(module->context, function->body, OP_FABS);
    bool has_any = false;
    FOR_EACH (Op *const, op, magnitudes) {
        if (!is_active(activity, op_result(*op)) || op_has_lanes(*op))
            continue;
        graft_model(module, *op, (Value *[]){ir_bool(module, true), NULL});
        has_any = true;
    }
    return has_any;
}
