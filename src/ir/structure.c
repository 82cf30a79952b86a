// structure.c: writes functions out as words.
//
// Values, labels, the functions themselves and generated structs are numbered in the order in which
// they are met. Each list starts with its length and each choice with a tag, so a key can be read
// in one way only.
#include "ir/structure.h"

typedef enum { BY_ADDRESS, BY_NUMBER, BY_CONTENTS } Reference;

typedef struct {
    Context *context;
    MemoKey *key;
    const PointerMap *known_records;
    PointerMap *numbers;
    uint64_t count;
    int depth; // Of the structs that are being written.
} KeyWriter;

static void write_word(const KeyWriter *writer, uint64_t word) {
    PUSH(writer->context, *writer->key, word);
}

static void write_address(const KeyWriter *writer, const void *object) {
    write_word(writer, BY_ADDRESS);
    write_word(writer, (uintptr_t)object);
}

// Returns whether the object is met for the first time.
static bool write_number(KeyWriter *writer, const void *object) {
    const uint64_t *known = pointer_map_find(writer->numbers, object);
    if (!known) {
        uint64_t *number = NEW(writer->context, uint64_t);
        *number = ++writer->count;
        pointer_map_set(writer->context, &writer->numbers, object, number);
    }
    write_word(writer, (known ? *known : 0) << 2 | BY_NUMBER);
    return !known;
}

// ---- Types ----

// Records may chain through a whole call graph. An address only costs the chance of a match.
static bool goes_by_layout(const KeyWriter *writer, const Record *record) {
    enum { DEEPEST = 8 };
    return record->is_generated && writer->depth < DEEPEST &&
           !pointer_map_find(writer->known_records, record);
}

static bool leads_to_layout(const KeyWriter *writer, const Type *type) {
    while (is_pointer(type) || is_sequence(type))
        type = type->element;
    return type->kind == TYPE_RECORD && goes_by_layout(writer, type->record);
}

static void write_type(KeyWriter *writer, const Type *type);

static void write_record(KeyWriter *writer, const Record *record) {
    if (!write_number(writer, record))
        return;
    write_word(writer, record->is_union);
    write_word(writer, (uint64_t)record->size);
    write_word(writer, (uint64_t)record->alignment);
    write_word(writer, (uint64_t)record->fields.count);
    writer->depth++;
    FOR_EACH (Field *const, field, record->fields) {
        write_word(writer, (uint64_t)(*field)->offset);
        write_type(writer, (*field)->declared);
    }
    writer->depth--;
}

// Only plain types are interned, so a declared one is written level by level.
static void write_type(KeyWriter *writer, const Type *type) {
    bool has_layout = type && leads_to_layout(writer, type);
    if (!type || (type == type->plain && !has_layout)) {
        write_address(writer, type);
        return;
    }
    write_word(writer, BY_CONTENTS);
    write_word(writer, type->kind);
    write_word(writer, type->qualifiers);
    write_word(writer, (uint64_t)type->length);
    if (is_pointer(type) || is_sequence(type))
        write_type(writer, type->element);
    else if (has_layout)
        write_record(writer, type->record);
    else
        write_address(writer, type->plain);
}

// ---- Values ----

static void write_function_name(KeyWriter *writer, const Function *function) {
    if (pointer_map_find(writer->numbers, function))
        write_number(writer, function);
    else
        write_address(writer, function);
}

// A transform makes a new literal for each message that it writes.
static void write_global(const KeyWriter *writer, const Global *global) {
    if (!global->is_literal || !global->initializer) {
        write_address(writer, global);
        return;
    }
    write_word(writer, BY_CONTENTS);
    write_word(writer, (uint64_t)global->initializer->parts.count);
    FOR_EACH (Initializer *const, part, global->initializer->parts)
        write_word(writer, *part ? (uintptr_t)(*part)->value : 0);
}

static void write_operand(KeyWriter *writer, const Value *value) {
    if (!ir_is_constant(value)) {
        write_number(writer, value);
        return;
    }
    write_word(writer, (uint64_t)value->kind << 2 | BY_CONTENTS);
    write_type(writer, value->type);
    if (value->kind == VALUE_FUNCTION) {
        write_function_name(writer, value->function);
    } else if (value->kind == VALUE_GLOBAL) {
        write_global(writer, value->global);
    } else if (value->kind == VALUE_INTEGER) {
        write_word(writer, (uint64_t)value->integer);
        write_address(writer, value->library_name);
    } else if (value->kind == VALUE_FLOAT) {
        write_address(writer, value);
    }
}

static void write_definitions(KeyWriter *writer, ValueList values) {
    write_word(writer, (uint64_t)values.count);
    FOR_EACH (Value *const, value, values) {
        write_number(writer, *value);
        write_type(writer, (*value)->type);
        if ((*value)->kind == VALUE_ARGUMENT)
            write_type(writer, (*value)->declared);
    }
}

// ---- Ops ----

// The struct that it belongs to is in the type of the op's operand.
static void write_field(const KeyWriter *writer, const Field *field) {
    if (goes_by_layout(writer, field->record))
        write_word(writer, (uint64_t)field->offset << 2 | BY_CONTENTS);
    else
        write_address(writer, field);
}

static void write_region(KeyWriter *writer, const Region *region);

static void write_op(KeyWriter *writer, const Op *op) {
    ConstOpList labels = op_scratch(op);
    write_word(writer, (uint64_t)op->flags << 32 | (uint64_t)op->code << 16 |
                           (uint64_t)op->provenance << 8 | (uint64_t)op->region_count << 1 |
                           (op->field != NULL));
    write_word(writer, (uint64_t)op->operands.count << 32 | (uint64_t)labels.count);
    FOR_EACH (Use *const, use, op->operands)
        write_operand(writer, (*use)->value);
    FOR_EACH (const Op *const, label, labels)
        write_number(writer, *label);
    if (op->field)
        write_field(writer, op->field);
    for (int i = 0; i < op->region_count; i++)
        write_region(writer, op->regions[i]);
    write_definitions(writer, op->results);
}

static void write_region(KeyWriter *writer, const Region *region) {
    write_definitions(writer, region->arguments);
    FOR_EACH_OP (op, region)
        write_op(writer, op);
}

static void write_function(KeyWriter *writer, const Function *function) {
    write_word(writer, function->flags);
    write_word(writer, function->derivation);
    write_address(writer, function->signature);
    write_region(writer, function->body);
}

void append_structure(Context *context, MemoKey *key, FunctionList functions,
                      const PointerMap *known_records) {
    KeyWriter writer = {.context = context, .key = key, .known_records = known_records};
    write_word(&writer, (uint64_t)functions.count);
    FOR_EACH (Function *const, function, functions)
        write_number(&writer, *function);
    FOR_EACH (Function *const, function, functions)
        write_function(&writer, *function);
    pointer_map_discard(&writer.numbers);
}
