// fold_branch.c: simplifies one IF, whose arms have been folded.
#include "opt/fold.h"

enum { MOST_SPECULATED = 4 };     // Tests that may run early to make `a && b` one condition.
enum { MOST_USES_SEARCHED = 64 }; // Every arm of a long chain may yield one value.

void replace_with_region(Op *owner, Region *region) {
    region_move_ops(region, owner->parent, owner);
    for (int i = 0; i < owner->results.count; i++)
        ir_replace_uses(owner->results.items[i], op_operand(region->last, i));
    op_erase(owner);
}

static bool is_empty(const Region *region) { return region->first == region->last; }

static bool remove_negation(Op *branch) {
    Value *negated = ir_operand_of(op_operand(branch, 0), OP_NOT);
    if (!negated)
        return false;
    op_set_operand(branch, 0, negated);
    Region *first = branch->regions[0];
    branch->regions[0] = branch->regions[1];
    branch->regions[1] = first;
    return true;
}

static bool is_test(const Op *op) {
    return op_is_pure(op) && op_result(op)->type->kind == TYPE_BOOL;
}

// Whether the condition tests for NaN. It may be there to keep a NaN from reaching a comparison,
// which would raise an exception.
static bool guards_against_nan(const Value *condition, int depth) {
    const Op *op = condition->op;
    if (!op || !is_test(op))
        return false;
    for (int i = 0; depth > 0 && i < op->operands.count; i++)
        if (guards_against_nan(op_operand(op, i), depth - 1))
            return true;
    return op_class(op) == CLASS_CLASSIFY || tests_for_nan(op);
}

static bool only_tests(const Op *branch) {
    int count = 0;
    for (int arm = 0; arm < 2; arm++)
        for (const Op *op = branch->regions[arm]->first; op->next; op = op->next)
            if (!is_test(op) || ++count > MOST_SPECULATED ||
                (op_may_raise(op) && guards_against_nan(op_operand(branch, 0), MOST_SPECULATED)))
                return false;
    FOR_EACH (Value *, result, branch->results)
        if ((*result)->type->kind != TYPE_BOOL)
            return count == 0;
    return true;
}

// Whether a result whose values are both visible outside is better computed there.
static bool is_better_selected(const Op *branch, const Value *if_true, const Value *if_false) {
    if (if_true == if_false || if_true->kind == VALUE_UNDEFINED ||
        if_false->kind == VALUE_UNDEFINED)
        return true;
    if (if_true->type->kind == TYPE_BOOL && (ir_is_constant(if_true) || ir_is_constant(if_false)))
        return true;
    return is_empty(branch->regions[0]) && is_empty(branch->regions[1]);
}

static bool select_result(Module *module, Op *branch, Value *result) {
    Value *if_true = chosen_way(result, true);
    Value *if_false = chosen_way(result, false);
    if (ir_region_of(if_true) == branch->regions[0] ||
        ir_region_of(if_false) == branch->regions[1] ||
        !is_better_selected(branch, if_true, if_false))
        return false;
    Builder b = builder_replacing(module, branch);
    ir_replace_uses(result, folded_select(&b, op_operand(branch, 0), if_true, if_false));
    return true;
}

// An earlier result that both arms give the same values as `result`, or null.
static Value *find_equal_result(const Op *branch, const Value *result) {
    const Op *yields[2] = {branch->regions[0]->last, branch->regions[1]->last};
    for (int arm = 0; arm < 2; arm++) {
        int left = MOST_USES_SEARCHED;
        FOR_EACH_USE (use, op_operand(yields[arm], result->position)) {
            if (left-- == 0)
                break;
            if (use->user != yields[arm] || use->position >= result->position)
                continue;
            const Op *other = yields[1 - arm];
            if (op_operand(other, use->position) == op_operand(other, result->position))
                return branch->results.items[use->position];
        }
    }
    return NULL;
}

// `(int)t` and a constant 0 or 1 are both truth values that have been widened.
static Value *narrowed_truth(Module *module, const Value *value) {
    Value *source = ir_operand_of(value, OP_CONVERT);
    if (source && source->type->kind == TYPE_BOOL)
        return source;
    if (value->kind == VALUE_UNDEFINED)
        return ir_undefined(module, type_basic(module->types, TYPE_BOOL));
    return ir_is_integer(value, 0) || ir_is_integer(value, 1) ? ir_bool(module, value->integer)
                                                              : NULL;
}

// An int that is only ever 0 or 1 leaves the branch as a _Bool, which later tests can follow.
static bool narrow_result(Module *module, Op *branch, Value *result) {
    if (!is_integer(result->type) || result->type->kind == TYPE_BOOL)
        return false;
    Value *if_true = narrowed_truth(module, chosen_way(result, true));
    Value *if_false = narrowed_truth(module, chosen_way(result, false));
    if (!if_true || !if_false)
        return false;
    Value *truth = ir_if_result(module, branch, if_true, if_false);
    truth->name = result->name;
    Builder b = builder_after(module, branch);
    b.origin = branch->origin;
    ir_replace_uses(result, ir_convert(&b, truth, result->type));
    return true;
}

static bool fold_result(Module *module, Op *branch, Value *result) {
    if (!result->uses)
        return false;
    Value *earlier = find_equal_result(branch, result);
    if (earlier && earlier->uses) {
        ir_replace_uses(result, earlier);
        return true;
    }
    return select_result(module, branch, result) || narrow_result(module, branch, result);
}

bool fold_branch(Module *module, Op *branch) {
    if (ir_is_constant(op_operand(branch, 0))) {
        replace_with_region(branch, branch->regions[!ir_is_integer(op_operand(branch, 0), 1)]);
        return true;
    }
    bool changed = remove_negation(branch);
    bool dissolves = only_tests(branch);
    for (int arm = 0; arm < 2 && dissolves; arm++)
        region_move_ops(branch->regions[arm], branch->parent, branch);
    for (int i = 0; i < branch->results.count; i++)
        changed |= fold_result(module, branch, branch->results.items[i]);
    if (dissolves)
        op_erase(branch);
    return changed || dissolves;
}
