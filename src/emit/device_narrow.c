// device_narrow.c: lowers the ops of narrow formats to a GPU's own conversions.
//
// Hardware converts two floats to codes, and a code to a float. The other ops are made of those. A
// double gets there rounded to odd, so that it ends as if it were rounded once.
#include "emit/dialect.h"

#include "emit/expression.h"
#include "emit/helpers.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum {
    MANNER_NEAREST,
    MANNER_TOWARD_ZERO,
    MANNER_CLAMPING, // To nearest, and even an infinity becomes the largest number.
} Manner;

typedef enum {
#define CHIPS(id, dialect, prefixes, test) CHIPS_##id,
#define NATIVE(chips, format, code, manner, need, expression)
#include "emit/device_narrow.def"
#undef CHIPS
} Chips;

static const struct {
    Dialect dialect;
    const char *prefixes, *test;
} chips[] = {
#define CHIPS(id, dialect, prefixes, test) {DIALECT_##dialect, prefixes, test},
#include "emit/device_narrow.def"
#undef CHIPS
#undef NATIVE
};

typedef struct {
    Chips chips;
    Opcode code;
    Manner manner;
    const char *format, *need, *expression;
} Native;

static const Native natives[] = {
#define CHIPS(id, dialect, prefixes, test)
#define NATIVE(chips, format, code, manner, need, expression)                                      \
    {CHIPS_##chips, OP_##code, MANNER_##manner, format, need, expression},
#include "emit/device_narrow.def"
#undef CHIPS
#undef NATIVE
};

static bool is_among(Target target, Chips id) {
    const char *prefixes = chips[id].prefixes;
    return chips[id].dialect == target.dialect &&
           (!prefixes || (target.arch && has_any_prefix(target.arch, prefixes)));
}

static const Native *find_native(const CUnit *unit, Opcode code, Rounding rounding) {
    for (const Native *native = natives; native < natives + COUNT_OF(natives); native++)
        if (native->code == code && is_among(unit->module->target, native->chips) &&
            is_same_format(format_named(native->format), rounding.format) &&
            (native->manner == MANNER_TOWARD_ZERO) == (rounding.mode == ROUND_TOWARD_ZERO))
            return native;
    return NULL;
}

// ---- The hardware's conversions ----

static void write_guard(const CUnit *unit, Text *out, const Native *native) {
    if (chips[native->chips].test)
        text_format(out,
                    "#if defined(__HIP_DEVICE_COMPILE__) && !%s\n"
                    "#error \"adc wrote this %s conversion for %s; give it this GPU's --arch\"\n"
                    "#endif\n",
                    chips[native->chips].test, native->format, unit->module->target.arch);
}

// The greatest float that does not overflow.
static float last_in_range(Rounding rounding) {
    if (rounding.mode == ROUND_SATURATING)
        return FLT_MAX;
    long double largest = format_largest(rounding.format);
    float tie = (float)(largest + ldexpl(1, ilogbl(largest) - rounding.format.mantissa_bits - 1));
    return round_real(tie, rounding) == largest ? tie : nextafterf(tie, 0);
}

static const char *spell_float(CUnit *unit, long double real) {
    const Type *single = type_basic(unit->types, TYPE_FLOAT);
    return make_number(unit, ir_real(unit->module, single, real))->text;
}

static void write_native(CUnit *unit, Text *out, const Native *native, Narrowing narrowing) {
    const Type *single = type_basic(unit->types, TYPE_FLOAT);
    use_needs(unit, native->need, NULL);
    if (strstr(native->expression, "adc_bit_cast"))
        use_helper(unit, "adc_bit_cast", NULL);
    write_guard(unit, out, native);
    if (native->manner == MANNER_CLAMPING) {
        const char *limit = spell_float(unit, last_in_range(narrowing.rounding));
        const char *size = use_device_math(unit, OP_FABS, single, false);
        text_format(out,
                    "    /* After the largest code comes that of an overflow. */\n"
                    "    return %s +\n           (%s(x) > %s) + ((%s(y) > %s) << 8);\n",
                    native->expression, size, limit, size, limit);
        return;
    }
    if (narrowing.rounding.mode == ROUND_SATURATING) {
        const char *clamp = use_helper(unit, "adc_clamp", single);
        const char *largest = spell_float(unit, format_largest(narrowing.rounding.format));
        for (const char *name = "xy"; *name; name++)
            text_format(out, "    %c = %s(%c, %s%s);\n", *name, clamp, *name, largest,
                        native->code == OP_ENCODE_SCALED ? " * scale" : "");
    }
    text_format(out, "    return %s;\n", native->expression);
}

// ---- What is made of those ----

static const char *use_in_float(CUnit *unit, Opcode code, Rounding rounding) {
    if (code == OP_DECODE)
        rounding.mode = ROUND_NEAREST;
    return use_narrowing(unit, (Narrowing){code, rounding, TYPE_FLOAT});
}

static const char *as_float(CUnit *unit, Narrowing narrowing, const char *name) {
    if (narrowing.real == TYPE_FLOAT)
        return name;
    return format(unit->context, "%s(%s, %s)", use_helper(unit, "adc_round_to_odd", NULL), name,
                  narrowing.code == OP_NARROW_INEXACT ? "excess" : "0");
}

// Null if it is left to software.
static const char *composed(CUnit *unit, Narrowing narrowing) {
    Rounding rounding = narrowing.rounding;
    Opcode code = narrowing.code;
    if (code == OP_DECODE && find_native(unit, code, rounding))
        return format(unit->context, "%s(code)", use_in_float(unit, code, rounding));
    bool rounds = code == OP_NARROW || code == OP_NARROW_INEXACT;
    if ((!rounds && code != OP_ENCODE && code != OP_ENCODE_PAIR) ||
        !find_native(unit, OP_ENCODE_PAIR, rounding))
        return NULL;
    const char *pair = use_in_float(unit, OP_ENCODE_PAIR, rounding);
    const char *x = as_float(unit, narrowing, "x");
    const char *codes = format(unit->context, "%s(%s, %s)", pair, x,
                               code == OP_ENCODE_PAIR ? as_float(unit, narrowing, "y") : "0");
    return rounds ? format(unit->context, "%s(%s)", use_in_float(unit, OP_DECODE, rounding), codes)
                  : codes;
}

// The definition reuses the comment and the prototype of the software version.
const char *native_narrowing(CUnit *unit, Narrowing narrowing) {
    const Native *native =
        narrowing.real == TYPE_FLOAT ? find_native(unit, narrowing.code, narrowing.rounding) : NULL;
    const char *expression = native ? NULL : composed(unit, narrowing);
    if (!native && !expression)
        return NULL;
    const char *software = narrowing_text(unit->context, narrowing);
    Text out = {.context = unit->context};
    text_format(&out, "%.*s{\n", (int)strcspn(software, "{"), software);
    if (native)
        write_native(unit, &out, native, narrowing);
    else
        text_format(&out, "    return %s;\n", expression);
    text_append(&out, "}\n");
    return text_string(&out);
}
