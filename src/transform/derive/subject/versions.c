// versions.c: gives a loop a second version where only the call can tell that its tape may be
// small.
//
//     for i: for j < n: y[i * ld + j] = ...    =>    if (n <= ld) the loop; else a copy of it
//
// In the first arm the footprint sees that the rows are apart, so the loop may be fused, or its
// values be final. There too `sweeps/changes.c` sees which arrays were tested not to overlap. This
// file only guesses which loops would gain.
#include "transform/derive/subject/workspace.h"

#include "analysis/loops/scratch.h"
#include "opt/evaluate.h"
#include "opt/fold.h"
#include "support/numbers.h"
#include "transform/derive/sweeps/sweep.h"

#include <stdlib.h>

enum { LARGEST_LOOP = 1000, LARGEST_NEST = 400, MOST_COPIED = 4000 }; // In ops.
enum { MOST_PAIRS = 8 };

typedef struct {
    Area *read, *written;
} ApartAreas;

typedef struct {
    Op *loop;
    PolynomialList conditions; // Each has to be at least zero.
    Footprint footprint;
    ARRAY(ApartAreas) pairs; // Each has to be apart.
} Version;

typedef ARRAY(Version) VersionList;

// ---- Choosing ----

static bool is_used_later(const Activity *activity, const Op *op, const Effects *later) {
    FOR_EACH_BIT (object, &effects_of(activity->effects, op)->clobbers)
        if (bitset_has(&activity->shadowed, object) &&
            (bitset_has(&later->reads, object) || bitset_has(&later->clobbers, object)))
            return true;
    return false;
}

static bool has_separate_iterations(const Activity *activity, Version *version) {
    const Op *loop = version->loop;
    const Effects *effects = effects_of(activity->effects, loop);
    if (carried_recurrence(activity, loop) ||
        snapshots_at(activity->program->module, loop->location))
        return false;
    FOR_EACH_BIT (object, &effects->clobbers)
        if (bitset_has(&activity->shadowed, object) && !bitset_has(&effects->allocates, object) &&
            !(object_at(activity->points_to, object)->allocation &&
              is_scratch(activity, loop, object)) &&
            !is_partitioned(activity, loop, object, &version->conditions))
            return false;
    return true;
}

static void choose_in_region(const Activity *activity, const Region *region,
                             VersionList *versions) {
    Context *context = context_of(activity);
    Effects later = {0};
    FOR_EACH_OP_BACKWARD (op, region) {
        Version version = {.loop = op};
        bool may_fuse = op->region_count && has_adjoint(activity, op) &&
                        !is_used_later(activity, op, &later) &&
                        (!op_is_loop(op) || has_separate_iterations(activity, &version));
        if (may_fuse && version.conditions.count && region_size(op->regions[0]) <= LARGEST_LOOP)
            PUSH(context, *versions, version);
        for (int i = 0; may_fuse && !version.conditions.count && i < op->region_count; i++)
            choose_in_region(activity, op->regions[i], versions);
        if (op->code != OP_YIELD)
            effects_add(context, &later, effects_of(activity->effects, op));
    }
}

// ---- Choosing nests that read their arrays many times ----

static Polynomial stride_of(const Touch *touch, const Op *op) {
    return op->code == OP_FOR ? polynomial_split(address_of(touch->pointer).offset,
                                                 loop_counter(op), &(Polynomial){0})
                              : (Polynomial){0};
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
            if (!polynomial_is_modest(gap) || gaps.count == MOST_PAIRS)
                return;
            if (!polynomial_as_constant(gap, &(int64_t){0}) &&
                !is_at_most_in(context, version->loop, (Polynomial){0}, gap))
                add_extreme(context, &gaps, gap, false);
        }
    FOR_EACH (const Polynomial, gap, gaps)
        add_extreme(context, &version->conditions, *gap, false);
}

static Polynomial without_constant(Polynomial polynomial) {
    for (int i = 0; i < polynomial.term_count; i++)
        if (!polynomial.terms[i].degree)
            return polynomial_offset(polynomial, -polynomial.terms[i].coefficient);
    return polynomial;
}

// The stride of a row, if the area has just one that is not a constant. Otherwise zero.
static Polynomial row_stride(const Area *area, const Op *nest) {
    Polynomial row = {0};
    FOR_EACH (const Touch, touch, area->touches)
        for (const Op *op = touch->op; op != nest;) {
            op = op_enclosing(op);
            Polynomial stride = polynomial_magnitude(without_constant(stride_of(touch, op)));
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
            if (!is_reread(activity, touch, nest))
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

// ---- Building ----

// The sum of the terms that have that sign, without it. It is computed in a type that holds it.
static Value *evaluate_side(Builder *b, Polynomial condition, int sign) {
    int64_t divisor = 0;
    for (int i = 0; i < condition.term_count; i++)
        divisor = common_divisor(llabs(condition.terms[i].coefficient), divisor);
    Polynomial side = {0};
    const Type *type = ir_type(b, TYPE_LONG_LONG);
    for (int i = 0; i < condition.term_count; i++) {
        Term term = condition.terms[i];
        term.coefficient = sign * term.coefficient / divisor;
        if (term.coefficient < 0)
            continue;
        side.terms[side.term_count++] = term;
        for (int k = 0; k < term.degree; k++)
            if (!range_fits(type_range(term.factors[k]->type), type))
                type = term.factors[k]->type;
    }
    return evaluate_polynomial(b, side, type);
}

static Value *as_unsigned(Builder *b, Value *x, const Type *type) {
    return folded_convert(b, folded_maximum(b, x, ir_zero(b->module, x->type)), type);
}

static Value *test_condition(Builder *b, Polynomial condition) {
    Value *lesser = evaluate_side(b, condition, -1), *greater = evaluate_side(b, condition, 1);
    if (!is_signed(greater->type))
        lesser = as_unsigned(b, lesser, greater->type);
    else if (!is_signed(lesser->type))
        greater = as_unsigned(b, greater, lesser->type);
    Value *holds = folded_binary(b, OP_LE, lesser, greater);
    FOR_EACH_FACTOR (factor, condition) {
        if (!may_stand_for_negative(*factor))
            continue;
        Value *most =
            ir_integer(b->module, (*factor)->type, (int64_t)(type_range((*factor)->type).high / 2));
        holds = folded_binary(b, OP_AND, holds, folded_binary(b, OP_LE, (Value *)*factor, most));
    }
    return holds;
}

static void make_version(Module *module, Version version) {
    Op *loop = version.loop;
    Builder b = builder_before(module, loop);
    Value *are_apart = ir_bool(module, true);
    FOR_EACH (const Polynomial, condition, version.conditions)
        are_apart = folded_binary(&b, OP_AND, are_apart, test_condition(&b, *condition));
    FOR_EACH (const ApartAreas, pair, version.pairs)
        are_apart = folded_binary(&b, OP_AND, are_apart,
                                  test_apart(&b, &version.footprint, pair->read, pair->written));
    are_apart = folded_binary(&b, OP_AND, are_apart, test_strides(&b, &version.footprint));
    Op *branch =
        ir_if(&b, ir_named(are_apart, version.pairs.count ? "are_apart" : "rows_are_apart"));
    b = builder_within(&b, branch->regions[1]);
    Op *fallback = duplicate_op(&b, loop);
    fallback->flags |= OP_FALLBACK;
    op_move(loop, branch->regions[0], branch->regions[0]->last);
    FOR_EACH (Value *const, result, loop->results) {
        ir_replace_uses(*result, op_add_result(module, branch, (*result)->type, (*result)->name));
        op_add_operand(module, branch->regions[0]->last, *result);
        op_add_operand(module, branch->regions[1]->last,
                       fallback->results.items[(*result)->position]);
    }
}

// So that a fallback holds no further versions.
static int outermost_first(const void *first, const void *second) {
    return ((const Version *)first)->loop->index - ((const Version *)second)->loop->index;
}

bool version_loops(const Activity *activity) {
    VersionList versions = {0};
    FOR_EACH (Function *const, function, activity->program->functions)
        choose_in_region(activity, (*function)->body, &versions);
    int budget = MOST_COPIED;
    FOR_EACH (Function *const, function, activity->program->functions)
        choose_nests(activity, (*function)->body, &versions, &budget);
    if (versions.count)
        qsort(versions.items, (size_t)versions.count, sizeof *versions.items, outermost_first);
    FOR_EACH (const Version, version, versions)
        make_version(activity->program->module, *version);
    return versions.count > 0;
}
