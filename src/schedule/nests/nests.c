// nests.c: picks the nests whose products run in tiles.
//
// A draft of each nest is made rectangular, as far as it has products, and then gives up one
// product after another. It is for calls in which its loops are long; other calls take the
// original.
#include "schedule/schedule.h"

#include "opt/fold.h"
#include "schedule/nests/nest.h"

// The iterations in a block. A triangle's diagonal stays in plain loops, so its blocks are short.
enum { TRIANGLE_BLOCK = 24, BUFFERED_BLOCK = 96 };

static ProductList draft_products(NestDraft *draft) {
    ir_number(draft->function->body);
    return find_products(draft->context, draft->loop);
}

// ---- Shapes ----

// Whether the product runs for all iterations of its loops, and their bounds are of the kinds that
// blocks make rectangular.
static bool is_regular(const NestProduct *product) {
    for (NestAxis axis = AXIS_MIDDLE; axis < NEST_DEPTH; axis++) {
        const Op *loop = product->loops[axis];
        if (op_around_guarded(loop) != product->loops[axis - 1] ||
            bounds_kind(loop, product->loops[AXIS_OUTER]) == BOUNDS_IRREGULAR)
            return false;
    }
    return true;
}

// Blocks of the outer loop do nothing for an inner loop that follows the middle one.
static bool needs_interchange(const NestProduct *product) {
    const Op *inner = product->loops[AXIS_INNER];
    BoundsKind kind = bounds_kind(inner, product->loops[AXIS_MIDDLE]);
    return (kind == BOUNDS_LOWER_MOVES || kind == BOUNDS_UPPER_MOVES) &&
           !ir_is_defined_within(op_operand(inner, kind == BOUNDS_LOWER_MOVES),
                                 product->loops[AXIS_OUTER]);
}

// The loops of the regular products, outermost first.
static OpList regular_loops(NestDraft *draft, PointerSet **inner_loops) {
    ProductList products = draft_products(draft);
    PointerSet *seen = NULL;
    OpList loops = {0};
    FOR_EACH (const NestProduct, product, products) {
        if (!is_regular(product))
            continue;
        pointer_set_add(draft->context, inner_loops, product->loops[AXIS_INNER]);
        for (NestAxis axis = AXIS_MIDDLE; axis < NEST_DEPTH; axis++)
            if (pointer_set_add(draft->context, &seen, product->loops[axis]))
                PUSH(draft->context, loops, product->loops[axis]);
    }
    return loops;
}

// Gives the inner loops of the rectangles.
static PointerSet *make_rectangular(NestDraft *draft, bool needs_blocks) {
    PointerSet *inner_loops = NULL;
    OpList loops = regular_loops(draft, &inner_loops), triangles = {0};
    FOR_EACH (Op *, loop, loops)
        if (bounds_kind(*loop, draft->loop) != BOUNDS_FIXED)
            PUSH(draft->context, triangles, *loop);
    require_trips(draft, draft->loop, triangles.count ? 2 * TRIANGLE_BLOCK : LEAST_TRIPS);
    if (triangles.count || needs_blocks)
        cut_into_blocks(draft, triangles.count ? TRIANGLE_BLOCK : BUFFERED_BLOCK);
    FOR_EACH (Op *, loop, triangles) {
        ir_number(draft->function->body);
        split_off_triangle(draft, *loop);
    }
    return inner_loops;
}

// ---- One nest ----

static void require_long_loops(NestDraft *draft, const NestProduct *product) {
    for (NestAxis axis = AXIS_MIDDLE; axis < NEST_DEPTH; axis++) {
        const Op *loop = product->loops[axis];
        if (!ir_is_defined_within(op_operand(loop, 0), draft->version) &&
            !ir_is_defined_within(op_operand(loop, 1), draft->version))
            require_trips(draft, loop, LEAST_TRIPS);
    }
}

static bool is_short(const Op *loop) {
    return value_range(op_operand(loop, 1)).high - value_range(op_operand(loop, 0)).low <
           LEAST_TRIPS;
}

// Gives how many products it took out, and sets how many of them are left. Taking one out may free
// another, and makes the list stale.
static int distribute_all(NestDraft *draft, const PointerSet *inner_loops, int *left) {
    for (int taken = 0;; taken++) {
        ProductList products = draft_products(draft);
        const NestProduct *moved = NULL;
        *left = 0;
        for (int i = 0; i < products.count && !moved; i++) {
            const NestProduct *product = &products.items[i];
            if (!pointer_set_has(inner_loops, product->loops[AXIS_INNER]))
                continue;
            ++*left;
            if (!is_short(product->loops[AXIS_MIDDLE]) && !is_short(product->loops[AXIS_INNER]) &&
                distribute_product(draft, product))
                moved = product;
        }
        if (!moved)
            return taken;
        require_long_loops(draft, moved);
    }
}

static bool keeps_its_order(const Op *op) {
    return op->code == OP_CALL || op->code == OP_FAIL || op->code == OP_BARRIER ||
           op->code == OP_FETCH_ADD || op->code == OP_ADD_PRODUCT || !op_is_plain(op) ||
           (op->flags & OP_THREADED) || op_has_lanes(op);
}

// Gives how many products the draft has in tiles, or 0 if it is to be abandoned.
static int complete_draft(NestDraft *draft, bool needs_blocks) {
    unswitch_branches(draft);
    ProductList products = draft_products(draft);
    if (!products.count || region_find_op(draft->loop->regions[0], keeps_its_order))
        return 0;
    require_own_rows(draft);
    ir_number(draft->function->body);
    bool is_swapped = needs_interchange(products.items);
    if (is_swapped && !interchange_loops(draft, products.items->loops[AXIS_MIDDLE]))
        return 0;
    PointerSet *inner_loops = make_rectangular(draft, needs_blocks);
    int left = 0, taken = may_take_draft(draft) ? distribute_all(draft, inner_loops, &left) : 0;
    return may_take_draft(draft) && !(is_swapped && left) ? taken : 0;
}

// Buffers for all of the outer loop could be far larger than the nest's arrays. So a draft that
// turns out to need any is made again, in blocks.
static bool tile_nest(Logic *logic, Function *function, Op *loop, bool needs_blocks) {
    NestDraft draft = open_nest_draft(logic->module, function, loop);
    int count = complete_draft(&draft, needs_blocks);
    if (!count || (draft.block_tape && !draft.blocks)) {
        abandon_nest_draft(&draft);
        return count && tile_nest(logic, function, loop, true);
    }
    adopt_nest_draft(&draft);
    explain(logic, loop->location, "%d matrix product%s taken out of the loop and run in tiles",
            count, count == 1 ? "" : "s");
    return true;
}

// ---- Choosing ----

static bool is_accumulation(const Op *op) { return op->code == OP_ACCUMULATE; }

// Such a test may hide a product.
static bool has_deep_shadow_test(const Op *loop) {
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        int depth = 0;
        for (const Op *around = op; is_shadow_test(op) && around != loop->parent->owner;
             around = op_enclosing(around))
            depth += op_is_loop(around);
        if (depth == NEST_DEPTH && region_find_op(op->regions[0], is_accumulation))
            return true;
    }
    return false;
}

static bool is_candidate(Context *context, Op *loop) {
    enum { LARGEST = 1500 };
    return (find_products(context, loop).count || has_deep_shadow_test(loop)) && !is_short(loop) &&
           !keeps_its_order(loop) && !op_is_fallback(loop) &&
           region_size(loop->regions[0]) <= LARGEST;
}

void tile_nests(Logic *logic, Function *function) {
    enum { MOST_WORK = 2000000 }; // Each draft takes time in proportion to the whole function.
    Module *module = logic->module;
    int drafts_left = MOST_WORK / region_size(function->body);
    if (module->is_freestanding) // Buffers come from the heap.
        return;
    bool is_changed = false;
    OpList loops = region_ops_with(module->context, function->body, OP_FOR);
    for (int i = loops.count - 1; i >= 0 && drafts_left > 0; i--) {
        Op *loop = loops.items[i];
        if (!is_candidate(module->context, loop))
            continue;
        drafts_left--;
        is_changed |= tile_nest(logic, function, loop, false);
    }
    if (is_changed)
        simplify_function(module, function, logic->level);
}
