// spread.c: splits a FOR into whole groups of iterations and a remainder.
#include "transform/batch/spread.h"

#include "opt/fold.h"
#include "transform/batch/widen.h"

static Value *width_like(const Spread *spread, const Value *counter) {
    return ir_integer(spread->logic->module, counter->type, spread->width);
}

// Where `count` groups from the loop's start end.
static Value *boundary(const Spread *spread, Builder *b, Value *count) {
    Value *distance = folded_binary(b, OP_MUL, count, width_like(spread, count));
    bool is_downward = spread->loop->flags & OP_DOWNWARD;
    return folded_binary(b, is_downward ? OP_SUB : OP_ADD, op_operand(spread->loop, is_downward),
                         distance);
}

static void copy_body(Spread *spread, Builder *b) {
    const Op *loop = spread->loop;
    ValueMap map = {.context = b->module->context};
    Value *first = boundary(spread, b, loop_counter(spread->groups));
    if (loop->flags & OP_DOWNWARD)
        first = folded_offset(b, first, -spread->width);
    spread->counter = ir_add(b, first, loop_counter(spread->lanes));
    if (ir_region_of(first) == b->region)
        first->name = loop_counter(loop)->name;
    value_map_set(&map, loop_counter(loop), spread->counter);
    for (int i = 0; i < loop->results.count; i++) {
        Carried source = loop_carried(loop, i);
        Carried copy =
            loop_add_carried(b->module, spread->groups, source.initial, source.argument->name);
        value_map_set(&map, source.argument, copy.argument);
    }
    ValueList yielded = clone_region_ops(b, loop->regions[0], &map);
    for (int i = 0; i < yielded.count; i++)
        op_set_operand(b->region->last, i, yielded.items[i]);
}

Spread open_spread(Logic *logic, Function *function, Op *loop, int width, Value *condition) {
    Spread spread = {.logic = logic, .function = function, .width = width, .loop = loop};
    spread.before = loop->previous;
    Builder b = builder_before(logic->module, loop);
    Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    Value *zero = ir_zero(b.module, lower->type);
    Value *count = folded_trip_count(&b, lower, upper);
    spread.group_count = folded_binary(&b, OP_DIV, count, width_like(&spread, count));
    if (!b.module->is_portable) {
        spread.group_count = ir_unary(&b, OP_IF_VECTORS, spread.group_count);
        spread.if_vectors = spread.group_count->op;
    }
    if (condition)
        spread.group_count = ir_select(&b, condition, spread.group_count, zero);
    if (!ir_is_constant(spread.group_count))
        spread.group_count->name = "groups";

    spread.guard = ir_if(&b, ir_binary(&b, OP_GT, spread.group_count, zero));
    b = builder_within(&b, spread.guard->regions[0]);
    spread.lanes = ir_for(&b, zero, width_like(&spread, zero), "lane");
    b = builder_within(&b, spread.lanes->regions[0]);
    spread.groups = ir_for(&b, zero, spread.group_count, "group");
    b = builder_within(&b, spread.groups->regions[0]);
    copy_body(&spread, &b);
    return spread;
}

Op *ir_in_turn(Builder *b) {
    Op *branch = ir_if(b, ir_bool(b->module, true));
    branch->flags = OP_VOLATILE;
    return branch;
}

Shape *spread_shape(const Spread *spread) {
    const Region *draft = spread->lanes->regions[0];
    return find_shape(spread->logic->module, spread->function, draft, spread->width,
                      draft->arguments, false);
}

void widen_spread(Spread *spread) {
    Module *module = spread->logic->module;
    ValueMap values = {.context = module->context}, copies = {.context = module->context};
    Value *lane = loop_counter(spread->lanes);
    Builder ahead = builder_before(module, spread->lanes);
    Widener w = {spread->logic, spread_shape(spread), ahead, &values, &copies, .lane_number = lane};
    ValueList numbers = {0};
    for (int i = 0; i < spread->width; i++)
        PUSH(module->context, numbers, ir_integer(module, lane->type, i));
    set_counterpart(&w, lane, ir_pack(&w.b, numbers));
    widen_ops(&w, spread->lanes->regions[0]);
    close_spread(spread);
}

void close_spread(Spread *spread) {
    op_erase(spread->lanes);
    Builder b = builder_before(spread->logic->module, spread->loop);
    op_set_operand(spread->loop, (spread->loop->flags & OP_DOWNWARD) != 0,
                   boundary(spread, &b, spread->group_count));
}

void abandon_spread(Spread *spread) {
    while (spread->loop->previous != spread->before)
        op_erase(spread->loop->previous);
}
