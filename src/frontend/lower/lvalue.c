// lvalue.c: lowers an expression to the object that it designates.
#include "frontend/lower/lowering.h"

// ---- Members and elements ----

static bool extend_path(Context *context, IntList *path, const Record *record, const Field *field) {
    for (int i = 0; i < record->fields.count; i++) {
        const Field *member = record->fields.items[i];
        PUSH(context, *path, i);
        if (member == field || (!member->name && member->declared->kind == TYPE_RECORD &&
                                extend_path(context, path, member->declared->record, field)))
            return true;
        path->count--;
    }
    return false;
}

IntList field_path(Context *context, const Record *record, const Field *field) {
    IntList path = {0};
    extend_path(context, &path, record, field);
    return path;
}

Lvalue member_lvalue(Lowering *lowering, Lvalue record, const Field *field) {
    if (field->is_bit_field)
        record.bits = field;
    else
        record.address = ir_field(&lowering->b, record.address, field);
    return record;
}

Lvalue element_lvalue(Lowering *lowering, Lvalue sequence, Value *index) {
    sequence.address = ir_index(&lowering->b, ir_decay(&lowering->b, sequence.address), index);
    return sequence;
}

Value *advance_pointer(Lowering *lowering, CXCursor expression, Value *pointer, Value *index) {
    Builder *b = &lowering->b;
    Value *stride = flat_length(lowering, expression, referent_type(cursor_type(expression)));
    if (stride)
        index = ir_mul(b, convert_scalar(lowering, index, stride->type), stride);
    index = convert_scalar(lowering, index, promoted_type(lowering, index->type));
    TypeKind kind = pointer->type->element->kind;
    if (kind != TYPE_VOID && kind != TYPE_FUNCTION)
        return ir_index(b, pointer, index);
    Value *bytes = ir_convert(b, pointer, basic_pointer(lowering, TYPE_CHAR));
    return ir_convert(b, ir_index(b, bytes, index), pointer->type);
}

// ---- Each kind of lvalue ----

// Another file may give the same object or field a different type.
static Value *as_seen_by(Lowering *lowering, CXCursor expression, Value *address) {
    const Type *seen = object_type(lowering, expression), *actual = address->type->element;
    if (seen->kind == TYPE_ARRAY && actual->kind == TYPE_ARRAY && seen->element == actual->element)
        return address;
    return ir_convert(&lowering->b, address, pointer_type(lowering, seen));
}

static Lvalue named_lvalue(Lowering *lowering, CXCursor expression) {
    CXCursor declaration = clang_getCursorReferenced(expression);
    if (declaration.kind == CXCursor_FunctionDecl)
        return (Lvalue){.address = function_address(lowering, declaration)};
    Value *local = cursor_map_find(&lowering->locals, declaration);
    if (local)
        return (Lvalue){.address = local, .is_variable_array = variable_length(local) != NULL};
    if (!is_static_variable(lowering, declaration)) {
        stop_if_refused(lowering); // Its declaration may be what was refused.
        refuse(lowering, NULL, "'%s' is not a constant",
               cursor_name(lowering->context, declaration));
    }
    return (Lvalue){.address =
                        as_seen_by(lowering, expression, global_address(lowering, declaration))};
}

// `address` is the value of `pointer`, or lies in the same array.
static Lvalue pointed_lvalue(CXCursor pointer, Value *address) {
    CXType referent = referent_type(cursor_type(pointer));
    return (Lvalue){.address = address, .is_variable_array = referent.kind == CXType_VariableArray};
}

static Lvalue subscript_lvalue(Lowering *lowering, CursorList operands) {
    if (cursor_type(operands.items[0]).kind == CXType_Vector) {
        Lvalue vector = lower_lvalue(lowering, operands.items[0]);
        return element_lvalue(lowering, vector, lower_scalar(lowering, operands.items[1]));
    }
    Value *values[2];
    for (int i = 0; i < 2; i++)
        values[i] = lower_scalar(lowering, operands.items[i]);
    int base = is_pointer(values[0]->type) ? 0 : 1;
    CXCursor pointer = operands.items[base];
    return pointed_lvalue(pointer,
                          advance_pointer(lowering, pointer, values[base], values[1 - base]));
}

static Lvalue selected_lvalue(Lowering *lowering, CXCursor expression, CXCursor base) {
    Lvalue lvalue = {.address = lower_operand(lowering, base).value};
    if (!is_pointer(lvalue.address->type))
        refuse_opened_tape(lowering);
    const Field *field =
        read_field(&lowering->program->types, clang_getCursorReferenced(expression));
    IntList path = field_path(lowering->context, lvalue_type(lvalue)->record, field);
    if (path.count == 0)
        refuse(lowering, NULL, "the files disagree about the type that has this member");
    FOR_EACH (int, position, path)
        lvalue =
            member_lvalue(lowering, lvalue, lvalue_type(lvalue)->record->fields.items[*position]);
    if (!lvalue.bits)
        lvalue.address = as_seen_by(lowering, expression, lvalue.address);
    return lvalue;
}

static Lvalue compound_literal_lvalue(Lowering *lowering, CXCursor expression,
                                      CXCursor initializer) {
    const Type *type = object_type(lowering, expression);
    if (lowering->is_constant)
        return (Lvalue){.address = static_compound_literal(lowering, expression, initializer)};
    Lvalue lvalue = {.address = new_variable(lowering, type, NULL)};
    initialize_lvalue(lowering, lvalue, initializer);
    return lvalue;
}

// A value that is no lvalue still needs memory if it is subscripted or its member is an array.
static Lvalue temporary_lvalue(Lowering *lowering, CXCursor expression) {
    Operand operand = lower_operand(lowering, expression);
    return (Lvalue){.address = operand.type->kind == TYPE_RECORD
                                   ? operand.value
                                   : copy_to_variable(lowering, operand)};
}

static Lvalue unary_lvalue(Lowering *lowering, CXCursor expression, CXCursor operand) {
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(expression);
    if (kind == CXUnaryOperator_Deref)
        return pointed_lvalue(operand, lower_scalar(lowering, operand));
    if (kind == CXUnaryOperator_Real && cursor_type(operand).kind != CXType_Complex)
        return lower_lvalue(lowering, operand);
    if (kind != CXUnaryOperator_Real && kind != CXUnaryOperator_Imag)
        return temporary_lvalue(lowering, expression);
    return element_lvalue(lowering, lower_lvalue(lowering, operand),
                          integer_constant(lowering, TYPE_INT, kind == CXUnaryOperator_Imag));
}

static Lvalue lvalue_by_kind(Lowering *lowering, CXCursor expression) {
    CursorList operands = cursor_operands(lowering->context, expression);
    switch (expression.kind) {
    case CXCursor_DeclRefExpr:
        return named_lvalue(lowering, expression);
    case CXCursor_ArraySubscriptExpr:
        return subscript_lvalue(lowering, operands);
    case CXCursor_MemberRefExpr:
        return selected_lvalue(lowering, expression, operands.items[0]);
    case CXCursor_UnaryOperator:
        return unary_lvalue(lowering, expression, operands.items[0]);
    case CXCursor_CompoundLiteralExpr:
        return compound_literal_lvalue(lowering, expression, LAST(operands));
    case CXCursor_StringLiteral:
        return (Lvalue){.address = lower_string_literal(lowering, expression)};
    default:
        return temporary_lvalue(lowering, expression);
    }
}

Lvalue lower_lvalue(Lowering *lowering, CXCursor expression) {
    expression = strip_expression(lowering, expression);
    Location outer = locate(lowering, expression);
    Lvalue lvalue = lvalue_by_kind(lowering, expression);
    CXType type = cursor_type(expression);
    lvalue.is_volatile = clang_isVolatileQualifiedType(type) && !is_array_kind(type);
    lowering->b.location = outer;
    return lvalue;
}
