// types.c: describes types and the layout of structs. A struct is an index, as it may be recursive.
#include "driver/manifest/writer.h"

#include "emit/emit.h"

static const char *kind_name(const Type *type) {
    if (type->kind == TYPE_BOOL)
        return "bool";
    if (is_integer(type))
        return is_signed(type) ? "int" : "uint";
    if (is_float(type))
        return type->kind == TYPE_BFLOAT ? "bfloat" : "float";
    if (is_sequence(type))
        return "array";
    if (type->kind == TYPE_RECORD)
        return "struct";
    if (type->kind == TYPE_FUNCTION)
        return "function";
    return is_pointer(type) ? "pointer" : "void";
}

static int record_index(ManifestWriter *writer, const Record *record) {
    for (int i = 0; i < writer->records.count; i++)
        if (writer->records.items[i] == record)
            return i;
    PUSH(writer->context, writer->records, record);
    return writer->records.count - 1;
}

static void put_length(JsonPlace place, const Type *type) {
    if (type->length_text || type->length == UNKNOWN_LENGTH)
        put_string(place, type->length_text);
    else
        put_integer(place, type->length);
}

void put_type(ManifestWriter *writer, JsonPlace place, const Type *type) {
    JsonPlace object = put_object(place);
    put_string(json_at(object, "c"), describe_type(writer->compilation->module, type));
    put_string(json_at(object, "kind"), kind_name(type));
    put_bool(json_at(object, "const"), is_const_object(type));
    if (is_real_type(type) || is_pointer(type))
        put_integer(json_at(object, "bytes"), type_size(type));
    if (type->kind == TYPE_RECORD)
        put_integer(json_at(object, "struct"), record_index(writer, type->record));
    if (is_sequence(type))
        put_length(json_at(object, "length"), type);
    if (is_sequence(type) || is_pointer(type))
        put_type(writer, json_at(object, "element"), type->element);
}

static void put_field(ManifestWriter *writer, JsonPlace place, const Field *field) {
    JsonPlace object = put_object(place);
    put_string(json_at(object, "name"), field->name);
    put_integer(json_at(object, "offset"), field->offset);
    if (field->is_bit_field)
        put_integer(json_at(object, "bits"), field->bit_width);
    put_type(writer, json_at(object, "type"), field->declared);
}

static void put_record(ManifestWriter *writer, JsonPlace place, const Record *record) {
    JsonPlace object = put_object(place);
    put_string(json_at(object, "name"), record_spelling(writer->context, record));
    put_bool(json_at(object, "union"), record->is_union);
    if (!record->is_complete)
        return;
    put_integer(json_at(object, "bytes"), record->size);
    put_integer(json_at(object, "alignment"), record->alignment);
    JsonPlace members = put_array(json_at(object, "members"));
    FOR_EACH (Field *const, field, record->fields)
        put_field(writer, members, *field);
}

void put_records(ManifestWriter *writer, JsonPlace place) {
    JsonPlace array = put_array(place);
    for (int i = 0; i < writer->records.count; i++) // Members may add to the list.
        put_record(writer, array, writer->records.items[i]);
}
