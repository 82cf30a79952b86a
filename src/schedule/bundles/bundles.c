// bundles.c: tries bundles on each long loop body that could not go in lanes, and keeps what pays.
#include "schedule/schedule.h"

#include "analysis/cost.h"
#include "opt/pipeline.h"
#include "schedule/bundles/bundle.h"
#include "schedule/lanes/draft.h"

#include <math.h>

enum { FEWEST_PRODUCTS = 24, LARGEST_BODY = 12000 };

static const double shuffle_cycles = 0.6;
// The C compiler bundles a little by itself, and fuses most products with a sum.
static const double most_cost_ratio = 0.75;

static double cycles_with_lanes(const Op *op) {
    if (op->code == OP_PACK)
        return shuffle_cycles * (op->operands.count - 1);
    if (op->code == OP_LANE || op->code == OP_SPLAT)
        return shuffle_cycles / 2;
    double bytes = op->results.count ? (double)type_size(op_result(op)->type) : 0;
    return op_cycles(op) * fmax(1, bytes / VECTOR_BYTES);
}

// Inner loops stay as they are, and so do not count.
static double region_cycles(const Region *region) {
    double cycles = 0;
    FOR_EACH_OP (op, region)
        cycles += op->code == OP_IF ? expected_runs(op) * (region_cycles(op->regions[0]) +
                                                           region_cycles(op->regions[1]))
                                    : cycles_with_lanes(op);
    return cycles;
}

static bool is_worth_a_try(Context *context, const Op *loop) {
    int products = 0, size = 0;
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        if (++size > LARGEST_BODY)
            return false;
        products +=
            op->code == OP_MUL && is_float(op_result(op)->type) && op_innermost_loop(op) == loop;
    }
    return products >= FEWEST_PRODUCTS && !op_is_fallback(loop) && carried_obstacle(context, loop);
}

// Returns whether it added any ops, even dead ones.
static bool try_bundles(const Logic *logic, Context *scratch, Op *loop) {
    if (!is_worth_a_try(scratch, loop))
        return false;
    ir_number(op_function_body(loop));
    Bundling bundling = find_bundles(scratch, loop);
    if (!bundling.owners)
        return false;
    Builder b = builder_before(logic->module, loop);
    ValueList results = {0};
    Op *copy = rebuild_loop(&b, &bundling, &results);
    if (region_cycles(copy->regions[0]) > most_cost_ratio * region_cycles(loop->regions[0])) {
        op_abandon(logic->module, copy);
        return true;
    }
    explain(logic, loop->location, "like operations of each iteration bundled into vectors");
    for (int i = 0; i < results.count; i++)
        ir_replace_uses(loop->results.items[i], results.items[i]);
    op_erase(loop);
    return true;
}

// Inner loops come first, as the copy of an outer one holds copies of them.
static bool bundle_in_region(const Logic *logic, Region *region) {
    bool changed = false;
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            changed |= bundle_in_region(logic, op->regions[i]);
        if (!op_is_loop(op))
            continue;
        Context *scratch = scratch_open(logic->module->context);
        changed |= try_bundles(logic, scratch, op);
        scratch_close(scratch);
    }
    return changed;
}

void bundle_operations(Logic *logic, Function *function) {
    if (bundle_in_region(logic, function->body))
        tidy_function(logic->module, function, logic->level);
}
