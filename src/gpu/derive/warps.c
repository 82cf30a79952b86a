// warps.c: makes each mask name exactly the threads that reach its op.
//
// A mask may name threads that have returned, as a GPU does not wait for those. In a derivative
// they have not returned: they are in the reverse sweep, at other shuffles. So wherever a warp may
// part, a ballot first finds who goes which way.
#include "gpu/derive/kernel.h"

#include "support/pointer_map.h"

typedef struct {
    Module *module;
    PointerSet *divergent; // The branches and loops at which a warp may part.
} WarpSettler;

// What is known of the warp in a region.
typedef struct {
    Value *here;      // The mask of the threads that run it together.
    Value *elsewhere; // Those that may be at a warp's op in another arm, or null.
} Company;

static bool is_warp_op(const Op *op) { return op_class(op) == CLASS_WARP; }

static bool holds_warp_op(const Op *op) { return op->region_count && op_find_from(op, is_warp_op); }

// The frontend leaves a mask undefined if it is for whichever threads are there.
static void narrow_mask(const WarpSettler *settler, Op *op, Company company) {
    Builder b = builder_before(settler->module, op);
    Value *mask = mask_of(op), *here = ir_convert(&b, company.here, mask->type);
    bool is_given = mask->kind != VALUE_UNDEFINED;
    if (is_given && company.elsewhere) {
        Value *strays = ir_binary(&b, OP_AND, mask, ir_convert(&b, company.elsewhere, mask->type));
        ir_fail_if(&b, ir_compare_with_zero(&b, OP_NE, strays),
                   "a mask names threads that are in the other arm of a branch",
                   "make the call once, outside the branch");
    }
    op_set_operand(op, op->operands.count - 1, is_given ? ir_binary(&b, OP_AND, mask, here) : here);
}

static void narrow_in(const WarpSettler *settler, const Region *region, Company company);

static void narrow_in_arms(const WarpSettler *settler, Op *branch, Company company) {
    Builder b = builder_before(settler->module, branch);
    Value *arms[2] = {ir_named(ir_ballot(&b, op_operand(branch, 0), company.here), "members")};
    arms[1] = ir_named(ir_binary(&b, OP_XOR, company.here, arms[0]), "members");
    for (int i = 0; i < 2; i++) {
        Value *elsewhere = company.elsewhere;
        if (region_find_op(branch->regions[!i], is_warp_op))
            elsewhere = elsewhere ? ir_binary(&b, OP_OR, elsewhere, arms[!i]) : arms[!i];
        narrow_in(settler, branch->regions[i], (Company){arms[i], elsewhere});
    }
}

static Value *goes_round_again(Builder *end, const Op *loop) {
    if (loop->code == OP_LOOP)
        return loop_condition(loop);
    Value *counter = loop_counter(loop), *one = ir_constant(end, counter, 1);
    if (loop->flags & OP_DOWNWARD)
        return ir_binary(end, OP_GT, counter, op_operand(loop, 0));
    return ir_binary(end, OP_LT, ir_add(end, counter, one), op_operand(loop, 1));
}

static void narrow_in_loop(const WarpSettler *settler, Op *loop, Company company) {
    Builder b = builder_before(settler->module, loop);
    if (loop->code == OP_FOR)
        company.here = ir_ballot(&b, ir_binary(&b, OP_LT, op_operand(loop, 0), op_operand(loop, 1)),
                                 company.here);
    Carried members = loop_add_carried(settler->module, loop, company.here, "members");
    narrow_in(settler, loop->regions[0], (Company){members.argument, company.elsewhere});
    Builder end = builder_within(&b, loop->regions[0]);
    Value *staying = ir_ballot(&end, goes_round_again(&end, loop), members.argument);
    op_set_operand(end.region->last, members.result->position, staying);
}

static void narrow_in(const WarpSettler *settler, const Region *region, Company company) {
    FOR_EACH_OP (op, region) {
        if (is_warp_op(op))
            narrow_mask(settler, op, company);
        else if (pointer_set_has(settler->divergent, op))
            (op->code == OP_IF ? narrow_in_arms : narrow_in_loop)(settler, op, company);
        else
            for (int i = 0; i < op->region_count; i++)
                narrow_in(settler, op->regions[i], company);
    }
}

// If each thread shifts by its own amount, several may read from one.
static void read_by_rank(Module *module, Op *op) {
    Builder b = builder_before(module, op);
    op_set_operand(op, SHUFFLE_AMOUNT, source_rank(&b, shuffle_of(op)));
    op_set_operand(op, SHUFFLE_WIDTH, ir_int(&b, warp_size_of(mask_of(op))));
    op->code = OP_SHUFFLE;
}

static bool is_uneven_shuffle(const Variation *variation, const Op *op) {
    if (!op_is_shuffle(op))
        return false;
    Shuffle shuffle = shuffle_of(op);
    Axes amounts = op->code == OP_SHUFFLE ? AXES_NONE : value_variation(variation, shuffle.amount);
    return (amounts | value_variation(variation, shuffle.width)) & AXES_OF_BLOCK;
}

bool settle_warps(Module *module, Function *kernel) {
    const Op *first = region_find_op(kernel->body, is_warp_op);
    if (!first)
        return false;
    const Variation *variation = analyze_variation(module, kernel);
    WarpSettler settler = {module, NULL};
    OpList uneven = {0};
    FOR_EACH_NESTED_OP (op, kernel->body)
        if (is_uneven_shuffle(variation, op))
            PUSH(module->context, uneven, op);
        else if (holds_warp_op(op) && (own_control_variation(variation, op) & AXES_OF_BLOCK))
            pointer_set_add(module->context, &settler.divergent, op);
    FOR_EACH (Op *const, op, uneven)
        read_by_rank(module, *op);
    Builder top = builder_before(module, kernel->body->first);
    narrow_in(&settler, kernel->body,
              (Company){ir_full_mask(&top, warp_size_of(mask_of(first))), NULL});
    return true;
}
