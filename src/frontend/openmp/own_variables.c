// own_variables.c: follows what a thread keeps in its own variables, into and out of shared loops.
#include "frontend/openmp/openmp.h"

#include <string.h>

static bool is_listed(Context *context, ClauseList clauses, const char *name, CXCursor variable) {
    return clause_lists(clauses, name, cursor_name(context, variable));
}

bool is_own_variable(Context *context, const Script *script, CXCursor variable) {
    return !clang_Cursor_isNull(variable) &&
           (is_declared_in(variable, script->region) ||
            is_listed(context, script->clauses, "private", variable) ||
            is_listed(context, script->clauses, "firstprivate", variable));
}

// ---- Own memory ----

// What a variable gives access to. Each is a bit.
enum { HOLDS_BLANK_MEMORY = 1, HOLDS_OWN_VALUES = 2, HOLDS_OTHER_MEMORY = 4 };

static bool is_aggregate_variable(CXCursor variable) {
    CXType type = cursor_type(variable);
    return type.kind == CXType_Record || (is_array_kind(type) && variable.kind == CXCursor_VarDecl);
}

// Each thread starts with its own copy of an outer value.
static bool starts_as_copy(Context *context, const Script *script, CXCursor variable) {
    return variable.kind == CXCursor_ParmDecl ||
           is_listed(context, script->clauses, "firstprivate", variable);
}

static bool has_pointer(Context *context, CXType type) {
    if (is_array_kind(type))
        return has_pointer(context, referent_type(type));
    CursorList fields = cursor_fields(context, type);
    FOR_EACH (const CXCursor, field, fields)
        if (has_pointer(context, cursor_type(*field)))
            return true;
    return type.kind == CXType_Pointer;
}

// The value that `code` gives the whole variable, or a null cursor.
static CXCursor value_given(Context *context, CXCursor code, CXCursor variable) {
    if (clang_equalCursors(code, variable))
        return clang_Cursor_getVarDeclInitializer(variable);
    if (!cursor_is_assignment(code))
        return clang_getNullCursor();
    CursorList sides = cursor_operands(context, code);
    bool is_target =
        clang_equalCursors(cursor_declaration_named(sides.items[0], variable.kind), variable);
    return is_target ? sides.items[1] : clang_getNullCursor();
}

static unsigned memory_given(Context *context, const Script *script, CXCursor value) {
    if (clang_Cursor_isNull(value))
        return 0;
    CursorList calls = cursors_of_kind(context, value, CXCursor_CallExpr);
    const char *callee = calls.count == 1 ? cursor_name(context, calls.items[0]) : "";
    if (is_word_in(callee, "malloc aligned_alloc"))
        return HOLDS_BLANK_MEMORY;
    if (strcmp(callee, "calloc") == 0)
        return HOLDS_OWN_VALUES;
    unsigned memory = calls.count ? HOLDS_OWN_VALUES | HOLDS_OTHER_MEMORY : 0;
    MentionList mentions = find_mentions(context, value);
    FOR_EACH (const Mention, mention, mentions) {
        memory |= HOLDS_OTHER_MEMORY;
        if (is_own_variable(context, script, mention->variable) &&
            (is_aggregate_variable(mention->variable) || mention->kind == MENTION_ADDRESSED))
            memory |= HOLDS_OWN_VALUES;
    }
    return memory;
}

static unsigned memory_of(Context *context, const Script *script, CXCursor variable) {
    CXType type = cursor_type(variable);
    bool is_copy = starts_as_copy(context, script, variable);
    CXCursor initializer = is_declared_in(variable, script->region)
                               ? value_given(context, variable, variable)
                               : clang_getNullCursor();
    if (is_aggregate_variable(variable))
        return (is_copy || !clang_Cursor_isNull(initializer) ? HOLDS_OWN_VALUES
                                                             : HOLDS_BLANK_MEMORY) |
               (has_pointer(context, type) ? HOLDS_OTHER_MEMORY : 0);
    if (!is_pointer_or_array(type))
        return 0;
    unsigned memory = memory_given(context, script, initializer);
    if (is_copy || has_pointer(context, referent_type(type)))
        memory |= HOLDS_OTHER_MEMORY;
    CursorList operations = cursors_of_kind(context, script->region, CXCursor_BinaryOperator);
    FOR_EACH (const CXCursor, operation, operations)
        memory |= memory_given(context, script, value_given(context, *operation, variable));
    return memory;
}

bool leads_to_own_memory(Context *context, const Script *script, CXCursor variable) {
    return is_own_variable(context, script, variable) &&
           !(memory_of(context, script, variable) & HOLDS_OTHER_MEMORY);
}

static bool is_unchanged_copy(Context *context, const Script *script, CXCursor variable) {
    return starts_as_copy(context, script, variable) && !is_aggregate_variable(variable) &&
           !(all_mention_kinds(script->mentions, variable) & (MENTION_CHANGES | MENTION_ADDRESSED));
}

bool mentions_own_memory(Context *context, const Script *script, CXCursor code) {
    MentionList mentions = find_mentions(context, code);
    FOR_EACH (const Mention, mention, mentions)
        if (is_own_variable(context, script, mention->variable) &&
            (mention->kind == MENTION_ADDRESSED ||
             (memory_of(context, script, mention->variable) & ~(unsigned)HOLDS_OTHER_MEMORY)))
            return true;
    return false;
}

bool varies_by_thread(Context *context, const Script *script, CXCursor code) {
    MentionList mentions = find_mentions(context, code);
    FOR_EACH (const Mention, mention, mentions)
        if ((script->asks_thread || script->has_partials) &&
            is_own_variable(context, script, mention->variable) &&
            !is_declared_in(mention->variable, code) &&
            !is_unchanged_copy(context, script, mention->variable))
            return true;
    return false;
}

// ---- What a loop leaves ----

// Follows one variable through the region, to the reads of what an iteration has left in it.
typedef struct {
    Context *context;
    const Script *script;
    const CodeRole *loop;
    CXCursor variable;
    bool is_memory; // It is the variable's elements that change.
    bool is_blank;  // It has no value before the loop, so no iteration may count on one.
    Leavings leavings;
} VariableTrace;

// Whether the variable is handed to a callee or to another pointer, which may write through it.
static bool is_lent(const VariableTrace *tracer, CXCursor code) {
    static const enum CXCursorKind kinds[] = {CXCursor_CallExpr, CXCursor_VarDecl};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        CursorList takers = cursors_of_kind(tracer->context, code, kinds[i]);
        FOR_EACH (const CXCursor, taker, takers) {
            CursorList values = cursor_operands(tracer->context, *taker);
            FOR_EACH (const CXCursor, value, values)
                if (cursor_type(*value).kind == CXType_Pointer &&
                    !clang_isConstQualifiedType(referent_type(cursor_type(*value))) &&
                    kinds_in(tracer->context, *value, tracer->variable) & ~MENTION_TESTED &&
                    !cursor_is_named(*taker, "free"))
                    return true;
        }
    }
    return false;
}

static bool is_changed_by(const VariableTrace *tracer, CXCursor code) {
    if (!tracer->is_memory)
        return kinds_in(tracer->context, code, tracer->variable) &
               (MENTION_CHANGES | MENTION_ADDRESSED);
    return (kinds_in(tracer->context, code, tracer->variable) & MENTION_WRITES_INTO) ||
           is_lent(tracer, code);
}

static bool replaces(const VariableTrace *tracer, CXCursor code) {
    Context *context = tracer->context;
    if (code.kind == CXCursor_DeclStmt)
        return cursor_position(cursor_children(context, code), tracer->variable) >= 0;
    if (code.kind == CXCursor_CallExpr && has_suffix(cursor_name(context, code), "memset"))
        return kinds_in(context, clang_Cursor_getArgument(code, 0), tracer->variable) != 0;
    CXCursor value = value_given(context, code, tracer->variable);
    return !clang_Cursor_isNull(value) && !kinds_in(context, value, tracer->variable);
}

static bool mentions_own(const VariableTrace *tracer, CXCursor code) {
    MentionList mentions = find_mentions(tracer->context, code);
    FOR_EACH (const Mention, mention, mentions)
        if (is_own_variable(tracer->context, tracer->script, mention->variable))
            return true;
    return false;
}

// Whether the term is linear in the variable, with coefficients that all threads agree on.
static bool is_linear(const VariableTrace *tracer, CXCursor term) {
    Context *context = tracer->context;
    if (term.kind == CXCursor_DeclRefExpr || !kinds_in(context, term, tracer->variable))
        return true;
    CursorList parts = cursor_operands(context, term);
    enum CXBinaryOperatorKind code = clang_getCursorBinaryOperatorKind(term);
    if (code == CXBinaryOperator_Add || code == CXBinaryOperator_Sub)
        return is_linear(tracer, parts.items[0]) && is_linear(tracer, parts.items[1]);
    if (code == CXBinaryOperator_Mul && !mentions_own(tracer, parts.items[0]))
        return is_linear(tracer, parts.items[1]);
    if (code == CXBinaryOperator_Mul || code == CXBinaryOperator_Div)
        return is_linear(tracer, parts.items[0]) && !mentions_own(tracer, parts.items[1]);
    return (term.kind == CXCursor_ParenExpr || term.kind == CXCursor_UnexposedExpr ||
            term.kind == CXCursor_ArraySubscriptExpr || term.kind == CXCursor_MemberRefExpr) &&
           is_linear(tracer, parts.items[0]);
}

// Whether each thread adds the variable to a shared sum here, as in `total += own`.
static bool hands_in_terms(const VariableTrace *tracer, CXCursor code) {
    FloatSum sum;
    if (cursor_position(tracer->script->replicated, code) < 0 ||
        !find_float_sum(tracer->context, code, &sum) || !is_linear(tracer, sum.term) ||
        (kinds_in(tracer->context, tracer->loop->code, tracer->variable) & ~(unsigned)MENTION_SUMS))
        return false;
    CXCursor total = find_mentions(tracer->context, sum.place).items[0].variable;
    return !is_own_variable(tracer->context, tracer->script, total) ||
           memory_of(tracer->context, tracer->script, total) == HOLDS_OTHER_MEMORY;
}

static void note_reads(VariableTrace *tracer, CXCursor code) {
    unsigned blind = tracer->is_memory ? MENTION_WRITES_INTO | MENTION_TESTED : MENTION_SUMMED;
    if (tracer->leavings != LEAVES_HISTORY &&
        (kinds_in(tracer->context, code, tracer->variable) & ~blind))
        tracer->leavings = hands_in_terms(tracer, code) ? LEAVES_TERMS : LEAVES_HISTORY;
}

static bool trace(VariableTrace *tracer, CXCursor code, bool is_left);

static bool may_jump(Context *context, CXCursor code) {
    return cursors_of_kind(context, code, CXCursor_BreakStmt).count ||
           cursors_of_kind(context, code, CXCursor_ContinueStmt).count ||
           cursors_of_kind(context, code, CXCursor_GotoStmt).count;
}

// Any of the parts may be skipped or repeated, but for a block's and the first of a `for`.
static bool trace_parts(VariableTrace *tracer, CXCursor code, bool is_left) {
    CursorList parts = cursor_children(tracer->context, code);
    int certain = code.kind == CXCursor_CompoundStmt
                      ? parts.count
                      : code.kind == CXCursor_ForStmt && parts.count == 4;
    bool leaves_early = false;
    for (int i = 0; i < certain; i++) {
        is_left = trace(tracer, parts.items[i], is_left);
        leaves_early |= is_left && may_jump(tracer->context, parts.items[i]);
    }
    is_left |= leaves_early;
    for (bool was_left = !is_left; was_left != is_left;) {
        was_left = is_left;
        for (int i = certain; i < parts.count; i++)
            is_left |= trace(tracer, parts.items[i], is_left);
    }
    return is_left;
}

// `is_left` says whether the variable may hold what an iteration left before the code. The result
// says the same for after it.
static bool trace(VariableTrace *tracer, CXCursor code, bool is_left) {
    const CodeRole *role = role_of(tracer->script, code);
    if (role == tracer->loop) {
        if (!tracer->is_blank)
            trace(tracer, cursor_last_child(tracer->context, code), true);
        return true;
    }
    if (role && shares_loop(role->clauses) && tracer->is_blank && is_changed_by(tracer, code))
        return is_left;
    if (!is_simple(code))
        return trace_parts(tracer, code, is_left);
    if (replaces(tracer, code))
        return false;
    if (is_left)
        note_reads(tracer, code);
    return is_left;
}

static bool has_first_value(const VariableTrace *tracer) {
    CXCursor variable = tracer->variable;
    if (is_listed(tracer->context, tracer->script->clauses, "firstprivate", variable) ||
        is_listed(tracer->context, tracer->loop->clauses, "firstprivate", variable))
        return true;
    return is_declared_in(variable, tracer->script->region) &&
           (variable.kind == CXCursor_ParmDecl || has_initializer(variable));
}

static Leavings leavings_in(VariableTrace tracer) {
    Context *context = tracer.context;
    CXCursor loop = tracer.loop->code;
    unsigned memory = memory_of(context, tracer.script, tracer.variable);
    if (is_aggregate_variable(tracer.variable) &&
        is_listed(context, tracer.loop->clauses, "firstprivate", tracer.variable))
        memory = HOLDS_OWN_VALUES;
    tracer.is_memory = memory & ~(unsigned)HOLDS_OTHER_MEMORY;
    tracer.is_memory = tracer.is_memory && is_changed_by(&tracer, loop);
    if (!is_changed_by(&tracer, loop))
        return LEAVES_NOTHING;
    tracer.is_blank = tracer.is_memory ? !(memory & HOLDS_OWN_VALUES) : !has_first_value(&tracer);
    FOR_EACH (const CXCursor, code, tracer.script->replicated)
        tracer.is_blank &= !is_changed_by(&tracer, *code);
    CXCursor region = tracer.script->region;
    trace(&tracer, clang_isDeclaration(region.kind) ? cursor_last_child(context, region) : region,
          false);
    return tracer.leavings;
}

static bool outlasts_iteration(Context *context, const Script *script, const CodeRole *loop,
                               CXCursor variable) {
    StringList counters = loop_counters(context, loop->code, loop->clauses);
    if (is_declared_in(variable, loop->code) ||
        is_listed(context, loop->clauses, "private", variable) ||
        string_list_contains(&counters, cursor_name(context, variable)))
        return false;
    return is_own_variable(context, script, variable) ||
           is_listed(context, loop->clauses, "firstprivate", variable);
}

Leavings find_leavings(Context *context, const Script *script, const CodeRole *loop) {
    Leavings most = LEAVES_NOTHING;
    CursorList variables = variables_in(context, loop->code);
    FOR_EACH (const CXCursor, variable, variables) {
        if (!outlasts_iteration(context, script, loop, *variable))
            continue;
        Leavings leavings =
            leavings_in((VariableTrace){context, script, loop, .variable = *variable});
        most = leavings > most ? leavings : most;
    }
    return most;
}
