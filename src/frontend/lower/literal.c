// literal.c: reads the literals that libclang cannot evaluate exactly: long doubles and strings.
#include "frontend/lower/lowering.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The same goes for a __float128. The token may hold line splices and digit separators.
static Value *read_long_double(Lowering *lowering, const Type *type, CXCursor literal) {
    Text digits = {.context = lowering->context};
    for (const char *c = cursor_first_token(lowering->context, literal); *c; c++)
        if (!strchr("\\\r\n'", *c))
            text_append_bytes(&digits, c, 1);
    char *suffix = NULL;
    long double real = strtold(text_string(&digits), &suffix);
    if (!*suffix || suffix[strspn(suffix, "lLqQiIjJ")])
        refuse(lowering, NULL, "cannot read the literal '%s'", text_string(&digits));
    bool is_exact = suffix - digits.bytes < DBL_DECIMAL_DIG && real < 1e6L &&
                    fmodl(real * 1024, 1) == 0 && (real != 0 || !strpbrk(digits.bytes, "eEpP"));
    if (!is_foreign_float(type) || is_exact)
        return ir_real(lowering->module, type, real);
    const char *spelling = format(lowering->context, "%.*s%c", (int)(suffix - digits.bytes),
                                  digits.bytes, type->kind == TYPE_FLOAT128 ? 'Q' : 'L');
    return ir_spelled_real(lowering->module, type, fminl(real, LDBL_MAX), spelling);
}

Value *lower_floating_literal(Lowering *lowering, CXCursor literal) {
    const Type *type = value_type(lowering, literal);
    double real = 0;
    if (float_precision(type) < TYPE_LONG_DOUBLE && cursor_double(literal, &real))
        return ir_real(lowering->module, type, real);
    return read_long_double(lowering, type, literal);
}

// ---- Strings ----

static uint32_t read_digits(const char **text, int base, int most) {
    static const char digits[] = "0123456789ABCDEF";
    uint32_t value = 0;
    for (const char *digit; most-- > 0 && (digit = memchr(digits, **text, (size_t)base)); ++*text)
        value = value * (uint32_t)base + (uint32_t)(digit - digits);
    return value;
}

// Reads what follows a backslash, as Clang prints it.
static uint32_t read_escape(const char **text) {
    static const char letters[] = "abfnrtv\\\"", meanings[] = "\a\b\f\n\r\t\v\\\"";
    const char *letter = strchr(letters, **text);
    if (!letter && !strchr("xuU", **text))
        return read_digits(text, 8, 3);
    char kind = *(*text)++;
    return letter ? (uint32_t)meanings[letter - letters]
                  : read_digits(text, 16, kind == 'u' ? 4 : 8);
}

// Clang prints a pair of UTF-16 surrogates as the character that they stand for.
static void add_character(Lowering *lowering, ValueList *units, const Type *type,
                          uint32_t character) {
    enum { PLANE = 0x10000, HIGH = 0xD800, LOW = 0xDC00, SPAN = 0x400 };
    if (type_size(type) == 2 && character >= PLANE) {
        add_character(lowering, units, type, HIGH + (character - PLANE) / SPAN);
        character = LOW + character % SPAN;
    }
    PUSH(lowering->context, *units, ir_integer(lowering->module, type, character));
}

ValueList string_units(Lowering *lowering, CXCursor literal) {
    const Type *type = object_type(lowering, literal)->element;
    ValueList units = {0};
    for (const char *text = strchr(cursor_name(lowering->context, literal), '"'); *text;) {
        char c = *text++;
        if (c != '"')
            add_character(lowering, &units, type,
                          c == '\\' ? read_escape(&text) : (unsigned char)c);
    }
    return units;
}

Value *lower_string_literal(Lowering *lowering, CXCursor literal) {
    ValueList units = string_units(lowering, literal);
    const Type *type = type_sequence(lowering->module->types, TYPE_ARRAY,
                                     object_type(lowering, literal)->element, units.count + 1);
    Global *global = module_add_global(lowering->module, "string", LINKAGE_INTERNAL, type);
    global->location = lowering->b.location;
    global->is_defined = global->is_constant = global->is_literal = true;
    global->initializer = NEW(lowering->context, Initializer);
    Initializer *parts = NEW_ARRAY(lowering->context, Initializer, units.count);
    for (int i = 0; i < units.count; i++) {
        parts[i].value = units.items[i];
        PUSH(lowering->context, global->initializer->parts, &parts[i]);
    }
    return ir_global_address(lowering->module, global);
}
