// matrix.c: Jacobians, a few columns or rows at a time, and the Hessian as that of the gradient.
//
// The function must run just once. If one call cannot carry every direction, the derivative is
// split, and only its second pass is repeated.
#include "driver/modes/comments.h"
#include "driver/modes/global_shadows.h"
#include "driver/modes/sides.h"
#include "driver/modes/wrapper.h"
#include "driver/ranks.h"
#include "transform/derive/shadow.h"

enum {
    USUAL_WIDTH = 4,
    WIDEST_SINGLE_CALL = 8,
    LARGEST_STACK_SHADOW = 4096, // In bytes.
};

typedef struct {
    Logic *logic;
    const Derivative *derivative;
    Draft draft;
    ValueList primals;
    Sides sides;
    Value *matrix;
    Value *leading_dimension; // Null if the matrix is row-major.
} Matrix;

// One way of filling the matrix.
typedef struct {
    FloatVisitor visitor; // First, so that a visit can find the rest.
    const Matrix *matrix;
    Derivative derivative;
    Value *first, *count; // The directions in hand.
} Filling;

static bool is_forward(const Filling *filling) {
    return filling->derivative.direction == DIRECTION_FORWARD;
}

// ---- One block of directions ----

static void seed_float(const FloatVisitor *visitor, Builder *b, Value *shadow, Value *number) {
    const Filling *filling = (const Filling *)visitor;
    Value *lane = ir_sub(b, number, filling->first);
    Builder then = builder_if(b, ir_binary(b, OP_LT, lane, filling->count));
    ir_store(&then, direction_cell(&then, shadow, lane),
             ir_real(b->module, shadow->type->element, 1));
}

static Value *matrix_cell(Builder *b, const Matrix *matrix, Value *row, Value *column) {
    Value *offset = matrix->leading_dimension
                        ? ir_add(b, row, ir_mul(b, column, matrix->leading_dimension))
                        : ir_add(b, ir_mul(b, row, matrix->sides.columns), column);
    return ir_index(b, matrix->matrix, offset);
}

static void harvest_float(const FloatVisitor *visitor, Builder *b, Value *shadow, Value *number) {
    const Filling *filling = (const Filling *)visitor;
    Op *loop = ir_for(b, ir_size(b->module, 0), filling->count, "lane");
    Builder body = builder_within(b, loop->regions[0]);
    Value *seeded = ir_add(&body, filling->first, loop_counter(loop));
    Value *cell = is_forward(filling) ? matrix_cell(&body, filling->matrix, number, seeded)
                                      : matrix_cell(&body, filling->matrix, seeded, number);
    Value *entry = ir_load(&body, direction_cell(&body, shadow, loop_counter(loop)));
    ir_store(&body, cell, ir_convert(&body, entry, cell->type->element));
}

static void seed_block(Builder *b, Filling *filling) {
    const Sides *sides = &filling->matrix->sides;
    FOR_EACH (const Side, side, sides->all)
        clear_side(b, side, filling->derivative.width);
    filling->visitor.visit = seed_float;
    visit_floats(b, sides, is_forward(filling), filling->derivative.width, &filling->visitor);
}

static void harvest_block(Builder *b, Filling *filling) {
    filling->visitor.visit = harvest_float;
    visit_floats(b, &filling->matrix->sides, !is_forward(filling), filling->derivative.width,
                 &filling->visitor);
}

// ---- Calls ----

typedef enum { TAKES_ALL, TAKES_EARLY, TAKES_LATE } Takes;

static bool takes(Takes which, const Type *type) {
    return which == TAKES_ALL || (which == TAKES_LATE) == is_float(type);
}

static void add_arguments(const Matrix *matrix, Takes which, ValueList *arguments) {
    Context *context = matrix->logic->module->context;
    if (which != TAKES_LATE && matrix->draft.result_room)
        PUSH(context, *arguments, matrix->draft.result_room);
    for (int i = 0; i < matrix->primals.count; i++) {
        if (which != TAKES_LATE)
            PUSH(context, *arguments, matrix->primals.items[i]);
        const Side *side = matrix->sides.parameters[i];
        if (side && takes(which, matrix->derivative->parameters.items[i].declared))
            PUSH(context, *arguments, side->shadow);
    }
    if (matrix->sides.result && takes(which, matrix->sides.result->element))
        PUSH(context, *arguments, matrix->sides.result->shadow);
}

static const Op *fill_at_once(Builder *b, Filling *filling, Value *directions) {
    filling->first = ir_size(b->module, 0);
    filling->count = directions;
    seed_block(b, filling);
    ValueList arguments = {0};
    add_arguments(filling->matrix, TAKES_ALL, &arguments);
    const Op *call =
        ir_call(b, build_combined(filling->matrix->logic, &filling->derivative), arguments);
    harvest_block(b, filling);
    return call;
}

static Builder for_each_block(Builder *b, Filling *filling, Value *directions) {
    Value *width = ir_size(b->module, filling->derivative.width);
    Value *padded = ir_add(b, directions, ir_size(b->module, width->integer - 1));
    Op *loop = ir_for(b, ir_size(b->module, 0), ir_div(b, padded, width), "block");
    Builder body = builder_within(b, loop->regions[0]);
    filling->first = ir_mul(&body, loop_counter(loop), width);
    filling->first->name = "first";
    Value *left = ir_sub(&body, directions, filling->first);
    filling->count = ir_select(&body, ir_binary(&body, OP_LT, left, width), left, width);
    filling->count->name = "lanes";
    return body;
}

static const Op *fill_by_blocks(Builder *b, Filling *filling, Value *directions) {
    Context *context = b->module->context;
    Split split = build_split(filling->matrix->logic, &filling->derivative, true);
    Value *room = ir_variable(b, LAST(split.first_pass->signature->parameters)->element, "tape");
    ValueList arguments = {0};
    add_arguments(filling->matrix, TAKES_EARLY, &arguments);
    PUSH(context, arguments, room);
    const Op *call = ir_call(b, split.first_pass, arguments);

    ValueList tape = {0}, late = {0};
    PUSH(context, tape, ir_load(b, room));
    PUSH(context, late, LAST(tape));
    add_arguments(filling->matrix, TAKES_LATE, &late);
    Builder body = for_each_block(b, filling, directions);
    seed_block(&body, filling);
    ir_call(&body, split.second_pass, late);
    harvest_block(&body, filling);
    ir_call(b, split.release, tape);
    return call;
}

// ---- Choosing a way ----

static bool is_at_most(const Value *count, int64_t limit) {
    return count->kind == VALUE_INTEGER && count->integer <= limit;
}

static Value *side_shadow(Builder *b, const Side *side, Value *tape, int width) {
    TypeTable *types = b->module->types;
    const Type *pointer = type_pointer(types, side->element);
    const char *name = format(b->module->context, "d_%s", side->name);
    if (is_at_most(side->count, LARGEST_STACK_SHADOW / (type_size(side->element) * width)) &&
        side->count->integer > 0) {
        const Type *array = type_sequence(types, TYPE_ARRAY, side->element, side->count->integer);
        return ir_convert(b, shadow_variable(b, array, name, width), pointer);
    }
    Value *shadow =
        ir_typed(b, OP_TAPE_TAKE, pointer, 2, (Value *[]){tape, widened(b, side->count, width)});
    shadow->name = name;
    return shadow;
}

static void make_shadows(Builder *b, Matrix *matrix, const Derivative *derivative, Value *tape) {
    Sides *sides = &matrix->sides;
    FOR_EACH (Side, side, sides->all)
        side->shadow = NULL;
    for (int i = 0; i < derivative->globals.count; i++)
        sides->globals[i]->shadow =
            ir_convert(b, ir_global_address(b->module, derivative->globals.items[i].shadow),
                       sides->globals[i]->primal->type);
    FOR_EACH (Side, side, sides->all)
        if (!side->shadow)
            side->shadow = side_shadow(b, side, tape, derivative->width);
}

// Gives the function's result, or null.
static Value *fill(Builder *b, Matrix *matrix, Direction direction) {
    Value *directions = direction == DIRECTION_FORWARD ? matrix->sides.columns : matrix->sides.rows;
    int width = matrix->derivative->width;
    bool is_single_call = is_at_most(directions, width ? width : WIDEST_SINGLE_CALL);
    if (is_single_call)
        width = directions->integer > 0 ? (int)directions->integer : 1;
    Derivative derivative = *matrix->derivative;
    derivative.name = format(b->module->context, "%s_%s", derivative.name,
                             direction == DIRECTION_FORWARD ? "columns" : "rows");
    derivative.linkage = LINKAGE_INTERNAL;
    derivative.direction = direction;
    derivative.slips &= SLIP_OVERLAP; // The shadows are its own.
    derivative.width = width ? width : USUAL_WIDTH;
    derivative.result = matrix->sides.result ? RESULT_HAS_SHADOW : RESULT_IGNORED;
    Filling filling = {.matrix = matrix,
                       .derivative = *with_global_shadows(b->module, &derivative)};

    Value *tape = ir_typed(b, OP_TAPE_CREATE, ir_type(b, TYPE_TAPE), 0, NULL);
    tape->name = "shadows";
    make_shadows(b, matrix, &filling.derivative, tape);
    const Op *call = (is_single_call ? fill_at_once : fill_by_blocks)(b, &filling, directions);
    ir_op(b, OP_TAPE_DESTROY, 1, &tape);
    return call->results.count ? op_result(call) : NULL;
}

// Forward mode takes a pass for each column and needs no tape; reverse takes one for each row.
static Value *fill_best_way(Matrix *matrix) {
    Builder *b = &matrix->draft.b;
    Value *rows = matrix->sides.rows, *columns = matrix->sides.columns;
    if (is_at_most(rows, 1))
        return fill(b, matrix, DIRECTION_REVERSE);
    if (is_at_most(columns, WIDEST_SINGLE_CALL) ||
        (rows->kind == VALUE_INTEGER && is_at_most(columns, rows->integer)))
        return fill(b, matrix, DIRECTION_FORWARD);
    if (is_at_most(rows, USUAL_WIDTH) ||
        (rows->kind == VALUE_INTEGER && columns->kind == VALUE_INTEGER))
        return fill(b, matrix, DIRECTION_REVERSE);
    Op *branch = ir_if(b, ir_binary(b, OP_LE, columns, rows));
    Builder tall = builder_within(b, branch->regions[0]),
            wide = builder_within(b, branch->regions[1]);
    Value *if_tall = fill(&tall, matrix, DIRECTION_FORWARD);
    Value *if_wide = fill(&wide, matrix, DIRECTION_REVERSE);
    return if_tall ? ir_if_result(b->module, branch, if_tall, if_wide) : NULL;
}

static const Type *size_type(Module *module) {
    static const Header header = {"<stddef.h>", true};
    return type_named(module->types, "size_t", type_basic(module->types, TYPE_SIZE), &header);
}

static Function *build_matrix(Logic *logic, const Derivative *derivative, MatrixOptions options,
                              const char *matrix_name) {
    Module *module = logic->module;
    const Function *function = derivative->function;
    Matrix matrix = {.logic = logic,
                     .derivative = derivative,
                     .draft = draft_new(module, function->signature->element, function->location)};
    Builder *b = &matrix.draft.b;
    FOR_EACH (const Parameter, parameter, derivative->parameters)
        PUSH(module->context, matrix.primals,
             draft_parameter(&matrix.draft, parameter->declared, parameter->argument->name));
    const Type *entries = type_pointer(module->types, widest_input_type(module, derivative));
    matrix.matrix = draft_parameter(&matrix.draft, entries, matrix_name);
    if (options.is_column_major)
        matrix.leading_dimension =
            draft_parameter(&matrix.draft, size_type(module), "leading_dimension");
    matrix.sides = find_sides(logic, b, derivative, matrix.primals);
    require_distinct_sides(b, &matrix.sides);
    Value *result = options.is_direction_given ? fill(b, &matrix, derivative->direction)
                                               : fill_best_way(&matrix);
    Function *built = draft_finish(&matrix.draft, derivative->name, derivative->linkage, result);
    require_no_exchange(module, built);
    simplify_function(module, built, logic->level);
    return built;
}

Function *build_jacobian(Logic *logic, const Derivative *derivative, MatrixOptions options) {
    Function *jacobian = build_matrix(logic, derivative, options, "jacobian");
    jacobian->comment = jacobian_comment(logic->module->context, derivative, options);
    return jacobian;
}

Function *build_hessian(Logic *logic, const Derivative *derivative, MatrixOptions options) {
    Context *context = logic->module->context;
    Derivative first = *derivative;
    first.name = format(context, "%s_gradient", derivative->function->name);
    first.linkage = LINKAGE_INTERNAL;
    first.width = 1;
    first.is_differentiated_again = true;
    Function *gradient = build_matrix(logic, &first, (MatrixOptions){0}, "gradient");
    gradient->comment =
        format(context, "Does what %s does, and gives its gradient.", derivative->function->name);

    Derivative second = derivative_of(derivative, gradient, derivative->name);
    second.linkage = derivative->linkage;
    second.is_of_gradient = true;
    second.globals = derivative->globals;
    FOR_EACH (const Parameter, parameter, derivative->parameters)
        add_parameter_like(context, &second, *parameter);
    add_parameter_like(context, &second,
                       (Parameter){.role = ROLE_SHADOWED, .is_output = true, .is_added = true});
    options.is_direction_given = true;
    Function *hessian = build_matrix(logic, &second, options, "hessian");
    hessian->comment = hessian_comment(context, derivative, options);
    return hessian;
}
