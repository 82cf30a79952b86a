// escape.c: follows a stack array's pointer, to tell whether C's scope for it is long enough.
//
// The values followed are those that may point to the array, or to a variable that holds such a
// pointer. A library function is taken not to keep its arguments.
#include "analysis/memory/escape.h"

#include "support/pointer_map.h"

typedef struct {
    Context *context;
    const Op *array;
    PointerSet *seen;
    ARRAY(const Value *) pending;
} EscapeSearch;

static void follow(EscapeSearch *search, const Value *value) {
    if (is_pointer(value->type) && pointer_set_add(search->context, &search->seen, value))
        PUSH(search->context, search->pending, value);
}

static void follow_results(EscapeSearch *search, const Op *op) {
    FOR_EACH (Value *, result, op->results)
        follow(search, *result);
}

// Whether the memory may last longer than the array; if not, follows pointers to it.
static bool escapes_into(EscapeSearch *search, const Value *pointer) {
    pointer = ir_before_moves(pointer);
    const Op *variable = ir_defined_by(pointer, OP_VARIABLE);
    if (!variable || (op_function_body(variable) == op_function_body(search->array) &&
                      !op_ancestor_in(variable, search->array->parent)))
        return true;
    follow(search, pointer);
    return false;
}

static bool escapes_through_call(EscapeSearch *search, const Use *use) {
    const Function *callee = op_callee(use->user);
    follow_results(search, use->user);
    if (!callee || !callee->body || use->position > callee->body->arguments.count)
        return !callee || !is_system_symbol(callee->linking);
    follow(search, callee->body->arguments.items[use->position - 1]);
    return false;
}

static bool escapes_through(EscapeSearch *search, const Use *use) {
    const Op *user = use->user;
    Destinations destinations = use_destinations(use);
    FOR_EACH (Value *, copy, destinations)
        follow(search, *copy);
    switch (user->code) {
    case OP_STORE:
        return use->position == 1 && escapes_into(search, op_operand(user, 0));
    case OP_COPY:
        return use->position == 1 && type_holds_pointer(use->value->type->element) &&
               escapes_into(search, op_operand(user, 0));
    case OP_CALL:
        return escapes_through_call(search, use);
    case OP_YIELD:

        return user->parent == search->array->parent;
    case OP_FOR:
    case OP_LOOP:

        return false;
    default:
        follow_results(search, user);
        return (user->code == OP_CONVERT || user->code == OP_BITCAST) &&
               !is_pointer(op_result(user)->type) && op_result(user)->type->kind != TYPE_BOOL;
    }
}

bool may_outlive_inlined_body(Context *context, const Op *op) {
    EscapeSearch search = {.context = context, .array = op};
    follow_results(&search, op);
    while (search.pending.count) {
        const Value *value = POP(search.pending);
        FOR_EACH_USE (use, value)
            if (escapes_through(&search, use))
                return true;
    }
    return false;
}

bool may_outlive_region(Context *context, const Op *op) {
    return op_enclosing(op) && may_outlive_inlined_body(context, op);
}
