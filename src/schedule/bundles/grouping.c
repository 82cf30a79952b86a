// grouping.c: decides which scalars go together. Any choice is correct; a poor one is only slow.
//
// A *seed* is the products at one place in the source that share a factor. From each bundle the
// search goes on to its operands and its users, and so keeps the same scalars in the same lanes.
// A matrix can be cut by rows or by columns, and whoever comes first decides. So a place that was
// unrolled into more products has its turn before one with fewer.
#include "schedule/bundles/bundle.h"

#include "analysis/loops/chain.h"
#include "analysis/loops/polynomial.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ScalarBundle *bundle;
    int urgency;
} Proposal;

// A product, and how many the loop has from its place in the source.
typedef struct {
    Op *op;
    int siblings;
    int order; // Among those.
} UnrolledProduct;

typedef struct {
    Bundling bundling;
    PointerMap *bundles;  // By their first scalar.
    PointerMap *products; // From an op to its UnrolledProduct.
    ARRAY(Proposal) proposals;
    int widest_seed;
} Grouper;

int lane_of_scalar(const ScalarBundle *bundle, const Value *scalar) {
    for (int lane = 0; lane < bundle->scalars.count; lane++)
        if (bundle->scalars.items[lane] == scalar)
            return lane;
    return -1;
}

bool is_uniform(const Scalars *scalars) {
    for (int lane = 1; lane < scalars->count; lane++)
        if (scalars->items[lane] != scalars->items[0])
            return false;
    return true;
}

static ScalarBundle *bundle_of(Grouper *grouper, const Scalars *scalars) {
    ScalarBundle *first = pointer_map_find(grouper->bundles, scalars->items[0]);
    for (ScalarBundle *known = first; known; known = known->next)
        if (known->scalars.count == scalars->count &&
            memcmp(known->scalars.items, scalars->items, scalars->count * sizeof(Value *)) == 0)
            return known;
    ScalarBundle *bundle = NEW(grouper->bundling.context, ScalarBundle);
    *bundle = (ScalarBundle){*scalars, .next = first};
    pointer_map_set(grouper->bundling.context, &grouper->bundles, scalars->items[0], bundle);
    return bundle;
}

// ---- What may be computed together ----

static bool is_product(const Op *op) {
    return op->code == OP_MUL || op->code == OP_DIV || op->code == OP_STRONG_MUL ||
           op->code == OP_STRONG_DIV;
}

static bool has_vector_form(const Op *op) {
    bool is_arithmetic = is_product(op) || is_addition(op) || op->code == OP_NEG ||
                         op->code == OP_SQRT || op->code == OP_FABS || op->code == OP_SELECT;
    return is_arithmetic && op_is_pure(op) && !(op->flags & OP_PINNED) &&
           is_float(op_result(op)->type) && is_vector_element(op_result(op)->type);
}

static int compare_places(const Op *x, const Op *y) {
    int keys[] = {x->location.line - y->location.line, x->location.column - y->location.column,
                  (int)x->code - (int)y->code, (int)x->flags - (int)y->flags};
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (keys[i])
            return keys[i];
    return 0;
}

static bool are_alike(const Op *x, const Op *y) {
    return x->parent == y->parent && compare_places(x, y) == 0 &&
           op_result(x)->type == op_result(y)->type &&
           (x->code != OP_SELECT || op_operand(x, 0) == op_operand(y, 0));
}

// The sum that the value ends up in as a term, or else the value.
static const Value *whole_sum(const Value *value) {
    while (ir_has_one_use(value)) {
        const Op *user = value->uses->user;
        if (!is_addition(user) && user->code != OP_NEG)
            break;
        value = op_result(user);
    }
    return value;
}

static bool goes_with(const Grouper *grouper, const Value *scalar, const Value *first) {
    const Op *op = ir_defining_op(scalar), *loop = grouper->bundling.loop;
    if (ir_is_constant(scalar) || scalar->kind != first->kind || scalar->type != first->type ||
        !is_float(scalar->type) || !is_vector_element(scalar->type) ||
        owner_of(&grouper->bundling, scalar))
        return false;
    if (scalar->kind == VALUE_ARGUMENT)
        return op == loop;
    if (op == loop || op_innermost_loop(op) != loop)
        return false;
    return op->code == OP_IF ? op == first->op : has_vector_form(op) && are_alike(op, first->op);
}

// The terms of one sum have to be added one after another.
static bool can_compute(const Grouper *grouper, const Scalars *scalars) {
    const Value *sums[LARGEST_BUNDLE];
    for (int lane = 0; lane < scalars->count; lane++) {
        const Value *scalar = scalars->items[lane];
        if (!goes_with(grouper, scalar, scalars->items[0]))
            return false;
        bool is_term = scalar->kind == VALUE_RESULT && scalar->op->code != OP_IF;
        sums[lane] = is_term ? whole_sum(scalar) : scalar;
        for (int other = 0; other < lane; other++)
            if (sums[other] == sums[lane])
                return false;
    }
    return true;
}

static void propose(Grouper *grouper, const Scalars *scalars) {
    if (scalars->count < SMALLEST_BUNDLE || !can_compute(grouper, scalars))
        return;
    const UnrolledProduct *product = pointer_map_find(grouper->products, scalars->items[0]->op);
    Proposal proposal = {bundle_of(grouper, scalars), product ? product->siblings : INT_MAX};
    PUSH(grouper->bundling.context, grouper->proposals, proposal);
}

// ---- On to the users ----

// Whether it is the scalar, or that with a few terms added.
static bool builds_on(const Value *value, const Value *scalar) {
    enum { MOST_TERMS = 4 };
    for (int terms = 0; terms < MOST_TERMS && value != scalar && value->kind == VALUE_RESULT &&
                        is_addition(value->op);
         terms++)
        value = op_operand(value->op, 0);
    return value == scalar;
}

static Value *other_operand(const Use *use) {
    return use->user->operands.count == 2 ? op_operand(use->user, 1 - use->position) : NULL;
}

static bool is_like_user(const Use *use, const Op *model) {
    return use->user->code == model->code && are_alike(use->user, model);
}

// The result of the op that does to `scalar` what `model` does to its own lane; or null.
static Value *matching_user(const Use *model, const Value *scalar) {
    const Value *partner = other_operand(model);
    const Op *only = NULL;
    int count = 0;
    FOR_EACH_USE (use, scalar) {
        if (!is_like_user(use, model->user))
            continue;
        if (other_operand(use) == partner)
            return op_result(use->user);
        only = use->user;
        count++;
    }
    if (partner && is_product(model->user))
        FOR_EACH_USE (use, partner)
            if (is_like_user(use, model->user) && builds_on(other_operand(use), scalar))
                return op_result(use->user);
    return count == 1 ? op_result(only) : NULL;
}

// What the scalar becomes where that op yields it; or null.
static Value *yielded_as(const Op *yield, const Value *scalar) {
    const Op *owner = op_enclosing(yield);
    FOR_EACH_USE (use, scalar)
        if (use->user == yield && use->position < owner->results.count)
            return op_is_loop(owner) ? loop_carried(owner, use->position).argument
                                     : owner->results.items[use->position];
    return NULL;
}

static void follow_use(Grouper *grouper, const ScalarBundle *bundle, const Use *use) {
    const Op *user = use->user;
    if (!op_ancestor_in(user, grouper->bundling.loop->regions[0]) ||
        (user->code != OP_YIELD &&
         (!has_vector_form(user) || owner_of(&grouper->bundling, op_result(user)))))
        return;
    Scalars users = {.count = bundle->scalars.count};
    for (int lane = 0; lane < users.count; lane++) {
        const Value *scalar = bundle->scalars.items[lane];
        users.items[lane] =
            user->code == OP_YIELD ? yielded_as(user, scalar) : matching_user(use, scalar);
        if (!users.items[lane])
            return;
    }
    propose(grouper, &users);
}

// One lane may have terms that the others lack, so the search starts from two.
static void follow_users(Grouper *grouper, ScalarBundle *bundle) {
    if (bundle->is_followed || is_uniform(&bundle->scalars))
        return;
    bundle->is_followed = true;
    FOR_EACH_USE (use, bundle->scalars.items[0])
        follow_use(grouper, bundle, use);
    FOR_EACH_USE (use, LAST(bundle->scalars))
        follow_use(grouper, bundle, use);
}

// ---- On to the operands ----

static int input_count(const Value *scalar) {
    return scalar->kind == VALUE_ARGUMENT || scalar->op->code == OP_IF ? 2
                                                                       : scalar->op->operands.count;
}

// A factor that all lanes share is put on one side.
static Value *input_of(const Value *scalar, const Value *first, int position) {
    const Op *op = ir_defining_op(scalar);
    if (scalar->kind == VALUE_ARGUMENT) {
        Carried carried = carried_as(scalar);
        return position ? carried.next : carried.initial;
    }
    if (op->code == OP_IF)
        return op_yielded(op, position, scalar->position);
    bool is_swapped = op_info[op->code].is_commutative &&
                      op_operand(op, 0) != op_operand(first->op, 0) &&
                      op_operand(op, 1) != op_operand(first->op, 1) &&
                      (op_operand(op, 0) == op_operand(first->op, 1) ||
                       op_operand(op, 1) == op_operand(first->op, 0));
    return op_operand(op, is_swapped ? 1 - position : position);
}

static void accept(Grouper *grouper, ScalarBundle *bundle) {
    const Scalars *scalars = &bundle->scalars;
    if (!can_compute(grouper, scalars))
        return;
    bundle->is_computed = true;
    FOR_EACH (Value *const, scalar, *scalars)
        pointer_map_set(grouper->bundling.context, &grouper->bundling.owners, *scalar, bundle);
    follow_users(grouper, bundle);
    for (int i = 0; i < input_count(scalars->items[0]); i++) {
        Scalars inputs = {.count = scalars->count};
        for (int lane = 0; lane < scalars->count; lane++)
            inputs.items[lane] = input_of(scalars->items[lane], scalars->items[0], i);
        bundle->inputs[i] = bundle_of(grouper, &inputs);
        propose(grouper, &inputs);
        follow_users(grouper, bundle->inputs[i]);
    }
}

static void accept_proposals(Grouper *grouper, int least_urgency) {
    for (;;) {
        Proposal *best = NULL;
        FOR_EACH (Proposal, proposal, grouper->proposals)
            if (proposal->urgency >= (best ? best->urgency : least_urgency))
                best = proposal;
        if (!best)
            return;
        ScalarBundle *bundle = best->bundle;
        *best = POP(grouper->proposals);
        accept(grouper, bundle);
    }
}

// ---- Seeds ----

// Lanes are best in the order of the source, which a reverse sweep meets backward.
static int64_t rank_of(const Grouper *grouper, const Op *product, const Value *factor) {
    const ScalarBundle *owner = owner_of(&grouper->bundling, factor);
    if (owner)
        return lane_of_scalar(owner, factor);
    if (factor->kind == VALUE_ARGUMENT)
        return factor->position;
    if (ir_defined_by(factor, OP_LOAD))
        return polynomial_constant_term(address_of(op_operand(factor->op, 0)).offset);
    return product->flags & OP_RELAXED ? -product->index : product->index;
}

typedef struct {
    Scalars products;
    int64_t ranks[LARGEST_BUNDLE];
    int strays; // The factors that would have to be taken from other bundles.
} Seed;

static void add_to_seed(Seed *seed, Value *product, int64_t rank) {
    int lane = seed->products.count++;
    for (; lane > 0 && seed->ranks[lane - 1] > rank; lane--) {
        seed->products.items[lane] = seed->products.items[lane - 1];
        seed->ranks[lane] = seed->ranks[lane - 1];
    }
    seed->products.items[lane] = product;
    seed->ranks[lane] = rank;
}

// How many products from their place lie between its first and its last.
static int spread_of(const Grouper *grouper, const Seed *seed) {
    int first = INT_MAX, last = 0;
    FOR_EACH (Value *const, result, seed->products) {
        const UnrolledProduct *product = pointer_map_find(grouper->products, (*result)->op);
        first = product->order < first ? product->order : first;
        last = product->order > last ? product->order : last;
    }
    return last - first;
}

// Products that are much fewer than a row, or lie further apart than in one matrix, are likely of
// stages that follow each other.
static bool is_promising(const Grouper *grouper, const Seed *seed) {
    int count = seed->products.count;
    return count >= SMALLEST_BUNDLE && 2 * count > grouper->widest_seed &&
           2 * seed->strays <= count && spread_of(grouper, seed) < 2 * LARGEST_BUNDLE * count &&
           can_compute(grouper, &seed->products);
}

// The products like `model` that share that operand with it. There are none if they make no bundle.
static Seed seed_around(const Grouper *grouper, const Op *model, int position) {
    const Bundling *bundling = &grouper->bundling;
    const Value *own = op_operand(model, 1 - position);
    Seed seed = {0};
    FOR_EACH_USE (use, op_operand(model, position)) {
        const Value *factor = other_operand(use);
        if (!is_like_user(use, model) || use->position != position ||
            owner_of(bundling, op_result(use->user)) ||
            ir_is_defined_within(factor, bundling->loop) !=
                ir_is_defined_within(own, bundling->loop))
            continue;
        if (seed.products.count == LARGEST_BUNDLE)
            return (Seed){0};
        add_to_seed(&seed, op_result(use->user), rank_of(grouper, use->user, factor));
        seed.strays += owner_of(bundling, factor) != owner_of(bundling, own);
    }
    return is_promising(grouper, &seed) ? seed : (Seed){0};
}

// Of two ways, that of the inner loop has its products closer together.
static void sow(Grouper *grouper, const Op *product) {
    if (owner_of(&grouper->bundling, op_result(product)))
        return;
    Seed seed = seed_around(grouper, product, 0), other = seed_around(grouper, product, 1);
    if (other.products.count > seed.products.count ||
        (other.products.count && other.products.count == seed.products.count &&
         spread_of(grouper, &other) < spread_of(grouper, &seed)))
        seed = other;
    if (seed.products.count > grouper->widest_seed)
        grouper->widest_seed = seed.products.count;
    if (seed.products.count)
        accept(grouper, bundle_of(grouper, &seed.products));
}

static int by_place(const void *first, const void *second) {
    const Op *x = ((const UnrolledProduct *)first)->op, *y = ((const UnrolledProduct *)second)->op;
    return compare_places(x, y) ? compare_places(x, y) : x->index - y->index;
}

static int by_siblings(const void *first, const void *second) {
    const UnrolledProduct *x = first, *y = second;
    return x->siblings != y->siblings ? y->siblings - x->siblings : x->op->index - y->op->index;
}

static void count_siblings(UnrolledProduct *products, int count) {
    qsort(products, (size_t)count, sizeof *products, by_place);
    for (int start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_places(products[start].op, products[end].op) == 0)
            end++;
        for (int i = start; i < end; i++)
            products[i] = (UnrolledProduct){products[i].op, end - start, i - start};
    }
    qsort(products, (size_t)count, sizeof *products, by_siblings);
}

Bundling find_bundles(Context *context, Op *loop) {
    Grouper grouper = {.bundling = {context, loop, NULL}};
    ARRAY(UnrolledProduct) products = {0};
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (is_product(op) && has_vector_form(op) && op_innermost_loop(op) == loop)
            PUSH(context, products, ((UnrolledProduct){.op = op}));
    if (products.count)
        count_siblings(products.items, products.count);
    FOR_EACH (UnrolledProduct, product, products)
        pointer_map_set(context, &grouper.products, product->op, product);
    FOR_EACH (const UnrolledProduct, product, products) {
        accept_proposals(&grouper, product->siblings / 4);
        if (product->siblings >= SMALLEST_BUNDLE)
            sow(&grouper, product->op);
    }
    accept_proposals(&grouper, 0);
    return grouper.bundling;
}
