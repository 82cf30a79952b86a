// exits.c: a loop that stops early on equality is run again to its end, as its own model.
//
// A product that returns at its first zero has a slope there: the product of all the others.
#include "analysis/slice.h"
#include "ir/comparison.h"
#include "transform/derive/ties/model.h"
#include "transform/derive/ties/shortcuts.h"

OpList equality_exits(const Activity *activity, const Op *loop) {
    Context *context = context_of(activity);
    OpList tests = {0}, exits = exit_tests(context, loop);
    FOR_EACH (Op *const, test, exits)
        if (usual_result(activity, *test))
            PUSH(context, tests, *test);
    return tests;
}

// Whether making `test` true, or else false, can make `condition` true.
static bool rises_with(const Value *condition, const Op *test, bool truth, int depth) {
    const Op *op = condition->op;
    if (!op || op == test || depth == 0)
        return op == test && truth;
    if (op->code == OP_NOT)
        return rises_with(op_operand(op, 0), test, !truth, depth - 1);
    bool is_logical = op->code == OP_AND || op->code == OP_OR;
    for (int i = 0; (is_logical || is_chosen(condition)) && i < 2; i++)
        if (rises_with(is_logical ? op_operand(op, i) : chosen_way(condition, i), test, truth,
                       depth - 1))
            return true;
    return false;
}

bool cuts_loop_short(const Activity *activity, const Op *branch, const Op *test) {
    enum { DEEPEST = 12 };
    const Op *loop = op_innermost_loop(branch);
    const Value *usual = usual_result(activity, test);
    return usual && loop && loop->code == OP_LOOP &&
           rises_with(loop_condition(loop), test, usual->integer, DEEPEST);
}

static bool is_stepped_by(Context *context, Value *address, const Op *loop) {
    ValueList slice = slice_of(context, address, SLICE_CONTROL);
    FOR_EACH (Value *const, value, slice)
        if ((*value)->kind == VALUE_ARGUMENT && (*value)->region == loop->regions[0])
            return true;
    return false;
}

// Whether the loop tests one item of an array after another. Any other loop is waiting to converge,
// and would gain nothing from going on.
static bool walks_over_data(Context *context, const Op *loop, const Op *test) {
    for (int i = 0; i < 2; i++) {
        ValueList slice = slice_of(context, op_operand(test, i), SLICE_FLOATS);
        FOR_EACH (Value *const, input, slice)
            if (ir_defined_by(*input, OP_LOAD) &&
                is_stepped_by(context, op_operand((*input)->op, 0), loop))
                return is_counted(context, loop);
    }
    return false;
}

ValueList follow_exits(const Activity *activity, Op *loop, OpList tests) {
    Tie *tie = tie_of(activity, tests, false);
    Rerun rerun;
    if (!walks_over_data(tie->context, loop, tests.items[0]) || !open_rerun(&rerun, tie, loop))
        return (ValueList){0};
    FOR_EACH (Op *const, test, tests)
        ir_replace_uses(value_map_find(&rerun.copies, op_result(*test)),
                        usual_result(activity, *test));
    if (!disarm_rerun(&rerun))
        return (ValueList){0};
    FOR_EACH (Op *const, test, tests) {
        Builder b = builder_after(tie->module, *test);
        note_tie(&rerun, &b,
                 ir_binary(&b, OP_XOR, op_result(*test), usual_result(activity, *test)));
    }
    FOR_EACH (Value *const, result, loop->results)
        lend_result(&rerun, *result);
    return rerun.model.fork->results;
}
