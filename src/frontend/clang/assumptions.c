// assumptions.c: finds where source text would mean something else on another machine.
//
// The IR has neither typedefs nor sizeof: an int64_t is a long, an enum is an int, and a size is a
// number. Only the syntax tree tells them apart. Nothing here allocates, so visitors may do it all.
#include "frontend/clang/clang.h"

#include <string.h>

enum { WORD_SIZE = 8, ENUM_SIZE = 4, LONG_DOUBLE_SIZE = 16 };

// ---- Types ----

static unsigned layout_assumptions(CXType type);

static enum CXVisitorResult add_field_layout(CXCursor field, CXClientData data) {
    *(unsigned *)data |= layout_assumptions(clang_getCursorType(field));
    return CXVisit_Continue;
}

// The assumptions that the size of the type rests on.
static unsigned layout_assumptions(CXType type) {
    type = clang_getCanonicalType(type);
    unsigned found = 0;
    if (is_array_kind(type) || type.kind == CXType_Complex || type.kind == CXType_Vector)
        return layout_assumptions(clang_getElementType(type));
    if (type.kind == CXType_Record)
        clang_Type_visitFields(type, add_field_layout, &found);
    if (type.kind == CXType_Enum && clang_Type_getSizeOf(type) == ENUM_SIZE)
        return ASSUMES_WIDE_ENUMS;
    if (type.kind == CXType_LongDouble)
        return ASSUMES_LONG_DOUBLE_SIZE;
    bool varies =
        type.kind == CXType_Pointer || type.kind == CXType_Long || type.kind == CXType_ULong;
    return varies ? ASSUMES_WORD_SIZES : found;
}

// Output spells these as size_t or long, which are as wide as they are wherever the output
// compiles.
static bool is_pointer_sized(CXType typedef_type) {
    CXString name = clang_getTypedefName(typedef_type);
    bool is_one = is_word_in(clang_getCString(name), "size_t ssize_t ptrdiff_t intptr_t uintptr_t");
    clang_disposeString(name);
    return is_one;
}

// The assumptions that computing with the type rests on. A record's size is left out, as the output
// asserts that by itself.
static unsigned value_assumptions(CXType type) {
    if (type.kind == CXType_Typedef)
        return is_pointer_sized(type) ? 0
                                      : value_assumptions(clang_getTypedefDeclUnderlyingType(
                                            clang_getTypeDeclaration(type)));
    if (type.kind == CXType_Elaborated)
        return value_assumptions(clang_Type_getNamedType(type));
    if (type.kind == CXType_Pointer)
        return value_assumptions(clang_getPointeeType(type));
    if (is_array_kind(type))
        return value_assumptions(clang_getElementType(type));
    unsigned found = layout_assumptions(type);
    return type.kind == CXType_Record ? found & ASSUMES_WIDE_ENUMS : found;
}

// ---- sizeof ----

static enum CXChildVisitResult keep_last(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    *(CXCursor *)data = cursor;
    return CXChildVisit_Continue;
}

enum { LONGEST_SPELLING = 128 };

// libclang has no cursor for a basic type, nor for the star of a pointer. The text is left empty if
// a macro hides it.
static void copy_spelling(CXCursor expression, char text[LONGEST_SPELLING]) {
    size_t size = 0;
    Span span = cursor_span(expression);
    CXFile file = cursor_file(expression);
    const char *source =
        file ? clang_getFileContents(clang_Cursor_getTranslationUnit(expression), file, &size)
             : NULL;
    if (source && span.end > span.start && (size_t)span.end <= size &&
        span.end - span.start < LONGEST_SPELLING && has_prefix(source + span.start, "sizeof"))
        memcpy(text, source + span.start, (size_t)(span.end - span.start));
}

static unsigned size_assumptions(CXCursor expression) {
    CXCursor operand = clang_getNullCursor();
    clang_visitChildren(expression, keep_last, &operand);
    CXType type = clang_getCursorType(operand);
    unsigned found = layout_assumptions(type);
    int64_t size = 0;
    if (cursor_integer(expression, &size) && size % WORD_SIZE != 0)
        return found;
    char text[LONGEST_SPELLING] = "";
    copy_spelling(expression, text);
    bool is_plain = *text && !strchr(text, '*') && !strstr(text, "long");
    bool is_whole_operand = clang_Type_getSizeOf(type) == size &&
                            (clang_isExpression(operand.kind) || size != WORD_SIZE || is_plain);
    if (is_whole_operand || (is_plain && (strstr(text, "double") || strstr(text, "float"))))
        return found;
    bool may_be_long_double = size == LONG_DOUBLE_SIZE || strstr(text, "long double");
    return found | ASSUMES_WORD_SIZES | (may_be_long_double ? ASSUMES_LONG_DOUBLE_SIZE : 0);
}

// ---- Code ----

static unsigned own_assumptions(CXCursor cursor) {
    unsigned found = 0;
    enum CXTypeKind kind =
        clang_isExpression(cursor.kind) ? cursor_type(cursor).kind : CXType_Invalid;
    if (kind == CXType_Char_S || kind == CXType_Char_U)
        found = ASSUMES_CHAR_SIGN;
    switch (cursor.kind) {
    case CXCursor_UnaryExpr:
        return size_assumptions(cursor);
    case CXCursor_VarDecl:
    case CXCursor_ParmDecl:
    case CXCursor_DeclRefExpr:
    case CXCursor_MemberRefExpr:
    case CXCursor_CallExpr:
    case CXCursor_CStyleCastExpr:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
        return found | value_assumptions(clang_getCursorType(cursor));
    default:
        return found;
    }
}

static enum CXChildVisitResult add_code(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    *(unsigned *)data |= own_assumptions(cursor);
    return CXChildVisit_Recurse;
}

static enum CXChildVisitResult add_sizes(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    if (cursor.kind == CXCursor_UnaryExpr)
        *(unsigned *)data |= size_assumptions(cursor);
    return CXChildVisit_Recurse;
}

unsigned function_assumptions(CXCursor definition) {
    unsigned found = value_assumptions(clang_getCursorResultType(definition));
    clang_visitChildren(definition, add_code, &found);
    return found;
}

unsigned file_scope_assumptions(CursorList declarations) {
    unsigned found = 0;
    FOR_EACH (const CXCursor, declaration, declarations)
        if (clang_isDeclaration(declaration->kind) && declaration->kind != CXCursor_FunctionDecl &&
            !cursor_is_in_system_header(*declaration))
            clang_visitChildren(*declaration, add_sizes, &found);
    return found;
}
