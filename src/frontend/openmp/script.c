// script.c: gives each statement of a parallel region its role, and finds whether thread 0 can do
// the team's work alone.
//
// It can if the code that every thread runs changes nothing that they share, and no shared loop can
// tell which thread had which iteration.
#include "frontend/openmp/openmp.h"

#define ONE_FOR_THE_TEAM "each thread has its own '%s', and adc has one for the team"

typedef struct {
    Lowering *lowering;
    Context *context;
    Script *script;
    ClauseList ahead;
} ScriptWriter;

const CodeRole *role_of(const Script *script, CXCursor code) {
    return cursor_map_find(&script->roles, code);
}

bool is_simple(CXCursor code) {
    return clang_isExpression(code.kind) || code.kind == CXCursor_DeclStmt ||
           code.kind == CXCursor_ReturnStmt;
}

static void obstruct(const ScriptWriter *writer, CXCursor code, const char *message,
                     const char *advice) {
    if (!writer->script->obstacle.message)
        writer->script->obstacle =
            (Refusal){.location = cursor_location(&writer->lowering->program->files, code),
                      .message = message,
                      .advice = advice};
}

// ---- Calls that each thread makes ----

static bool mentions_name(Context *context, CXCursor code, const char *name) {
    MentionList mentions = find_mentions(context, code);
    FOR_EACH (const Mention, mention, mentions)
        if (cursor_is_named(mention->variable, name))
            return true;
    return false;
}

// Whether it is enough that thread 0 makes the call. That includes a message to stderr, as one will
// do for the team.
static bool is_quiet_library_call(const ScriptWriter *writer, CXCursor call, const char *name) {
    if (is_word_in(name, "malloc calloc aligned_alloc free abort exit perror expect abs labs"))
        return true;
    if (is_word_in(name, "memset memcpy")) {
        MentionList target = find_mentions(writer->context, clang_Cursor_getArgument(call, 0));
        return target.count &&
               leads_to_own_memory(writer->context, writer->script, target.items[0].variable);
    }
    return has_any_prefix(name, "omp_get_ __assert") || is_math_call(call) ||
           mentions_name(writer->context, call, "stderr");
}

// A function without a body could ask OpenMP for the thread's number, or share a loop over its
// caller's memory.
static bool may_use_team(CXCursor callee) {
    CXType type = cursor_type(callee), result = clang_getResultType(type);
    for (int i = 0; i < clang_getNumArgTypes(type); i++) {
        CXType parameter = clang_getArgType(type, (unsigned)i);
        if (is_pointer_or_array(parameter) && !clang_isConstQualifiedType(referent_type(parameter)))
            return true;
    }
    return may_tell_thread(callee) &&
           (result.kind != CXType_Pointer || clang_getNumArgTypes(type) < 1);
}

static void add_bodiless_call(const ScriptWriter *writer, CXCursor call, const Symbol *callee) {
    if (is_quiet_library_call(writer, call, without_builtin_prefix(callee->name)))
        return;
    writer->script->needs_turns = true;
    if (!cursor_is_in_system_header(callee->declaration) && !has_prefix(callee->name, "__") &&
        may_use_team(callee->declaration))
        obstruct(writer, call,
                 format(writer->context,
                        "each thread calls '%s', and adc cannot see whether that uses OpenMP",
                        callee->name),
                 "add the file that defines it, or call it within 'omp for' or 'omp single'");
}

static void add_call(const ScriptWriter *writer, CodeRole *role, CXCursor call) {
    Script *script = writer->script;
    CXCursor declaration = clang_getCursorReferenced(call);
    if (declaration.kind != CXCursor_FunctionDecl) {
        script->needs_turns = true;
        return;
    }
    const Symbol *symbol = program_symbol(writer->lowering->program, declaration);
    if (!symbol_is_defined(symbol)) {
        add_bodiless_call(writer, call, symbol);
        return;
    }
    const Script *callee = function_script(writer->lowering, symbol);
    if (callee->has_meetings || callee->loops.count)
        role->starts_phase = role->ends_phase = script->meets_in_callee = true;
    if (callee->has_meetings) {
        script->callee_needs_turns |= callee->needs_turns || callee->callee_needs_turns;
        return;
    }
    script->needs_turns |= callee->needs_turns;
    script->obstacle = script->obstacle.message ? script->obstacle : callee->obstacle;
}

// ---- Statements ----

static void add_mention(const ScriptWriter *writer, CXCursor code, const Mention *mention) {
    Context *context = writer->context;
    Script *script = writer->script;
    if (is_thread_data(writer->lowering->program, mention->variable))
        obstruct(writer, code,
                 format(context, ONE_FOR_THE_TEAM, cursor_name(context, mention->variable)),
                 "declare it within the parallel region");
    else if (mention->kind & MENTION_CHANGES)
        script->needs_turns |= !is_own_variable(context, script, mention->variable);
    else if (mention->kind & MENTION_WRITES_INTO)
        script->needs_turns |= !leads_to_own_memory(context, script, mention->variable);
}

static void add_replicated(const ScriptWriter *writer, CodeRole *role) {
    PUSH(writer->context, writer->script->replicated, role->code);
    MentionList mentions = find_mentions(writer->context, role->code);
    FOR_EACH (const Mention, mention, mentions)
        add_mention(writer, role->code, mention);
    CursorList calls = cursors_of_kind(writer->context, role->code, CXCursor_CallExpr);
    FOR_EACH (const CXCursor, call, calls)
        add_call(writer, role, *call);
}

static bool meets(const CodeRole *role) {
    return role->kind != ROLE_EACH || role->starts_phase || role->ends_phase;
}

static CodeRole *add_code(ScriptWriter *writer, CXCursor code, ClauseList clauses);

static void add_parts(ScriptWriter *writer, CodeRole *role) {
    CursorList parts = cursor_children(writer->context, role->code);
    bool is_joint = false;
    FOR_EACH (const CXCursor, part, parts) {
        ClauseList clauses = take_clauses(&writer->ahead, cursor_span(*part).start);
        is_joint |= meets(add_code(writer, *part, clauses));
    }
    is_joint |=
        has_clause(take_clauses(&writer->ahead, cursor_span(role->code).end - 1), "barrier");
    if (!is_joint)
        return;
    role->kind = ROLE_JOINT;
    if (role->code.kind == CXCursor_SwitchStmt ||
        cursors_of_kind(writer->context, role->code, CXCursor_GotoStmt).count ||
        cursors_of_kind(writer->context, role->code, CXCursor_LabelStmt).count)
        obstruct(writer, role->code, "the threads meet within a 'switch', or among labels",
                 "use 'if' and loops around OpenMP's constructs");
}

// The clauses within a nested region are about another team, and are skipped.
static CodeRole *add_code(ScriptWriter *writer, CXCursor code, ClauseList clauses) {
    Script *script = writer->script;
    CodeRole *role = NEW(writer->context, CodeRole);
    *role = (CodeRole){code, ROLE_EACH, clauses, .starts_phase = has_clause(clauses, "barrier")};
    cursor_map_set(writer->context, &script->roles, code, role);
    bool is_nested = has_clause(clauses, "parallel") && clauses.items != script->clauses.items;
    clauses = is_nested ? outside_region(clauses) : clauses;
    if (is_nested || shares_work(clauses))
        take_clauses(&writer->ahead, cursor_span(code).end - 1);
    if (shares_work(clauses))
        role->kind = is_for_thread_zero(clauses) ? ROLE_EACH : ROLE_LEADER;
    else if (is_nested)
        script->needs_turns = true;
    else if (is_simple(code))
        add_replicated(writer, role);
    else
        add_parts(writer, role);
    if (shares_loop(clauses) && code.kind == CXCursor_ForStmt)
        PUSH(writer->context, script->loops, role);
    return role;
}

// ---- Shared loops ----

// With any other schedule, thread 0 might well get all the iterations.
static bool may_be_static(ClauseList clauses) {
    return has_clause(clauses, "for") &&
           (!has_clause(clauses, "schedule") || clause_lists(clauses, "schedule", "static") ||
            clause_lists(clauses, "schedule", "runtime"));
}

static bool watches_reduction(const ScriptWriter *writer, const CodeRole *loop) {
    const Script *script = writer->script;
    CursorList variables = variables_in(writer->context, loop->code);
    FOR_EACH (const CXCursor, variable, variables)
        if (!only_combines(writer->lowering, *variable, loop->code, loop->clauses) ||
            !only_combines(writer->lowering, *variable, script->region, script->clauses))
            return true;
    return false;
}

static bool knows_its_thread(const ScriptWriter *writer, const CodeRole *loop) {
    Teamwork work = find_teamwork(writer->lowering, loop->code, loop->clauses);
    return work.asks_thread || work.thread_data || watches_reduction(writer, loop) ||
           (writer->script->asks_thread &&
            varies_by_thread(writer->context, writer->script, loop->code));
}

// The clause that keeps adc from dealing the loop out, or null.
static const char *undealt_clause(ClauseList clauses) {
    if (clause_lists(clauses, "schedule", "runtime"))
        return "schedule(runtime)";
    if (has_clause(clauses, "ordered") && has_clause(clauses, "schedule"))
        return "ordered";
    return has_clause(clauses, "lastprivate") ? "lastprivate" : NULL;
}

static void check_dealing(const ScriptWriter *writer, const CodeRole *loop) {
    const char *data = find_teamwork(writer->lowering, loop->code, loop->clauses).thread_data;
    const char *clause = undealt_clause(loop->clauses);
    if (data)
        obstruct(writer, loop->code, format(writer->context, ONE_FOR_THE_TEAM, data),
                 DYNAMIC_ADVICE);
    if (clause)
        obstruct(writer, loop->code,
                 format(writer->context,
                        "this loop has '%s', and can tell which thread runs each iteration",
                        clause),
                 DYNAMIC_ADVICE);
}

static void place_iterations(const ScriptWriter *writer, CodeRole *loop) {
    Script *script = writer->script;
    Leavings leavings = find_leavings(writer->context, script, loop);
    script->has_partials |= leavings != LEAVES_NOTHING;
    if (!may_be_static(loop->clauses) ||
        (leavings != LEAVES_HISTORY && !knows_its_thread(writer, loop)))
        return;
    loop->kind = ROLE_EACH;
    loop->is_dealt = loop->starts_phase = loop->ends_phase = script->needs_turns = true;
    check_dealing(writer, loop);
}

// Whether the threads meet only for loops that write nothing shared, as in a function that gives
// each thread its part of a sum.
static bool only_meets_to_read(const ScriptWriter *writer, ClauseList clauses) {
    const Script *script = writer->script;
    Script trial = {script->region, .mentions = script->mentions};
    ScriptWriter examiner = {writer->lowering, writer->context, .script = &trial};
    FOR_EACH (CodeRole *const, loop, script->loops)
        add_replicated(&examiner, &(CodeRole){.code = (*loop)->code});
    return !trial.needs_turns && !script->meets_in_callee && !has_clause(clauses, "barrier") &&
           !has_clause(clauses, "single") && !has_clause(clauses, "sections");
}

// Deals out every loop, so that each thread can call the function by itself.
static void deal_without_meeting(const ScriptWriter *writer) {
    Script *script = writer->script;
    script->has_meetings = script->gives_own_value = false;
    FOR_EACH (CodeRole *const, loop, script->loops) {
        (*loop)->is_dealt = script->needs_turns = true;
        check_dealing(writer, *loop);
    }
}

// ---- Scripts ----

static void write_script(Lowering *lowering, Script *script, CXCursor body, ClauseList inner) {
    ScriptWriter writer = {lowering, lowering->context, script, inner};
    script->mentions = find_mentions(lowering->context, body);
    script->asks_thread = find_teamwork(lowering, body, inner).asks_thread;
    script->has_meetings = meets(add_code(&writer, body, script->clauses));
    bool has_effects = script->needs_turns;
    FOR_EACH (CodeRole *const, loop, script->loops)
        place_iterations(&writer, *loop);
    FOR_EACH (const CXCursor, code, script->replicated)
        script->gives_own_value |=
            code->kind == CXCursor_ReturnStmt && varies_by_thread(writer.context, script, *code);
    if (script->gives_own_value && !has_effects && only_meets_to_read(&writer, inner))
        deal_without_meeting(&writer);
    if (has_clause(inner, "flush") &&
        cursors_of_kind(lowering->context, body, CXCursor_WhileStmt).count)
        obstruct(&writer, body, "a thread may wait for another here, and adc runs them in turn",
                 "have them meet at a barrier");
}

const Script *region_script(Lowering *lowering, CXCursor region, ClauseList clauses,
                            ClauseList inner) {
    Script *script = NEW(lowering->context, Script);
    *script = (Script){.region = region, .clauses = clauses};
    write_script(lowering, script, region, inner);
    return script;
}

const Script *function_script(Lowering *lowering, const Symbol *function) {
    Context *context = lowering->context;
    CXCursor definition = function->definition;
    Script *script = cursor_map_find(&lowering->program->scripts, definition);
    if (script)
        return script;
    script = NEW(context, Script);
    script->region = definition;
    cursor_map_set(context, &lowering->program->scripts, definition, script);
    CXCursor body = cursor_child(context, definition, CXCursor_CompoundStmt);
    if (!clang_Cursor_isNull(body))
        write_script(lowering, script, body, function_clauses(lowering->program, definition));
    return script;
}
