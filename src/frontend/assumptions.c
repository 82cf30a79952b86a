// assumptions.c: finds where source text would mean something else on another machine.
//
// The IR has neither typedefs nor sizeof: an int64_t is a long, an enum is an int, and a size is a
// number. Only the syntax tree tells them apart. Nothing here allocates, so visitors may do it all.
#include "frontend/assumptions.h"

#include "ir/module.h"

#include <string.h>

enum { WORD_SIZE = 8, ENUM_SIZE = 4 };

// ---- Types ----

static unsigned layout_assumptions(CXType type);

static enum CXVisitorResult add_field_layout(CXCursor field, CXClientData data) {
    *(unsigned *)data |= layout_assumptions(clang_getCursorType(field));
    return CXVisit_Continue;
}

// Those that its size rests on.
static unsigned layout_assumptions(CXType type) {
    type = clang_getCanonicalType(type);
    unsigned found = 0;
    if (is_array_kind(type) || type.kind == CXType_Complex || type.kind == CXType_Vector)
        return layout_assumptions(clang_getElementType(type));
    if (type.kind == CXType_Record)
        clang_Type_visitFields(type, add_field_layout, &found);
    if (type.kind == CXType_Enum && clang_Type_getSizeOf(type) == ENUM_SIZE)
        return ASSUMES_WIDE_ENUMS;
    bool varies = type.kind == CXType_Pointer || type.kind == CXType_Long ||
                  type.kind == CXType_ULong || type.kind == CXType_LongDouble;
    return varies ? ASSUMES_LP64 : found;
}

// Output spells these as size_t or long, which are as wide as they are on any machine.
static bool is_pointer_sized(CXType typedef_type) {
    static const char *const names[] = {"size_t", "ssize_t", "ptrdiff_t", "intptr_t", "uintptr_t"};
    CXString name = clang_getTypedefName(typedef_type);
    bool is_one = false;
    for (int i = 0; i < COUNT_OF(names); i++)
        is_one |= strcmp(clang_getCString(name), names[i]) == 0;
    clang_disposeString(name);
    return is_one;
}

// Those that computing with it rests on. Output asserts the size of a record by itself.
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
    return type.kind == CXType_Record ? found & ~(unsigned)ASSUMES_LP64 : found;
}

// ---- sizeof ----

static enum CXChildVisitResult keep_last(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    *(CXCursor *)data = cursor;
    return CXChildVisit_Continue;
}

// libclang has no cursor for a basic type, nor for the star of a pointer. A macro may hide either.
static bool is_spelled_with(CXCursor expression, const char *word) {
    char text[128] = "";
    size_t size = 0;
    Span span = cursor_span(expression);
    CXFile file = cursor_file(expression);
    const char *source =
        file ? clang_getFileContents(clang_Cursor_getTranslationUnit(expression), file, &size)
             : NULL;
    if (!source || span.end <= span.start || (size_t)span.end > size ||
        (size_t)(span.end - span.start) >= sizeof text)
        return false;
    memcpy(text, source + span.start, (size_t)(span.end - span.start));
    return has_prefix(text, "sizeof") && !strchr(text, '*') && !strstr(text, "long") &&
           strstr(text, word);
}

static unsigned size_assumptions(CXCursor expression) {
    CXCursor operand = clang_getNullCursor();
    clang_visitChildren(expression, keep_last, &operand);
    CXType type = clang_getCursorType(operand);
    unsigned found = layout_assumptions(type);
    int64_t size = 0;
    if (cursor_integer(expression, &size) && size % WORD_SIZE != 0)
        return found;
    bool is_whole_operand =
        clang_Type_getSizeOf(type) == size &&
        (clang_isExpression(operand.kind) || size != WORD_SIZE || is_spelled_with(expression, ""));
    bool is_floating =
        is_spelled_with(expression, "double") || is_spelled_with(expression, "float");
    return is_whole_operand || is_floating ? found : found | ASSUMES_LP64;
}

// ---- Code ----

static unsigned own_assumptions(CXCursor cursor) {
    unsigned found = 0;
    if (clang_isExpression(cursor.kind) && cursor_type(cursor).kind == CXType_Char_S)
        found = ASSUMES_SIGNED_CHAR;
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
