// callbacks.c: checks the functions that the C library calls back, which get no derivative.
//
// A comparison or a signal handler runs as it was written. That is right as long as it leaves alone
// the floating values that have derivatives.
#include "analysis/calls/model.h"
#include "transform/derive/subject/workspace.h"

static bool writes_floats(const Op *op) {
    const Value *pointer = op_written_pointer(op);
    return pointer && type_holds_float(type_before_casts(pointer));
}

// A callee's parameter stands for the argument of the call.
static Value *seen_by_caller(const Op *call, Value *pointer) {
    const Value *root = ir_before_moves(pointer);
    bool is_parameter = root->kind == VALUE_ARGUMENT && root->region == op_callee(call)->body;
    return is_parameter && root->position + 1 < call->operands.count
               ? op_operand(call, root->position + 1)
               : pointer;
}

static void add_unless_local(Context *context, ValueList *pointers, Value *pointer) {
    FOR_EACH (Value *const, known, *pointers)
        if (*known == pointer)
            return;
    if (!ir_is_own_variable(pointer))
        PUSH(context, *pointers, pointer);
}

static ValueList search_writes(Context *context, PointerMap **known, const Function *function) {
    ValueList *pointers = pointer_map_find(*known, function);
    if (pointers)
        return *pointers;
    pointers = NEW(context, ValueList);
    pointer_map_set(context, known, function, pointers);
    FOR_EACH_NESTED_OP (op, function->body) {
        if (writes_floats(op))
            add_unless_local(context, pointers, op_written_pointer(op));
        if (op->code != OP_CALL || !op_callee(op) || !op_callee(op)->body)
            continue;
        ValueList inner = search_writes(context, known, op_callee(op));
        FOR_EACH (Value *const, pointer, inner)
            add_unless_local(context, pointers, seen_by_caller(op, *pointer));
    }
    return *pointers;
}

ValueList floats_written_by(const Module *module, const Function *function) {
    PointerMap *known = NULL;
    return function->body ? search_writes(module->context, &known, function) : (ValueList){0};
}

// ---- Signal handlers ----

// A handler has no arguments that lead to the program's data.
static BitSet objects_behind_globals(const Activity *activity) {
    BitSet objects = {0};
    for (int i = 0; i < object_count(activity->points_to); i++)
        if (object_at(activity->points_to, i)->global)
            bitset_add(context_of(activity), &objects, i);
    close_over_contents(activity->points_to, &objects);
    return objects;
}

static bool may_carry_derivative(const Activity *activity, const Function *handler) {
    ValueList pointers = floats_written_by(activity->program->module, handler);
    BitSet visible = objects_behind_globals(activity);
    if (!has_varied_floats(activity->graph, &visible))
        return false;
    FOR_EACH (Value *const, pointer, pointers) {
        const Value *root = ir_before_moves(*pointer);
        bool is_named = root->kind == VALUE_GLOBAL;
        if (has_useful_floats(activity->graph,
                              is_named ? pointees(activity->points_to, root) : &visible))
            return true;
    }
    return false;
}

Problem find_handler_problem(const Activity *activity, Op *call) {
    if (!is_opaque_call(call) || is_constant_call(call) ||
        !(call_traits(call) & CALL_SETS_HANDLER) || call->operands.count <= 2)
        return (Problem){0};
    BitSet reached = reachable_objects(activity->points_to, op_operand(call, 2));
    FOR_EACH_BIT (object, &reached) {
        const Function *handler = object_at(activity->points_to, object)->function;
        if (handler && may_carry_derivative(activity, handler))
            return (Problem){call, call->location,
                             format(context_of(activity),
                                    "the signal handler '%s' changes floating values that the "
                                    "result depends on",
                                    handler->name),
                             .advice =
                                 "have it set a flag, and change the values where that is tested"};
    }
    return (Problem){0};
}
