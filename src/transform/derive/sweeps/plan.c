// plan.c: weighs keeping a value against computing it again, as one minimum cut.
//
// Each value is two nodes, joined by an edge that costs what keeping it does. A value whose first
// node is on the sink's side is computed again: that cuts its edge from the source, and draws its
// operands over too. A load of memory that has changed also draws over a node that costs what
// undoing the stores does. What the reverse sweep uses is tied to the sink.
#include "transform/derive/sweeps/plan.h"

#include "analysis/cost.h"
#include "analysis/loops/polynomial.h"
#include "support/hash.h"
#include "support/min_cut.h"
#include "transform/derive/sweeps/final_stores.h"
#include "transform/derive/sweeps/searches.h"
#include "transform/derive/sweeps/staging.h"

#include <math.h>

#define HEAVIEST_WEIGHT (INT64_C(1) << 36)

typedef struct {
    Value *value;
    SweptRegion *swept;
    int node;          // And node + 1, which is on the sink's side if the value is needed.
    int last_position; // The index of the last source op whose adjoint may want it.
    bool is_used;      // By the reverse sweep itself.
    bool is_settled;
    Reload reload;
    const Reuse *reuse;
    UT_hash_handle hh;
} Candidate;

// The undoing of one store, or of the stores to one object.
typedef struct {
    int node;
    int first_position; // Of an object: the stores are those from this index on.
    bool is_chosen;
} Undoing;

typedef struct {
    const Sweep *sweep;
    Context *scratch;
    Changes *changes; // Null unless a load is among the candidates.
    Network *network;
    Candidate *candidates;
    BitSet undone_objects;
    PointerMap *objects, *stores; // To the Undoing of each.
    BitSet kept_side;
    Plan plan;
} Planner;

SweptRegion *region_hiding(const Sweep *sweep, const Value *value) {
    const Scope *scope = sweep->scope;
    const Region *region = ir_region_of(value);
    SweptRegion *root = scope->regions.items[0];
    if (region == root->forward) {
        bool is_forward = value->kind == VALUE_ARGUMENT || value->op->origin;
        return scope->record && is_forward ? root : NULL;
    }
    if (!region || !region->owner || !region->last->origin)
        return NULL;
    SweptRegion *swept = step_of(sweep, region->last->origin)->swept;
    return swept && swept->scope == scope && swept->forward == region ? swept : NULL;
}

SweptRegion *home_of(SweptRegion *swept) {
    while (swept->parent && !op_is_loop(swept->forward->owner))
        swept = swept->parent;
    return swept->search ? swept->search->home : swept;
}

Op *next_in_reverse_sweep(const Sweep *sweep, Op *op) {
    if (op->code == OP_ANCHOR)
        step_of(sweep, op->origin->parent->last)->swept->anchor = op;
    return op_next_nested(op, sweep->scope->turn->parent);
}

// ---- Gathering ----

// C has no pointer that can hold such an address.
static bool is_in_packed_record(const Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || !(op->code == OP_FIELD || op->code == OP_INDEX ||
                 (op->code == OP_CONVERT && decays_array(op))))
        return false;
    return (op->field && op->field->record->packing) || is_in_packed_record(op_operand(op, 0));
}

static bool may_be_repeated(const Planner *planner, const Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || (planner->sweep->logic->level == OPTIMIZE_PLAIN && !is_in_packed_record(value)))
        return false;
    if (is_decided_once(planner->sweep, op))
        return false;
    return op_is_pure(op) || (op_is_load(op) && !(op->flags & OP_VOLATILE) && op->origin &&
                              op->origin->code == op->code);
}

static Candidate *find_candidate(const Planner *planner, const Value *value) {
    Candidate *candidate = NULL;
    HASH_FIND_PTR(planner->candidates, &value, candidate);
    return candidate;
}

static Candidate *consider(Planner *planner, Value *value) {
    Context *context = planner->scratch;
    SweptRegion *swept = region_hiding(planner->sweep, value);
    if (!swept || (loop_of_counter(value) && !swept->search))
        return NULL;
    Candidate *candidate = find_candidate(planner, value);
    if (candidate)
        return candidate;
    candidate = NEW(context, Candidate);
    *candidate = (Candidate){.value = value,
                             .swept = swept,
                             .node = network_add_node(planner->network),
                             .last_position = swept->anchor->origin->last_index};
    network_add_node(planner->network);
    HASH_ADD_PTR(planner->candidates, value, candidate);
    for (int i = 0; may_be_repeated(planner, value) && i < value->op->operands.count; i++)
        consider(planner, op_operand(value->op, i));
    return candidate;
}

static Value *forward_address(const Planner *planner, const Op *store) {
    return op_operand(step_of(planner->sweep, store)->forward, 0);
}

// The sweep runs backward, so each value is first met at the last position that wants it.
static void gather_candidates(Planner *planner) {
    const Sweep *sweep = planner->sweep;
    for (Op *op = sweep->scope->turn; op;) {
        Op *next = next_in_reverse_sweep(sweep, op);
        if (op->code == OP_ANCHOR && way_to_undo(sweep, op->origin) != UNDO_NEVER)
            consider(planner, forward_address(planner, op->origin));
        for (int i = 0; i < op->operands.count; i++) {
            Candidate *candidate = consider(planner, op_operand(op, i));
            if (candidate)
                candidate->is_used = true;
        }
        op = next;
    }
}

// ---- Weighing ----

// How often a region runs for one run of the scope, roughly. A long loop counts as a usual one, and
// a branch as always taken. A fallback counts for little, as it seldom runs. A search counts as
// its outermost loop, as its hits are few.
static int64_t weight_of(const SweptRegion *swept) {
    int64_t weight = 1;
    for (; swept->parent && weight < HEAVIEST_WEIGHT; swept = swept->parent)
        if (op_is_loop(swept->forward->owner) && !op_is_fallback(swept->forward->owner) &&
            !(swept->search && swept->search == swept->parent->search))
            weight *= (int64_t)fmax(1, fmin(expected_runs(swept->forward->owner), USUAL_TRIPS));
    return weight;
}

// The cut takes whole numbers, so costs are in eighths of a cycle.
static int64_t cost_in(const SweptRegion *swept, double cycles) {
    return weight_of(swept) * (int64_t)ceil(8 * cycles);
}

// Outside loops a value is kept in a variable, for nothing. But a kernel has few registers, and it
// needs fewer atomics where it can see how addresses and bounds come about.
static int64_t cost_of_keeping(const Sweep *sweep, SweptRegion *swept, const Type *type) {
    const SweptRegion *home = home_of(swept);
    if (!home->parent && !home->scope->record)
        return !is_float(type) && is_kernel(sweep->activity->program->entry)
                   ? cost_in(swept, DIVISION_CYCLES)
                   : 0;
    return cost_in(home, taping_cycles(sweep->module, type));
}

static void require_value(const Planner *planner, const Value *value, int node) {
    const Candidate *candidate = find_candidate(planner, value);
    if (candidate)
        network_add_edge(planner->network, candidate->node + 1, node, UNCUTTABLE);
}

// Undoing a store takes a load and a store besides keeping the old value. To do it again as well
// takes a record of the address and the value.
static int64_t cost_of_undoing(const Sweep *sweep, const Op *store) {
    if (sweep->key.spares_tape)
        return UNCUTTABLE;
    SweptRegion *swept = step_of(sweep, store->parent->last)->swept;
    const Type *type = op_operand(store, 1)->type;
    double cycles = STORE_CYCLES;
    if (way_to_undo(sweep, store) == UNDO_FOR_A_TIME)
        cycles += taping_cycles(sweep->module, type) +
                  2 * taping_cycles(sweep->module, op_operand(store, 0)->type);
    return cost_of_keeping(sweep, swept, type) + cost_in(swept, cycles);
}

static void require_store_undone(Planner *planner, const Op *store, int node) {
    Undoing *undoing = pointer_map_find(planner->stores, store);
    if (!undoing) {
        undoing = NEW(planner->scratch, Undoing);
        undoing->node = network_add_node(planner->network);
        pointer_map_set(planner->scratch, &planner->stores, store, undoing);
        network_add_edge(planner->network, NETWORK_SOURCE, undoing->node,
                         cost_of_undoing(planner->sweep, store));
        require_value(planner, forward_address(planner, store), undoing->node);
    }
    network_add_edge(planner->network, undoing->node, node, UNCUTTABLE);
}

static const BitSet *objects_to_undo(const Planner *planner, const Candidate *load) {
    static const BitSet none = {0};
    return load->reload.stores.count
               ? &none
               : objects_of(planner->sweep, op_operand(load->value->op->origin, 0));
}

static Undoing *undoing_of_object(const Planner *planner, int object) {
    return pointer_map_find(planner->objects,
                            object_at(planner->sweep->activity->points_to, object));
}

static void require_undoing(Planner *planner, const Candidate *load) {
    FOR_EACH (Op *const, store, load->reload.stores)
        require_store_undone(planner, *store, load->node);
    FOR_EACH_BIT (object, objects_to_undo(planner, load)) {
        Undoing *undoing = undoing_of_object(planner, object);
        if (bitset_add(planner->scratch, &planner->undone_objects, object)) {
            undoing = NEW(planner->scratch, Undoing);
            *undoing = (Undoing){network_add_node(planner->network), load->reload.since, false};
            pointer_map_set(planner->scratch, &planner->objects,
                            object_at(planner->sweep->activity->points_to, object), undoing);
        }
        if (load->reload.since < undoing->first_position)
            undoing->first_position = load->reload.since;
        network_add_edge(planner->network, undoing->node, load->node, UNCUTTABLE);
    }
}

static void find_ways_back(const Planner *planner, Candidate *candidate) {
    const Value *value = candidate->value;
    bool is_repeatable = may_be_repeated(planner, value);
    candidate->reload.way = is_repeatable ? RELOAD_FREELY : RELOAD_NEVER;
    if (!is_repeatable || !op_is_load(value->op))
        return;
    candidate->reload = find_reload(planner->changes, value->op->origin, candidate->last_position);
    if (candidate->reload.way != RELOAD_FREELY && !home_of(candidate->swept)->search)
        candidate->reuse = find_reuse(planner->sweep, planner->changes, value);
}

static bool may_be_varied(const Sweep *sweep, const Value *value) {
    const Op *load = ir_defined_by(value, OP_LOAD) ? value->op->origin : NULL;
    return is_float(value->type) &&
           !(load && load->code == OP_LOAD && !is_varied(sweep->activity->graph, op_result(load)));
}

static int64_t cost_of_candidate(const Planner *planner, const Candidate *candidate) {
    enum { PROHIBITIVE_FACTOR = 10000 };
    int64_t cost = cost_of_keeping(planner->sweep, candidate->swept, candidate->value->type);
    if (planner->sweep->key.spares_tape && may_be_varied(planner->sweep, candidate->value))
        cost *= PROHIBITIVE_FACTOR;
    if (candidate->reuse)
        cost = (int64_t)((double)cost / candidate->reuse->times) +
               cost_in(candidate->swept, LOAD_CYCLES);
    return is_in_packed_record(candidate->value) ? UNCUTTABLE : cost;
}

// As `(i + 1) % n` does in a loop up to about n. Only the iterations at its ends will divide.
static bool wraps_subscript(const Op *op) {
    if (op->code != OP_REM)
        return false;
    Polynomial period = polynomial_of(op_operand(op, 1));
    for (const Op *loop = op_enclosing(op); loop; loop = op_enclosing(loop))
        if (loop->code == OP_FOR && !ir_is_constant(op_operand(op, 1)) &&
            differ_by_constant(polynomial_of(op_operand(loop, 1)), period, &(int64_t){0}))
            return true;
    return false;
}

static void weigh_candidate(Planner *planner, Candidate *candidate) {
    Network *network = planner->network;
    const Value *value = candidate->value;
    int node = candidate->node;
    find_ways_back(planner, candidate);
    network_add_edge(network, node, node + 1, cost_of_candidate(planner, candidate));
    if (candidate->is_used)
        network_add_edge(network, node + 1, NETWORK_SINK, UNCUTTABLE);
    if (candidate->reload.way == RELOAD_NEVER) {
        network_add_edge(network, NETWORK_SOURCE, node, UNCUTTABLE);
        return;
    }
    network_add_edge(network, NETWORK_SOURCE, node,
                     cost_in(candidate->swept,
                             wraps_subscript(value->op) ? INTEGER_CYCLES : op_cycles(value->op)));
    for (int i = 0; i < value->op->operands.count; i++)
        require_value(planner, op_operand(value->op, i), node);
    if (candidate->reload.way == RELOAD_AFTER_UNDOING)
        require_undoing(planner, candidate);
}

static void weigh_object(Planner *planner, int object) {
    const Undoing *undoing = undoing_of_object(planner, object);
    OpList stores = stores_to_undo(planner->changes, object);
    FOR_EACH (Op *const, store, stores)
        if ((*store)->index >= undoing->first_position)
            require_store_undone(planner, *store, undoing->node);
}

// ---- Reading the cut ----

static void settle(Planner *planner, const Value *value);

static void choose_store(Planner *planner, Op *store) {
    Undoing *undoing = pointer_map_find(planner->stores, store);
    if (undoing->is_chosen)
        return;
    undoing->is_chosen = true;
    PUSH(planner->sweep->context, planner->plan.undone, store);
    settle(planner, forward_address(planner, store));
}

static void choose_undoing(Planner *planner, const Candidate *load) {
    FOR_EACH (Op *const, store, load->reload.stores)
        choose_store(planner, *store);
    FOR_EACH_BIT (object, objects_to_undo(planner, load)) {
        Undoing *undoing = undoing_of_object(planner, object);
        OpList stores = undoing->is_chosen ? (OpList){0} : stores_to_undo(planner->changes, object);
        undoing->is_chosen = true;
        FOR_EACH (Op *const, store, stores)
            if ((*store)->index >= undoing->first_position)
                choose_store(planner, *store);
    }
}

static void settle(Planner *planner, const Value *value) {
    Candidate *candidate = find_candidate(planner, value);
    if (!candidate || candidate->is_settled)
        return;
    candidate->is_settled = true;
    Context *context = planner->sweep->context;
    if (bitset_has(&planner->kept_side, candidate->node)) {
        if (candidate->reuse)
            PUSH(context, planner->plan.reused, ((ReusedLoad){candidate->value, candidate->reuse}));
        else
            PUSH(context, planner->plan.kept, candidate->value);
        return;
    }
    for (int i = 0; i < value->op->operands.count; i++)
        settle(planner, op_operand(value->op, i));
    if (candidate->reload.way == RELOAD_AFTER_UNDOING)
        choose_undoing(planner, candidate);
    if (candidate->reload.staging)
        use_staging(planner->sweep, candidate->reload.staging);
    if (candidate->reload.delays_outputs)
        put_off_final_stores(planner->sweep);
}

static bool has_load_to_weigh(const Planner *planner) {
    for (const Candidate *next = planner->candidates; next; next = next->hh.next)
        if (may_be_repeated(planner, next->value) && op_is_load(next->value->op))
            return true;
    return false;
}

Plan plan_scope(const Sweep *sweep) {
    Context *scratch = scratch_open(sweep->context);
    Planner planner = {.sweep = sweep, .scratch = scratch, .network = network_new(scratch)};
    gather_candidates(&planner);
    if (has_load_to_weigh(&planner))
        planner.changes = find_changes(sweep, scratch);
    for (Candidate *next = planner.candidates; next; next = next->hh.next)
        weigh_candidate(&planner, next);
    FOR_EACH_BIT (object, &planner.undone_objects)
        weigh_object(&planner, object);
    planner.kept_side = network_source_side(planner.network);
    for (const Candidate *next = planner.candidates; next; next = next->hh.next)
        if (next->is_used)
            settle(&planner, next->value);
    scratch_close(scratch);
    return planner.plan;
}
