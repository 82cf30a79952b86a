// patches.c: finds how to reach an access's cells again, by repeating the loops and tests around
// it.
//
//     for k: for j < k: for i < n: a[k][i] -= ...    =>    for k: if (0 < k) for i < n: copy
//     a[k][i]
//
// A loop whose counter is not in the address is visited once, at the end where the loops within it
// are longest. Every address that is built is thus one that the loop itself uses.
#include "transform/derive/sweeps/segments/patches.h"

#include "analysis/loops/facts.h"
#include "analysis/numbers/numbers.h"
#include "transform/derive/sweeps/buffers.h"
#include "transform/derive/sweeps/extents.h"
#include "transform/derive/sweeps/segments/segments.h"

enum { DEEPEST = 12 };

// ---- What can be computed again ----

// Going back to a snapshot changes what any long loop of the scope writes.
static void find_writers(PatchFinder *finder) {
    const Sweep *sweep = finder->state->sweep;
    FOR_EACH_NESTED_OP (op, sweep->scope->source) {
        bool stores_float = op->code == OP_STORE && is_float(op_operand(op, 1)->type);
        if (op->region_count || op->code == OP_YIELD || stores_float ||
            bitset_is_empty(&effects_in(sweep, op)->clobbers))
            continue;
        bool counts = op->index > finder->state->loop->index;
        FOR_EACH (LongLoop *const, other, sweep->scope->long_loops)
            counts |=
                op->index > (*other)->source->index && op->index <= (*other)->source->last_index;
        if (counts)
            PUSH(sweep->context, finder->writers, op);
    }
}

// Those of the writers that may change what the load reads.
static OpList writers_of(PatchFinder *finder, const Op *load) {
    const Sweep *sweep = finder->state->sweep;
    Place place = place_at(op_operand(load, 0));
    OpList writers = {0};
    FOR_EACH (Op *const, op, finder->writers) {
        if (!bitset_intersects(objects_of(sweep, op_operand(load, 0)),
                               &effects_in(sweep, *op)->clobbers))
            continue;
        MemoryEffect effect = memory_effect(*op);
        if (effect_may_write(&finder->aliases, &effect, &place))
            PUSH(sweep->context, writers, *op);
    }
    return writers;
}

static bool is_settled(PatchFinder *finder, const Op *load) {
    const Sweep *sweep = finder->state->sweep;
    FOR_EACH_BIT (object, objects_of(sweep, op_operand(load, 0)))
        if (sweep->activity->views->objects[object].is_reinterpreted)
            return false;
    return op_is_plain(load) && !writers_of(finder, load).count;
}

static bool can_repeat(PatchFinder *finder, const Patch *patch, const Value *value, int depth) {
    if (!ir_is_defined_within(value, patch->loop) || loop_of_counter(value) ||
        value == patch->swapped)
        return true;
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || depth == 0 || is_float(value->type) ||
        !(op_is_pure(op) || (op->code == OP_LOAD && is_settled(finder, op))))
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (is_float(op_operand(op, i)->type) ||
            !can_repeat(finder, patch, op_operand(op, i), depth - 1))
            return false;
    return true;
}

// For a value that can be repeated.
static bool mentions(const Op *loop, const Value *value, const Value *part) {
    if (!value || value == part || value->kind != VALUE_RESULT ||
        !ir_is_defined_within(value, loop))
        return value && value == part;
    for (int i = 0; i < value->op->operands.count; i++)
        if (mentions(loop, op_operand(value->op, i), part))
            return true;
    return false;
}

static int control_count(const Op *op) { return op->code == OP_FOR ? 2 : 1; }

// ---- Swapped pointers ----

// If each step stores in the load's cell what it has loaded from another, gives that other load.
static const Op *source_of_swap(PatchFinder *finder, const Op *load) {
    const Op *loop = finder->state->loop;
    OpList writers = writers_of(finder, load);
    const Op *store =
        writers.count == 1 && writers.items[0]->code == OP_STORE ? writers.items[0] : NULL;
    if (!store || (store->parent != loop->regions[0] && store->parent != finder->entered_arm) ||
        !ir_is_spelled_alike(op_operand(store, 0), op_operand(load, 0)))
        return NULL;
    const Op *source = ir_defined_by(op_operand(store, 1), OP_LOAD);
    Patch bare = {.loop = loop};
    return source && source->parent == store->parent &&
                   can_repeat(finder, &bare, op_operand(source, 0), DEEPEST) &&
                   !(loop->code == OP_FOR &&
                     mentions(loop, op_operand(source, 0), loop_counter(loop)))
               ? source
               : NULL;
}

// As with `t = s->u; s->u = s->v; s->v = t`: a load of each cell, from before the step changes it.
static ValueList members_swapped_with(PatchFinder *finder, const Op *load) {
    enum { LONGEST_CYCLE = 4 };
    ValueList cycle = {0};
    for (const Op *next = source_of_swap(finder, load); next && cycle.count < LONGEST_CYCLE;
         next = source_of_swap(finder, next)) {
        OpList writers = writers_of(finder, next);
        if (!writers.count || writers.items[0]->index < next->index)
            break;
        PUSH(finder->state->sweep->context, cycle, op_result(next));
        if (ir_is_spelled_alike(op_operand(next, 0), op_operand(load, 0)))
            return cycle;
    }
    return (ValueList){0};
}

// The buffers that the pointer leads to in turn, or none if the loop does not swap it.
static ValueList buffers_of(PatchFinder *finder, const Value *base) {
    const Op *loop = finder->state->loop;
    if (ir_defined_by(base, OP_LOAD) && ir_is_defined_within(base, loop))
        return members_swapped_with(finder, base->op);
    if (base->kind != VALUE_ARGUMENT || base->region != loop->regions[0])
        return (ValueList){0};
    return swap_cycle(finder->state->sweep->context, loop,
                      base->position - loop_first_argument(loop));
}

// ---- Loops that test first ----

// Whether a second copy of the op does nothing, and gives the same bits.
static bool only_looks(const Op *outer) {
    FOR_EACH_OP_FROM (op, outer)
        if (!(op->code == OP_IF || op->code == OP_YIELD ||
              (op->code == OP_LOAD && op_is_plain(op)) ||
              (op_is_pure(op) && (!op_rounds(op) || op->code == OP_SQRT))))
            return false;
    return true;
}

static Value *repeat_first_test(const Sweep *sweep, Builder *b, const Op *loop, const Op *branch) {
    ValueMap map = {.context = sweep->context};
    for (int i = 0; i < loop->results.count; i++)
        value_map_set(&map, loop_carried(loop, i).argument,
                      primal_of(sweep, loop_carried(loop, i).initial));
    for (const Op *op = loop->regions[0]->first; op != branch->regions[0]->first;
         op = op_next_nested(op, loop->regions[0]))
        FOR_EACH (Use *const, use, op->operands)
            if (!ir_is_defined_within((*use)->value, loop))
                value_map_set(&map, (*use)->value, primal_of(sweep, (*use)->value));
    for (const Op *op = loop->regions[0]->first; op != branch; op = op->next) {
        const Op *copy = clone_op(b, op, &map);
        FOR_EACH_OP_FROM (inner, copy)
            inner->origin = NULL;
    }
    return value_map_get(&map, op_operand(branch, 0));
}

// The body of a `while` is an arm, which no step takes unless the first does.
static void find_entered_arm(PatchFinder *finder, Builder *b) {
    const Op *loop = finder->state->loop, *branch = loop->regions[0]->first;
    while (branch->next && only_looks(branch))
        branch = branch->next;
    if (loop->code != OP_LOOP || branch->code != OP_IF)
        return;
    FactList facts = {0};
    add_fact(finder->state->sweep->context, &facts, loop_condition(loop), true);
    FOR_EACH (const Fact, fact, facts) {
        if (fact->condition != op_operand(branch, 0))
            continue;
        Value *test = repeat_first_test(finder->state->sweep, b, loop, branch);
        finder->entered_arm = branch->regions[!fact->truth];
        finder->is_entered = fact->truth ? test : ir_unary(b, OP_NOT, test);
    }
}

// ---- Which iterations to visit ----

// By how much a bound rises with the counter. Fails unless that is a constant.
static bool find_slope(const Op *loop, const Value *bound, const Value *counter, int64_t *slope) {
    Polynomial rest;
    if (!polynomial_as_constant(polynomial_split(exact_polynomial_of(bound), counter, &rest),
                                slope))
        return false;
    FOR_EACH_FACTOR (factor, rest)
        if (mentions(loop, *factor, counter))
            return false;
    return true;
}

// Sets `*matters` unless all iterations reach the same cells.
static Visit choose_visit(const Patch *patch, const Op *loop, bool *matters) {
    const Value *counter = loop_counter(loop);
    *matters = true;
    if (mentions(patch->loop, patch->address, counter) ||
        mentions(patch->loop, patch->bytes, counter))
        return VISIT_ALL;
    bool grows = false, shrinks = false;
    FOR_EACH (const Enclosure, enclosure, patch->enclosures) {
        const Op *inner = enclosure->region->owner;
        for (int end = 0; end < control_count(inner); end++) {
            int64_t slope = 0;
            if (mentions(patch->loop, op_operand(inner, end), counter) &&
                (inner->code != OP_FOR ||
                 !find_slope(patch->loop, op_operand(inner, end), counter, &slope)))
                return VISIT_ALL;
            grows |= end ? slope > 0 : slope < 0;
            shrinks |= end ? slope < 0 : slope > 0;
        }
    }
    *matters = grows || shrinks;
    if (!grows)
        return VISIT_FIRST;
    return shrinks ? VISIT_ALL : VISIT_LAST;
}

// Whether the address is used whichever way the branch goes.
static bool is_used_beside(const Patch *patch, const Op *branch) {
    FOR_EACH_OP (op, branch->parent)
        if (op_is_scalar_access(op) && op_operand(op, 0) == patch->address)
            return !patch->bytes;
    return false;
}

// A LOOP runs at least once, and no address that can be repeated depends on it.
static bool add_enclosure(PatchFinder *finder, Patch *patch, const Region *region) {
    const Op *owner = region->owner;
    if (region == finder->entered_arm)
        patch->is_entered = finder->is_entered;
    if (owner->code == OP_LOOP || region == finder->entered_arm ||
        (owner->code == OP_IF && is_used_beside(patch, owner)))
        return true;
    for (int i = 0; i < control_count(owner); i++)
        if (!can_repeat(finder, patch, op_operand(owner, i), DEEPEST) ||
            mentions(patch->loop, op_operand(owner, i), patch->swapped))
            return false;
    bool matters = false;
    Enclosure enclosure = {region,
                           owner->code == OP_FOR ? choose_visit(patch, owner, &matters) : 0};
    PUSH(finder->state->sweep->context, patch->enclosures, enclosure);
    if (owner == patch->loop) {
        patch->varies = matters;
        patch->moves = mentions(owner, patch->address, loop_counter(owner));
    }
    return true;
}

// ---- Finding ----

static const Type *element_behind(const Sweep *sweep, const OpAccess *access, int object) {
    const Type *element =
        access->is_scalar ? access->pointer->type->element : sole_element(sweep, object);
    FOR_EACH_BIT (other, objects_of(sweep, access->pointer))
        if (!access->is_scalar && sole_element(sweep, other) != element)
            return NULL;
    return element && !is_pointer(element) && type_size(element) ? element->plain : NULL;
}

static bool add_patches_of(PatchFinder *finder, const Op *op, const OpAccess *access, int object,
                           PatchList *patches) {
    const Sweep *sweep = finder->state->sweep;
    const Op *loop = finder->state->loop;
    Value *base = (Value *)ir_before_moves(access->pointer);
    Patch patch = {loop, access->pointer, .element = element_behind(sweep, access, object)};
    patch.bytes = op_is_copy_or_fill(op) ? op_operand(op, op->operands.count - 1) : NULL;
    ValueList cycle = buffers_of(finder, base);
    patch.swapped = cycle.count ? base : NULL;
    if (!patch.element || !(op_is_scalar_access(op) || patch.bytes) ||
        !can_repeat(finder, &patch, patch.address, DEEPEST) ||
        (patch.bytes && !can_repeat(finder, &patch, patch.bytes, DEEPEST)))
        return false;
    for (; op != loop; op = op_enclosing(op))
        if (!add_enclosure(finder, &patch, op->parent))
            return false;
    if (!patch.swapped) {
        add_patch(sweep->context, patches, patch);
        return true;
    }
    FOR_EACH (Value *const, buffer, cycle) {
        patch.buffer = *buffer;
        if (loop->code == OP_FOR && base->kind == VALUE_ARGUMENT)
            patch.first_step = (int)(buffer - cycle.items);
        add_patch(sweep->context, patches, patch);
    }
    return !patch.varies;
}

PatchFinder new_patch_finder(const LoopState *state, Builder *b) {
    PatchFinder finder = {state, .aliases = {.context = state->sweep->context}};
    find_writers(&finder);
    find_entered_arm(&finder, b);
    return finder;
}

// What is only read has to be held if later code changes it. Unless that code names it, it may be
// in read-only memory.
bool find_patches(PatchFinder *finder, int object, PatchList *patches) {
    enum { MOST_PATCHES = 16 };
    const LoopState *state = finder->state;
    const Sweep *sweep = state->sweep;
    bool holds_reads = bitset_has(&state->later.clobbers, object);
    if ((sweep->activity->views->objects[object].cells & CELL_POINTER) ||
        (holds_reads && !bitset_has(&state->later.writes, object) &&
         !bitset_has(&state->effects.writes, object)))
        return false;
    FOR_EACH_NESTED_OP (op, state->loop->regions[0]) {
        const Effects *effects = effects_in(sweep, op);
        bool matters = bitset_has(&effects->writes, object) ||
                       (holds_reads && bitset_has(&effects->reads, object));
        if (op->region_count || op->code == OP_YIELD || op->code == OP_FORGET || !matters)
            continue;
        OpAccesses accesses = op_accesses(op);
        if (!accesses.count || patches->count > MOST_PATCHES)
            return false;
        FOR_EACH (const OpAccess, access, accesses)
            if (bitset_has(objects_of(sweep, access->pointer), object) &&
                (holds_reads || (access->action & MEMORY_WRITE)) &&
                !add_patches_of(finder, op, access, object, patches))
                return false;
    }
    return true;
}

// ---- Comparing ----

// `same` takes the counters and the swapped pointer of the first patch to those of the second.
static bool are_alike(const ValueMap *same, const Op *loop, const Value *x, const Value *y) {
    if (!x || !y || !ir_is_defined_within(x, loop) || !ir_is_defined_within(y, loop))
        return x == y;
    if (x->kind != VALUE_RESULT || y->kind != VALUE_RESULT || value_map_find(same, x))
        return value_map_find(same, x) == y;
    if (x->op->code != y->op->code || x->type != y->type || x->op->field != y->op->field)
        return false;
    for (int i = 0; i < x->op->operands.count; i++)
        if (!are_alike(same, loop, op_operand(x->op, i), op_operand(y->op, i)))
            return false;
    return true;
}

static bool match_enclosures(ValueMap *same, const Op *loop, Enclosure wide, Enclosure narrow) {
    const Op *first = wide.region->owner, *second = narrow.region->owner;
    if (first->code != second->code || (wide.visit != VISIT_ALL && wide.visit != narrow.visit) ||
        (wide.region == first->regions[0]) != (narrow.region == second->regions[0]))
        return false;
    for (int i = 0; i < control_count(first); i++)
        if (!are_alike(same, loop, op_operand(first, i), op_operand(second, i)))
            return false;
    if (first->code == OP_FOR)
        value_map_set(same, loop_counter(first), loop_counter(second));
    return true;
}

// The narrow one has the same loops and tests around the same address, and perhaps others too.
static bool covers(Context *context, const Patch *wide, const Patch *narrow) {
    ValueMap same = {.context = context};
    if (wide->buffer != narrow->buffer || wide->first_step > narrow->first_step ||
        (wide->is_entered && !narrow->is_entered))
        return false;
    if (wide->swapped)
        value_map_set(&same, wide->swapped, narrow->swapped);
    int next = wide->enclosures.count - 1;
    for (int i = narrow->enclosures.count - 1; i >= 0 && next >= 0; i--) {
        Enclosure own = wide->enclosures.items[next], other = narrow->enclosures.items[i];
        if (own.region->owner == wide->loop && !wide->varies)
            own.visit = other.visit;
        next -= match_enclosures(&same, wide->loop, own, other);
    }
    return next < 0 && are_alike(&same, wide->loop, wide->address, narrow->address) &&
           are_alike(&same, wide->loop, wide->bytes, narrow->bytes);
}

void add_patch(Context *context, PatchList *patches, Patch patch) {
    FOR_EACH (const Patch, other, *patches)
        if (covers(context, other, &patch))
            return;
    int kept = 0;
    FOR_EACH (const Patch, other, *patches)
        if (!covers(context, &patch, other))
            patches->items[kept++] = *other;
    patches->count = kept;
    PUSH(context, *patches, patch);
}
