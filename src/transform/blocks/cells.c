// cells.c: finds the memory that derivatives pass through, and the ops that write it.
#include "transform/blocks/flows.h"

#include "analysis/activity/members.h"
#include "analysis/loops/polynomial.h"
#include "transform/derive/rules.h"

typedef struct {
    BlockFlows flows;
    ValueList waiting; // Needed values whose sources have yet to be looked at.
} CellSearch;

void give_up(BlockFlows *flows, const char *obstacle) {
    if (!flows->obstacle)
        flows->obstacle = obstacle;
}

// ---- Sides ----

static bool goes_through_member(const Value *pointer, const BlockSide *side) {
    int64_t offset = 0;
    for (; pointer->kind == VALUE_RESULT && op_moves_pointer(pointer->op);
         pointer = op_operand(pointer->op, 0))
        if (pointer->op->field == side->field &&
            polynomial_as_constant(address_of(pointer).offset, &offset) && offset == side->offset)
            return true;
    return false;
}

static bool leads_into(const PointsTo *points_to, const Value *pointer, const BlockSide *side) {
    const BitSet *objects = pointees(points_to, pointer);
    if (side->object < 0 || bitset_next(objects, 0) != side->object ||
        bitset_next(objects, side->object + 1) >= 0)
        return false;
    return (side->start || points_to_start(points_to, address_of(pointer).base)) &&
           (!side->field || goes_through_member(pointer, side));
}

const BlockSide *side_at(const BlockFlows *flows, const Value *value) {
    FOR_EACH (const BlockSide *const, side, flows->sides)
        if (is_pointer(value->type) ? leads_into(flows->activity->points_to, value, *side)
                                    : value == (*side)->start)
            return *side;
    return NULL;
}

// ---- Writes ----

// The analyses take some members for active only because they might share memory with another.
static bool loads_constant(const BlockFlows *flows, const Value *value) {
    const Value *pointer = ir_operand_of(value, OP_LOAD);
    const BitSet *objects = pointer ? pointees(flows->activity->points_to, pointer) : NULL;
    FOR_EACH (const BlockSide, side, flows->problem->sides)
        if (objects && side->object >= 0 && bitset_has(objects, side->object))
            return false;
    return objects && !bitset_intersects(objects, &flows->written);
}

static void require(CellSearch *search, const Value *value) {
    Context *context = context_of(search->flows.activity);
    if (value && !ir_is_constant(value) && is_active(search->flows.activity, value) &&
        !loads_constant(&search->flows, value) &&
        bitset_add(context, &search->flows.needed, value->index))
        PUSH(context, search->waiting, (Value *)value);
}

CellWrite *add_cell_write(BlockFlows *flows, CellWrite model) {
    CellWrite *write = NEW(context_of(flows->activity), CellWrite);
    *write = model;
    write->name = flows->write_count++;
    write->next = flows->writes[model.op->index];
    return flows->writes[model.op->index] = write;
}

static bool writes_constants(const Activity *activity, const Op *op) {
    return op->code == OP_FILL ||
           (op->code == OP_COPY &&
            !has_varied_floats(activity->graph, pointees(activity->points_to, op_operand(op, 1))));
}

static bool writes_other_member(const Value *pointer) {
    const Op *member = ir_defined_by(pointer, OP_FIELD);
    return member && !member->field->record->is_union && !is_float(pointer->type->element);
}

static void classify_write(CellSearch *search, const BlockSide *side, const Op *op) {
    BlockFlows *flows = &search->flows;
    const Value *pointer = op_written_pointer(op);
    CellWrite write = {op, .pointer = pointer, .side = side, .kind = EVENT_CLEAR};
    bool is_placed = pointer && side_at(flows, pointer) == side;
    if (is_placed && op_is_scalar_access(op) && pointer->type->element == side->scalar) {
        write.value = op_operand(op, 1);
        write.kind = op->code == OP_STORE ? EVENT_REPLACE : EVENT_ADD;
        require(search, add_cell_write(flows, write)->value);
    } else if (is_placed && writes_constants(flows->activity, op)) {
        add_cell_write(flows, write);
    } else if (!is_placed || op->code != OP_STORE || !writes_other_member(pointer)) {
        give_up(flows, "derivatives are written by a call or a copy, or through a pointer that may "
                       "lead to several arrays");
    }
}

static bool manages_memory(const Op *op) {
    return (op_is_allocation(op) && op->code != OP_REALLOC) || op->code == OP_FORGET ||
           op_freed_block(op) || op_class(op) == CLASS_TAPE;
}

static void add_side(CellSearch *search, const BlockSide *side) {
    const Activity *activity = search->flows.activity;
    const Region *body = activity->program->entry->body;
    PUSH(context_of(activity), search->flows.sides, side);
    if (side->is_result) {
        CellWrite write = {body->last, op_operand(body->last, 0), .side = side, .kind = EVENT_ADD};
        require(search, add_cell_write(&search->flows, write)->value);
    }
    FOR_EACH_NESTED_OP (op, body) {
        if (side->object < 0 || op->region_count || op->code == OP_YIELD || manages_memory(op) ||
            !bitset_has(&effects_of(activity->effects, op)->writes, side->object))
            continue;
        if (side->is_output)
            classify_write(search, side, op);
        else
            give_up(&search->flows, "an input is overwritten");
    }
}

// ---- Arrays in between ----

// Whether the object stands for one array, and not for several that are alive at once.
static bool is_one_array(const Activity *activity, int number) {
    const Object *object = object_at(activity->points_to, number);
    if (object->allocation)
        return op_function_body(object->allocation) == activity->program->entry->body &&
               (object->allocation->code == OP_VARIABLE || !op_innermost_loop(object->allocation));
    if (object->kind != OBJECT_BEYOND)
        return object->kind == OBJECT_ARGUMENT || object->kind == OBJECT_GLOBAL;
    BitSet holder = {0};
    bitset_add(context_of(activity), &holder, object->holder);
    const Type *type = object_at(activity->points_to, object->holder)->type;
    return !object->is_summary && object->member && is_pointer(object->member->declared) && type &&
           !is_subscripted(find_subscripts(activity->program, activity->points_to), &holder,
                           type) &&
           is_one_array(activity, object->holder);
}

static BlockSide *new_space(BlockFlows *flows, const Type *scalar, int object) {
    BlockSide *side = NEW(context_of(flows->activity), BlockSide);
    *side =
        (BlockSide){flows->space_count++, .is_output = true, .scalar = scalar, .object = object};
    return side;
}

static void add_array_between(CellSearch *search, const Value *pointer) {
    BlockFlows *flows = &search->flows;
    int object = bitset_next(pointees(flows->activity->points_to, pointer), 0);
    FOR_EACH (const BlockSide *const, side, flows->sides)
        if ((*side)->object == object)
            return;
    if (object >= 0 && is_one_array(flows->activity, object))
        add_side(search, new_space(flows, pointer->type->element, object));
}

// ---- The values that matter ----

static bool leads_to_tape(const PointsTo *points_to, const Value *pointer) {
    FOR_EACH_BIT (object, pointees(points_to, pointer)) {
        const Op *allocation = object_at(points_to, object)->allocation;
        if (allocation && op_class(allocation) == CLASS_TAPE)
            return true;
    }
    return false;
}

static void require_side(CellSearch *search, const Value *value, const Value *place) {
    if (place != value && !side_at(&search->flows, place))
        add_array_between(search, place);
    const BlockSide *side = side_at(&search->flows, place);
    if (!side && place != value && leads_to_tape(search->flows.activity->points_to, place))
        give_up(&search->flows, "the gradient tapes an inner loop, as it does for a recurrence");
    if (!side || side->scalar != value->type)
        give_up(&search->flows, "derivatives are read through a pointer that may lead to several "
                                "arrays");
}

static void require_sources(CellSearch *search, const Value *value) {
    const Op *op = ir_defining_op(value);
    Value *choices[2];
    if (!is_float(value->type) || value->type->kind == TYPE_LONG_DOUBLE) {
        give_up(&search->flows, "a derivative passes through an integer or a long double");
    } else if (ir_choices(value, choices)) {
        require(search, choices[0]);
        require(search, choices[1]);
    } else if (!op || op->code == OP_LOAD) {
        require_side(search, value, op ? op_operand(op, 0) : value);
    } else if (op_class(op) <= CLASS_COMPLEX && op->code != OP_BITCAST) {
        for (int i = 0; i < op->operands.count; i++)
            if (has_partial(op, i))
                require(search, op_operand(op, i));
    } else {
        give_up(&search->flows, "derivatives pass through a call that cannot be inlined");
    }
}

BlockFlows find_cells(const BlockProblem *problem) {
    const Activity *activity = problem->subject->activity;
    CellSearch search = {.flows = {problem, activity, .space_count = 1}};
    BlockFlows *flows = &search.flows;
    flows->writes = NEW_ARRAY(context_of(activity), CellWrite *, activity->program->ops.count);
    FOR_EACH_OP (op, activity->program->entry->body)
        bitset_unite(context_of(activity), &flows->written,
                     &effects_of(activity->effects, op)->writes);
    flows->carriers = new_space(flows, NULL, -1);
    FOR_EACH (const BlockSide, side, problem->sides)
        add_side(&search, side);
    while (search.waiting.count && !flows->obstacle)
        require_sources(&search, POP(search.waiting));
    return *flows;
}
