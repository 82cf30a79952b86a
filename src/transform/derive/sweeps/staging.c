// staging.c: has the reverse sweep of a kernel load its tiles again.
//
// A loop *stages* a tile if each iteration starts by copying to it from memory that never changes.
// To run that copy again gives the tile what it held in that iteration:
//
//   for s: tile[t] = x[s + t]; barrier         for s downward: tile[t] = x[s + t]; barrier
//          use(tile); barrier             =>                   reverse of use(tile); ...
//
// That holds if no later iteration has stored to a cell that this one leaves alone. So either all
// iterations store to the same cells, or each stores to some of those of the one before.
#include "transform/derive/sweeps/staging.h"

#include "analysis/loops/facts.h"
#include "analysis/loops/variation.h"
#include "analysis/numbers/numbers.h"
#include "ir/comparison.h"
#include "transform/derive/sweeps/final_stores.h"

struct Staging {
    const Op *loop;
    int tile;           // The object.
    OpList stores;      // All that write to it.
    const Op *last;     // The op of the loop's body that holds the last of those.
    PointerSet *needed; // The ops that the stores take, and the results of branches among them.
    bool reads_outputs; // What it copies from may overlap what final stores write.
    // IFs of the reverse sweep, which are false until they are wanted: a barrier before the loop,
    // the copy, and a barrier after that.
    Op *wait, *fill, *filled;
};

// ---- The same cells each time ----

static bool has_counter_within(const Value *value, const Op *loop) {
    const Op *inner = loop_of_counter(value);
    return inner && inner != loop && op_contains(loop, inner);
}

// Whether the value goes through the same sequence in each iteration of the loop.
static bool recurs(const Value *value, const Op *loop, int depth) {
    if (!ir_is_defined_within(value, loop))
        return true;
    bool is_counter = has_counter_within(value, loop);
    if (!depth || !(is_counter || (value->kind == VALUE_RESULT && op_is_repeatable(value->op))))
        return false;
    const Op *op = ir_defining_op(value);
    for (int i = 0; i < (is_counter ? loop_first_initial(op) : op->operands.count); i++)
        if (!recurs(op_operand(op, i), loop, depth - 1))
            return false;
    return true;
}

static bool surely_stores(const Region *region, const Value *address) {
    FOR_EACH_OP (op, region) {
        if (op->code == OP_STORE && ir_is_spelled_alike(op_operand(op, 0), address))
            return true;
        if (op->code == OP_IF && surely_stores(op->regions[0], address) &&
            surely_stores(op->regions[1], address))
            return true;
    }
    return false;
}

enum { DEEPEST_ADDRESS = 12 };

// Whether the arm, once it is passed over, is so in all later iterations, as under `s + t < n`.
static bool only_falls_away(Context *context, const Region *arm, const Op *loop) {
    FactList facts = {0};
    add_fact(context, &facts, op_operand(arm->owner, 0), arm == arm->owner->regions[0]);
    FOR_EACH (const Fact, fact, facts) {
        Polynomial lesser, greater, rest;
        if (fact->has_parts || recurs(fact->condition, loop, DEEPEST_ADDRESS))
            continue;
        if (!read_inequality(*fact, &lesser, &greater) ||
            !polynomial_is_natural(
                polynomial_split(polynomial_subtract(lesser, greater), loop_counter(loop), &rest)))
            return false;
        FOR_EACH_FACTOR (factor, rest)
            if (!recurs(*factor, loop, DEEPEST_ADDRESS))
                return false;
    }
    return !(loop->flags & OP_DOWNWARD);
}

// Over the iterations of `outer`, which is `loop` or lies around it.
static bool keeps_to_cells(Context *context, const Op *store, const Op *loop, const Op *outer) {
    bool is_alone = !op_innermost_loop(op_enclosing(loop));
    const Value *address = op_operand(store, 0);
    for (const Op *op = store; op->parent->owner != loop; op = op_enclosing(op)) {
        const Op *owner = op_enclosing(op);
        bool is_steady = owner->code == OP_FOR
                             ? recurs(loop_counter(owner), outer, DEEPEST_ADDRESS)
                             : owner->code == OP_IF &&
                                   (recurs(op_operand(owner, 0), outer, DEEPEST_ADDRESS) ||
                                    surely_stores(owner->parent, address) ||
                                    (is_alone && only_falls_away(context, op->parent, loop)));
        if (!is_steady)
            return false;
    }
    const Op *around = op_innermost_loop(op_enclosing(outer));
    return recurs(address, outer, DEEPEST_ADDRESS) &&
           (!around || keeps_to_cells(context, store, loop, around));
}

// ---- What the stores take ----

static bool need_op(const Sweep *sweep, Staging *staging, const Op *op);

static bool reads_constants(const Sweep *sweep, Staging *staging, const Op *op) {
    if (op->code != OP_LOAD || !op_is_plain(op))
        return false;
    const BitSet *objects = objects_of(sweep, op_operand(op, 0));
    staging->reads_outputs |= bitset_intersects(objects, &entry_effects(sweep->activity)->clobbers);
    return only_final_stores_reach(sweep, op);
}

static bool need_value(const Sweep *sweep, Staging *staging, const Value *value) {
    if (!ir_is_defined_within(value, staging->loop) || loop_of_counter(value) ||
        !pointer_set_add(sweep->context, &staging->needed, value))
        return true;
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (op && op->code == OP_IF)
        return need_op(sweep, staging, op) && need_value(sweep, staging, chosen_way(value, true)) &&
               need_value(sweep, staging, chosen_way(value, false));
    return op && (op_is_repeatable(op) || reads_constants(sweep, staging, op)) &&
           need_op(sweep, staging, op);
}

static bool need_op(const Sweep *sweep, Staging *staging, const Op *op) {
    if (op == staging->loop || !pointer_set_add(sweep->context, &staging->needed, op))
        return true;
    for (int i = 0; i < (op_is_loop(op) ? loop_first_initial(op) : op->operands.count); i++)
        if (!need_value(sweep, staging, op_operand(op, i)))
            return false;
    return op->code != OP_LOOP && need_op(sweep, staging, op_enclosing(op));
}

// ---- Finding ----

static bool is_only(const BitSet *objects, int object) {
    return bitset_next(objects, 0) == object && bitset_next(objects, object + 1) < 0;
}

static bool find_stores(const Sweep *sweep, Staging *staging) {
    FOR_EACH_NESTED_OP (op, sweep->scope->source) {
        if (op->region_count || op->code == OP_YIELD || op_is_barrier(op) ||
            op->code == OP_SHARED || !bitset_has(&effects_in(sweep, op)->clobbers, staging->tile))
            continue;
        if (op->code != OP_STORE || op->flags || !op_contains(staging->loop, op) ||
            !is_only(objects_of(sweep, op_operand(op, 0)), staging->tile) ||
            !keeps_to_cells(sweep->context, op, staging->loop, staging->loop) ||
            !need_op(sweep, staging, op))
            return false;
        PUSH(sweep->context, staging->stores, op);
    }
    return staging->stores.count > 0;
}

// The stores lie in one phase, and the iteration does not read the tile before the last of them.
static bool find_staging(const Sweep *sweep, Staging *staging) {
    if (!find_stores(sweep, staging))
        return false;
    const Region *body = staging->loop->regions[0];
    staging->last = op_ancestor_in(LAST(staging->stores), body);
    bool has_begun = false;
    for (const Op *op = body->first; op != staging->last->next; op = op->next) {
        const Effects *effects = effects_in(sweep, op);
        has_begun |= op_contains(op, staging->stores.items[0]);
        if (effects->has_barrier ? has_begun || op->code != OP_BARRIER
                                 : bitset_has(&effects->reads, staging->tile))
            return false;
    }
    return true;
}

// ---- Building ----

static void copy_needed(const Sweep *sweep, Builder *b, const Staging *staging,
                        const Region *region, ValueMap *map);

static Value *operand_again(const Sweep *sweep, const ValueMap *map, Value *source) {
    Value *copy = value_map_find(map, source);
    return copy ? copy : primal_of(sweep, source);
}

static void copy_branch(const Sweep *sweep, Builder *b, const Staging *staging, const Op *op,
                        ValueMap *map) {
    Op *copy = ir_if(b, operand_again(sweep, map, op_operand(op, 0)));
    for (int i = 0; i < op->region_count; i++) {
        Builder arm = builder_within(b, copy->regions[i]);
        copy_needed(sweep, &arm, staging, op->regions[i], map);
    }
    FOR_EACH (Value *const, result, op->results)
        if (pointer_set_has(staging->needed, *result))
            value_map_set(map, *result,
                          ir_if_result(b->module, copy,
                                       operand_again(sweep, map, chosen_way(*result, true)),
                                       operand_again(sweep, map, chosen_way(*result, false))));
}

static void copy_loop(const Sweep *sweep, Builder *b, const Staging *staging, const Op *op,
                      ValueMap *map) {
    Op *copy = ir_for(b, operand_again(sweep, map, op_operand(op, 0)),
                      operand_again(sweep, map, op_operand(op, 1)), loop_counter(op)->name);
    copy->flags = op->flags & OP_DOWNWARD;
    value_map_set(map, loop_counter(op), loop_counter(copy));
    Builder body = builder_within(b, copy->regions[0]);
    copy_needed(sweep, &body, staging, op->regions[0], map);
}

static void copy_needed(const Sweep *sweep, Builder *b, const Staging *staging,
                        const Region *region, ValueMap *map) {
    FOR_EACH_OP (op, region) {
        if (!pointer_set_has(staging->needed, op))
            continue;
        b->location = op->location;
        if (op->region_count) {
            (op->code == OP_IF ? copy_branch : copy_loop)(sweep, b, staging, op, map);
            continue;
        }
        for (int i = 0; i < op->operands.count; i++)
            value_map_set(map, op_operand(op, i), operand_again(sweep, map, op_operand(op, i)));
        clone_op(b, op, map)->origin = NULL;
    }
}

static Op *unwanted_barrier(Builder b) {
    Op *branch = ir_if(&b, ir_bool(b.module, false));
    Builder arm = builder_within(&b, branch->regions[0]);
    ir_op(&arm, OP_BARRIER, 0, NULL);
    return branch;
}

static void restage(Sweep *sweep, Staging *staging, Op *again) {
    Module *module = sweep->module;
    const Op *preamble = step_of(sweep, staging->loop->regions[0]->last)->swept->preamble;
    Builder b = builder_before(module, preamble->next);
    staging->fill = ir_if(&b, ir_bool(module, false));
    Builder arm = builder_within(&b, staging->fill->regions[0]);
    copy_needed(sweep, &arm, staging, staging->loop->regions[0],
                &(ValueMap){.context = sweep->context});
    staging->wait = unwanted_barrier(builder_before(module, again));
    PUSH(sweep->context, sweep->scope->stagings, staging);
}

void restage_tiles(Sweep *sweep, const Op *loop, Op *again) {
    const Effects *effects = effects_in(sweep, loop);
    // The copy needs barriers, and only a barrier of the loop's own shows that all threads run it.
    if (loop->code != OP_FOR || !effects->has_barrier || !waits_for_block(loop) ||
        sweep->logic->level == OPTIMIZE_PLAIN)
        return;
    Op *filled = NULL;
    FOR_EACH_BIT (object, &effects->writes) {
        const Op *allocation = object_at(sweep->activity->points_to, object)->allocation;
        Staging *staging = NEW(sweep->context, Staging);
        *staging = (Staging){.loop = loop, .tile = object};
        if (!allocation || allocation->code != OP_SHARED || !find_staging(sweep, staging))
            continue;
        if (!filled)
            filled = unwanted_barrier(builder_at_end(sweep->module, again->regions[0]));
        staging->filled = filled;
        restage(sweep, staging, again);
    }
}

Staging *staging_behind(const Sweep *sweep, const Op *load) {
    FOR_EACH (Staging *const, staging, sweep->scope->stagings)
        if (is_only(objects_of(sweep, op_operand(load, 0)), (*staging)->tile) &&
            op_contains((*staging)->loop, load) && load->index > (*staging)->last->last_index)
            return *staging;
    return NULL;
}

void use_staging(const Sweep *sweep, Staging *staging) {
    Value *yes = ir_bool(sweep->module, true);
    if (op_operand(staging->fill, 0) == yes)
        return;
    if (staging->reads_outputs)
        put_off_final_stores(sweep);
    op_set_operand(staging->wait, 0, yes);
    op_set_operand(staging->fill, 0, yes);
    op_set_operand(staging->filled, 0, yes);
    explain(sweep->logic, staging->stores.items[0]->location,
            "tile loaded again in the reverse sweep");
}
