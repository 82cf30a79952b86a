// structure.c: answers questions about a program's values and memory, given its slices so far.
#include "transform/sparse/structure.h"

#include "analysis/slice.h"

bool is_decisive(const Structure *structure, const Value *value) {
    return value_set_has(&structure->decisive.values, value);
}

bool is_exact(const Structure *structure, const Value *value) {
    return fluidity_of(structure, value) == FLUIDITY_SETTLED || is_decisive(structure, value);
}

bool is_covered(const Structure *structure, const Op *op) {
    if (op->code == OP_IF)
        return !is_exact(structure, op_operand(op, 0));
    return control_fluidity(structure, op) == FLUIDITY_OF_INPUTS &&
           structure->loop_covers[op->index] != LOOP_FOLLOWED;
}

bool holds_sets(const Structure *structure, const Value *pointer) {
    return points_to_active(structure->activity, pointer);
}

static bool is_callers(const Object *object) {
    return object->kind == OBJECT_ARGUMENT || object->kind == OBJECT_BEYOND ||
           object->kind == OBJECT_GLOBAL;
}

bool is_measurable(const Activity *activity, const Value *pointer) {
    FOR_EACH_BIT (number, pointees(activity->points_to, pointer)) {
        const Object *object = object_at(activity->points_to, number);
        if (!is_callers(object) && !(object->allocation && op_is_allocation(object->allocation)))
            return false;
    }
    return has_shadow(activity, pointer) && shadow_is_certain(activity, pointer);
}

bool has_known_extent(const Structure *structure, const Value *pointer) {
    const PointsTo *points_to = structure->activity->points_to;
    FOR_EACH_BIT (object, pointees(points_to, pointer))
        if (!is_callers(object_at(points_to, object)) && !bitset_has(&structure->measured, object))
            return false;
    return is_measurable(structure->activity, pointer);
}

bool writes_callers_memory(const Structure *structure, const Op *op) {
    const Activity *activity = structure->activity;
    FOR_EACH_BIT (object, &effects_of(activity->effects, op)->writes)
        if (!object_at(activity->points_to, object)->allocation)
            return true;
    return false;
}

bool writes_to_slice(const Structure *structure, const ProgramSlice *slice, const Op *op) {
    const BitSet *writes = &effects_of(structure->activity->effects, op)->writes;
    FOR_EACH_COMMON_BIT (number, &structure->accesses.written[op->index], &slice->groups)
        if (bitset_intersects(structure->accesses.groups.items[number].objects, writes))
            return true;
    return false;
}

// As `products[r][i] - reactants[r][i]` is.
static bool is_from_constant_tables(const Structure *structure, const Value *value, int depth) {
    const Op *op = value->op;
    if (!op || !depth || !is_integer(value->type))
        return false;
    if (op->code == OP_LOAD) {
        const PointsTo *points_to = structure->activity->points_to;
        FOR_EACH_BIT (object, pointees(points_to, op_operand(op, 0)))
            if (!bitset_has(constant_objects(points_to), object))
                return false;
        return true;
    }
    FOR_EACH (Use *const, use, op->operands)
        if (!is_from_constant_tables(structure, (*use)->value, depth - 1))
            return false;
    return op_is_pure(op);
}

static bool is_given(const Structure *structure, const Value *factor) {
    enum { DEEPEST_TABLE = 4 };
    const Op *op = factor->op;
    if (!op)
        return ir_is_constant(factor) || !factor->region->owner;
    return op->code == OP_LOAD ||
           (op->code == OP_CONVERT &&
            is_from_constant_tables(structure, op_operand(op, 0), DEEPEST_TABLE));
}

void find_zero_factors(const Structure *structure, Value *value, ValueList *factors) {
    enum { MOST_FACTORS = 16 };
    ValueList pending = {0};
    PUSH(structure->module->context, pending, value);
    for (int i = 0; i < pending.count && i < MOST_FACTORS; i++) {
        Value *factor = pending.items[i];
        const Op *op = factor->op;
        if (!is_float(factor->type) || (ir_is_constant(factor) && !ir_is_real(factor, 0)))
            continue;
        if (is_given(structure, factor) && fluidity_of(structure, factor) == FLUIDITY_SETTLED)
            PUSH(structure->module->context, *factors, factor);
        for (int k = 0; op && k < factor_count(op); k++)
            PUSH(structure->module->context, pending, op_operand(op, k));
    }
}

bool passes_outlook(const Op *op) {
    if (op->code == OP_NOT || op->code == OP_AND || op->code == OP_OR)
        return op_result(op)->type->kind == TYPE_BOOL;
    if (op->code == OP_SELECT)
        return true;
    if (op->code == OP_EQ || op->code == OP_NE)
        return ir_is_integer(op_operand(op, 1), 0) && is_integer(op_operand(op, 0)->type);
    if (op->code != OP_CONVERT || !is_integer(op_operand(op, 0)->type))
        return false;
    const Type *type = op_result(op)->type;
    bool keeps_bits = is_integer(type) && type_size(type) >= type_size(op_operand(op, 0)->type);
    return keeps_bits || type->kind == TYPE_BOOL;
}
