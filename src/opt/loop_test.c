// loop_test.c: recognises a LOOP whose number of iterations is known when it starts.
//
// The proofs use that signed integers and pointers do not overflow, and that a loop ends: a counter
// that could only wrap around and go on for ever is taken not to wrap. Nor is one that strides
// up by the size of a launch.
#include "opt/induction.h"

#include "opt/fold.h"

enum { MOST_REPEATED = 32 }; // Ops around a guard, which are repeated for the test that fails.

static bool find_comparison(LoopTest *test) {
    Value *condition = loop_condition(test->loop);
    test->goes_on_if = !ir_defined_by(condition, OP_NOT);
    if (!test->goes_on_if)
        condition = op_operand(condition->op, 0);
    test->comparison = condition->op;
    return condition->kind == VALUE_RESULT && op_is_comparison(condition->op) &&
           condition->op->parent == test->loop->regions[0];
}

static Op *find_guard(const LoopTest *test) {
    Op *guard = NULL;
    int others = 0;
    FOR_EACH_OP (op, test->loop->regions[0]) {
        if (!guard && op->code == OP_IF && op_operand(op, 0) == op_result(test->comparison))
            guard = op;
        else
            others += op->region_count > 0 ? MOST_REPEATED : 1;
    }
    return others <= MOST_REPEATED ? guard : NULL;
}

// What the variable is given when the loop goes on.
static Value *next_when_repeating(const LoopTest *test, int position) {
    Value *next = loop_carried(test->loop, position).next;
    bool is_guarded = is_chosen(next) && op_operand(next->op, 0) == op_result(test->comparison);
    return is_guarded ? chosen_way(next, test->goes_on_if) : next;
}

// Whether the tested value keeps in step with the variable through its conversion.
static bool is_widening(const Type *from, const Type *to) {
    if (!is_integer(from) || !is_integer(to) || type_size(to) < type_size(from))
        return false;
    return !wraps_around(from) || range_fits(type_range(from), to);
}

static bool find_variable(LoopTest *test) {
    const Region *body = test->loop->regions[0];
    const Op *convert = ir_defined_by(test->tested, OP_CONVERT);
    test->moved = convert ? op_operand(convert, 0) : test->tested;
    if (convert && !is_widening(test->moved->type, test->tested->type))
        return false;
    FOR_EACH (Value *, argument, body->arguments) {
        LoopStep offset;
        bool is_offset = (*argument)->type == test->moved->type &&
                         type_size(test->moved->type) >= 4 &&
                         find_step(test->loop, *argument, test->moved, &offset);
        if (*argument == test->moved || is_offset) {
            test->variable = loop_carried(test->loop, (*argument)->position);
            test->offset = is_offset ? constant_step(offset) : 0;
            test->has_offset = *argument == test->moved || test->offset != 0;
            Value *next = next_when_repeating(test, (*argument)->position);
            return find_step(test->loop, *argument, next, &test->step);
        }
    }
    return false;
}

// The range of the first value that is tested.
static Range first_range(const LoopTest *test) {
    Range range = value_range(test->variable.initial);
    range = (Range){range.low + test->offset, range.high + test->offset};
    bool is_kept = test->has_offset && range_fits(range, test->moved->type) &&
                   range_fits(range, test->tested->type);
    return is_kept ? range : type_range(test->tested->type);
}

// Whether a stride of more than one cannot jump over the bound, wrap around, and end later.
static bool stride_is_safe(const LoopTest *test, int64_t stride) {
    if ((stride & (stride - 1)) == 0)
        return true;
    Range first = first_range(test), bound = value_range(test->bound);
    Range whole =
        type_range(wraps_around(test->moved->type) ? test->moved->type : test->tested->type);
    if (test->is_downward)
        return bound.low - stride + !test->is_inclusive >= whole.low;
    // From there, wrapping takes more iterations than any machine can run.
    bool is_far =
        first.high <= UINT32_MAX && (whole.high > UINT32_MAX || !wraps_around(test->moved->type));
    return (is_far && first.high < whole.high) ||
           bound.high + stride - !test->is_inclusive <= whole.high;
}

static bool classify_inequality(LoopTest *test, int64_t step) {
    test->is_downward = step < 0;
    if (step == 0 || !test->may_wrap)
        return step != 0;
    Range first = first_range(test), bound = value_range(test->bound);
    test->is_modular = test->is_downward ? first.low < bound.high : first.high > bound.low;
    bool wraps_as_tested = test->moved == test->tested || !wraps_around(test->moved->type);
    return (step == 1 || step == -1) && (!test->is_modular || wraps_as_tested);
}

// `orders` are those of the tested value to the bound for which the loop goes on.
static bool classify(LoopTest *test, unsigned orders) {
    int64_t step = constant_step(test->step);
    if (orders == (ORDER_LESS | ORDER_GREATER))
        return classify_inequality(test, step);
    if (orders == ORDER_EQUAL)
        return false;
    test->is_downward = orders & ORDER_GREATER;
    test->is_inclusive = orders & ORDER_EQUAL;
    if (!ir_is_constant(test->step.amount))
        return !test->may_wrap || (is_launch_size(test->step.amount) && !test->is_downward &&
                                   !test->step.is_subtracted);
    int64_t stride = test->is_downward ? -step : step;
    return stride > 0 && (!test->may_wrap || stride_is_safe(test, stride));
}

static bool is_countable(const Type *type) {
    if (is_data_pointer(type))
        return type->element->kind != TYPE_VOID && type_size(type->element) > 0;
    return is_integer(type) && type_size(type) >= 4 && type_size(type) <= 8;
}

bool find_loop_test(Op *loop, LoopTest *test) {
    *test = (LoopTest){.loop = loop};
    if (!find_comparison(test))
        return false;
    int side = ir_is_defined_within(op_operand(test->comparison, 0), loop) ? 0 : 1;
    test->tested = op_operand(test->comparison, side);
    test->bound = op_operand(test->comparison, 1 - side);
    if (!is_countable(test->tested->type) || ir_is_defined_within(test->bound, loop) ||
        !find_variable(test))
        return false;
    test->guard = find_guard(test);
    test->may_wrap = wraps_around(test->moved->type) || wraps_around(test->tested->type);
    unsigned orders = comparison_orders(test->comparison->code);
    orders = (test->goes_on_if ? orders : ~orders) & possible_orders(test->tested->type);
    return classify(test, side == 0 ? orders : swapped_orders(orders));
}
