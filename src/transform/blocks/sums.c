// sums.c: follows each write back through open values to its contributions.
#include "transform/blocks/flows.h"

#include "analysis/loops/polynomial.h"
#include "analysis/memory/alias.h"
#include "transform/derive/rules.h"

static bool is_open(const BlockFlows *flows, const Value *value) {
    return value_set_has(&flows->open, value);
}

static bool may_be_open(const BlockFlows *flows, const Value *value) {
    return value_set_has(&flows->needed, value) && !value_set_has(&flows->cut, value);
}

static bool gives_open_value(const BlockFlows *flows, const Op *op, int result) {
    if (op->code == OP_IF)
        return is_open(flows, op_yielded(op, 0, result)) ||
               is_open(flows, op_yielded(op, 1, result));
    if (op->code == OP_LOAD)
        return side_at(flows, op_operand(op, 0))->is_output;
    for (int i = 0; !op_is_loop(op) && i < op->operands.count; i++)
        if (has_partial(op, i) && is_open(flows, op_operand(op, i)))
            return true;
    return op_is_loop(op);
}

static void find_open(BlockFlows *flows, const Region *region) {
    Context *context = context_of(flows->activity);
    FOR_EACH (Value *const, argument, region->arguments)
        if (region->owner && may_be_open(flows, *argument))
            bitset_add(context, &flows->open, (*argument)->index);
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            find_open(flows, op->regions[i]);
        FOR_EACH (Value *const, result, op->results)
            if (may_be_open(flows, *result) && gives_open_value(flows, op, (*result)->position))
                bitset_add(context, &flows->open, (*result)->index);
    }
}

// ---- From a write back to its contributions ----

// An open value, and how it is scaled on its way to the write.
typedef struct {
    const Value *value;
    const Scaling *scaling;
} OpenTerm;

typedef ARRAY(OpenTerm) OpenTermList;

typedef struct {
    BlockFlows *flows;
    CellWrite *write;
    bool *has_failed;
    BitSet visited;
    const Op *scope;      // The branch or loop that is being searched, or null.
    OpenTermList outside; // What has been reached from before it.
} SumSearch;

bool is_at_hand(const Value *value, const Op *op) {
    const Op *beside = ir_is_constant(value) ? NULL : op_ancestor_in(op, ir_region_of(value));
    return ir_is_constant(value) ||
           (beside && (value->kind == VALUE_ARGUMENT || value->op->index < beside->index));
}

static bool is_repeatable(const BlockFlows *flows, const Op *op) {
    if (op->code != OP_LOAD)
        return op_is_pure(op) && !op_may_trap(op);
    return !op->flags && !op_enclosing(op) &&
           !may_point_into(flows->activity->points_to, op_operand(op, 0), &flows->written);
}

static bool can_have_early(const BlockFlows *flows, const Value *value, const Op *op, int depth) {
    if (is_at_hand(value, op))
        return true;
    if (depth == 0 || value->kind != VALUE_RESULT || !is_repeatable(flows, value->op))
        return false;
    for (int i = 0; i < value->op->operands.count; i++)
        if (!can_have_early(flows, op_operand(value->op, i), op, depth - 1))
            return false;
    return true;
}

static void contribute(SumSearch *search, OpenTerm term, const Op *user) {
    enum { DEEPEST_FACTOR = 6 };
    BlockFlows *flows = search->flows;
    for (const Scaling *step = term.scaling; step; step = step->next)
        if ((step->op->code == OP_MUL || step->op->code == OP_DIV) &&
            !can_have_early(flows, op_operand(step->op, 1 - step->operand), user, DEEPEST_FACTOR))
            *search->has_failed = true;
    Contribution *contribution = NEW(context_of(flows->activity), Contribution);
    *contribution = (Contribution){term.value, term.scaling, search->write,
                                   .next = flows->contributions[user->index]};
    flows->contributions[user->index] = contribution;
    search->write->has_contributions = true;
    search->write->takes_earlier_sum |= !op_ancestor_in(user, search->write->op->parent);
}

static bool is_same_address(const Value *first, const Value *second) {
    Address x = address_of(first), y = address_of(second);
    return x.base == y.base && polynomial_equal(x.offset, y.offset);
}

static bool are_in_opposite_arms(const Op *first, const Op *second) {
    const Op *common = first;
    while (common && !op_contains(common, second))
        common = op_enclosing(common);
    return common && common->code == OP_IF &&
           !op_ancestor_in(first, common->regions[0]) !=
               !op_ancestor_in(second, common->regions[0]);
}

// Whether the cell that the store writes is as it was just after the access.
static bool is_unchanged_since(const SumSearch *search, const Op *access) {
    const Op *store = search->write->op;
    if (!is_same_address(op_operand(access, 0), op_operand(store, 0)) ||
        access->index >= store->index || !op_ancestor_in(store, access->parent) ||
        op_innermost_loop(access) != op_innermost_loop(store))
        return false;
    Aliases aliases = {.context = context_of(search->flows->activity)};
    Place cell = place_at(op_operand(store, 0));
    for (int i = access->index + 1; i < store->index; i++) {
        const CellWrite *other = search->flows->writes[i];
        if (!other || other->side != search->write->side || are_in_opposite_arms(other->op, store))
            continue;
        MemoryEffect effect = memory_effect(other->op);
        if (effect_may_overwrite(&aliases, &effect, &cell))
            return false;
    }
    return true;
}

// Whether the value is what the cell holds, as it was loaded from there or has been stored there.
static bool is_old_contents(const SumSearch *search, const Value *value) {
    if (search->write->kind != EVENT_REPLACE || !search->write->pointer)
        return false;
    FOR_EACH_USE (use, value)
        if (use->user->code == OP_STORE && is_unchanged_since(search, use->user))
            return true;
    return ir_defined_by(value, OP_LOAD) && is_unchanged_since(search, value->op);
}

static void descend(SumSearch *search, OpenTerm term, const Op *user);

static OpenTermList descend_region(SumSearch *search, const Region *region, int position,
                                   const Scaling *scaling) {
    SumSearch inner = {search->flows, search->write, search->has_failed, search->visited,
                       .scope = region->owner};
    descend(&inner, (OpenTerm){op_operand(region->last, position), scaling}, region->last);
    search->visited = inner.visited;
    return inner.outside;
}

static bool has_term(OpenTermList terms, OpenTerm wanted) {
    FOR_EACH (const OpenTerm, term, terms)
        if (term->value == wanted.value && term->scaling == wanted.scaling)
            return true;
    return false;
}

// What was summed before the branch has to come out of either arm alike.
static void descend_branch(SumSearch *search, const Op *branch, OpenTerm term) {
    int position = term.value->position;
    OpenTermList first = descend_region(search, branch->regions[0], position, term.scaling);
    OpenTermList second = descend_region(search, branch->regions[1], position, term.scaling);
    if (first.count != second.count)
        *search->has_failed = true;
    FOR_EACH (const OpenTerm, each, first) {
        if (!has_term(second, *each))
            *search->has_failed = true;
        descend(search, *each, branch);
    }
}

static void descend_loop(SumSearch *search, const Op *loop, OpenTerm term) {
    Carried carried = loop_carried(loop, term.value->position);
    OpenTermList before =
        descend_region(search, loop->regions[0], term.value->position, term.scaling);
    if (before.count != 1 || !has_term(before, (OpenTerm){carried.argument, term.scaling}))
        *search->has_failed = true;
    descend(search, (OpenTerm){carried.initial, term.scaling}, loop);
}

static void descend_arithmetic(SumSearch *search, const Op *op, OpenTerm term) {
    const BitSet *needed = &search->flows->needed;
    bool is_sum = op->code == OP_ADD || op->code == OP_SUM || op->code == OP_CONVERT;
    for (int i = 0; i < op->operands.count; i++) {
        if (!value_set_has(needed, op_operand(op, i)))
            continue;
        bool is_scaled = (op->code == OP_MUL || (op->code == OP_DIV && i == 0)) &&
                         !value_set_has(needed, op_operand(op, 1 - i));
        const Scaling *scaling = term.scaling;
        if (is_scaled || op->code == OP_NEG || (op->code == OP_SUB && i == 1)) {
            Scaling *step = NEW(context_of(search->flows->activity), Scaling);
            *step = (Scaling){op, i, term.scaling};
            scaling = step;
        } else if (!is_sum && op->code != OP_SUB) {
            *search->has_failed = true;
        }
        descend(search, (OpenTerm){op_operand(op, i), scaling}, op);
    }
}

static void descend(SumSearch *search, OpenTerm term, const Op *user) {
    BlockFlows *flows = search->flows;
    Context *context = context_of(flows->activity);
    const Op *op = term.value->kind == VALUE_RESULT ? term.value->op : NULL;
    const Op *write = search->write->op;
    if (*search->has_failed || !value_set_has(&flows->needed, term.value))
        return;
    if (!is_open(flows, term.value))
        contribute(search, term, user);
    else if (search->scope && !(op && ir_is_defined_within(term.value, search->scope)))
        PUSH(context, search->outside, term);
    else if (!search->scope && !term.scaling && is_old_contents(search, term.value))
        search->write->kind = EVENT_ADD;
    // In a loop, the write has to follow each time that the sum is made.
    else if (!op || op->code == OP_LOAD ||
             !bitset_add(context, &search->visited, term.value->index) ||
             (!search->scope && op->parent != write->parent && op_innermost_loop(write)))
        *search->has_failed = true;
    else if (op->code == OP_IF)
        descend_branch(search, op, term);
    else if (op_is_loop(op))
        descend_loop(search, op, term);
    else
        descend_arithmetic(search, op, term);
}

// ---- Cutting ----

static void cut_carried(BlockFlows *flows, const Op *loop, Carried carried) {
    Context *context = context_of(flows->activity);
    bitset_add(context, &flows->cut, carried.argument->index);
    bitset_add(context, &flows->cut, carried.result->index);
    CellWrite write = {loop, carried.initial, .side = flows->carriers,
                       .carried = carried.result->index, .kind = EVENT_REPLACE};
    add_cell_write(flows, write);
    write.op = loop->regions[0]->last;
    write.value = carried.next;
    add_cell_write(flows, write);
}

// Spares the loads through `spared`, which may be null. Returns whether it cut anything.
static bool cut_sources(BlockFlows *flows, const Value *value, const Value *spared,
                        BitSet *visited) {
    Context *context = context_of(flows->activity);
    if (!is_open(flows, value) || value_set_has(&flows->cut, value) ||
        !bitset_add(context, visited, value->index))
        return false;
    const Op *op = ir_defining_op(value);
    if (op->code == OP_LOAD)
        return !(spared && is_same_address(spared, op_operand(op, 0))) &&
               bitset_add(context, &flows->cut, value->index);
    if (op_is_loop(op)) {
        cut_carried(flows, op,
                    value->kind == VALUE_RESULT ? loop_carried(op, value->position)
                                                : carried_as(value));
        return true;
    }
    bool has_cut = false;
    for (int i = 0; i < op->region_count; i++)
        has_cut |= cut_sources(flows, op_yielded(op, i, value->position), spared, visited);
    FOR_EACH (Use *const, use, op->operands)
        has_cut |= cut_sources(flows, (*use)->value, spared, visited);
    return has_cut;
}

typedef ARRAY(const CellWrite *) CellWriteList;

// Gives those that it could not follow.
static CellWriteList follow_writes(BlockFlows *flows, const Region *body) {
    CellWriteList failed = {0};
    FOR_EACH_NESTED_OP (op, body)
        for (CellWrite *write = flows->writes[op->index]; write; write = write->next) {
            bool has_failed = false;
            write->kind = op->code == OP_STORE ? EVENT_REPLACE : write->kind;
            write->has_contributions = write->takes_earlier_sum = false;
            if (write->value)
                descend(&(SumSearch){flows, write, &has_failed, .scope = NULL},
                        (OpenTerm){write->value, NULL}, op);
            if (has_failed)
                PUSH(context_of(flows->activity), failed, write);
        }
    return failed;
}

// Each round cuts at least one value, and a write of a closed value cannot fail. What a write's own
// cell held is cut last, as the write may then be a plain sum.
void follow_sums(BlockFlows *flows) {
    const Program *program = flows->activity->program;
    for (;;) {
        flows->open = (BitSet){0};
        flows->contributions =
            NEW_ARRAY(context_of(flows->activity), Contribution *, program->ops.count);
        find_open(flows, program->entry->body);
        CellWriteList failed = follow_writes(flows, program->entry->body);
        if (!failed.count)
            return;
        bool has_cut = false;
        for (int is_last_resort = 0; !has_cut && is_last_resort < 2; is_last_resort++)
            FOR_EACH (const CellWrite *const, write, failed)
                has_cut |= cut_sources(flows, (*write)->value,
                                       is_last_resort ? NULL : (*write)->pointer, &(BitSet){0});
    }
}
