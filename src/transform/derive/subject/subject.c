// subject.c: copies an entry's functions, and analyses them until no problem is left.
#include "transform/derive/subject/subject.h"

#include "analysis/calls/solvers.h"
#include "ir/clone.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "transform/derive/override_checks.h"
#include "transform/derive/overrides.h"
#include "transform/derive/subject/workspace.h"
#include "transform/derive/ties/ties.h"

enum { CALLBACK_BUDGET = 10000 };

static Function *working_copy(Copier *copier, Function *function) {
    Workspace *workspace = copier->state;
    Function *copy = clone_working_copy(copier->module, logic_prepared(workspace->logic, function));
    copy->derivation = copier == &workspace->constant ? DERIVE_AS_CONSTANT : DERIVE_FROM_BODY;
    redirect_to_stand_ins(copier->module, copy);
    legalize(copier->module, copy);
    return copy;
}

static void finish_copy(Copier *copier, const Function *function, Function *copy) {
    (void)function;
    inline_kinks(copier->module, copy);
}

// What a constant function calls is constant too, so a function may have a copy of either kind.
static Function *copy_of(Workspace *workspace, Function *function, bool is_caller_constant) {
    if (function->model || function->linking.is_weak)
        return function;
    bool is_constant = is_caller_constant || function->derivation == DERIVE_AS_CONSTANT;
    return copy_call_graph(is_constant ? &workspace->constant : &workspace->active, function);
}

// Whether it takes a pointer, and makes an indirect call or calls another such function.
static bool may_take_callback(Logic *logic, Function *function) {
    typedef struct {
        bool is_known, holds;
    } Answer;
    static const MemoTable answers = {sizeof(Answer)};
    Answer *answer = memo_record(logic->memo, &answers, MEMO_KEY((uintptr_t)function));
    if (answer->is_known)
        return answer->holds;
    answer->is_known = true;
    bool takes_pointer = false;
    FOR_EACH (Value *const, argument, logic_prepared(logic, function)->body->arguments)
        takes_pointer |= is_pointer((*argument)->type);
    FOR_EACH_NESTED_OP (op, function->body)
        if (takes_pointer && op->code == OP_CALL && !answer->holds)
            answer->holds =
                !op_callee(op) || (defined_callee(op) && may_take_callback(logic, op_callee(op)));
    return answer->holds;
}

// Each call of such a function starts with a copy of its own, which gets tests for that call's
// callbacks alone. gather.c joins the copies that come out alike.
static Function *copy_for_callbacks(Copier *copier, Function *function) {
    Workspace *workspace = copier->state;
    Function *copy = working_copy(copier, function);
    workspace->callback_budget -= region_size(copy->body);
    redirect_to_copies(copier, copy->body);
    finish_copy(copier, function, copy);
    return copy;
}

static Function *callee_within(Copier *copier, const Op *call) {
    Workspace *workspace = copier->state;
    Function *callee = defined_callee(call);
    if (!callee)
        return op_callee(call);
    if (workspace->callback_budget > 0 && callee->derivation == DERIVE_FROM_BODY &&
        may_take_callback(workspace->logic, callee) && !is_recursive(copier->module, callee))
        return copy_for_callbacks(copier, callee);
    return copy_of(workspace, callee, copier == &workspace->constant);
}

static Function *target_within(Workspace *workspace, const Function *caller, Function *target) {
    return copy_of(workspace, derived_in_place_of(workspace->module, target),
                   caller->derivation == DERIVE_AS_CONSTANT);
}

// Copies the entry and all that it may call, directly or through pointers.
static Function *copy_program(Workspace *workspace, Function *entry) {
    Module *module = workspace->module;
    workspace->callback_budget = CALLBACK_BUDGET;
    renew_inlining_budget(module);
    workspace->active = workspace->constant =
        (Copier){module, working_copy, callee_within, finish_copy, .state = workspace};
    Function *copy = copy_call_graph(&workspace->active, entry);
    // The outermost call owns what a library's rules keep for the whole derivative, such as a
    // mailbox, so no recursion may lead back to it.
    if (module->library_rules.count)
        copy = clone_working_copy(module, copy);
    dispatch_indirect_calls(workspace, copy);
    rule_out_active_unknown_targets(module, copy, workspace->question);
    if (module->context->verify_passes) {
        const Program *program = program_of(module, copy);
        FOR_EACH (Function *const, function, program->functions)
            ir_verify(module, *function, "specialising");
    }
    return copy;
}

// ---- Analysing ----

static const Activity *analyze_for(const Activity *old, const Question *question) {
    release_program(old->program);
    return analyze_activity(releasable_program_of(old->program->module, old->program->entry),
                            question);
}

const Activity *analyze_again(const Activity *old) { return analyze_for(old, old->question); }

static const Activity *tell_calls_apart(const Activity *activity) {
    PointerSet *generic = NULL;
    if (spread_calls(activity, &generic))
        activity = analyze_again(activity);
    return gather_copies(activity, generic) ? analyze_again(activity) : activity;
}

// Each copy may bring a pointer to the next.
static const Activity *copy_bytes_as_blocks(const Activity *activity) {
    while (rewrite_byte_moves(activity))
        activity = analyze_again(activity);
    return activity;
}

// Makes the rewrites that need the analyses.
static const Activity *rewrite(Workspace *workspace, const Activity *activity) {
    if (gather_loop_state(workspace->logic, activity))
        activity = analyze_again(activity);
    if (!workspace->are_calls_apart)
        activity = tell_calls_apart(copy_bytes_as_blocks(activity));
    workspace->are_calls_apart = true;
    activity = copy_bytes_as_blocks(activity);
    if (rewrite_exponents(activity))
        activity = analyze_again(activity);
    if (rewrite_sign_masks(activity))
        activity = analyze_again(activity);
    if (copy_punned_pointers(activity))
        activity = analyze_again(activity);
    return guard_other_puns(activity) ? analyze_again(activity) : activity;
}

static FunctionList differentiated_functions(const Activity *activity) {
    FunctionList functions = {0};
    PointerSet *listed = NULL;
    PUSH(context_of(activity), functions, activity->program->entry);
    FOR_EACH (Op *const, op, activity->program->ops)
        if (defined_callee(*op) && is_differentiated_call(activity, *op) &&
            pointer_set_add(context_of(activity), &listed, op_callee(*op)))
            PUSH(context_of(activity), functions, op_callee(*op));
    return functions;
}

static const Activity *settle(Workspace *workspace, const Activity *activity) {
    activity = rewrite(workspace, activity);
    workspace->logic->last_differentiated = differentiated_functions(activity);
    return remove_problems(activity);
}

// Returns whether that has put the analysis out of date.
static bool break_all_ties(const Activity *activity) {
    Module *module = activity->program->module;
    Breakage breakage = break_ties(activity);
    FOR_EACH (const Holdout, holdout, breakage.holdouts)
        warn_of_shortcut(activity, holdout);
    FOR_EACH (Function *const, function, breakage.changed) {
        if (module->context->verify_passes)
            ir_verify(module, *function, "breaking ties");
        prepare_function(module, *function, OPTIMIZE_PLAIN);
    }
    return breakage.changed.count > 0;
}

// A loop is fused only if the pointers to its arrays are known before it.
static bool hoist_member_loads(const Activity *activity) {
    Module *module = activity->program->module;
    bool changed = false;
    FOR_EACH (Function *const, function, activity->program->functions)
        if (!module->checkpoints.count && guard_member_loads(module, *function)) {
            hoist_integers(module, *function);
            changed = true;
        }
    return changed;
}

// The rewrites that only make the tape smaller.
static void tune_for_reverse(Workspace *workspace, Subject *subject) {
    const Question *question = subject->activity->question;
    if (hoist_member_loads(subject->activity))
        subject->activity = settle(workspace, analyze_again(subject->activity));
    if (gather_step_buffers(subject->activity))
        subject->activity = settle(workspace, analyze_again(subject->activity));
    subject->has_versions = !question->is_fallback && version_loops(subject->activity);
    if (subject->has_versions)
        subject->activity = settle(workspace, analyze_again(subject->activity));
}

static const Subject *make_subject(Logic *logic, Function *entry, const Question *question) {
    Module *module = logic->module;
    Workspace workspace = {logic, module,   module->context,
                           entry, question, .target_for = target_within};
    enter_stage(module->context, "collecting what '%s' calls", entry->name);
    Function *implicit = *implicit_stand_in(module, entry);
    Function *copy = copy_program(&workspace, implicit ? implicit : entry);

    enter_stage(module->context, "analysing '%s'", entry->name);
    // The separation speaks of the accesses that the program makes once its ties are broken.
    Question *general = NEW(module->context, Question);
    *general = *question;
    general->separation = NULL;
    Subject *subject = NEW(module->context, Subject);
    subject->activity =
        settle(&workspace, analyze_activity(releasable_program_of(module, copy), general));
    check_overrides(subject->activity);
    if (module->context->is_failing)
        return subject;
    if (!question->keeps_ties && break_all_ties(subject->activity))
        subject->activity = settle(&workspace, analyze_for(subject->activity, question));
    else if (question->separation)
        subject->activity = analyze_for(subject->activity, question);
    if (is_kernel(entry))
        logic->kernels->check_activity(subject->activity);
    else if (question->direction == DIRECTION_REVERSE && logic->level == OPTIMIZE_TUNED)
        tune_for_reverse(&workspace, subject);
    context_stop_if_failing(module->context);
    subject->usage = analyze_usage(subject->activity);
    subject->guards = place_zero_guards(subject->activity, subject->usage);
    enter_stage(module->context, "differentiating '%s'", entry->name);
    return subject;
}

const Subject *subject_or_remains(Logic *logic, Function *entry, const Question *question) {
    static const MemoTable subjects = {sizeof(Subject *)};
    Context *context = logic->module->context;
    MemoKey key = {0};
    PUSH(context, key, (uintptr_t)entry);
    PUSH(context, key, question->direction);
    PUSH(context, key, question->follows_enzyme);
    PUSH(context, key, question->is_differentiated_again);
    PUSH(context, key, question->seeds_result);
    PUSH(context, key, question->hides_result);
    PUSH(context, key, question->runtime_activity);
    PUSH(context, key, question->is_of_gradient);
    PUSH(context, key, question->keeps_ties);
    PUSH(context, key, question->has_no_views);
    PUSH(context, key, question->is_fallback);
    PUSH(context, key, (uintptr_t)question->separation);
    for (int i = 0; i < entry->body->arguments.count; i++)
        PUSH(context, key, question->roles[i]);
    for (int i = 0; i < entry->body->arguments.count; i++)
        PUSH(context, key, question->members ? (uintptr_t)question->members[i] : 0);
    for (int i = 0; i < question->input_globals.count; i++) {
        PUSH(context, key, (uintptr_t)question->input_globals.items[i]);
        PUSH(context, key, (uintptr_t)question->input_shadows.items[i]);
    }
    const Subject **subject = (const Subject **)memo_record(logic->memo, &subjects, key);
    if (*subject)
        return *subject;
    const Subject *made = make_subject(logic, entry, question);
    *subject = context->is_failing ? NULL : made;
    return made;
}

const Subject *logic_subject(Logic *logic, Function *entry, const Question *question) {
    const Subject *subject = subject_or_remains(logic, entry, question);
    context_stop_if_failing(logic->module->context);
    return subject;
}
