// types.c: writes C's declarators, inside out.
#include "emit/types.h"

#include "emit/dialect.h"
#include "emit/helpers.h"
#include "emit/vector_sizes.h"

#include <string.h>

static const char *spell_qualifiers(const CUnit *unit, unsigned qualifiers) {
    // A header is for C++ too.
    const char *restrict_word = unit->declaring ? "__restrict " : words_of(unit)->restrict_word;
    static const char *const spaces[QUALIFIER_SPACES + 1] = {[0] = "",
                                                             [QUALIFIER_GLOBAL] = "__global ",
                                                             [QUALIFIER_LOCAL] = "__local ",
                                                             [QUALIFIER_CONSTANT] = "__constant "};
    const char *space = spaces[qualifiers & QUALIFIER_SPACES];
    return format(unit->context, "%s%s%s%s", space, qualifiers & QUALIFIER_CONST ? "const " : "",
                  qualifiers & QUALIFIER_VOLATILE ? "volatile " : "",
                  qualifiers & QUALIFIER_RESTRICT ? restrict_word : "");
}

static const char *with_specifier(CUnit *unit, unsigned qualifiers, const char *specifier,
                                  const char *declarator) {
    bool needs_space = *declarator && *declarator != '[' && specifier[strlen(specifier) - 1] != '*';
    return format(unit->context, "%s%s%s%s", spell_qualifiers(unit, qualifiers), specifier,
                  needs_space ? " " : "", declarator);
}

// They are classes, which a header for C declares as structs that are passed in the same way.
static const char *spell_cuda_half(CUnit *unit, TypeKind kind) {
    const char *name = kind == TYPE_HALF ? "__half" : "__nv_bfloat16";
    const char *header = kind == TYPE_HALF ? "<cuda_fp16.h>" : "<cuda_bf16.h>";
    if (unit->dialect == DIALECT_CUDA) {
        unit_include(unit, header);
        return name;
    }
    const char *guard = kind == TYPE_HALF ? "ADC_HAS_HALF" : "ADC_HAS_BFLOAT16";
    if (!strstr(text_string(&unit->type_definitions), guard))
        text_format(&unit->type_definitions,
                    "#ifdef __cplusplus\n#include %s\n#elif !defined(%s)\n#define %s\n"
                    "typedef struct {\n    unsigned short bits;\n} %s;\n#endif\n",
                    header, guard, guard, name);
    return name;
}

static const char *spell_basic(CUnit *unit, TypeKind kind) {
    if (unit->has_no_includes)
        return type_basic_spelling(kind);
    switch (kind) {
    case TYPE_BOOL:
        unit_include(unit, "<stdbool.h>");
        return "bool";
    case TYPE_BFLOAT:
    case TYPE_HALF:
        if (unit->module->target.dialect == DIALECT_CUDA)
            return spell_cuda_half(unit, kind);
        break;
    case TYPE_LONG_DOUBLE:
        return is_on_device(unit) ? use_helper(unit, "adc_long_double", NULL) : "long double";
    case TYPE_LONG_LONG:
        return is_opencl(unit) ? "long" : "long long";
    case TYPE_UNSIGNED_LONG_LONG:
        return is_opencl(unit) ? "ulong" : "unsigned long long";
    case TYPE_CHAR:
        return is_opencl(unit) && !machine_of(unit->types)->is_char_signed ? "uchar" : "char";
    case TYPE_LONG:
        unit->assumptions |= ASSUMES_LONG_OFFSETS;
        break;
    case TYPE_UNSIGNED_LONG:
        if (unit->declaring || is_opencl(unit) || !machine_of(unit->types)->has_long_sizes)
            return is_opencl(unit) ? "ulong" : "unsigned long";
        unit_include(unit, "<stddef.h>");
        return "size_t";
    case TYPE_TAPE:
        if (unit->module->is_freestanding)
            return format(unit->context, "%s *", use_helper(unit, "adc_stack_tape", NULL));
        use_helper(unit, "adc_tape", NULL);
        break;
    default:
        break;
    }
    return type_basic_spelling(kind);
}

static const char *spell_vector(CUnit *unit, const Type *type, const char *declarator) {
    return format(unit->context, "%s __attribute__((vector_size(%lld)))%s%s",
                  spell_type(unit, type->element), (long long)type_size(type),
                  *declarator ? " " : "", declarator);
}

static const char *spell_named(CUnit *unit, const Type *named, const char *name) {
    return named->kind == TYPE_VECTOR && !named->name ? spell_vector(unit, named, name)
                                                      : spell_declaration(unit, named, name);
}

static const char *define_typedef(CUnit *unit, const char *wish, const Type *named) {
    FOR_EACH (Typedef, known, unit->typedefs)
        if (strcmp(known->wish, wish) == 0 && is_same_type(known->named, named))
            return known->name;
    Typedef entry = {wish, names_claim_global(&unit->names, wish), named};
    PUSH(unit->context, unit->typedefs, entry);
    if (is_lanes(named))
        define_lanes_type(unit, named, entry.name);
    else
        layout_format(&unit->type_definitions, 0, "typedef %s;",
                      spell_named(unit, named, entry.name));
    return entry.name;
}

static bool is_first_name_of_record(const Type *type) {
    return type->kind == TYPE_RECORD && !type->named->name && type->record->typedef_name &&
           strcmp(type->record->typedef_name, type->name) == 0;
}

static const char *embedded_typedef(CUnit *unit, const Type *type) {
    FOR_EACH (const Typedef, known, unit->embedded->typedefs) {
        if (strcmp(known->wish, type->name) != 0 || !is_same_type(known->named, type->named) ||
            names_is_local(&unit->names, known->name))
            continue;
        names_claim_exactly(&unit->names, known->name);
        return known->name;
    }
    return NULL;
}

// Null if output should spell what the typedef or enum names instead.
static const char *spell_name(CUnit *unit, const Type *type) {
    const Header *header = type->header;
    if (header && header->include && (header->is_system || unit->declaring)) {
        bool is_private = header->is_system && strncmp(type->name, "__", 2) == 0;
        if (is_private || is_opencl(unit) ||
            (!unit->declaring && names_is_local(&unit->names, type->name)))
            return NULL;
        if (strcmp(type->name, "size_t") == 0)
            unit_include(unit, "<stddef.h>");
        else
            unit_include_header(unit, header);
        names_claim_exactly(&unit->names, type->name);
        return type->name;
    }
    if (unit->embedded)
        return embedded_typedef(unit, type);
    bool is_enum = strchr(type->name, ' ') != NULL;
    if (unit->declaring || is_enum || is_first_name_of_record(type) ||
        names_is_reserved(&unit->names, type->name))
        return NULL;
    return define_typedef(unit, type->name, type->named);
}

static const char *spell_pointer(CUnit *unit, const Type *type, const char *declarator) {
    const char *star =
        format(unit->context, "*%s%s", spell_qualifiers(unit, type->qualifiers), declarator);
    int length = (int)strlen(star);
    star = format(unit->context, "%.*s", length - (star[length - 1] == ' '), star);
    return spell_declaration(unit, type->element, star);
}

// A suffix binds tighter than a star.
static const char *with_suffix(CUnit *unit, const char *declarator, const char *suffix) {
    return format(unit->context, *declarator == '*' ? "(%s)%s" : "%s%s", declarator, suffix);
}

static const char *spell_array(CUnit *unit, const Type *type, const char *declarator) {
    const char *length = type->length_text ? type->length_text : "";
    if (type->length != UNKNOWN_LENGTH)
        length = format(unit->context, "%lld", (long long)type->length);
    require_complete(unit, type->element);
    return spell_declaration(unit, element_of(unit->types, type),
                             with_suffix(unit, declarator, format(unit->context, "[%s]", length)));
}

static const char *spell_specifier(CUnit *unit, const Type *type) {
    switch (type->kind) {
    case TYPE_RECORD:
        return spell_record(unit, type->record);
    case TYPE_COMPLEX:
        return format(unit->context, "%s _Complex", spell_type(unit, type->element->plain));
    case TYPE_LANES:
        return define_typedef(unit, lanes_name(unit, type), type->plain);
    case TYPE_VECTOR:
        if (unit->declaring)
            return spell_vector(unit, type, "");
        return define_typedef(unit,
                              format(unit->context, "%s_x%d",
                                     type_basic_spelling(type->element->kind), (int)type->length),
                              type->plain);
    default:
        return spell_basic(unit, type->kind);
    }
}

const char *spell_declaration(CUnit *unit, const Type *type, const char *declarator) {
    if (type->name) {
        const char *name = spell_name(unit, type);
        if (name)
            return with_specifier(unit, type->qualifiers & ~type->named->qualifiers, name,
                                  declarator);
        return spell_declaration(unit, type_qualified(unit->types, type->named, type->qualifiers),
                                 declarator);
    }
    if (is_library_handle(type) && !type->element->qualifiers) {
        const LibraryName *handle = type->element->record->handle;
        unit_include(unit, handle->include);
        return with_specifier(unit, type->qualifiers, handle->name, declarator);
    }
    switch (type->kind) {
    case TYPE_POINTER:
        return spell_pointer(unit, type, declarator);
    case TYPE_ARRAY:
        return spell_array(unit, type, declarator);
    case TYPE_FUNCTION:
        return spell_function(unit, declarator, type, NULL);
    default:
        return with_specifier(unit, type->qualifiers, spell_specifier(unit, type), declarator);
    }
}

const char *spell_type(CUnit *unit, const Type *type) { return spell_declaration(unit, type, ""); }

static const char *spell_parameters(CUnit *unit, const Type *signature, const StringList *names) {
    if (!signature->parameters.count)
        return signature->is_variadic ? "()" : "(void)";
    StringList parameters = {0};
    for (int i = 0; i < signature->parameters.count; i++) {
        const Type *type = signature->parameters.items[i];
        const char *parameter = spell_declaration(unit, type, names ? names->items[i] : "");
        PUSH(unit->context, parameters, parameter);
    }
    if (signature->is_variadic)
        PUSH(unit->context, parameters, "...");
    return format(unit->context, "(%s)", layout_list(unit->context, parameters));
}

const char *spell_function(CUnit *unit, const char *name, const Type *signature,
                           const StringList *names) {
    const char *declarator = with_suffix(unit, name, spell_parameters(unit, signature, names));
    return spell_declaration(unit, unqualified(unit->types, signature->element), declarator);
}
