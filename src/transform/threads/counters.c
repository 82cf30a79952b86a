// counters.c: keeps output from linking to the user's functions that count or number threads.
//
// Lowered code takes the team to be of one. The original of such a function sees the real team, so
// it would overrun an array that lowered code has sized, or hand it a count that it does not fill.
#include "transform/threads/threads.h"

#include "ir/clone.h"
#include "support/hash.h"

typedef struct {
    Logic *logic;
    ValueMap callees; // What to call for each address.
    PointerSet *seen;
} Copier;

static bool is_linked(const Function *function) {
    return function->linkage == LINKAGE_EXTERNAL || function->embedded_name;
}

static bool is_private_data(const Value *value) {
    const Global *global = value->kind == VALUE_GLOBAL ? value->global : NULL;
    return global && global->linkage == LINKAGE_INTERNAL && !global->embedded_name &&
           (!global->is_constant || type_holds_pointer(value->type->element));
}

// Whether a copy of a caller would have what it needs of this function.
static bool suits_copy(const Function *function) {
    if (!function->body)
        return is_linked(function) && !function->counts_threads && !function->is_undeclared;
    FOR_EACH_NESTED_OP (op, function->body)
        for (int i = 0; i < op->operands.count; i++)
            if (is_private_data(op_operand(op, i)))
                return false;
    return true;
}

static Function *callee_for(Copier *copier, Function *function) {
    Module *module = copier->logic->module;
    if (!is_linked(function))
        return function;
    FunctionList reached = reachable_functions(module, function);
    bool counts_threads = false, can_be_copied = function->body != NULL;
    FOR_EACH (Function *const, other, reached) {
        counts_threads |= (*other)->counts_threads;
        can_be_copied &= suits_copy(*other);
    }
    if (counts_threads && !can_be_copied)
        report(module->context, SEVERITY_WARNING, function->location,
               "'%s' runs as it is written, on all threads, while omp_get_max_threads() is 1 in "
               "the derivative; they must not share a count of threads, or memory for each",
               function->name);
    if (!counts_threads || !can_be_copied)
        return function;
    Function *copy = clone_function(module, logic_prepared(copier->logic, function),
                                    format(module->context, "%s_for_one", function->name));
    copy->comment = format(module->context, "%s, for a team of one thread.", function->name);
    return copy;
}

static void redirect_calls(Copier *copier, Function *function) {
    Module *module = copier->logic->module;
    if (!function->body || is_linked(function) ||
        !pointer_set_add(module->context, &copier->seen, function))
        return;
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->code != OP_CALL || !op_callee(op))
            continue;
        Value *address = op_operand(op, 0);
        if (!value_map_find(&copier->callees, address))
            value_map_set(&copier->callees, address,
                          ir_function_address(module, callee_for(copier, op_callee(op))));
        op_set_operand(op, 0, value_map_find(&copier->callees, address));
        redirect_calls(copier, op_callee(op));
    }
}

void copy_thread_counters(Logic *logic, FunctionList roots) {
    bool is_needed = false;
    FOR_EACH (Function *const, function, logic->module->functions)
        is_needed |= (*function)->counts_threads;
    Copier copier = {logic, .callees = {.context = logic->module->context}};
    for (int i = 0; is_needed && i < roots.count; i++)
        redirect_calls(&copier, roots.items[i]);
}
