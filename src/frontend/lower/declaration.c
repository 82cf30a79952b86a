// declaration.c: gives memory to a function's parameters and local variables.
#include "frontend/device/device.h"
#include "frontend/lower/lowering.h"

static Lvalue lvalue_of_local(Lowering *lowering, CXCursor declaration, Value *address) {
    cursor_map_set(lowering->context, &lowering->locals, declaration, address);
    return (Lvalue){.address = address,
                    .is_volatile = clang_isVolatileQualifiedType(cursor_type(declaration))};
}

void declare_parameter(Lowering *lowering, CXCursor parameter, Value *argument) {
    locate(lowering, parameter);
    const char *name = cursor_name(lowering->context, parameter);
    argument->name = *name ? name : NULL;
    const Type *type = value_type(lowering, parameter);
    if (is_aggregate(type)) {
        lvalue_of_local(lowering, parameter, argument);
        return;
    }
    Lvalue lvalue =
        lvalue_of_local(lowering, parameter, new_variable(lowering, type, argument->name));
    if (is_pointer(type) && !is_pointer(argument->type))
        argument = local_parameter_memory(lowering, type, argument);
    lvalue.is_volatile &= !is_array_kind(cursor_type(parameter));
    store_lvalue(lowering, lvalue, scalar_operand(argument));
}

// With `typeof` or `__auto_type`, a copy of an array parameter is also shown as an array.
static bool is_decayed(Lowering *lowering, CXCursor variable) {
    CXType type = clang_getCursorType(variable);
    CXType canonical = cursor_type(variable);
    if (type.kind == CXType_Unexposed ||
        (!is_array_kind(canonical) && !is_function_kind(canonical)))
        return false;
    CursorList operands = cursor_operands(lowering->context, variable);
    FOR_EACH (CXCursor, operand, operands) {
        enum CXCursorKind kind = strip_expression(lowering, *operand).kind;
        if (kind != CXCursor_InitListExpr && kind != CXCursor_CallExpr &&
            kind != CXCursor_StringLiteral && kind != CXCursor_CompoundLiteralExpr &&
            clang_equalTypes(clang_getCursorType(*operand), type))
            return true;
    }
    return false;
}

static Value *allocate_local(Lowering *lowering, CXCursor variable) {
    const char *name = cursor_name(lowering->context, variable);
    if (is_decayed(lowering, variable))
        return new_variable(lowering, value_type(lowering, variable), name);
    const Type *type = object_type(lowering, variable);
    Value *length = flat_length(lowering, variable, cursor_type(variable));
    if (!length)
        return new_variable(lowering, type, name);
    if (has_initializer(variable))
        refuse(lowering, "clear it with memset",
               "initialising a variable-length array is not supported");
    Value *array = ir_typed(&lowering->b, OP_STACK_ARRAY, pointer_type(lowering, type), 1, &length);
    array->name = name;
    return array;
}

static void lower_local(Lowering *lowering, CXCursor variable) {
    if (cursor_has_attribute(lowering->context, variable, "cleanup"))
        refuse(lowering, "call the clean-up function explicitly",
               "the 'cleanup' attribute is not supported");
    if (is_tape_object(read_plain_type(&lowering->program->types, cursor_type(variable)))) {
        lvalue_of_local(lowering, variable,
                        create_tape(lowering, cursor_name(lowering->context, variable)));
        return;
    }
    Lvalue lvalue = lvalue_of_local(lowering, variable, allocate_local(lowering, variable));
    CXCursor initializer = variable_initializer(lowering->context, variable);
    if (!clang_Cursor_isNull(initializer))
        initialize_lvalue(lowering, lvalue, initializer);
}

bool is_static_variable(Lowering *lowering, CXCursor declaration) {
    return declaration.kind == CXCursor_VarDecl &&
           (clang_Cursor_hasVarDeclGlobalStorage(declaration) ||
            is_shared_declaration(lowering->context, declaration));
}

void lower_declaration(Lowering *lowering, CXCursor declaration) {
    if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_TypedefDecl)
        return;
    locate(lowering, declaration);
    evaluate_lengths(lowering, declaration);
    if (declaration.kind == CXCursor_VarDecl && !is_static_variable(lowering, declaration))
        lower_local(lowering, declaration);
}
