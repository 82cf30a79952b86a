// independence.c: decides whether an OpenMP loop's iterations stay independent on a team of one.
//
// The pragma vouches for shared memory. But a team of one has one copy of what each thread had for
// itself, so that has to be read-only, or only added to, or fit to be made anew in each iteration.
#include "frontend/openmp/openmp.h"

#include <regex.h>
#include <string.h>

// A variable that the loop mentions, and of which each thread has its own.
typedef struct {
    CXCursor declaration;
    unsigned inside, outside; // How the loop mentions it, and how the rest of the region does.
    bool has_value;           // When the region starts, or where it is declared.
    bool is_reduced;
} Private;

bool is_declared_in(CXCursor variable, CXCursor statement) {
    return !has_static_storage(variable) &&
           span_holds(cursor_span(statement), cursor_span(variable).start);
}

static bool is_listed(const Script *script, const SharedLoop *sharing, const char *name,
                      const char *argument) {
    return clause_lists(script->clauses, name, argument) ||
           clause_lists(sharing->clauses, name, argument);
}

static bool find_private(Lowering *lowering, const SharedLoop *sharing, Private *variable) {
    const Script *script = lowering->script;
    CXCursor declaration = variable->declaration;
    const char *name = cursor_name(lowering->context, declaration);
    bool is_local = is_declared_in(declaration, script->region);
    Span loop = cursor_span(sharing->loop);
    variable->inside = mention_kinds(script->mentions, declaration, loop, true);
    if (clause_lists(sharing->clauses, "private", name))
        return true;
    variable->outside = mention_kinds(script->mentions, declaration, loop, false);
    variable->is_reduced = is_listed(script, sharing, "reduction", name);
    variable->has_value = variable->is_reduced ||
                          is_listed(script, sharing, "firstprivate", name) ||
                          is_listed(script, sharing, "lastprivate", name) ||
                          (is_local && has_initializer(declaration));
    return is_local || variable->has_value || is_listed(script, sharing, "private", name);
}

// A value that passes through such a variable from one iteration to the next shows in the IR.
bool is_plain_scalar(Lowering *lowering, CXCursor variable, unsigned kinds) {
    const Type *type = read_decayed_type(&lowering->program->types, cursor_type(variable));
    bool is_array = variable.kind == CXCursor_VarDecl && is_array_kind(cursor_type(variable));
    return !is_array && type->kind != TYPE_RECORD && type->kind != TYPE_VECTOR &&
           !(type->qualifiers & QUALIFIER_VOLATILE) && !(kinds & MENTION_ADDRESSED);
}

Value *workspace_size(const Value *variable) {
    const Value *block = NULL;
    FOR_EACH_USE (use, variable) {
        if (use->user->code != OP_STORE)
            continue;
        if (block)
            return NULL;
        block = op_operand(use->user, 1);
    }
    const Op *allocation = block ? ir_defined_by(ir_before_casts(block), OP_MALLOC) : NULL;
    return allocation ? op_operand(allocation, 0) : NULL;
}

// A loop around the shared one could carry a thread's memory from one of its runs to the next.
static bool may_be_revisited(Lowering *lowering, const SharedLoop *sharing, CXCursor variable) {
    static const enum CXCursorKind kinds[] = {CXCursor_ForStmt, CXCursor_WhileStmt,
                                              CXCursor_DoStmt};
    const char *name = cursor_name(lowering->context, variable);
    Span shared = cursor_span(sharing->loop);
    for (int i = 0; i < COUNT_OF(kinds) && !clause_lists(sharing->clauses, "private", name); i++) {
        CursorList loops = cursors_of_kind(lowering->context, lowering->script->region, kinds[i]);
        FOR_EACH (const CXCursor, loop, loops)
            if (cursor_span(*loop).start < shared.start &&
                span_holds(cursor_span(*loop), shared.start) && !is_declared_in(variable, *loop))
                return true;
    }
    return false;
}

static bool make_fresh(Lowering *lowering, SharedLoop *sharing, CXCursor variable) {
    PUSH(lowering->context, sharing->fresh, variable);
    return !may_be_revisited(lowering, sharing, variable);
}

static bool make_summed(Lowering *lowering, SharedLoop *sharing, const Private *variable) {
    cursor_map_set(lowering->context, &sharing->summed, variable->declaration, sharing);
    return true;
}

static bool is_own_object(Lowering *lowering, const SharedLoop *sharing, CXCursor declaration) {
    Private variable = {.declaration = declaration};
    if (!find_private(lowering, sharing, &variable))
        return false;
    return !is_plain_scalar(lowering, declaration, variable.inside | variable.outside) ||
           (variable.is_reduced && cursor_type(declaration).kind == CXType_Pointer);
}

// Whether the region outside the loop could point a pointer at a thread's own memory. If it cannot,
// a thread's pointers lead to shared memory, as when it swaps two buffers.
static bool may_find_own_memory(Lowering *lowering, const SharedLoop *sharing) {
    const Script *script = lowering->script;
    CursorList calls = cursor_descendants(lowering->context, script->region, CXCursor_CallExpr);
    FOR_EACH (const CXCursor, call, calls)
        if (cursor_type(*call).kind == CXType_Pointer || cursor_type(*call).kind == CXType_Record)
            return true;
    CursorList variables = mentioned_variables(lowering->context, script->mentions);
    FOR_EACH (const CXCursor, variable, variables)
        if (mention_kinds(script->mentions, *variable, cursor_span(sharing->loop), false) &&
            is_own_object(lowering, sharing, *variable))
            return true;
    return cursor_descendants(lowering->context, script->region, CXCursor_CompoundLiteralExpr)
        .count;
}

static bool accept_pointer(Lowering *lowering, SharedLoop *sharing, const Private *variable) {
    CXCursor declaration = variable->declaration;
    bool is_set_in_region =
        (variable->outside & MENTION_CHANGES) ||
        (variable->has_value && is_declared_in(declaration, lowering->script->region));
    CXType pointee = referent_type(cursor_type(declaration));
    if (!is_set_in_region ||
        (clang_isConstQualifiedType(pointee) && pointee.kind != CXType_Record &&
         pointee.kind != CXType_Pointer) ||
        !may_find_own_memory(lowering, sharing))
        return true;
    if (variable->inside == MENTION_SUMMED_INTO)
        return make_summed(lowering, sharing, variable);
    const Value *address = cursor_map_find(&lowering->locals, declaration);
    return !(variable->inside & MENTION_CHANGES) &&
           !(variable->outside & ~(unsigned)(MENTION_TESTED | MENTION_ASSIGNED)) && address &&
           workspace_size(address) && make_fresh(lowering, sharing, declaration);
}

static bool accept_private(Lowering *lowering, SharedLoop *sharing, const Private *variable) {
    CXCursor declaration = variable->declaration;
    const Type *type = read_decayed_type(&lowering->program->types, cursor_type(declaration));
    bool is_plain = is_plain_scalar(lowering, declaration, variable->inside | variable->outside);
    if (is_plain && !is_pointer(type))
        return true;
    if (is_plain && !variable->is_reduced)
        return accept_pointer(lowering, sharing, variable);
    if (variable->inside == MENTION_SUMMED_INTO)
        return make_summed(lowering, sharing, variable);
    return !variable->has_value && !variable->outside && make_fresh(lowering, sharing, declaration);
}

// Whether the variable could tell an iteration that an earlier one has left something in its
// thread's memory.
static bool remembers(const Private *variable) {
    return (variable->has_value || (variable->outside & MENTION_CHANGES)) &&
           !variable->is_reduced && (variable->inside & MENTION_CHANGES) &&
           variable->inside != MENTION_SUMMED;
}

// With fixed chunks, the code could know where each of a thread's runs of iterations ends.
static bool has_fixed_chunks(ClauseList clauses) {
    return clause_lists(clauses, "schedule", "static") &&
           find_clause(clauses, "schedule")->arguments.count > 1;
}

static bool is_threshold(const char *test) {
    regex_t pattern;
    if (regcomp(&pattern, "^([[:alnum:]_.*+-]|->)+>=?[1-9][0-9e*<][0-9e.*<uUlL]*$", REG_EXTENDED))
        return false;
    bool matches = regexec(&pattern, test, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matches;
}

// Whether an `if` clause only asks for enough work, as `if (n > 1000)` does when `n` bounds the
// loop. Any other test may be what makes threads safe.
static bool asks_for_enough_work(Context *context, const Clause *test, CXCursor loop) {
    CursorList parts = cursor_children(context, loop);
    if (!is_threshold(test->text) || parts.count < 2)
        return false;
    MentionList bounds = find_mentions(context, parts.items[1]);
    FOR_EACH (const Mention, bound, bounds)
        if (string_list_contains(&test->arguments, cursor_name(context, bound->variable)))
            return true;
    return false;
}

// A pragma that may keep the loop on one thread does not vouch that its iterations are independent.
static bool may_be_kept_serial(Context *context, const Script *script, CXCursor loop) {
    const Clause *test = find_clause(script->clauses, "if");
    const Clause *size = find_clause(script->clauses, "num_threads");
    return (test && !asks_for_enough_work(context, test, loop)) ||
           (size && (strcmp(size->text, "1") == 0 || size->modifier)); // Or `safe ? 8 : 1`.
}

bool find_independence(Lowering *lowering, SharedLoop *sharing) {
    const Script *script = lowering->script;
    if (!lowering->team || lowering->team->asks_thread || lowering->team->takes_turns ||
        may_be_kept_serial(lowering->context, script, sharing->loop) ||
        has_clause(sharing->clauses, "ordered"))
        return false;
    bool has_memory = has_fixed_chunks(sharing->clauses);
    CursorList seen = {0};
    FOR_EACH (const Mention, mention, script->mentions) {
        Private variable = {.declaration = mention->variable};
        if (clang_Cursor_isNull(mention->variable) ||
            !span_holds(cursor_span(sharing->loop), mention->offset) ||
            is_declared_in(mention->variable, sharing->loop) ||
            !cursor_list_add(lowering->context, &seen, mention->variable))
            continue;
        if (!find_private(lowering, sharing, &variable))
            continue;
        if (!accept_private(lowering, sharing, &variable))
            return false;
        has_memory |= remembers(&variable);
    }
    return !has_memory || sharing->fresh.count == 0;
}

bool leaves_record(Lowering *lowering, const SharedLoop *sharing) {
    CXCursor body = cursor_last_child(lowering->context, sharing->loop);
    MentionList mentions = find_mentions(lowering->context, body);
    FOR_EACH (const Mention, mention, mentions) {
        Private variable = {.declaration = mention->variable};
        if (mention->kind != MENTION_ASSIGNED || clang_Cursor_isNull(mention->variable) ||
            is_declared_in(mention->variable, sharing->loop))
            continue;
        if (!find_private(lowering, sharing, &variable) ||
            (!variable.is_reduced && (variable.has_value || variable.outside)))
            return true;
    }
    return false;
}

// ---- Statements that threads take turns at ----

static bool is_register(Lowering *lowering, CXCursor variable) {
    unsigned kinds = kinds_in(lowering->context, lowering->declaration, variable);
    return !has_static_storage(variable) && is_plain_scalar(lowering, variable, kinds);
}

static bool is_harmless(Lowering *lowering, const Mention *mention) {
    CXCursor variable = mention->variable, loop = lowering->sharing->loop;
    if (clang_Cursor_isNull(variable))
        return false;
    unsigned kinds = mention_kinds(lowering->script->mentions, variable, cursor_span(loop), true);
    bool is_own = is_declared_in(variable, loop);
    bool writes = mention->kind & (MENTION_CHANGES | MENTION_WRITES_INTO);
    if (!writes) // It must not see a sum that is under way.
        return !(kinds & MENTION_SUMS) || (is_own && !is_plain_scalar(lowering, variable, kinds)) ||
               (!(kinds & MENTION_SUMMED_INTO) && is_register(lowering, variable));
    if ((mention->kind & MENTION_CHANGES) && (is_own || is_register(lowering, variable)))
        return true;
    return !(kinds & ~(unsigned)MENTION_SUMS) && !is_own;
}

bool is_math_call(CXCursor call) {
    enum CXTypeKind kind = cursor_type(call).kind;
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) // Such as a generator's state.
        if (cursor_type(clang_Cursor_getArgument(call, i)).kind == CXType_Pointer)
            return false;
    return cursor_is_in_system_header(clang_getCursorReferenced(call)) &&
           (kind == CXType_Float || kind == CXType_Double) &&
           clang_Cursor_getNumArguments(call) > 0;
}

static bool calls_more_than_math(Context *context, CXCursor statement) {
    CursorList calls = cursors_of_kind(context, statement, CXCursor_CallExpr);
    FOR_EACH (const CXCursor, call, calls)
        if (!is_math_call(*call))
            return true;
    return false;
}

bool needs_no_lock(Lowering *lowering, CXCursor statement, bool is_atomic) {
    FloatSum sum;
    if (is_atomic && find_float_sum(lowering->context, statement, &sum))
        return true;
    MentionList mentions = find_mentions(lowering->context, statement);
    FOR_EACH (const Mention, mention, mentions)
        if (!is_harmless(lowering, mention))
            return false;
    return is_atomic || !calls_more_than_math(lowering->context, statement);
}

bool draws_ticket(Lowering *lowering, CXCursor statement) {
    MentionList mentions = find_mentions(lowering->context, statement);
    bool assigns_own = false, assigns_shared = false;
    FOR_EACH (const Mention, mention, mentions) {
        if (!(mention->kind & (MENTION_ASSIGNED | MENTION_WRITTEN_INTO)) ||
            clang_Cursor_isNull(mention->variable) || is_declared_in(mention->variable, statement))
            continue;
        bool is_own = is_own_variable(lowering->context, lowering->script, mention->variable);
        assigns_own |= is_own;
        assigns_shared |= !is_own;
    }
    return assigns_own && (assigns_shared || calls_more_than_math(lowering->context, statement));
}
