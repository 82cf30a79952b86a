// draft.c: keeps a copy of a nest under a test, with the original for when the test fails.
#include "schedule/nests/nest.h"

#include "opt/fold.h"

NestDraft open_nest_draft(Module *module, Function *function, Op *loop) {
    NestDraft draft = {.module = module,
                       .context = scratch_open(module->context),
                       .function = function,
                       .original = loop,
                       .before = loop->previous};
    draft.aliases.context = draft.context;
    Builder b = builder_replacing(module, loop);
    // Where adc reads this output again, it so sees only the original.
    Value *has_vectors = ir_unary(&b, OP_IF_VECTORS, ir_int(&b, 1));
    draft.version = ir_if(&b, ir_compare_with_zero(&b, OP_NE, has_vectors));
    b = builder_within(&b, draft.version->regions[0]);
    draft.loop = duplicate_op(&b, loop);
    for (int i = 0; i < loop->results.count; i++)
        ir_if_result(module, draft.version, draft.loop->results.items[i],
                     loop_carried(loop, i).initial);
    return draft;
}

void require_for_draft(NestDraft *draft, Value *condition) {
    Builder b = builder_before(draft->module, draft->version);
    op_set_operand(draft->version, 0,
                   folded_binary(&b, OP_AND, op_operand(draft->version, 0), condition));
}

void require_trips(NestDraft *draft, const Op *loop, int least) {
    Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    Builder b = builder_before(draft->module, draft->version);
    if (!ir_is_integer(lower, 0))
        upper = folded_trip_count(&b, lower, upper);
    require_for_draft(draft, folded_compare(&b, OP_GE, upper, least));
}

bool may_take_draft(const NestDraft *draft) {
    return !ir_is_integer(op_operand(draft->version, 0), 0);
}

Value *draft_tape(NestDraft *draft, Value **tape) {
    Builder b = builder_before(draft->module, draft->version->regions[0]->first);
    if (!*tape)
        *tape = ir_new_tape(&b, tape == &draft->block_tape ? "block_tape" : "nest_tape");
    return *tape;
}

static void release_buffers(NestDraft *draft) {
    Builder b = builder_before(draft->module, draft->version);
    b = builder_within(&b, draft->version->regions[0]);
    if (draft->nest_tape)
        ir_op(&b, OP_TAPE_DESTROY, 1, &draft->nest_tape);
    if (!draft->block_tape)
        return;
    ir_op(&b, OP_TAPE_DESTROY, 1, &draft->block_tape);
    b = builder_within(&b, draft->blocks->regions[0]);
    ir_op(&b, OP_TAPE_CLEAR, 1, &draft->block_tape);
}

void adopt_nest_draft(NestDraft *draft) {
    Op *original = draft->original;
    Region *otherwise = draft->version->regions[1];
    if (draft->blocks)
        replace_with_region(op_enclosing(draft->loop), draft->loop->parent);
    release_buffers(draft);
    original->flags |= OP_FALLBACK;
    op_move(original, otherwise, otherwise->last);
    for (int i = 0; i < original->results.count; i++) {
        ir_replace_uses(original->results.items[i], draft->version->results.items[i]);
        op_set_operand(otherwise->last, i, original->results.items[i]);
    }
    scratch_close(draft->context);
}

void abandon_nest_draft(const NestDraft *draft) {
    while (draft->original->previous != draft->before)
        op_erase(draft->original->previous);
    scratch_close(draft->context);
}
