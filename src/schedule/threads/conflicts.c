// conflicts.c: chooses for each area of memory how threads can share it.
//
// If the source vouches for the loop, only sums can collide: the adjoint of a read is a sum, and
// threads may read the same cell. Otherwise every access has to be accounted for.
#include "schedule/threads/division.h"

enum { ANY_USE = USE_READS | USE_WRITES | USE_SUMS, MOST_ACCESSES = 2000, MOST_TESTS = 64 };

unsigned conflicting_uses(const Division *division) {
    if (division->facts.has_own_sums)
        return 0;
    return division->is_vouched_for ? USE_SUMS : ANY_USE;
}

static const char *trouble_with(const Division *division, const Area *area, const char *trouble) {
    const Value *base = area->base;
    const char *name = base->kind == VALUE_GLOBAL ? base->global->name : base->name;
    Context *context = division->module->context;
    return name ? format(context, "'%s' %s", name, trouble) : format(context, "memory %s", trouble);
}

// ---- One area ----

static bool can_be_copied(const Division *division, const Area *area) {
    if (area->uses != USE_SUMS || !area->is_bounded || !has_fixed_access(division, area))
        return false;
    const Type *type = lane_type(op_operand(area->accesses.items[0].op, 1)->type);
    FOR_EACH (const AreaAccess, access, area->accesses)
        if (lane_type(op_operand(access->op, 1)->type) != type ||
            !polynomial_is_multiple(access->start, type_size(type)))
            return false;
    return true;
}

static AreaSharing share_sums(const Division *division, const Area *area) {
    Polynomial stride;
    if (division->calls_on_memory)
        return SHARED_ATOMICALLY;
    if (find_stride(division, area, USE_SUMS, &stride))
        return stays_in_stride(division, area, USE_SUMS) ? SHARED_AS_IS : SHARED_IN_PHASES;
    return can_be_copied(division, area) ? SHARED_BY_COPIES : SHARED_ATOMICALLY;
}

static const char *share_area(const Division *division, Area *area) {
    Polynomial stride;
    unsigned uses = area->uses & conflicting_uses(division);
    if (uses == USE_SUMS)
        area->sharing = share_sums(division, area);
    if (uses == USE_SUMS || !(uses & (USE_WRITES | USE_SUMS)))
        return NULL;
    if (!find_stride(division, area, uses, &stride) || leaves_stride(division, area))
        return trouble_with(division, area, "may pass values between iterations");
    area->sharing = stays_in_stride(division, area, uses) ? SHARED_AS_IS : SHARED_IN_ROWS;
    return NULL;
}

// ---- Two areas ----

// Whether the plan for a writing access would go wrong if the other touched the same cell.
static bool would_collide(const Division *division, const Area *area, const AreaAccess *access,
                          const Area *other_area, const AreaAccess *other) {
    if (access->use == USE_SUMS && other->use == USE_SUMS)
        return !division->facts.has_own_sums && area->sharing != SHARED_BY_COPIES &&
               other_area->sharing != SHARED_BY_COPIES && area->sharing != SHARED_ATOMICALLY;
    if (division->is_vouched_for)
        return area->sharing == SHARED_BY_COPIES;
    return access->use != USE_READS;
}

static bool holds_kept_values(const Place *place) {
    if (place->field && place->field->record->is_generated)
        return true;
    return place->origin_count == 1 && place->origins[0]->kind == VALUE_RESULT &&
           place->origins[0]->op->provenance == PROVENANCE_KEPT_VALUES;
}

static bool may_meet(Aliases *aliases, const AreaAccess *write, const AreaAccess *other) {
    if (write->use == USE_SUMS && other->use != USE_SUMS && holds_kept_values(&other->place) &&
        !holds_kept_values(&write->place))
        return false;
    if (other->use != USE_READS)
        return may_alias(aliases, &write->place, &other->place);
    MemoryEffect effect = {.op = write->op, .written = write->place, .writes = true};
    return effect_may_write(aliases, &effect, &other->place);
}

static bool endangers(const Division *division, Aliases *aliases, const Area *other,
                      const Area *area) {
    FOR_EACH (const AreaAccess, access, area->accesses)
        FOR_EACH (const AreaAccess, another, other->accesses)
            if (other != area && would_collide(division, area, access, other, another) &&
                may_meet(aliases, access, another))
                return true;
    return false;
}

static void test_apart(Division *division, Area *first, Area *second) {
    FOR_EACH (const AreaPair, pair, division->apart)
        if (pair->first == second && pair->second == first)
            return;
    PUSH(division->module->context, division->apart, ((AreaPair){first, second}));
}

// Gives an area that another endangers in a way that cannot be tested, or null.
static Area *plan_tests(Division *division) {
    Aliases aliases = {.context = division->module->context};
    division->apart.count = 0;
    FOR_EACH (Area, area, division->areas) {
        FOR_EACH (Area, other, division->areas) {
            if (!endangers(division, &aliases, other, area))
                continue;
            if (!area->is_bounded || !other->is_bounded || division->apart.count == MOST_TESTS)
                return area;
            test_apart(division, area, other);
        }
    }
    return NULL;
}

// ---- All of them ----

// An atomic sum costs many plain ones, which only the source's own pragma is taken to be worth.
static const char *atomic_obstacle(const Division *division, const Area *area) {
    FOR_EACH (const AreaAccess, access, area->accesses) {
        if (access->use != USE_SUMS)
            continue;
        TypeKind kind = lane_type(op_operand(access->op, 1)->type)->kind;
        if (!division->is_asked_for || (kind != TYPE_FLOAT && kind != TYPE_DOUBLE))
            return trouble_with(division, area, "would need atomic sums");
    }
    return NULL;
}

const char *plan_memory(Division *division) {
    int accesses = 0;
    FOR_EACH (Area, area, division->areas) {
        const char *obstacle = share_area(division, area);
        accesses += area->accesses.count;
        if (obstacle || accesses > MOST_ACCESSES)
            return obstacle ? obstacle : "it is too large";
    }
    for (Area *area = plan_tests(division); area; area = plan_tests(division)) {
        if ((area->uses & conflicting_uses(division)) != USE_SUMS ||
            area->sharing == SHARED_ATOMICALLY)
            return trouble_with(division, area, "may overlap other memory");
        area->sharing = SHARED_ATOMICALLY;
    }
    FOR_EACH (const Area, area, division->areas)
        if (area->sharing == SHARED_ATOMICALLY && atomic_obstacle(division, area))
            return atomic_obstacle(division, area);
    return NULL;
}
