// operator.c: lowers C's unary, binary and assignment operators.
#include "frontend/device/device.h"
#include "frontend/lower/lowering.h"

#include <limits.h>

static const struct {
    enum CXBinaryOperatorKind plain, assigning;
    Opcode code;
} binary_operators[] = {
    {CXBinaryOperator_Add, CXBinaryOperator_AddAssign, OP_ADD},
    {CXBinaryOperator_Sub, CXBinaryOperator_SubAssign, OP_SUB},
    {CXBinaryOperator_Mul, CXBinaryOperator_MulAssign, OP_MUL},
    {CXBinaryOperator_Div, CXBinaryOperator_DivAssign, OP_DIV},
    {CXBinaryOperator_Rem, CXBinaryOperator_RemAssign, OP_REM},
    {CXBinaryOperator_And, CXBinaryOperator_AndAssign, OP_AND},
    {CXBinaryOperator_Or, CXBinaryOperator_OrAssign, OP_OR},
    {CXBinaryOperator_Xor, CXBinaryOperator_XorAssign, OP_XOR},
    {CXBinaryOperator_Shl, CXBinaryOperator_ShlAssign, OP_SHL},
    {CXBinaryOperator_Shr, CXBinaryOperator_ShrAssign, OP_SHR},
    {CXBinaryOperator_EQ, CXBinaryOperator_EQ, OP_EQ},
    {CXBinaryOperator_NE, CXBinaryOperator_NE, OP_NE},
    {CXBinaryOperator_LT, CXBinaryOperator_LT, OP_LT},
    {CXBinaryOperator_LE, CXBinaryOperator_LE, OP_LE},
    {CXBinaryOperator_GT, CXBinaryOperator_GT, OP_GT},
    {CXBinaryOperator_GE, CXBinaryOperator_GE, OP_GE},
};

static Opcode opcode_of(Lowering *lowering, CXCursor expression) {
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(expression);
    for (int i = 0; i < COUNT_OF(binary_operators); i++)
        if (binary_operators[i].plain == kind || binary_operators[i].assigning == kind)
            return binary_operators[i].code;
    refuse(lowering, NULL, "this operator is not supported");
}

// Clang spreads a vector's shift count over a vector of a kind that is not otherwise supported.
static Operand lower_right_operand(Lowering *lowering, CXCursor operand) {
    if (cursor_type(operand).kind != CXType_ExtVector)
        return lower_operand(lowering, operand);
    CursorList inner = cursor_operands(lowering->context, operand);
    return lower_operand(lowering,
                         cursor_is_implicit_cast(operand, inner) ? inner.items[0] : operand);
}

// ---- Pointers ----

static Value *pointer_difference(Lowering *lowering, CXCursor left, Value *x, Value *y) {
    Builder *b = &lowering->b;
    if (x->type->element->kind == TYPE_VOID || x->type->element->kind == TYPE_FUNCTION)
        x = convert_scalar(lowering, x, basic_pointer(lowering, TYPE_CHAR));
    Value *difference = ir_binary(b, OP_DIFFERENCE, x, convert_scalar(lowering, y, x->type));
    Value *stride = flat_length(lowering, left, referent_type(cursor_type(left)));
    return stride ? ir_div(b, difference, stride) : difference;
}

static Value *negated_index(Lowering *lowering, Value *index) {
    if (!is_signed(index->type) || index->kind == VALUE_INTEGER)
        index = convert_scalar(lowering, index, basic_type(lowering, TYPE_OFFSET));
    if (index->kind == VALUE_INTEGER && index->integer != INT64_MIN)
        return ir_integer(lowering->module, index->type, -index->integer);
    return apply_unary(lowering, OP_NEG, scalar_operand(index)).value;
}

// OpenCL takes a shift's count modulo the width.
static Operand wrapped_count(Lowering *lowering, Operand x, Operand count) {
    int64_t width = CHAR_BIT * type_size(promoted_type(lowering, x.type));
    Value *mask = ir_integer(lowering->module, count.type, width - 1);
    return apply_binary(lowering, OP_AND, count, scalar_operand(mask));
}

// `x` and `y` are the values of the expressions in `sources`.
static Operand combine(Lowering *lowering, Opcode code, CursorList sources, Operand x, Operand y) {
    if ((code == OP_SHL || code == OP_SHR) && cursor_dialect(sources.items[0]) == DIALECT_OPENCL)
        y = wrapped_count(lowering, x, y);
    if ((code != OP_ADD && code != OP_SUB) || (!is_pointer(x.type) && !is_pointer(y.type)))
        return apply_binary(lowering, code, x, y);
    if (!is_pointer(x.type))
        return scalar_operand(advance_pointer(lowering, sources.items[1], y.value, x.value));
    if (is_pointer(y.type))
        return scalar_operand(pointer_difference(lowering, sources.items[0], x.value, y.value));
    Value *index = code == OP_SUB ? negated_index(lowering, y.value) : y.value;
    return scalar_operand(advance_pointer(lowering, sources.items[0], x.value, index));
}

// ---- Assignments ----

// Gives what the object then holds, which for a bit-field may be less than was stored.
static Operand assign(Lowering *lowering, Lvalue lvalue, Operand operand) {
    operand = convert_operand(lowering, operand, lvalue_type(lvalue));
    store_lvalue(lowering, lvalue, operand);
    lvalue.is_volatile = false;
    return lvalue.bits || operand.type->kind == TYPE_RECORD ? load_lvalue(lowering, lvalue)
                                                            : operand;
}

static Operand with_precision(Lowering *lowering, Operand x, const Type *real) {
    if (x.type->kind == TYPE_COMPLEX)
        real = type_sequence(lowering->module->types, TYPE_COMPLEX, real, 2);
    return convert_operand(lowering, x, real);
}

// Clang has converted the right operand to the computation's type, unless the left is complex.
static void balance(Lowering *lowering, Operand *x, Operand *y) {
    const Type *left = real_type(x->type), *right = real_type(y->type);
    const Type *common = x->type->kind == TYPE_COMPLEX && left->kind > right->kind ? left : right;
    *x = with_precision(lowering, *x, common);
    *y = with_precision(lowering, *y, common);
}

Operand lower_compound_assignment(Lowering *lowering, CXCursor expression) {
    CursorList operands = cursor_operands(lowering->context, expression);
    Opcode code = opcode_of(lowering, expression);
    Operand y = lower_right_operand(lowering, operands.items[1]);
    Lvalue lvalue = lower_lvalue(lowering, operands.items[0]);
    require_supported_type(lowering, operands.items[0]);
    Operand x = load_lvalue(lowering, lvalue);
    if (code != OP_SHL && code != OP_SHR && !is_pointer(x.type) && x.type->kind != TYPE_VECTOR)
        balance(lowering, &x, &y);
    return assign(lowering, lvalue, combine(lowering, code, operands, x, y));
}

static Operand lower_increment(Lowering *lowering, CursorList operands, Opcode code,
                               bool is_prefix) {
    require_supported_type(lowering, operands.items[0]);
    Lvalue lvalue = lower_lvalue(lowering, operands.items[0]);
    Operand before = load_lvalue(lowering, lvalue),
            one = scalar_operand(integer_constant(lowering, TYPE_INT, 1));
    if (!is_pointer(before.type))
        one = convert_operand(lowering, one,
                              has_lanes(before.type) ? before.type->element : before.type);
    Operand after = assign(lowering, lvalue, combine(lowering, code, operands, before, one));
    return is_prefix ? after : before;
}

// ---- Any operator ----

static Operand lower_part(Lowering *lowering, CXCursor operand, int lane) {
    Operand z = lower_operand(lowering, operand);
    if (z.type->kind == TYPE_COMPLEX)
        return scalar_operand(z.lanes[lane]);
    return lane == 0 ? z : scalar_operand(ir_zero(lowering->module, z.type));
}

static Operand lower_not(Lowering *lowering, CXCursor operand) {
    Value *truth = lower_condition(lowering, operand);
    return scalar_operand(truth->kind == VALUE_INTEGER ? ir_bool(lowering->module, !truth->integer)
                                                       : ir_unary(&lowering->b, OP_NOT, truth));
}

Operand lower_unary(Lowering *lowering, CXCursor expression) {
    CursorList operands = cursor_operands(lowering->context, expression);
    CXCursor operand = operands.items[0];
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(expression);
    switch (kind) {
    case CXUnaryOperator_PreInc:
    case CXUnaryOperator_PostInc:
        return lower_increment(lowering, operands, OP_ADD, kind == CXUnaryOperator_PreInc);
    case CXUnaryOperator_PreDec:
    case CXUnaryOperator_PostDec:
        return lower_increment(lowering, operands, OP_SUB, kind == CXUnaryOperator_PreDec);
    case CXUnaryOperator_AddrOf:
        return scalar_operand(lower_lvalue(lowering, operand).address);
    case CXUnaryOperator_Deref:
        return load_lvalue(lowering, lower_lvalue(lowering, expression));
    case CXUnaryOperator_Plus:
        return lower_operand(lowering, operand);
    case CXUnaryOperator_Minus:
        return apply_unary(lowering, OP_NEG, lower_operand(lowering, operand));
    case CXUnaryOperator_Not:
        return apply_unary(lowering, OP_NOT, lower_operand(lowering, operand));
    case CXUnaryOperator_LNot:
        return lower_not(lowering, operand);
    case CXUnaryOperator_Real:
    case CXUnaryOperator_Imag:
        return lower_part(lowering, operand, kind == CXUnaryOperator_Imag);
    default:
        refuse(lowering, NULL, "this operator is not supported");
    }
}

Operand lower_binary(Lowering *lowering, CXCursor expression) {
    CursorList operands = cursor_operands(lowering->context, expression);
    CXCursor left = operands.items[0], right = operands.items[1];
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(expression);
    if (kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr)
        return lower_logical(lowering, operands, kind == CXBinaryOperator_LAnd);
    if (kind == CXBinaryOperator_Comma) {
        lower_effects(lowering, left);
        return lower_operand(lowering, right);
    }
    if (kind == CXBinaryOperator_Assign) {
        Operand value = lower_operand(lowering, right);
        return assign(lowering, lower_lvalue(lowering, left), value);
    }
    Operand x = lower_operand(lowering, left);
    return combine(lowering, opcode_of(lowering, expression), operands, x,
                   lower_right_operand(lowering, right));
}
