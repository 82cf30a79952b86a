// expression.c: lowers any expression to its value, by handing it to the part that knows its kind.
//
// Those parts may give a value of another type than C's, as a comparison gives a _Bool. It is
// converted only where the value is wanted as such.
#include "frontend/libraries/libraries.h"
#include "frontend/lower/lowering.h"

#include <string.h>

// Well within the stack that the frontend runs on.
enum { DEEPEST_EXPRESSION = 50000 };

static Operand lower_unconverted(Lowering *lowering, CXCursor expression);

static bool starts_with_token(Lowering *lowering, CXCursor expression, const char *token) {
    return strcmp(cursor_first_token(lowering->context, expression), token) == 0;
}

static Operand constant_integer(Lowering *lowering, CXCursor expression) {
    int64_t integer = 0;
    if (!cursor_integer(expression, &integer))
        refuse(lowering, NULL, "'%s' is not supported here",
               cursor_first_token(lowering->context, expression));
    return scalar_operand(ir_integer(lowering->module, value_type(lowering, expression), integer));
}

// In an instance, the name of a template's parameter refers to nothing, and holds its value.
static bool is_template_argument(CXCursor expression) {
    return expression.kind == CXCursor_DeclRefExpr &&
           !clang_isDeclaration(clang_getCursorReferenced(expression).kind);
}

// What `expression` merely wraps, or a null cursor.
static CXCursor wrapped_expression(Lowering *lowering, CXCursor expression) {
    if (expression.kind == CXCursor_GenericSelectionExpr)
        return generic_selection(lowering, expression);
    if (expression.kind == CXCursor_ParenExpr ||
        clang_getCursorUnaryOperatorKind(expression) == CXUnaryOperator_Extension)
        return cursor_operands(lowering->context, expression).items[0];
    if (is_template_argument(expression))
        return cursor_last_child(lowering->context, expression);
    if (expression.kind != CXCursor_UnexposedExpr)
        return clang_getNullCursor();
    CursorList operands = cursor_operands(lowering->context, expression);
    if (operands.count == 3 && starts_with_token(lowering, expression, "__builtin_choose_expr"))
        return operands.items[constant_integer(lowering, operands.items[0]).value->integer ? 1 : 2];
    if (operands.count == 1 && operands.items[0].kind == CXCursor_StringLiteral &&
        is_array_kind(cursor_type(expression)))
        return operands.items[0]; // __func__
    return clang_getNullCursor();
}

CXCursor strip_expression(Lowering *lowering, CXCursor expression) {
    CXCursor inner = wrapped_expression(lowering, expression);
    return clang_Cursor_isNull(inner) ? expression : strip_expression(lowering, inner);
}

// ---- Casts ----

static Operand broadcast(Lowering *lowering, Operand scalar, const Type *type) {
    Operand vector = lane_operand(lowering, type);
    Value *value = convert_operand(lowering, scalar, type->element).value;
    for (int i = 0; i < type->length; i++)
        vector.lanes[i] = value;
    return vector;
}

static Operand lower_implicit_cast(Lowering *lowering, CXCursor expression, CXCursor source) {
    Operand operand = lower_unconverted(lowering, source);
    if (operand.type->kind == TYPE_BOOL && cursor_type(expression).kind == CXType_Int)
        return operand;
    const Type *type = value_type(lowering, expression);
    if (type->kind == TYPE_VECTOR && operand.type->kind != TYPE_VECTOR)
        return broadcast(lowering, operand, type);
    return convert_operand(lowering, operand, type);
}

static Operand cast_to_union(Lowering *lowering, Operand operand, const Type *type) {
    Lvalue lvalue = {.address = new_variable(lowering, type, NULL)};
    FOR_EACH (Field *, field, type->record->fields) {
        if ((*field)->declared->plain == operand.type) {
            store_lvalue(lowering, member_lvalue(lowering, lvalue, *field), operand);
            return load_lvalue(lowering, lvalue);
        }
    }
    refuse(lowering, NULL, "this cast to a union is not supported");
}

static Operand lower_cast(Lowering *lowering, CXCursor expression) {
    evaluate_lengths(lowering, expression);
    CursorList operands = cursor_operands(lowering->context, expression);
    const Type *type = value_type(lowering, expression);
    if (type->kind == TYPE_VOID) {
        lower_effects(lowering, LAST(operands));
        return void_operand(lowering);
    }
    Operand operand = lower_operand(lowering, LAST(operands));
    if (type->kind == TYPE_RECORD && operand.type != type)
        return cast_to_union(lowering, operand, type);
    return convert_operand(lowering, operand, type);
}

// ---- What libclang does not name ----

static Operand convert_vector(Lowering *lowering, Operand vector, const Type *type) {
    Operand result = lane_operand(lowering, type);
    FOR_EACH_LANE (i, lowering, type->length)
        result.lanes[i] = convert_scalar(lowering, vector.lanes[i], type->element);
    return result;
}

static Operand shuffle_vectors(Lowering *lowering, CursorList operands, const Type *type) {
    Operand first = lower_operand(lowering, operands.items[0]),
            second = lower_operand(lowering, operands.items[1]);
    Operand result = lane_operand(lowering, type);
    for (int i = 0; i < type->length; i++) {
        int64_t lane = constant_integer(lowering, operands.items[i + 2]).value->integer,
                length = first.type->length;
        if (lane < 0)
            result.lanes[i] = ir_undefined(lowering->module, type->element);
        else
            result.lanes[i] = lane < length ? first.lanes[lane] : second.lanes[lane - length];
    }
    return result;
}

// Clang evaluates constants of up to 64 bits exactly.
static Value *evaluate_number(Lowering *lowering, CXCursor expression) {
    const Type *type = value_type(lowering, expression);
    int64_t integer = 0;
    double real = 0;
    if (type_size(type) > (int64_t)sizeof integer)
        return NULL;
    if (is_integer(type) && cursor_integer(expression, &integer))
        return ir_integer(lowering->module, type, integer);
    return is_float(type) && cursor_double(expression, &real)
               ? ir_real(lowering->module, type, real)
               : NULL;
}

static Operand lower_unexposed(Lowering *lowering, CXCursor expression) {
    CursorList operands = cursor_operands(lowering->context, expression);
    if (cursor_is_implicit_cast(expression, operands))
        return lower_implicit_cast(lowering, expression, operands.items[0]);
    if (operands.count == 4 && clang_equalRanges(clang_getCursorExtent(operands.items[0]),
                                                 clang_getCursorExtent(operands.items[2])))
        return lower_conditional(lowering, expression);
    const char *token = cursor_first_token(lowering->context, expression);
    if (strcmp(token, "__builtin_va_arg") == 0)
        return lower_va_arg(lowering, lower_operand(lowering, LAST(operands)),
                            value_type(lowering, expression));
    if (strcmp(token, "__builtin_convertvector") == 0)
        return convert_vector(lowering, lower_operand(lowering, LAST(operands)),
                              value_type(lowering, expression));
    if (strcmp(token, "__builtin_shufflevector") == 0 && operands.count > 2)
        return shuffle_vectors(lowering, operands, value_type(lowering, expression));
    if (strstr(token, "_atomic_"))
        refuse(lowering, NULL, "atomic operations are not supported");
    if (has_prefix(token, "__builtin_"))
        return constant_integer(lowering, expression); // Such as offsetof.
    Value *number = operands.count ? NULL : evaluate_number(lowering, expression); // As of `T()`.
    if (number)
        return scalar_operand(number);
    FOR_EACH (const CXCursor, operand, operands)
        require_supported_type(lowering, *operand);
    refuse(lowering, NULL, "this kind of expression is not supported");
}

// ---- The rest ----

static Operand lower_name(Lowering *lowering, CXCursor expression) {
    CXCursor declaration = clang_getCursorReferenced(expression);
    if (declaration.kind != CXCursor_EnumConstantDecl)
        return load_lvalue(lowering, lower_lvalue(lowering, expression));
    return constant_integer(lowering, expression);
}

static Operand lower_imaginary_literal(Lowering *lowering, CXCursor expression) {
    Value *imaginary =
        lower_scalar(lowering, cursor_operands(lowering->context, expression).items[0]);
    return complex_operand(lowering, ir_zero(lowering->module, imaginary->type), imaginary);
}

static Operand lower_sizeof(Lowering *lowering, CXCursor expression) {
    int64_t size = 0;
    return scalar_operand(cursor_integer(expression, &size)
                              ? ir_size(lowering->module, size)
                              : lower_variable_sizeof(lowering, expression));
}

static Operand lower_statement_expression(Lowering *lowering, CXCursor expression) {
    CXCursor block = cursor_children(lowering->context, expression).items[0];
    if (cursor_type(expression).kind == CXType_Void) {
        lower_statement(lowering, block);
        return void_operand(lowering);
    }
    CursorList statements = cursor_children(lowering->context, block);
    while (LAST(statements).kind == CXCursor_NullStmt)
        statements.count--;
    CXCursor last = POP(statements);
    FOR_EACH (CXCursor, statement, statements)
        lower_statement(lowering, *statement);
    return lower_operand(lowering, lower_labels(lowering, last));
}

// In C++ a list in braces may stand wherever its type is known.
static Operand lower_list(Lowering *lowering, CXCursor list) {
    Lvalue lvalue = {.address = new_variable(lowering, object_type(lowering, list), NULL)};
    initialize_lvalue(lowering, lvalue, list);
    return load_lvalue(lowering, lvalue);
}

static Operand lower_by_kind(Lowering *lowering, CXCursor expression) {
    switch (expression.kind) {
    case CXCursor_UnexposedExpr:
        return lower_unexposed(lowering, expression);
    case CXCursor_DeclRefExpr:
        return lower_name(lowering, expression);
    case CXCursor_ArraySubscriptExpr:
    case CXCursor_MemberRefExpr:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_StringLiteral:
        return load_lvalue(lowering, lower_lvalue(lowering, expression));
    case CXCursor_IntegerLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
        return constant_integer(lowering, expression);
    case CXCursor_FloatingLiteral:
        return scalar_operand(lower_floating_literal(lowering, expression));
    case CXCursor_ImaginaryLiteral:
        return lower_imaginary_literal(lowering, expression);
    case CXCursor_UnaryOperator:
        return lower_unary(lowering, expression);
    case CXCursor_BinaryOperator:
        return lower_binary(lowering, expression);
    case CXCursor_CompoundAssignOperator:
        return lower_compound_assignment(lowering, expression);
    case CXCursor_ConditionalOperator:
        return lower_conditional(lowering, expression);
    case CXCursor_CXXNullPtrLiteralExpr:
    case CXCursor_GNUNullExpr:
        return scalar_operand(ir_zero(lowering->module, value_type(lowering, expression)));
    case CXCursor_InitListExpr:
        return lower_list(lowering, expression);
    case CXCursor_CStyleCastExpr:
    case CXCursor_CXXFunctionalCastExpr:
    case CXCursor_CXXStaticCastExpr:
    case CXCursor_CXXReinterpretCastExpr:
    case CXCursor_CXXConstCastExpr:
        return lower_cast(lowering, expression);
    case CXCursor_CallExpr:
        return lower_call(lowering, expression);
    case CXCursor_UnaryExpr:
        return lower_sizeof(lowering, expression);
    case CXCursor_StmtExpr:
        return lower_statement_expression(lowering, expression);
    case CXCursor_AddrLabelExpr:
        return scalar_operand(label_address(lowering, expression));
    default:
        refuse(lowering, NULL, "this kind of expression is not supported");
    }
}

// Finding where a chain such as a + b + c starts takes a walk down it, so an operator that
// continues one is placed at its right operand.
static CXCursor landmark(Lowering *lowering, CXCursor expression) {
    if (expression.kind != CXCursor_BinaryOperator)
        return expression;
    CursorList operands = cursor_operands(lowering->context, expression);
    return operands.items[operands.items[0].kind == CXCursor_BinaryOperator];
}

static Operand lower_unconverted(Lowering *lowering, CXCursor expression) {
    Value *number = lower_library_constant(lowering, expression);
    if (!number && lowering->is_constant)
        number = evaluate_number(lowering, expression);
    if (number)
        return scalar_operand(number);
    Operand operand;
    for (CXCursor inner = expression; !clang_Cursor_isNull(inner);
         inner = wrapped_expression(lowering, inner)) {
        if (lower_helper_macro(lowering, inner, &operand))
            return operand;
        number = lower_library_constant(lowering, inner);
        if (number)
            return scalar_operand(number);
        expression = inner;
    }
    Location outer = locate(lowering, landmark(lowering, expression));
    if (++lowering->depth > DEEPEST_EXPRESSION)
        refuse(lowering, "split it into several statements",
               "this expression is more than %d operators deep", DEEPEST_EXPRESSION);
    require_supported_type(lowering, expression);
    operand = lower_by_kind(lowering, expression);
    lowering->depth--;
    lowering->b.location = outer;
    return operand;
}

Operand lower_operand(Lowering *lowering, CXCursor expression) {
    Operand operand = lower_unconverted(lowering, expression);
    return convert_operand(lowering, operand, value_type(lowering, expression));
}

Value *lower_scalar(Lowering *lowering, CXCursor expression) {
    return lower_operand(lowering, expression).value;
}

Value *lower_condition(Lowering *lowering, CXCursor expression) {
    if (lowering->turns)
        return lower_condition_for_team(lowering, expression);
    return truth_of(lowering, lower_unconverted(lowering, expression));
}

void lower_effects(Lowering *lowering, CXCursor expression) {
    lower_unconverted(lowering, expression);
}
