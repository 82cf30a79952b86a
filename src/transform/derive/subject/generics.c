// generics.c: gives each call of a generic function a copy of its own.
//
// The analyses merge a function's calls, so a container or an allocator that works through void *
// seems to hold every type that it is ever used for. Its copies hold one each.
#include "ir/clone.h"
#include "transform/derive/subject/workspace.h"

enum { MOST_COPIED_OPS = 20000 };

typedef struct {
    Workspace *workspace;
    PointerSet *generic; // They handle untyped blocks through raw pointers, or call one that does.
    PointerSet *recursive, *visited;
    int budget;
} Specializer;

static bool is_raw_pointer_into(const Activity *activity, const Value *value,
                                const BitSet *objects) {
    return is_pointer(value->type) && is_raw_type(value->type->element) &&
           may_point_into(activity->points_to, value, objects);
}

static bool is_generic(const Specializer *splitter, const Activity *activity,
                       const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body) {
        if (pointer_set_has(splitter->generic, defined_callee(op)))
            return true;
        for (int i = 0; i < op->operands.count; i++)
            if (is_raw_pointer_into(activity, op_operand(op, i), &activity->untyped))
                return true;
    }
    return false;
}

// Callees come first, so a call to a later function closes a cycle.
static void classify_functions(Specializer *splitter, const Activity *activity) {
    Context *context = splitter->workspace->context;
    FOR_EACH (Function *const, function, activity->program->functions) {
        if (is_generic(splitter, activity, *function))
            pointer_set_add(context, &splitter->generic, *function);
        FOR_EACH_NESTED_OP (op, (*function)->body)
            if (defined_callee(op) && function_index(op_callee(op)) >= function_index(*function))
                pointer_set_add(context, &splitter->recursive, op_callee(op));
    }
}

static bool needs_copy(const Specializer *splitter, const Function *callee) {
    return splitter->budget > 0 && pointer_set_has(splitter->visited, callee) &&
           pointer_set_has(splitter->generic, callee) &&
           !pointer_set_has(splitter->recursive, callee);
}

static void give_copy(Specializer *splitter, Op *call) {
    Workspace *workspace = splitter->workspace;
    Function *copy = clone_working_copy(workspace->module, op_callee(call));
    pointer_set_add(workspace->context, &splitter->generic, copy);
    splitter->budget -= region_size(copy->body);
    op_set_callee(workspace->module, call, copy);
}

static void split_calls(Specializer *splitter, Function *function) {
    pointer_set_add(splitter->workspace->context, &splitter->visited, function);
    FOR_EACH_NESTED_OP (op, function->body) {
        if (!defined_callee(op))
            continue;
        if (needs_copy(splitter, op_callee(op)))
            give_copy(splitter, op);
        if (!pointer_set_has(splitter->visited, op_callee(op)))
            split_calls(splitter, op_callee(op));
    }
}

bool split_generic_functions(Workspace *workspace, const Activity *activity) {
    if (bitset_is_empty(&activity->untyped))
        return false;
    Specializer splitter = {.workspace = workspace, .budget = MOST_COPIED_OPS};
    classify_functions(&splitter, activity);
    split_calls(&splitter, activity->program->entry);
    return splitter.budget < MOST_COPIED_OPS;
}
