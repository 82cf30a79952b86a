// records.c: translates structs and unions, and merges those that several files define alike.
//
// Records merge when their fingerprints match. A fingerprint does not look through pointers, so a
// merged field may point to another Record than a file expects; accesses convert for that.
#include "frontend/clang/types.h"

#include "frontend/clang/own_output.h"
#include "frontend/device/device.h"

#include <limits.h>
#include <string.h>

// The tag that output gives to the record behind va_list, which C has no way to name.
#define ARGUMENT_LIST_TAG "adc_argument_list"

// Gives `struct tag`, or the name of the typedef for a record with no tag, or else "".
static const char *record_name(Context *context, CXCursor declaration) {
    if (clang_Cursor_isAnonymous(declaration))
        return "";
    if (cursor_is_cxx(declaration)) // It spells a type with its scopes, and without the keyword.
        return format(context, "%s %s", declaration.kind == CXCursor_UnionDecl ? "union" : "struct",
                      cursor_name(context, declaration));
    return type_spelling(context, clang_getCursorType(declaration));
}

static bool is_record_declaration(CXCursor cursor) {
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl;
}

void types_add_definitions(TypeReader *reader, const Unit *unit) {
    Context *context = reader->context;
    FOR_EACH (CXCursor, declaration, unit->declarations) {
        if (!is_record_declaration(*declaration) || !clang_isCursorDefinition(*declaration))
            continue;
        const char *name = record_name(context, *declaration);
        if (!string_map_find(reader->definitions, name))
            string_map_set(context, &reader->definitions, name, declaration);
    }
}

// ---- Fingerprints ----

static const char *field_name(Context *context, CXCursor field) {
    const char *name = cursor_name(context, field);
    return *name && !strchr(name, '(') ? name : NULL;
}

static void add_fingerprint(Text *text, CXType type, bool is_by_value) {
    text_format(text, "%d:", type.kind);
    if (is_pointer_or_array(type)) {
        text_format(text, "%lld:", clang_getArraySize(type));
        add_fingerprint(text, referent_type(type), is_by_value && is_array_kind(type));
    } else if (type.kind == CXType_Complex || type.kind == CXType_Vector) {
        add_fingerprint(text, clang_getElementType(type), is_by_value);
    } else if (type.kind == CXType_Record) {
        CXCursor declaration = clang_getTypeDeclaration(type);
        text_format(text, "%d %s{", declaration.kind, record_name(text->context, declaration));
        CursorList fields = is_by_value ? cursor_fields(text->context, type) : (CursorList){0};
        FOR_EACH (CXCursor, field, fields) {
            const char *name = field_name(text->context, *field);
            text_format(text, "%s %lld %d ", name ? name : "",
                        clang_Cursor_getOffsetOfField(*field), clang_getFieldDeclBitWidth(*field));
            add_fingerprint(text, cursor_type(*field), true);
        }
        text_append(text, "}");
    }
    if (is_by_value)
        text_format(text, "%lld/%lld;", clang_Type_getSizeOf(type), clang_Type_getAlignOf(type));
}

// ---- Layout ----

static int limited(int alignment, int packing) {
    return packing && packing < alignment ? packing : alignment;
}

static bool fits_packing(const Record *record, int packing) {
    FOR_EACH (Field *const, field, record->fields) {
        int alignment = limited(type_alignment((*field)->declared), packing);
        if ((*field)->is_bit_field ? (*field)->name && alignment > record->alignment
                                   : (*field)->offset % alignment || alignment > record->alignment)
            return false;
    }
    return true;
}

// libclang gives offsets but not the attributes and pragmas behind them. Finds some that fit.
static void infer_attributes(Record *record) {
    if (!fits_packing(record, 0))
        record->packing = fits_packing(record, record->alignment) ? record->alignment : 1;
    for (int i = 1; i < record->fields.count; i++) {
        const Field *previous = record->fields.items[i - 1];
        Field *field = record->fields.items[i];
        int64_t gap = field->offset - previous->offset - type_size(previous->declared);
        if (!field->is_bit_field && !previous->is_bit_field &&
            gap >= limited(type_alignment(field->declared), record->packing))
            for (field->alignment = 2; field->alignment <= gap;)
                field->alignment *= 2;
    }
}

static void complete_record(TypeReader *reader, Record *record, CXType type) {
    Context *context = reader->context;
    record->size = clang_Type_getSizeOf(type);
    record->alignment = (int)clang_Type_getAlignOf(type);
    record->is_complete = true;
    CursorList members = cursor_fields(context, type);
    FOR_EACH (CXCursor, member, members) {
        Field *field = NEW(context, Field);
        field->name = field_name(context, *member);
        field->declared = read_type(reader, clang_getCursorType(*member));
        field->record = record;
        field->offset = clang_Cursor_getOffsetOfField(*member) / CHAR_BIT;
        field->is_bit_field = clang_Cursor_isBitField(*member);
        field->bit_width = field->is_bit_field ? clang_getFieldDeclBitWidth(*member) : 0;
        PUSH(context, record->fields, field);
    }
    infer_attributes(record);
}

// ---- Records ----

static const Type *new_record(TypeReader *reader, CXCursor declaration) {
    const char *name = record_name(reader->context, declaration);
    const char *space = strchr(name, ' ');
    const Type *type = type_new_record(reader->table, space ? space + 1 : NULL,
                                       declaration.kind == CXCursor_UnionDecl);
    Record *record = type->record;
    record->typedef_name = *name && !space ? name : NULL;
    record->header = type_header(reader, declaration);
    if (record->header == built_in_header(reader->files) && strstr(name, "__va_list")) {
        record->tag = ARGUMENT_LIST_TAG;
        record->header = NULL;
    }
    return type;
}

static bool is_complete(CXType type) { return clang_Type_getSizeOf(type) >= 0; }

// The anonymous type of a member does not count, as it is merged along with the record that holds
// it.
static bool is_unnamed_at_file_scope(CXCursor declaration) {
    CXCursor parent = clang_getCursorSemanticParent(declaration);
    return parent.kind == CXCursor_FunctionDecl ||
           (clang_Cursor_isAnonymous(declaration) && !is_record_declaration(parent));
}

const Type *read_record(TypeReader *reader, CXType type) {
    Context *context = reader->context;
    CXCursor declaration = clang_getTypeDeclaration(type);
    const Type *known = cursor_map_find(&reader->declared, declaration);
    if (known)
        return known;
    if (!is_complete(type)) {
        const CXCursor *elsewhere =
            string_map_find(reader->definitions, record_name(context, declaration));
        if (elsewhere && is_complete(cursor_type(*elsewhere)))
            return read_record(reader, cursor_type(*elsewhere));
    }

    Text key = {.context = context};
    add_fingerprint(&key, cursor_type(declaration), is_complete(type));
    if (reader->keeps_unnamed_apart && is_unnamed_at_file_scope(declaration))
        text_append(&key, take_string(context, clang_getCursorUSR(declaration)));
    const char *helper = helper_defined_by(context, declaration);
    bool is_tape = helper && strcmp(helper, "adc_tape") == 0;
    text_append(&key, is_tape ? "tape" : "");
    const Type *shared = string_map_find(reader->records, key.bytes);
    if (!shared) {
        shared = new_record(reader, declaration);
        shared->record->is_tape = is_tape;
        string_map_set(context, &reader->records, key.bytes, (void *)shared);
    }
    cursor_map_set(context, &reader->declared, declaration, (void *)shared);
    if (is_complete(type) && !shared->record->is_complete)
        complete_record(reader, shared->record, type);
    return shared;
}

const Field *read_field(TypeReader *reader, CXCursor field) {
    const Field *known = cursor_map_find(&reader->declared, field);
    if (known)
        return known;
    CXType owner = cursor_type(clang_getCursorSemanticParent(field));
    const Record *record = read_record(reader, owner)->record;
    CursorList members = cursor_fields(reader->context, owner);
    for (int i = 0; i < members.count; i++)
        cursor_map_set(reader->context, &reader->declared, members.items[i],
                       record->fields.items[i]);
    return cursor_map_find(&reader->declared, field);
}

// Where a va_list is a plain pointer, only its typedef tells.
static bool holds_argument_list(const Type *type) {
    for (const Type *alias = type; alias->name; alias = alias->named)
        if (strcmp(alias->name, "__builtin_va_list") == 0)
            return true;
    if (type->kind == TYPE_ARRAY)
        return holds_argument_list(type->element);
    if (type->kind != TYPE_RECORD)
        return false;
    FOR_EACH (Field *const, field, type->record->fields)
        if (holds_argument_list((*field)->declared))
            return true;
    return type->record->tag && strcmp(type->record->tag, ARGUMENT_LIST_TAG) == 0;
}

bool carries_argument_list(const Type *type) {
    return holds_argument_list(type) || (is_pointer(type) && carries_argument_list(type->element));
}
