// colours.c: the values of a sparse matrix, from sweeps that seed many columns or rows at once.
//
//   first pass of the split derivative
//   for each sweep: adc_seed_sweep; second pass; adc_recover
//
// runtime/helpers/colouring.c chooses the directions and the colours, and keeps the wide shadows. A
// Hessian is the Jacobian of a gradient, whose columns it seeds.
#include "driver/sparse/sparse.h"

#include "ir/helper.h"

// The Jacobian that the sweeps fill.
typedef struct {
    const SparseCall *call;
    const Colouring *colouring;
    Derivative jacobian;
    Sides sides;
    Value *values;
} Sweeping;

static bool may_use(const Derivative *asked, Direction direction) {
    if (asked->form == FORM_HESSIAN)
        return direction == DIRECTION_FORWARD;
    return !asked->is_direction_given || asked->direction == direction;
}

Colouring study_colouring(Logic *logic, const Derivative *asked) {
    Colouring colouring = {.width = asked->width ? asked->width : USUAL_WIDTH,
                           .has_forward = may_use(asked, DIRECTION_FORWARD),
                           .has_reverse = may_use(asked, DIRECTION_REVERSE)};
    bool is_hessian = asked->form == FORM_HESSIAN;
    Derivative wide =
        wide_derivative(logic->module, asked,
                        colouring.has_reverse || is_hessian ? DIRECTION_REVERSE : DIRECTION_FORWARD,
                        is_hessian ? 1 : colouring.width, !is_hessian);
    wide.is_differentiated_again = is_hessian;
    study_effects(logic, &wide, &colouring);
    colouring.has_both &= colouring.has_forward && colouring.has_reverse;
    return colouring;
}

void plan_colours(Builder *b, const SparseCall *call, const Colouring *colouring) {
    Module *module = b->module;
    ir_call_helper(b, "adc_colour", NULL,
                   ARGUMENTS(call->plan, ir_size(module, colouring->width),
                             ir_size(module, type_size(matrix_element(module, call->asked))),
                             ir_int(b, colouring->has_forward), ir_int(b, colouring->has_reverse),
                             ir_int(b, colouring->has_both)));
}

// ---- One direction ----

// The sweeps that the plan has for one direction.
typedef struct {
    const Sweeping *sweeping;
    Direction direction;
    Value *planned;
    Value *seeds, *results; // Flat arrays.
} Course;

static bool is_forward(const Course *course) { return course->direction == DIRECTION_FORWARD; }

static Value *sweeps_of(Builder *b, const Sweeping *sweeping, Direction direction) {
    Value *plan = sweeping->call->plan;
    bool is_by_rows = direction == DIRECTION_REVERSE;
    return ir_named(
        ir_call_helper(b, "adc_sweeps_of", plan->type, ARGUMENTS(plan, ir_int(b, is_by_rows))),
        is_by_rows ? "by_rows" : "by_columns");
}

static Value *flat_shadow(Builder *b, const Course *course, bool has_results) {
    const Sweeping *sweeping = course->sweeping;
    Value *memory = ir_call_helper(b, "adc_sweep_shadow", course->planned->type,
                                   ARGUMENTS(course->planned, ir_int(b, has_results)));
    Value *flat =
        ir_named(ir_convert(b, memory, sweeping->values->type), has_results ? "results" : "seeds");
    share_flat_array(b, &sweeping->sides, is_forward(course) != has_results, flat,
                     sweeping->colouring->width);
    return flat;
}

// A gradient clears itself. Forward sweeps that never read their outputs all overwrite the same
// results, so only the first needs them cleared.
static Value *needs_clear_results(Builder *b, const Course *course, Value *sweep) {
    if (course->sweeping->call->asked->form == FORM_HESSIAN)
        return ir_int(b, false);
    if (!is_forward(course) || course->sweeping->colouring->reads_outputs)
        return ir_int(b, true);
    return ir_convert(b, ir_compare_with_zero(b, OP_EQ, sweep), ir_type(b, TYPE_INT));
}

static void seed_sweep(Builder *b, const Course *course, Value *sweep) {
    const Sweeping *sweeping = course->sweeping;
    const Colouring *colouring = sweeping->colouring;
    Value *are_seeds_changed = ir_int(b, !is_forward(course) || colouring->writes_inputs);
    Value *clears = needs_clear_results(b, course, sweep);
    ir_call_typed_helper(b, (HelperName){"adc_seed_sweep", course->seeds->type->element}, NULL,
                         ARGUMENTS(course->planned, sweep, are_seeds_changed, clears));
    clear_shadows(b, &sweeping->sides, colouring->width);
    copy_from_flat_array(b, &sweeping->sides, is_forward(course), course->seeds, colouring->width);
}

static void recover_values(Builder *b, const Course *course, Value *sweep) {
    const Sweeping *sweeping = course->sweeping;
    copy_to_flat_array(b, &sweeping->sides, !is_forward(course), course->results,
                       sweeping->colouring->width);
    ir_call_typed_helper(b, (HelperName){"adc_recover", course->results->type->element}, NULL,
                         ARGUMENTS(course->planned, sweep, sweeping->values));
}

static WideSweeps open_course(Builder *b, const Course *course, bool is_split) {
    const Sweeping *sweeping = course->sweeping;
    Derivative wide = wide_derivative(b->module, &sweeping->jacobian, course->direction,
                                      sweeping->colouring->width, is_split);
    return open_sweeps(sweeping->call->logic, b, &sweeping->sides, &wide);
}

static Value *sweep_once(Builder *b, const Course *course) {
    WideSweeps sweeps = open_course(b, course, false);
    seed_sweep(b, course, ir_size(b->module, 0));
    Value *result = call_whole(b, &sweeps);
    recover_values(b, course, ir_size(b->module, 0));
    close_sweeps(b, &sweeps);
    return result;
}

static Value *sweep_in_turn(Builder *b, const Course *course, Value *count) {
    WideSweeps sweeps = open_course(b, course, true);
    Value *result = call_first_pass(b, &sweeps);
    Op *loop = ir_for(b, ir_size(b->module, 0), count, "sweep");
    Builder body = builder_within(b, loop->regions[0]);
    seed_sweep(&body, course, loop_counter(loop));
    call_second_pass(&body, &sweeps);
    recover_values(&body, course, loop_counter(loop));
    close_sweeps(b, &sweeps);
    return result;
}

// A single forward sweep runs beside the function, and then needs no tape.
static Value *sweep_all(Builder *b, const Sweeping *sweeping, Direction direction, Value *planned) {
    Course course = {sweeping, direction, .planned = planned};
    course.seeds = flat_shadow(b, &course, false);
    course.results = flat_shadow(b, &course, true);
    Value *count = ir_call_helper(b, "adc_sweep_count", ir_type(b, TYPE_SIZE), ARGUMENTS(planned));
    count->name = "sweeps";
    if (!is_forward(&course))
        return sweep_in_turn(b, &course, count);
    Op *branch = ir_if(b, ir_binary(b, OP_EQ, count, ir_size(b->module, 1)));
    Builder one = builder_within(b, branch->regions[0]),
            more = builder_within(b, branch->regions[1]);
    Value *if_one = sweep_once(&one, &course);
    Value *if_more = sweep_in_turn(&more, &course, count);
    return if_one ? ir_if_result(b->module, branch, if_one, if_more) : NULL;
}

// ---- Both ----

// The plan has sweeps in one direction at least. With both, the function runs twice from one state.
static Value *sweep_as_planned(Builder *b, const Sweeping *sweeping) {
    const Direction directions[] = {DIRECTION_FORWARD, DIRECTION_REVERSE};
    Value *planned[2], *result = NULL;
    for (int i = 0; i < 2; i++)
        planned[i] = sweeps_of(b, sweeping, directions[i]);
    for (int i = 0; i < 2; i++) {
        Op *branch = ir_if(b, ir_compare_with_zero(b, OP_NE, planned[i]));
        Builder then = builder_within(b, branch->regions[0]);
        bool may_repeat = i == 0 && sweeping->colouring->has_both;
        Value *is_repeated = may_repeat ? ir_compare_with_zero(&then, OP_NE, planned[1]) : NULL;
        SavedSides saved = {0};
        if (may_repeat)
            saved = save_sides(&then, sweeping->call, &sweeping->colouring->saved, is_repeated);
        Value *own = sweep_all(&then, sweeping, directions[i], planned[i]);
        if (may_repeat)
            restore_sides(&then, &saved);
        if (own)
            result = ir_if_result(b->module, branch, own,
                                  result ? result : ir_zero(b->module, own->type));
    }
    return result;
}

Value *fill_by_colours(Builder *b, const SparseCall *call, const Colouring *colouring) {
    Sweeping sweeping = {call, colouring, *call->asked, call->sides,
                         call->draft->passed[RESULT_NUMBER].as[PARAMETER_MATRIX]};
    if (colouring->has_forward && colouring->has_reverse)
        return sweep_as_planned(b, &sweeping);
    Value *tape = ir_new_tape(b, "gradient_tape");
    if (call->asked->form == FORM_HESSIAN) {
        Draft draft = *call->draft;
        draft.b = *b;
        Value *gradient = ir_typed(b, OP_TAPE_TAKE, sweeping.values->type, 2,
                                   (Value *[]){tape, call->sides.columns});
        add_gradient_arguments(&draft, call->asked, ir_named(gradient, "gradient"));
        sweeping.jacobian = jacobian_of_gradient(call->logic, call->asked);
        sweeping.sides = find_sides(call->logic, &draft, &sweeping.jacobian);
    }
    Direction direction = colouring->has_forward ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    Value *result = sweep_all(b, &sweeping, direction, sweeps_of(b, &sweeping, direction));
    ir_op(b, OP_TAPE_DESTROY, 1, &tape);
    return result;
}
