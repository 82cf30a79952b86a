// colours.c: the values of a sparse matrix, from sweeps that seed many columns or rows at once.
//
//   first pass of the split derivative
//   for each sweep: adc_seed_sweep; second pass; adc_recover
//
// runtime/helpers/colouring.c chooses the directions and the colours, and keeps the wide shadows. A
// Hessian is the Jacobian of a gradient, whose columns it seeds.
#include "driver/sparse/sparse.h"

#include "ir/helper.h"

// The lanes of a sweep fill this many bytes.
enum { SWEEP_BYTES = 64, MOST_USUAL_LANES = 8 };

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
    Colouring colouring = {.width = asked->width ? asked->width : MOST_USUAL_LANES,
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

static Value *sweeps_of(Builder *b, const Sweeping *sweeping, Direction direction) {
    Value *plan = sweeping->call->plan;
    bool is_forward = direction == DIRECTION_FORWARD;
    return ir_named(
        ir_call_helper(b, "adc_sweeps_of", plan->type, ARGUMENTS(plan, ir_int(b, !is_forward))),
        is_forward ? "by_columns" : "by_rows");
}

static Value *flat_shadow(Builder *b, const Sweeping *sweeping, Value *planned, bool has_results) {
    Value *memory = ir_call_helper(b, "adc_sweep_shadow", planned->type,
                                   ARGUMENTS(planned, ir_int(b, has_results)));
    return ir_named(ir_convert(b, memory, sweeping->values->type),
                    has_results ? "results" : "seeds");
}

// A forward sweep leaves alone the seeds of inputs that are only read. If it never reads its
// outputs, then it overwrites the same results as the last one did.
static void seed_sweep(Builder *b, const Sweeping *sweeping, Direction direction, Value *planned,
                       Value *sweep) {
    const Colouring *colouring = sweeping->colouring;
    bool is_reverse = direction == DIRECTION_REVERSE;
    Value *clears = ir_int(b, sweeping->call->asked->form != FORM_HESSIAN); // The gradient does.
    if (!is_reverse && !colouring->reads_outputs && !ir_is_integer(clears, 0))
        clears = ir_convert(b, ir_compare_with_zero(b, OP_EQ, sweep), clears->type);
    ir_call_typed_helper(
        b, (HelperName){"adc_seed_sweep", sweeping->values->type->element}, NULL,
        ARGUMENTS(planned, sweep, ir_int(b, is_reverse || colouring->writes_inputs), clears));
}

static Value *sweep_all(Builder *b, const Sweeping *sweeping, Direction direction, Value *planned) {
    Module *module = b->module;
    const Sides *sides = &sweeping->sides;
    bool is_forward = direction == DIRECTION_FORWARD;
    int width = sweeping->colouring->width;
    Value *seeds = flat_shadow(b, sweeping, planned, false);
    Value *results = flat_shadow(b, sweeping, planned, true);
    share_flat_array(b, sides, is_forward, seeds, width);
    share_flat_array(b, sides, !is_forward, results, width);
    Derivative wide = wide_derivative(module, &sweeping->jacobian, direction, width, true);
    wide.strong_zero = true;
    WideSweeps sweeps = open_sweeps(sweeping->call->logic, b, sides, &wide);
    Value *result = call_first_pass(b, &sweeps);

    Value *count = ir_call_helper(b, "adc_sweep_count", ir_type(b, TYPE_SIZE), ARGUMENTS(planned));
    Op *loop = ir_for(b, ir_size(module, 0), count, "sweep");
    Builder body = builder_within(b, loop->regions[0]);
    seed_sweep(&body, sweeping, direction, planned, loop_counter(loop));
    clear_shadows(&body, sides, width);
    copy_from_flat_array(&body, sides, is_forward, seeds, width);
    call_second_pass(&body, &sweeps);
    copy_to_flat_array(&body, sides, !is_forward, results, width);
    ir_call_typed_helper(&body, (HelperName){"adc_recover", results->type->element}, NULL,
                         ARGUMENTS(planned, loop_counter(loop), sweeping->values));
    close_sweeps(b, &sweeps);
    return result;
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
