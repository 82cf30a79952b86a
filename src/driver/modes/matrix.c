// matrix.c: Jacobians, a few columns or rows at a time, and the Hessian as that of the gradient.
//
// The function must run just once. If one call cannot carry every direction, the derivative is
// split, and only its second pass is repeated.
#include "driver/members/members.h"
#include "driver/modes/sides.h"
#include "driver/ranks.h"
#include "transform/derive/shadow.h"

enum {
    USUAL_WIDTH = 8,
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
    clear_shadows(b, sides, filling->derivative.width);
    filling->visitor.visit = seed_float;
    visit_floats(b, sides, is_forward(filling), filling->derivative.width, &filling->visitor);
}

static void harvest_block(Builder *b, Filling *filling) {
    filling->visitor.visit = harvest_float;
    visit_floats(b, &filling->matrix->sides, !is_forward(filling), filling->derivative.width,
                 &filling->visitor);
}

// ---- Calls ----

static const Op *call_pass(Builder *b, const Filling *filling, Function *callee, SplitPass pass) {
    Signature signature = signature_of(b->module, &filling->derivative, pass);
    return call_with_passed(b, callee, &signature, filling->matrix->sides.passed);
}

static const Op *fill_at_once(Builder *b, Filling *filling, Value *directions) {
    filling->first = ir_size(b->module, 0);
    filling->count = directions;
    seed_block(b, filling);
    const Op *call = call_pass(
        b, filling, build_tested(filling->matrix->logic, &filling->derivative), PASS_WHOLE);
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
    Split split = build_tested_split(filling->matrix->logic, &filling->derivative);
    Value **tape = &filling->matrix->sides.passed[RESULT_NUMBER].as[PARAMETER_TAPE];
    *tape = ir_variable(b, split.release->signature->parameters.items[0], "tape");
    const Op *call = call_pass(b, filling, split.first_pass, PASS_FIRST);
    *tape = ir_load(b, *tape);
    Builder body = for_each_block(b, filling, directions);
    seed_block(&body, filling);
    call_pass(&body, filling, split.second_pass, PASS_SECOND);
    harvest_block(&body, filling);
    call_pass(b, filling, split.release, PASS_RELEASE);
    return call;
}

// ---- Choosing a way ----

static bool is_at_most(const Value *count, int64_t limit) {
    return count->kind == VALUE_INTEGER && count->integer <= limit;
}

static Value *side_shadow(Builder *b, const Primal *side, Value *count, Value *tape, int width) {
    TypeTable *types = b->module->types;
    const Type *element = primal_element(side), *pointer = type_pointer(types, element);
    const char *name = format(b->module->context, "d_%s", side->name ? side->name : "");
    if (is_at_most(count, LARGEST_STACK_SHADOW / (type_size(element) * width)) &&
        count->integer > 0) {
        const Type *array = type_sequence(types, TYPE_ARRAY, element, count->integer);
        return ir_convert(b, shadow_variable(b, array, name, width), pointer);
    }
    Value *shadow =
        ir_typed(b, OP_TAPE_TAKE, pointer, 2, (Value *[]){tape, widened(b, count, width)});
    shadow->name = name;
    return shadow;
}

static void make_shadows(Builder *b, const Sides *sides, const Derivative *derivative,
                         Value *tape) {
    Passed *global = &sides->passed[1 + derivative->parameters.count];
    for (int i = 0; i < derivative->globals.count; i++)
        global[i].as[PARAMETER_SHADOW] =
            ir_convert(b, ir_global_address(b->module, derivative->globals.items[i].shadow),
                       global[i].as[PARAMETER_PRIMAL]->type);
    FOR_EACH (const Primal, side, sides->all)
        if (!side->global)
            sides->passed[side->number].as[PARAMETER_SHADOW] =
                side_shadow(b, side, sides->counts[side->number], tape, derivative->width);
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
    derivative.form = is_single_call ? FORM_COMBINED : FORM_SPLIT;
    derivative.keeps_arguments = derivative.is_within_matrix = true;
    derivative.direction = direction;
    derivative.slips &= SLIP_OVERLAP; // The shadows are its own.
    derivative.width = width ? width : USUAL_WIDTH;
    if (!type_holds_float(derivative.function->signature->element))
        derivative.result = RESULT_IGNORED;
    Filling filling = {.matrix = matrix,
                       .derivative = *with_global_shadows(b->module, &derivative)};

    Value *tape = ir_new_tape(b, "shadows");
    make_shadows(b, &matrix->sides, &filling.derivative, tape);
    const Op *call = (is_single_call ? fill_at_once : fill_by_blocks)(b, &filling, directions);
    ir_op(b, OP_TAPE_DESTROY, 1, &tape);
    return call_result(call);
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

// It fills the signature's matrix, or else its gradient. If there are both, the gradient is the
// last parameter of the function that is differentiated.
static Function *build_matrix(Logic *logic, const Derivative *derivative, Signature signature) {
    Module *module = logic->module;
    Matrix matrix = {logic, derivative,
                     .draft = draft_from(module, &signature, derivative->function->location)};
    Builder *b = &matrix.draft.b;
    Value *const *given = matrix.draft.passed[RESULT_NUMBER].as;
    matrix.matrix = given[given[PARAMETER_MATRIX] ? PARAMETER_MATRIX : PARAMETER_GRADIENT];
    matrix.leading_dimension = given[PARAMETER_LEADING_DIMENSION];
    if (given[PARAMETER_MATRIX] && given[PARAMETER_GRADIENT])
        PUSH(module->context, matrix.draft.primals, given[PARAMETER_GRADIENT]);
    matrix.sides = find_sides(logic, &matrix.draft, derivative);
    require_distinct_sides(b, &matrix.sides);
    Value *result = derivative->is_direction_given ? fill(b, &matrix, derivative->direction)
                                                   : fill_best_way(&matrix);
    Function *built = draft_finish(&matrix.draft, derivative->name, derivative->linkage, result);
    require_no_exchange(module, built);
    simplify_function(module, built, logic->level);
    return built;
}

Function *build_jacobian(Logic *logic, const Derivative *derivative) {
    Function *jacobian =
        build_matrix(logic, derivative, signature_of(logic->module, derivative, PASS_WHOLE));
    jacobian->comment = derivative_comment(logic->module, derivative);
    return jacobian;
}

Function *build_hessian(Logic *logic, const Derivative *derivative) {
    Context *context = logic->module->context;
    Signature whole = signature_of(logic->module, derivative, PASS_WHOLE), start = whole;
    while (LAST(start.parameters).kind != PARAMETER_GRADIENT)
        start.parameters.count--;
    Derivative first = *derivative;
    first.name = format(context, "%s_gradient", derivative->function->name);
    first.linkage = LINKAGE_INTERNAL;
    first.width = 1;
    first.is_differentiated_again = true;
    first.shadow_plan = NEW(context, ShadowPlan);
    Function *gradient = build_matrix(logic, &first, start);
    gradient->comment =
        format(context, "Does what %s does, and gives its gradient.", derivative->function->name);

    Derivative second = derivative_of(derivative, gradient, derivative->name);
    second.linkage = derivative->linkage;
    second.form = FORM_JACOBIAN;
    second.is_of_gradient = second.is_direction_given = true;
    second.shadow_plan = first.shadow_plan;
    second.globals = derivative->globals;
    FOR_EACH (const Primal, parameter, derivative->parameters)
        add_parameter_like(context, &second, *parameter);
    add_parameter_like(context, &second,
                       (Primal){.role = ROLE_SHADOWED, .is_output = true, .is_added = true});
    Function *hessian = build_matrix(logic, &second, whole);
    hessian->comment = derivative_comment(logic->module, derivative);
    return hessian;
}
