// format.c: the facts of each format, and rounding and encoding for adc's own use.
#include "ir/format.h"

#include "support/text.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    Format format;
} named_formats[] = {
#define FORMAT(name, exponent, mantissa, specials)                                                 \
    {name, {exponent, mantissa, SPECIALS_##specials}},
#include "ir/formats.def"
#undef FORMAT
};

// ---- Names ----

// Reads the letter and a number up to `most`. Gives 0 if they are not there.
static int read_field(const char **at, char letter, int most) {
    if (**at != letter || !isdigit((unsigned char)(*at)[1]))
        return 0;
    char *end = NULL;
    long bits = strtol(*at + 1, &end, 10);
    *at = end;
    return bits <= most ? (int)bits : 0;
}

bool parse_format(const char *name, Format *format) {
    for (int i = 0; i < COUNT_OF(named_formats); i++) {
        if (strcmp(named_formats[i].name, name) == 0) {
            *format = named_formats[i].format;
            return true;
        }
    }
    format->specials = SPECIALS_IEEE;
    format->exponent_bits = read_field(&name, 'e', MOST_EXPONENT_BITS);
    format->mantissa_bits = read_field(&name, 'm', MOST_MANTISSA_BITS);
    return !*name && format->exponent_bits >= 2 && format->mantissa_bits >= 1;
}

Format format_named(const char *name) {
    Format named;
    bool is_known = parse_format(name, &named);
    assert(is_known);
    (void)is_known;
    return named;
}

const char *format_name(Context *context, Format named) {
    for (int i = 0; i < COUNT_OF(named_formats); i++)
        if (is_same_format(named_formats[i].format, named))
            return named_formats[i].name;
    return format(context, "e%dm%d", named.exponent_bits, named.mantissa_bits);
}

StringList format_names(Context *context) {
    StringList names = {0};
    for (int i = 0; i < COUNT_OF(named_formats); i++)
        PUSH(context, names, named_formats[i].name);
    return names;
}

// ---- Facts ----

Format format_of(const Type *type) {
    switch (float_precision(type)) {
    case TYPE_BFLOAT:
        return format_named("bf16");
    case TYPE_HALF:
        return format_named("f16");
    case TYPE_FLOAT:
        return format_named("f32");
    case TYPE_DOUBLE:
        return format_named("f64");
    case TYPE_FLOAT128:
        return (Format){15, 112, SPECIALS_IEEE};
    default:
        return (Format){15, 63, SPECIALS_IEEE};
    }
}

bool is_same_format(Format first, Format second) {
    return format_fits(first, second) && format_fits(second, first) &&
           first.specials == second.specials;
}

bool format_fits(Format format, Format other) {
    return format.exponent_bits <= other.exponent_bits &&
           format.mantissa_bits <= other.mantissa_bits;
}

bool is_narrower(Format format, Format other) {
    return format_fits(format, other) && format_bits(format) < format_bits(other);
}

int format_bits(Format format) { return 1 + format.exponent_bits + format.mantissa_bits; }

int format_storage_bits(Format format) {
    int bits = 4;
    while (bits < format_bits(format))
        bits *= 2;
    return bits;
}

int format_bias(Format format) {
    return (1 << (format.exponent_bits - 1)) - (format.specials != SPECIALS_SIGN_NAN);
}

static uint64_t sign_bit(Format format) { return UINT64_C(1) << (format_bits(format) - 1); }

uint64_t format_largest_code(Format format) {
    if (format.specials == SPECIALS_IEEE)
        return sign_bit(format) - 1 - (UINT64_C(1) << format.mantissa_bits);
    return sign_bit(format) - 1 - (format.specials == SPECIALS_TOP_NAN);
}

uint64_t format_nan_code(Format format) {
    uint64_t quiet = UINT64_C(1) << (format.mantissa_bits - 1);
    return format_largest_code(format) + 1 + (format.specials == SPECIALS_IEEE ? quiet : 0);
}

long double format_largest(Format format) {
    uint64_t code = format_largest_code(format), one = UINT64_C(1) << format.mantissa_bits;
    return ldexpl(one + code % one, (int)(code / one) - format_bias(format) - format.mantissa_bits);
}

// ---- Numbers ----

// The exponent of the last mantissa bit, for a finite number.
static int last_place(long double real, Format format) {
    int least = 1 - format_bias(format);
    return (real == 0 || ilogbl(real) < least ? least : ilogbl(real)) - format.mantissa_bits;
}

static long double overflowed(Format format) {
    if (format.specials == SPECIALS_NONE)
        return format_largest(format);
    return format.specials == SPECIALS_IEEE ? INFINITY : NAN;
}

// With no code for it, a NaN becomes the zero of the other sign, as it does in ml_dtypes.
long double round_real(long double real, Rounding rounding) {
    Format format = rounding.format;
    if (isnan(real))
        return format.specials == SPECIALS_NONE ? -copysignl(0, real) : real;
    if (isinf(real))
        return copysignl(overflowed(format), real);
    int place = last_place(real, format);
    long double units = ldexpl(fabsl(real), -place);
    long double size =
        ldexpl(rounding.mode == ROUND_TOWARD_ZERO ? truncl(units) : nearbyintl(units), place);
    if (size > format_largest(format))
        size = rounding.mode == ROUND_NEAREST ? overflowed(format) : format_largest(format);
    return size == 0 && format.specials == SPECIALS_SIGN_NAN ? 0 : copysignl(size, real);
}

uint64_t encode_real(long double real, Rounding rounding) {
    Format format = rounding.format;
    real = round_real(real, rounding);
    uint64_t sign = signbit(real) ? sign_bit(format) : 0;
    if (!isfinite(real))
        return sign | (isnan(real) ? format_nan_code(format) : format_largest_code(format) + 1);
    int place = last_place(real, format);
    uint64_t binade = (uint64_t)(place - last_place(0, format));
    return sign | ((binade << format.mantissa_bits) + (uint64_t)ldexpl(fabsl(real), -place));
}

int rounding_number(Rounding rounding) {
    Format format = rounding.format;
    return format.exponent_bits * 10000 + format.mantissa_bits * 100 + (int)format.specials * 10 +
           (int)rounding.mode;
}

Rounding numbered_rounding(int number) {
    return (Rounding){{number / 10000, number / 100 % 100, (Specials)(number / 10 % 10)},
                      (RoundingMode)(number % 10)};
}
