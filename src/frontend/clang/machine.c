// machine.c: learns which machine a file is read for, from the macros that Clang predefines.
#include "frontend/clang/clang.h"

#include <stdlib.h>
#include <string.h>

// The name and the tokens of its replacement; nothing if there is no such macro.
static TokenList predefined(Context *context, const Unit *unit, const char *name) {
    FOR_EACH (const CXCursor, macro, unit->declarations) {
        if (macro->kind != CXCursor_MacroDefinition)
            break; // The predefined macros come first.
        if (cursor_is_named(*macro, name))
            return macro_tokens(context, *macro);
    }
    return (TokenList){0};
}

static int predefined_number(Context *context, const Unit *unit, const char *name) {
    TokenList tokens = predefined(context, unit, name);
    return tokens.count > 1 ? (int)strtol(tokens.items[1].text, NULL, 10) : 0;
}

static bool has_long_sizes(Context *context, const Unit *unit) {
    TokenList tokens = predefined(context, unit, "__SIZE_TYPE__");
    int longs = 0;
    FOR_EACH (const Token, token, tokens)
        longs += strcmp(token->text, "long") == 0;
    return longs == 1;
}

// The System V ABI of 32-bit x86 aligns even a double to 4 bytes.
static int scalar_alignment(Context *context, const Unit *unit) {
    if (predefined_number(context, unit, "__i386__") && !predefined_number(context, unit, "_WIN32"))
        return 4;
    return predefined_number(context, unit, "__s390x__") ? 8 : 16;
}

Machine read_machine(Context *context, const Unit *unit) {
    Machine machine = {
        .pointer_size = predefined_number(context, unit, "__SIZEOF_POINTER__"),
        .long_size = predefined_number(context, unit, "__SIZEOF_LONG__"),
        .long_double_size = predefined_number(context, unit, "__SIZEOF_LONG_DOUBLE__"),
        .long_double_digits = predefined_number(context, unit, "__LDBL_MANT_DIG__"),
        .scalar_alignment = scalar_alignment(context, unit),
        .has_long_sizes = has_long_sizes(context, unit),
        .is_char_signed = !predefined_number(context, unit, "__CHAR_UNSIGNED__"),
        .is_big_endian = predefined_number(context, unit, "__BIG_ENDIAN__"),
    };
    if (predefined_number(context, unit, "__SIZEOF_INT__") != 4 ||
        predefined_number(context, unit, "__SIZEOF_DOUBLE__") != 8 ||
        (machine.pointer_size != 4 && machine.pointer_size != 8))
        fail(context, (Location){0},
             "the target that '%s' is compiled for is not supported: adc needs an int of 32 bits, "
             "a double of 64, and pointers of either",
             unit->path);
    return machine;
}

// Files may differ in the sign of their chars, which `read_type` allows for.
void require_same_machine(Context *context, const Unit *first, const Unit *other) {
    Machine x = first->machine, y = other->machine;
    if (x.pointer_size != y.pointer_size || x.long_size != y.long_size ||
        x.long_double_size != y.long_double_size || x.long_double_digits != y.long_double_digits)
        fail(context, (Location){0},
             "'%s' and '%s' are compiled for different machines; name the files of one",
             first->path, other->path);
}
