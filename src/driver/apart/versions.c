// versions.c: builds a derivative for arrays that are apart, one for the rest, and the choice.
#include "driver/apart/apart.h"

// ---- Whether it gains ----

// Segments repeat no taping. The bound that they put on a tape decides between equals.
static double weight_of_loop(const Op *loop, const Value *tape) {
    if (!(loop->flags & OP_SEGMENTING))
        return 8;
    FOR_EACH_USE (use, tape)
        if (use->user->code == OP_TAPE_CLEAR && op_innermost_loop(use->user) == loop)
            return 0.99;
    return 1;
}

// The values that the functions tape, each counted eight times for each loop around it.
static double taped_values(Module *module, Function *root) {
    double total = 0;
    FunctionList functions = reachable_functions(module, root);
    FOR_EACH (Function *const, function, functions) {
        if (!(*function)->body)
            continue;
        FOR_EACH_NESTED_OP (op, (*function)->body) {
            const Op *take = op->code == OP_STORE
                                 ? ir_defined_by(ir_before_moves(op_operand(op, 0)), OP_TAPE_TAKE)
                                 : NULL;
            if (!take || (take->flags & OP_SEGMENTING))
                continue;
            double weight = 1;
            for (const Op *loop = op_innermost_loop(op); loop;
                 loop = op_innermost_loop(op_enclosing(loop)))
                weight *= weight_of_loop(loop, op_operand(take, 0));
            total += weight;
        }
    }
    return total;
}

// A second pass gains nothing if all that the first read may have changed since.
static bool may_have_versions(const Logic *logic, const Derivative *derivative) {
    return (derivative->form != FORM_SPLIT || derivative->keeps_arguments) &&
           derivative->direction == DIRECTION_REVERSE && logic->level == OPTIMIZE_TUNED &&
           !is_kernel(derivative->function) && logic->module->target.dialect == DIALECT_C &&
           !logic->module->is_freestanding;
}

// ---- Building ----

// One version. A combined derivative has only a first pass.
static Split build_version(Wrapper wrapper) {
    return wrapper.derivative->form == FORM_SPLIT
               ? build_split_in(wrapper)
               : (Split){.first_pass = build_combined_in(wrapper)};
}

static Wrapper wrapper_for(const Wrapper *general, const Separation *separation) {
    Derivative derivative = *general->derivative;
    derivative.separation = separation;
    derivative.is_fallback = !separation;
    derivative.shadow_plan = NULL;
    Wrapper wrapper = wrapper_new(general->logic, &derivative);
    wrapper.is_one_version = true;
    return wrapper;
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

// Ends the draft with a call to one of the two, and takes over their name. The first may take more
// than the draft's own parameters.
static Function *finish_choice(Wrapper *wrapper, Op *branch, Function *fast, Function *plain,
                               ValueList more) {
    Module *module = wrapper->logic->module;
    Builder *b = &wrapper->draft.b;
    ValueList arguments = {0};
    FOR_EACH (Value *const, argument, b->region->arguments)
        PUSH(module->context, arguments, *argument);
    FOR_EACH (Value *const, argument, more)
        PUSH(module->context, arguments, *argument);
    Builder then = builder_within(b, branch->regions[0]),
            otherwise = builder_within(b, branch->regions[1]);
    Value *result = call_result(ir_call(&then, fast, arguments));
    Value *other = call_result(ir_call(&otherwise, plain, b->region->arguments));
    result = result ? ir_if_result(module, branch, result, other) : NULL;
    Function *choice = draft_finish(&wrapper->draft, plain->name, plain->linkage, result);
    choice->comment = plain->comment;
    name_version(module, fast, true);
    name_version(module, plain, false);
    simplify_function(module, choice, wrapper->logic->level);
    return choice;
}

// The later passes of a split derivative follow the first one's choice. A handle may be null.
static Function *follow_choice(Wrapper *wrapper, SplitPass pass, Function *fast, Function *plain) {
    draft_pass(wrapper, pass);
    Builder *b = &wrapper->draft.b;
    Value *handle = wrapper->draft.passed[RESULT_NUMBER].as[PARAMETER_TAPE];
    Builder then = builder_if_nonzero(b, handle);
    Value *flag = ir_load(&then, ir_convert(&then, handle, ir_pointer_type(b, TYPE_BOOL)));
    Value *is_apart = ir_if_result(b->module, then.region->owner, flag, ir_bool(b->module, false));
    return finish_choice(wrapper, ir_if(b, ir_named(is_apart, "is_apart")), fast, plain,
                         (ValueList){0});
}

static Split join_versions(const EntryTest *test, const Wrapper *apart, Split fast, Split plain) {
    Wrapper *wrapper = test->forecast->wrapper;
    draft_pass(wrapper, fast.second_pass ? PASS_FIRST : PASS_WHOLE);
    TestOutcome outcome = build_entry_test(test);
    Op *branch = ir_if(&wrapper->draft.b, outcome.are_apart);
    Builder then = builder_within(&wrapper->draft.b, branch->regions[0]);
    ValueList members = fast.second_pass
                            ? (ValueList){0}
                            : pass_member_pointers(&then, test, outcome, apart, fast.first_pass);
    Split joined = {.first_pass =
                        finish_choice(wrapper, branch, fast.first_pass, plain.first_pass, members)};
    if (fast.second_pass) {
        joined.second_pass =
            follow_choice(wrapper, PASS_SECOND, fast.second_pass, plain.second_pass);
        joined.release = follow_choice(wrapper, PASS_RELEASE, fast.release, plain.release);
    }
    return joined;
}

// `--explain` speaks only of the version that usual calls run, from the remark after `start` on.
static Split build_versions(Wrapper general, Diagnostic *start) {
    Logic *logic = general.logic;
    Context *context = logic->module->context;
    const EntryTest *test =
        may_have_versions(logic, general.derivative) ? plan_entry_test(&general) : NULL;
    general.is_one_version = test != NULL;
    Split plain = build_version(general);
    double taped = test ? taped_values(logic->module, plain.first_pass) : 0;
    if (!test || taped <= 0)
        return plain;
    Diagnostic *middle = context->last_diagnostic;
    Wrapper apart = wrapper_for(&general, &test->separation);
    Split fast = build_version(apart);
    Diagnostic *end = context->last_diagnostic;
    bool gains = taped_values(logic->module, fast.first_pass) < taped;
    if (gains && general.key.subject->has_versions)
        plain = build_version(wrapper_for(&general, NULL));
    withdraw_remarks(context, gains ? end : middle, context->last_diagnostic);
    if (!gains)
        return plain;
    withdraw_remarks(context, start, middle);
    explain(logic, general.derivative->function->location,
            "%d arrays are tested for overlap at entry, with a second version for those that do",
            test->arrays.count);
    return join_versions(test, &apart, fast, plain);
}

Function *build_tested(Logic *logic, const Derivative *derivative) {
    Diagnostic *start = logic->module->context->last_diagnostic;
    return build_versions(wrapper_new(logic, derivative), start).first_pass;
}

Split build_tested_split(Logic *logic, const Derivative *derivative) {
    Diagnostic *start = logic->module->context->last_diagnostic;
    return build_versions(split_wrapper_new(logic, derivative), start);
}
