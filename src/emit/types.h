// types.h: spells types, and has the unit declare the records and typedefs that they name.
#ifndef ADC_EMIT_TYPES_H
#define ADC_EMIT_TYPES_H

#include "emit/qualifiers.h"
#include "emit/unit.h"

// Such as `double (*name)[3]`. The declarator may be empty, or hold a parameter list.
const char *spell_declaration(CUnit *unit, const Type *type, const char *declarator);
const char *spell_type(CUnit *unit, const Type *type);

// Such as `double name(double x, int n)`. `names` are those of the parameters, or null.
const char *spell_function(CUnit *unit, const char *name, const Type *signature,
                           const StringList *names);

// ---- records.c ----

const char *spell_record(CUnit *unit, const Record *record);
bool is_embedded(const CUnit *unit, const Record *record); // The user's text defines it.
const char *spell_field(CUnit *unit, const Field *field);
// Has the unit define what an object of the type is made of; spelling only declares it.
void require_complete(CUnit *unit, const Type *type);

static inline bool is_anonymous_member(const Field *field) {
    return !field->name && !field->is_bit_field;
}

// The type of the field as output declares it.
const Type *field_type(CUnit *unit, const Field *field);

#endif
