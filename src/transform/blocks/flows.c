// flows.c: follows each write of an output back to its contributions.
#include "transform/blocks/flows.h"

#include "analysis/loops/polynomial.h"
#include "analysis/memory/alias.h"
#include "analysis/slice.h"
#include "transform/derive/rules.h"

static void give_up(BlockFlows *flows, const char *obstacle) {
    if (!flows->obstacle)
        flows->obstacle = obstacle;
}

// ---- Sides ----

static bool goes_through_member(const Value *pointer, const BlockSide *side) {
    int64_t offset = 0;
    for (; pointer->kind == VALUE_RESULT && op_moves_pointer(pointer->op);
         pointer = op_operand(pointer->op, 0))
        if (pointer->op->field == side->field &&
            polynomial_as_constant(address_of(pointer).offset, &offset) && offset == side->offset)
            return true;
    return false;
}

static bool leads_into(const PointsTo *points_to, const Value *pointer, const BlockSide *side) {
    const BitSet *objects = pointees(points_to, pointer);
    if (side->object < 0 || bitset_next(objects, 0) != side->object ||
        bitset_next(objects, side->object + 1) >= 0)
        return false;
    return (side->start || points_to_start(points_to, address_of(pointer).base)) &&
           (!side->field || goes_through_member(pointer, side));
}

const BlockSide *side_at(const BlockFlows *flows, const Value *value) {
    FOR_EACH (const BlockSide, side, flows->problem->sides)
        if (is_pointer(value->type) ? leads_into(flows->activity->points_to, value, side)
                                    : value == side->start)
            return side;
    return NULL;
}

static BitSet side_objects(const BlockFlows *flows, bool are_outputs) {
    BitSet objects = {0};
    FOR_EACH (const BlockSide, side, flows->problem->sides)
        if (side->is_output == are_outputs && side->object >= 0)
            bitset_add(context_of(flows->activity), &objects, side->object);
    return objects;
}

// ---- Writes ----

static void add_write(BlockFlows *flows, const Op *op, const BlockSide *side, WriteKind kind) {
    OutputWrite *write = NEW(context_of(flows->activity), OutputWrite);
    *write = (OutputWrite){op, side, kind, .number = flows->write_count++};
    flows->writes[op->index] = write;
}

static bool writes_constants(const Activity *activity, const Op *op) {
    return op->code == OP_FILL ||
           (op->code == OP_COPY &&
            !has_varied_floats(activity->graph, pointees(activity->points_to, op_operand(op, 1))));
}

static void classify_write(BlockFlows *flows, const Op *op) {
    const Value *pointer = op_written_pointer(op);
    const BlockSide *side = pointer ? side_at(flows, pointer) : NULL;
    if (side && writes_constants(flows->activity, op))
        add_write(flows, op, side, WRITE_CLEARS_RANGE);
    else if (side && op_is_scalar_access(op) && pointer->type->element == side->scalar)
        add_write(flows, op, side, op->code == OP_STORE ? WRITE_REPLACES : WRITE_ADDS);
    else
        give_up(flows, "an output is written by a call or a copy, or through a pointer that may "
                       "lead elsewhere");
}

static void find_writes(BlockFlows *flows, const Region *body) {
    BitSet inputs = side_objects(flows, false), outputs = side_objects(flows, true);
    if (bitset_intersects(&entry_effects(flows->activity)->writes, &inputs))
        give_up(flows, "an input is overwritten");
    FOR_EACH_NESTED_OP (op, body)
        if (!op->region_count && op->code != OP_YIELD &&
            bitset_intersects(&effects_of(flows->activity->effects, op)->writes, &outputs))
            classify_write(flows, op);
    FOR_EACH (const BlockSide, side, flows->problem->sides)
        if (side->is_result)
            add_write(flows, body->last, side, WRITE_ADDS);
}

static const Value *written_value(const OutputWrite *write) {
    if (write->kind == WRITE_CLEARS_RANGE)
        return NULL;
    return op_operand(write->op, write->op->code != OP_YIELD);
}

// ---- The values that matter ----

static void require(BlockFlows *flows, ValueList *waiting, const Value *value) {
    Context *context = context_of(flows->activity);
    if (value && !ir_is_constant(value) && is_active(flows->activity, value) &&
        bitset_add(context, &flows->needed, value->index))
        PUSH(context, *waiting, (Value *)value);
}

static void require_sources(BlockFlows *flows, ValueList *waiting, const Value *value) {
    const Op *op = ir_defining_op(value);
    Value *choices[2];
    if (!is_float(value->type)) {
        give_up(flows, "a derivative passes through an integer");
    } else if (ir_choices(value, choices)) {
        require(flows, waiting, choices[0]);
        require(flows, waiting, choices[1]);
    } else if (!op || op->code == OP_LOAD) {
        const BlockSide *side = side_at(flows, op ? op_operand(op, 0) : value);
        if (!side || side->scalar != value->type)
            give_up(flows, "derivatives pass through an array that is no input or output");
    } else if (op_class(op) <= CLASS_COMPLEX && op->code != OP_BITCAST) {
        for (int i = 0; i < op->operands.count; i++)
            if (has_partial(op, i))
                require(flows, waiting, op_operand(op, i));
    } else {
        give_up(flows, "derivatives pass through a call that cannot be inlined");
    }
}

static void find_needed(BlockFlows *flows, const Region *body) {
    ValueList waiting = {0};
    FOR_EACH_NESTED_OP (op, body)
        if (flows->writes[op->index])
            require(flows, &waiting, written_value(flows->writes[op->index]));
    while (waiting.count)
        require_sources(flows, &waiting, POP(waiting));
}

static bool is_open(const BlockFlows *flows, const Value *value) {
    return value_set_has(&flows->open, value);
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
        if (region->owner && value_set_has(&flows->needed, *argument))
            bitset_add(context, &flows->open, (*argument)->index);
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            find_open(flows, op->regions[i]);
        FOR_EACH (Value *const, result, op->results)
            if (value_set_has(&flows->needed, *result) &&
                gives_open_value(flows, op, (*result)->position))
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
    OutputWrite *write;
    BitSet visited;
    const Op *scope;      // The branch or loop that is being searched, or null.
    OpenTermList outside; // What has been reached from before it.
} Descent;

static const char not_a_sum[] = "a value that a loop carries, or that an output held, is not "
                                "just added to";

bool is_at_hand(const Value *value, const Op *op) {
    const Op *beside = ir_is_constant(value) ? NULL : op_ancestor_in(op, ir_region_of(value));
    return ir_is_constant(value) ||
           (beside && (value->kind == VALUE_ARGUMENT || value->op->index < beside->index));
}

static bool is_repeatable(const Activity *activity, const Op *op) {
    if (op->code != OP_LOAD)
        return op_is_pure(op) && !op_may_trap(op);
    return !op->flags && !op_enclosing(op) &&
           !may_point_into(activity->points_to, op_operand(op, 0),
                           &entry_effects(activity)->writes);
}

static bool can_have_early(const Activity *activity, const Value *value, const Op *op, int depth) {
    if (is_at_hand(value, op))
        return true;
    if (depth == 0 || value->kind != VALUE_RESULT || !is_repeatable(activity, value->op))
        return false;
    for (int i = 0; i < value->op->operands.count; i++)
        if (!can_have_early(activity, op_operand(value->op, i), op, depth - 1))
            return false;
    return true;
}

static void contribute(Descent *descent, OpenTerm term, const Op *user) {
    enum { DEEPEST_FACTOR = 6 };
    BlockFlows *flows = descent->flows;
    for (const Scaling *step = term.scaling; step; step = step->next)
        if ((step->op->code == OP_MUL || step->op->code == OP_DIV) &&
            !can_have_early(flows->activity, op_operand(step->op, 1 - step->operand), user,
                            DEEPEST_FACTOR))
            give_up(flows, "a sum is scaled by what is only known later");
    Contribution *contribution = NEW(context_of(flows->activity), Contribution);
    *contribution = (Contribution){term.value, term.scaling, descent->write,
                                   .next = flows->contributions[user->index]};
    flows->contributions[user->index] = contribution;
    descent->write->has_contributions = true;
    descent->write->takes_earlier_sum |= !op_ancestor_in(user, descent->write->op->parent);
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
static bool is_unchanged_since(const Descent *descent, const Op *access) {
    const Op *store = descent->write->op;
    if (!is_same_address(op_operand(access, 0), op_operand(store, 0)) ||
        access->index >= store->index || !op_ancestor_in(store, access->parent) ||
        op_innermost_loop(access) != op_innermost_loop(store))
        return false;
    Aliases aliases = {.context = context_of(descent->flows->activity)};
    Place cell = place_at(op_operand(store, 0));
    for (int i = access->index + 1; i < store->index; i++) {
        const OutputWrite *other = descent->flows->writes[i];
        if (!other || other->side != descent->write->side || are_in_opposite_arms(other->op, store))
            continue;
        MemoryEffect effect = memory_effect(other->op);
        if (effect_may_overwrite(&aliases, &effect, &cell))
            return false;
    }
    return true;
}

// Whether the value is what the cell holds, as it was loaded from there or has been stored there.
static bool is_old_contents(const Descent *descent, const Value *value) {
    if (descent->write->kind != WRITE_REPLACES)
        return false;
    FOR_EACH_USE (use, value)
        if (use->user->code == OP_STORE && is_unchanged_since(descent, use->user))
            return true;
    return ir_defined_by(value, OP_LOAD) && is_unchanged_since(descent, value->op);
}

static void descend(Descent *descent, OpenTerm term, const Op *user);

static OpenTermList descend_region(Descent *descent, const Region *region, int position,
                                   const Scaling *scaling) {
    Descent inner = {descent->flows, descent->write, descent->visited, .scope = region->owner};
    descend(&inner, (OpenTerm){op_operand(region->last, position), scaling}, region->last);
    descent->visited = inner.visited;
    return inner.outside;
}

static bool has_term(OpenTermList terms, OpenTerm wanted) {
    FOR_EACH (const OpenTerm, term, terms)
        if (term->value == wanted.value && term->scaling == wanted.scaling)
            return true;
    return false;
}

// What was summed before the branch has to come out of either arm alike.
static void descend_branch(Descent *descent, const Op *branch, OpenTerm term) {
    int position = term.value->position;
    OpenTermList first = descend_region(descent, branch->regions[0], position, term.scaling);
    OpenTermList second = descend_region(descent, branch->regions[1], position, term.scaling);
    if (first.count != second.count)
        give_up(descent->flows, not_a_sum);
    FOR_EACH (const OpenTerm, each, first) {
        if (!has_term(second, *each))
            give_up(descent->flows, not_a_sum);
        descend(descent, *each, branch);
    }
}

static void descend_loop(Descent *descent, const Op *loop, OpenTerm term) {
    Carried carried = loop_carried(loop, term.value->position);
    OpenTermList before =
        descend_region(descent, loop->regions[0], term.value->position, term.scaling);
    if (before.count != 1 || !has_term(before, (OpenTerm){carried.argument, term.scaling}))
        give_up(descent->flows, not_a_sum);
    descend(descent, (OpenTerm){carried.initial, term.scaling}, loop);
}

static void descend_arithmetic(Descent *descent, const Op *op, OpenTerm term) {
    const BitSet *needed = &descent->flows->needed;
    bool is_sum = op->code == OP_ADD || op->code == OP_SUM || op->code == OP_CONVERT;
    for (int i = 0; i < op->operands.count; i++) {
        if (!value_set_has(needed, op_operand(op, i)))
            continue;
        bool is_scaled = (op->code == OP_MUL || (op->code == OP_DIV && i == 0)) &&
                         !value_set_has(needed, op_operand(op, 1 - i));
        const Scaling *scaling = term.scaling;
        if (is_scaled || op->code == OP_NEG || (op->code == OP_SUB && i == 1)) {
            Scaling *step = NEW(context_of(descent->flows->activity), Scaling);
            *step = (Scaling){op, i, term.scaling};
            scaling = step;
        } else if (!is_sum && op->code != OP_SUB) {
            give_up(descent->flows, not_a_sum);
        }
        descend(descent, (OpenTerm){op_operand(op, i), scaling}, op);
    }
}

static void descend(Descent *descent, OpenTerm term, const Op *user) {
    BlockFlows *flows = descent->flows;
    Context *context = context_of(flows->activity);
    const Op *op = term.value->kind == VALUE_RESULT ? term.value->op : NULL;
    const Op *write = descent->write->op;
    if (flows->obstacle || !value_set_has(&flows->needed, term.value))
        return;
    if (!is_open(flows, term.value))
        contribute(descent, term, user);
    else if (descent->scope && !(op && ir_is_defined_within(term.value, descent->scope)))
        PUSH(context, descent->outside, term);
    else if (!descent->scope && !term.scaling && is_old_contents(descent, term.value))
        descent->write->kind = WRITE_ADDS;
    // In a loop, the write has to follow each time that the sum is made.
    else if (!op || op->code == OP_LOAD ||
             !bitset_add(context, &descent->visited, term.value->index) ||
             (!descent->scope && op->parent != write->parent && op_innermost_loop(write)))
        give_up(flows, not_a_sum);
    else if (op->code == OP_IF)
        descend_branch(descent, op, term);
    else if (op_is_loop(op))
        descend_loop(descent, op, term);
    else
        descend_arithmetic(descent, op, term);
}

// ---- The whole ----

static bool is_decided_by_inputs(const Activity *activity, const Op *branch) {
    ValueList slice = slice_of(context_of(activity), op_operand(branch, 0), SLICE_CONTROL);
    FOR_EACH (Value *const, value, slice)
        if ((*value)->op && (*value)->op->operands.count &&
            is_float(op_operand((*value)->op, 0)->type) &&
            has_varied_operand(activity->graph, (*value)->op))
            return true;
    return false;
}

// The keys would then change from call to call, and each change has all the slots looked up again.
static bool replaces_on_some_inputs(const Activity *activity, const OutputWrite *write) {
    for (const Op *op = op_enclosing(write->op); op && write->kind != WRITE_ADDS;
         op = op_enclosing(op))
        if (op->code == OP_IF && op_innermost_loop(op) && is_decided_by_inputs(activity, op))
            return true;
    return false;
}

static void follow_write(BlockFlows *flows, OutputWrite *write) {
    if (written_value(write))
        descend(&(Descent){flows, write, .scope = NULL}, (OpenTerm){written_value(write), NULL},
                write->op);
    if (replaces_on_some_inputs(flows->activity, write))
        give_up(flows, "the inputs decide whether an output is overwritten");
}

BlockFlows find_flows(const BlockProblem *problem) {
    const Activity *activity = problem->subject->activity;
    const Region *body = activity->program->entry->body;
    int op_count = activity->program->ops.count;
    BlockFlows flows = {problem, activity,
                        .writes = NEW_ARRAY(context_of(activity), OutputWrite *, op_count),
                        .contributions = NEW_ARRAY(context_of(activity), Contribution *, op_count)};
    find_writes(&flows, body);
    find_needed(&flows, body);
    if (flows.obstacle)
        return flows;
    find_open(&flows, body);
    FOR_EACH_NESTED_OP (op, body)
        if (flows.writes[op->index])
            follow_write(&flows, flows.writes[op->index]);
    return flows;
}
