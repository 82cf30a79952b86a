// known_values.c: works out which functions, numbers and strings the arguments of an entry are.
#include "frontend/enzyme/reading.h"

enum { LONGEST_CHAIN = 16 }; // Of variables, one of which may be its own initialiser.

static bool refers_to(CXCursor expression, CXCursor variable) {
    return expression.kind == CXCursor_DeclRefExpr &&
           clang_equalCursors(clang_getCanonicalCursor(clang_getCursorReferenced(expression)),
                              clang_getCanonicalCursor(variable));
}

// Whether the code only ever loads the variable. `is_loaded` says whether its parent loads
// `cursor`.
static bool only_loads(Context *context, CXCursor cursor, CXCursor variable, bool is_loaded) {
    if (refers_to(cursor, variable))
        return is_loaded;
    CursorList children = cursor_children(context, cursor);
    bool loads =
        cursor.kind == CXCursor_ParenExpr ? is_loaded : cursor_is_implicit_cast(cursor, children);
    FOR_EACH (const CXCursor, child, children)
        if (!only_loads(context, *child, variable, loads))
            return false;
    return true;
}

static bool never_changes(Context *context, CXCursor variable) {
    CXType type = cursor_type(variable);
    if (clang_isVolatileQualifiedType(type))
        return false;
    return clang_isConstQualifiedType(type) ||
           (!is_array_kind(type) && clang_getCursorLinkage(variable) != CXLinkage_External &&
            only_loads(context, clang_getCursorSemanticParent(variable), variable, false));
}

// If the expression reads a variable that never changes, gives that variable's initialiser.
// Otherwise gives the expression.
static CXCursor fixed_value(Context *context, CXCursor expression) {
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        CXCursor variable = clang_getCursorDefinition(
            clang_getCursorReferenced(variable_reference(context, expression)));
        CXCursor initializer = clang_Cursor_getVarDeclInitializer(variable);
        if (clang_Cursor_isNull(initializer) || !never_changes(context, variable))
            break;
        expression = initializer;
    }
    return expression;
}

static void add_origins(Context *context, CursorList *origins, CXCursor expression, int depth) {
    CXCursor bare = bare_expression(context, fixed_value(context, expression));
    if (bare.kind != CXCursor_ConditionalOperator || depth == LONGEST_CHAIN) {
        PUSH(context, *origins, bare);
        return;
    }
    CursorList operands = cursor_operands(context, bare);
    add_origins(context, origins, operands.items[1], depth + 1);
    add_origins(context, origins, operands.items[2], depth + 1);
}

CursorList possible_origins(Context *context, CXCursor expression) {
    CursorList origins = {0};
    add_origins(context, &origins, expression, 0);
    return origins;
}

// A variable's value counts only if it is so small that no conversion on the way can have changed
// it.
bool known_integer(Context *context, CXCursor expression, int64_t *integer) {
    return cursor_integer(expression, integer) ||
           (cursor_integer(fixed_value(context, expression), integer) && *integer >= 0 &&
            *integer <= INT8_MAX);
}

// Clang evaluates a literal only once it has decayed.
const char *known_string(Context *context, CXCursor expression) {
    expression = fixed_value(context, expression);
    if (bare_expression(context, expression).kind != CXCursor_StringLiteral)
        return NULL;
    for (CursorList inner; (inner = cursor_operands(context, expression)).count &&
                           LAST(inner).kind != CXCursor_StringLiteral;)
        expression = LAST(inner);
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result)
        return NULL;
    context_defer(context, clang_EvalResult_dispose, result);
    return clang_EvalResult_getKind(result) == CXEval_StrLiteral ? clang_EvalResult_getAsStr(result)
                                                                 : NULL;
}
