// subset.c: refuses a device function unless its C++ means what the same C would.
//
// Beyond C it may use overloads, namespaces, function templates, `bool`, `auto`, `nullptr`,
// `constexpr` and C++'s casts.
#include "frontend/device/device.h"
#include "frontend/lower/lowering.h"

#include <string.h>

static const struct {
    enum CXCursorKind kind;
    const char *what;
} refused_kinds[] = {
    {CXCursor_CXXDeleteExpr, "'delete'"},
    {CXCursor_CXXDynamicCastExpr, "'dynamic_cast'"},
    {CXCursor_CXXForRangeStmt, "a range-based 'for'"},
    {CXCursor_CXXNewExpr, "'new'"},
    {CXCursor_CXXThrowExpr, "'throw'"},
    {CXCursor_CXXTryStmt, "'try'"},
    {CXCursor_UnexposedDecl, "this kind of declaration"},
};

_Noreturn static void refuse_cxx(Lowering *lowering, const char *advice, const char *what) {
    refuse(lowering, advice, "%s is C++, and kernels are read in their C subset", what);
}

static void check_record(Lowering *lowering, CXType type) {
    CursorList members = cursor_children(lowering->context, clang_getTypeDeclaration(type));
    bool is_plain = clang_isPODType(type) || clang_Type_getSizeOf(type) < 0;
    FOR_EACH (const CXCursor, member, members)
        is_plain &= member->kind != CXCursor_CXXBaseSpecifier;
    const char *name = type_spelling(lowering->context, type);
    if (strstr(name, "(lambda"))
        refuse_cxx(lowering, "make it a device function", "a lambda");
    if (!is_plain || clang_Type_getNumTemplateArguments(type) >= 0)
        refuse_cxx(lowering, "use a plain struct",
                   format(lowering->context, "the class '%s'", name));
}

static void check_type(Lowering *lowering, CXType type) {
    if (type.kind == CXType_LValueReference || type.kind == CXType_RValueReference)
        refuse_cxx(lowering, "use a pointer", "a reference");
    if (is_pointer_or_array(type))
        check_type(lowering, referent_type(type));
    if (type.kind == CXType_Record)
        check_record(lowering, type);
}

// In C++ an assignment or a `?:` can itself be assigned to. In C it cannot, so that is refused.
static void check_lvalue(Lowering *lowering, CXCursor expression) {
    expression = strip_expression(lowering, expression);
    locate(lowering, expression);
    CursorList operands = cursor_operands(lowering->context, expression);
    enum CXUnaryOperatorKind unary = clang_getCursorUnaryOperatorKind(expression);
    if (expression.kind == CXCursor_MemberRefExpr) {
        if (operands.count && cursor_type(operands.items[0]).kind == CXType_Record)
            check_lvalue(lowering, operands.items[0]);
    } else if (expression.kind != CXCursor_DeclRefExpr &&
               expression.kind != CXCursor_ArraySubscriptExpr && unary != CXUnaryOperator_Deref) {
        refuse_cxx(lowering, "name the object, or go through a pointer",
                   "changing the result of this operator");
    }
}

static bool takes_lvalue(CXCursor expression) {
    return cursor_is_update(expression) ||
           clang_getCursorUnaryOperatorKind(expression) == CXUnaryOperator_AddrOf;
}

static void check_member_call(Lowering *lowering, CXCursor call, CXCursor callee) {
    if (!clang_CXXMethod_isDefaulted(callee))
        refuse_cxx(lowering, "call a plain function", "a member function");
    if (callee.kind == CXCursor_Constructor)
        return;
    if (clang_Cursor_getNumArguments(call) != 2)
        refuse_cxx(lowering, "call a plain function", "a member function");
    check_lvalue(lowering, clang_Cursor_getArgument(call, 0));
}

static void check_call(Lowering *lowering, CXCursor call) {
    CXCursor callee = clang_getCursorReferenced(call);
    if (is_member_function(callee)) {
        check_member_call(lowering, call, callee);
        return;
    }
    if (callee.kind != CXCursor_FunctionDecl || cursor_is_in_system_header(callee))
        return;
    const char *name = cursor_name(lowering->context, callee);
    if (has_prefix(name, "operator") && strpbrk(name, " !\"%&*+,-/<=>^|~"))
        refuse_cxx(lowering, "call a named function", "an overloaded operator");
    for (int i = 0; i < clang_Cursor_getNumArguments(callee); i++) {
        check_type(lowering, cursor_type(clang_Cursor_getArgument(callee, (unsigned)i)));
        if (!cursor_file(clang_Cursor_getArgument(call, (unsigned)i)))
            refuse_cxx(lowering, "pass every argument", "a default argument");
    }
    check_type(lowering, clang_getCanonicalType(clang_getCursorResultType(callee)));
}

static void check_condition(Lowering *lowering, CXCursor statement, CursorList children) {
    FOR_EACH (const CXCursor, child, children)
        if (child->kind == CXCursor_VarDecl ||
            (statement.kind != CXCursor_ForStmt && child == children.items &&
             child->kind == CXCursor_DeclStmt))
            refuse_cxx(lowering, "declare it before the statement", "a declaration in a condition");
}

static void check_cursor(Lowering *lowering, CXCursor cursor) {
    CursorList children = cursor_children(lowering->context, cursor);
    if (cursor.kind != CXCursor_BinaryOperator) // Finding where a long sum starts is slow.
        locate(lowering, cursor);
    for (int i = 0; i < COUNT_OF(refused_kinds); i++)
        if (cursor.kind == refused_kinds[i].kind)
            refuse_cxx(lowering, NULL, refused_kinds[i].what);
    if (cursor.kind == CXCursor_CallExpr)
        check_call(lowering, cursor);
    if (takes_lvalue(cursor))
        check_lvalue(lowering, children.items[0]);
    if (cursor.kind == CXCursor_IfStmt || cursor.kind == CXCursor_SwitchStmt ||
        cursor.kind == CXCursor_WhileStmt || cursor.kind == CXCursor_ForStmt)
        check_condition(lowering, cursor, children);
    if (cursor.kind == CXCursor_MemberRefExpr &&
        clang_getCursorReferenced(cursor).kind == CXCursor_VarDecl)
        refuse_cxx(lowering, "name it through its type", "a static member of an object");
    if (cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_MemberRefExpr)
        check_type(lowering, cursor_type(clang_getCursorReferenced(cursor)));
    check_type(lowering, cursor_type(cursor));
    FOR_EACH (const CXCursor, child, children)
        check_cursor(lowering, *child);
}

void require_c_subset(Lowering *lowering) {
    CXCursor function = lowering->declaration;
    const Unit *unit = program_unit(lowering->program, function);
    locate(lowering, function);
    if (is_host_declaration(lowering->context, function))
        refuse(lowering, "mark it __device__", "'%s' is a host function",
               cursor_name(lowering->context, function));
    const Refusal *fault = cursor_map_find(&unit->faults, function);
    if (!fault && !clang_Cursor_isNull(template_of(function)))
        fault = cursor_map_find(&unit->faults, template_of(function));
    if (fault)
        refuse_for(lowering, *fault);
    if (function.kind == CXCursor_FunctionTemplate)
        refuse(lowering, "add a line such as 'template __global__ void k<float>(float *);'",
               "this template is not instantiated in the file");
    if (has_statement_in_condition(lowering))
        refuse_cxx(lowering, "put the statement before it", "an 'if' or 'switch' with two clauses");
    check_type(lowering, clang_getCanonicalType(clang_getCursorResultType(function)));
    check_cursor(lowering, function);
}
