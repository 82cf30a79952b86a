// distribute.c: takes one product out of a rectangular nest, to run ahead of it or behind it.
//
// Ahead, the factors must be at hand already. A sum that the inner loop carries gets a buffer:
//
//     for i, j:                              for i, j: sums[i][j] = bias[j]
//         s = bias[j]                  =>    sums += a * b
//         for k: s += a[i][k] * b[k][j]      for i, j: use(sums[i][j])
//         use(s)
//
// Behind, nothing in the nest may look at the output, and the nest can leave factors in buffers:
//
//     for i, j:                              for i, j: factors[i][j] = f(i, j)
//         t = f(i, j)                  =>    c += factors * b
//         for k: c[i][k] += t * b[j][k]
#include "schedule/nests/nest.h"

#include "opt/fold.h"

enum { ALL_AXES = (1 << NEST_DEPTH) - 1 };

typedef struct {
    NestDraft *draft;
    const NestProduct *product;
    Timing timing;
    MatrixPlan matrices[MATRIX_COUNT];
    OverlapTests tests;
    int buffer_count;
} ProductPlan;

// ---- Planning ----

static bool can_move_reads(ProductPlan *plan, const CellRecipe *recipe, NestAxis scope,
                           Timing timing) {
    OverlapTests tests = plan->tests;
    FOR_EACH (const Touch, read, recipe->reads)
        if (!can_leave(plan->draft, read, plan->product->loops[scope], timing, NULL, &tests))
            return false;
    plan->tests = tests;
    return true;
}

static bool plan_in_place(ProductPlan *plan, MatrixPlan *matrix, Value *pointer) {
    unsigned axes = 0;
    CellRecipe recipe;
    if (!is_strided(plan->product, pointer, &axes) || axes & (1U << matrix->without) ||
        !find_cell_recipe(plan->draft->context, plan->product, pointer, AXIS_OUTER, &recipe))
        return false;
    matrix->pointer = pointer;
    matrix->recipe = recipe;
    return true;
}

// Whether the recipe moves along the inner loops that the matrix spans, and not along the other.
static bool spans_matrix(const MatrixPlan *matrix) {
    unsigned without = 1U << matrix->without;
    unsigned needed = ALL_AXES & ~without & ~((2U << matrix->scope) - 1);
    return !(matrix->recipe.axes & without) && (matrix->recipe.axes & needed) == needed;
}

// A buffer that does not span the outer loop is not bounded by a block, so it has to stand for an
// array of its own size.
static bool is_modest_buffer(const ProductPlan *plan, const MatrixPlan *matrix) {
    unsigned axes = 0;
    FOR_EACH (const Touch, read, matrix->recipe.reads)
        if (is_strided(plan->product, read->pointer, &axes) && axes == matrix->recipe.axes)
            return true;
    return matrix->without != AXIS_OUTER;
}

static bool plan_in_scope(ProductPlan *plan, MatrixPlan *matrix, NestAxis scope) {
    matrix->scope = scope;
    return find_cell_recipe(plan->draft->context, plan->product, matrix->value, scope,
                            &matrix->recipe) &&
           spans_matrix(matrix) && is_modest_buffer(plan, matrix) &&
           can_move_reads(plan, &matrix->recipe, scope,
                          scope == AXIS_OUTER ? plan->timing : AHEAD_OF_LOOP);
}

static bool plan_factor(ProductPlan *plan, MatrixPlan *matrix) {
    const Op *load = ir_defined_by(matrix->value, OP_LOAD);
    bool is_at_hand = plan_in_scope(plan, matrix, AXIS_OUTER);
    if (is_at_hand && load && ir_is_defined_within(matrix->value, plan->draft->loop) &&
        plan_in_place(plan, matrix, op_operand(load, 0)))
        return true;
    plan->buffer_count++;
    if (is_at_hand || plan->timing == AHEAD_OF_LOOP || matrix->without == AXIS_OUTER)
        return is_at_hand;
    return ir_is_defined_within(matrix->value, plan->product->loops[AXIS_MIDDLE]) &&
           plan_in_scope(plan, matrix, matrix->without);
}

// Whether the store has a cell of its own for each iteration of the two loops that it spans.
static bool has_own_cells(const ProductPlan *plan, const Touch *store) {
    for (NestAxis axis = 0; axis < NEST_DEPTH; axis++) {
        Runs iterations = iterations_of(plan->draft->context, plan->product->loops[axis]);
        if (axis != plan->matrices[MATRIX_OUT].without &&
            !is_independent(distance_between(&iterations, store, store)))
            return false;
    }
    return true;
}

static bool can_move_output(ProductPlan *plan) {
    const NestProduct *product = plan->product;
    TouchList touches = {0};
    add_touches(plan->draft->context, &touches, product->write);
    if (product->read)
        add_touches(plan->draft->context, &touches, product->read);
    FOR_EACH (Touch, touch, touches) {
        touch->kind = touches.items[0].kind;
        if (!can_leave(plan->draft, touch, plan->draft->loop, plan->timing, product, &plan->tests))
            return false;
    }
    return !product->is_exact || has_own_cells(plan, touches.items);
}

// The primal's sum starts from its first value, and a sum of derivatives from zero.
static bool plan_buffered_sum(ProductPlan *plan, MatrixPlan *out) {
    const NestProduct *product = plan->product;
    const Op *inner = product->loops[AXIS_INNER];
    Value *initial = loop_carried(inner, product->carried).initial;
    out->value = product->is_exact ? initial : ir_zero(plan->draft->module, initial->type);
    plan->buffer_count++;
    bool is_guarded = op_enclosing(inner) != product->loops[AXIS_MIDDLE] &&
                      ir_is_defined_within(out->value, op_enclosing(inner));
    return plan->timing == AHEAD_OF_LOOP && !is_guarded &&
           find_cell_recipe(plan->draft->context, product, out->value, AXIS_OUTER, &out->recipe) &&
           can_move_reads(plan, &out->recipe, AXIS_OUTER, AHEAD_OF_LOOP);
}

static bool plan_output(ProductPlan *plan, MatrixPlan *out) {
    const Op *write = plan->product->write;
    if (!write)
        return plan_buffered_sum(plan, out);
    return plan_in_place(plan, out, op_operand(write, 0)) && can_move_output(plan);
}

// The loop that the terms of a cell come from, or NEST_DEPTH unless there is just one.
static NestAxis summed_axis(const NestProduct *product) {
    unsigned axes = 0;
    if (!product->write)
        return AXIS_INNER;
    if (!is_strided(product, op_operand(product->write, 0), &axes))
        return NEST_DEPTH;
    NestAxis axis = 0;
    while (axis < NEST_DEPTH && (axes | 1U << axis) != ALL_AXES)
        axis++;
    return axes == ALL_AXES ? NEST_DEPTH : axis;
}

// Tries both ways to give the factors the output's axes.
static bool make_plan(NestDraft *draft, const NestProduct *product, Timing timing,
                      ProductPlan *plan) {
    NestAxis depth = summed_axis(product);
    for (NestAxis turn = 1; depth < NEST_DEPTH && turn < NEST_DEPTH; turn++) {
        *plan = (ProductPlan){
            .draft = draft,
            .product = product,
            .timing = timing,
            .matrices = {
                {.without = depth},
                {.value = product->factors[0], .without = (depth + turn) % NEST_DEPTH},
                {.value = product->factors[1], .without = (depth + 2 * turn) % NEST_DEPTH}}};
        if (plan_factor(plan, &plan->matrices[MATRIX_LEFT]) &&
            plan_factor(plan, &plan->matrices[MATRIX_RIGHT]))
            return plan_output(plan, &plan->matrices[MATRIX_OUT]);
    }
    return false;
}

// ---- Rewriting ----

static void add_buffered_sum(const ProductPlan *plan, const StridedMatrix *sums) {
    const NestProduct *product = plan->product;
    Op *inner = product->loops[AXIS_INNER];
    Builder b = builder_before(plan->draft->module, plan->draft->loop);
    fill_buffer(&b, product, &plan->matrices[MATRIX_OUT], sums);
    b = builder_before(plan->draft->module, inner);
    ValueMap counters = {.context = plan->draft->context};
    Value *sum = ir_load(&b, buffer_cell(&b, product, sums, &counters));
    if (!product->is_exact)
        sum = ir_binary(&b, OP_SUM, loop_carried(inner, product->carried).initial, sum);
    op_set_operand(inner, loop_first_initial(inner) + product->carried, sum);
}

// `b` is where the product will be.
static void fill_factor(const ProductPlan *plan, Builder *b, const MatrixPlan *factor,
                        const StridedMatrix *buffer) {
    Builder within = *b;
    if (factor->scope != AXIS_OUTER) {
        within = builder_before(b->module, plan->product->loops[factor->scope]);
        within = builder_if_all_run(&within, plan->product, factor->scope);
    }
    fill_buffer(&within, plan->product, factor, buffer);
}

// Has the matrix start at the loop's last iteration.
static void reverse_axis(Builder *b, StridedMatrix *matrix, NestAxis axis, Value *trips) {
    Value *distance = folded_binary(b, OP_MUL, folded_offset(b, trips, -1), matrix->strides[axis]);
    matrix->start = ir_index(b, matrix->start, distance);
    matrix->strides[axis] = folded_unary(b, OP_NEG, matrix->strides[axis]);
}

static void add_product(const ProductPlan *plan, Builder *b, StridedMatrix matrices[MATRIX_COUNT]) {
    const NestProduct *product = plan->product;
    NestAxis i = plan->matrices[MATRIX_RIGHT].without, j = plan->matrices[MATRIX_LEFT].without,
             k = plan->matrices[MATRIX_OUT].without;
    const NestAxis sizes[] = {i, j, k}, spans[MATRIX_COUNT][2] = {{i, j}, {i, k}, {k, j}};
    Value *operands[PRODUCT_OPERANDS];
    for (int n = 0; n < COUNT_OF(sizes); n++)
        operands[PRODUCT_SIZES + n] = trips_of(b, product->loops[sizes[n]]);
    for (MatrixRole role = 0; role < MATRIX_COUNT; role++) {
        if (role != MATRIX_OUT && product->is_exact && (product->loops[k]->flags & OP_DOWNWARD))
            reverse_axis(b, &matrices[role], k, operands[PRODUCT_SIZES + 2]);
        operands[role] = matrices[role].start;
        for (int n = 0; n < 2; n++)
            operands[PRODUCT_STRIDES + 2 * role + n] = matrices[role].strides[spans[role][n]];
    }
    operands[PRODUCT_MODE] = ir_int(b, product->mode);
    ir_op(b, OP_ADD_PRODUCT, PRODUCT_OPERANDS, operands);
}

// Values now pass through such memory into the loop or out of it.
static void stop_being_scratch(const ProductPlan *plan, Value *pointer) {
    Place place = whole_place(pointer);
    for (int i = 0; i < place.origin_count && i < MOST_ORIGINS; i++) {
        const Value *origin = place.origins[i];
        if (origin->kind == VALUE_RESULT && op_scratch(origin->op).count)
            for (NestAxis axis = 0; axis < NEST_DEPTH; axis++)
                plan->product->loops[axis]->scratch = NULL;
    }
}

static const char *buffer_name(const ProductPlan *plan, MatrixRole role) {
    const NestProduct *product = plan->product;
    const char *name =
        role == MATRIX_OUT
            ? loop_carried(product->loops[AXIS_INNER], product->carried).argument->name
            : plan->matrices[role].value->name;
    const char *unnamed = role == MATRIX_OUT ? "sum" : "factor";
    return format(plan->draft->module->context, "%s_block", name ? name : unnamed);
}

static void carry_out(const ProductPlan *plan) {
    NestDraft *draft = plan->draft;
    const NestProduct *product = plan->product;
    require_apart(draft, plan->tests);
    StridedMatrix matrices[MATRIX_COUNT];
    for (MatrixRole role = 0; role < MATRIX_COUNT; role++)
        if (!plan->matrices[role].pointer)
            matrices[role] =
                new_buffer(draft, product, plan->matrices[role].without, buffer_name(plan, role));
    if (!product->write)
        add_buffered_sum(plan, &matrices[MATRIX_OUT]);
    Builder b = (plan->timing == AHEAD_OF_LOOP ? builder_before : builder_after)(draft->module,
                                                                                 draft->loop);
    b.location = product->term->user->location;
    b = builder_if_all_run(&b, product, AXIS_OUTER);
    for (MatrixRole role = 0; role < MATRIX_COUNT; role++) {
        const MatrixPlan *matrix = &plan->matrices[role];
        if (matrix->pointer) {
            matrices[role] = matrix_in_place(draft, &b, product, matrix);
            stop_being_scratch(plan, matrix->pointer);
        } else if (role != MATRIX_OUT) {
            fill_factor(plan, &b, matrix, &matrices[role]);
        }
        FOR_EACH (const Touch, read, matrix->recipe.reads)
            if (matrix->scope == AXIS_OUTER)
                stop_being_scratch(plan, read->pointer);
    }
    add_product(plan, &b, matrices);
    remove_product(draft->module, product);
}

bool distribute_product(NestDraft *draft, const NestProduct *product) {
    ProductPlan ahead, behind;
    bool can_go_ahead = make_plan(draft, product, AHEAD_OF_LOOP, &ahead);
    if ((!can_go_ahead || ahead.buffer_count > 0) &&
        make_plan(draft, product, BEHIND_LOOP, &behind) &&
        (!can_go_ahead || behind.buffer_count < ahead.buffer_count)) {
        carry_out(&behind);
        return true;
    }
    if (can_go_ahead)
        carry_out(&ahead);
    return can_go_ahead;
}
