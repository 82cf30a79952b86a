// subject.c: copies an entry's functions, and analyses them until no problem is left.
#include "transform/derive/subject/subject.h"

#include "ir/clone.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "transform/derive/override_checks.h"
#include "transform/derive/overrides.h"
#include "transform/derive/shadow.h"
#include "transform/derive/subject/workspace.h"
#include "transform/derive/ties/ties.h"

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

static Function *callee_within(Copier *copier, const Op *call) {
    Workspace *workspace = copier->state;
    return defined_callee(call)
               ? copy_of(workspace, op_callee(call), copier == &workspace->constant)
               : op_callee(call);
}

static Function *target_within(Workspace *workspace, const Function *caller, Function *target) {
    return copy_of(workspace, derived_in_place_of(workspace->module, target),
                   caller->derivation == DERIVE_AS_CONSTANT);
}

// ---- Analysing ----

// Makes the rewrites that need the analyses, each once.
static const Activity *rewrite(Workspace *workspace, Function *entry, const Question *question) {
    Module *module = workspace->module;
    const Activity *activity = analyze_activity(program_of(module, entry), question);
    if (gather_loop_state(activity))
        activity = analyze_activity(program_of(module, entry), question);
    if (split_generic_functions(workspace, activity))
        activity = analyze_activity(program_of(module, entry), question);
    if (copy_punned_pointers(activity))
        activity = analyze_activity(program_of(module, entry), question);
    if (guard_other_puns(activity))
        activity = analyze_activity(program_of(module, entry), question);
    return activity;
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

static const Activity *analyze(Workspace *workspace, Function *entry, const Question *question) {
    const Activity *activity = rewrite(workspace, entry, question);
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

static const Subject *make_subject(Logic *logic, Function *entry, const Question *question) {
    Module *module = logic->module;
    Workspace workspace = {
        .logic = logic, .module = module, .context = module->context, .target_for = target_within};
    enter_stage(module->context, "collecting what '%s' calls", entry->name);
    renew_inlining_budget(module);
    workspace.active = workspace.constant =
        (Copier){module, working_copy, callee_within, finish_copy, .state = &workspace};
    Function *copy = copy_call_graph(&workspace.active, entry);
    // The outermost call owns what a library's rules keep for the whole derivative, such as a
    // mailbox, so no recursion may lead back to it.
    if (module->library_rules.count)
        copy = clone_working_copy(module, copy);
    dispatch_indirect_calls(&workspace, copy);
    if (module->context->verify_passes) {
        const Program *program = program_of(module, copy);
        FOR_EACH (Function *const, function, program->functions)
            ir_verify(module, *function, "specialising");
    }

    enter_stage(module->context, "analysing '%s'", entry->name);
    Subject *subject = NEW(module->context, Subject);
    subject->activity = analyze(&workspace, copy, question);
    check_overrides(subject->activity);
    context_stop_if_failing(module->context);
    if (!question->keeps_ties && break_all_ties(subject->activity))
        subject->activity = analyze(&workspace, copy, question);
    if (is_kernel(entry))
        logic->kernels->check_activity(subject->activity);
    else if (question->direction == DIRECTION_REVERSE && logic->level == OPTIMIZE_TUNED &&
             version_loops(subject->activity))
        subject->activity = analyze(&workspace, copy, question);
    context_stop_if_failing(module->context);
    subject->usage = analyze_usage(subject->activity);
    subject->guards = place_zero_guards(subject->activity, subject->usage);
    enter_stage(module->context, "differentiating '%s'", entry->name);
    return subject;
}

const Subject *logic_subject(Logic *logic, Function *entry, const Question *question) {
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
    for (int i = 0; i < entry->body->arguments.count; i++)
        PUSH(context, key, question->roles[i]);
    for (int i = 0; i < question->input_globals.count; i++) {
        PUSH(context, key, (uintptr_t)question->input_globals.items[i]);
        PUSH(context, key, (uintptr_t)question->input_shadows.items[i]);
    }
    const Subject **subject = (const Subject **)memo_record(logic->memo, &subjects, key);
    if (!*subject)
        *subject = make_subject(logic, entry, question);
    context_stop_if_failing(context);
    return *subject;
}

Global *logic_shadow_global(Logic *logic, const Subject *subject, int object, int width) {
    static const MemoTable shadows = {sizeof(Global *)};
    const Object *global = object_at(subject->activity->points_to, object);
    const Question *question = subject->activity->question;
    for (int i = 0; i < question->input_globals.count; i++)
        if (question->input_globals.items[i] == global->global)
            return question->input_shadows.items[i];
    MemoKey key = MEMO_KEY((uintptr_t)subject, (uint64_t)object, (uint64_t)width);
    Global **shadow = (Global **)memo_record(logic->memo, &shadows, key);
    if (!*shadow)
        *shadow = add_shadow_global(logic->module, global->global, LINKAGE_INTERNAL, width);
    return *shadow;
}
