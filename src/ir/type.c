// type.c: makes, interns and classifies types.
#include "ir/type.h"

#include "support/hash.h"
#include "support/text.h"

#include <float.h>
#include <limits.h>

typedef enum { BASIC_OTHER, BASIC_SIGNED, BASIC_UNSIGNED, BASIC_PLAIN, BASIC_FLOAT } BasicClass;

typedef struct {
    const char *spelling;
    int size;
    BasicClass basic_class;
    const char *libm_suffix;
} BasicInfo;

static const BasicInfo basic_info[] = {
#define BASIC(id, spelling, size, class, suffix) {spelling, size, BASIC_##class, suffix},
    BASIC_TYPES(BASIC)
#undef BASIC
};

enum { BASIC_COUNT = COUNT_OF(basic_info) };

typedef struct {
    Type type;
    UT_hash_handle hh;
} InternedType;

struct TypeTable {
    Context *context;
    Machine machine;
    Type basic[BASIC_COUNT];
    InternedType *derived;
};

TypeTable *type_table_new(Context *context) {
    TypeTable *types = NEW(context, TypeTable);
    types->context = context;
    types->machine = X86_64_LINUX;
    for (int kind = 0; kind < BASIC_COUNT; kind++)
        types->basic[kind] = (Type){
            .kind = (TypeKind)kind, .plain = &types->basic[kind], .machine = &types->machine};
    return types;
}

const Machine *machine_of(const TypeTable *types) { return &types->machine; }
void set_machine(TypeTable *types, Machine machine) { types->machine = machine; }

static TypeKind offset_kind(const Machine *machine) {
    if (machine->has_long_sizes)
        return TYPE_LONG;
    return machine->pointer_size == 8 ? TYPE_LONG_LONG : TYPE_INT;
}

// Each unsigned type is listed after its signed one.
static TypeKind resolved_kind(const Machine *machine, TypeKind kind) {
    if (kind == TYPE_OFFSET || kind == TYPE_SIZE)
        return offset_kind(machine) + (kind == TYPE_SIZE);
    if (kind == TYPE_INT64 || kind == TYPE_UINT64)
        return (machine->long_size == 8 ? TYPE_LONG : TYPE_LONG_LONG) + (kind == TYPE_UINT64);
    return kind;
}

const Type *type_basic(const TypeTable *types, TypeKind kind) {
    return &types->basic[resolved_kind(&types->machine, kind)];
}

const Type *type_signed_integer(const TypeTable *types, int64_t size) {
    static const TypeKind kinds[] = {[1] = TYPE_SIGNED_CHAR, [2] = TYPE_SHORT, [4] = TYPE_INT};
    return type_basic(types, size < COUNT_OF(kinds) ? kinds[size] : TYPE_LONG_LONG);
}

const Type *type_block_unit(TypeTable *types) {
    const Type *widest = type_basic(types, TYPE_LONG_DOUBLE);
    return type_size(widest) == 16
               ? widest
               : type_sequence(types, TYPE_ARRAY, type_basic(types, TYPE_DOUBLE), 2);
}

static Type *copy_type(TypeTable *types, const Type *model) {
    Type *type = NEW(types->context, Type);
    *type = *model;
    type->machine = &types->machine;
    return type;
}

// Finds or adds the type with the model's kind and parts. Sets `*added` if it is new.
static Type *intern(TypeTable *types, const Type *model, bool *added) {
    enum { FIXED_WORDS = 4 };
    Context *context = types->context;
    uint64_t fixed[FIXED_WORDS] = {model->kind, (uintptr_t)model->element, (uint64_t)model->length,
                                   model->is_variadic};
    int word_count = FIXED_WORDS + model->parameters.count;
    size_t size = (size_t)word_count * sizeof *fixed;
    InternedType *entry = NULL;
    // NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses track of bytes.
    if (word_count == FIXED_WORDS)
        HASH_FIND(hh, types->derived, fixed, size, entry);
    // NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)
    if (entry)
        return &entry->type;

    uint64_t *key = memcpy(NEW_ARRAY(context, uint64_t, word_count), fixed, sizeof fixed);
    for (int i = 0; i < model->parameters.count; i++)
        key[FIXED_WORDS + i] = (uintptr_t)model->parameters.items[i];
    HASH_FIND(hh, types->derived, key, size, entry);
    if (!entry) {
        entry = NEW(context, InternedType);
        entry->type = *model;
        entry->type.machine = &types->machine;
        HASH_ADD_KEYPTR(hh, types->derived, key, size, entry);
        *added = true;
    }
    return &entry->type;
}

static const Type *derive(TypeTable *types, Type model) {
    bool added = false;
    Type *type = intern(types, &model, &added);
    if (added) {
        model.element = model.element->plain;
        model.parameters = (TypeList){0};
        for (int i = 0; i < type->parameters.count; i++)
            PUSH(types->context, model.parameters, type->parameters.items[i]->plain);
        Type *plain = intern(types, &model, &added);
        type->plain = plain->plain = plain;
    }
    return type;
}

const Type *type_pointer(TypeTable *types, const Type *element) {
    return derive(types, (Type){.kind = TYPE_POINTER, .element = element});
}

const Type *type_sequence(TypeTable *types, TypeKind kind, const Type *element, int64_t length) {
    return derive(types, (Type){.kind = kind, .element = element, .length = length});
}

const Type *type_lanes(TypeTable *types, const Type *element, int count) {
    return type_sequence(types, TYPE_LANES, element->plain, count);
}

const Type *type_in_lanes_of(TypeTable *types, const Type *element, const Type *model) {
    return is_lanes(model) ? type_lanes(types, element, lane_count(model)) : element;
}

const Type *type_variable_array(TypeTable *types, const Type *element, const char *length_text) {
    return copy_type(types, &(Type){.kind = TYPE_ARRAY,
                                    .plain = element->plain,
                                    .element = element,
                                    .length = UNKNOWN_LENGTH,
                                    .length_text = length_text});
}

const Type *type_function(TypeTable *types, const Type *result, TypeList parameters,
                          bool is_variadic) {
    return derive(types, (Type){.kind = TYPE_FUNCTION,
                                .element = result,
                                .parameters = parameters,
                                .is_variadic = is_variadic});
}

const Type *type_qualified(TypeTable *types, const Type *type, unsigned qualifiers) {
    if ((type->qualifiers | qualifiers) == type->qualifiers)
        return type;
    Type *qualified = copy_type(types, type);
    qualified->qualifiers |= qualifiers;
    return qualified;
}

const Type *type_named(TypeTable *types, const char *name, const Type *named,
                       const Header *header) {
    Type *type = copy_type(types, named);
    type->name = name;
    type->named = named;
    type->header = header;
    return type;
}

const Type *type_stddef(TypeTable *types, TypeKind kind) {
    static const Header header = {"<stddef.h>", .is_system = true};
    return type_named(types, kind == TYPE_SIZE ? "size_t" : "ptrdiff_t", type_basic(types, kind),
                      &header);
}

static bool has_qualifiers(const Type *type) {
    return type->qualifiers ||
           ((is_data_pointer(type) || type->kind == TYPE_ARRAY) && has_qualifiers(type->element));
}

const Type *type_writable(TypeTable *types, const Type *type) {
    if (!has_qualifiers(type))
        return type;
    if (type->named && has_qualifiers(type->named))
        return type_writable(types, type->named);
    if (type->named)
        return type_named(types, type->name, type->named, type->header);
    if (is_data_pointer(type))
        return type_pointer(types, type_writable(types, type->element));
    if (type->kind != TYPE_ARRAY)
        return type->plain;
    const Type *element = type_writable(types, type->element);
    return type->length_text ? type_variable_array(types, element, type->length_text)
                             : type_sequence(types, TYPE_ARRAY, element, type->length);
}

const Type *type_new_record(TypeTable *types, const char *tag, bool is_union) {
    Record *record = NEW(types->context, Record);
    *record = (Record){.tag = tag, .alignment = 1, .is_union = is_union};
    Type *type = copy_type(types, &(Type){.kind = TYPE_RECORD, .record = record});
    type->plain = type;
    return type;
}

static int64_t round_up(int64_t size, int alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

struct FieldName {
    int next_number; // Each lower one has been put after this name already.
    UT_hash_handle hh;
};

static FieldName *find_field_name(const Record *record, const char *name) {
    FieldName *entry = NULL;
    HASH_FIND_STR(record->field_names, name, entry);
    return entry;
}

static void add_field_name(Context *context, Record *record, const char *name) {
    FieldName *entry = NEW(context, FieldName);
    entry->next_number = 2;
    HASH_ADD_KEYPTR(hh, record->field_names, name, strlen(name), entry);
}

const char *record_spelling(Context *context, const Record *record) {
    if (record->typedef_name || !record->tag)
        return record->typedef_name;
    return format(context, "%s %s", record->is_union ? "union" : "struct", record->tag);
}

const char *unused_field_name(Context *context, const Record *record, const char *name) {
    FieldName *stem = find_field_name(record, name);
    const char *unused = name;
    while (stem && find_field_name(record, unused))
        unused = format(context, "%s_%d", name, stem->next_number++);
    return unused;
}

const Field *record_append(TypeTable *types, Record *record, const char *name, const Type *type) {
    int alignment = type_alignment(type);
    int64_t end = 0;
    if (record->fields.count && !record->is_union)
        end = LAST(record->fields)->offset + type_size(LAST(record->fields)->declared);
    Field *field = NEW(types->context, Field);
    *field = (Field){
        .name = name, .declared = type, .record = record, .offset = round_up(end, alignment)};
    PUSH(types->context, record->fields, field);
    if (name)
        add_field_name(types->context, record, name);

    end = field->offset + type_size(type);
    if (alignment > record->alignment)
        record->alignment = alignment;
    record->size = round_up(end > record->size ? end : record->size, record->alignment);
    record->is_complete = record->is_generated = true;
    return field;
}

int field_position_at(const Record *record, int64_t offset) {
    for (int i = 0; !record->is_union && i < record->fields.count; i++) {
        const Field *field = record->fields.items[i];
        if (!field->is_bit_field && offset >= field->offset &&
            offset < field->offset + type_size(field->declared))
            return i;
    }
    return -1;
}

int64_t type_size(const Type *type) {
    if (is_sequence(type) || is_lanes(type))
        return type->length == UNKNOWN_LENGTH ? 0 : type->length * type_size(type->element);
    switch (type->kind) {
    case TYPE_POINTER:
    case TYPE_TAPE:
        return type->machine->pointer_size;
    case TYPE_LONG:
    case TYPE_UNSIGNED_LONG:
        return type->machine->long_size;
    case TYPE_LONG_DOUBLE:
        return type->machine->long_double_size;
    case TYPE_RECORD:
        return type->record->size;
    case TYPE_FUNCTION:
        return 1;
    default:
        return basic_info[type->kind].size;
    }
}

int type_digits(const Type *type) {
    enum { BFLOAT_MANT_DIG = 8, HALF_MANT_DIG = 11, QUAD_MANT_DIG = 113 };
    switch (type->kind) {
    case TYPE_BOOL:
        return 1;
    case TYPE_BFLOAT:
        return BFLOAT_MANT_DIG;
    case TYPE_HALF:
        return HALF_MANT_DIG;
    case TYPE_FLOAT:
        return FLT_MANT_DIG;
    case TYPE_DOUBLE:
        return DBL_MANT_DIG;
    case TYPE_LONG_DOUBLE:
        return type->machine->long_double_digits;
    case TYPE_FLOAT128:
        return QUAD_MANT_DIG;
    default:
        return (int)type_size(type) * CHAR_BIT - is_signed(type);
    }
}

int type_alignment(const Type *type) {
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_COMPLEX || is_lanes(type))
        return type_alignment(type->element);
    if (type->kind == TYPE_RECORD)
        return type->record->alignment;
    int size = (int)type_size(type), most = type->machine->scalar_alignment;
    return type->kind != TYPE_VECTOR && size > most ? most : size & -size;
}

const char *type_basic_spelling(TypeKind kind) { return basic_info[kind].spelling; }

const char *type_libm_suffix(const Type *type) {
    bool is_quadmaths = type->kind == TYPE_FLOAT128 && type->machine->uses_quadmath;
    return is_quadmaths ? "q" : basic_info[type->kind].libm_suffix;
}

TypeKind float_precision(const Type *type) {
    return type_digits(type) == DBL_MANT_DIG ? TYPE_DOUBLE : type->kind;
}

bool is_foreign_float(const Type *type) {
    return is_long_float(type) && type_digits(type) != DBL_MANT_DIG &&
           type_digits(type) != LDBL_MANT_DIG;
}

static BasicClass class_of(const Type *type) {
    if (type->kind == TYPE_CHAR)
        return type->machine->is_char_signed ? BASIC_SIGNED : BASIC_UNSIGNED;
    return (int)type->kind < BASIC_COUNT ? basic_info[type->kind].basic_class : BASIC_OTHER;
}

bool is_integer(const Type *type) { return is_signed(type) || class_of(type) == BASIC_UNSIGNED; }
bool is_signed(const Type *type) { return class_of(type) == BASIC_SIGNED; }
bool is_float(const Type *type) { return class_of(type) == BASIC_FLOAT; }
bool is_short_float(const Type *type) { return is_float(type) && type->kind < TYPE_FLOAT; }
bool is_long_float(const Type *type) { return is_float(type) && type->kind > TYPE_DOUBLE; }
bool is_pointer(const Type *type) { return type->kind == TYPE_POINTER; }
bool is_real_type(const Type *type) { return is_integer(type) || is_float(type); }

bool is_size_type(const Type *type) {
    return type->kind == resolved_kind(type->machine, TYPE_SIZE);
}

bool is_offset_type(const Type *type) { return type->kind == offset_kind(type->machine); }

bool is_data_pointer(const Type *type) {
    return is_pointer(type) && type->element->kind != TYPE_FUNCTION;
}

bool is_library_handle(const Type *type) {
    return is_pointer(type) && type->element->kind == TYPE_RECORD && type->element->record->handle;
}

bool is_sequence(const Type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR || type->kind == TYPE_COMPLEX;
}

bool is_aggregate(const Type *type) { return is_sequence(type) || type->kind == TYPE_RECORD; }

bool is_vector_element(const Type *type) {
    return (is_integer(type) || is_float(type)) && !is_short_float(type) && !is_long_float(type) &&
           type_size(type) <= 8;
}

bool is_lanes(const Type *type) { return type->kind == TYPE_LANES; }
const Type *lane_type(const Type *type) { return is_lanes(type) ? type->element : type; }
int lane_count(const Type *type) { return is_lanes(type) ? (int)type->length : 1; }

bool is_const_object(const Type *type) {
    return (type->qualifiers & QUALIFIER_CONST) ||
           (is_sequence(type) && is_const_object(type->element));
}

static bool holds(const Type *type, bool (*is_wanted)(const Type *)) {
    if (is_wanted(type))
        return true;
    if (is_sequence(type) || is_lanes(type))
        return holds(type->element, is_wanted);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (holds(type->record->fields.items[i]->declared, is_wanted))
            return true;
    return false;
}

static bool is_union(const Type *type) {
    return type->kind == TYPE_RECORD && type->record->is_union;
}

static bool is_bool(const Type *type) { return type->kind == TYPE_BOOL; }

bool type_holds_bool(const Type *type) { return holds(type, is_bool); }
bool type_holds_union(const Type *type) { return holds(type, is_union); }
bool type_holds_float(const Type *type) { return holds(type, is_float); }
bool type_holds_lanes(const Type *type) { return holds(type, is_lanes); }
bool type_holds_pointer(const Type *type) { return holds(type, is_data_pointer); }
bool type_holds_address(const Type *type) { return holds(type, is_pointer); }

static bool reaches_float(Context *context, const Type *type, TypeList *seen) {
    if (is_sequence(type) || is_data_pointer(type))
        return reaches_float(context, type->element, seen);
    if (type->kind != TYPE_RECORD)
        return is_float(lane_type(type));
    for (int i = 0; i < seen->count; i++)
        if (seen->items[i] == type->plain)
            return false;
    PUSH(context, *seen, type->plain);
    for (int i = 0; i < type->record->fields.count; i++)
        if (reaches_float(context, type->record->fields.items[i]->declared, seen))
            return true;
    return false;
}

bool type_reaches_float(Context *context, const Type *type) {
    TypeList seen = {0};
    return reaches_float(context, type, &seen);
}
