// interior.c: cuts a stencil's loops into their margins, which run the code as it was, and their
// interior, which runs a simpler copy.
//
//     for i in [0, n): u[(i + 1) % n]    =>    for i in [0, n - 1): u[i + 1]
//                                              for i in [n - 1, n): u[(i + 1) % n]
//
// The iterations keep their order, so every value keeps its bits.
#include "schedule/schedule.h"

#include "opt/fold.h"
#include "opt/passes.h"
#include "schedule/stencils/grid.h"

// ---- Finding grids ----

static bool can_be_axis(const Op *loop) {
    enum { LARGEST_BODY = 800 };
    if (!loop || loop->code != OP_FOR || (loop->flags & (OP_THREADED | OP_EDGE)) ||
        op_is_fallback(loop))
        return false;
    const Type *counter = loop_counter(loop)->type;
    return counter->kind >= TYPE_INT && type_size(counter) >= 4 && type_size(counter) <= 8 &&
           value_range(op_operand(loop, 1)).high - value_range(op_operand(loop, 0)).low >
               2 * WIDEST_MARGIN &&
           region_size(loop->regions[0]) <= LARGEST_BODY;
}

static int count_loops_in(const Op *loop) {
    int count = 0;
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        count += op_is_loop(op);
    return count;
}

static bool can_extend(const Grid *grid, const Op *outer) {
    if (grid->count == MOST_AXES || !can_be_axis(outer) || count_loops_in(outer) != grid->count)
        return false;
    FOR_EACH (const Axis, axis, *grid)
        if (!has_bounds_outside(axis->loop, outer))
            return false;
    return true;
}

static Grid grid_around(Module *module, Op *loop) {
    Grid grid = {module, {{.loop = loop}}, 1};
    for (Op *outer = op_around_guarded(loop); can_extend(&grid, outer);
         outer = op_around_guarded(outer))
        grid.items[grid.count++].loop = outer;
    return grid;
}

// ---- Cutting ----

static Value *at_most(Builder *b, Value *holds, Value *lesser, Value *greater) {
    return folded_binary(b, OP_AND, holds, folded_binary(b, OP_LE, lesser, greater));
}

// No sum in it can overflow, so it may be computed where the loop would not run.
static Value *has_interior(Builder *b, const Axis *axis, Value *bounds[2]) {
    Value *zero = ir_zero(b->module, bounds[LEAST]->type);
    Value *margins = ir_constant(b, zero, axis->margins[LEAST] + axis->margins[GREATEST]);
    Value *holds = at_most(b, ir_bool(b->module, true), zero, bounds[LEAST]);
    holds = at_most(b, holds, bounds[GREATEST], ir_constant(b, zero, LONGEST_AXIS));
    holds = at_most(b, holds, bounds[LEAST], bounds[GREATEST]);
    const Type *size = ir_type(b, TYPE_SIZE);
    Value *upper = folded_convert(b, bounds[GREATEST], size);
    Value *count = folded_binary(b, OP_SUB, upper, folded_convert(b, bounds[LEAST], size));
    holds = folded_binary(b, OP_AND, holds,
                          folded_binary(b, OP_GT, count, folded_convert(b, margins, size)));
    return ir_named(holds, "has_interior");
}

static Value *test_power_of_two(Builder *b, Value *upper, int64_t excess) {
    Value *period = folded_offset(b, folded_convert(b, upper, ir_type(b, TYPE_SIZE)), excess);
    return folded_compare(b, OP_EQ, folded_binary(b, OP_AND, period, folded_offset(b, period, -1)),
                          0);
}

// Without an interior, the whole range falls to a margin that there is a loop for.
static void find_interior(Builder *b, const Axis *axis, End spare, Value *interior[2]) {
    Value *bounds[] = {op_operand(axis->loop, 0), op_operand(axis->loop, 1)};
    Value *holds = has_interior(b, axis, bounds);
    if (axis->has_mask)
        holds = folded_binary(b, OP_AND, holds,
                              test_power_of_two(b, bounds[GREATEST], axis->mask_excess));
    Op *branch = ir_if(b, holds);
    Builder arm = builder_within(b, branch->regions[0]);
    for (End end = LEAST; end <= GREATEST; end++) {
        int64_t inward = end == LEAST ? axis->margins[end] : -axis->margins[end];
        interior[end] =
            ir_named(ir_if_result(b->module, branch, folded_offset(&arm, bounds[end], inward),
                                  bounds[spare == LEAST]),
                     end == LEAST ? "inner_start" : "inner_end");
    }
}

static void add_margin(Op *margin, End end, Op *loop, Value *border) {
    op_set_operand(margin, end == LEAST, border);
    if ((end == LEAST) == !(loop->flags & OP_DOWNWARD)) {
        op_move(margin, loop->parent, loop);
        for (int i = 0; i < loop->results.count; i++)
            op_set_operand(margin, loop_first_initial(margin) + i, loop_carried(loop, i).initial);
        loop_continue_from(loop, margin);
        return;
    }
    op_move(margin, loop->parent, loop->next);
    for (int i = 0; i < loop->results.count; i++)
        ir_replace_uses(loop->results.items[i], margin->results.items[i]);
    loop_continue_from(margin, loop);
}

// `ahead` is before the whole grid, and `copy` is the loop as it was.
static void cut_axis(Builder *ahead, const Axis *axis, Op *copy) {
    End spare = axis->margins[LEAST] ? LEAST : GREATEST;
    Value *interior[2];
    find_interior(ahead, axis, spare, interior);
    if (spare == LEAST && axis->margins[GREATEST]) {
        Builder b = builder_before(ahead->module, copy);
        add_margin(duplicate_op(&b, copy), GREATEST, axis->loop, interior[GREATEST]);
    }
    add_margin(copy, spare, axis->loop, interior[spare]);
    for (End end = LEAST; end <= GREATEST; end++)
        op_set_operand(axis->loop, end == GREATEST, interior[end]);
}

static bool simplify_interior(Logic *logic, Function *function, Op *loop) {
    Grid grid = grid_around(logic->module, loop);
    if (!has_edges(logic->module, &grid.items[0]) && !has_flat_branch(&grid))
        return false;
    Op *copies[MOST_AXES] = {0};
    for (int i = grid.count - 1; i >= 0; i--) {
        Builder b = builder_before(logic->module, grid.items[i].loop);
        copies[i] = duplicate_op(&b, grid.items[i].loop);
        copies[i]->flags |= OP_EDGE;
    }
    settle_edges(&grid);
    ir_number(function->body);
    flatten_branches(&grid);
    Builder ahead = builder_before(logic->module, copies[grid.count - 1]);
    for (int i = 0; i < grid.count; i++) {
        if (grid.items[i].is_cut)
            cut_axis(&ahead, &grid.items[i], copies[i]);
        else
            op_erase(copies[i]);
        if (grid.items[i].is_cut)
            explain(logic, grid.items[i].loop->location, "loop simplified away from its ends");
    }
    ir_number(function->body);
    return true;
}

void simplify_interiors(Logic *logic, Function *function) {
    enum { MOST_WORK = 500000 }; // Each grid takes time in proportion to the whole function.
    Module *module = logic->module;
    OpList loops = region_ops_with(module->context, function->body, OP_FOR);
    int most = MOST_WORK / ir_number(function->body).op_count, count = 0;
    FOR_EACH (Op *const, loop, loops)
        if (count < most && !region_find_op((*loop)->regions[0], op_is_loop) && can_be_axis(*loop))
            count += simplify_interior(logic, function, *loop);
    if (!count)
        return;
    tidy_function(module, function, logic->level);
    guard_loops(module, function);
    hoist_invariants(module, function);
    tidy_function(module, function, logic->level);
}
