// literals.c: writes numbers and strings in the shortest form that reads back exactly.
#include "emit/dialect.h"
#include "emit/expression.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Expression *literal(CUnit *unit, const Type *type, bool is_negative,
                                 const char *magnitude) {
    Expression *number = make_expression(unit, PRECEDENCE_POSTFIX, type, "%s", magnitude);
    number->is_literal = true;
    if (!is_negative)
        return number;
    Expression *negative = make_prefix(unit, type, "-", number);
    negative->is_literal = true;
    return negative;
}

static const char *const suffixes[] = {
    [TYPE_INT] = "",          [TYPE_UNSIGNED] = "u",
    [TYPE_LONG] = "L",        [TYPE_UNSIGNED_LONG] = "UL",
    [TYPE_LONG_LONG] = "LL",  [TYPE_UNSIGNED_LONG_LONG] = "ULL",
    [TYPE_FLOAT] = "f",       [TYPE_DOUBLE] = "",
    [TYPE_LONG_DOUBLE] = "L", [TYPE_FLOAT128] = "Q",
};

// ---- Floats ----

static bool reads_back(const char *text, TypeKind kind, long double real) {
    if (kind >= TYPE_LONG_DOUBLE)
        return strtold(text, NULL) == real;
    return (kind == TYPE_DOUBLE ? strtod(text, NULL) : strtof(text, NULL)) == real;
}

// `digits` with a point after the first, times ten to the `exponent`.
static const char *place_point(Context *context, const char *digits, int exponent) {
    enum { MOST_LEADING_ZEROS = 3, MOST_TRAILING_ZEROS = 5 };
    static const char zeros[] = "00000";
    int count = (int)strlen(digits), whole = exponent + 1;
    if (whole < -MOST_LEADING_ZEROS || whole > count + MOST_TRAILING_ZEROS)
        return format(context, "%c%s%se%d", *digits, count > 1 ? "." : "", digits + 1, exponent);
    if (whole <= 0)
        return format(context, "0.%.*s%s", -whole, zeros, digits);
    if (whole >= count)
        return format(context, "%s%.*s.0", digits, whole - count, zeros);
    return format(context, "%.*s.%s", whole, digits, digits + whole);
}

// Takes only the digits from printf, whose point depends on the locale.
static const char *spell_magnitude(Context *context, const Type *type, long double real) {
    char text[LDBL_DECIMAL_DIG + 16];
    for (int decimals = 0; decimals < LDBL_DECIMAL_DIG; decimals++) {
        (void)snprintf(text, sizeof text, "%.*Le", decimals, real);
        if (reads_back(text, float_precision(type), real))
            break;
    }
    const char *exponent = strchr(text, 'e');
    const char *decimals = text + 1 + strcspn(text + 1, "0123456789e");
    const char *digits = format(context, "%c%.*s", *text, (int)(exponent - decimals), decimals);
    return format(context, "%s%s",
                  place_point(context, digits, (int)strtol(exponent + 1, NULL, 10)),
                  suffixes[type->kind]);
}

// Of a foreign float, only digits that are exact are sure to read back.
static const char *spell_exactly(Context *context, const Type *type, long double real) {
    long double scaled = real * 1024;
    if (scaled == truncl(scaled) && real < 1e6L)
        return spell_magnitude(context, type, real);
    int exponent = 0;
    long double digits = ldexpl(frexpl(real, &exponent), 64);
    return format(context, "0x%llxp%d%s", (unsigned long long)digits, exponent - 64,
                  suffixes[type->kind]);
}

// Its type may be float, where that holds the value.
static const Expression *float_literal(CUnit *unit, const Type *type, long double real) {
    if (!isfinite(real) || is_short_float(type))
        type = type_basic(unit->types, TYPE_FLOAT);
    if (isfinite(real))
        return literal(unit, type, signbit(real),
                       (is_foreign_float(type) ? spell_exactly : spell_magnitude)(
                           unit->context, type, fabsl(real)));
    unit_include(unit, "<math.h>");
    return literal(unit, type, signbit(real), isnan(real) ? "NAN" : "INFINITY");
}

// ---- Integers ----

// Its type may be another, where C has no literals of the one asked for.
static const Expression *integer_literal(CUnit *unit, const Type *type, int64_t integer) {
    if (type->kind < TYPE_INT)
        type = type_basic(unit->types, TYPE_INT);
    else if (type->kind >= TYPE_INT128)
        type = type_basic(unit->types, is_signed(type) ? TYPE_INT64 : TYPE_UINT64);
    bool is_negative = is_signed(type) && integer < 0;
    unsigned long long magnitude = is_negative ? -(uint64_t)integer : (uint64_t)integer;
    bool is_long_long = type->kind == TYPE_LONG_LONG || type->kind == TYPE_UNSIGNED_LONG_LONG;
    const char *suffix = suffixes[type->kind];
    if (type->kind == TYPE_LONG || type->kind == TYPE_UNSIGNED_LONG)
        unit->assumptions |= ASSUMES_LONG_OFFSETS;
    if (is_long_long && is_opencl(unit))
        suffix = is_signed(type) ? "L" : "UL";
    if (is_negative && magnitude == 1ULL << (type_size(type) * CHAR_BIT - 1))
        return literal(unit, type, false,
                       format(unit->context, "(-%llu%s - 1)", magnitude - 1, suffix));
    bool is_mask = !is_signed(type) && magnitude > INT_MAX;
    return literal(unit, type, is_negative,
                   format(unit->context, is_mask ? "0x%llx%s" : "%llu%s", magnitude, suffix));
}

static const Expression *pointer_literal(CUnit *unit, const Type *type, int64_t address) {
    if (address)
        return make_cast(unit, type,
                         integer_literal(unit, type_basic(unit->types, TYPE_SIZE), address));
    unit_include(unit, "<stddef.h>");
    return literal(unit, type_pointer(unit->types, type_basic(unit->types, TYPE_VOID)), false,
                   words_of(unit)->null);
}

static int64_t integer_of(const Value *constant) {
    return constant->kind == VALUE_INTEGER ? constant->integer : 0;
}

// Some of these macros are casts without parentheses around them.
const Expression *make_named_constant(CUnit *unit, const Value *constant) {
    unit_include(unit, constant->library_name->include);
    return make_expression(unit, PRECEDENCE_PREFIX, constant->type, "%s",
                           ir_constant_name(constant));
}

static const Expression *nearest_literal(CUnit *unit, const Value *constant) {
    const Type *type = constant->type;
    if (ir_constant_name(constant))
        return make_named_constant(unit, constant);
    if (ir_real_spelling(constant))
        return literal(unit, type, false, ir_real_spelling(constant));
    if (is_float(type))
        return float_literal(unit, type, constant->kind == VALUE_FLOAT ? constant->real : 0);
    if (!is_integer(type))
        return pointer_literal(unit, type, integer_of(constant));
    if (type->kind != TYPE_BOOL)
        return integer_literal(unit, type, integer_of(constant));
    unit_include(unit, "<stdbool.h>");
    return literal(unit, type, false, integer_of(constant) ? "true" : "false");
}

const Expression *make_number(CUnit *unit, const Value *constant) {
    const Expression *number = nearest_literal(unit, constant);
    return number->type == constant->type ? number : make_cast(unit, constant->type, number);
}

const Expression *make_plain_number(CUnit *unit, const Value *constant) {
    int64_t integer = integer_of(constant);
    if (is_integer(constant->type) && constant->type->kind > TYPE_INT && integer <= INT_MAX &&
        integer >= (is_signed(constant->type) ? -INT_MAX : 0))
        return integer_literal(unit, type_basic(unit->types, TYPE_INT), integer);
    if (is_short_float(constant->type) && unit->dialect == DIALECT_CUDA)
        return make_number(unit, constant);
    return nearest_literal(unit, constant);
}

// ---- Strings ----

static unsigned char character_at(const Initializer *characters, int64_t index) {
    const Initializer *part = initializer_part(characters, index);
    return part && part->value ? (unsigned char)integer_of(part->value) : 0;
}

static void append_character(Text *text, unsigned char character, unsigned char previous) {
    static const char plain[] = "\n\t\r\"\\", escaped[] = "ntr\"\\";
    const char *special = character ? strchr(plain, character) : NULL;
    if (special)
        text_format(text, "\\%c", escaped[special - plain]);
    else if (character == '?' && previous == '?') // It could start a trigraph.
        text_append(text, "\\?");
    else
        text_format(text, character < ' ' || character > '~' ? "\\%03o" : "%c", character);
}

const char *spell_string(CUnit *unit, const Initializer *characters, int64_t length) {
    enum { PIECE_LENGTH = 48, LONGEST_PIECE = 64 };
    Text text = {.context = unit->context};
    size_t piece_start = 0;
    unsigned char previous = 0;
    for (int64_t i = 0; i < length; i++) {
        if (length > LONGEST_PIECE &&
            text.length - piece_start >= (previous == ' ' ? PIECE_LENGTH : LONGEST_PIECE)) {
            text_append(&text, "\"" BREAK "\"");
            piece_start = text.length;
        }
        append_character(&text, character_at(characters, i), previous);
        previous = character_at(characters, i);
    }
    return format(unit->context, "\"%s\"", text_string(&text));
}
