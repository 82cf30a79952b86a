// format.h: binary floating formats, and the ways of rounding to them.
//
// A code is a sign bit, then the exponent, then the mantissa. Every format has subnormals.
#ifndef ADC_IR_FORMAT_H
#define ADC_IR_FORMAT_H

#include "ir/type.h"

typedef enum {
    SPECIALS_IEEE,     // The top exponent is for infinities and NaNs.
    SPECIALS_TOP_NAN,  // No infinity. All ones, with either sign, is NaN.
    SPECIALS_SIGN_NAN, // No infinity. The code of -0 is NaN, and the bias is one more.
    SPECIALS_NONE,     // Every code is a number.
} Specials;

typedef struct {
    int exponent_bits, mantissa_bits;
    Specials specials;
} Format;

enum { MOST_EXPONENT_BITS = 11, MOST_MANTISSA_BITS = 52, MX_BLOCK_LENGTH = 32 };

typedef enum {
    ROUND_NEAREST,    // Ties to even. What overflows becomes infinity, or NaN, or the largest.
    ROUND_SATURATING, // The same, but a finite number never overflows.
    ROUND_TOWARD_ZERO,
} RoundingMode;

typedef struct {
    Format format;
    RoundingMode mode;
} Rounding;

// A name of `formats.def`, or eXmY for a format with IEEE's special values.
bool parse_format(const char *name, Format *format);
Format format_named(const char *name); // The name must be one of those.
const char *format_name(Context *context, Format named);
StringList format_names(Context *context); // Those of the table.

Format format_of(const Type *type); // Of a float type. x87's stands for any wider than double.
bool is_same_format(Format first, Format second);
bool format_fits(Format format, Format other); // It has no more bits in either field.
bool is_narrower(Format format, Format other); // It fits, and is not the same.

int format_bits(Format format);
int format_storage_bits(Format format); // What an element of a packed array takes: 4, 8, 16...
int format_bias(Format format);
uint64_t format_largest_code(Format format); // Of a finite number.
uint64_t format_nan_code(Format format);     // Of a format that has one.
long double format_largest(Format format);

long double round_real(long double real, Rounding rounding);
uint64_t encode_real(long double real, Rounding rounding);

// A rounding as one number, whose decimal digits are its fields.
int rounding_number(Rounding rounding);
Rounding numbered_rounding(int number);

#endif
