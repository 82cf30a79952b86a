// matrix.c: Jacobians, a few columns or rows at a time, and the Hessian as that of the gradient.
//
// The function must run just once. If one call cannot carry every direction, the derivative is
// split, and only its second pass is repeated.
#include "driver/modes/matrix.h"

#include "driver/ranks.h"
#include "transform/derive/shadow.h"

enum {
    FEW_ROWS = 4,
    WIDEST_SINGLE_CALL = 8,
};

typedef struct {
    Logic *logic;
    const Derivative *derivative;
    Draft draft;
    Sides sides;
    Value *matrix;
    Value *leading_dimension; // Null if the matrix is row-major.
} Matrix;

// One way of filling the matrix.
typedef struct {
    FloatVisitor visitor; // First, so that a visit can find the rest.
    const Matrix *matrix;
    WideSweeps sweeps;
    Value *first, *count; // The directions in hand.
} Filling;

static bool is_forward(const Filling *filling) {
    return filling->sweeps.derivative.direction == DIRECTION_FORWARD;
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
    clear_shadows(b, sides, filling->sweeps.derivative.width);
    filling->visitor.visit = seed_float;
    visit_floats(b, sides, is_forward(filling), filling->sweeps.derivative.width,
                 &filling->visitor);
}

static void harvest_block(Builder *b, Filling *filling) {
    filling->visitor.visit = harvest_float;
    visit_floats(b, &filling->matrix->sides, !is_forward(filling), filling->sweeps.derivative.width,
                 &filling->visitor);
}

// ---- Calls ----

static Value *fill_at_once(Builder *b, Filling *filling, Value *directions) {
    filling->first = ir_size(b->module, 0);
    filling->count = directions;
    seed_block(b, filling);
    Value *result = call_whole(b, &filling->sweeps);
    harvest_block(b, filling);
    return result;
}

static Builder for_each_block(Builder *b, Filling *filling, Value *directions) {
    Value *width = ir_size(b->module, filling->sweeps.derivative.width);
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

static Value *fill_by_blocks(Builder *b, Filling *filling, Value *directions) {
    Value *result = call_first_pass(b, &filling->sweeps);
    Builder body = for_each_block(b, filling, directions);
    seed_block(&body, filling);
    call_second_pass(&body, &filling->sweeps);
    harvest_block(&body, filling);
    return result;
}

// ---- Choosing a way ----

// Gives the function's result, or null.
static Value *fill(Builder *b, Matrix *matrix, Direction direction) {
    Value *directions = direction == DIRECTION_FORWARD ? matrix->sides.columns : matrix->sides.rows;
    int width = matrix->derivative->width;
    bool is_single_call = is_at_most(directions, width ? width : WIDEST_SINGLE_CALL);
    if (is_single_call)
        width = directions->integer > 0 ? (int)directions->integer : 1;
    Derivative wide = wide_derivative(b->module, matrix->derivative, direction,
                                      width ? width : USUAL_WIDTH, !is_single_call);
    Filling filling = {.matrix = matrix,
                       .sweeps = open_sweeps(matrix->logic, b, &matrix->sides, &wide)};
    Value *result = (is_single_call ? fill_at_once : fill_by_blocks)(b, &filling, directions);
    close_sweeps(b, &filling.sweeps);
    return result;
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
    if (is_at_most(rows, FEW_ROWS) ||
        (rows->kind == VALUE_INTEGER && columns->kind == VALUE_INTEGER))
        return fill(b, matrix, DIRECTION_REVERSE);
    Op *branch = ir_if(b, ir_binary(b, OP_LE, columns, rows));
    Builder tall = builder_within(b, branch->regions[0]),
            wide = builder_within(b, branch->regions[1]);
    Value *if_tall = fill(&tall, matrix, DIRECTION_FORWARD);
    Value *if_wide = fill(&wide, matrix, DIRECTION_REVERSE);
    return if_tall ? ir_if_result(b->module, branch, if_tall, if_wide) : NULL;
}

// Builds what `asked` describes, by filling in `jacobian`. They differ for a Hessian.
static Function *build_matrix(Logic *logic, const Derivative *asked, const Derivative *jacobian) {
    Module *module = logic->module;
    Signature signature = signature_of(module, asked, PASS_WHOLE);
    Matrix matrix = {logic, jacobian,
                     .draft = draft_from(module, &signature, asked->function->location)};
    Builder *b = &matrix.draft.b;
    Value *const *given = matrix.draft.passed[RESULT_NUMBER].as;
    matrix.matrix = given[PARAMETER_MATRIX];
    matrix.leading_dimension = given[PARAMETER_LEADING_DIMENSION];
    if (given[PARAMETER_GRADIENT])
        add_gradient_arguments(&matrix.draft, asked, given[PARAMETER_GRADIENT]);
    matrix.sides = find_sides(logic, &matrix.draft, jacobian);
    require_distinct_sides(b, &matrix.sides);
    Value *result = jacobian->is_direction_given ? fill(b, &matrix, jacobian->direction)
                                                 : fill_best_way(&matrix);
    Function *built = draft_finish(&matrix.draft, asked->name, asked->linkage, result);
    require_no_exchange(module, built);
    simplify_function(module, built, logic->level);
    built->comment = derivative_comment(module, asked);
    return built;
}

Function *build_jacobian(Logic *logic, const Derivative *derivative) {
    return build_matrix(logic, derivative, derivative);
}

Function *build_hessian(Logic *logic, const Derivative *derivative) {
    Derivative jacobian = jacobian_of_gradient(logic, derivative);
    return build_matrix(logic, derivative, &jacobian);
}
