// fluidity.c: finds the values, and the memory, that may change with the program's floats.
//
// Unlike activity, this passes through comparisons and conversions, and from a condition to all
// that its branch or loop gives or stores.
#include "transform/sparse/structure.h"

typedef struct {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    Structure *structure;
    bool has_changed;
} Spreading;

static Fluidity greater(Fluidity x, Fluidity y) {
    if (x > y)
        return x;
    return y;
}

Fluidity fluidity_of(const Structure *structure, const Value *value) {
    return ir_is_constant(value) ? FLUIDITY_SETTLED : structure->fluidities[value->index];
}

static void raise_to(Spreading *spreading, Fluidity *known, Fluidity least) {
    spreading->has_changed |= *known < least;
    *known = greater(*known, least);
}

static void raise_values(Spreading *spreading, ValueList values, Fluidity least) {
    FOR_EACH (Value *const, value, values)
        if (!value_set_has(&spreading->structure->followed, *value))
            raise_to(spreading, &spreading->structure->fluidities[(*value)->index], least);
}

static void pass_on(FlowVisitor *visitor, Value *from, Value *to) {
    Spreading *spreading = (Spreading *)visitor;
    Structure *structure = spreading->structure;
    const Op *loop = to->kind == VALUE_ARGUMENT ? to->region->owner : NULL;
    if (loop && loop->code == OP_LOOP && from == carried_as(to).next) {
        LoopStep step = step_on_staying(structure, loop, to->position);
        from = step.amount ? step.amount : from;
    }
    raise_to(spreading, &structure->fluidities[to->index], fluidity_of(structure, from));
}

// ---- Ops without regions ----

static Fluidity of_operands(const Structure *structure, const Op *op) {
    Fluidity most = FLUIDITY_SETTLED;
    FOR_EACH (Use *const, use, op->operands)
        most = greater(most, fluidity_of(structure, (*use)->value));
    return most;
}

static bool reads_callers_memory(const PointsTo *points_to, const AccessGroup *read) {
    FOR_EACH_BIT (object, read->objects)
        if (!object_at(points_to, object)->allocation &&
            !bitset_has(constant_objects(points_to), object))
            return true;
    return false;
}

static Fluidity of_contents(const Structure *structure, const AccessGroup *read) {
    const Activity *activity = structure->activity;
    Fluidity most = FLUIDITY_SETTLED;
    if (read->is_of_floats && has_varied_floats(activity->graph, read->objects))
        most = FLUIDITY_OF_INPUTS;
    else if (read->is_of_floats && reads_callers_memory(activity->points_to, read))
        most = FLUIDITY_OF_PARAMETERS;
    FOR_EACH (const int, writer, read->writers)
        most = greater(most, structure->group_fluidities[*writer]);
    return most;
}

bool tests_table(const Structure *structure, const Op *op) {
    if ((op->code != OP_EQ && op->code != OP_NE) || op_operand(op, 1)->kind != VALUE_FLOAT)
        return false;
    const Value *address = ir_operand_of(op_operand(op, 0), OP_LOAD);
    if (!address || !ir_defined_by(address, OP_INDEX) ||
        ir_is_constant(op_operand(address->op, 1)) ||
        fluidity_of(structure, address) != FLUIDITY_SETTLED)
        return false;
    const Activity *activity = structure->activity;
    const BitSet *objects = pointees(activity->points_to, address);
    FOR_EACH_BIT (object, objects)
        if (object_at(activity->points_to, object)->allocation)
            return false;
    return !has_varied_floats(activity->graph, objects) &&
           !bitset_intersects(objects, &entry_effects(activity)->writes);
}

// A copy keeps floats and integers apart. Any other op may compute each from the other.
static void spread_through_simple(Spreading *spreading, const Op *op) {
    Structure *structure = spreading->structure;
    const IntList *numbers = &structure->accesses.by_op[op->index];
    Fluidity least = of_operands(structure, op);
    if (op->code == OP_CALL)
        least = greater(least, FLUIDITY_OF_PARAMETERS);
    Fluidity parts[2] = {least, least};
    FOR_EACH (const int, number, *numbers) {
        const AccessGroup *group = &structure->accesses.groups.items[*number];
        if (!group->is_write)
            parts[group->is_of_floats] =
                greater(parts[group->is_of_floats], of_contents(structure, group));
    }
    Fluidity whole = greater(parts[0], parts[1]);
    FOR_EACH (const int, number, *numbers) {
        const AccessGroup *group = &structure->accesses.groups.items[*number];
        if (group->is_write)
            raise_to(spreading, &structure->group_fluidities[*number],
                     is_block_op(op) ? parts[group->is_of_floats] : whole);
    }
    if (!op_is_allocation(op) && !tests_table(structure, op))
        raise_values(spreading, op->results, whole);
}

// ---- Branches and loops ----

static Fluidity of_exits(const Structure *structure, const Region *region) {
    Fluidity most = FLUIDITY_SETTLED;
    FOR_EACH_OP (op, region) {
        if (op->code != OP_IF)
            continue;
        if (structure->leaving_arms[op->index])
            most = greater(most, fluidity_of(structure, op_operand(op, 0)));
        most = greater(most, greater(of_exits(structure, op->regions[0]),
                                     of_exits(structure, op->regions[1])));
    }
    return most;
}

Fluidity control_fluidity(const Structure *structure, const Op *op) {
    if (op->code == OP_LOOP)
        return greater(fluidity_of(structure, loop_condition(op)),
                       of_exits(structure, op->regions[0]));
    Fluidity first = fluidity_of(structure, op_operand(op, 0));
    return op->code == OP_IF ? first : greater(first, fluidity_of(structure, op_operand(op, 1)));
}

static void spread_through_control(Spreading *spreading, const Op *op) {
    Structure *structure = spreading->structure;
    Fluidity least = control_fluidity(structure, op);
    visit_flows(op, &spreading->visitor);
    if (least == FLUIDITY_SETTLED || (op->code == OP_IF && fluid_exit(structure, op)))
        return;
    raise_values(spreading, op->results, least);
    if (least == FLUIDITY_OF_INPUTS && structure->loop_covers[op->index] == LOOP_CLOSED)
        raise_values(spreading, op->regions[0]->arguments, least);
    FOR_EACH_BIT (number, &structure->accesses.escaping[op->index])
        raise_to(spreading, &structure->group_fluidities[number], least);
}

void find_fluidities(Structure *structure) {
    const Activity *activity = structure->activity;
    const Program *program = activity->program;
    Context *context = structure->module->context;
    structure->fluidities = NEW_ARRAY(context, Fluidity, program->values.count);
    structure->group_fluidities = NEW_ARRAY(context, Fluidity, structure->accesses.groups.count);
    FOR_EACH (Value *const, argument, program->entry->body->arguments)
        if (is_float((*argument)->type))
            structure->fluidities[(*argument)->index] =
                is_varied(activity->graph, *argument) ? FLUIDITY_OF_INPUTS : FLUIDITY_OF_PARAMETERS;
    Spreading spreading = {{pass_on}, structure, true};
    while (spreading.has_changed) {
        spreading.has_changed = false;
        FOR_EACH (Op *const, op, program->ops) {
            if ((*op)->region_count)
                spread_through_control(&spreading, *op);
            else if (entered_callee(activity, *op))
                visit_flows(*op, &spreading.visitor);
            else
                spread_through_simple(&spreading, *op);
        }
    }
}
