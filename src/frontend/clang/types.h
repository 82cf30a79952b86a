// types.h: translates Clang's types into adc's, with one Record for a struct that many files see.
#ifndef ADC_FRONTEND_CLANG_TYPES_H
#define ADC_FRONTEND_CLANG_TYPES_H

#include "frontend/clang/unit.h"

// To start one, set the first three members.
typedef struct {
    Context *context;
    TypeTable *table;
    FileTable *files;
    bool keeps_unnamed_apart; // Records with no name at file scope stay distinct, as in C.
    CursorMap declared; // A record's or typedef's declaration to its Type, a field's to its Field.
    StringMap *records; // A fingerprint to the Type of the records that have it.
    StringMap *definitions; // A record's name to the cursor of its first definition.
} TypeReader;

// Lets the unit's records complete those that other units only declare. Call it for all first.
void types_add_definitions(TypeReader *reader, const Unit *unit);

// These never fail: a type that the IR lacks is given as opaque storage of its size.
const Type *read_type(TypeReader *reader, CXType type);
const Type *read_plain_type(TypeReader *reader, CXType type);
// An array or function is given as the pointer that it decays to.
const Type *read_decayed_type(TypeReader *reader, CXType type);
const Type *read_signature(TypeReader *reader, CXCursor function);
const Field *read_field(TypeReader *reader, CXCursor field);

// Whether the IR can compute with values of a canonical type.
bool is_supported_type(CXType type);
bool is_bfloat(CXType type);           // Only CUDA and HIP may compute with it.
bool is_read_only(const Type *type);   // It is const and not volatile, or its elements are.
bool is_tape_object(const Type *type); // The `adc_tape` of adc's own output.
// Whether `type` is a va_list, holds one, or points to something that does.
bool carries_argument_list(const Type *type);

// ---- For records.c and types.c alone ----

const Type *read_record(TypeReader *reader, CXType type);
// Null for what is declared within a function, which no #include can give.
const Header *type_header(TypeReader *reader, CXCursor declaration);

#endif
