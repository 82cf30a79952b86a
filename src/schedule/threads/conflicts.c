// conflicts.c: chooses for each area of memory how threads can share it.
//
// If the source vouches for the loop, only sums can collide: the adjoint of a read is a sum, and
// threads may read the same cell. Otherwise every access has to be accounted for.
#include "schedule/threads/division.h"

enum { MOST_ACCESSES = 2000, MOST_TESTS = 64 };

unsigned conflicting_kinds(const Division *division) {
    if (division->facts.has_own_sums)
        return 0;
    return division->is_vouched_for ? TOUCH_SUMS : TOUCH_ANY;
}

static const char *trouble_with(const Division *division, const Area *area, const char *trouble) {
    const Value *base = area->base;
    const char *name = base->kind == VALUE_GLOBAL ? base->global->name : base->name;
    Context *context = division->module->context;
    return name ? format(context, "'%s' %s", name, trouble) : format(context, "memory %s", trouble);
}

// ---- What the threads share ----

static bool is_own_again(const Division *division, const Place *place) {
    const Value *origin = place->origin_count == 1 ? place->origins[0] : NULL;
    return division->is_vouched_for && origin && origin->kind == VALUE_RESULT &&
           origin->op->provenance == PROVENANCE_ITERATION &&
           shared_iteration_of(origin->op) == division->loop->regions[0];
}

static TouchList shared_touches(const Division *division) {
    Context *context = division->module->context;
    ScratchSite site = {division->module, division->loop, .whole = division->loop};
    TouchList all = touches_within(context, division->loop), shared = {0};
    FOR_EACH (const Touch, touch, all)
        if (!is_allocated_within(&touch->place, division->loop) &&
            !is_own_again(division, &touch->place) && !is_copyable_scratch(&site, touch->pointer))
            PUSH(context, shared, *touch);
    return shared;
}

// ---- One area ----

static bool moves_by_rows(Division *division, const Area *area, unsigned kinds) {
    Footprint *footprint = &division->footprint;
    return area->is_bounded &&
           find_stride(footprint, iteration_hull(footprint, area, kinds), &(Polynomial){0});
}

// Copies pay where all iterations add to the same cells.
static bool can_be_copied(Division *division, const Area *area) {
    if (area->kinds != TOUCH_SUMS || !area->is_bounded)
        return false;
    const Type *type = lane_type(area->touches.items[0].place.type);
    bool has_fixed_bound = false;
    FOR_EACH (const Touch, touch, area->touches) {
        Extent extent;
        find_iteration_extent(&division->footprint, touch, &extent);
        if (lane_type(touch->place.type) != type ||
            !polynomial_is_multiple(extent.start, type_size(type)))
            return false;
        has_fixed_bound |= polynomial_is_invariant(extent.start, division->loop) ||
                           polynomial_is_invariant(extent.end, division->loop);
    }
    return has_fixed_bound;
}

static const char *share_area(Division *division, const Area *area) {
    unsigned kinds = area->kinds & conflicting_kinds(division);
    if (!(kinds & ~(unsigned)TOUCH_READS))
        return NULL;
    AreaSharing *sharing = sharing_of(division, area);
    if (kinds == TOUCH_SUMS && division->calls_on_memory) {
        *sharing = SHARED_ATOMICALLY;
        return NULL;
    }
    Runs iterations = iterations_of(division->module->context, division->loop);
    Range distance = distance_within(&iterations, area, kinds);
    if (is_independent(distance))
        *sharing = SHARED_AS_IS;
    else if (kinds == TOUCH_SUMS && moves_by_rows(division, area, kinds))
        *sharing = SHARED_IN_PHASES;
    else if (kinds == TOUCH_SUMS)
        *sharing = can_be_copied(division, area) ? SHARED_BY_COPIES : SHARED_ATOMICALLY;
    else if (moves_by_rows(division, area, kinds) && may_have_own_rows(&division->footprint, area))
        *sharing = SHARED_IN_ROWS;
    else
        return trouble_with(division, area, "may pass values between iterations");
    return NULL;
}

// ---- Two areas ----

// Whether the plan for a writing access would go wrong if the other touched the same cell.
static bool would_collide(const Division *division, const Area *area, const Touch *touch,
                          const Area *other_area, const Touch *other) {
    if (touch->kind == TOUCH_SUMS && other->kind == TOUCH_SUMS)
        return !division->facts.has_own_sums && *sharing_of(division, area) != SHARED_BY_COPIES &&
               *sharing_of(division, other_area) != SHARED_BY_COPIES &&
               *sharing_of(division, area) != SHARED_ATOMICALLY;
    if (division->is_vouched_for)
        return *sharing_of(division, area) == SHARED_BY_COPIES;
    return touch->kind != TOUCH_READS;
}

static bool may_meet(Aliases *aliases, const Touch *write, const Touch *other) {
    if (write->kind == TOUCH_SUMS && other->kind != TOUCH_SUMS &&
        holds_kept_values(&other->place) && !holds_kept_values(&write->place))
        return false;
    return may_share_object(aliases, write, other);
}

static bool endangers(const Division *division, Aliases *aliases, const Area *other,
                      const Area *area) {
    FOR_EACH (const Touch, touch, area->touches)
        FOR_EACH (const Touch, another, other->touches)
            if (other != area && would_collide(division, area, touch, other, another) &&
                may_meet(aliases, touch, another))
                return true;
    return false;
}

static void add_test(Division *division, Area *first, Area *second) {
    FOR_EACH (const AreaPair, pair, division->apart)
        if (pair->first == second && pair->second == first)
            return;
    PUSH(division->module->context, division->apart, ((AreaPair){first, second}));
}

// Gives an area that another endangers in a way that cannot be tested, or null.
static Area *plan_tests(Division *division) {
    Aliases aliases = {.context = division->module->context};
    division->apart.count = 0;
    FOR_EACH (Area, area, division->footprint.areas) {
        FOR_EACH (Area, other, division->footprint.areas) {
            if (!endangers(division, &aliases, other, area))
                continue;
            if (!area->is_bounded || !other->is_bounded || division->apart.count == MOST_TESTS)
                return area;
            add_test(division, area, other);
        }
    }
    return NULL;
}

// ---- All of them ----

// An atomic sum costs many plain ones, which only the source's own pragma is taken to be worth.
static const char *atomic_obstacle(const Division *division, const Area *area) {
    FOR_EACH (const Touch, touch, area->touches) {
        if (touch->kind != TOUCH_SUMS)
            continue;
        TypeKind kind = lane_type(op_operand(touch->op, 1)->type)->kind;
        if (!division->is_asked_for || (kind != TYPE_FLOAT && kind != TYPE_DOUBLE))
            return trouble_with(division, area, "would need atomic sums");
    }
    return NULL;
}

const char *plan_memory(Division *division) {
    Context *context = division->module->context;
    TouchList touches = shared_touches(division);
    if (touches.count > MOST_ACCESSES)
        return "it is too large";
    division->footprint = footprint_of(context, division->loop, touches);
    division->sharing = NEW_ARRAY(context, AreaSharing, division->footprint.areas.count);
    FOR_EACH (const Area, area, division->footprint.areas) {
        const char *obstacle = share_area(division, area);
        if (obstacle)
            return obstacle;
    }
    division->footprint.strides.count = 0; // Only what is measured from here on rests on them.
    for (Area *area = plan_tests(division); area; area = plan_tests(division)) {
        if ((area->kinds & conflicting_kinds(division)) != TOUCH_SUMS ||
            *sharing_of(division, area) == SHARED_ATOMICALLY)
            return trouble_with(division, area, "may overlap other memory");
        *sharing_of(division, area) = SHARED_ATOMICALLY;
    }
    FOR_EACH (const Area, area, division->footprint.areas)
        if (*sharing_of(division, area) == SHARED_ATOMICALLY && atomic_obstacle(division, area))
            return atomic_obstacle(division, area);
    return NULL;
}
