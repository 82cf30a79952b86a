// index_type.c: finds the integer type that an option spells.
#include "frontend/index_type.h"

#include <string.h>

static const Type *basic_integer(TypeTable *types, const char *spelling) {
    for (TypeKind kind = TYPE_SIGNED_CHAR; kind <= TYPE_UNSIGNED_LONG_LONG; kind++) {
        const char *name = type_basic_spelling(kind);
        if (has_prefix(spelling, name) &&
            (!spelling[strlen(name)] || strcmp(spelling + strlen(name), " int") == 0))
            return type_basic(types, kind);
    }
    if (strcmp(spelling, "size_t") == 0)
        return type_stddef(types, TYPE_SIZE);
    return strcmp(spelling, "ptrdiff_t") == 0 ? type_stddef(types, TYPE_OFFSET) : NULL;
}

// Among the kinds, each unsigned type follows its signed one.
static const Type *sized_integer(Context *context, TypeTable *types, const char *spelling) {
    static const Header header = {"<stdint.h>", .is_system = true};
    bool is_unsigned = *spelling == 'u';
    for (int size = 1; size <= 8; size *= 2) {
        const Type *type =
            size == 8 ? type_basic(types, TYPE_INT64) : type_signed_integer(types, size);
        if (strcmp(spelling + is_unsigned, format(context, "int%d_t", 8 * size)) == 0)
            return type_named(types, spelling, type_basic(types, type->kind + is_unsigned),
                              &header);
    }
    return NULL;
}

static const Type *declared_type(SourceProgram *program, const char *spelling) {
    FOR_EACH (Unit *const, unit, program->units)
        FOR_EACH (const CXCursor, declaration, (*unit)->declarations)
            if (declaration->kind == CXCursor_TypedefDecl &&
                strcmp(cursor_name(program->context, *declaration), spelling) == 0)
                return read_type(&program->types, clang_getCursorType(*declaration));
    return NULL;
}

const Type *read_index_type(SourceProgram *program, const char *spelling) {
    TypeTable *types = program->module->types;
    const Type *type = basic_integer(types, spelling);
    type = type ? type : declared_type(program, spelling);
    type = type ? type : sized_integer(program->context, types, spelling);
    if (!type || !is_integer(type->plain) || type->kind == TYPE_BOOL || type->qualifiers)
        fail(program->context, (Location){0},
             "--index-type: '%s' is no integer type; give one such as long or int64_t, or a "
             "typedef that the source sees",
             spelling);
    return type;
}
