// override_checks.c: finds the calls for which a constant or a rule does not tell the whole story.
#include "transform/derive/override_checks.h"

#include "analysis/calls/model.h"
#include "transform/derive/solver_outputs.h"

#include <string.h>

typedef enum { ANY_USE, USE_BEYOND_LOADS } UseKind;

// The objects of the mutable globals that the function, or one that it reaches, uses in that way.
static BitSet globals_used(const Activity *activity, Function *function, UseKind kind) {
    Module *module = activity->program->module;
    GlobalList globals = {0};
    FunctionList reached = reachable_functions(module, function);
    FOR_EACH (Function *const, each, reached)
        if ((*each)->body)
            FOR_EACH_NESTED_OP (op, (*each)->body)
                FOR_EACH (Use *const, use, op->operands)
                    if ((*use)->value->kind == VALUE_GLOBAL &&
                        !(*use)->value->global->is_constant &&
                        (kind == ANY_USE || !op_only_loads(op)))
                        PUSH(module->context, globals, (*use)->value->global);
    BitSet objects = {0};
    for (int i = 0; i < object_count(activity->points_to); i++)
        if (global_list_contains(globals, object_at(activity->points_to, i)->global))
            bitset_add(module->context, &objects, i);
    return objects;
}

_Noreturn static void fail_on_global(const Activity *activity, const Op *call, int object,
                                     const char *why, const char *other_way) {
    Context *context = context_of(activity);
    const Function *callee = op_callee(call);
    report(context, SEVERITY_ERROR, call->location, "'%s' has a rule, but uses %s, which %s",
           callee->name, describe_object(activity->points_to, object), why);
    report_inlined_calls(context, call->location);
    report(context, SEVERITY_NOTE, callee->location, "pass it to '%s' as an argument%s",
           callee->name, other_way);
    context_unwind(context);
}

typedef enum { ACCESS_READ, ACCESS_WRITE } AccessKind;

// By code that adc follows.
static bool is_accessed(const Activity *activity, int object, AccessKind kind) {
    FOR_EACH (Op *const, op, activity->program->ops) {
        const Effects *effects = effects_of(activity->effects, *op);
        if (op_class(*op) == CLASS_MEMORY &&
            bitset_has(kind == ACCESS_READ ? &effects->reads : &effects->writes, object))
            return true;
    }
    return false;
}

const char *split_rule_advice(Context *context, const Op *call) {
    return format(context,
                  "; or, for reverse mode, give a rule in two passes with --rule split:%s=NAME",
                  op_callee(call)->name);
}

// Every call with a rule counts as changing every global, so a store has to be there as well.
void check_rule_can_run_again(const Activity *activity, const Op *call, Function *rule,
                              const BitSet *changed) {
    BitSet named = globals_used(activity, op_callee(call), ANY_USE);
    BitSet named_by_rule = globals_used(activity, rule, ANY_USE);
    bitset_unite(context_of(activity), &named, &named_by_rule);
    const char *other_way = split_rule_advice(context_of(activity), call);
    FOR_EACH_BIT (object, &named)
        if (bitset_has(changed, object) && is_accessed(activity, object, ACCESS_WRITE))
            fail_on_global(activity, call, object, "may have changed when the rule runs",
                           other_way);
}

static void check_rule_call(const Activity *activity, const Op *call) {
    Function *callee = op_callee(call);
    BitSet named = globals_used(activity, callee, ANY_USE);
    FOR_EACH_BIT (object, &named)
        if (is_varied_part(activity->graph, object, PART_FLOATS))
            fail_on_global(activity, call, object, "depends on the inputs", "");
    BitSet written = globals_used(activity, callee, USE_BEYOND_LOADS);
    FOR_EACH_BIT (object, &written)
        if (!(call_traits(call) & CALL_WRITES_NOTHING) &&
            is_accessed(activity, object, ACCESS_READ))
            fail_on_global(activity, call, object, "it may write and other code reads", "");
}

// Nothing says which cells it writes, so they keep the derivatives of their old values.
static void check_constant_call(const Activity *activity, const Op *call) {
    Context *context = context_of(activity);
    for (int i = 1; i < call->operands.count; i++) {
        BitSet reached = reachable_objects(activity->points_to, op_operand(call, i));
        const Type *type = op_operand(call, i)->type;
        bool is_of_integers =
            is_pointer(type) && is_integer(type->element) && type_size(type->element) > 1;
        if (is_of_integers || !call_may_write(call, i) ||
            !bitset_intersects(&reached, &activity->active))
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

// adc itself makes sorts and sealed functions constant, and accounts for what they write.
static bool is_users_constant(const Op *call) {
    return is_constant_call(call) && !(call_traits(call) & CALL_IS_SEALED) &&
           !(call_traits(call) & CALL_SORTS);
}

void check_overrides(const Activity *activity) {
    const Program *program = activity->program;
    FOR_EACH (Op *const, op, program->ops) {
        if ((*op)->code != OP_CALL || !op_callee(*op) ||
            program->owners[(*op)->index]->derivation == DERIVE_AS_CONSTANT)
            continue;
        const ImplicitSolver *solver = implicit_solver(program->module, op_callee(*op));
        if (solver->residual &&
            original_of(program->owners[(*op)->index])->origin != ORIGIN_GENERATED)
            check_solver_outputs(activity, *op, solver);
        else if (!is_opaque_call(*op))
            continue;
        else if (op_callee(*op)->rules)
            check_rule_call(activity, *op);
        else if (is_users_constant(*op))
            check_constant_call(activity, *op);
    }
}
