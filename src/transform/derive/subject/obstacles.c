// obstacles.c: takes a subject's problems out of its code, in a bounded number of rounds.
//
// A problem in code that only an indirect call may lead to becomes a failure at run time. Any other
// is an error. Its op is removed all the same, so that the next round shows which of the remaining
// problems are real, and which only followed from that one.
#include "transform/derive/subject/workspace.h"

#include "analysis/activity/members.h"
#include "ir/builder.h"
#include "support/string_map.h"
#include "transform/mpi/messages.h"

// Each round costs an analysis. In the careful ones, a function loses only its first op that is no
// call, as that may cure the others. Whatever the last round finds is an error.
enum { CAREFUL_ROUNDS = 3, MOST_ROUNDS = 12 };

// ---- Failures at run time ----

// That a pointer may lead to a function outside the input is no news, so it gets no warning.
static void fail_at_run_time(const Program *program, const Problem *problem) {
    Context *context = program->module->context;
    Problem warning = *problem;
    warning.message = format(context, "%s; the derivative fails if it gets here", problem->message);
    warning.option = NULL;
    if ((problem->op->code != OP_CALL || op_callee(problem->op)) &&
        !find_diagnostic(context, warning.location, warning.message))
        report_problem(program, SEVERITY_WARNING, &warning);
    Builder b = builder_before(program->module, problem->op);
    b.location = problem->location;
    ir_fail(&b, problem->message, problem->advice);
    op_abandon(program->module, problem->op);
}

static bool ends_chain(const Op *op) {
    return op->code == OP_CALL && !op_callee(op) && (op->flags & OP_POSSIBLE);
}

// An unknown function may do anything, which makes calls that are harmless look wrong too.
static bool rule_out_unknown_targets(const Program *program, ProblemList problems) {
    bool has_any = false;
    FOR_EACH (const Problem, problem, problems) {
        if (!ends_chain(problem->op))
            continue;
        fail_at_run_time(program, problem);
        has_any = true;
    }
    return has_any;
}

const ActivityGraph *least_activity(const Program *program, const Question *question) {
    const Views *views = analyze_views(program, analyze_points_to(program, true));
    if (question->members)
        question = resolve_members(program, views, analyze_effects(program, views, NULL), question);
    return build_activity_graph(program, views, analyze_channels(program, views), question);
}

// To analyse what all of them might do to a library's structs would cost far more.
void rule_out_active_unknown_targets(Module *module, Function *entry, const Question *question) {
    const Program *program = releasable_program_of(module, entry);
    OpList calls = {0};
    FOR_EACH (Op *const, op, program->ops)
        if (ends_chain(*op))
            PUSH(program->context, calls, *op);
    const ActivityGraph *graph = calls.count ? least_activity(program, question) : NULL;
    FOR_EACH (Op *const, call, calls) {
        Problem problem = unknown_target_problem(module, *call);
        if (is_active_opaque_call(graph, *call))
            fail_at_run_time(program, &problem);
    }
    release_program(program);
}

static void fail_all_at_run_time(const Program *program, ProblemList problems, bool is_careful) {
    PointerSet *changed = NULL;
    FOR_EACH (const Problem, problem, problems)
        if (!is_careful || problem->op->code == OP_CALL ||
            pointer_set_add(program->module->context, &changed,
                            program->owners[problem->op->index]))
            fail_at_run_time(program, problem);
}

// ---- Errors ----

// Adds the function's index, and those of all that it calls by name.
static void add_certain(Context *context, BitSet *certain, const Function *function) {
    if (!bitset_add(context, certain, function_index(function)))
        return;
    FOR_EACH_NESTED_OP (op, function->body)
        if (defined_callee(op) && !(op->flags & OP_POSSIBLE))
            add_certain(context, certain, defined_callee(op));
}

static ProblemList certain_problems(const Program *program, ProblemList problems) {
    BitSet functions = {0};
    ProblemList certain = {0};
    add_certain(program->module->context, &functions, program->entry);
    FOR_EACH (const Problem, problem, problems) {
        const Op *op = problem->op;
        bool is_possible = op->code == OP_CALL && (op->flags & OP_POSSIBLE);
        if (!is_possible && bitset_has(&functions, function_index(program->owners[op->index])))
            PUSH(program->module->context, certain, *problem);
    }
    return certain;
}

// Problems in the same words are one error if one option ends them, or if they are on one line.
static void report_errors(const Program *program, ProblemList problems) {
    Context *context = program->module->context;
    StringMap *seen = NULL;
    FOR_EACH (Problem, problem, problems) {
        const char *key = format(context, "%d %s %s", problem->option ? 0 : problem->location.line,
                                 problem->message, problem->advice);
        if (!string_map_find(seen, key))
            report_problem(program, SEVERITY_ERROR, problem);
        string_map_set(context, &seen, key, problem);
    }
    context_fail_later(context);
}

// The sum of the floats that a call is handed. In its place, it keeps later code active.
static Value *stand_in_for(Builder *b, const Op *call, const Type *type) {
    Value *sum = ir_zero(b->module, type);
    for (int i = 1; i < call->operands.count; i++) {
        Value *argument = op_operand(call, i);
        if (is_pointer(argument->type) && is_float(argument->type->element))
            argument = ir_load(b, argument);
        if (is_float(argument->type))
            sum = ir_add(b, sum, ir_convert(b, argument, sum->type));
    }
    return sum;
}

static void remove_refused(Module *module, Op *op) {
    if (op->code == OP_CALL && op->results.count && is_float(op_result(op)->type)) {
        Builder b = builder_before(module, op);
        ir_replace_uses(op_result(op), stand_in_for(&b, op, op_result(op)->type));
    }
    op_abandon(module, op);
}

void remove_refused_method(Module *module, Op *call) {
    Builder b = builder_before(module, call);
    for (int i = 1; i < call->operands.count; i++) {
        Value *array = op_operand(call, i);
        if (is_pointer(array->type) && is_float(array->type->element) &&
            !(array->type->element->qualifiers & QUALIFIER_CONST))
            ir_store(&b, array, stand_in_for(&b, call, array->type->element->plain));
    }
    remove_refused(module, call);
}

// One end of a message is wrong whenever the other is, so only the first says anything new.
static ProblemList without_later_messages(Context *context, ProblemList problems, bool *has_any) {
    ProblemList kept = {0};
    FOR_EACH (const Problem, problem, problems) {
        bool is_message = problem->op->code == OP_CALL && is_mpi_call(problem->op);
        if (!is_message || !*has_any)
            PUSH(context, kept, *problem);
        *has_any |= is_message;
    }
    return kept;
}

static void refuse_problems(const Program *program, ProblemList problems, bool is_last_round) {
    Context *context = program->module->context;
    bool has_message = false;
    report_errors(program, without_later_messages(context, problems, &has_message));
    if (is_last_round || has_message)
        context_unwind(context);
    FOR_EACH (const Problem, problem, problems)
        remove_refused(program->module, problem->op);
}

// ---- Rounds ----

const Activity *remove_problems(const Activity *activity) {
    for (int round = 1;; round++) {
        const Program *program = activity->program;
        ProblemList problems = find_problems(activity);
        if (!problems.count)
            return activity;
        if (round == MOST_ROUNDS)
            refuse_problems(program, problems, true);
        if (!rule_out_unknown_targets(program, problems)) {
            ProblemList certain = certain_problems(program, problems);
            if (certain.count)
                refuse_problems(program, certain, false);
            else
                fail_all_at_run_time(program, problems, round <= CAREFUL_ROUNDS);
        }
        activity = analyze_again(activity);
    }
}
