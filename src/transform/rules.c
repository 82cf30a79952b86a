// rules.c: the vocabulary of `rules.def`, and the lookup of its rows.
//
// Formulas are chosen to stay finite wherever the derivative is.
#include "transform/rules.h"

#include "analysis/rounding.h"

#include <assert.h>
#include <math.h>

#define LN_2 0.693147180559945309417232121458176568L
#define LN_10 2.302585092994045684017991454684364208L
#define TWO_OVER_ROOT_PI 1.128379167095512573896158903121545172L

#define NUMBER(number) ir_constant(b, x, number)
#define INTEGER(number) ir_integer(b->module, ir_type(b, TYPE_INT), number)

static Partial one(void) { return (Partial){0}; }
static Partial times(Value *factor) { return (Partial){.factor = factor}; }
static Partial over(Value *divisor) { return (Partial){.divisor = divisor}; }
static Partial when(Value *condition) { return (Partial){.condition = condition}; }

static Partial ratio(Value *factor, Value *divisor) {
    return (Partial){.factor = factor, .divisor = divisor};
}

static Partial times_both(Value *first, Value *second) {
    return (Partial){.factor = first, .second_factor = second};
}

static Partial minus(Partial partial) {
    partial.is_negative = !partial.is_negative;
    return partial;
}

static Partial strong(Partial partial) {
    partial.keeps_zero_seed = true;
    return partial;
}

static Partial strongly_times(Value *factor) {
    return (Partial){.factor = factor, .keeps_zero_factor = true};
}

static Value *square(Builder *b, Value *x) { return ir_mul(b, x, x); }

static Value *one_minus_square(Builder *b, Value *x) {
    Value *below = ir_sub(b, NUMBER(1), x);
    return ir_mul(b, below, ir_add(b, NUMBER(1), x));
}

static Value *root_of_square_minus_one(Builder *b, Value *x) {
    Value *below = ir_unary(b, OP_SQRT, ir_sub(b, x, NUMBER(1)));
    return ir_mul(b, below, ir_unary(b, OP_SQRT, ir_add(b, x, NUMBER(1))));
}

// x / y^2. It shares its division with the partial for x, and a reciprocal needs none.
static Partial divisor_partial(const Value *x, Value *y, Value *result) {
    return ir_is_real(x, 1) ? times_both(result, result) : ratio(result, y);
}

static Value *sign(Builder *b, Value *x) {
    Value *if_not_positive = ir_select(b, ir_binary(b, OP_LT, x, NUMBER(0)), NUMBER(-1), NUMBER(0));
    return ir_select(b, ir_binary(b, OP_GT, x, NUMBER(0)), NUMBER(1), if_not_positive);
}

static Value *sign_transfer(Builder *b, Value *x, Value *y) {
    Value *new_sign = ir_binary(b, OP_COPYSIGN, NUMBER(1), y);
    return ir_mul(b, sign(b, x), new_sign);
}

// y x^(y - 1), which is 0 for y = 0 even at x = 0.
static Value *power_slope(Builder *b, Value *x, Value *y) {
    if (ir_is_real(y, 2))
        return ir_mul(b, y, x);
    if (ir_is_real(y, 3))
        return ir_mul(b, y, square(b, x));
    Value *exponent = ir_sub(b, y, NUMBER(1));
    if (y->kind == VALUE_FLOAT && y->real != 0)
        return ir_mul(b, y, ir_binary(b, OP_POW, x, exponent));
    // The pole of 0^-1 would reach the adjoints of higher orders.
    Value *is_flat = ir_binary(b, OP_EQ, y, NUMBER(0));
    is_flat = ir_binary(b, OP_AND, is_flat, ir_binary(b, OP_EQ, x, NUMBER(0)));
    exponent = ir_select(b, is_flat, NUMBER(0), exponent);
    return ir_binary(b, OP_STRONG_MUL, y, ir_binary(b, OP_POW, x, exponent));
}

// A power of zero or of a negative number may be no error, so this leaves errno alone.
static Value *quiet_log(Builder *b, Value *x) {
    Value *is_positive = ir_binary(b, OP_GT, x, NUMBER(0));
    Value *logarithm = ir_unary(b, OP_LOG, ir_select(b, is_positive, x, NUMBER(1)));
    Value *edge = ir_select(b, ir_binary(b, OP_EQ, x, NUMBER(0)), NUMBER(-INFINITY), NUMBER(NAN));
    return ir_select(b, is_positive, logarithm, edge);
}

static Partial over_squared_length(Builder *b, Value *numerator, Value *x, Value *y) {
    Value *length = ir_binary(b, OP_HYPOT, x, y);
    return ratio(ir_div(b, numerator, length), length);
}

static Value *gaussian(Builder *b, Value *x) {
    return ir_mul(b, NUMBER(TWO_OVER_ROOT_PI), ir_unary(b, OP_EXP, ir_neg(b, square(b, x))));
}

static Value *bessel_slope(Builder *b, Opcode code, Value *x, Value *order) {
    Value *below = ir_binary(b, code, x, ir_sub(b, order, INTEGER(1)));
    Value *above = ir_binary(b, code, x, ir_add(b, order, INTEGER(1)));
    return ir_mul(b, NUMBER(0.5), ir_sub(b, below, above));
}

static Value *whole_quotient(Builder *b, Value *x, Value *y, Value *remainder) {
    return ir_unary(b, OP_ROUND, ir_div(b, ir_sub(b, x, remainder), y));
}

// In two halves, since 2^exponent may overflow where the seed times it does not.
static Partial power_of_two(Builder *b, const Value *x, Value *exponent) {
    if (exponent->kind == VALUE_INTEGER && exponent->integer > -64 && exponent->integer < 64)
        return times(ir_binary(b, OP_LDEXP, NUMBER(1), exponent));
    Value *half = ir_div(b, exponent, INTEGER(2));
    Value *factor = ir_binary(b, OP_LDEXP, NUMBER(1), half);
    return ratio(factor, ir_binary(b, OP_LDEXP, NUMBER(1), ir_sub(b, half, exponent)));
}

// ---- Complex numbers ----

typedef struct {
    Value *real, *imaginary;
} Complex;

static Complex complex_result(const Op *op) {
    return (Complex){op->results.items[0], op->results.items[1]};
}

static Complex complex_unary(Builder *b, Opcode code, Complex u) {
    return complex_result(ir_op(b, code, 2, (Value *[]){u.real, u.imaginary}));
}

static Complex complex_binary(Builder *b, Opcode code, Complex u, Complex v) {
    return complex_result(ir_op(b, code, 4, (Value *[]){u.real, u.imaginary, v.real, v.imaginary}));
}

static Complex real_number(Builder *b, Complex like, long double number) {
    return (Complex){ir_constant(b, like.real, number), ir_constant(b, like.real, 0)};
}

static Complex reciprocal(Builder *b, Complex u) {
    return complex_binary(b, OP_CDIV, real_number(b, u, 1), u);
}

static Complex negative(Builder *b, Complex u) {
    Value *real = ir_neg(b, u.real);
    return (Complex){real, ir_neg(b, u.imaginary)};
}

static Complex shifted(Builder *b, Complex u, long double distance) {
    return (Complex){ir_add(b, u.real, ir_constant(b, u.real, distance)), u.imaginary};
}

static Complex complex_power_slope(Builder *b, Complex u, Complex v) {
    return complex_binary(b, OP_CMUL, v, complex_binary(b, OP_CPOW, u, shifted(b, v, -1)));
}

// ---- Lookup ----

enum { MAX_OPERANDS = 4 };
#define ROW(code, operand) ((int)(code) * MAX_OPERANDS + (operand))

static const bool has_row[ROW(OP_COUNT, 0)] = {
#define PARTIAL(id, operand, formula) [ROW(OP_##id, operand)] = true,
#define HOLOMORPHIC PARTIAL
#include "transform/rules.def"
#undef PARTIAL
#undef HOLOMORPHIC
};

bool has_partial(const Op *op, int operand) {
    if (completes_rounding(op, op_operand(op, operand)))
        return false;
    return has_row[ROW(op->code, op_class(op) == CLASS_COMPLEX ? operand / 2 : operand)];
}

static Partial real_partial(Builder *b, const Op *op, int operand) {
    Value *x = op_operand(op, 0);
    Value *y = op_operand(op, op->operands.count > 1);
    Value *result = op_result(op);
    switch (ROW(op->code, operand)) {
#define PARTIAL(id, operand, formula)                                                              \
    case ROW(OP_##id, operand):                                                                    \
        return formula;
#define HOLOMORPHIC(id, operand, formula)
#include "transform/rules.def"
#undef PARTIAL
#undef HOLOMORPHIC
    default:
        assert(!"an operand with no partial is never active");
        return one();
    }
}

static Complex complex_slope(Builder *b, const Op *op, int operand) {
    Complex u = {op_operand(op, 0), op_operand(op, 1)};
    Complex v = {op_operand(op, op->operands.count - 2), op_operand(op, op->operands.count - 1)};
    Complex w = complex_result(op);
    switch (ROW(op->code, operand)) {
#define PARTIAL(id, operand, formula)
#define HOLOMORPHIC(id, operand, formula)                                                          \
    case ROW(OP_##id, operand):                                                                    \
        return formula;
#include "transform/rules.def"
#undef PARTIAL
#undef HOLOMORPHIC
    default:
        assert(!"an operand with no partial is never active");
        return w;
    }
}

// By Cauchy and Riemann, a slope of p + qi is the matrix [p -q; q p].
Partial partial_of(Builder *b, const Op *op, int operand, int result) {
    if (op_class(op) != CLASS_COMPLEX)
        return real_partial(b, op, operand);
    Complex slope = complex_slope(b, op, operand / 2);
    if (operand % 2 == result)
        return times(slope.real);
    return result == 1 ? times(slope.imaginary) : minus(times(slope.imaginary));
}
