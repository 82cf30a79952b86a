// types.c: translates Clang's types, other than records, into adc's.
//
// libclang shows a parameter's type as it was written, before arrays and functions decay.
#include "frontend/clang/types.h"

#include "frontend/device/device.h"

#include <string.h>

static const struct {
    enum CXTypeKind clang;
    TypeKind own;
} basic_kinds[] = {
    {CXType_Double, TYPE_DOUBLE},
    {CXType_Int, TYPE_INT},
    {CXType_Float, TYPE_FLOAT},
    {CXType_Void, TYPE_VOID},
    {CXType_Bool, TYPE_BOOL},
    {CXType_Char_S, TYPE_CHAR},
    {CXType_Char_U, TYPE_CHAR},
    {CXType_SChar, TYPE_SIGNED_CHAR},
    {CXType_UChar, TYPE_UNSIGNED_CHAR},
    {CXType_Short, TYPE_SHORT},
    {CXType_UShort, TYPE_UNSIGNED_SHORT},
    {CXType_UInt, TYPE_UNSIGNED},
    {CXType_Long, TYPE_LONG},
    {CXType_ULong, TYPE_UNSIGNED_LONG},
    {CXType_LongLong, TYPE_LONG_LONG},
    {CXType_ULongLong, TYPE_UNSIGNED_LONG_LONG},
    {CXType_Int128, TYPE_INT128},
    {CXType_UInt128, TYPE_UNSIGNED_INT128},
    {CXType_Float16, TYPE_HALF},
    {CXType_LongDouble, TYPE_LONG_DOUBLE},
    {CXType_Float128, TYPE_FLOAT128},
};

// libclang gives __bf16 no kind of its own.
bool is_bfloat(CXType type) {
    if (type.kind != CXType_Unexposed && type.kind != CXType_BFloat16)
        return false;
    CXString spelling = clang_getTypeSpelling(clang_getUnqualifiedType(type));
    bool is_it = strcmp(clang_getCString(spelling), "__bf16") == 0;
    clang_disposeString(spelling);
    return is_it;
}

static const TypeKind *basic_kind(CXType type) {
    static const TypeKind bfloat = TYPE_BFLOAT;
    for (int i = 0; i < COUNT_OF(basic_kinds); i++)
        if (basic_kinds[i].clang == type.kind)
            return &basic_kinds[i].own;
    return is_bfloat(type) ? &bfloat : NULL;
}

bool is_supported_type(CXType type) {
    if (type.kind == CXType_Complex || type.kind == CXType_Vector) {
        CXType element = clang_getCanonicalType(clang_getElementType(type));
        return basic_kind(element) &&
               element.kind != CXType_Float128; // Compilers spell those apart.
    }
    return basic_kind(type) || type.kind == CXType_Pointer || type.kind == CXType_Record ||
           type.kind == CXType_Enum || type.kind == CXType_NullPtr || is_array_kind(type) ||
           is_function_kind(type);
}

// Whether output cannot name the type by including a header. That holds for a local type, and for
// what device code gets from a prelude, a library or a namespace.
static bool is_out_of_reach(CXCursor declaration) {
    enum CXCursorKind scope = clang_getCursorSemanticParent(declaration).kind;
    return scope == CXCursor_FunctionDecl ||
           (cursor_dialect(declaration) != DIALECT_C &&
            (cursor_is_in_system_header(declaration) || scope != CXCursor_TranslationUnit));
}

const Header *type_header(TypeReader *reader, CXCursor declaration) {
    if (is_out_of_reach(declaration))
        return NULL;
    return cursor_header(reader->files, declaration);
}

// ---- Named types ----

static const Type *read_typedef(TypeReader *reader, CXType type) {
    CXCursor declaration = clang_getTypeDeclaration(type);
    const Type *known = cursor_map_find(&reader->declared, declaration);
    if (known)
        return known;
    const Type *named = read_type(reader, clang_getTypedefDeclUnderlyingType(declaration));
    if (is_out_of_reach(declaration))
        return named;
    const char *name = cursor_name(reader->context, declaration);
    const Header *header = cursor_header(reader->files, declaration);
    if (named->kind == TYPE_RECORD && !named->qualifiers && !named->record->typedef_name &&
        named->record->header == header)
        named->record->typedef_name = name;
    const Type *result = type_named(reader->table, name, named, header);
    cursor_map_set(reader->context, &reader->declared, declaration, (void *)result);
    return result;
}

static const Type *read_enum(TypeReader *reader, CXType type) {
    CXCursor declaration = clang_getTypeDeclaration(type);
    CXType integer = clang_getEnumDeclIntegerType(declaration);
    const Type *named = integer.kind == CXType_Invalid ? type_basic(reader->table, TYPE_UNSIGNED)
                                                       : read_plain_type(reader, integer);
    const char *name = type_spelling(reader->context, clang_getCursorType(declaration));
    if (clang_Cursor_isAnonymous(declaration) || !has_prefix(name, "enum "))
        return named;
    return type_named(reader->table, name, named, type_header(reader, declaration));
}

// Nothing computes with such a type, but it may fill part of a record or a prototype.
static const Type *opaque_storage(TypeReader *reader, CXType type) {
    int64_t size = clang_Type_getSizeOf(type);
    const Type *storage =
        type_sequence(reader->table, TYPE_ARRAY, type_basic(reader->table, TYPE_UNSIGNED_CHAR),
                      size > 0 ? size : 1);
    return type_named(reader->table, type_spelling(reader->context, clang_getUnqualifiedType(type)),
                      storage, built_in_header(reader->files));
}

// ---- Derived types ----

static const Type *read_array(TypeReader *reader, CXType type) {
    const Type *element = read_type(reader, clang_getArrayElementType(type));
    if (type.kind == CXType_ConstantArray)
        return type_sequence(reader->table, TYPE_ARRAY, element, clang_getArraySize(type));
    if (type.kind == CXType_IncompleteArray && !element->length_text)
        return type_sequence(reader->table, TYPE_ARRAY, element, UNKNOWN_LENGTH);
    const char *open = strchr(type_spelling(reader->context, clang_getCanonicalType(type)), '[');
    int length = (int)(find_outer(open + 1, ",") - open - 1);
    return type_variable_array(reader->table, element,
                               format(reader->context, "%.*s", length, open + 1));
}

bool is_tape_object(const Type *type) { return type->kind == TYPE_RECORD && type->record->is_tape; }

static const Type *read_pointer(TypeReader *reader, CXType type) {
    const Type *element = read_type(reader, clang_getPointeeType(type));
    return is_tape_object(element) ? type_basic(reader->table, TYPE_TAPE)
                                   : type_pointer(reader->table, element);
}

static const Type *read_lanes(TypeReader *reader, TypeKind kind, CXType type) {
    int64_t length = kind == TYPE_COMPLEX ? 2 : clang_getNumElements(type);
    return type_sequence(reader->table, kind, read_type(reader, clang_getElementType(type)),
                         length);
}

static const Type *read_function(TypeReader *reader, CXType type) {
    TypeList parameters = {0};
    for (int i = 0; i < clang_getNumArgTypes(type); i++)
        PUSH(reader->context, parameters,
             read_decayed_type(reader, clang_getArgType(type, (unsigned)i)));
    return type_function(reader->table, read_type(reader, clang_getResultType(type)), parameters,
                         clang_isFunctionTypeVariadic(type));
}

static const Type *read_unqualified(TypeReader *reader, CXType type) {
    bool is_char_signed = machine_of(reader->table)->is_char_signed;
    if (type.kind == (is_char_signed ? CXType_Char_U : CXType_Char_S)) // The flags of files differ.
        return type_basic(reader->table, is_char_signed ? TYPE_UNSIGNED_CHAR : TYPE_SIGNED_CHAR);
    const TypeKind *basic = basic_kind(type);
    if (basic)
        return type_basic(reader->table, *basic);
    if (is_array_kind(type))
        return read_array(reader, type);
    if (is_function_kind(type))
        return read_function(reader, type);
    switch (type.kind) {
    case CXType_Pointer:
        return read_pointer(reader, type);
    case CXType_NullPtr:
        return type_pointer(reader->table, type_basic(reader->table, TYPE_VOID));
    case CXType_Complex:
        return read_lanes(reader, TYPE_COMPLEX, type);
    case CXType_Vector:
        return read_lanes(reader, TYPE_VECTOR, type);
    case CXType_Record:
        return read_record(reader, type);
    case CXType_Enum:
        return read_enum(reader, type);
    case CXType_Typedef:
        return read_typedef(reader, type);
    case CXType_Elaborated:
        return read_type(reader, clang_Type_getNamedType(type));
    default:
        break;
    }
    CXType canonical = clang_getCanonicalType(type);
    return clang_equalTypes(type, canonical) ? opaque_storage(reader, type)
                                             : read_type(reader, canonical);
}

// In C it is an array's elements that are qualified.
static const Type *qualify(TypeTable *table, const Type *type, unsigned qualifiers) {
    if (qualifiers == 0 || type->kind != TYPE_ARRAY)
        return type_qualified(table, type, qualifiers);
    const Type *element = qualify(table, type->element, qualifiers);
    return type->length_text ? type_variable_array(table, element, type->length_text)
                             : type_sequence(table, TYPE_ARRAY, element, type->length);
}

const Type *read_type(TypeReader *reader, CXType type) {
    unsigned qualifiers = (clang_isConstQualifiedType(type) ? QUALIFIER_CONST : 0) |
                          (clang_isVolatileQualifiedType(type) ? QUALIFIER_VOLATILE : 0) |
                          (clang_isRestrictQualifiedType(type) ? QUALIFIER_RESTRICT : 0);
    return qualify(reader->table, read_unqualified(reader, type), qualifiers);
}

bool is_read_only(const Type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return (type->qualifiers & (QUALIFIER_CONST | QUALIFIER_VOLATILE)) == QUALIFIER_CONST;
}

const Type *read_plain_type(TypeReader *reader, CXType type) {
    return read_type(reader, clang_getCanonicalType(type))->plain;
}

const Type *read_decayed_type(TypeReader *reader, CXType type) {
    const Type *written = read_type(reader, type);
    CXType canonical = clang_getCanonicalType(type);
    if (is_array_kind(canonical))
        return type_pointer(reader->table, written->element);
    return is_function_kind(canonical) ? type_pointer(reader->table, written) : written;
}

// ---- Signatures ----

// Whether a parameter is declared as `a[restrict]`, which only the function's spelling shows.
static bool is_restricted_array(TypeReader *reader, CXType function, int position) {
    const char *spelling = type_spelling(reader->context, function);
    const char *result = type_spelling(reader->context, clang_getResultType(function));
    const char *start =
        has_prefix(spelling, result) ? strchr(spelling + strlen(result), '(') : NULL;
    for (int i = 0; start && *start && i < position; i++)
        start = find_outer(start + 1, ",");
    if (!start || !*start)
        return false;
    const char *text =
        format(reader->context, "%.*s", (int)(find_outer(start + 1, ",") - start), start);
    const char *nested = strchr(text + 1, '(');
    if (nested)
        text = text_before(reader->context, nested, ")");
    return has_suffix(text, "restrict");
}

// A K&R definition declares its parameters with other types than those that they are passed in.
static const Type *read_parameter(TypeReader *reader, CXCursor function, int position) {
    CXType type = clang_getCursorType(function);
    const Type *passed = read_decayed_type(reader, clang_getArgType(type, (unsigned)position));
    CXType written = clang_getCursorType(clang_Cursor_getArgument(function, (unsigned)position));
    const Type *declared =
        written.kind == CXType_Invalid ? passed : read_decayed_type(reader, written);
    if (points_to_local_memory(clang_getArgType(type, (unsigned)position)) &&
        is_kernel_declaration(reader->context, function))
        return type_basic(reader->table, TYPE_SIZE);
    if (declared->plain != passed->plain)
        return passed;
    if (is_array_kind(written) && is_restricted_array(reader, type, position))
        return type_qualified(reader->table, declared, QUALIFIER_RESTRICT);
    return declared;
}

const Type *read_signature(TypeReader *reader, CXCursor function) {
    CXType type = clang_getCursorType(function);
    TypeList parameters = {0};
    for (int i = 0; i < clang_getNumArgTypes(type); i++)
        PUSH(reader->context, parameters, read_parameter(reader, function, i));
    bool is_variadic = clang_isFunctionTypeVariadic(type) &&
                       (parameters.count > 0 || !clang_isCursorDefinition(function));
    return type_function(reader->table, read_type(reader, clang_getResultType(type)), parameters,
                         is_variadic);
}
