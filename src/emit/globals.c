// globals.c: defines the globals that output carries, with their initial contents.
#include "emit/dialect.h"
#include "emit/helpers.h"
#include "emit/symbols.h"

static const char *spell_initializer(CUnit *unit, const Type *type, const Initializer *initializer);

static const Expression *offset_by(CUnit *unit, const Expression *address, int64_t bytes) {
    if (bytes == 0)
        return address;
    int64_t size = type_size(address->type->element);
    if (size == 0 || bytes % size != 0) {
        const Type *byte_pointer = type_pointer(unit->types, type_basic(unit->types, TYPE_CHAR));
        address = make_cast(unit, pointer_like(unit->types, byte_pointer, address->type), address);
        size = 1;
    }
    Value *index = ir_integer(unit->module, type_basic(unit->types, TYPE_OFFSET), bytes / size);
    return make_subscript(unit, address, make_plain_number(unit, index));
}

static const Expression *initial_address(CUnit *unit, const Type *type,
                                         const Initializer *initializer) {
    const Expression *address = symbol_address(unit, initializer->value);
    int64_t offset = initializer->offset;
    while (address->type->element->kind == TYPE_ARRAY &&
           (offset || address->type->plain != type->plain)) {
        address = make_decay(unit, make_dereference(unit, address));
        int64_t size = type_size(address->type->element);
        int64_t whole = size ? offset - offset % size : 0;
        address = offset_by(unit, address, whole);
        offset -= whole;
    }
    address = offset_by(unit, address, offset);
    return is_pointer(type) ? make_assignable(unit, type, address) : make_cast(unit, type, address);
}

static const char *spell_scalar(CUnit *unit, const Type *type, const Initializer *initializer) {
    const Value *value = initializer->value;
    if (!value)
        return "0";
    if (ir_is_address(value))
        return initial_address(unit, type, initializer)->text;
    return make_assignable(unit, type, make_plain_number(unit, value))->text;
}

static const char *braced(CUnit *unit, StringList parts) {
    return parts.count ? format(unit->context, "{%s}", layout_list(unit->context, parts))
                       : words_of(unit)->zeroed_aggregate;
}

static void add_member_initializers(CUnit *unit, StringList *members, const Record *record,
                                    const Initializer *initializer) {
    for (int i = 0; i < record->fields.count; i++) {
        const Field *field = record->fields.items[i];
        const Initializer *part = initializer_part(initializer, i);
        if (part && is_anonymous_member(field)) {
            add_member_initializers(unit, members, field->declared->record, part);
        } else if (part && field->name) {
            const char *value = spell_initializer(unit, field_type(unit, field), part);
            PUSH(unit->context, *members,
                 format(unit->context, ".%s = %s", spell_field(unit, field), value));
        }
    }
}

// C++ takes a designator only for the member of a union that is set.
static void add_members_in_order(CUnit *unit, StringList *members, const Record *record,
                                 const Initializer *initializer) {
    for (int i = 0; i < record->fields.count; i++) {
        const Field *field = record->fields.items[i];
        if ((!field->name && field->is_bit_field) || !type_size(field->declared))
            continue;
        const char *value =
            spell_initializer(unit, field_type(unit, field), initializer_part(initializer, i));
        PUSH(unit->context, *members, value);
    }
}

// How many characters the array has before a final zero, or -1 if it is not printable text.
static int text_length(const Type *type, const Initializer *initializer) {
    if (type->kind != TYPE_ARRAY || type->element->kind != TYPE_CHAR)
        return -1;
    int length = 0;
    for (int i = 0; i < initializer->parts.count; i++) {
        const Initializer *part = initializer_part(initializer, i);
        if (!part || !part->value || ir_is_integer(part->value, 0))
            continue;
        if (i > length++ || (part->value->integer < ' ' && part->value->integer != '\n'))
            return -1;
    }
    return length < type->length ? length : -1;
}

static const char *spell_sequence(CUnit *unit, const Type *type, const Initializer *initializer) {
    int length = text_length(type, initializer);
    if (length >= 0)
        return spell_string(unit, initializer, length);
    StringList parts = {0};
    int count = type->kind == TYPE_COMPLEX ? 2 : initializer->parts.count;
    bool skips = is_aggregate(type->element) && !is_cplusplus(unit);
    for (int i = 0; i < count; i++) {
        const Initializer *part = initializer_part(initializer, i);
        if (!part && skips)
            continue;
        const char *text = spell_initializer(unit, type->element, part);
        if (i > 0 && !initializer_part(initializer, i - 1) && skips)
            text = format(unit->context, "[%d] = %s", i, text);
        PUSH(unit->context, parts, text);
    }
    if (type->kind != TYPE_COMPLEX)
        return braced(unit, parts);
    const char *element = spell_type(unit, type->element->plain);
    return format(unit->context, "__builtin_complex(" OPEN "(%s)%s," BREAK "(%s)%s" CLOSE ")",
                  element, parts.items[0], element, parts.items[1]);
}

static const char *spell_initializer(CUnit *unit, const Type *type,
                                     const Initializer *initializer) {
    if (!initializer)
        return is_aggregate(type) ? words_of(unit)->zeroed_aggregate : "0";
    if (is_sequence(type))
        return spell_sequence(unit, type, initializer);
    if (type->kind != TYPE_RECORD)
        return spell_scalar(unit, type, initializer);
    StringList members = {0};
    if (is_cplusplus(unit) && !type->record->is_union)
        add_members_in_order(unit, &members, type->record, initializer);
    else
        add_member_initializers(unit, &members, type->record, initializer);
    return braced(unit, members);
}

void define_global(CUnit *unit, CSymbol *symbol) {
    const Global *global = symbol->address->global;
    require_complete(unit, symbol->type);
    if (global->setup)
        use_symbol(unit, global->setup->address);
    bool is_static = global->linkage == LINKAGE_INTERNAL;
    const char *mark = is_static && global->is_shadow
                           ? format(unit->context, "%s ", use_helper(unit, "ADC_SHADOW", NULL))
                           : "";
    const char *head =
        format(unit->context, "%s%s%s%s", mark, is_static ? words_of(unit)->constant_data : "",
               global->is_thread_local ? "_Thread_local " : "",
               spell_declaration(unit, symbol->type, symbol->name));
    const char *tentative = format(unit->context, "%s;", head);
    symbol->declaration = symbol->definition = laid_out(unit->context, tentative);
    if (!global->initializer && unit->dialect == DIALECT_C)
        return;
    const char *value = spell_initializer(unit, symbol->type, global->initializer);
    symbol->definition =
        laid_out(unit->context, format(unit->context, "%s =" BREAK "%s;", head, value));
}
