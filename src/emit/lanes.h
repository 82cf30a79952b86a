// lanes.h: lanes as GNU vectors. They have been through `legalize_lanes`.
#ifndef ADC_EMIT_LANES_H
#define ADC_EMIT_LANES_H

#include "emit/printer.h"

const char *lanes_name(Unit *unit, const Type *type); // What to call its typedef.
// What follows `typedef`. Lanes that are no vector are only ever in memory, and become a struct.
const char *spell_lanes(Unit *unit, const Type *type, const char *name);

const Expression *lanes_constant(Printer *p, const Value *constant);
const Expression *lanes_expression(Printer *p, const Op *op); // Of a pure op that has lanes.

#endif
