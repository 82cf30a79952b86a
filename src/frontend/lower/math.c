// math.c: lowers the functions and macros of <math.h>, <complex.h> and <tgmath.h> to ops.
//
// A function that ops.def names is found there. The table below has those made of other ops.
#include "frontend/lower/lowering.h"

#include <float.h>
#include <math.h>
#include <string.h>

static void store_through(Lowering *lowering, const Call *call, int position, Value *value) {
    store_operand(lowering, call_argument(call, position), scalar_operand(value));
}

static Value *second_like_first(Lowering *lowering, const Call *call) {
    return convert_scalar(lowering, call_argument(call, 1), call_argument(call, 0)->type);
}

// ---- Functions with two results ----

static Operand lower_frexp(Lowering *lowering, const Call *call) {
    store_through(lowering, call, 1, ir_unary(&lowering->b, OP_EXPONENT, call_argument(call, 0)));
    return scalar_operand(ir_unary(&lowering->b, OP_MANTISSA, call_argument(call, 0)));
}

static Operand lower_modf(Lowering *lowering, const Call *call) {
    store_through(lowering, call, 1, ir_unary(&lowering->b, OP_TRUNC, call_argument(call, 0)));
    return scalar_operand(ir_unary(&lowering->b, OP_FRACTION, call_argument(call, 0)));
}

static Operand lower_remquo(Lowering *lowering, const Call *call) {
    Value *x = call_argument(call, 0), *y = second_like_first(lowering, call);
    store_through(lowering, call, 2, ir_binary(&lowering->b, OP_QUOTIENT, x, y));
    return scalar_operand(ir_binary(&lowering->b, OP_REMAINDER, x, y));
}

static Operand lower_sincos(Lowering *lowering, const Call *call) {
    store_through(lowering, call, 1, ir_unary(&lowering->b, OP_SIN, call_argument(call, 0)));
    store_through(lowering, call, 2, ir_unary(&lowering->b, OP_COS, call_argument(call, 0)));
    return void_operand(lowering);
}

static Value *sign_as_int(Lowering *lowering, Value *is_negative) {
    return ir_select(&lowering->b, is_negative, integer_constant(lowering, TYPE_INT, -1),
                     integer_constant(lowering, TYPE_INT, 1));
}

// Gamma is negative at -0, and between an odd negative integer and the next one up.
static Operand lower_lgamma_r(Lowering *lowering, const Call *call) {
    Builder *b = &lowering->b;
    Value *x = call_argument(call, 0), *below = ir_unary(b, OP_FLOOR, x);
    Value *half = ir_mul(b, below, ir_constant(b, x, 0.5));
    Value *is_odd = ir_binary(b, OP_GT, half, ir_unary(b, OP_FLOOR, half));
    Value *is_between = ir_binary(b, OP_AND, is_odd, ir_binary(b, OP_NE, below, x));
    Value *flips = ir_binary(b, OP_OR, is_between, ir_binary(b, OP_EQ, x, ir_constant(b, x, 0)));
    store_through(lowering, call, 1,
                  sign_as_int(lowering, ir_binary(b, OP_AND, flips, ir_unary(b, OP_SIGNBIT, x))));
    return scalar_operand(ir_unary(b, OP_LGAMMA, x));
}

static Operand lower_significand(Lowering *lowering, const Call *call) {
    Value *mantissa = ir_unary(&lowering->b, OP_MANTISSA, call_argument(call, 0));
    return scalar_operand(ir_mul(&lowering->b, mantissa, ir_constant(&lowering->b, mantissa, 2)));
}

// ---- Classification ----

static Operand lower_infinity(Lowering *lowering, const Call *call) {
    return scalar_operand(ir_real(lowering->module, call->result, INFINITY));
}

static Operand lower_nan(Lowering *lowering, const Call *call) {
    return scalar_operand(ir_real(lowering->module, call->result, NAN));
}

static Operand lower_isinf_sign(Lowering *lowering, const Call *call) {
    Value *sign = sign_as_int(lowering, ir_unary(&lowering->b, OP_SIGNBIT, call_argument(call, 0)));
    Value *is_infinite = ir_unary(&lowering->b, OP_ISINF, call_argument(call, 0));
    return scalar_operand(
        ir_select(&lowering->b, is_infinite, sign, integer_constant(lowering, TYPE_INT, 0)));
}

static const char *const float_classes[] = {"FP_NAN", "FP_INFINITE", "FP_NORMAL", "FP_SUBNORMAL",
                                            "FP_ZERO"};

// `answers` has a value for each of `float_classes`.
static Operand classify(Lowering *lowering, Value *x, Value *const *answers) {
    static const Opcode tests[] = {OP_ISNAN, OP_ISINF, OP_ISNORMAL};
    Builder *b = &lowering->b;
    Value *answer = ir_select(b, truth_of(lowering, scalar_operand(x)), answers[3], answers[4]);
    for (int i = COUNT_OF(tests) - 1; i >= 0; i--)
        answer = ir_select(b, ir_unary(b, tests[i], x), answers[i], answer);
    return scalar_operand(answer);
}

// The builtin is given the answers, and then x.
static Operand lower_fpclassify(Lowering *lowering, const Call *call) {
    Value *answers[COUNT_OF(float_classes)];
    for (int i = 0; i < COUNT_OF(answers); i++)
        answers[i] = call_argument(call, i);
    return classify(lowering, call_argument(call, COUNT_OF(answers)), answers);
}

// MinGW's macros call this function, as do glibc's under -Os.
static Operand lower_library_fpclassify(Lowering *lowering, const Call *call) {
    Value *answers[COUNT_OF(float_classes)];
    for (int i = 0; i < COUNT_OF(answers); i++)
        answers[i] =
            integer_constant(lowering, TYPE_INT, evaluate_text(lowering, float_classes[i]));
    return classify(lowering, call_argument(call, 0), answers);
}

static Operand lower_islessgreater(Lowering *lowering, const Call *call) {
    Value *x = call_argument(call, 0), *y = second_like_first(lowering, call);
    Value *is_less = ir_binary(&lowering->b, OP_LT, x, y);
    return scalar_operand(
        ir_binary(&lowering->b, OP_OR, is_less, ir_binary(&lowering->b, OP_GT, x, y)));
}

static Operand lower_isunordered(Lowering *lowering, const Call *call) {
    Value *first = ir_unary(&lowering->b, OP_ISNAN, call_argument(call, 0));
    return scalar_operand(ir_binary(&lowering->b, OP_OR, first,
                                    ir_unary(&lowering->b, OP_ISNAN, call_argument(call, 1))));
}

// ---- Complex numbers ----

static Value *part(const Call *call, int lane) { return call->arguments.items[0].lanes[lane]; }

static Operand lower_creal(Lowering *lowering, const Call *call) {
    return convert_operand(lowering, scalar_operand(part(call, 0)), call->result);
}

static Operand lower_cimag(Lowering *lowering, const Call *call) {
    return convert_operand(lowering, scalar_operand(part(call, 1)), call->result);
}

static Operand lower_conj(Lowering *lowering, const Call *call) {
    return apply_unary(lowering, OP_NOT, call->arguments.items[0]);
}

static Operand lower_cabs(Lowering *lowering, const Call *call) {
    return scalar_operand(ir_binary(&lowering->b, OP_HYPOT, part(call, 0), part(call, 1)));
}

static Operand lower_carg(Lowering *lowering, const Call *call) {
    return scalar_operand(ir_binary(&lowering->b, OP_ATAN2, part(call, 1), part(call, 0)));
}

static Operand lower_cproj(Lowering *lowering, const Call *call) {
    Builder *b = &lowering->b;
    Value *x = part(call, 0), *y = part(call, 1), *is_far = ir_unary(b, OP_ISINF, x);
    is_far = ir_binary(b, OP_OR, is_far, ir_unary(b, OP_ISINF, y));
    Value *real = ir_select(b, is_far, ir_constant(b, x, INFINITY), x);
    Value *zero = ir_binary(b, OP_COPYSIGN, ir_constant(b, y, 0), y);
    return complex_operand(lowering, real, ir_select(b, is_far, zero, y));
}

// ---- The tables ----

static const LoweredFunction composites[] = {
    {"frexp", "fp", lower_frexp},
    {"modf", "fp", lower_modf},
    {"remquo", "ffp", lower_remquo},
    {"sincos", "fpp", lower_sincos},
    {"lgamma_r", "fp", lower_lgamma_r},
    {"significand", "f", lower_significand},
    {"inf huge_val", "", lower_infinity},
    {"nan", "p", lower_nan},
    {"isinf_sign", "f", lower_isinf_sign},
    {"fpclassify", "iiiiif", lower_fpclassify},
    {"__fpclassify", "f", lower_library_fpclassify},
    {"islessgreater", "ff", lower_islessgreater},
    {"isunordered", "ff", lower_isunordered},
    {"creal", "c", lower_creal},
    {"cimag", "c", lower_cimag},
    {"conj", "c", lower_conj},
    {"cabs", "c", lower_cabs},
    {"carg", "c", lower_carg},
    {"cproj", "c", lower_cproj},
};

static const struct {
    const char *name;
    Opcode code;
} aliases[] = {
    {"drem", OP_REMAINDER}, {"gamma", OP_LGAMMA},      {"pow10", OP_EXP10}, {"finite", OP_ISFINITE},
    {"isgreater", OP_GT},   {"isgreaterequal", OP_GE}, {"isless", OP_LT},   {"islessequal", OP_LE},
    {"__isnan", OP_ISNAN},  {"__signbit", OP_SIGNBIT},
};

// ---- Functions that are one op ----

static bool takes_order_first(Opcode code) { return code == OP_JN || code == OP_YN; }

// The type of the operands after the first, `x`.
static const Type *later_operand_type(const Lowering *lowering, Opcode code, const Value *x) {
    if (takes_order_first(code) || code == OP_LDEXP || code == OP_SCALBN)
        return basic_type(lowering, TYPE_INT);
    if (code == OP_SCALBLN)
        return basic_type(lowering, TYPE_LONG);
    return code == OP_NEXTTOWARD ? basic_type(lowering, TYPE_LONG_DOUBLE) : x->type;
}

static const char *shape_of(Opcode code) {
    int count = op_info[code].operand_count;
    if (op_info[code].op_class == CLASS_COMPLEX)
        return count == 2 ? "c" : "cc";
    if (takes_order_first(code))
        return "if";
    if (code == OP_LDEXP || code == OP_SCALBN || code == OP_SCALBLN)
        return "fi";
    if (count == 1)
        return "f";
    return count == 2 ? "ff" : "fff";
}

static Operand lower_single_op(Lowering *lowering, const Call *call, Opcode code) {
    int count = call->arguments.count, first = takes_order_first(code);
    if (op_info[code].op_class == CLASS_COMPLEX)
        return apply_complex(lowering, code, count, call->arguments.items);
    Value *operands[3] = {call_argument(call, first)};
    for (int i = 1; i < count; i++)
        operands[i] = convert_scalar(lowering, call_argument(call, i - first),
                                     later_operand_type(lowering, code, operands[0]));
    Op *op = ir_op(&lowering->b, code, count, operands);
    if (op_info[code].result == RESULT_GIVEN)
        op_add_result(lowering->module, op, basic_type(lowering, TYPE_LONG_LONG), NULL);
    return scalar_operand(op_result(op));
}

// OP_COUNT if there is none. An alias counts only if a system header declares it, since a program's
// own `gamma` is seldom libm's.
static Opcode opcode_named(const char *name, bool is_from_system) {
    static const OpClass classes[] = {CLASS_LIBM, CLASS_CLASSIFY, CLASS_COMPLEX};
    for (int i = 0; i < COUNT_OF(classes); i++) {
        Opcode code = opcode_spelled(name, classes[i]);
        if (code != OP_COUNT)
            return code;
    }
    for (int i = 0; is_from_system && i < COUNT_OF(aliases); i++)
        if (strcmp(aliases[i].name, name) == 0)
            return aliases[i].code;
    return OP_COUNT;
}

// ---- Names ----

// The type of the first floating argument, or else of the result. Null if neither is floating.
static const Type *precision_of(const Call *call) {
    FOR_EACH (const Operand, operand, call->arguments)
        if (is_float(real_type(operand->type)))
            return real_type(operand->type);
    return is_float(call->result) ? call->result : NULL;
}

// A declaration of the program's own is taken for the library's only if it has that result.
static bool has_library_result(const Call *call, Opcode code) {
    const Type *result = real_type(call->result);
    ResultRule rule = op_info[code].result;
    return rule == RESULT_SAME || rule == RESULT_PAIR ? result == precision_of(call)
                                                      : is_integer(result);
}

// `name` is that of the function for double.
static bool lower_named(Lowering *lowering, const Call *call, const char *name, Operand *result) {
    Opcode code = opcode_named(name, call->is_from_system);
    if (code != OP_COUNT && call_has_shape(call, shape_of(code)) &&
        has_library_result(call, code)) {
        *result = lower_single_op(lowering, call, code);
        return true;
    }
    // Old code declares these two itself; the other names are likelier to be its own.
    bool is_standard = is_word_in(name, "frexp modf");
    for (int i = 0; (call->is_from_system || is_standard) && i < COUNT_OF(composites); i++) {
        if (is_word_in(name, composites[i].names) && call_has_shape(call, composites[i].shape)) {
            *result = composites[i].lower(lowering, call);
            return true;
        }
    }
    return false;
}

// Clang's <tgmath.h> calls overloads that are named after the real function.
static bool lower_type_generic(Lowering *lowering, const Call *call, const char *name,
                               Operand *result) {
    if (lower_named(lowering, call, name, result))
        return true;
    return lower_named(lowering, call,
                       strcmp(name, "fabs") == 0 ? "cabs" : format(lowering->context, "c%s", name),
                       result);
}

// `name` without the `f` or `l` that stands for `precision`, or null if it lacks that.
static const char *name_for_double(Lowering *lowering, const char *name, const Type *precision) {
    if (precision->kind == TYPE_FLOAT128) { // It has two sets of names.
        size_t length = has_suffix(name, "f128") ? strlen("f128") : has_suffix(name, "q");
        return length ? format(lowering->context, "%.*s", (int)(strlen(name) - length), name)
                      : NULL;
    }
    const char *ending = has_suffix(name, "_r") ? "_r" : "";
    const char *suffix = format(lowering->context, "%s%s", type_libm_suffix(precision), ending);
    if (!has_suffix(name, suffix))
        return NULL;
    return format(lowering->context, "%.*s%s", (int)(strlen(name) - strlen(suffix)), name, ending);
}

// C++ gives a call with arguments of mixed types the precision of its result.
bool lower_overloaded_math(Lowering *lowering, const Call *call, Operand *result) {
    const char *name = strcmp(call->name, "abs") == 0 ? "fabs" : call->name;
    if (precision_of(call) && lower_named(lowering, call, name, result))
        return true;
    if (!is_float(call->result) || opcode_spelled(name, CLASS_LIBM) == OP_COUNT)
        return false;
    Call promoted = *call;
    promoted.arguments.items = NEW_ARRAY(lowering->context, Operand, call->arguments.count);
    for (int i = 0; i < call->arguments.count; i++)
        promoted.arguments.items[i] =
            convert_operand(lowering, call->arguments.items[i], call->result);
    return lower_named(lowering, &promoted, name, result);
}

bool lower_math_call(Lowering *lowering, const Call *call, Operand *result) {
    static const char generic[] = "__tg_";
    const Type *precision = precision_of(call);
    if (!precision)
        return false;
    if (has_prefix(call->name, generic))
        return lower_type_generic(lowering, call, call->name + strlen(generic), result);
    Call plain = *call;
    plain.name = without_builtin_prefix(call->name);
    if (plain.name != call->name) {
        plain.is_from_system = true;
        // Those that classify and compare take any precision.
        if (is_integer(call->result) && lower_named(lowering, &plain, plain.name, result))
            return true;
    }
    const char *name = name_for_double(lowering, plain.name, precision);
    if (!name || !lower_named(lowering, &plain, name, result))
        return false;
    if (precision->kind == TYPE_FLOAT128 && plain.name == call->name &&
        has_suffix(plain.name, "q")) {
        Machine machine = *precision->machine;
        machine.uses_quadmath = true;
        set_machine(lowering->module->types, machine);
    }
    return true;
}
