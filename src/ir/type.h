// type.h: C types.
//
// A *declared* type may carry qualifiers and typedef names; signatures, fields and globals have
// those. Every value has a *plain* type, which carries neither at any depth and in which an enum
// is its integer type. Plain types are interned, so equal ones are the same pointer.
#ifndef ADC_IR_TYPE_H
#define ADC_IR_TYPE_H

#include "ir/machine.h"
#include "support/array.h"

#include <stdint.h>

// BASIC(id, C spelling, size, class, libm suffix). The machine decides a size of 0.
#define BASIC_TYPES(BASIC)                                                                         \
    BASIC(VOID, "void", 1, OTHER, "")                                                              \
    BASIC(BOOL, "_Bool", 1, UNSIGNED, "")                                                          \
    BASIC(CHAR, "char", 1, PLAIN, "")                                                              \
    BASIC(SIGNED_CHAR, "signed char", 1, SIGNED, "")                                               \
    BASIC(UNSIGNED_CHAR, "unsigned char", 1, UNSIGNED, "")                                         \
    BASIC(SHORT, "short", 2, SIGNED, "")                                                           \
    BASIC(UNSIGNED_SHORT, "unsigned short", 2, UNSIGNED, "")                                       \
    BASIC(INT, "int", 4, SIGNED, "")                                                               \
    BASIC(UNSIGNED, "unsigned", 4, UNSIGNED, "")                                                   \
    BASIC(LONG, "long", 0, SIGNED, "")                                                             \
    BASIC(UNSIGNED_LONG, "unsigned long", 0, UNSIGNED, "")                                         \
    BASIC(LONG_LONG, "long long", 8, SIGNED, "")                                                   \
    BASIC(UNSIGNED_LONG_LONG, "unsigned long long", 8, UNSIGNED, "")                               \
    BASIC(INT128, "__int128", 16, SIGNED, "")                                                      \
    BASIC(UNSIGNED_INT128, "unsigned __int128", 16, UNSIGNED, "")                                  \
    BASIC(BFLOAT, "__bf16", 2, FLOAT, "f")                                                         \
    BASIC(HALF, "_Float16", 2, FLOAT, "f")                                                         \
    BASIC(FLOAT, "float", 4, FLOAT, "f")                                                           \
    BASIC(DOUBLE, "double", 8, FLOAT, "")                                                          \
    BASIC(LONG_DOUBLE, "long double", 0, FLOAT, "l")                                               \
    BASIC(FLOAT128, "__float128", 16, FLOAT, "f128")                                               \
    BASIC(TAPE, "adc_tape *", 0, OTHER, "")

typedef enum {
#define BASIC(id, spelling, size, class, suffix) TYPE_##id,
    BASIC_TYPES(BASIC)
#undef BASIC
        TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_VECTOR,  // A GNU vector. Its memory is that of an array.
    TYPE_COMPLEX, // Its memory is that of an array of two.
    TYPE_LANES,   // A value: several numbers side by side. Its memory is that of an array.
    TYPE_RECORD,
    TYPE_FUNCTION,
    // No type has these kinds. For each, `type_basic` gives the machine's choice among the above.
    TYPE_OFFSET, // ptrdiff_t
    TYPE_SIZE,   // size_t
    TYPE_INT64,
    TYPE_UINT64,
} TypeKind;

typedef enum {
    QUALIFIER_CONST = 1,
    QUALIFIER_VOLATILE = 2,
    QUALIFIER_RESTRICT = 4,
    // OpenCL's address spaces, which only code that is lowered for it has.
    QUALIFIER_GLOBAL = 8,
    QUALIFIER_LOCAL = 16,
    QUALIFIER_CONSTANT = 32,
    QUALIFIER_SPACES = QUALIFIER_GLOBAL | QUALIFIER_LOCAL | QUALIFIER_CONSTANT,
} Qualifier;

// The header that a declaration came from.
typedef struct {
    const char *include; // What follows #include to get it, such as `<stdio.h>` or `"model.h"`.
    bool is_system;      // Output includes a system header, and never repeats its declarations.
    bool lacks_guard;    // It is the user's, and may not bear being included twice.
} Header;

// A library's name for a constant or a type that its implementations define differently. Output
// uses the name, and so compiles with any of them.
typedef struct {
    const char *name, *include;
} LibraryName;

typedef struct Type Type;
typedef struct Record Record;
typedef ARRAY(const Type *) TypeList;

typedef struct {
    const char *name; // Null for an anonymous member or an unnamed bit-field.
    const Type *declared;
    const Record *record;
    int64_t offset; // In bytes; for a bit-field, of the byte that holds its first bit.
    bool is_bit_field;
    int bit_width;
    int alignment; // What _Alignas or an attribute asked for, or 0.
} Field;

typedef struct FieldName FieldName;

struct Record {
    const char *tag;           // Null if it has none.
    const char *typedef_name;  // The first typedef that names it, or null.
    const LibraryName *handle; // A library's typedef for a pointer to it, or null.
    const Header *header;      // Null if it is declared in a source file or by adc.
    // How the source that output takes in spells it; or else an lvalue there that has this type.
    const char *embedded_name, *embedded_object;
    ARRAY(Field *) fields;
    FieldName *field_names; // Of those that `record_append` added.
    int64_t size;
    int alignment;
    int packing; // The largest alignment that a field is given (1 if `packed`), or 0 for no limit.
    bool has_private_tag; // Another implementation of its library may have another.
    bool is_union, is_complete;
    bool is_tape;      // The `adc_tape` of output that is read again. Only TYPE_TAPE points to it.
    bool is_generated; // Laid out by `record_append`, so no other code relies on its size.
    bool holds_kept_values; // A first sweep fills it for a second, and both name its members.
};

#define UNKNOWN_LENGTH (-1)

enum { MOST_LANES = 64 };
// The sizes of vectors, each twice the last. Loops are planned for the middle one. Only at the very
// end are their lanes cut into vectors of each size; see `legalize_lanes`.
enum { NARROW_VECTOR_BYTES = 16, VECTOR_BYTES = 32, WIDE_VECTOR_BYTES = 64 };

struct Type {
    TypeKind kind;
    const Type *plain;
    const Machine *machine;
    unsigned qualifiers; // Of Qualifier; includes those of what a typedef names.

    // A typedef, or `enum tag`, is a copy of what it names with these three set.
    const char *name;
    const Type *named;
    const Header *header;

    const Type *element;     // What is pointed to or held; a function's result.
    int64_t length;          // Of an array, vector, complex or lanes.
    const char *length_text; // Of a variable-length array in a signature: its C expression.
    Record *record;
    TypeList parameters; // Of a function, with arrays and functions decayed.
    bool is_variadic;
};

typedef struct TypeTable TypeTable;

TypeTable *type_table_new(Context *context);
const Machine *machine_of(const TypeTable *types);
void set_machine(TypeTable *types, Machine machine); // Before any record is laid out.

const Type *type_basic(const TypeTable *types, TypeKind kind);
const Type *type_signed_integer(const TypeTable *types, int64_t size); // Of 1, 2, 4 or 8 bytes.
// Its 16 bytes are aligned for any scalar, so blocks of unknown contents are counted in it.
const Type *type_block_unit(TypeTable *types);
const Type *type_pointer(TypeTable *types, const Type *element);
const Type *type_sequence(TypeTable *types, TypeKind kind, const Type *element, int64_t length);
// `count` is a power of two from 2 to MOST_LANES, and `element` is an integer or a float.
const Type *type_lanes(TypeTable *types, const Type *element, int count);
// Only for signatures. Its plain type is its element's, as the IR indexes such arrays flat.
const Type *type_variable_array(TypeTable *types, const Type *element, const char *length_text);
// A variadic function with no parameters is one declared without a prototype.
const Type *type_function(TypeTable *types, const Type *result, TypeList parameters,
                          bool is_variadic);
const Type *type_qualified(TypeTable *types, const Type *type, unsigned qualifiers);
const Type *type_named(TypeTable *types, const char *name, const Type *named, const Header *header);
const Type *type_stddef(TypeTable *types, TypeKind kind); // size_t or ptrdiff_t, by that name.
// Without const at any level of its pointers and arrays, and without qualifiers at the top.
const Type *type_writable(TypeTable *types, const Type *type);
// A new, incomplete struct or union, distinct from every other.
const Type *type_new_record(TypeTable *types, const char *tag, bool is_union);
// Appends a field at the next aligned offset and completes the record.
const Field *record_append(TypeTable *types, Record *record, const char *name, const Type *type);
// As the source spells it, such as `Model` or `struct model`; null if it has no name.
const char *record_spelling(Context *context, const Record *record);
// `name`, with a number added if the record has a field of that name.
const char *unused_field_name(Context *context, const Record *record, const char *name);
// Which field holds the byte at that offset; -1 in padding, in a bit-field or in a union.
int field_position_at(const Record *record, int64_t offset);

int64_t type_size(const Type *type);
int type_alignment(const Type *type);
int type_digits(const Type *type); // How many binary digits of magnitude it holds.
const char *type_basic_spelling(TypeKind kind);
const char *type_libm_suffix(const Type *type);
// TYPE_DOUBLE for a long double that is no wider; otherwise the float's own kind.
TypeKind float_precision(const Type *type);
// A float that adc cannot compute with, as its own long double has another format.
bool is_foreign_float(const Type *type);

bool is_integer(const Type *type); // Includes _Bool.
bool is_signed(const Type *type);  // A signed integer.
bool is_size_type(const Type *type);
bool is_offset_type(const Type *type);
bool is_float(const Type *type);
bool is_short_float(const Type *type); // One of 16 bits, which is computed with as a float.
bool is_long_float(const Type *type);  // A long double or a __float128.
bool is_real_type(const Type *type);   // An integer or a float, as in C.
bool is_pointer(const Type *type);
bool is_data_pointer(const Type *type);   // Not to a function.
bool is_library_handle(const Type *type); // A pointer to a record that has a `handle`.
bool is_sequence(const Type *type);       // An array, vector or complex.
bool is_aggregate(const Type *type);    // A sequence or record: it lives in memory, not in a value.
bool is_const_object(const Type *type); // It is const, or an array of what is.

bool is_vector_element(const Type *type); // Hardware has vectors of it.
bool is_lanes(const Type *type);          // The tests above are all false of lanes.
const Type *lane_type(const Type *type);  // Of lanes, their element; of another type, itself.
int lane_count(const Type *type);         // 1 if it is not lanes.
// `element`, in as many lanes as `model` has, if that has any.
const Type *type_in_lanes_of(TypeTable *types, const Type *element, const Type *model);

bool type_holds_float(const Type *type); // In its own bytes.
bool type_holds_lanes(const Type *type);
bool type_holds_bool(const Type *type);
bool type_holds_union(const Type *type);
bool type_holds_pointer(const Type *type);                   // A data pointer, in its own bytes.
bool type_holds_address(const Type *type);                   // That, or a pointer to a function.
bool type_reaches_float(Context *context, const Type *type); // There or through typed pointers.

#endif
