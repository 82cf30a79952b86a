// terms.c: works out, in one thread, the term that another would have added to a tile.
#include "gpu/derive/tiles/tiles.h"

#include "analysis/cost.h"
#include "analysis/numbers/numbers.h"
#include "ir/comparison.h"
#include "opt/fold.h"

enum { DEEPEST_INDEX_ARITHMETIC = 12, MOST_SOURCES = 400 };

typedef enum {
    SOURCE_NONE,
    SOURCE_GIVEN,     // It is the same for all threads, or the contributor comes with it.
    SOURCE_INITIAL,   // A loop carries it unchanged wherever the guards hold.
    SOURCE_REPEATED,  // Its op is run again.
    SOURCE_PUBLISHED, // The other thread leaves it in shared memory.
} TermSource;

// ---- Planning ----

static const Op *holder_of(const Recipe *recipe) {
    return op_ancestor_in(recipe->sum, recipe->phase->end->parent);
}

static bool is_uniform(const Recipe *recipe, const Value *value) {
    return !(value_variation(recipe->phase->variation, value) & AXES_OF_BLOCK);
}

// Whether it has one value for each thread, from where it is defined until the phase ends.
static bool is_defined_once(const Recipe *recipe, const Value *value) {
    const Op *holder = holder_of(recipe);
    if (!ir_is_defined_within(value, holder))
        return true;
    const Op *loop = op_innermost_loop(ir_region_of(value)->owner);
    return !loop || !op_contains(holder, loop);
}

static bool is_steady_load(const Recipe *recipe, const Op *op) {
    const TilePhase *phase = recipe->phase;
    if (op->code != OP_LOAD || !op_is_plain(op) || !op_contains(holder_of(recipe), op))
        return false;
    const PointsTo *points_to = variation_points_to(phase->variation);
    FOR_EACH_BIT (object, pointees(points_to, op_operand(op, 0)))
        if (!object_audience(object_at(points_to, object)))
            return false;
    Place place = whole_place(op_operand(op, 0));
    for (const Op *other = phase->first; other != phase->end; other = other->next)
        if (effects_may_write(phase->aliases, effects_within(phase->aliases, other), &place))
            return false;
    return true;
}

static bool is_at_hand(const Recipe *recipe, const Value *value) {
    return ir_is_constant(value) ||
           (is_uniform(recipe, value) && op_ancestor_in(recipe->phase->end, ir_region_of(value)));
}

static bool follows_from_indices(const Recipe *recipe, const Value *value, int depth) {
    if (is_at_hand(recipe, value) || ir_defined_by(value, OP_THREAD_INDEX))
        return true;
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!depth || !op || !(op_is_repeatable(op) || op->code == OP_IF) ||
        (op->code == OP_IF && !(follows_from_indices(recipe, chosen_way(value, true), depth - 1) &&
                                follows_from_indices(recipe, chosen_way(value, false), depth - 1))))
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (!follows_from_indices(recipe, op_operand(op, i), depth - 1))
            return false;
    return true;
}

// The products `w[k] * d` of an unrolled loop are better served by publishing `d` once.
static bool scales_one_value(const Recipe *recipe, const Op *op) {
    if (op->code != OP_MUL && op->code != OP_STRONG_MUL && op->code != OP_NEG)
        return false;
    int varying = 0;
    for (int i = 0; i < op->operands.count; i++)
        varying += !is_uniform(recipe, op_operand(op, i));
    return varying <= 1;
}

static bool is_carried_unchanged(const Recipe *recipe, const Value *value) {
    const Op *loop = value->kind == VALUE_ARGUMENT ? value->region->owner : NULL;
    if (!loop || !is_float(value->type))
        return false;
    Context *context = recipe->phase->module->context;
    FactList facts = facts_at(context, recipe->sum), lasting = {0};
    FOR_EACH (const Fact, fact, facts)
        if (!ir_is_defined_within(fact->condition, loop))
            PUSH(context, lasting, *fact);
    return resolve_choices(lasting, carried_as(value).next) == value;
}

static TermSource choose_source(const Recipe *recipe, const Value *value) {
    const Op *loop = loop_of_counter(value);
    if (is_at_hand(recipe, value) || ir_defined_by(value, OP_THREAD_INDEX) ||
        (loop && op_contains(holder_of(recipe), loop) && op_contains(loop, recipe->sum)))
        return SOURCE_GIVEN;
    if (is_carried_unchanged(recipe, value))
        return SOURCE_INITIAL;
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    bool can_repeat = op && (op_is_repeatable(op) || op->code == OP_IF || tests_for_nan(op) ||
                             is_steady_load(recipe, op));
    if (!is_defined_once(recipe, value) || is_pointer(value->type) || is_lanes(value->type))
        return can_repeat ? SOURCE_REPEATED : SOURCE_NONE;
    bool is_cheap = can_repeat && (follows_from_indices(recipe, value, DEEPEST_INDEX_ARITHMETIC) ||
                                   scales_one_value(recipe, op) ||
                                   (op->code == OP_LOAD && is_uniform(recipe, value)));
    return is_cheap ? SOURCE_REPEATED : SOURCE_PUBLISHED;
}

static void note_repeated(Recipe *recipe, Op *op) {
    const TilePhase *phase = recipe->phase;
    TileAccess access;
    if (op->code != OP_LOAD) {
        recipe->is_harmless &=
            op->code == OP_IF || (!op_may_trap(op) && op_cycles(op) <= FLOAT_CYCLES);
    } else if (read_tile_access(op, phase->end->parent, phase->shape, &access)) {
        recipe->is_harmless &= stays_in_tile(&access);
        if (op_innermost_loop(op) == op_innermost_loop(recipe->sum))
            PUSH(phase->module->context, recipe->tile_loads, access);
    } else {
        recipe->is_harmless = false;
    }
}

static bool plan_value(Recipe *recipe, Value *value) {
    Context *context = recipe->phase->module->context;
    if (ir_is_constant(value) || pointer_map_find(recipe->sources, value))
        return true;
    TermSource *source = NEW(context, TermSource);
    *source = choose_source(recipe, value);
    pointer_map_set(context, &recipe->sources, value, source);
    if (*source == SOURCE_PUBLISHED)
        PUSH(context, recipe->published, value);
    if (*source == SOURCE_INITIAL)
        return plan_value(recipe, carried_as(value).initial);
    if (*source != SOURCE_REPEATED)
        return *source != SOURCE_NONE;
    Op *op = value->op;
    note_repeated(recipe, op);
    for (int i = 0; i < op->operands.count; i++)
        if (!plan_value(recipe, op_operand(op, i)))
            return false;
    return ++recipe->repeated_count < MOST_SOURCES &&
           (op->code != OP_IF || (plan_value(recipe, chosen_way(value, true)) &&
                                  plan_value(recipe, chosen_way(value, false))));
}

static bool plan_guards(Recipe *recipe, const Op *op) {
    if (op->parent == recipe->phase->end->parent)
        return true;
    const Op *owner = op_enclosing(op);
    if (!plan_guards(recipe, owner))
        return false;
    PUSH(recipe->phase->module->context, recipe->path, op->parent);
    return plan_value(recipe, op_operand(owner, 0)) &&
           (owner->code == OP_IF || plan_value(recipe, op_operand(owner, 1)));
}

bool find_recipe(const TilePhase *phase, const Op *sum, Recipe *recipe) {
    *recipe = (Recipe){phase, sum, .is_harmless = true};
    return plan_guards(recipe, sum) && plan_value(recipe, op_operand(sum, 1));
}

// ---- Building ----

static Contributor within(const Contributor *outer, Builder b) {
    Contributor inner = *outer;
    inner.b = b;
    inner.known = (ValueMap){.context = b.module->context};
    inner.outer = outer;
    return inner;
}

static Value *known_to(const Contributor *contributor, const Value *value) {
    Value *known = value_map_find(&contributor->known, value);
    return known || !contributor->outer ? known : known_to(contributor->outer, value);
}

static Value *value_for(Contributor *contributor, const Recipe *recipe, Value *value);

static Value *repeat_branch(Contributor *contributor, const Recipe *recipe, const Value *result) {
    Builder *b = &contributor->b;
    Op *branch = ir_if(b, value_for(contributor, recipe, op_operand(result->op, 0)));
    Value *ways[2];
    for (int i = 0; i < 2; i++) {
        Contributor arm = within(contributor, builder_within(b, branch->regions[i]));
        ways[i] = value_for(&arm, recipe, chosen_way(result, i == 0));
    }
    return ir_if_result(b->module, branch, ways[0], ways[1]);
}

static Value *repeat_op(Contributor *contributor, const Recipe *recipe, const Value *result) {
    const Op *op = result->op;
    ValueMap operands = {.context = contributor->known.context};
    for (int i = 0; i < op->operands.count; i++)
        value_map_set(&operands, op_operand(op, i),
                      value_for(contributor, recipe, op_operand(op, i)));
    return clone_op(&contributor->b, op, &operands)->results.items[result->position];
}

static Value *value_for(Contributor *contributor, const Recipe *recipe, Value *value) {
    if (ir_defined_by(value, OP_THREAD_INDEX))
        return contributor->indices[op_operand(value->op, 0)->integer];
    Value *known = known_to(contributor, value);
    if (known)
        return known;
    const TermSource *source = pointer_map_find(recipe->sources, value);
    if (!source || *source == SOURCE_GIVEN)
        return value;
    if (*source == SOURCE_INITIAL)
        return value_for(contributor, recipe, carried_as(value).initial);
    Value *copy =
        (value->op->code == OP_IF ? repeat_branch : repeat_op)(contributor, recipe, value);
    value_map_set(&contributor->known, value, copy);
    return copy;
}

// Whether the contributor would have entered the region from the one around it.
static Value *enters(Contributor *contributor, const Recipe *recipe, const Region *region) {
    Builder *b = &contributor->b;
    const Op *owner = region->owner;
    Value *first = value_for(contributor, recipe, op_operand(owner, 0));
    if (owner->code == OP_IF)
        return region == owner->regions[0] ? first : folded_unary(b, OP_NOT, first);
    Value *end = value_for(contributor, recipe, op_operand(owner, 1));
    Value *counter = value_for(contributor, recipe, loop_counter(owner));
    Value *has_begun =
        ir_is_constant(first) ? ir_bool(b->module, true) : ir_binary(b, OP_LE, first, counter);
    return ir_is_constant(end)
               ? has_begun
               : folded_binary(b, OP_AND, has_begun, ir_binary(b, OP_LT, counter, end));
}

Value *guards_hold(Contributor *contributor, const Recipe *recipe) {
    Value *all = ir_bool(contributor->b.module, true);
    FOR_EACH (Region *const, region, recipe->path)
        all = folded_binary(&contributor->b, OP_AND, all, enters(contributor, recipe, *region));
    return all;
}

void enter_guards(Contributor *contributor, const Recipe *recipe) {
    FOR_EACH (Region *const, region, recipe->path)
        contributor->b = builder_if(&contributor->b, enters(contributor, recipe, *region));
}

Value *term_of(Contributor *contributor, const Recipe *recipe) {
    return value_for(contributor, recipe, op_operand(recipe->sum, 1));
}
