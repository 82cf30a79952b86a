// lanes.h: lanes as GNU vectors. They have been through `legalize_lanes`.
#ifndef ADC_EMIT_LANES_H
#define ADC_EMIT_LANES_H

#include "emit/printer.h"

const char *lanes_name(Unit *unit, const Type *type); // What to call its typedef.
// Lanes that are no vector are only ever in memory, as a struct with an array of this. Else null.
const Type *lanes_part(const Module *module, const Type *type);
const char *spell_lanes(Unit *unit, const Type *type, const char *name); // What follows `typedef`.

const Expression *lanes_constant(Printer *p, const Value *constant);
const Expression *lanes_expression(Printer *p, const Op *op); // Of a pure op that has lanes.

#endif
