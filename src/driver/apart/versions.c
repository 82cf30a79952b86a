// versions.c: builds a derivative for arrays that are apart, one for the rest, and the choice.
#include "driver/apart/apart.h"

// ---- Whether it gains ----

// The values that the functions tape, each counted eight times for each loop around it.
static double taped_values(Module *module, Function *root) {
    double total = 0;
    FunctionList functions = reachable_functions(module, root);
    FOR_EACH (Function *const, function, functions) {
        if (!(*function)->body)
            continue;
        FOR_EACH_NESTED_OP (op, (*function)->body) {
            if (op->code != OP_STORE ||
                !ir_defined_by(ir_before_moves(op_operand(op, 0)), OP_TAPE_TAKE))
                continue;
            double weight = 1;
            for (const Op *loop = op_innermost_loop(op); loop;
                 loop = op_innermost_loop(op_enclosing(loop)))
                weight *= 8;
            total += weight;
        }
    }
    return total;
}

static bool may_have_versions(const Logic *logic, const Derivative *derivative) {
    return derivative->direction == DIRECTION_REVERSE && logic->level == OPTIMIZE_TUNED &&
           !is_kernel(derivative->function) && logic->module->target.dialect == DIALECT_C &&
           !logic->module->is_freestanding;
}

// ---- Building ----

static Wrapper wrapper_for(const Wrapper *general, const Separation *separation) {
    Derivative derivative = *general->derivative;
    derivative.separation = separation;
    derivative.is_fallback = !separation;
    derivative.shadow_plan = NULL;
    return wrapper_new(general->logic, &derivative);
}

static void name_version(Module *module, Function *version, bool is_apart) {
    version->comment = format(module->context, "%s, where %s.", version->name,
                              is_apart ? "no array that is written overlaps another"
                                       : "arrays may overlap. It tapes more");
    version->name =
        format(module->context, "%s_%s", version->name, is_apart ? "apart" : "overlapping");
    version->linkage = LINKAGE_INTERNAL;
    version->flags |= FUNCTION_NEVER_INLINED | (is_apart ? 0 : FUNCTION_FALLBACK);
}

// Ends the draft with a call to one of the two, which have its signature, and names them after it.
static Function *finish_choice(Wrapper *wrapper, Value *are_apart, Function *const versions[2]) {
    Module *module = wrapper->logic->module;
    Builder *b = &wrapper->draft.b;
    Op *branch = ir_if(b, are_apart);
    Value *results[2];
    for (int i = 0; i < 2; i++) {
        Builder arm = builder_within(b, branch->regions[i]);
        results[i] = call_result(ir_call(&arm, versions[i], b->region->arguments));
    }
    Value *result = results[0] ? ir_if_result(module, branch, results[0], results[1]) : NULL;
    Function *choice =
        draft_finish(&wrapper->draft, versions[0]->name, versions[0]->linkage, result);
    choice->comment = versions[0]->comment;
    for (int i = 0; i < 2; i++)
        name_version(module, versions[i], i == 0);
    simplify_function(module, choice, wrapper->logic->level);
    return choice;
}

// `--explain` speaks only of the version that usual calls run.
Function *build_tested(Logic *logic, const Derivative *derivative) {
    Module *module = logic->module;
    Context *context = module->context;
    Diagnostic *start = context->last_diagnostic;
    Wrapper *general = NEW(context, Wrapper);
    *general = wrapper_new(logic, derivative);
    const EntryTest *test = may_have_versions(logic, derivative) ? plan_entry_test(general) : NULL;
    Function *plain = build_combined_in(*general);
    double taped = test ? taped_values(module, plain) : 0;
    if (taped <= 0)
        return plain;
    Diagnostic *middle = context->last_diagnostic;
    Function *fast = build_combined_in(wrapper_for(general, &test->separation));
    Diagnostic *end = context->last_diagnostic;
    bool gains = taped_values(module, fast) < taped;
    if (gains && general->key.subject->has_versions)
        plain = build_combined_in(wrapper_for(general, NULL));
    withdraw_remarks(context, gains ? end : middle, context->last_diagnostic);
    if (!gains)
        return plain;
    withdraw_remarks(context, start, middle);
    explain(logic, derivative->function->location,
            "%d arrays are tested for overlap at entry, with a second version for those that do",
            test->arrays.count);
    draft_pass(general, PASS_WHOLE);
    return finish_choice(general, build_entry_test(test), (Function *[]){fast, plain});
}
