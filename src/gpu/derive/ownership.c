// ownership.c: proves that no other thread adds to the cell that an accumulation adds to.
//
// Either the thread also stores to that cell, so that others would race with it; or two threads
// that add to one cell have a dependence distance of zero along every axis, and so are the same.
#include "gpu/derive/kernel.h"

#include "analysis/loops/footprint.h"

enum { MOST_RIVALS = 16 };

// Accumulations that may run at one time and add to one array.
typedef struct {
    Context *context;
    const Function *kernel;
    const Variation *variation;
    Axes audience;
    TouchList sums;
} RivalSums;

// ---- Two threads ----

// Whether all the rivals see one value of it.
static bool is_fixed(const Runs *threads, const Value *value) {
    const RivalSums *rivals = threads->owner;
    if (value_variation(rivals->variation, value) & rivals->audience)
        return false;
    const Op *loop = ir_is_constant(value) ? NULL : op_innermost_loop(ir_region_of(value)->owner);
    return !loop || (rivals->audience == AXES_OF_BLOCK && rivals->sums.count == 1 &&
                     passes_barrier_within(rivals->sums.items[0].op, loop));
}

static bool keeps_to_index(const RivalSums *rivals, const Touch *sum, const Value *index) {
    Runs threads = {rivals->context, rivals, is_fixed, index, .stay_in_rows = true};
    FOR_EACH (const Touch, rival, rivals->sums)
        if (!is_independent(distance_between(&threads, sum, rival)))
            return false;
    return true;
}

static bool has_own_cell(const RivalSums *rivals, const Touch *sum, Axes spanned) {
    Axes open = spanned & rivals->audience;
    FOR_EACH_NESTED_OP (op, rivals->kernel->body) {
        Axes axis = op->results.count ? axis_of(op_result(op)) : AXES_NONE;
        if ((axis & open) && keeps_to_index(rivals, sum, op_result(op)))
            open &= ~axis;
    }
    return !open;
}

// ---- RivalSums ----

// Whether the thread itself stores to the sum's cell, before or after the sum and with no barrier
// between them.
static bool meets_own_store(const Op *sum, bool is_forward) {
    Place place = place_at(op_operand(sum, 0));
    for (const Op *op = sum; op && !op_has_barrier(op);) {
        if (op->code == OP_STORE && accesses_place(op, &place))
            return true;
        const Op *neighbour = is_forward ? op->next : op->previous;
        op = neighbour ? neighbour : op_enclosing(op);
    }
    return false;
}

static bool may_share_array(Aliases *aliases, const Touch *x, const Touch *y) {
    Place first = whole_place(x->pointer), second = whole_place(y->pointer);
    return may_alias(aliases, &first, &second);
}

OpList find_contended_sums(Module *module, Function *kernel, Axes spanned) {
    Context *context = module->context;
    const Variation *variation = analyze_variation(module, kernel);
    Aliases aliases = {.context = context};
    TouchList open = {0};
    OpList contended = {0};
    FOR_EACH_NESTED_OP (op, kernel->body)
        if ((op->code == OP_ACCUMULATE || op->code == OP_FETCH_ADD) &&
            audience_of(variation, op_operand(op, 0)) && !meets_own_store(op, true) &&
            !meets_own_store(op, false))
            add_touches(context, &open, op);
    FOR_EACH (const Touch, sum, open) {
        if (sum->op->code != OP_ACCUMULATE || !op_is_plain(sum->op))
            continue;
        RivalSums rivals = {context, kernel, variation, audience_of(variation, sum->pointer), {0}};
        for (int i = 0; i < open.count && rivals.sums.count <= MOST_RIVALS; i++)
            if (may_share_array(&aliases, sum, &open.items[i]) &&
                (rivals.audience != AXES_OF_BLOCK || !barrier_separates(sum->op, open.items[i].op)))
                PUSH(context, rivals.sums, open.items[i]);
        if (rivals.sums.count > MOST_RIVALS || !has_own_cell(&rivals, sum, spanned))
            PUSH(context, contended, sum->op);
    }
    return contended;
}
