// blocks.c: cuts the outer loop into blocks, within each of which a triangle is nearly a rectangle.
//
//     for i in [0, n):                 for each block [first, end) of [0, n):
//         for k in [0, i): S     =>        for i in [first, end):
//                                              for k in [0, first): S
//                                              for k in [first, i): S
//
// Everything still runs in the same order.
#include "schedule/nests/nest.h"

#include "opt/fold.h"
#include "opt/motion.h"

// ---- Bounds ----

// Whether it is the lesser or the greater of the two values that it chooses between.
static bool is_extremum(const Op *select) {
    const Value *condition = op_operand(select, 0);
    const Op *test = condition->kind == VALUE_RESULT ? condition->op : NULL;
    for (int i = 0; test && op_is_ordering(test) && i < 2; i++)
        if (op_operand(test, i) == op_operand(select, 1) &&
            op_operand(test, !i) == op_operand(select, 2))
            return true;
    return false;
}

// 1 if the bound never falls as the loop's counter rises, -1 if it never rises, and 0 if neither is
// known.
static int trend_of(const Value *bound, const Op *loop) {
    const Op *select = ir_defined_by(bound, OP_SELECT);
    for (int i = 1; select && is_extremum(select) && i <= 2; i++)
        if (!ir_is_defined_within(op_operand(select, i), loop))
            return trend_of(op_operand(select, 3 - i), loop);
    Polynomial rest;
    int64_t stride = 0;
    if (!polynomial_as_constant(
            polynomial_split(exact_polynomial_of(bound), loop_counter(loop), &rest), &stride) ||
        !polynomial_is_invariant(rest, loop))
        return 0;
    return (stride > 0) - (stride < 0);
}

BoundsKind bounds_kind(const Op *loop, const Op *outer) {
    enum { DEEPEST = 6 };
    bool lower_moves = ir_is_defined_within(op_operand(loop, 0), outer);
    bool upper_moves = ir_is_defined_within(op_operand(loop, 1), outer);
    if (lower_moves == upper_moves)
        return lower_moves ? BOUNDS_IRREGULAR : BOUNDS_FIXED;
    const Value *bound = op_operand(loop, upper_moves);
    Recomputation rules = {outer, is_safe_on_integers, loop_counter(outer)};
    if (!can_recompute(&rules, bound, DEEPEST) || !trend_of(bound, outer))
        return BOUNDS_IRREGULAR;
    return upper_moves ? BOUNDS_UPPER_MOVES : BOUNDS_LOWER_MOVES;
}

// ---- Blocks ----

// The analysis cannot see that no block is empty, so an IF says so until the draft is adopted.
void cut_into_blocks(NestDraft *draft, int size) {
    Op *loop = draft->loop;
    Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    Builder b = builder_before(draft->module, loop);
    Value *length = ir_integer(b.module, lower->type, size);
    Value *last = folded_offset(&b, folded_binary(&b, OP_SUB, upper, lower), -1);
    Value *count = folded_offset(&b, folded_binary(&b, OP_DIV, last, length), 1);
    Op *blocks = draft->blocks = ir_for(&b, ir_zero(b.module, lower->type), count, "block");
    blocks->flags = loop->flags & OP_DOWNWARD;

    b = builder_within(&b, blocks->regions[0]);
    Value *first = folded_binary(&b, OP_ADD, lower, ir_mul(&b, loop_counter(blocks), length));
    Value *end = ir_add(&b, first, folded_minimum(&b, ir_sub(&b, upper, first), length));
    const char *name = loop_counter(loop)->name ? loop_counter(loop)->name : "i";
    op_set_operand(loop, 0, ir_named(first, format(b.module->context, "first_%s", name)));
    op_set_operand(loop, 1, ir_named(end, format(b.module->context, "end_%s", name)));
    Op *is_filled = ir_if(&b, ir_binary(&b, OP_LT, first, end));
    op_move(loop, is_filled->regions[0], is_filled->regions[0]->last);
    for (int i = 0; i < loop->results.count; i++) {
        Carried inner = loop_carried(loop, i);
        Carried outer = loop_add_carried(b.module, blocks, inner.initial, inner.argument->name);
        ir_replace_uses(inner.result, outer.result);
        op_set_operand(loop, loop_first_initial(loop) + i, outer.argument);
        op_set_operand(b.region->last, i,
                       ir_if_result(b.module, is_filled, inner.result, outer.argument));
    }
}

// ---- Triangles ----

void split_off_triangle(NestDraft *draft, Op *loop) {
    Op *outer = draft->loop;
    bool is_upper = bounds_kind(loop, outer) == BOUNDS_UPPER_MOVES;
    Value *bound = op_operand(loop, is_upper), *fixed = op_operand(loop, !is_upper);
    Builder b = builder_before(draft->module, outer);
    bool is_tightest_first = (trend_of(bound, outer) > 0) == is_upper;
    ValueMap map = {.context = draft->context};
    value_map_set(&map, loop_counter(outer),
                  is_tightest_first ? op_operand(outer, 0)
                                    : folded_offset(&b, op_operand(outer, 1), -1));
    Value *cut = recompute_outside(&b, bound, outer, &map);
    Value *edge = (is_upper ? folded_maximum : folded_minimum)(&b, cut, fixed);

    bool triangle_follows = is_upper == !(loop->flags & OP_DOWNWARD);
    b = (triangle_follows ? builder_after : builder_before)(draft->module, loop);
    Op *triangle = duplicate_op(&b, loop);
    op_set_operand(triangle, !is_upper, edge);
    op_set_operand(loop, is_upper, cut);
    for (int i = 0; triangle_follows && i < loop->results.count; i++)
        ir_replace_uses(loop->results.items[i], triangle->results.items[i]);
    if (triangle_follows)
        loop_continue_from(triangle, loop);
    else
        loop_continue_from(loop, triangle);
}
