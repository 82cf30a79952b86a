// choices.c: finds the addresses that a few conditions choose among settled ones.
//
// In `u[v > 0 ? i - 1 : i + 1]` the address is fluid, but it is one of two. The access is covered
// like a branch, with the address worked out again in each arm. So is the *winner* of a search, as
// in `if (x[j] < x[best]) best = j`, which is what it started as or one of the counter's values.
// Any other fluid subscript of a small local array, such as a pivot, is taken to reach all of the
// array.
#include "transform/derive/shadow.h"
#include "transform/sparse/structure.h"

enum { MOST_CHOICES = 3, MOST_STEPS = 40, LARGEST_SMALL_ARRAY = 4096 };

typedef struct {
    const Structure *structure;
    const Op *access;
    Choices choices;
    int steps;
    bool reads_table;
} ChoiceSearch;

bool is_visible_at(const Value *value, const Op *op) {
    return ir_is_constant(value) || op_ancestor_in(op, ir_region_of(value));
}

bool is_settled_at(const Structure *structure, const Value *value, const Op *op) {
    return fluidity_of(structure, value) == FLUIDITY_SETTLED && is_visible_at(value, op);
}

static bool loads_from_table(const Structure *structure, const Op *op) {
    if (op->code != OP_LOAD || !op_is_plain(op))
        return false;
    FOR_EACH (const int, number, structure->accesses.by_op[op->index]) {
        const AccessGroup *group = &structure->accesses.groups.items[*number];
        if (group->is_of_floats || group->writers.count)
            return false;
    }
    return true;
}

// One that lies within an arm has no outlook at the access, which costs nothing if it compares
// floats.
static bool add_condition(ChoiceSearch *search, Value *condition) {
    FOR_EACH (Value *const, known, search->choices.conditions)
        if (*known == condition)
            return true;
    PUSH(search->structure->module->context, search->choices.conditions, condition);
    return search->choices.conditions.count <= MOST_CHOICES &&
           (is_visible_at(condition, search->access) ||
            (condition->op && condition->op->operands.count &&
             is_float(op_operand(condition->op, 0)->type) && !condition->op->region_count));
}

bool counts_truth(const Structure *structure, const Op *op) {
    return op->code == OP_CONVERT && op_operand(op, 0)->type->kind == TYPE_BOOL &&
           fluidity_of(structure, op_operand(op, 0)) != FLUIDITY_SETTLED;
}

static bool is_kept_or_counter(const Op *loop, Carried carried, const Value *value, int depth) {
    if (value == carried.argument || value == loop_counter(loop) ||
        ir_operand_of(value, OP_CONVERT) == loop_counter(loop))
        return true;
    return depth > 0 && is_chosen(value) &&
           is_kept_or_counter(loop, carried, chosen_way(value, true), depth - 1) &&
           is_kept_or_counter(loop, carried, chosen_way(value, false), depth - 1);
}

static bool is_winner(const Value *value) {
    enum { DEEPEST_CHOICE = 6 };
    const Op *loop = ir_defined_by(value, OP_FOR);
    if (!loop || !is_integer(value->type))
        return false;
    Carried carried = loop_carried(loop, value->position);
    return is_kept_or_counter(loop, carried, carried.next, DEEPEST_CHOICE);
}

// A winner may start outside its array, as -1 does, so the array's extent has to be known.
static bool add_winner(ChoiceSearch *search, Value *winner) {
    if (search->choices.winner)
        return search->choices.winner == winner;
    const Op *loop = winner->op, *access = search->access;
    if (!op_is_scalar_access(access) ||
        !is_measurable(search->structure->activity, op_operand(access, 0)))
        return false;
    search->choices.winner = winner;
    Value *ends[] = {loop_carried(loop, winner->position).initial, op_operand(loop, 0),
                     op_operand(loop, 1)};
    for (int i = 0; i < COUNT_OF(ends); i++) {
        if (!is_settled_at(search->structure, ends[i], access))
            return false;
        PUSH(search->structure->module->context, search->choices.leaves, ends[i]);
    }
    return true;
}

static bool can_enumerate(ChoiceSearch *search, Value *value) {
    if (is_settled_at(search->structure, value, search->access)) {
        PUSH(search->structure->module->context, search->choices.leaves, value);
        return true;
    }
    const Op *op = value->op;
    if (!op || is_float(value->type) || ++search->steps > MOST_STEPS)
        return false;
    if (counts_truth(search->structure, op))
        return add_condition(search, op_operand(op, 0));
    if (is_winner(value))
        return fluidity_of(search->structure, value) == FLUIDITY_OF_INPUTS &&
               add_winner(search, value);
    search->reads_table |= op->code == OP_LOAD;
    Value *sides[2];
    if (op->code == OP_SELECT || op->code == OP_IF)
        return ir_choices(value, sides) && add_condition(search, op_operand(op, 0)) &&
               can_enumerate(search, sides[0]) && can_enumerate(search, sides[1]);
    if ((!op_is_pure(op) || op->code == OP_GRAFT) && !loads_from_table(search->structure, op))
        return false;
    FOR_EACH (Use *const, use, op->operands)
        if (!can_enumerate(search, (*use)->value))
            return false;
    return true;
}

static bool may_fork(const Structure *structure, const Op *op) {
    const Activity *activity = structure->activity;
    const Function *callee = entered_callee(activity, op);
    if (!has_adjoint(activity, op) || op_is_allocation(op) ||
        bitset_has(&structure->pinning, callee ? function_index(callee) : op->index))
        return false;
    FOR_EACH (Value *const, result, op->results)
        if (!is_float((*result)->type) &&
            (is_decisive(structure, *result) || is_active(activity, *result)))
            return false;
    return (callee || op_class(op) == CLASS_MEMORY) &&
           !writes_to_slice(structure, &structure->decisive, op);
}

static bool locates_sets(const Structure *structure, const Op *op, int position) {
    if (op->code != OP_CALL)
        return position == 0 || is_block_op(op);
    return position > 0 &&
           is_decisive(structure, op_callee(op)->body->arguments.items[position - 1]);
}

Choices choices_of(const Structure *structure, const Op *op) {
    if (!may_fork(structure, op))
        return (Choices){0};
    ChoiceSearch search = {structure, .access = op};
    for (int i = 0; i < op->operands.count; i++) {
        if (!locates_sets(structure, op, i))
            continue;
        if (!can_enumerate(&search, op_operand(op, i)))
            return (Choices){0};
        PUSH(structure->module->context, search.choices.operands, op_operand(op, i));
    }
    return search.choices.winner && search.reads_table ? (Choices){0} : search.choices;
}

static bool is_small_array(const Activity *activity, int object, const Type *element) {
    const Op *variable = object_at(activity->points_to, object)->allocation;
    if (!variable || variable->code != OP_VARIABLE || !bitset_has(&activity->shadowed, object))
        return false;
    const Type *type = op_result(variable)->type->element;
    return type_size(type) <= LARGEST_SMALL_ARRAY && sole_float(type) == element;
}

Value *small_array_of(const Structure *structure, const Op *op) {
    if (!op_is_scalar_access(op) || has_choices(choices_of(structure, op)))
        return NULL;
    Value *address = op_operand(op, 0);
    if (fluidity_of(structure, address) != FLUIDITY_OF_INPUTS || is_decisive(structure, address))
        return NULL;
    FOR_EACH_BIT (object, pointees(structure->activity->points_to, address))
        if (!is_small_array(structure->activity, object, address->type->element))
            return NULL;
    while (address->op && op_moves_pointer(address->op) && !is_exact(structure, address))
        address = op_operand(address->op, 0);
    return is_exact(structure, address) && is_pointer(address->type) ? address : NULL;
}
