// exits.c: a loop that stops early on equality is run again to its end, as its own model.
//
// A product that returns at its first zero has a slope there: the product of all the others.
#include "analysis/slice.h"
#include "opt/fold.h"
#include "transform/ties/agreement.h"
#include "transform/ties/model.h"
#include "transform/ties/shortcuts.h"

OpList equality_exits(const Activity *activity, const Op *loop) {
    Context *context = activity->program->module->context;
    OpList tests = {0}, exits = exit_tests(context, loop);
    FOR_EACH (Op *const, test, exits)
        if (usual_result(activity, *test))
            PUSH(context, tests, *test);
    return tests;
}

// Whether making `test` true, or else false, can make `condition` true.
static bool rises_with(const Value *condition, const Op *test, bool truth, int depth) {
    const Op *op = condition->op;
    Value *parts[2];
    if (!op || op == test || depth == 0 || op_is_loop(op))
        return op == test && truth;
    if (op->code == OP_NOT)
        return rises_with(op_operand(op, 0), test, !truth, depth - 1);
    if (op->code == OP_AND || op->code == OP_OR) {
        parts[0] = op_operand(op, 0);
        parts[1] = op_operand(op, 1);
    } else if (!ir_choices(condition, parts)) {
        return false;
    }
    return rises_with(parts[0], test, truth, depth - 1) ||
           rises_with(parts[1], test, truth, depth - 1);
}

bool cuts_loop_short(const Activity *activity, const Op *branch, const Op *test) {
    enum { DEEPEST = 12 };
    const Op *loop = branch;
    while (loop && !op_is_loop(loop))
        loop = op_enclosing(loop);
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

// One that does not is waiting to converge, and would go on to no purpose.
static bool walks_over_data(const Tie *tie, const Op *loop) {
    FOR_EACH (Value *const, source, tie->sources)
        if (ir_defined_by(*source, OP_LOAD) &&
            is_stepped_by(tie->context, op_operand((*source)->op, 0), loop))
            return is_counted(tie->context, loop);
    return false;
}

// A variable that says, after the loop, whether any of the tests met its tie.
static Value *record_ties(const Tie *tie, Op *loop, OpList tests) {
    Builder b = builder_before(tie->module, loop);
    Value *is_tied = ir_variable(&b, ir_type(&b, TYPE_BOOL), "is_tied");
    ir_store(&b, is_tied, ir_bool(tie->module, false));
    FOR_EACH (Op *const, test, tests) {
        b = builder_after(tie->module, *test);
        Value *is_now = ir_binary(&b, OP_XOR, op_result(*test), usual_result(tie->activity, *test));
        ir_store(&b, is_tied, ir_binary(&b, OP_OR, ir_load(&b, is_tied), is_now));
    }
    return is_tied;
}

static void copy_without_ties(const Model *model, const Op *loop, OpList tests) {
    Builder b = builder_at_end(model->module, model->fork->regions[0]);
    ValueMap map = {.context = model->context};
    const Op *copy = clone_op(&b, loop, &map);
    FOR_EACH (Op *const, test, tests) {
        ir_replace_uses(value_map_find(&map, op_result(*test)),
                        usual_result(model->tie->activity, *test));
    }
    FOR_EACH (Value *const, result, loop->results)
        ir_if_result(model->module, model->fork, copy->results.items[(*result)->position],
                     ir_undefined(model->module, (*result)->type))
            ->index = (*result)->index;
}

static bool disarm_reads(Model *model, const Op *loop) {
    Region *region = model->fork->regions[0];
    open_model(model, region, loop->regions[0]);
    OpList ops = region_ops(model->context, region);
    FOR_EACH (Op *const, op, ops)
        if (model->refusal || writes_outside(model, *op))
            return false;
    FOR_EACH (Op *const, op, ops)
        disarm(model, *op);
    return true;
}

// The loop's own results take the model's derivatives, and stand for the model's if it did not run.
static void lend_results(const Model *model, const Op *loop) {
    Builder b = builder_after(model->module, model->fork);
    FOR_EACH (Value *const, result, loop->results) {
        Value *modelled = model->fork->results.items[(*result)->position];
        if (is_float(modelled->type) && is_active(model->tie->activity, *result)) {
            Op *graft = ir_graft(&b, *result, *result);
            Builder before = builder_before(model->module, graft);
            op_set_operand(graft, 1, with_model(model->tie, &before, *result, modelled));
        }
        op_set_operand(model->fork->regions[1]->last, modelled->position, *result);
    }
}

ValueList follow_exits(const Activity *activity, Op *loop, OpList tests) {
    Tie *tie = tie_of(activity, tests, false);
    const Effects *effects = effects_of(activity->effects, loop);
    if (!walks_over_data(tie, loop) || !bitset_is_empty(&effects->writes))
        return (ValueList){0};
    Builder b = builder_after(tie->module, loop);
    Model model = {tie, tie->module, tie->context, .fork = ir_if(&b, ir_bool(tie->module, true))};
    copy_without_ties(&model, loop, tests);
    if (!disarm_reads(&model, loop)) {
        op_erase(model.fork);
        return (ValueList){0};
    }
    b = builder_before(tie->module, model.fork);
    Value *is_tied = ir_load(&b, record_ties(tie, loop, tests));
    op_set_operand(model.fork, 0, folded_binary(&b, OP_AND, is_tied, op_operand(model.fork, 0)));
    lend_results(&model, loop);
    return model.fork->results;
}
