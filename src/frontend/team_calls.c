// team_calls.c: lowers the calls whose meaning depends on the thread that makes them.
//
// OpenMP knows nothing of the team that adc runs in turns. So a query gets its answer here, and a
// function that has queries or orphaned constructs gets a variant, which takes the thread's number
// and the team's size. If the threads meet within it, the leader's call does the work of all.
#include "frontend/openmp.h"
#include "frontend/script.h"

#include <string.h>

bool lower_openmp_call(Lowering *lowering, const Call *call, Operand *result) {
    Value *answer = NULL;
    if (strcmp(call->name, "omp_get_max_threads") == 0)
        answer = ask_openmp(lowering, OP_MOST_THREADS);
    else if (strcmp(call->name, "omp_get_thread_num") == 0)
        answer = lowering->thread.number;
    else if (strcmp(call->name, "omp_get_num_threads") == 0)
        answer = lowering->thread.count;
    else if (lowering->thread.number && asks_about_nesting(call->name))
        refuse(lowering, "test omp_get_num_threads() instead",
               "'%s' is not supported within a parallel region", call->name);
    if (answer)
        *result = scalar_operand(answer);
    return answer != NULL;
}

// ---- Variants ----

bool uses_callers_team(Lowering *lowering, const Symbol *function) {
    if (!symbol_is_defined(function))
        return false;
    Unit *unit = program_unit(lowering->program, function->definition);
    ClauseList clauses = read_clauses(lowering->context, unit, function->definition);
    return find_teamwork(lowering, function->definition, clauses).uses_team;
}

static void require_same_for_all(Lowering *lowering, const Symbol *callee, CXCursor call) {
    const Script *script = function_script(lowering, callee);
    if (script->gives_own_value)
        refuse(lowering, "have it add each thread's part to a shared total",
               "the threads meet within '%s', and may each get another result from it",
               callee->name);
    const Script *caller = lowering->script;
    if ((script->needs_turns && varies_by_thread(lowering->context, caller, call)) ||
        ((script->needs_turns || caller->needs_turns) &&
         mentions_own_memory(lowering->context, caller, call)))
        refuse(lowering, "move its code into the parallel region",
               "the threads meet within '%s', and may each pass it other arguments", callee->name);
}

Operand lower_team_call(Lowering *lowering, Symbol *callee, const Call *call, CXCursor expression) {
    const Type *signature = callee->function->signature;
    if (callee->is_overridden || needs_variant(signature))
        refuse(lowering, "keep OpenMP's constructs and queries in its caller",
               "'%s' takes part in its caller's team, so it cannot have %s", callee->name,
               callee->is_overridden ? "a derivative of yours" : "variable arguments");
    bool has_meetings = function_script(lowering, callee)->has_meetings;
    Operand *leaders = cursor_map_find(&lowering->team_results, expression);
    if (has_meetings && leaders && lowering->thread.is_follower)
        return *leaders;
    if (has_meetings)
        require_same_for_all(lowering, callee, expression);

    Function *variant = team_variant(lowering->program, callee);
    Value *thread[] = {lowering->thread.number, lowering->thread.count};
    leaders = NEW(lowering->context, Operand);
    *leaders = emit_call(lowering, ir_function_address(lowering->module, variant), signature, call,
                         (ValueList){.items = thread, .count = COUNT_OF(thread)});
    cursor_map_set(lowering->context, &lowering->team_results, expression, leaders);
    return *leaders;
}

void lower_team_body(Lowering *lowering, CXCursor body) {
    ValueList thread = lowering->extra_arguments;
    thread.items[0]->name = "thread";
    thread.items[1]->name = "threads";
    lowering->thread = (Thread){.number = thread.items[0], .count = thread.items[1]};
    lowering->script =
        function_script(lowering, program_symbol(lowering->program, lowering->declaration));
    if (lowering->script->has_meetings && lowering->script->needs_turns)
        lower_body_in_turns(lowering, body);
    else
        lower_statement(lowering, body);
}
