// versions.c: gives a loop a second version where only the call can tell that its tape may be
// small.
//
//     for i: for j < n: y[i * ld + j] = ...    =>    if (n <= ld) the loop; else a copy of it
//
// In the first arm the footprint sees that the rows are apart, so the loop may be fused, or its
// values be final. There too `sweeps/changes.c` sees which arrays were tested not to overlap, and
// `is_scratch` which ones an inspector has passed. This file only guesses which loops would gain.
#include "transform/derive/subject/workspace.h"

#include "analysis/loops/scratch.h"
#include "analysis/numbers/flow.h"
#include "opt/evaluate.h"
#include "opt/fold.h"
#include "opt/motion.h"
#include "transform/derive/subject/versions.h"
#include "transform/derive/sweeps/sweep.h"

#include <stdlib.h>

enum { LARGEST_LOOP = 1000 }; // In ops.

// ---- Choosing ----

static bool is_used_later(const Activity *activity, const Op *op, const Effects *later) {
    FOR_EACH_BIT (object, &effects_of(activity->effects, op)->clobbers)
        if (bitset_has(&activity->shadowed, object) &&
            (bitset_has(&later->reads, object) || bitset_has(&later->clobbers, object)))
            return true;
    return false;
}

// Adds the tests under which the iterations pass nothing through the object, if there are any.
static bool keep_separate(const Activity *activity, Version *version, int object) {
    if (object_at(activity->points_to, object)->allocation &&
        is_scratch(activity, version->loop, object))
        return true;
    int earlier = version->conditions.count;
    if (is_partitioned(activity, version->loop, object, &version->conditions))
        return true;
    version->conditions.count = earlier;
    const ScratchInspection *inspection = plan_inspection(activity, version->loop, object);
    if (inspection)
        PUSH(context_of(activity), version->inspections, inspection);
    return inspection != NULL;
}

static bool has_separate_iterations(const Activity *activity, Version *version) {
    const Op *loop = version->loop;
    const Effects *effects = effects_of(activity->effects, loop);
    if (carried_recurrence(activity, loop) ||
        snapshots_at(activity->program->module, loop->location))
        return false;
    FOR_EACH_BIT (object, &effects->clobbers)
        if (bitset_has(&activity->shadowed, object) && !bitset_has(&effects->allocates, object) &&
            !keep_separate(activity, version, object))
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
        bool needs_test = version.conditions.count || version.inspections.count;
        if (may_fuse && needs_test && region_size(op->regions[0]) <= LARGEST_LOOP)
            PUSH(context, *versions, version);
        for (int i = 0; may_fuse && !needs_test && i < op->region_count; i++)
            choose_in_region(activity, op->regions[i], versions);
        if (op->code != OP_YIELD)
            effects_add(context, &later, effects_of(activity->effects, op));
    }
}

// ---- Building ----

static Value *build_test(Module *module, Version version) {
    Builder b = builder_before(module, version.loop);
    Value *are_apart = ir_bool(module, true);
    FOR_EACH (const Polynomial, condition, version.conditions)
        are_apart = folded_binary(&b, OP_AND, are_apart, test_natural(&b, *condition));
    FOR_EACH (const ApartAreas, pair, version.pairs)
        are_apart = folded_binary(&b, OP_AND, are_apart,
                                  test_apart(&b, &version.footprint, pair->read, pair->written));
    are_apart = folded_binary(&b, OP_AND, are_apart, test_strides(&b, &version.footprint));
    FOR_EACH (const ScratchInspection *, inspection, version.inspections)
        are_apart = folded_binary(&b, OP_AND, are_apart, build_inspector(&b, *inspection));
    return ir_named(are_apart, version.pairs.count ? "are_apart" : "rows_are_apart");
}

static bool is_known_at(const Op *branch, const Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    for (const Op *later = branch->next; op && op->parent == branch->parent && later;
         later = later->next)
        if (later == op)
            return false;
    return true;
}

// The op's result as one more of the branch, which computes it at the end of each arm.
static Value *compute_in_arms(Module *module, Op *branch, const Op *op) {
    Value *results[2];
    for (int arm = 0; arm < 2; arm++) {
        ValueMap map = {.context = module->context};
        FOR_EACH (Value *const, result, branch->results)
            value_map_set(&map, *result, op_yielded(branch, arm, (*result)->position));
        Builder b = builder_at_end(module, branch->regions[arm]);
        results[arm] = op_result(clone_op(&b, op, &map));
    }
    return ir_if_result(module, branch, results[0], results[1]);
}

// In `sqrt(sum / n)` the adjoint of the sum is not known in advance, so the loop has to be redone.
// Only a loop in a fused branch can be, so the branch takes in such arithmetic.
static void take_in_arithmetic(Module *module, Op *branch) {
    enum { FARTHEST = 24 };
    Op *op = branch->next;
    for (int seen = 0; seen < FARTHEST && op->next && !op->region_count && !may_exit(op); seen++) {
        Op *next = op->next;
        bool is_ready = op_is_pure(op) && op->results.count == 1, uses_branch = false;
        FOR_EACH (Use *const, use, op->operands) {
            is_ready = is_ready && is_known_at(branch, (*use)->value);
            uses_branch |= (*use)->value->op == branch;
        }
        if (is_ready && !uses_branch)
            op_move(op, branch->parent, branch);
        else if (is_ready && is_real_arithmetic(op))
            op_replace(op, compute_in_arms(module, branch, op));
        op = next;
    }
}

static Op *make_version(Module *module, Op *loop, Value *test) {
    put_under_test(module, loop, test)->flags |= OP_FALLBACK;
    return op_enclosing(loop);
}

// So that a fallback holds no further versions.
static int outermost_first(const void *first, const void *second) {
    return ((const Version *)first)->loop->index - ((const Version *)second)->loop->index;
}

bool version_loops(const Activity *activity) {
    VersionList versions = {0};
    FOR_EACH (Function *const, function, activity->program->functions)
        choose_in_region(activity, (*function)->body, &versions);
    choose_nest_versions(activity, &versions);
    if (versions.count)
        qsort(versions.items, (size_t)versions.count, sizeof *versions.items, outermost_first);
    // A test may use an earlier loop's results, and so must exist when those are replaced.
    ValueList tests = {0};
    FOR_EACH (const Version, version, versions) {
        Value *test = build_test(activity->program->module, *version);
        PUSH(context_of(activity), tests, test);
    }
    OpList inspected = {0};
    for (int i = 0; i < tests.count; i++) {
        Op *branch =
            make_version(activity->program->module, versions.items[i].loop, tests.items[i]);
        if (versions.items[i].inspections.count)
            PUSH(context_of(activity), inspected, branch);
    }
    FOR_EACH (Op *const, branch, inspected)
        take_in_arithmetic(activity->program->module, *branch);
    return versions.count > 0;
}
