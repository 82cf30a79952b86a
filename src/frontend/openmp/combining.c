// combining.c: finds whether code does no more with a reduction's variable than combine terms.
//
// If so, the result is the same whichever thread has which term. The search follows the variable
// into callees and other pointers.
#include "frontend/openmp/openmp.h"

#include <string.h>

typedef struct {
    Lowering *lowering;
    const char *signs; // The first characters of the operators that combine; null if any may.
    bool picks;        // It may replace a value that it has looked at, as a maximum does.
    CursorList *seen;

    CXCursor variable, scope; // The name that is being followed, and the code that can use it.
    bool is_guarded;          // By a condition that has looked at the variable.
} UseSearch;

static unsigned uses_in(const UseSearch *search, CXCursor code) {
    return kinds_in(search->lowering->context, code, search->variable);
}

static bool is_address(CXCursor code) { return is_pointer_or_array(cursor_type(code)); }

// ---- Updates ----

static bool has_combining_sign(const UseSearch *search, CXCursor operation) {
    enum CXBinaryOperatorKind code = clang_getCursorBinaryOperatorKind(operation);
    const char *sign =
        take_string(search->lowering->context, clang_getBinaryOperatorKindSpelling(code));
    return !search->signs || strchr(search->signs, sign[0]);
}

// Whether `value` is `place` combined with other terms, as `a + place - b` is for a sum.
static bool extends(const UseSearch *search, CXCursor place, CXCursor value) {
    Context *context = search->lowering->context;
    value = without_wrappers(context, value);
    if (value.kind != CXCursor_BinaryOperator)
        return are_same_expression(context, place, value) ||
               (search->picks && uses_in(search, value));
    CursorList sides = cursor_operands(context, value);
    enum CXBinaryOperatorKind code = clang_getCursorBinaryOperatorKind(value);
    bool is_right = code != CXBinaryOperator_Sub && code != CXBinaryOperator_Div &&
                    uses_in(search, sides.items[1]);
    return has_combining_sign(search, value) && extends(search, place, sides.items[is_right]) &&
           !uses_in(search, sides.items[!is_right]);
}

static bool is_rooted_in_variable(const UseSearch *search, CXCursor place) {
    CursorList parts = cursor_operands(search->lowering->context, place);
    return parts.count ? is_rooted_in_variable(search, parts.items[0])
                       : clang_equalCursors(clang_getCursorReferenced(place), search->variable);
}

static bool update_combines(const UseSearch *search, CXCursor update, CursorList sides) {
    if (cursor_is_increment(update))
        return !search->signs || strchr(search->signs, '+');
    CXCursor value = sides.items[1];
    if (update.kind == CXCursor_CompoundAssignOperator)
        return has_combining_sign(search, update) && !uses_in(search, value);
    bool is_constant =
        !cursors_of_kind(search->lowering->context, value, CXCursor_DeclRefExpr).count;
    return (search->picks && (search->is_guarded || is_constant)) ||
           extends(search, sides.items[0], value);
}

// ---- Other names ----

static bool combines(const UseSearch *search, CXCursor code, bool is_statement);

static bool alias_combines(UseSearch search, CXCursor alias, CXCursor scope) {
    if (!cursor_is_variable(alias))
        return false;
    if (!cursor_list_add(search.lowering->context, search.seen, alias))
        return true;
    search.variable = alias;
    search.scope = scope;
    return combines(&search, scope, true);
}

static bool call_combines(const UseSearch *search, CXCursor call) {
    CXCursor callee = clang_getCursorReferenced(call), body = clang_getNullCursor();
    if (callee.kind == CXCursor_FunctionDecl)
        body = program_symbol(search->lowering->program, callee)->definition;
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)i);
        if (uses_in(search, argument) &&
            !(is_address(argument) &&
              alias_combines(*search, clang_Cursor_getArgument(body, (unsigned)i), body)))
            return false;
    }
    return true;
}

// ---- Statements ----

// Whether it picks between the variable and a term, as `if (term > most) most = term;` does.
static bool is_choice(const UseSearch *search, CXCursor code, CursorList parts) {
    if (!search->picks || code.kind != CXCursor_IfStmt || !uses_in(search, parts.items[0]))
        return false;
    MentionList mentions = find_mentions(search->lowering->context, code);
    FOR_EACH (const Mention, mention, mentions)
        if ((mention->kind & (MENTION_CHANGES | MENTION_WRITES_INTO)) &&
            !clang_equalCursors(mention->variable, search->variable) &&
            !is_declared_in(mention->variable, code))
            return false;
    return uses_in(search, code) & (MENTION_CHANGES | MENTION_WRITES_INTO);
}

static bool parts_combine(UseSearch search, CXCursor code) {
    CursorList parts = cursor_children(search.lowering->context, code);
    bool chooses = is_choice(&search, code, parts);
    search.is_guarded |= chooses;
    bool tests_pointer = code.kind == CXCursor_IfStmt && is_address(parts.items[0]);
    for (int i = chooses || tests_pointer; i < parts.count; i++)
        if (!combines(&search, parts.items[i], is_statement_of(code, i, parts.count)))
            return false;
    return true;
}

static bool combines(const UseSearch *search, CXCursor code, bool is_statement) {
    Context *context = search->lowering->context;
    unsigned kinds = uses_in(search, code);
    if (!kinds || (kinds == MENTION_TESTED && is_address(search->variable)))
        return true;
    CursorList sides = cursor_operands(context, code);
    if (code.kind == CXCursor_VarDecl && cursor_type(code).kind == CXType_Pointer)
        return alias_combines(*search, code, search->scope);
    if (cursor_is_update(code) && is_address(code))
        return sides.items[0].kind == CXCursor_DeclRefExpr &&
               alias_combines(*search, clang_getCursorReferenced(sides.items[0]), search->scope);
    if (cursor_is_update(code) && is_rooted_in_variable(search, sides.items[0]))
        return is_statement && update_combines(search, code, sides);
    if (code.kind == CXCursor_CallExpr)
        return call_combines(search, code);
    return code.kind != CXCursor_DeclRefExpr && parts_combine(*search, code);
}

bool is_declared_reduction(CXCursor variable, const char *operation) {
    CXType type = cursor_type(variable);
    while (is_pointer_or_array(type))
        type = referent_type(type);
    return type.kind == CXType_Record ||
           (word_length(operation) && !is_word_in(operation, "max min"));
}

bool only_combines(Lowering *lowering, CXCursor variable, CXCursor code, ClauseList clauses) {
    const char *operation = reduction_of(clauses, cursor_name(lowering->context, variable));
    if (!operation)
        return true;
    CursorList seen = {0};
    UseSearch search = {lowering, operation, .picks = !strchr("+-*^", operation[0]), .seen = &seen};
    if (is_declared_reduction(variable, operation))
        search = (UseSearch){lowering, .picks = true, .seen = &seen};
    else if (strchr("+-*", operation[0]))
        search.signs = operation[0] == '*' ? "*/" : "+-";
    return alias_combines(search, variable, code);
}
