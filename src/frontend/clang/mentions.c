// mentions.c: walks statements, handing each operand the way in which its value or place is used.
#include "frontend/clang/mentions.h"

// ---- Sums ----

CXCursor without_wrappers(Context *context, CXCursor expression) {
    return cursor_strip(context, expression, STRIP_PARENTHESES | STRIP_UNEXPOSED);
}

// Compares two nodes without their operands. One that may have side effects matches nothing.
static bool are_same_operation(CXCursor first, CXCursor second) {
    enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(first);
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(first);
    int64_t one, other;
    switch (first.kind) {
    case CXCursor_DeclRefExpr:
    case CXCursor_MemberRefExpr:
        return clang_equalCursors(clang_getCursorReferenced(first),
                                  clang_getCursorReferenced(second));
    case CXCursor_IntegerLiteral:
        return cursor_integer(first, &one) && cursor_integer(second, &other) && one == other;
    case CXCursor_BinaryOperator:
        return binary == clang_getCursorBinaryOperatorKind(second) &&
               binary != CXBinaryOperator_Assign;
    case CXCursor_UnaryOperator:
        return unary == clang_getCursorUnaryOperatorKind(second) &&
               (unary == CXUnaryOperator_Deref || unary == CXUnaryOperator_Minus);
    default:
        return first.kind == CXCursor_ArraySubscriptExpr;
    }
}

bool are_same_expression(Context *context, CXCursor first, CXCursor second) {
    first = without_wrappers(context, first);
    second = without_wrappers(context, second);
    CursorList these = cursor_children(context, first), those = cursor_children(context, second);
    bool are = first.kind == second.kind && these.count == those.count &&
               clang_equalTypes(cursor_type(first), cursor_type(second)) &&
               are_same_operation(first, second);
    for (int i = 0; are && i < these.count; i++)
        are = are_same_expression(context, these.items[i], those.items[i]);
    return are;
}

static bool find_spelled_sum(Context *context, CXCursor place, CXCursor value, FloatSum *sum) {
    enum CXBinaryOperatorKind code = clang_getCursorBinaryOperatorKind(value);
    if (code != CXBinaryOperator_Add && code != CXBinaryOperator_Sub)
        return false;
    CursorList terms = cursor_operands(context, value);
    bool is_first = are_same_expression(context, place, terms.items[0]);
    *sum = (FloatSum){place, terms.items[is_first], code == CXBinaryOperator_Sub};
    return is_first || (!sum->is_subtracted && are_same_expression(context, place, terms.items[1]));
}

bool find_float_sum(Context *context, CXCursor expression, FloatSum *sum) {
    enum CXBinaryOperatorKind code = clang_getCursorBinaryOperatorKind(expression);
    enum CXTypeKind type = cursor_type(expression).kind;
    if (code == CXBinaryOperator_Invalid || (type != CXType_Float && type != CXType_Double))
        return false;
    CursorList sides = cursor_operands(context, expression);
    if (code == CXBinaryOperator_Assign)
        return find_spelled_sum(context, sides.items[0], without_wrappers(context, sides.items[1]),
                                sum);
    *sum = (FloatSum){sides.items[0], sides.items[1], code == CXBinaryOperator_SubAssign};
    return code == CXBinaryOperator_AddAssign || code == CXBinaryOperator_SubAssign;
}

// ---- Mentions ----

static bool writes(MentionKind kind) { return kind >= MENTION_ASSIGNED; }

// Given how `v[i]` or `*v` is used, gives how `v` is.
static MentionKind through(MentionKind kind) {
    if (kind == MENTION_SUMMED || kind == MENTION_SUMMED_INTO)
        return MENTION_SUMMED_INTO;
    return writes(kind) ? MENTION_WRITTEN_INTO : MENTION_READ;
}

static MentionKind under_unary(CXCursor expression, MentionKind kind) {
    switch (clang_getCursorUnaryOperatorKind(expression)) {
    case CXUnaryOperator_Deref:
        return through(kind);
    case CXUnaryOperator_AddrOf:
        return MENTION_ADDRESSED;
    case CXUnaryOperator_LNot:
        return MENTION_TESTED;
    default:
        return cursor_is_increment(expression) ? MENTION_ASSIGNED : MENTION_READ;
    }
}

static MentionKind under_binary(CXCursor expression, int position) {
    enum CXBinaryOperatorKind code = clang_getCursorBinaryOperatorKind(expression);
    if (code == CXBinaryOperator_EQ || code == CXBinaryOperator_NE)
        return MENTION_TESTED;
    return position == 0 && cursor_is_update(expression) ? MENTION_ASSIGNED : MENTION_READ;
}

static MentionKind kind_of_part(CXCursor whole, int position, MentionKind kind) {
    switch (whole.kind) {
    case CXCursor_ParenExpr:
    case CXCursor_UnexposedExpr:
        return kind;
    case CXCursor_ArraySubscriptExpr:
    case CXCursor_MemberRefExpr:
        return position == 0 ? through(kind) : MENTION_READ;
    case CXCursor_UnaryOperator:
        return under_unary(whole, kind);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return under_binary(whole, position);
    case CXCursor_CallExpr:
        return cursor_is_named(whole, "free") ? MENTION_TESTED : MENTION_READ;
    default:
        return whole.kind == CXCursor_IfStmt && position == 0 ? MENTION_TESTED : MENTION_READ;
    }
}

bool is_statement_of(CXCursor whole, int position, int count) {
    bool is_loop = whole.kind == CXCursor_ForStmt || whole.kind == CXCursor_WhileStmt;
    bool is_labelled = whole.kind == CXCursor_CaseStmt || whole.kind == CXCursor_DefaultStmt;
    return whole.kind == CXCursor_CompoundStmt || (is_loop && position == count - 1) ||
           (whole.kind == CXCursor_IfStmt && position > 0) ||
           (is_labelled && position == count - 1);
}

static bool passes_place(CXCursor cursor) {
    return cursor.kind == CXCursor_ParenExpr || cursor.kind == CXCursor_UnexposedExpr ||
           cursor.kind == CXCursor_ArraySubscriptExpr || cursor.kind == CXCursor_MemberRefExpr ||
           clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_Deref;
}

static void visit(Context *context, MentionList *mentions, CXCursor cursor, MentionKind kind,
                  bool is_statement) {
    FloatSum sum;
    if (is_statement && find_float_sum(context, cursor, &sum)) {
        visit(context, mentions, sum.place, MENTION_SUMMED, false);
        visit(context, mentions, sum.term, MENTION_READ, false);
        return;
    }
    CXCursor variable = clang_getNullCursor();
    if (cursor.kind == CXCursor_DeclRefExpr)
        variable = clang_getCursorReferenced(cursor);
    bool is_lost = writes(kind) && !passes_place(cursor);
    if (cursor_is_variable(variable) || is_lost)
        PUSH(context, *mentions, ((Mention){variable, kind, cursor_span(cursor).start}));
    if (cursor.kind == CXCursor_UnaryExpr) // sizeof
        return;
    CursorList parts = cursor_children(context, cursor);
    for (int i = 0; i < parts.count; i++)
        visit(context, mentions, parts.items[i], kind_of_part(cursor, i, kind),
              is_statement_of(cursor, i, parts.count));
}

MentionList find_mentions(Context *context, CXCursor statement) {
    MentionList mentions = {0};
    visit(context, &mentions, statement, MENTION_READ, true);
    return mentions;
}

CursorList mentioned_variables(Context *context, MentionList mentions) {
    CursorList variables = {0};
    FOR_EACH (const Mention, mention, mentions)
        if (!clang_Cursor_isNull(mention->variable))
            cursor_list_add(context, &variables, mention->variable);
    return variables;
}

CursorList variables_in(Context *context, CXCursor code) {
    return mentioned_variables(context, find_mentions(context, code));
}

unsigned mention_kinds(MentionList mentions, CXCursor variable, Span span, bool is_within) {
    unsigned kinds = 0;
    FOR_EACH (const Mention, mention, mentions)
        if (span_holds(span, mention->offset) == is_within &&
            clang_equalCursors(mention->variable, variable))
            kinds |= mention->kind;
    return kinds;
}

unsigned all_mention_kinds(MentionList mentions, CXCursor variable) {
    return mention_kinds(mentions, variable, (Span){0, 0}, false);
}

unsigned kinds_in(Context *context, CXCursor code, CXCursor variable) {
    return all_mention_kinds(find_mentions(context, code), variable);
}
