// nest_tests.c: finds the nests that read an array many times, and would have to tape each read
// unless a test shows that their own writes stay clear of it.
#include "transform/derive/subject/versions.h"

enum { LARGEST_NEST = 400, MOST_COPIED = 4000 }; // In ops.
enum { MOST_PAIRS = 8 };

static Polynomial stride_of(const Touch *touch, const Op *op) {
    return stride_in(address_of(touch->pointer).offset, op);
}

// Whether it loads floats whose address stays put in one of the nest's loops and moves in another.
static bool is_reread(const Activity *activity, const Touch *touch, const Op *nest) {
    if (touch->op->code != OP_LOAD || !is_float(op_result(touch->op)->type) ||
        !is_useful(activity->graph, op_result(touch->op)))
        return false;
    bool stays = false, moves = false;
    for (const Op *op = op_enclosing(touch->op); op != op_enclosing(nest); op = op_enclosing(op)) {
        bool is_invariant = polynomial_is_zero(stride_of(touch, op));
        stays |= op_is_loop(op) && is_invariant;
        moves |= !is_invariant;
    }
    return stays && moves;
}

static bool may_clobber(const Activity *activity, Aliases *aliases, const Area *written,
                        const Touch *read) {
    FOR_EACH (const Touch, touch, written->touches)
        if (touch->kind != TOUCH_READS && may_share_object(aliases, touch, read) &&
            may_point_into(activity->points_to, read->pointer,
                           &effects_of(activity->effects, touch->op)->clobbers))
            return true;
    return false;
}

// For `a[i * ld + j]`: that `j` never spans more than `ld`, unless that is plain.
static void require_own_rows(Context *context, Version *version, const Area *area,
                             Polynomial stride) {
    Hull row = {0};
    FOR_EACH (const Touch, touch, area->touches) {
        Extent extent = extent_of(touch);
        Polynomial start, end;
        polynomial_divide(extent.start, stride, &start);
        polynomial_divide(extent.end, stride, &end);
        add_extreme(context, &row.starts, extreme_within(start, touch->op, version->loop, false),
                    false);
        add_extreme(context, &row.ends, extreme_within(end, touch->op, version->loop, true), true);
    }
    PolynomialList gaps = {0};
    FOR_EACH (const Polynomial, start, row.starts)
        FOR_EACH (const Polynomial, end, row.ends) {
            Polynomial gap = polynomial_subtract(stride, polynomial_subtract(*end, *start));
            bool spans_many_rows = !polynomial_as_constant(
                polynomial_divide(gap, stride, &(Polynomial){0}), &(int64_t){0});
            if (!polynomial_is_modest(gap) || spans_many_rows || gaps.count == MOST_PAIRS)
                return;
            if (!polynomial_as_constant(gap, &(int64_t){0}) &&
                !is_at_most_in(context, version->loop, (Polynomial){0}, gap))
                add_extreme(context, &gaps, gap, false);
        }
    FOR_EACH (const Polynomial, gap, gaps)
        add_extreme(context, &version->conditions, *gap, false);
}

// The stride of a row, if the area has just one that is not a constant. Otherwise zero.
static Polynomial row_stride(const Area *area, const Op *nest) {
    Polynomial row = {0};
    FOR_EACH (const Touch, touch, area->touches)
        for (const Op *op = touch->op; op != nest;) {
            op = op_enclosing(op);
            Polynomial stride = polynomial_magnitude(without_constant_term(stride_of(touch, op)));
            if (polynomial_is_zero(stride))
                continue;
            if (!is_known_before(stride, nest) ||
                !(polynomial_is_zero(row) || polynomial_equal(row, stride)))
                return (Polynomial){0};
            row = stride;
        }
    return row;
}

// Adds the tests that keep the nest's writes clear of the area. Fails if that cannot be tested.
static bool protect_area(const Activity *activity, Version *version, Area *area,
                         const Touch *read) {
    Context *context = context_of(activity);
    Aliases aliases = {.context = context};
    FOR_EACH (Area, written, version->footprint.areas) {
        if (!may_clobber(activity, &aliases, written, read))
            continue;
        if (!area->is_bounded || !written->is_bounded)
            return false;
        if (written != area)
            PUSH(context, version->pairs, ((ApartAreas){area, written}));
        else if (!polynomial_is_zero(row_stride(area, version->loop)))
            require_own_rows(context, version, area, row_stride(area, version->loop));
    }
    return true;
}

static bool plan_tests(const Activity *activity, Version *version) {
    Context *context = context_of(activity);
    const Op *nest = version->loop;
    if (region_size(nest->regions[0]) > LARGEST_NEST ||
        snapshots_at(activity->program->module, nest->location))
        return false;
    FOR_EACH_NESTED_OP (op, nest->regions[0])
        if (op->code == OP_CALL && !bitset_is_empty(&effects_of(activity->effects, op)->clobbers))
            return false;
    version->footprint = footprint_of(context, nest, touches_within(context, nest));
    FOR_EACH (Area, area, version->footprint.areas)
        FOR_EACH (const Touch, touch, area->touches) {
            if (is_allocated_within(&touch->place, nest) || !is_reread(activity, touch, nest))
                continue;
            if (!protect_area(activity, version, area, touch))
                return false;
            break;
        }
    return version->pairs.count <= MOST_PAIRS;
}

static Version *version_of(VersionList versions, const Op *loop) {
    FOR_EACH (Version, version, versions)
        if (version->loop == loop)
            return version;
    return NULL;
}

// Each test goes as far out as it can.
static void choose_nests(const Activity *activity, const Region *region, VersionList *versions,
                         int *budget) {
    FOR_EACH_OP (op, region) {
        if (!op->region_count || !has_adjoint(activity, op) || *budget <= 0)
            continue;
        Version *earlier = version_of(*versions, op);
        Version version = earlier ? *earlier : (Version){.loop = op};
        if (!op_is_loop(op) || !plan_tests(activity, &version)) {
            for (int i = 0; i < op->region_count; i++)
                choose_nests(activity, op->regions[i], versions, budget);
        } else if (earlier) {
            *earlier = version;
        } else if (version.pairs.count || version.conditions.count) {
            *budget -= region_size(op->regions[0]);
            PUSH(context_of(activity), *versions, version);
        }
    }
}

void choose_nest_versions(const Activity *activity, VersionList *versions) {
    int budget = MOST_COPIED;
    FOR_EACH (Function *const, function, activity->program->functions)
        choose_nests(activity, (*function)->body, versions, &budget);
}
