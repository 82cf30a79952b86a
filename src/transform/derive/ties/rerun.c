// rerun.c: the fork after a loop, and the variable that says whether to take it.
#include "transform/derive/ties/model.h"

#include "opt/fold.h"
#include "transform/derive/ties/tie.h"

bool open_rerun(Rerun *rerun, Tie *tie, Op *loop) {
    if (!bitset_is_empty(&effects_of(tie->activity->effects, loop)->writes))
        return false;
    Builder b = builder_after(tie->module, loop);
    Op *fork = ir_if(&b, ir_bool(tie->module, true));
    *rerun = (Rerun){.model = {tie, tie->module, tie->context, .fork = fork},
                     .loop = loop,
                     .copies = {.context = tie->context}};
    b = builder_within(&b, fork->regions[0]);
    rerun->copy = clone_op(&b, loop, &rerun->copies);
    FOR_EACH (Value *const, result, loop->results) {
        Value *modelled = rerun->copy->results.items[(*result)->position];
        ir_if_result(tie->module, fork, modelled, modelled)->index = (*result)->index;
    }
    return true;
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

// The loop's own results stand for the model's if that does not run.
bool disarm_rerun(Rerun *rerun) {
    Op *fork = rerun->model.fork;
    if (!disarm_reads(&rerun->model, rerun->loop)) {
        op_erase(fork);
        return false;
    }
    Builder b = builder_before(rerun->model.module, rerun->loop);
    rerun->is_tied = ir_variable(&b, ir_type(&b, TYPE_BOOL), "is_tied");
    ir_store(&b, rerun->is_tied, ir_bool(b.module, false));
    b = builder_before(b.module, fork);
    op_set_operand(fork, 0,
                   folded_binary(&b, OP_AND, ir_load(&b, rerun->is_tied), op_operand(fork, 0)));
    FOR_EACH (Value *const, result, fork->results)
        op_set_operand(fork->regions[1]->last, (*result)->position,
                       rerun->loop->results.items[(*result)->position]);
    return true;
}

void note_tie(const Rerun *rerun, Builder *b, Value *is_met) {
    ir_store(b, rerun->is_tied, ir_binary(b, OP_OR, ir_load(b, rerun->is_tied), is_met));
}

void lend_result(const Rerun *rerun, Value *result) {
    const Model *model = &rerun->model;
    if (!is_float(result->type) || !is_active(model->tie->activity, result))
        return;
    Builder b = builder_after(model->module, model->fork);
    Op *graft = ir_graft(&b, result, result);
    op_set_operand(model->fork->regions[1]->last, result->position, result);
    b = builder_before(model->module, graft);
    Value *modelled = model->fork->results.items[result->position];
    op_set_operand(graft, 1, with_model(model->tie, &b, result, modelled));
}
