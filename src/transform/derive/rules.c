// rules.c: the vocabulary of `rules.def`, and the lookup of its rows.
//
// A formula neither cancels nor leaves the range where the derivative is in it, and nor does its
// own derivative. A slope that may be out of range beside its function reaches the seed in pieces.
#include "transform/derive/rules.h"

#include "analysis/numbers/numbers.h"
#include "ir/format.h"

#include <assert.h>
#include <math.h>

#define LN_2 0.693147180559945309417232121458176568L
#define LN_10 2.302585092994045684017991454684364208L
#define TWO_OVER_ROOT_PI 1.128379167095512573896158903121545172L
#define LOG2_E 1.442695040888963407359924681001892137L
#define LOG10_E 0.434294481903251827651128918916605082L

#define NUMBER(number) ir_constant(b, x, number)
#define SPELLING(number) #number
#define IRRATIONAL(number) irrational(b, x, number, SPELLING(number))
#define INTEGER(number) ir_int(b, number)

// The target's long double may have more digits than ours.
static Value *irrational(Builder *b, const Value *x, long double number, const char *spelling) {
    if (lane_type(x->type)->kind == TYPE_FLOAT128)
        spelling =
            format(b->module->context, "%sQ", text_before(b->module->context, spelling, "L"));
    return ir_spelled_real(b->module, x->type, number,
                           is_foreign_float(lane_type(x->type)) ? spelling : NULL);
}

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

static Partial product_over(Value *first, Value *second, Value *divisor) {
    return (Partial){.factor = first, .second_factor = second, .divisor = divisor};
}

static Partial square_over(Value *factor, Value *divisor) {
    return product_over(factor, factor, divisor);
}

static Partial minus(Partial partial) {
    partial.is_negative = !partial.is_negative;
    return partial;
}

static Partial strong(Partial partial) {
    partial.keeps_zero_seed = true;
    return partial;
}

static Partial strong_factor(Partial partial) {
    partial.keeps_zero_factor = true;
    return partial;
}

static Value *square(Builder *b, Value *x) { return ir_mul(b, x, x); }

// z - x^2, rounded once.
static Value *less_square(Builder *b, Value *z, Value *x) {
    return op_result(ir_op(b, OP_FMA, 3, (Value *[]){ir_neg(b, x), x, z}));
}

static Value *exceeds(Builder *b, Value *x, long double limit) {
    return ir_binary(b, OP_GT, ir_unary(b, OP_FABS, x), NUMBER(limit));
}

// Replaces an x beyond the limit, where a slope that is 0 would come out as zero times infinity.
static Value *cut_off(Builder *b, Value *x, long double limit) {
    return ir_select(b, exceeds(b, x, limit), NUMBER(limit), x);
}

static long double log_of_largest(const Value *x) { return LN_2 * format_bias(format_of(x->type)); }

// 1 / (1 + x^2), which is 1 / x / x where the 1 is lost in rounding and the square may overflow.
static Partial over_one_plus_square(Builder *b, Value *x) {
    Value *is_far = exceeds(b, x, ldexpl(1, format_of(x->type).mantissa_bits / 2 + 1));
    Value *far = ir_select(b, is_far, x, NUMBER(1));
    Value *near = ir_select(b, is_far, NUMBER(0), x);
    Value *factor = ir_div(b, NUMBER(1), far);
    return ratio(factor, ir_add(b, far, square(b, near)));
}

static Value *hypot_slope(Builder *b, Value *x, Value *y, Value *length) {
    return op_result(ir_op(b, OP_HYPOT_SLOPE, 3, (Value *[]){x, y, length}));
}

static Value *root_of_square_minus_one(Builder *b, Value *x) {
    Value *below = ir_unary(b, OP_SQRT, ir_sub(b, x, NUMBER(1)));
    return ir_mul(b, below, ir_unary(b, OP_SQRT, ir_add(b, x, NUMBER(1))));
}

// The adjoint times the result is about as large as the function, so it stays in range where the
// adjoint over the divisor may not.
static Partial result_over(Value *result, Value *divisor) {
    return (Partial){.factor = result, .divisor = divisor, .divides_last = true};
}

// x / y^2, for which a reciprocal needs no division.
static Partial divisor_partial(const Value *x, Value *y, Value *result) {
    return ir_is_real(x, 1) ? times_both(result, result) : result_over(result, y);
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
    // The pole of 0^-1 would reach the adjoints of higher orders.
    Value *is_flat = ir_binary(b, OP_EQ, y, NUMBER(0));
    is_flat = ir_binary(b, OP_AND, is_flat, ir_binary(b, OP_EQ, x, NUMBER(0)));
    Value *exponent = ir_select(b, is_flat, NUMBER(0), ir_sub(b, y, NUMBER(1)));
    return ir_binary(b, OP_STRONG_MUL, y, ir_binary(b, OP_POW, x, exponent));
}

// y x^y / x saves a power, whose exponent may round and which may leave the range. It serves where
// its parts are normal, but not near y = 1, where its own derivative cancels.
static Partial any_base_partial(Builder *b, Value *x, Value *y, Value *result) {
    Value *product = ir_mul(b, y, result);
    Value *divides = exceeds(b, ir_sub(b, y, NUMBER(1)), 0.125);
    divides = ir_binary(b, OP_AND, divides, ir_unary(b, OP_ISNORMAL, x));
    divides = ir_binary(b, OP_AND, divides, ir_unary(b, OP_ISNORMAL, product));
    Value *factor = ir_select(b, divides, product, power_slope(b, x, y));
    return result_over(factor, ir_select(b, divides, x, NUMBER(1)));
}

static Partial base_partial(Builder *b, Value *x, Value *y, Value *result) {
    if (ir_is_real(y, 2))
        return times(ir_mul(b, y, x));
    if (ir_is_real(y, 3))
        return times(ir_mul(b, y, square(b, x)));
    if (y->kind == VALUE_FLOAT && y->real < 0)
        return product_over(result, y, x);
    if (y->kind == VALUE_FLOAT && y->real >= 0.5)
        return times(ir_mul(b, y, ir_binary(b, OP_POW, x, ir_sub(b, y, NUMBER(1)))));
    return any_base_partial(b, x, y, result);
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

// The slope of erf. exp would magnify the rounding error of x^2, so a factor corrects for it.
static Value *gaussian(Builder *b, Value *x) {
    x = cut_off(b, x, 128);
    Value *rounded = square(b, x);
    Value *bell = ir_unary(b, OP_EXP, ir_neg(b, rounded));
    Value *correction = ir_add(b, NUMBER(1), less_square(b, rounded, x));
    return ir_mul(b, bell, ir_mul(b, IRRATIONAL(TWO_OVER_ROOT_PI), correction));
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
static Partial power_of_two(Builder *b, Opcode code, const Value *x, Value *exponent) {
    if (exponent->kind == VALUE_INTEGER && exponent->integer > -64 && exponent->integer < 64)
        return times(ir_binary(b, code, NUMBER(1), exponent));
    Value *half = ir_div(b, exponent, ir_constant(b, exponent, 2));
    Value *factor = ir_binary(b, code, NUMBER(1), half);
    return ratio(factor, ir_binary(b, code, NUMBER(1), ir_sub(b, half, exponent)));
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

// i u
static Complex turned(Builder *b, Complex u) { return (Complex){ir_neg(b, u.imaginary), u.real}; }

static Complex shrunk(Builder *b, Complex u, Value *scale) {
    Value *real = ir_div(b, u.real, scale);
    return (Complex){real, ir_div(b, u.imaginary, scale)};
}

static Complex shifted(Builder *b, Complex u, long double distance) {
    return (Complex){ir_add(b, u.real, ir_constant(b, u.real, distance)), u.imaginary};
}

static Complex complex_power_slope(Builder *b, Complex u, Complex v) {
    return complex_binary(b, OP_CMUL, v, complex_binary(b, OP_CPOW, u, shifted(b, v, -1)));
}

// factor / divisor, negated if `is_negative`. The divisor is real, and may be null.
typedef struct {
    Complex factor;
    Value *divisor;
    bool is_negative;
} Slope;

static Slope slope(Complex factor) { return (Slope){.factor = factor}; }

static Slope opposite(Slope slope) {
    slope.is_negative = !slope.is_negative;
    return slope;
}

static Value *larger_part(Builder *b, Complex u) {
    Value *real = ir_unary(b, OP_FABS, u.real);
    return ir_binary(b, OP_FMAX, real, ir_unary(b, OP_FABS, u.imaginary));
}

// A power of two near x. Dividing by it is exact, and it has no derivative.
static Value *scale_of(Builder *b, Value *x) {
    return ir_binary(b, OP_LDEXP, NUMBER(0.5), ir_unary(b, OP_EXPONENT, x));
}

// u / v, with the size of v left to the seed.
static Slope quotient(Builder *b, Complex u, Complex v) {
    Value *scale = scale_of(b, larger_part(b, v));
    return (Slope){.factor = complex_binary(b, OP_CDIV, u, shrunk(b, v, scale)), .divisor = scale};
}

// 1 / cosh(u)^2
static Slope squared_sech(Builder *b, Complex u) {
    u.real = cut_off(b, u.real, floorl(0.9L * log_of_largest(u.real)));
    Complex sech = reciprocal(b, complex_unary(b, OP_CCOSH, u));
    return slope(complex_binary(b, OP_CMUL, sech, sech));
}

// (1 - u^2) / scale^2. A zero in it has the sign that tells the side of a branch cut.
static Complex one_minus_square(Builder *b, Complex u, Value **scale) {
    Value *one = ir_constant(b, u.real, 1);
    *scale = scale_of(b, ir_binary(b, OP_FMAX, larger_part(b, u), one));
    u = shrunk(b, u, *scale);
    Value *real = less_square(b, square(b, ir_div(b, one, *scale)), u.real);
    real = ir_add(b, real, square(b, u.imaginary));
    return (Complex){real, ir_mul(b, ir_mul(b, ir_constant(b, one, -2), u.real), u.imaginary)};
}

// 1 / sqrt(1 - u^2)
static Slope arcsine_slope(Builder *b, Complex u) {
    Value *scale = NULL;
    Complex root = complex_unary(b, OP_CSQRT, one_minus_square(b, u, &scale));
    return (Slope){.factor = reciprocal(b, root), .divisor = scale};
}

// acosh is i acos above the real axis, and -i acos below it.
static Slope area_cosine_slope(Builder *b, Complex u) {
    Slope slope = arcsine_slope(b, u);
    Value *is_below = ir_unary(b, OP_SIGNBIT, u.imaginary);
    Value *sign = ir_select(b, is_below, ir_constant(b, u.real, 1), ir_constant(b, u.real, -1));
    slope.factor = turned(b, slope.factor);
    slope.divisor = ir_mul(b, sign, slope.divisor);
    return slope;
}

// 1 / (1 - u^2)
static Slope area_tangent_slope(Builder *b, Complex u) {
    Value *scale = NULL;
    Complex inverse = reciprocal(b, one_minus_square(b, u, &scale));
    return (Slope){.factor = shrunk(b, inverse, scale), .divisor = scale};
}

// ---- Lookup ----

enum { MAX_OPERANDS = 4 };
#define ROW(code, operand) ((int)(code) * MAX_OPERANDS + (operand))

static const bool has_row[ROW(OP_COUNT, 0)] = {
#define PARTIAL(id, operand, formula) [ROW(OP_##id, operand)] = true,
#define HOLOMORPHIC PARTIAL
#include "transform/derive/rules.def"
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
    Value *z = op_operand(op, op->operands.count - 1);
    Value *result = op_result(op);
    switch (ROW(op->code, operand)) {
#define PARTIAL(id, operand, formula)                                                              \
    case ROW(OP_##id, operand):                                                                    \
        return formula;
#define HOLOMORPHIC(id, operand, formula)
#include "transform/derive/rules.def"
#undef PARTIAL
#undef HOLOMORPHIC
    default:
        assert(!"an operand with no partial is never active");
        return one();
    }
}

static Slope complex_slope(Builder *b, const Op *op, int operand) {
    Complex u = {op_operand(op, 0), op_operand(op, 1)};
    Complex v = {op_operand(op, op->operands.count - 2), op_operand(op, op->operands.count - 1)};
    Complex w = complex_result(op);
    switch (ROW(op->code, operand)) {
#define PARTIAL(id, operand, formula)
#define HOLOMORPHIC(id, operand, formula)                                                          \
    case ROW(OP_##id, operand):                                                                    \
        return formula;
#include "transform/derive/rules.def"
#undef PARTIAL
#undef HOLOMORPHIC
    default:
        assert(!"an operand with no partial is never active");
        return slope(w);
    }
}

// By Cauchy and Riemann, a slope of p + qi is the matrix [p -q; q p].
Partial partial_of(Builder *b, const Op *op, int operand, int result) {
    if (op_class(op) != CLASS_COMPLEX)
        return real_partial(b, op, operand);
    Slope slope = complex_slope(b, op, operand / 2);
    return (Partial){.factor = operand % 2 == result ? slope.factor.real : slope.factor.imaginary,
                     .divisor = slope.divisor,
                     .is_negative = slope.is_negative != (operand % 2 > result)};
}
