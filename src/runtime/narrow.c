// narrow.c: writes the helper that stands for each narrowing op. Its constants and its steps depend
// on the format, which the user may choose bit by bit, so no file could hold it.
//
// It works on the bits of a float or a double, so neither the rounding mode nor a compiler's
// contraction or fast math changes its results. It chooses by masks, minima and maxima, as
// compilers turn other conditionals into branches.
#include "runtime/runtime.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    Context *context;
    Text out;
    Narrowing narrowing;
    Format format, wide;
    const char *real, *word, *code; // C types: the wide float, its bits, and a narrow code.
    int dropped;                    // How many more mantissa bits the wide format has.
    int normal; // The wide format's exponent field for the narrow one's least normal number.
} Writer;

static const char *const mode_prefixes[] = {
    [ROUND_NEAREST] = "", [ROUND_SATURATING] = "saturating_", [ROUND_TOWARD_ZERO] = "rtz_"};

// ---- Names ----

const char *narrowing_name(Context *context, Narrowing narrowing) {
    return format(context, "adc_%s_%s%s%s", format_name(context, narrowing.rounding.format),
                  mode_prefixes[narrowing.rounding.mode], op_info[narrowing.code].spelling,
                  narrowing.real == TYPE_FLOAT ? "f" : "");
}

static bool find_op_and_mode(Context *context, const char *name, Narrowing *narrowing) {
    for (narrowing->code = OP_NARROW; narrowing->code <= OP_FROM_SLOT; narrowing->code++) {
        for (int mode = 0; mode < COUNT_OF(mode_prefixes); mode++) {
            narrowing->rounding.mode = (RoundingMode)mode;
            if (strcmp(narrowing_name(context, *narrowing), name) == 0)
                return true;
        }
    }
    return false;
}

bool parse_narrowing_name(Context *context, const char *name, Narrowing *narrowing) {
    if (!has_prefix(name, "adc_"))
        return false;
    const char *start = name + strlen("adc_");
    Format *named = &narrowing->rounding.format;
    if (!parse_format(format(context, "%.*s", (int)strcspn(start, "_"), start), named))
        return false;
    narrowing->real = name[strlen(name) - 1] == 'f' ? TYPE_FLOAT : TYPE_DOUBLE;
    return is_narrower(*named, format_named(narrowing->real == TYPE_FLOAT ? "f32" : "f64")) &&
           find_op_and_mode(context, name, narrowing);
}

bool narrowing_needs(Narrowing narrowing, Narrowing *needed) {
    static const Opcode callees[OP_COUNT] = {
        [OP_ENCODE] = OP_NARROW,    [OP_ENCODE_PAIR] = OP_ENCODE,
        [OP_TO_SLOT] = OP_ENCODE,   [OP_ENCODE_SCALED] = OP_ENCODE_PAIR,
        [OP_FROM_SLOT] = OP_DECODE, [OP_DECODE_SCALED] = OP_DECODE,
    };
    *needed = narrowing;
    needed->code = callees[narrowing.code];
    return needed->code >= OP_NARROW;
}

// ---- Words ----

static void line(Writer *w, const char *pattern, ...) PRINTF_LIKE(2, 3);
static void line(Writer *w, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    text_append(&w->out, "    ");
    text_vformat(&w->out, pattern, arguments);
    text_append(&w->out, "\n");
    va_end(arguments);
}

static const char *hex(const Writer *w, uint64_t bits) {
    return format(w->context, "0x%" PRIx64, bits);
}

// The bits of a number in the wide format.
static const char *bits_of(const Writer *w, long double real) {
    return hex(w, encode_real(real, (Rounding){w->wide, ROUND_NEAREST}));
}

static int least_exponent(const Writer *w) {
    return 1 - format_bias(w->format) - w->format.mantissa_bits;
}

// Otherwise the subnormals of both formats line up, and need no code of their own.
static bool has_less_range(const Writer *w) { return w->normal > 1; }

static bool is_inexact(const Writer *w) { return w->narrowing.code == OP_NARROW_INEXACT; }

static const char *callee(const Writer *w) {
    Narrowing needed;
    narrowing_needs(w->narrowing, &needed);
    return narrowing_name(w->context, needed);
}

static void open_function(Writer *w, const char *comment, const char *result,
                          const char *parameters) {
    text_format(&w->out, "/* %s */\nstatic inline %s %s(%s) {\n", comment, result,
                narrowing_name(w->context, w->narrowing), parameters);
}

static void declare_number(Writer *w, const char *initializer) {
    line(w, "union { %s real; %s bits; } number = {%s};", w->real, w->word, initializer);
}

static void split_sign(Writer *w) {
    line(w, "%s sign = number.bits & %s, size = number.bits ^ sign;", w->word, bits_of(w, -0.0L));
}

// All ones where `left relation right` holds.
static const char *mask(const Writer *w, const char *left, const char *relation,
                        const char *right) {
    return format(w->context, "-(%s)(%s %s %s)", w->word, left, relation, right);
}

static void replace_where(Writer *w, const char *mask, const char *variable, const char *value) {
    line(w, "%s ^= (%s ^ %s) & %s;", variable, variable, value, mask);
}

// Among the subnormals, each binade down has one mantissa bit less. This is the exponent for that.
static void write_spacing_exponent(Writer *w) {
    line(w, "%s exponent = size >> %d;", w->word, w->wide.mantissa_bits);
    line(w, "exponent = exponent < %d ? exponent : %d;", w->normal, w->normal);
    int lowest = w->normal - w->format.mantissa_bits;
    line(w, "exponent = exponent > %d ? exponent : %d;", lowest, lowest);
}

// ---- Rounding ----

static const char *rounding_comment(const Writer *w) {
    static const char *const manners[] = {[ROUND_NEAREST] = "ties to even",
                                          [ROUND_SATURATING] = "ties to even, saturating",
                                          [ROUND_TOWARD_ZERO] = "toward zero"};
    return format(w->context, "%s rounded to %s, %s.",
                  is_inexact(w) ? "A number just beside x, by the sign of excess," : "x",
                  format_name(w->context, w->format), manners[w->narrowing.rounding.mode]);
}

static void write_unit(Writer *w) {
    if (!has_less_range(w)) {
        line(w, "%s unit = %s;", w->word, hex(w, UINT64_C(1) << w->dropped));
        return;
    }
    write_spacing_exponent(w);
    line(w, "%s unit = (%s)1 << (%d - exponent);", w->word, w->word, w->normal + w->dropped);
}

static void write_nearest(Writer *w) {
    if (has_less_range(w))
        line(w, "%s tie_goes_up = ((size | %s) & unit) != 0;", w->word,
             hex(w, UINT64_C(1) << w->wide.mantissa_bits));
    else
        line(w, "%s tie_goes_up = (size & unit) != 0;", w->word);
    if (is_inexact(w)) {
        line(w, "double outward = sign ? -excess : excess;");
        line(w, "tie_goes_up = (tie_goes_up | (outward > 0)) & !(outward < 0);");
    }
    line(w, "%s rounded = (size + (unit - 1 + tie_goes_up) / 2) & -unit;", w->word);
}

static void write_underflow(Writer *w) {
    const char *least = bits_of(w, ldexpl(1, least_exponent(w)));
    if (w->narrowing.rounding.mode == ROUND_TOWARD_ZERO) {
        line(w, "rounded &= %s;", mask(w, "size", ">=", least));
        return;
    }
    line(w, "rounded = rounded > %s ? rounded : %s;", least, least);
    line(w, "rounded &= %s;",
         mask(w, is_inexact(w) ? "size + (outward > 0)" : "size", ">",
              bits_of(w, ldexpl(1, least_exponent(w) - 1))));
}

// A NaN is among what overflows.
static void write_overflow(Writer *w) {
    const char *largest = bits_of(w, format_largest(w->format)), *infinity = bits_of(w, INFINITY);
    const char *beyond = bits_of(w, NAN);
    if (w->format.specials == SPECIALS_IEEE) {
        line(w, "%s beyond = %s | (%s)(size > %s) << %d;", w->word, infinity, w->word, infinity,
             w->wide.mantissa_bits - 1);
        beyond = "beyond";
    }
    if (w->narrowing.rounding.mode == ROUND_NEAREST && w->format.specials != SPECIALS_NONE) {
        replace_where(w, mask(w, "rounded", ">", largest), "rounded", beyond);
        return;
    }
    replace_where(w, mask(w, "rounded", ">", largest), "rounded", largest);
    if (w->format.specials != SPECIALS_NONE)
        replace_where(w, mask(w, is_inexact(w) ? "size - (outward < 0)" : "size", ">=", infinity),
                      "rounded", beyond);
}

static void write_sign(Writer *w) {
    if (w->format.specials == SPECIALS_SIGN_NAN)
        line(w, "sign &= %s;", mask(w, "rounded", "!=", "0"));
    if (w->format.specials == SPECIALS_NONE)
        replace_where(w, mask(w, "size", ">", bits_of(w, INFINITY)), "rounded", bits_of(w, -0.0L));
    line(w, "number.bits = sign ^ rounded;");
}

// The compiler then also does the arithmetic between two such casts in half precision.
static void write_native_half(Writer *w) {
    text_append(
        &w->out,
        "#if (defined __AVX512FP16__ || defined __ARM_FEATURE_FP16_SCALAR_ARITHMETIC) && \\\n"
        "    !defined __STRICT_ANSI__ && !defined __FAST_MATH__ && !defined __CUDACC__\n");
    line(w, "return __extension__(_Float16) x;");
    text_append(&w->out, "#endif\n");
}

static void write_round(Writer *w) {
    open_function(w, rounding_comment(w), w->real,
                  is_inexact(w) ? "double x, double excess" : format(w->context, "%s x", w->real));
    if (is_same_format(w->format, format_named("f16")) && !is_inexact(w) &&
        w->narrowing.rounding.mode == ROUND_NEAREST)
        write_native_half(w);
    declare_number(w, "x");
    split_sign(w);
    write_unit(w);
    if (w->narrowing.rounding.mode == ROUND_TOWARD_ZERO)
        line(w, "%s rounded = size & -unit;", w->word);
    else
        write_nearest(w);
    if (has_less_range(w))
        write_underflow(w);
    write_overflow(w);
    write_sign(w);
    line(w, "return number.real;");
}

// ---- Codes ----

static int sign_distance(const Writer *w) { return format_bits(w->wide) - format_bits(w->format); }

static void write_special_codes(Writer *w) {
    const char *infinity = bits_of(w, INFINITY);
    if (w->format.specials == SPECIALS_IEEE)
        replace_where(w, mask(w, "size", "==", infinity), "code",
                      hex(w, format_largest_code(w->format) + 1));
    if (w->format.specials != SPECIALS_NONE)
        replace_where(w, mask(w, "size", ">", infinity), "code",
                      hex(w, format_nan_code(w->format)));
}

static void write_encode(Writer *w) {
    open_function(w, format(w->context, "The code of %s", rounding_comment(w)), w->code,
                  format(w->context, "%s x", w->real));
    declare_number(w, format(w->context, "%s(x)", callee(w)));
    split_sign(w);
    if (has_less_range(w)) {
        write_spacing_exponent(w);
        line(w, "%s code = (size - ((exponent - 1) << %d)) >> (%d - exponent);", w->word,
             w->wide.mantissa_bits, w->normal + w->dropped);
        line(w, "code &= %s;", mask(w, "size", "!=", "0"));
        write_special_codes(w);
    } else {
        line(w, "%s code = size >> %d;", w->word, w->dropped);
    }
    line(w, "return (%s)(sign >> %d | code);", w->code, sign_distance(w));
}

static void write_special_values(Writer *w, uint64_t sign) {
    const char *beyond = hex(w, format_largest_code(w->format) + 1);
    if (w->format.specials == SPECIALS_IEEE)
        line(w, "bits |= %s & %s;", bits_of(w, INFINITY), mask(w, "size", ">=", beyond));
    else if (w->format.specials == SPECIALS_TOP_NAN)
        replace_where(w, mask(w, "size", "==", beyond), "bits", bits_of(w, NAN));
    else if (w->format.specials == SPECIALS_SIGN_NAN)
        replace_where(w, mask(w, "(sign | size)", "==", hex(w, sign)), "bits", bits_of(w, NAN));
}

static void write_decode(Writer *w) {
    uint64_t sign = UINT64_C(1) << (format_bits(w->format) - 1);
    open_function(w,
                  format(w->context, "The value of the %s code in the low bits.",
                         format_name(w->context, w->format)),
                  w->real, format(w->context, "%s code", w->code));
    line(w, "%s sign = code & %s, size = code & %s;", w->word, hex(w, sign), hex(w, sign - 1));
    if (has_less_range(w)) {
        declare_number(w, format(w->context, "(%s)(%s)size * 0x1p%d%s", w->real, w->word + 1,
                                 least_exponent(w), w->narrowing.real == TYPE_FLOAT ? "f" : ""));
        line(w, "%s bits = (size << %d) + %s;", w->word, w->dropped,
             hex(w, (uint64_t)(w->normal - 1) << w->wide.mantissa_bits));
        replace_where(w, mask(w, "size", "<", hex(w, UINT64_C(1) << w->format.mantissa_bits)),
                      "bits", "number.bits");
        write_special_values(w, sign);
    } else {
        declare_number(w, "0");
        line(w, "%s bits = size << %d;", w->word, w->dropped);
    }
    line(w, "number.bits = sign << %d | bits;", sign_distance(w));
    line(w, "return number.real;");
}

// ---- What is made of those ----

static void write_encode_pair(Writer *w) {
    open_function(w, "Two codes, the first in the low bits.", w->code,
                  format(w->context, "%s x, %s y", w->real, w->real));
    line(w, "return %s(x) | %s(y) << %d;", callee(w), callee(w), format_storage_bits(w->format));
}

static void write_encode_scaled(Writer *w) {
    open_function(w, "Two codes of an MX block.", w->code,
                  format(w->context, "%s x, %s y, %s scale", w->real, w->real, w->real));
    line(w, "return %s(x / scale, y / scale);", callee(w));
}

static void write_decode_scaled(Writer *w) {
    open_function(w, "One value of an MX block.", w->real,
                  format(w->context, "%s code, %s scale", w->code, w->real));
    line(w, "return %s(code) * scale;", callee(w));
}

static void write_to_slot(Writer *w) {
    open_function(w, "Holds the code of x in its low bits.", w->real,
                  format(w->context, "%s x", w->real));
    line(w, "union { %s bits; %s real; } slot = {%s(x)};", w->word, w->real, callee(w));
    line(w, "return slot.real;");
}

static void write_from_slot(Writer *w) {
    open_function(w, "The value of the code that the slot holds.", w->real,
                  format(w->context, "%s slot", w->real));
    declare_number(w, "slot");
    line(w, "return %s((%s)number.bits);", callee(w), w->code);
}

const char *narrowing_text(Context *context, Narrowing narrowing) {
    static void (*const writers[OP_COUNT])(Writer *w) = {
        [OP_NARROW] = write_round,
        [OP_NARROW_INEXACT] = write_round,
        [OP_ENCODE] = write_encode,
        [OP_ENCODE_PAIR] = write_encode_pair,
        [OP_ENCODE_SCALED] = write_encode_scaled,
        [OP_DECODE] = write_decode,
        [OP_DECODE_SCALED] = write_decode_scaled,
        [OP_TO_SLOT] = write_to_slot,
        [OP_FROM_SLOT] = write_from_slot,
    };
    bool is_single = narrowing.real == TYPE_FLOAT;
    Format narrow = narrowing.rounding.format, wide = format_named(is_single ? "f32" : "f64");
    Writer w = {.context = context,
                .out = {.context = context},
                .narrowing = narrowing,
                .format = narrow,
                .wide = wide,
                .real = type_basic_spelling(narrowing.real),
                .word = is_single ? "uint32_t" : "uint64_t",
                .code = code_type(narrow) == TYPE_UNSIGNED ? "uint32_t" : "uint64_t",
                .dropped = wide.mantissa_bits - narrow.mantissa_bits,
                .normal = format_bias(wide) + 1 - format_bias(narrow)};
    writers[narrowing.code](&w);
    text_append(&w.out, "}\n");
    return text_string(&w.out);
}
