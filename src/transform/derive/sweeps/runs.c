// runs.c: builds the sizes of arrays with gaps, and the loops over them.
#include "transform/derive/sweeps/runs.h"

static Value *as_offset(Builder *b, Value *integer) {
    return ir_convert(b, integer, ir_type(b, TYPE_OFFSET));
}

static Value *at_least(Builder *b, Value *x, int least) {
    Value *bound = ir_constant(b, x, least);
    if (x->kind == VALUE_INTEGER)
        return x->integer < least ? bound : x;
    return ir_select(b, ir_binary(b, OP_LT, x, bound), bound, x);
}

static Value *with_sign_of(Builder *b, Value *x, Value *model) {
    Value *is_negative = ir_compare_with_zero(b, OP_LT, model);
    return ir_select(b, is_negative, ir_neg(b, x), x);
}

ArrayRuns runs_from(Builder *b, Value *start, Value *count, Value *length, Value *stride) {
    ArrayRuns runs = {start, .count = at_least(b, as_offset(b, count), 0)};
    runs.length = at_least(b, as_offset(b, length), 0);
    runs.stride = as_offset(b, stride);
    Value *one = ir_constant(b, runs.count, 1);
    Value *has_several = ir_binary(b, OP_LT, one, runs.count);
    Value *repeats = ir_binary(b, OP_AND, has_several, ir_compare_with_zero(b, OP_EQ, runs.stride));
    runs.count = ir_select(b, repeats, one, runs.count);
    return runs;
}

ArrayRuns single_run(Builder *b, Value *start, Value *length) {
    length = as_offset(b, length);
    return (ArrayRuns){start, ir_constant(b, length, 1), length, length};
}

Value *elements_in(Builder *b, ArrayRuns runs) {
    return ir_convert(b, ir_mul(b, runs.count, runs.length), ir_type(b, TYPE_SIZE));
}

ArrayRuns packed_at(Builder *b, ArrayRuns runs, Value *start) {
    Value *stride = with_sign_of(b, at_least(b, runs.length, 1), runs.stride);
    Value *is_zero = ir_compare_with_zero(b, OP_EQ, runs.stride);
    return (ArrayRuns){start, runs.count, runs.length, ir_select(b, is_zero, runs.stride, stride)};
}

// One more element is asked for, since malloc may give null for none.
ArrayRuns allocate_packed(Builder *b, ArrayRuns runs) {
    const Type *element = runs.start->type->element->plain;
    Value *count = ir_add(b, elements_in(b, runs), ir_size(b->module, 1));
    Value *bytes = ir_mul(b, count, ir_size(b->module, type_size(element)));
    Value *block = ir_typed(b, OP_MALLOC, ir_pointer_type(b, TYPE_VOID), 1, &bytes);
    Value *start = ir_cast_pointer(b, block, element);
    ir_fail_if_out_of_memory(b, ir_compare_with_zero(b, OP_EQ, start));
    return packed_at(b, runs, start);
}

static Builder loop_up_to(Builder *b, Value *end, const char *name, Value **counter) {
    *counter = ir_constant(b, end, 0);
    return ir_is_integer(end, 1) ? *b : builder_in_for(b, *counter, end, name, counter);
}

ElementLoop loop_over_elements(Builder *b, ArrayRuns first, ArrayRuns second) {
    Value *first_step = with_sign_of(b, first.stride, first.stride);
    Value *second_step = with_sign_of(b, second.stride, second.stride);
    Value *run = NULL, *i = NULL;
    Builder outer = loop_up_to(b, first.count, "run", &run);
    ElementLoop loop = {.b = loop_up_to(&outer, first.length, "i", &i)};
    loop.first = ir_add(&loop.b, ir_mul(&loop.b, run, first_step), i);
    loop.second = ir_add(&loop.b, ir_mul(&loop.b, run, second_step), i);
    return loop;
}

void copy_runs(Builder *b, ArrayRuns to, ArrayRuns from) {
    ElementLoop loop = loop_over_elements(b, to, from);
    Value *element = ir_load(&loop.b, ir_index(&loop.b, from.start, loop.second));
    ir_store(&loop.b, ir_index(&loop.b, to.start, loop.first), element);
}

void copy_bytes(Builder *b, Value *to, Value *from, Value *bytes) {
    Builder then = ir_is_constant(bytes) ? *b : builder_if_nonzero(b, bytes);
    ir_op(&then, OP_COPY, 3, (Value *[]){to, from, bytes});
}
