// team_calls.c: lowers the calls whose meaning depends on the thread that makes them.
//
// OpenMP knows nothing of the team that adc runs in turns. So a query gets its answer here, and a
// function that has queries or orphaned constructs gets a variant, which takes the thread's number
// and the team's size. If the threads meet within it, the leader's call does the work of all.
#include "frontend/openmp/openmp.h"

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

// ---- Pointers ----

static const char *type_name(Context *context, CXType type) {
    type = type.kind == CXType_Pointer ? referent_type(type) : type;
    return type_spelling(context, type);
}

static int count_uses(Context *context, CXCursor code, enum CXCursorKind kind, const char *name) {
    int count = 0;
    CursorList uses = cursor_descendants(context, code, kind);
    FOR_EACH (const CXCursor, use, uses)
        count += cursor_is_named(*use, name);
    return count;
}

static bool has_address_taken(const SourceProgram *program, const char *name) {
    FOR_EACH (Unit *const, unit, program->units)
        FOR_EACH (const CXCursor, code, (*unit)->declarations)
            if (clang_isDeclaration(code->kind) && !cursor_is_in_system_header(*code) &&
                count_uses(program->context, *code, CXCursor_DeclRefExpr, name) >
                    count_uses(program->context, *code, CXCursor_CallExpr, name))
                return true;
    return false;
}

static bool may_join_team(Lowering *lowering, CXCursor function, const char *type) {
    if (function.kind != CXCursor_FunctionDecl ||
        strcmp(type_name(lowering->context, cursor_type(function)), type) != 0)
        return false;
    const Symbol *symbol = program_symbol(lowering->program, function);
    return (has_prefix(symbol->name, "omp_") || uses_callers_team(lowering, symbol)) &&
           has_address_taken(lowering->program, symbol->name);
}

// Only a call by name can go to a variant for the team.
void refuse_pointer_into_team(Lowering *lowering, CXCursor call) {
    Context *context = lowering->context;
    const char *type = type_name(context, cursor_type(cursor_operands(context, call).items[0]));
    FOR_EACH (Unit *const, unit, lowering->program->units) {
        FOR_EACH (const CXCursor, function, (*unit)->declarations) {
            if (!may_join_team(lowering, *function, type))
                continue;
            locate(lowering, call);
            refuse(lowering, "call it by its name",
                   "this pointer may lead to '%s', which takes part in the team",
                   cursor_name(context, *function));
        }
    }
}

// ---- Variants ----

bool uses_callers_team(Lowering *lowering, const Symbol *function) {
    if (!symbol_is_defined(function))
        return false;
    ClauseList clauses = function_clauses(lowering->program, function->definition);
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
    Value *thread[] = {lowering->thread.number, lowering->thread.count, lowering->thread.widest};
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
    thread.items[2]->name = "widest_team";
    lowering->thread = (Thread){thread.items[0], thread.items[1], .widest = thread.items[2]};
    lowering->script =
        function_script(lowering, program_symbol(lowering->program, lowering->declaration));
    if (lowering->script->has_meetings && lowering->script->needs_turns)
        lower_body_in_turns(lowering, body);
    else
        lower_statement(lowering, body);
}
