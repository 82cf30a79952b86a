// allocators.c: has a derivative take its blocks from malloc in place of a registered allocator.
//
// That is sound only while no block passes between the function and its caller. Otherwise the
// allocator is differentiated as any other function is.
#include "enzyme/expansion.h"
#include "transform/derive/rules.h"

static const Registration *allocator_of(const Expansion *expansion, const Function *function) {
    FOR_EACH (const Registration, registration, expansion->uses->registrations)
        if (registration->kind == REGISTERS_ALLOCATOR &&
            (function == registration->function || function == registration->parts[0]))
            return registration;
    return NULL;
}

static bool is_allocator(const CallEdit *edit, Function *callee) {
    return allocator_of(edit->expansion, callee) != NULL;
}

// The new op has the place of the registration, by which it is known later.
static void replace_call(const CallEdit *edit, Op *call) {
    Module *module = edit->expansion->module;
    const Registration *allocator = allocator_of(edit->expansion, op_callee(call));
    Builder b = builder_before(module, call);
    b.location = allocator->location;
    if (op_callee(call) == allocator->function) {
        Value *size =
            ir_convert(&b, op_operand(call, 1 + allocator->size_parameter), ir_type(&b, TYPE_SIZE));
        Value *block = ir_typed(&b, OP_MALLOC, void_pointer(module), 1, &size);
        ir_replace_uses(op_result(call), ir_convert(&b, block, op_result(call)->type));
    } else {
        ir_free(&b, op_operand(call, 1 + allocator->block_parameter));
        if (call->results.count)
            ir_replace_uses(op_result(call), ir_zero(module, op_result(call)->type));
    }
    op_erase(call);
}

static bool is_replacement(const Expansion *expansion, const Op *op) {
    FOR_EACH (const Registration, registration, expansion->uses->registrations)
        if (op && op->location.file == registration->location.file &&
            op->location.line == registration->location.line &&
            op->location.column == registration->location.column)
            return true;
    return false;
}

static const Activity *analyze_alone(const Expansion *expansion, Function *function) {
    Question *question = NEW(expansion->context, Question);
    *question = (Question){
        .roles = NEW_ARRAY(expansion->context, Role, function->body->arguments.count + 1),
        .has_partial = has_partial};
    return logic_subject(expansion->logic, function, question)->activity;
}

static BitSet objects_seen_outside(Context *context, const Activity *activity) {
    const PointsTo *points_to = activity->points_to;
    BitSet seen = {0};
    for (int i = 0; i < object_count(points_to); i++)
        if (object_at(points_to, i)->kind != OBJECT_STACK &&
            object_at(points_to, i)->kind != OBJECT_HEAP)
            bitset_add(context, &seen, i);
    FOR_EACH (Use *const, result, activity->program->entry->body->last->operands)
        bitset_unite(context, &seen, pointees(points_to, (*result)->value));
    close_over_contents(points_to, &seen);
    return seen;
}

static bool keeps_blocks_to_itself(const Expansion *expansion, Function *function) {
    const Activity *activity = analyze_alone(expansion, function);
    const PointsTo *points_to = activity->points_to;
    BitSet seen = objects_seen_outside(expansion->context, activity);
    FOR_EACH_BIT (i, &seen)
        if (is_replacement(expansion, object_at(points_to, i)->allocation))
            return false;
    FOR_EACH (Op *const, op, activity->program->ops) {
        const Function *callee = (*op)->code == OP_CALL ? op_callee(*op) : NULL;
        if (callee && ((*op)->flags & OP_POSSIBLE))
            return false;
        if ((*op)->code == OP_FREE && is_replacement(expansion, *op))
            FOR_EACH_BIT (i, pointees(points_to, op_operand(*op, 0)))
                if (!is_replacement(expansion, object_at(points_to, i)->allocation))
                    return false;
    }
    return true;
}

Function *with_plain_allocators(const Expansion *expansion, Function *function) {
    Function *copy =
        with_calls_edited(&(CallEdit){expansion, is_allocator, replace_call}, function);
    return copy != function && keeps_blocks_to_itself(expansion, copy) ? copy : function;
}

void check_allocator(const Expansion *expansion, const Registration *allocator) {
    const Type *allocate = allocator->function->signature,
               *release = allocator->parts[0]->signature;
    if (!is_data_pointer(allocate->element) ||
        !is_integer(allocate->parameters.items[allocator->size_parameter]) ||
        !is_data_pointer(release->parameters.items[allocator->block_parameter]) ||
        is_aggregate(release->element))
        fail(expansion->context, allocator->location,
             "'%s' must take an integer as its parameter %d and return a pointer, and '%s' must "
             "take that as its parameter %d",
             allocator->function->name, allocator->size_parameter, allocator->parts[0]->name,
             allocator->block_parameter);
}
