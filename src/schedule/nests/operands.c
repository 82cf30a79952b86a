// operands.c: makes matrices of the values in a product.
//
// A load or a store whose address is linear in the counters is a matrix as it stands. Any other
// value gets a buffer, which a copy of its *recipe* fills. Wherever that copy stands, it runs only
// for iterations that the nest has too, so its loads are valid.
#include "schedule/nests/nest.h"

#include "opt/evaluate.h"
#include "opt/fold.h"

// ---- Recipes ----

typedef struct {
    Context *context;
    const NestProduct *product;
    const Op *scope;
    CellRecipe *recipe;
    PointerSet *seen;
} RecipeFinder;

static bool can_repeat(const Op *op) {
    return op_is_pure(op) || (op->code == OP_LOAD && op_is_plain(op)) || op->code == OP_IF ||
           op->code == OP_YIELD;
}

static bool add_to_recipe(RecipeFinder *finder, const Value *value) {
    enum { LONGEST = 64 };
    CellRecipe *recipe = finder->recipe;
    if (!ir_is_defined_within(value, finder->scope))
        return true;
    for (NestAxis axis = 0; axis < NEST_DEPTH; axis++) {
        if (value == loop_counter(finder->product->loops[axis])) {
            recipe->axes |= 1U << axis;
            return true;
        }
    }
    if (value->kind != VALUE_RESULT || recipe->ops.count > LONGEST)
        return false;
    if (!pointer_set_add(finder->context, &finder->seen, value->op))
        return true;
    FOR_EACH_OP_FROM (op, value->op) {
        if (!can_repeat(op) || (op->flags & OP_PINNED))
            return false;
        for (int i = 0; i < op->operands.count; i++)
            if (!ir_is_defined_within(op_operand(op, i), value->op) &&
                !add_to_recipe(finder, op_operand(op, i)))
                return false;
        add_touches(finder->context, &recipe->reads, op);
    }
    PUSH(finder->context, recipe->ops, value->op);
    return true;
}

bool find_cell_recipe(Context *context, const NestProduct *product, Value *value, NestAxis scope,
                      CellRecipe *recipe) {
    *recipe = (CellRecipe){0};
    RecipeFinder finder = {context, product, product->loops[scope], recipe, NULL};
    return add_to_recipe(&finder, value);
}

static Value *follow_recipe(Builder *b, const CellRecipe *recipe, Value *value,
                            ValueMap *counters) {
    FOR_EACH (Op *const, op, recipe->ops)
        clone_op(b, *op, counters);
    return value_map_get(counters, value);
}

// ---- Loops ----

Value *trips_of(Builder *b, const Op *loop) {
    Value *count = folded_trip_count(b, op_operand(loop, 0), op_operand(loop, 1));
    return folded_convert(b, count, ir_type(b, TYPE_OFFSET));
}

// The outer loop always runs.
Builder builder_if_all_run(Builder *b, const NestProduct *product, NestAxis outermost) {
    Value *all_run = ir_bool(b->module, true);
    for (NestAxis axis = outermost == AXIS_OUTER ? AXIS_MIDDLE : outermost; axis < NEST_DEPTH;
         axis++) {
        const Op *loop = product->loops[axis];
        Value *runs = folded_binary(b, OP_LT, op_operand(loop, 0), op_operand(loop, 1));
        all_run = folded_binary(b, OP_AND, all_run, runs);
    }
    return builder_if(b, all_run);
}

// ---- Matrices in place ----

static Polynomial stride_of(const Value *pointer, const Op *loop) {
    Polynomial size = polynomial_constant(type_size(pointer->type->element)), rest;
    Polynomial stride = polynomial_divide(stride_in(address_of(pointer).offset, loop), size, &rest);
    stride.is_unknown |= !polynomial_is_zero(rest);
    return stride;
}

bool is_strided(const NestProduct *product, const Value *pointer, unsigned *axes) {
    const Op *outer = product->loops[AXIS_OUTER];
    Address address = address_of(pointer);
    *axes = 0;
    for (NestAxis axis = 0; axis < NEST_DEPTH; axis++) {
        Polynomial stride = stride_of(pointer, product->loops[axis]);
        if (!is_known_before(stride, outer))
            return false;
        *axes |= (unsigned)!polynomial_is_zero(stride) << axis;
    }
    return !ir_is_defined_within(address.base, outer) && is_of_counters(address.offset, outer);
}

// A stride is worked out in the width of a pointer, where a narrower unsigned number would not
// wrap.
static void require_no_wrap(NestDraft *draft, Polynomial stride) {
    Builder b = builder_before(draft->module, draft->version);
    FOR_EACH_FACTOR (factor, stride)
        if (may_stand_for_negative(*factor) && !ir_is_defined_within(*factor, draft->version) &&
            type_size((*factor)->type) < (int64_t)sizeof(int64_t))
            require_for_draft(draft, folded_compare(&b, OP_LE, (Value *)*factor, INT32_MAX));
}

StridedMatrix matrix_in_place(NestDraft *draft, Builder *b, const NestProduct *product,
                              const MatrixPlan *plan) {
    StridedMatrix matrix;
    ValueMap counters = {.context = draft->context};
    for (NestAxis axis = 0; axis < NEST_DEPTH; axis++) {
        const Op *loop = product->loops[axis];
        Polynomial stride = stride_of(plan->pointer, loop);
        require_no_wrap(draft, stride);
        matrix.strides[axis] = evaluate_polynomial(b, stride, ir_type(b, TYPE_OFFSET));
        value_map_set(&counters, loop_counter(loop), op_operand(loop, 0));
    }
    matrix.start = follow_recipe(b, &plan->recipe, plan->pointer, &counters);
    return matrix;
}

// ---- Buffers ----

StridedMatrix new_buffer(NestDraft *draft, const NestProduct *product, NestAxis without,
                         const char *name) {
    Builder b = builder_before(draft->module, draft->loop);
    StridedMatrix buffer;
    Value *count = ir_integer(b.module, ir_type(&b, TYPE_OFFSET), 1);
    for (int axis = AXIS_INNER; axis >= AXIS_OUTER; axis--) {
        buffer.strides[axis] = axis == (int)without ? ir_zero(b.module, count->type) : count;
        if (axis != (int)without)
            count = folded_binary(&b, OP_MUL, trips_of(&b, product->loops[axis]), count);
    }
    buffer.start = folded_take(&b, draft_tape(draft, &draft->block_tape), product->factors[0]->type,
                               count, name);
    return buffer;
}

Value *buffer_cell(Builder *b, const NestProduct *product, const StridedMatrix *buffer,
                   ValueMap *counters) {
    Value *index = ir_zero(b->module, ir_type(b, TYPE_OFFSET));
    for (NestAxis axis = 0; axis < NEST_DEPTH; axis++) {
        const Op *loop = product->loops[axis];
        if (ir_is_integer(buffer->strides[axis], 0))
            continue;
        Value *steps = folded_binary(b, OP_SUB, value_map_get(counters, loop_counter(loop)),
                                     op_operand(loop, 0));
        steps = folded_convert(b, steps, index->type);
        index =
            folded_binary(b, OP_ADD, index, folded_binary(b, OP_MUL, steps, buffer->strides[axis]));
    }
    return ir_index(b, buffer->start, index);
}

void fill_buffer(Builder *b, const NestProduct *product, const MatrixPlan *plan,
                 const StridedMatrix *buffer) {
    Builder inner = *b;
    ValueMap counters = {.context = b->module->context};
    for (NestAxis axis = plan->scope; axis < NEST_DEPTH; axis++)
        if (axis != plan->without)
            inner = builder_over_range(&inner, product->loops[axis], &counters);
    Value *value = follow_recipe(&inner, &plan->recipe, plan->value, &counters);
    ir_store(&inner, buffer_cell(&inner, product, buffer, &counters), value);
}
