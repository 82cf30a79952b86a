// records.c: declares and defines structs and unions, with the layout that the user's have.
//
// A record with a tag is only declared until something needs its contents. One without is defined
// when first named, which cannot recur, since the user's own definitions were in a valid order.
#include "emit/dialect.h"
#include "emit/types.h"
#include "support/hash.h"

struct OutputRecord {
    const Record *record;
    const char *tagged;       // `struct tag`, or null.
    const char *typedef_name; // May be null too, but not both.
    bool is_declared, is_defined;
    UT_hash_handle hh;
};

static const char *keyword(const Record *record) { return record->is_union ? "union" : "struct"; }

static bool is_included(const CUnit *unit, const Record *record) {
    return record->header && (record->header->is_system || unit->declaring) &&
           (record->tag || record->typedef_name) && unit->dialect == DIALECT_C;
}

// A header cannot rely on the text that the source file takes in.
bool is_embedded(const CUnit *unit, const Record *record) {
    return unit->embedded && (record->embedded_name || record->embedded_object);
}

static bool is_defined_elsewhere(const CUnit *unit, const Record *record) {
    return is_included(unit, record) || is_embedded(unit, record);
}

// Output and its header both define it, so each definition gives way to an earlier one.
static bool is_public(const CUnit *unit, const Record *record) {
    if (!record->is_generated)
        return false;
    FOR_EACH (Function *const, function, unit->module->functions) {
        const Type *result = (*function)->linkage == LINKAGE_EXPORTED && (*function)->signature
                                 ? (*function)->signature->element
                                 : NULL;
        if (result && is_pointer(result) && result->element->record == record)
            return true;
    }
    return false;
}

static bool is_tag_taken(CUnit *unit, const char *tag) {
    return string_map_find(unit->tags, tag) ||
           (unit->embedded ? names_is_reserved : names_is_unusable)(&unit->names, tag) ||
           is_word_in(tag, "adc_block adc_garbage timespec timeval tm");
}

static const char *claim_tag(CUnit *unit, const char *wish) {
    const char *stem = identifier_from(unit->context, wish);
    if (!is_tag_taken(unit, stem))
        return stem;
    int *number = string_map_find(unit->tag_numbers, stem);
    if (!number) {
        number = NEW(unit->context, int);
        *number = 1;
        string_map_set(unit->context, &unit->tag_numbers, stem, number);
    }
    const char *tag = NULL;
    do
        tag = format(unit->context, "%s_%d", stem, ++*number);
    while (is_tag_taken(unit, tag));
    return tag;
}

static _Noreturn void fail_without_header(CUnit *unit, const Record *record) {
    const char *name = record->typedef_name;
    if (!name)
        name = format(unit->context, "%s %s", keyword(record), record->tag ? record->tag : "{...}");
    fail(unit->context, unit->declaring->location,
         "cannot write a header for '%s': it needs the definition of '%s', which is in no header; "
         "move that definition to a header, or leave out --header",
         unit->declaring->name, name);
}

// Names a record that the user's text defines. One with no name is spelled with __typeof__, where a
// comma operator drops the object's qualifiers.
static void name_embedded_record(CUnit *unit, OutputRecord *entry) {
    const Record *record = entry->record;
    const char *name = record->embedded_name;
    entry->is_declared = entry->is_defined = true;
    if (name && strchr(name, ' ')) {
        entry->tagged = name;
    } else if (name && !names_is_local(&unit->names, name)) {
        names_claim_exactly(&unit->names, name);
        entry->typedef_name = name;
    } else {
        entry->typedef_name = names_claim_global(&unit->names, name ? name : "unnamed");
        if (!name)
            name = format(unit->context, "__typeof__((void)0, %s)", record->embedded_object);
        text_format(&unit->type_definitions, "typedef %s %s;\n", name, entry->typedef_name);
    }
}

// Whether to name the record by its typedef, since its tag is a detail of one library's header, as
// `struct _IO_FILE` is.
static bool is_known_by_typedef(const Record *record) {
    return record->header->is_system && record->typedef_name &&
           (record->tag[0] == '_' || strcmp(record->tag, record->typedef_name) == 0 ||
            record->has_private_tag) &&
           record->typedef_name[0] != '_';
}

static void name_record(CUnit *unit, OutputRecord *entry) {
    const Record *record = entry->record;
    const char *tag = record->tag;
    if (is_included(unit, record)) {
        unit_include_header(unit, record->header);
        entry->typedef_name = tag && !is_known_by_typedef(record) ? NULL : record->typedef_name;
        entry->is_declared = entry->is_defined = true;
    } else if (unit->declaring) {
        if (!tag)
            fail_without_header(unit, record);
    } else {
        if (record->typedef_name)
            entry->typedef_name = names_claim_global(&unit->names, record->typedef_name);
        if ((tag || !record->typedef_name) && !is_public(unit, record))
            tag = claim_tag(unit, tag ? tag : "unnamed");
        // In C++ a tag is a type's name.
        if (is_cplusplus(unit) && tag &&
            (!entry->typedef_name || strcmp(tag, entry->typedef_name) != 0))
            tag = names_claim_global(&unit->names, tag);
    }
    if (tag)
        entry->tagged = format(unit->context, "%s %s", keyword(record), tag);
}

static OutputRecord *find_record(CUnit *unit, const Record *record) {
    Context *context = unit->context;
    OutputRecord *entry = NULL;
    HASH_FIND_PTR(unit->records, &record, entry);
    if (!entry) {
        entry = NEW(context, OutputRecord);
        entry->record = record;
        (is_embedded(unit, record) ? name_embedded_record : name_record)(unit, entry);
        HASH_ADD_PTR(unit->records, record, entry);
        if (entry->tagged)
            string_map_set(context, &unit->tags, strchr(entry->tagged, ' ') + 1, entry);
    }
    return entry;
}

static const char *name_of(const OutputRecord *entry) {
    return entry->typedef_name ? entry->typedef_name : entry->tagged;
}

const char *spell_field(CUnit *unit, const Field *field) {
    if (is_defined_elsewhere(unit, field->record) || !names_is_unusable(&unit->names, field->name))
        return identifier_from(unit->context, field->name);
    return format(unit->context, "%s_", field->name);
}

// Output sets up a const member by assigning to it, so its own definitions have none.
const Type *field_type(CUnit *unit, const Field *field) {
    const Type *type = stored_type(unit, flattened(unit->context, unit->types, field->declared));
    if (is_defined_elsewhere(unit, field->record) || !(qualifiers_of(type) & QUALIFIER_CONST))
        return type;
    return unqualified(unit->types, type);
}

static const char *spell_attributes(CUnit *unit, const Record *record) {
    int natural = 1;
    FOR_EACH (Field *, field, record->fields) {
        int alignment =
            (*field)->name || !(*field)->is_bit_field ? type_alignment((*field)->declared) : 1;
        if (record->packing && alignment > record->packing)
            alignment = record->packing;
        alignment = (*field)->alignment > alignment ? (*field)->alignment : alignment;
        natural = alignment > natural ? alignment : natural;
    }
    const char *packed = record->packing == 1 ? " __attribute__((packed))" : "";
    if (record->alignment <= natural)
        return packed;
    return format(unit->context, "%s __attribute__((aligned(%d)))", packed, record->alignment);
}

static const char *spell_member(CUnit *unit, const Field *field) {
    const Type *type = field_type(unit, field);
    require_complete(unit, type);
    const char *member = spell_declaration(unit, type, field->name ? spell_field(unit, field) : "");
    if (field->is_bit_field)
        return format(unit->context, "%s : %d;", member, field->bit_width);
    if (field->alignment >= type_alignment(type) && unit->dialect != DIALECT_C)
        return format(unit->context, "%s __attribute__((aligned(%d)));", member, field->alignment);
    if (field->alignment >= type_alignment(type))
        return format(unit->context, "_Alignas(%d) %s;", field->alignment, member);
    if (field->alignment)
        return format(unit->context, "%s __attribute__((packed, aligned(%d)));", member,
                      field->alignment);
    return format(unit->context, "%s;", member);
}

static void write_members(CUnit *unit, Text *out, const Record *record, int depth) {
    for (int i = 0; i < record->fields.count; i++) {
        const Field *field = record->fields.items[i];
        if (!is_anonymous_member(field)) {
            layout_line(out, depth, spell_member(unit, field));
            continue;
        }
        const Record *inner = field->declared->record;
        layout_format(out, depth, "%s {", keyword(inner));
        write_members(unit, out, inner, depth + 1);
        layout_format(out, depth, "}%s;", spell_attributes(unit, inner));
    }
}

static void define_record(CUnit *unit, OutputRecord *entry) {
    const Record *record = entry->record;
    entry->is_defined = true;
    Text members = {.context = unit->context};
    write_members(unit, &members, record, 1);

    Text *out = &unit->type_definitions;
    bool is_typedef = entry->typedef_name && !entry->is_declared;
    entry->is_declared = true;
    start_paragraph(out);
    if (is_public(unit, record))
        text_format(out, "#ifndef ADC_HAS_%s\n#define ADC_HAS_%s\n", record->tag, record->tag);
    if (record->packing > 1)
        text_format(out, "#pragma pack(push, %d)\n", record->packing);
    text_format(out, "%s%s {\n%s}%s%s%s;\n", is_typedef ? "typedef " : "",
                entry->tagged ? entry->tagged : keyword(record), text_string(&members),
                spell_attributes(unit, record), is_typedef ? " " : "",
                is_typedef ? entry->typedef_name : "");
    if (record->packing > 1)
        text_append(out, "#pragma pack(pop)\n");
    if (is_public(unit, record))
        text_append(out, "#endif\n");
    if (!record->is_generated)
        write_assertion(
            unit, out,
            format(unit->context, "sizeof(%s) == %lld", name_of(entry), (long long)record->size),
            format(unit->context, "%s has the size that adc saw", name_of(entry)));
    text_append(out, "\n");
}

static void declare_record(CUnit *unit, OutputRecord *entry) {
    entry->is_declared = true;
    if (entry->typedef_name)
        text_format(&unit->type_definitions, "typedef %s %s;\n", entry->tagged,
                    entry->typedef_name);
    else
        text_format(&unit->type_definitions, "%s;\n", entry->tagged);
}

const char *spell_record(CUnit *unit, const Record *record) {
    OutputRecord *entry = find_record(unit, record);
    if (!entry->tagged && !entry->is_defined)
        define_record(unit, entry);
    else if (entry->tagged && !entry->is_declared)
        declare_record(unit, entry);
    return name_of(entry);
}

void require_complete(CUnit *unit, const Type *type) {
    while (is_sequence(type))
        type = type->element;
    if (type->kind != TYPE_RECORD || !type->record->is_complete)
        return;
    if (unit->declaring && type->header)
        return;
    OutputRecord *entry = find_record(unit, type->record);
    if (entry->is_defined)
        return;
    if (unit->declaring && !is_public(unit, type->record))
        fail_without_header(unit, type->record);
    define_record(unit, entry);
}
