// overwrites.c: refuses a reduction that works on its total, and may do more than combine with it.
#include "frontend/openmp.h"

#include <string.h>

// Whether the assignment may be one that a reduction by that operator is made of.
static bool combines(Context *context, CXCursor assignment, CXCursor variable, char operation) {
    switch (clang_getCursorBinaryOperatorKind(assignment)) {
    case CXBinaryOperator_Assign: {
        CXCursor value = cursor_operands(context, assignment).items[1];
        return all_mention_kinds(find_mentions(context, value), variable) != 0;
    }
    case CXBinaryOperator_MulAssign:
    case CXBinaryOperator_DivAssign:
        return operation != '+' && operation != '-';
    case CXBinaryOperator_AddAssign:
    case CXBinaryOperator_SubAssign:
        return operation != '*';
    default:
        return true;
    }
}

// As `v[i] = 0`, `v[i] *= 2` and `memset(v, ...)` do to a sum.
static bool overwrites(Context *context, CXCursor expression, CXCursor variable, char operation) {
    CXCursor target = expression;
    if (expression.kind == CXCursor_CallExpr) {
        const char *name = cursor_name(context, expression);
        if (!has_suffix(name, "memset") && !has_suffix(name, "memcpy"))
            return false;
        target = clang_Cursor_getArgument(expression, 0);
    } else if (cursor_type(expression).kind == CXType_Pointer ||
               combines(context, expression, variable, operation)) {
        return false;
    }
    MentionList mentions = find_mentions(context, target);
    return mentions.count && clang_equalCursors(mentions.items[0].variable, variable);
}

// The search for code that overwrites a reduction's variable, under any of its names.
typedef struct {
    Lowering *lowering;
    char operation;
    CursorList names;
} Search;

static bool is_overwritten(Search *search, CXCursor variable, CXCursor code);

static bool is_writable_alias(Context *context, CXCursor value, CXCursor variable) {
    CXType type = cursor_type(value);
    return (type.kind == CXType_Pointer || is_array_kind(type)) &&
           !clang_isConstQualifiedType(referent_type(type)) &&
           all_mention_kinds(find_mentions(context, value), variable);
}

static bool is_overwritten_by_callee(Search *search, CXCursor variable, CXCursor call) {
    CXCursor callee = clang_getCursorReferenced(call);
    for (int i = 0; i < clang_Cursor_getNumArguments(call); i++) {
        if (!is_writable_alias(search->lowering->context, clang_Cursor_getArgument(call, i),
                               variable))
            continue;
        if (callee.kind != CXCursor_FunctionDecl)
            return true;
        CXCursor body = program_symbol(search->lowering->program, callee)->definition;
        if (i >= clang_Cursor_getNumArguments(body) ||
            is_overwritten(search, clang_Cursor_getArgument(body, i), body))
            return true;
    }
    return false;
}

// `setting` is a declaration or any binary operation.
static bool is_overwritten_by_alias(Search *search, CXCursor variable, CXCursor setting,
                                    CXCursor code) {
    Context *context = search->lowering->context;
    CursorList values = cursor_operands(context, setting);
    bool assigns = clang_getCursorBinaryOperatorKind(setting) == CXBinaryOperator_Assign;
    if ((!assigns && setting.kind != CXCursor_VarDecl) || !values.count ||
        !is_writable_alias(context, LAST(values), variable))
        return false;
    CXCursor alias = assigns ? clang_getCursorReferenced(values.items[0]) : setting;
    return (assigns && values.items[0].kind != CXCursor_DeclRefExpr) ||
           is_overwritten(search, alias, code);
}

static bool is_overwritten(Search *search, CXCursor variable, CXCursor code) {
    Context *context = search->lowering->context;
    if (cursor_position(search->names, variable) >= 0)
        return false;
    PUSH(context, search->names, variable);
    static const enum CXCursorKind kinds[] = {CXCursor_BinaryOperator, CXCursor_CallExpr,
                                              CXCursor_CompoundAssignOperator, CXCursor_VarDecl};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        CursorList expressions = find_parts(context, code, kinds[i]);
        FOR_EACH (const CXCursor, expression, expressions)
            if (overwrites(context, *expression, variable, search->operation) ||
                (kinds[i] == CXCursor_CallExpr
                     ? is_overwritten_by_callee(search, variable, *expression)
                     : is_overwritten_by_alias(search, variable, *expression, code)))
                return true;
    }
    return false;
}

// One that picks a winner may replace the value that it has looked at.
void require_total_is_kept(Lowering *lowering, CXCursor variable, CXCursor statement,
                           const char *operation) {
    Context *context = lowering->context;
    bool may_pick = strlen(operation) > 1 || !strchr("+-*^", operation[0]);
    unsigned kinds = all_mention_kinds(find_mentions(context, statement), variable);
    if ((may_pick && (kinds & (MENTION_READ | MENTION_TESTED))) ||
        !is_overwritten(&(Search){lowering, .operation = operation[0]}, variable, statement))
        return;
    refuse(
        lowering, "only combine terms with it, as in 'sum[i] += term'",
        "this reduction may overwrite its copy of '%s', and adc keeps no copy apart from the total",
        cursor_name(context, variable));
}
