// teamwork.c: finds how a parallel region and its callees divide their work, and how they meet.
#include "frontend/openmp.h"

#include <string.h>

typedef struct {
    Lowering *lowering;
    Teamwork work;
    CursorMap seen;
    bool is_orphaned; // It is in a callee that has no region of its own.
} Survey;

CursorList find_parts(Context *context, CXCursor code, enum CXCursorKind kind) {
    CursorList parts = cursor_descendants(context, code, kind);
    if (code.kind == kind)
        PUSH(context, parts, code);
    return parts;
}

static bool synchronizes(const char *name) {
    return (has_prefix(name, "omp_") && has_suffix(name, "_lock")) || has_prefix(name, "__sync_") ||
           strstr(name, "atomic_") || has_prefix(name, "pthread_") || has_prefix(name, "mtx_");
}

// A function that adc cannot read could hand out the thread's number, or its memory.
static bool may_tell_thread(CXCursor callee) {
    enum CXTypeKind result = clang_getCanonicalType(clang_getCursorResultType(callee)).kind;
    return !cursor_is_in_system_header(callee) &&
           (result == CXType_Pointer || (result >= CXType_UShort && result <= CXType_LongLong));
}

// ---- Thread numbers ----

static bool asks_thread(Context *context, CXCursor code) {
    CursorList uses = find_parts(context, code, CXCursor_DeclRefExpr);
    FOR_EACH (const CXCursor, use, uses)
        if (strcmp(cursor_name(context, *use), "omp_get_thread_num") == 0)
            return true;
    return false;
}

// The variables that are given the result of the call itself.
static CursorList thread_numbers(Context *context, CXCursor code) {
    CursorList numbers = {0};
    CursorList settings = find_parts(context, code, CXCursor_VarDecl);
    CursorList operations = find_parts(context, code, CXCursor_BinaryOperator);
    FOR_EACH (const CXCursor, operation, operations)
        if (clang_getCursorBinaryOperatorKind(*operation) == CXBinaryOperator_Assign)
            PUSH(context, settings, *operation);
    FOR_EACH (const CXCursor, setting, settings) {
        CursorList parts = cursor_children(context, *setting);
        if (parts.count && asks_thread(context, LAST(parts)) &&
            LAST(parts).kind != CXCursor_BinaryOperator)
            PUSH(context, numbers,
                 setting->kind == CXCursor_VarDecl ? *setting
                                                   : clang_getCursorReferenced(parts.items[0]));
    }
    return numbers;
}

static bool has_slots(Context *context, CXCursor code) {
    CursorList numbers = thread_numbers(context, code);
    CursorList places = find_parts(context, code, CXCursor_ArraySubscriptExpr);
    CursorList operations = find_parts(context, code, CXCursor_BinaryOperator);
    FOR_EACH (const CXCursor, operation, operations)
        if (cursor_type(*operation).kind == CXType_Pointer)
            PUSH(context, places, *operation);
    FOR_EACH (const CXCursor, place, places) {
        MentionList mentions = find_mentions(context, *place);
        FOR_EACH (const Mention, mention, mentions)
            if (cursor_position(numbers, mention->variable) >= 0)
                return true;
        if (asks_thread(context, *place))
            return true;
    }
    return false;
}

// ---- The survey ----

static void add_code(Survey *survey, CXCursor code, ClauseList clauses);

static void add_call(Survey *survey, CXCursor callee) {
    Program *program = survey->lowering->program;
    Context *context = survey->lowering->context;
    Teamwork *work = &survey->work;
    Symbol *symbol = program_symbol(program, callee);
    work->asks_thread |= strcmp(symbol->name, "omp_get_thread_num") == 0;
    work->asks_team_size |= strcmp(symbol->name, "omp_get_num_threads") == 0;
    if (survey->is_orphaned && strcmp(symbol->name, "omp_get_thread_num") == 0)
        work->thread_query = symbol;
    if (survey->is_orphaned && strcmp(symbol->name, "omp_get_num_threads") == 0)
        work->size_query = symbol;
    work->asks_most_threads |= strcmp(symbol->name, "omp_get_max_threads") == 0;
    work->takes_turns |=
        synchronizes(symbol->name) ||
        (!symbol_is_defined(symbol) && !has_prefix(symbol->name, "__") && may_tell_thread(callee));
    if (!symbol_is_defined(symbol) || cursor_map_find(&survey->seen, symbol->definition))
        return;
    cursor_map_set(context, &survey->seen, symbol->definition, symbol);
    Unit *unit = program_unit(program, symbol->definition);
    ClauseList clauses = read_clauses(context, unit, symbol->definition);
    work->takes_turns |= unit->has_thread_data || has_clause(clauses, "critical") ||
                         has_clause(clauses, "atomic") || has_clause(clauses, "ordered");
    bool was_orphaned = survey->is_orphaned;
    survey->is_orphaned = !has_clause(clauses, "parallel");
    add_code(survey, symbol->definition, clauses);
    survey->is_orphaned = was_orphaned;
}

static void add_code(Survey *survey, CXCursor code, ClauseList clauses) {
    Context *context = survey->lowering->context;
    survey->work.shares_work |= shares_work(clauses);
    survey->work.shares_loop |= shares_loop(clauses);
    CursorList calls = find_parts(context, code, CXCursor_CallExpr);
    FOR_EACH (const CXCursor, call, calls) {
        CXCursor callee = clang_getCursorReferenced(*call);
        if (callee.kind == CXCursor_FunctionDecl)
            add_call(survey, callee);
        else
            survey->work.takes_turns = true;
    }
    survey->work.has_slots |= survey->work.asks_thread && has_slots(context, code);
    CursorList uses = find_parts(context, code, CXCursor_DeclRefExpr);
    FOR_EACH (const CXCursor, use, uses)
        survey->work.takes_turns |=
            cursor_type(*use).kind == CXType_Atomic ||
            clang_getCursorTLSKind(clang_getCursorReferenced(*use)) != CXTLS_None;
}

Teamwork find_teamwork(Lowering *lowering, CXCursor code, ClauseList clauses) {
    Survey survey = {.lowering = lowering};
    survey.work.takes_turns =
        program_unit(lowering->program, lowering->declaration)->has_thread_data ||
        has_clause(clauses, "ordered") || has_clause(clauses, "flush");
    add_code(&survey, code, clauses);
    return survey.work;
}
