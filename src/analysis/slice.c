// slice.c: a breadth-first search from a value to its operands.
#include "analysis/slice.h"

#include "ir/comparison.h"
#include "support/pointer_map.h"

enum { LONGEST_SLICE = 400 };

typedef struct {
    Context *context;
    SliceKind kind;
    ValueList values;
    PointerSet *seen;
} Slicer;

static void add_value(Slicer *slice, Value *value) {
    if (!ir_is_constant(value) && is_float(value->type) == (slice->kind != SLICE_CONTROL) &&
        pointer_set_add(slice->context, &slice->seen, value))
        PUSH(slice->context, slice->values, value);
}

int factor_count(const Op *op) {
    if (op->code == OP_MUL)
        return 2;
    return op->code == OP_DIV || op->code == OP_FABS || op->code == OP_NEG ||
           op->code == OP_CONVERT;
}

static void add_inputs(Slicer *slice, const Value *value) {
    const Op *op = ir_defining_op(value);
    if (!op)
        return;
    Value *choices[2];
    if (!loop_of_counter(value) && ir_choices(value, choices)) {
        add_value(slice, choices[0]);
        if (slice->kind != SLICE_CONTROL || value->kind == VALUE_RESULT)
            add_value(slice, choices[1]);
    }
    if (op->code == OP_LOOP && value->kind == VALUE_RESULT)
        add_value(slice, loop_condition(op));
    int count = op_is_loop(op) ? loop_first_initial(op) : op->operands.count;
    if (slice->kind == SLICE_FACTORS)
        count = factor_count(op);
    for (int i = 0; i < count; i++)
        add_value(slice, op_operand(op, i));
}

ValueList slice_of(Context *context, Value *root, SliceKind kind) {
    Slicer slice = {.context = context, .kind = kind};
    add_value(&slice, root);
    for (int i = 0; i < slice.values.count && slice.values.count < LONGEST_SLICE; i++)
        add_inputs(&slice, slice.values.items[i]);
    pointer_map_discard(&slice.seen);
    return slice.values;
}

OpList exit_tests(Context *context, const Op *loop) {
    OpList tests = {0};
    ValueList slice = slice_of(context, loop_condition(loop), SLICE_CONTROL);
    FOR_EACH (Value *const, value, slice) {
        Op *op = (*value)->op;
        if (op && op_is_comparison(op) && op_contains(loop, op))
            PUSH(context, tests, op);
    }
    return tests;
}

bool is_counted(Context *context, const Op *loop) {
    OpList tests = exit_tests(context, loop);
    FOR_EACH (Op *const, test, tests)
        if (!is_float(op_operand(*test, 0)->type))
            return true;
    return false;
}
