// overflow.c: lowers __builtin_add_overflow and its kin to unsigned arithmetic.
//
// The exact result is worked out as two words, `high * 2^N + low`, where N is the width of the
// widest type in the call. It fits if the stored result has the same two words.
#include "frontend/lower/lowering.h"

#include <string.h>

typedef struct {
    Value *low;  // Unsigned.
    Value *high; // An int: -1 for a negative number that fits, and 0 for any other that does.
} Wide;

// OP_COUNT unless the name is that of such a builtin, for any types or for one.
static Opcode checked_operation(Context *context, const char *name) {
    static const Opcode codes[] = {OP_ADD, OP_SUB, OP_MUL};
    static const char *const types[][2] = {{"", ""},  {"s", ""},  {"s", "l"}, {"s", "ll"},
                                           {"u", ""}, {"u", "l"}, {"u", "ll"}};
    for (int i = 0; has_suffix(name, "_overflow") && i < COUNT_OF(codes); i++)
        for (int j = 0; j < COUNT_OF(types); j++)
            if (strcmp(name, format(context, "__builtin_%s%s%s_overflow", types[j][0],
                                    op_info[codes[i]].name, types[j][1])) == 0)
                return codes[i];
    return OP_COUNT;
}

static Value *as_int(Builder *b, Value *truth) {
    return ir_convert(b, truth, ir_type(b, TYPE_INT));
}

static Wide widened(Lowering *lowering, Value *x, const Type *word) {
    Builder *b = &lowering->b;
    x = convert_scalar(lowering, x, promoted_type(lowering, x->type));
    Wide wide = {convert_scalar(lowering, x, word), integer_constant(lowering, TYPE_INT, 0)};
    if (is_signed(x->type))
        wide.high = ir_neg(b, as_int(b, ir_binary(b, OP_LT, x, ir_zero(b->module, x->type))));
    return wide;
}

static Wide sum_or_difference(Builder *b, Opcode code, Wide x, Wide y) {
    Value *low = ir_binary(b, code, x.low, y.low);
    Value *carry = as_int(b, ir_binary(b, code == OP_ADD ? OP_LT : OP_GT, low, x.low));
    return (Wide){low, ir_binary(b, code, ir_binary(b, code, x.high, y.high), carry)};
}

static Value *is_nonzero(Builder *b, Value *x) {
    return ir_binary(b, OP_NE, x, ir_zero(b->module, x->type));
}

static Value *magnitude(Builder *b, Wide x) {
    Value *is_negative = is_nonzero(b, x.high);
    return ir_select(b, is_negative, ir_neg(b, x.low), x.low);
}

// If the product is too large, the high word is not exact: it is only one that no number in range
// has.
static Wide product(Builder *b, Wide x, Wide y) {
    Value *low = ir_mul(b, x.low, y.low), *one = ir_constant(b, low, 1);
    Value *first = magnitude(b, x), *second = magnitude(b, y);
    Value *divisor = ir_select(b, is_nonzero(b, second), second, one);
    Value *largest = ir_div(b, ir_neg(b, one), divisor);
    Value *fits = ir_binary(b, OP_LE, first, largest);
    Value *sign = ir_binary(b, OP_XOR, x.high, y.high);
    Value *high = ir_select(b, is_nonzero(b, low), sign, ir_constant(b, sign, 0));
    return (Wide){low, ir_select(b, fits, high, ir_constant(b, high, 1))};
}

static const Type *word_for(const Lowering *lowering, const Call *call) {
    const Type *word = basic_type(lowering, TYPE_UNSIGNED_LONG_LONG);
    FOR_EACH (const Operand, argument, call->arguments)
        if (type_size(is_pointer(argument->type) ? argument->type->element : argument->type) >
            type_size(word))
            return basic_type(lowering, TYPE_UNSIGNED_INT128);
    return word;
}

bool lower_overflow_call(Lowering *lowering, const Call *call, Operand *result) {
    Opcode code = checked_operation(lowering->context, call->name);
    if (code == OP_COUNT || !call_has_shape(call, "iip"))
        return false;
    Builder *b = &lowering->b;
    const Type *word = word_for(lowering, call);
    Wide x = widened(lowering, call_argument(call, 0), word);
    Wide y = widened(lowering, call_argument(call, 1), word);
    Wide exact = code == OP_MUL ? product(b, x, y) : sum_or_difference(b, code, x, y);

    Lvalue lvalue = {.address = call_argument(call, 2)};
    Value *wrapped = convert_scalar(lowering, exact.low, lvalue_type(lvalue));
    store_lvalue(lowering, lvalue, scalar_operand(wrapped));
    Wide stored = widened(lowering, wrapped, word);
    Value *low_differs = ir_binary(b, OP_NE, exact.low, stored.low);
    *result = scalar_operand(
        ir_binary(b, OP_OR, low_differs, ir_binary(b, OP_NE, exact.high, stored.high)));
    return true;
}
