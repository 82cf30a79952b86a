// builder.h: adds ops at an insertion point, working out their result types.
//
// C leaves the order of argument evaluation open, so nest at most one emitting call per argument
// list and name the others.
#ifndef ADC_IR_BUILDER_H
#define ADC_IR_BUILDER_H

#include "ir/ir.h"

typedef struct {
    Module *module;
    Region *region;
    Op *next; // New ops go before this one, or last if it is null.
    Location location;
    unsigned flags;   // Given to each new operator.
    const Op *origin; // Given to each new op.
} Builder;

Builder builder_at_end(Module *module, Region *region); // Before its yield, if it has one.
Builder builder_before(Module *module, Op *op);         // These two take the op's location.
Builder builder_after(Module *module, Op *op);
Builder builder_replacing(Module *module, Op *op);        // Before it, and with its origin too.
Builder builder_within(const Builder *b, Region *region); // `b`, moved to the end of `region`.
Builder builder_if(Builder *b, Value *condition); // Into the arm of a new IF; `b` if it is null.
Builder builder_if_nonzero(Builder *b, Value *value); // Of a number or a pointer.
// Into the body of a new FOR, whose counter has that name.
Builder builder_in_for(Builder *b, Value *lower, Value *upper, const char *name, Value **counter);

const Type *ir_type(const Builder *b, TypeKind kind);
const Type *ir_pointer_type(const Builder *b, TypeKind element);

// Any op. Adds the results that ops.def fixes; the caller adds those that are GIVEN.
Op *ir_op(Builder *b, Opcode code, int operand_count, Value *const *operands);
// An op with one result that is GIVEN.
Value *ir_typed(Builder *b, Opcode code, const Type *type, int operand_count,
                Value *const *operands);
Value *ir_unary(Builder *b, Opcode code, Value *x);
Value *ir_binary(Builder *b, Opcode code, Value *x, Value *y);

// `number` as an integer or float of the type of `like`.
Value *ir_constant(Builder *b, const Value *like, long double number);
Value *ir_int(Builder *b, int64_t number); // A constant of type int.
Value *ir_add(Builder *b, Value *x, Value *y);
Value *ir_sub(Builder *b, Value *x, Value *y);
Value *ir_mul(Builder *b, Value *x, Value *y);
Value *ir_div(Builder *b, Value *x, Value *y);
Value *ir_neg(Builder *b, Value *x);
Value *ir_compare_with_zero(Builder *b, Opcode comparison, Value *x); // Or a pointer with null.
Value *ir_select(Builder *b, Value *condition, Value *if_true, Value *if_false);
Value *ir_zero_unless(Builder *b, Value *condition, Value *value); // A null condition holds.
Value *ir_convert(Builder *b, Value *value, const Type *type);     // `value` if it has that type.
Value *ir_cast_pointer(Builder *b, Value *pointer, const Type *element);

// Has all the users of `value` take it with the derivative of `model`. `b` is after both.
Op *ir_graft(Builder *b, Value *value, Value *model);

Value *ir_splat(Builder *b, Value *scalar, int count); // A constant gives a constant.
Value *ir_lane(Builder *b, Value *lanes, int index);   // So it does here.
Value *ir_pack(Builder *b, ValueList scalars);
Value *ir_reduce(Builder *b, Value *lanes);
// The pointer, as one to `count` lanes that start at the element that it points to.
Value *ir_lanes_pointer(Builder *b, Value *pointer, int count);

Value *ir_variable(Builder *b, const Type *type, const char *name);
// A variable that starts as `value`; or for an aggregate, as a copy of what `value` points to.
Value *ir_variable_with(Builder *b, const Type *type, Value *value, const char *name);
Value *ir_zeroed_variable(Builder *b, const Type *type, const char *name); // Of a scalar type.
Value *ir_load(Builder *b, Value *pointer);
Op *ir_store(Builder *b, Value *pointer, Value *value);
Op *ir_accumulate(Builder *b, Value *pointer, Value *value);
// THREAD_INDEX, BLOCK_INDEX, BLOCK_SIZE or GRID_SIZE.
Value *ir_launch_value(Builder *b, Opcode code, int axis);
Value *ir_index(Builder *b, Value *pointer, Value *index);
Value *ir_field(Builder *b, Value *pointer, const Field *field);
Value *ir_field_at(Builder *b, Value *pointer, int position); // Among its record's fields.
Value *ir_decay(Builder *b, Value *pointer);                // From a sequence to its first element.
Op *ir_copy(Builder *b, Value *destination, Value *source); // One object of their type.
Op *ir_clear(Builder *b, Value *pointer);                   // Zeroes one object of its type.
Op *ir_fill_zero(Builder *b, Value *pointer, Value *bytes);

// These two give a void *, and go to ADC_FAIL where there is no memory.
Value *ir_malloc(Builder *b, Value *bytes);
Value *ir_calloc(Builder *b, Value *count, const Type *element);
void ir_free(Builder *b, Value *pointer); // Of any type.

// Creates a tape at `start` and destroys it at `end`, which is then placed before the destruction.
Value *ir_open_tape(Builder *start, Builder *end, const char *name);

Value *allocation_bytes(Builder *b, const Op *allocation); // A size_t.

Value *ir_new_tape(Builder *b, const char *name);
Value *ir_take(Builder *b, Value *tape, const Type *element, Value *count); // `count` is a size_t.

Op *ir_call(Builder *b, Function *callee, ValueList arguments);
// Converts each argument to the type that the callee's signature gives it, if any.
Op *ir_call_converted(Builder *b, Function *callee, ValueList given);
Op *ir_call_indirect(Builder *b, Value *callee, ValueList arguments);
Value *ir_text(Builder *b, const char *text); // A char * to a string literal.

typedef struct {
    const char *problem;
    const char *way_out; // Null only if the user's own code asks to stop, as `assert` does.
} RunTimeFailure;

// These go to ADC_FAIL. The message starts with the builder's file, without its folder, and line.
Op *ir_fail(Builder *b, const char *problem, const char *way_out);
void ir_fail_if(Builder *b, Value *condition, const char *problem, const char *way_out);
void ir_fail_if_out_of_memory(Builder *b, Value *condition);
// What `ir_fail` was given for this op or its original. Zeros if the op was read from source.
RunTimeFailure failure_of(const Module *module, const Op *op);

// Each of these comes with regions that hold only a yield, and with no results. Fill the regions
// through `builder_within`, and add results with `ir_if_result` or `loop_add_carried`.
Op *ir_if(Builder *b, Value *condition);
Op *ir_for(Builder *b, Value *lower, Value *upper, const char *counter_name);
Op *ir_loop(Builder *b); // It yields false; see `loop_set_condition`.

Value *ir_if_result(Module *module, Op *branch, Value *if_true, Value *if_false);
// Has all the users of `value` take a new result of the IF instead, for which one arm yields
// `value` and the other arm `otherwise`.
void ir_yield_from_arm(Module *module, const Region *arm, Value *value, Value *otherwise);
void loop_set_condition(Op *loop, Value *condition);
// How often a FOR runs, in its counter's type.
Value *ir_trip_count(Builder *b, Value *lower, Value *upper);

// Ends a function's body, which has no yield yet.
Op *ir_yield(Builder *b, ValueList values);

#endif
