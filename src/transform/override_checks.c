// override_checks.c: finds the calls for which a constant or a rule does not tell the whole story.
#include "transform/override_checks.h"

#include "analysis/library.h"

#include <string.h>

// The objects of the globals that the function, or one that it reaches, names.
static BitSet globals_named(const Activity *activity, Function *function) {
    Module *module = activity->program->module;
    GlobalList globals = {0};
    FunctionList reached = reachable_functions(module, function);
    FOR_EACH (Function *const, each, reached)
        if ((*each)->body)
            FOR_EACH_NESTED_OP (op, (*each)->body)
                FOR_EACH (Use *const, use, op->operands)
                    if ((*use)->value->kind == VALUE_GLOBAL)
                        PUSH(module->context, globals, (*use)->value->global);
    BitSet objects = {0};
    for (int i = 0; i < object_count(activity->points_to); i++)
        if (global_list_contains(globals, object_at(activity->points_to, i)->global))
            bitset_add(module->context, &objects, i);
    return objects;
}

_Noreturn static void fail_on_global(const Activity *activity, const Op *call, int object,
                                     const char *why) {
    Context *context = activity->program->module->context;
    const Function *callee = op_callee(call);
    report(context, SEVERITY_ERROR, call->location, "'%s' has a rule, but uses %s, which %s",
           callee->name, describe_object(activity->points_to, object), why);
    report_inlined_calls(context, call->location);
    report(context, SEVERITY_NOTE, callee->location, "pass it to '%s' as an argument",
           callee->name);
    context_unwind(context);
}

static bool is_stored_to(const Activity *activity, int object) {
    FOR_EACH (Op *const, op, activity->program->ops)
        if (op_class(*op) == CLASS_MEMORY &&
            bitset_has(&effects_of(activity->effects, *op)->writes, object))
            return true;
    return false;
}

// Every call with a rule counts as changing every global, so a store has to be there as well.
void check_rule_can_run_again(const Activity *activity, const Op *call, const BitSet *changed) {
    BitSet named = globals_named(activity, op_callee(call));
    BitSet named_by_rule = globals_named(activity, op_callee(call)->rule);
    bitset_unite(activity->program->module->context, &named, &named_by_rule);
    FOR_EACH_BIT (object, &named)
        if (bitset_has(changed, object) && is_stored_to(activity, object))
            fail_on_global(activity, call, object, "may have changed when the rule runs");
}

static bool is_scalar_function(Context *context, const Type *signature) {
    FOR_EACH (const Type *const, parameter, signature->parameters)
        if (is_pointer(*parameter) && type_reaches_float(context, *parameter))
            return false;
    return is_float(signature->element);
}

static void check_rule_call(const Activity *activity, const Op *call) {
    Context *context = activity->program->module->context;
    Function *callee = op_callee(call);
    BitSet named = globals_named(activity, callee);
    FOR_EACH_BIT (object, &named)
        if (is_varied_part(activity->dependence, object, PART_FLOATS))
            fail_on_global(activity, call, object, "depends on the inputs");
    if (callee->derivation == DERIVE_BY_JVP && has_adjoint(activity, call) &&
        !is_scalar_function(context, callee->signature))
        fail(context, call->location,
             "'%s' needs a vjp rule, as it does not just take and return floating values",
             callee->name);
}

// Nothing says which cells it writes, so they keep the derivatives of their old values.
static void check_constant_call(const Activity *activity, const Op *call) {
    Context *context = activity->program->module->context;
    for (int i = 1; i < call->operands.count; i++) {
        BitSet reached = reachable_objects(activity->points_to, op_operand(call, i));
        if (!library_may_write(call, i) || !bitset_intersects(&reached, &activity->active))
            continue;
        report(context, SEVERITY_WARNING, call->location,
               "the constant function '%s' may overwrite memory that carries derivatives; what it "
               "writes there keeps the derivative of the old value",
               op_callee(call)->name);
        report(context, SEVERITY_NOTE, op_callee(call)->location,
               "add the file that defines it, or declare the parameter const if it only reads");
        return;
    }
}

// adc itself makes qsort constant, and accounts for what it writes.
static bool is_users_constant(const Op *call) {
    return is_constant_call(call) && strcmp(op_callee(call)->name, "qsort") != 0;
}

void check_overrides(const Activity *activity) {
    const Program *program = activity->program;
    FOR_EACH (Op *const, op, program->ops) {
        if (!is_opaque_call(*op) || !op_callee(*op) ||
            program->owners[(*op)->index]->derivation == DERIVE_AS_CONSTANT)
            continue;
        if (op_callee(*op)->rule)
            check_rule_call(activity, *op);
        else if (is_users_constant(*op))
            check_constant_call(activity, *op);
    }
}
