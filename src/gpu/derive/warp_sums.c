// warp_sums.c: adds up a value over the threads of a warp, by shuffles.
#include "gpu/derive/kernel.h"

#include "ir/warp.h"
#include "opt/fold.h"

int summing_warp_size(const Module *module, const Type *type) {
    if (module->target.dialect == DIALECT_OPENCL ||
        (type->kind != TYPE_FLOAT && type->kind != TYPE_DOUBLE))
        return 0;
    int size = target_warp_size(&module->target);
    return size ? size : NARROW_WARP;
}

Value *sum_over_warp(Builder *b, Value *term, Value *reach) {
    int size = summing_warp_size(b->module, term->type);
    for (int distance = size / 2; distance > 0; distance /= 2) {
        Shuffle down = {OP_SHUFFLE_DOWN, ir_int(b, distance), .mask = ir_full_mask(b, size)};
        Value *sum = ir_binary(b, OP_SUM, term, ir_shuffle(b, down, term));
        term = folded_select(b, folded_compare(b, OP_GT, reach, distance), sum, term);
        ir_named(term, "warp_sum");
    }
    return term;
}

bool can_meet_in_warps(const Variation *variation, const Region *region) {
    for (const Op *owner = region->owner; owner; owner = op_enclosing(owner))
        if (op_is_loop(owner) && (own_control_variation(variation, owner) & AXES_OF_BLOCK))
            return false;
    return true;
}

Value *is_warp_whole(WarpCensus *census, const Region *region) {
    Module *module = census->module;
    Value *answer = pointer_map_find(census->answers, region);
    if (answer)
        return answer;
    Op *owner = region->owner;
    Builder b = builder_before(module, owner ? owner : region->first);
    if (!owner) {
        Value *thread = thread_number(&b);
        Value *last = ir_binary(&b, OP_OR, thread, ir_constant(&b, thread, census->size - 1));
        answer = ir_binary(&b, OP_LT, last, thread_count(&b));
    } else {
        answer = is_warp_whole(census, owner->parent);
    }
    if (owner && pointer_set_has(census->divergent, owner)) {
        Op *branch = ir_if(&b, answer);
        Builder whole = builder_within(&b, branch->regions[0]);
        Value *all = ir_full_mask(&whole, census->size);
        Value *votes = ir_ballot(&whole, op_operand(owner, 0), all);
        Value *wanted = region == owner->regions[0] ? all : ir_constant(&whole, all, 0);
        answer = ir_if_result(module, branch, ir_binary(&whole, OP_EQ, votes, wanted),
                              ir_bool(module, false));
    }
    pointer_map_set(module->context, &census->answers, region, ir_named(answer, "is_whole_warp"));
    return answer;
}

WarpCensus start_census(Module *module, const Function *kernel, const Variation *variation) {
    WarpCensus census = {module,
                         .size = summing_warp_size(module, type_basic(module->types, TYPE_FLOAT))};
    FOR_EACH_NESTED_OP (op, kernel->body)
        if (op->code == OP_IF && (own_control_variation(variation, op) & AXES_OF_BLOCK))
            pointer_set_add(module->context, &census.divergent, op);
    return census;
}
