// printer.h: what the files that write one function's body share.
#ifndef ADC_EMIT_PRINTER_H
#define ADC_EMIT_PRINTER_H

#include "emit/block.h"
#include "emit/symbols.h"

typedef struct {
    CUnit *unit;
    Context *context; // Scratch that lasts until the function is written.
    const FunctionPlan *plan;
    const Type *signature;
    StringList result_pointers; // The parameters that take the results after the first.

    StatementList *block; // Where statements go.
    int depth, label_count;
    ARRAY(Variable *) reads; // Every read of a variable since the last statement, in order.
} Printer;

static inline const Type *basic_type(const Printer *p, TypeKind kind) {
    return type_basic(p->unit->types, kind);
}

static inline Variable *variable_for(const Printer *p, const Value *value) {
    return ir_is_constant(value) ? NULL : value_plan(p->plan, value)->variable;
}

// ---- values.c ----

// An expression that C converts to the value unasked, where the value's type is called for.
const Expression *loose_value(Printer *p, const Value *value);
const Expression *plain_number(Printer *p, int number); // A literal with no suffix.
// One that is equal to the value, though its type may be narrower.
const Expression *equal_value(Printer *p, const Value *value);
// One of the value's own type.
const Expression *exact_value(Printer *p, const Value *value);
// One to assign or pass to something of `type`, whose plain type is the value's.
const Expression *assigned_value(Printer *p, const Value *value, const Type *type);
// The result of an op with one, computed here and now, as `loose_value` gives it.
const Expression *op_expression(Printer *p, const Op *op);
// The text of a byte count, in terms of `sizeof` where it is a multiple of the element's size.
const char *spell_size(Printer *p, const Value *bytes, const Type *element);

// ---- operators.c ----

const Expression *operator_expression(Printer *p, const Op *op);
const Expression *test_expression(Printer *p, const Value *test, bool is_negated);
// Applies a binary operator to two operands that stand for values of `type`.
const Expression *binary_expression(Printer *p, const Type *type, const Expression *left,
                                    const char *symbol, const Expression *right);

// ---- addresses.c ----

bool is_indexed(const Value *pointer); // So its first element reads better as p[0] than as *p.
const Expression *address_expression(Printer *p, const Op *op); // Of an INDEX, FIELD or decay.
// Of a CONVERT from lanes in memory to their first part; null for any other.
const Expression *first_part(Printer *p, const Op *op);
// What an operand of a memory op points to, or the bit-field if the op has one.
const Expression *accessed_lvalue(Printer *p, const Op *op, int position);

// ---- calls.c ----

const Expression *call_expression(Printer *p, const Op *call);
const Expression *library_expression(Printer *p, const Op *op); // Of an op that has a spelling.
const Expression *helper_call(Printer *p, const Type *type, const char *helper,
                              StringList arguments);
const Expression *complex_expression(Printer *p, const Op *op);
// The C name of a math op's function, in the precision of its operands.
const char *libm_name(Context *context, const Op *op);

// ---- lanes.c ----

const Expression *lanes_constant(Printer *p, const Value *constant);
const Expression *lanes_expression(Printer *p, const Op *op); // Of a pure op that has lanes.

// ---- kernels.c ----

const Expression *launch_value(Printer *p, const Op *op); // Of a THREAD_INDEX and its like.
const Expression *atomic_sum(Printer *p, const Op *op);   // Of an ACCUMULATE or a FETCH_ADD.
const Expression *warp_call(Printer *p, const Op *op);    // Of an op of CLASS_WARP.
const Expression *rounded_call(Printer *p, const Op *op); // Of what `insert_pins` leaves pinned.
void write_offset_check(Printer *p, Text *out);           // It starts an OpenCL kernel.
void print_barrier(Printer *p);
void print_shared(Printer *p, const Op *op);

// ---- locals.c ----

Statement *add_statement(Printer *p, StatementKind kind, const char *text);
void name_variable(Printer *p, Variable *variable);
// Names it if need be. The initializer may be null.
void declare_variable(Printer *p, Variable *variable, const Type *type, const char *initializer);
const Expression *read_variable(Printer *p, Variable *variable);
void assign_lvalue(Printer *p, const Expression *lvalue, const Expression *source);
void assign_variable(Printer *p, Variable *variable, const Expression *source); // May declare it.
// Declares a variable that holds the expression, and reads it.
const Expression *save_in_variable(Printer *p, const char *wish, const Type *type,
                                   const Expression *source);

// ---- copies.c ----

// What is known to follow a loop's yield. A value that only the other way would read is not copied.
typedef enum { GOING_EITHER_WAY, GOING_ROUND, GOING_OUT } Heading;

// Each of these is one parallel copy.
void copy_initial_values(Printer *p, const Op *loop);
void copy_yielded_values(Printer *p, const Op *yield, Heading heading);
// Whether copying the yield's values would change a variable among `p->reads`, from `first` on.
bool yield_changes_reads(const Printer *p, const Op *yield, int first);

// ---- statements.c and control.c ----

void print_statement(Printer *p, const Op *op);
void print_control(Printer *p, const Op *op); // An IF, FOR, LOOP or YIELD.
void print_ops(Printer *p, const Region *region);

#endif
