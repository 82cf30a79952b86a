// hazards.c: finds where a kernel's threads depend on each other in ways that adc cannot follow.
#include "gpu/derive/kernel.h"

#include "analysis/loops/facts.h"

#include <stdlib.h>

void refuse_in_kernel(Context *context, const Op *op, const char *message, const char *advice) {
    report(context, SEVERITY_ERROR, op->location, "%s", message);
    report_inlined_calls(context, op->location);
    if (advice)
        report(context, SEVERITY_NOTE, (Location){0}, "%s", advice);
    context_unwind(context);
}

// ---- Barriers ----

static void check_barrier(Context *context, const Variation *variation, const Op *barrier) {
    const Op *cause = NULL;
    for (const Op *owner = op_enclosing(barrier); owner; owner = op_enclosing(owner))
        if (own_control_variation(variation, owner) & AXES_OF_BLOCK)
            cause = owner;
    if (!cause)
        return;
    report(context, SEVERITY_ERROR, barrier->location,
           "this barrier is under divergent control: some threads of a block may not reach it");
    report_inlined_calls(context, barrier->location);
    report(context, SEVERITY_NOTE, cause->location,
           "this %s depends on the thread; guard the work with it, but not the barrier",
           op_is_loop(cause) ? "loop" : "condition");
    context_unwind(context);
}

static void check_volatile(Context *context, const Variation *variation, const Op *op) {
    if (op_class(op) == CLASS_MEMORY && (op->flags & OP_VOLATILE) &&
        audience_of(variation, op_operand(op, 0)))
        refuse_in_kernel(context, op, "threads may pass values through this volatile memory",
                         "put a barrier between the steps, and drop 'volatile'");
}

// ---- Stores that many threads repeat ----

typedef struct {
    Op *store;
    Axes axes;         // Along these, threads store to the same cell.
    Grouping grouping; // So do these.
} Repetition;

// The axes along which the guards of a store let some threads pass and not others.
typedef struct {
    Axes singled; // Perhaps only one passes.
    Axes ranged;  // A range of them passes, which need not start with the first.
} Selection;

// Whether it differs between threads only by their indices.
static bool is_of_indices(const Variation *variation, Polynomial polynomial) {
    for (int i = 0; i < polynomial.term_count; i++) {
        const Term *term = &polynomial.terms[i];
        for (int k = 0; k < term->degree; k++)
            if (value_variation(variation, term->factors[k]) != axis_of(term->factors[k]))
                return false;
    }
    return !polynomial.is_unknown;
}

static Axes indices_in(Polynomial polynomial) {
    Axes axes = AXES_NONE;
    for (int i = 0; i < polynomial.term_count; i++)
        for (int k = 0; k < polynomial.terms[i].degree; k++)
            axes |= axis_of(polynomial.terms[i].factors[k]);
    return axes;
}

// Under `i < n`, the first thread passes if any does.
static void select_by(const Variation *variation, Fact guard, Selection *selection) {
    Axes axes = value_variation(variation, guard.condition);
    Polynomial lesser, greater;
    if (!read_inequality(guard, &lesser, &greater) || !is_of_indices(variation, lesser) ||
        !is_of_indices(variation, greater) || polynomial_equal(greater, polynomial_constant(1)))
        selection->singled |= axes;
    else
        selection->ranged |= is_never_negative(lesser) ? indices_in(greater) : axes;
}

static Selection selection_of(Context *context, const Variation *variation, const Op *op) {
    Selection selection = {0};
    FactList guards = facts_at(context, op);
    FOR_EACH (const Fact, guard, guards)
        if (!guard->has_parts)
            select_by(variation, *guard, &selection);
    for (const Op *owner = op_enclosing(op); owner; owner = op_enclosing(owner))
        if (op_is_loop(owner))
            selection.singled |= own_control_variation(variation, owner);
    return selection;
}

static void warn_of_range(Context *context, const Op *store) {
    report(context, SEVERITY_WARNING, store->location,
           "if several threads store to this cell, each of them takes its derivative");
    report_inlined_calls(context, store->location);
    report(context, SEVERITY_NOTE, (Location){0},
           "leave the store to one thread, chosen with '=='");
}

static bool may_store_derivatives(const Op *op) {
    return op_accesses(op).items[0].action == MEMORY_WRITE &&
           !is_integer(op_operand(op, 0)->type->element);
}

static Axes repeated_along(Context *context, const Variation *variation, const Op *op,
                           Axes spanned) {
    const Value *address = op_operand(op, 0);
    Selection selection = selection_of(context, variation, op);
    Axes axes = spanned & audience_of(variation, address) &
                ~(value_variation(variation, address) | selection.singled);
    if (axes & selection.ranged)
        warn_of_range(context, op);
    return axes & ~selection.ranged;
}

static bool may_see(const Variation *variation, const Op *op, Repetition repetition) {
    const PointsTo *points_to = variation_points_to(variation);
    if (op->code != OP_LOAD && op->code != OP_COPY && op->code != OP_ACCUMULATE)
        return false;
    return may_point_alike(points_to, op_read_pointer(op), op_operand(repetition.store, 0)) &&
           ((repetition.axes & AXES_OF_GRID) || !barrier_separates(op, repetition.store));
}

static void require_unseen(Context *context, const Variation *variation, const Function *kernel,
                           Repetition repetition) {
    FOR_EACH_NESTED_OP (op, kernel->body)
        if (may_see(variation, op, repetition))
            refuse_in_kernel(
                context, repetition.store,
                "several threads store to this cell while its memory is being read",
                "leave the store to one thread and follow it with a barrier, or use an "
                "atomic addition");
}

// Has only the first of the threads make the store. Any one of them might have stored last, and if
// they all took the adjoint, it would count many times.
static void leave_to_first(Module *module, Repetition repetition) {
    Builder b = builder_before(module, repetition.store);
    Value *indices = NULL;
    for (int bit = 0; bit < 2 * AXIS_COUNT; bit++) {
        if (!(repetition.axes >> bit & 1))
            continue;
        Value *index = index_along(&b, bit);
        indices = indices ? ir_binary(&b, OP_OR, indices, index) : index;
    }
    b = builder_if(&b, indices ? ir_compare_with_zero(&b, OP_EQ, indices) : NULL);
    b = builder_if(&b, repetition.grouping.number ? leads_group(&b, repetition.grouping) : NULL);
    op_move(repetition.store, b.region, b.region->last);
}

// ---- Stores to the cells of neighbours ----

// A thread stores to the same cell as the one that is so far from it, as with `tile[i]` and
// `tile[i + 1]`.
typedef struct {
    Op *store; // The later of the two.
    int axis, distance;
} Overlap;

typedef ARRAY(Overlap) OverlapList;

// The distance is zero if there is none.
static Overlap overlap_between(const Op *store, Op *other) {
    enum { FARTHEST = 2 };
    Address own = address_of(op_operand(store, 0)), theirs = address_of(op_operand(other, 0));
    Polynomial gap = polynomial_add(theirs.offset, -1, own.offset);
    for (int i = 0; own.base == theirs.base && i < own.offset.term_count; i++) {
        const Term *term = &own.offset.terms[i];
        const Value *axis =
            term->degree == 1 ? ir_operand_of(term->factors[0], OP_THREAD_INDEX) : NULL;
        for (int distance = -FARTHEST; axis && distance <= FARTHEST; distance++)
            if (distance &&
                polynomial_equal(gap, polynomial_constant(distance * term->coefficient)))
                return (Overlap){other, (int)axis->integer, abs(distance)};
    }
    return (Overlap){0};
}

static const char overlap_advice[] =
    "have one thread store each cell; for a halo, the first and the last";

// Rows are long, but a block may have so few of them that there is no such neighbour.
static void note_overlap(Context *context, OverlapList *overlaps, Overlap overlap) {
    if (!overlap.distance)
        return;
    if (overlap.axis == 0)
        refuse_in_kernel(context, overlap.store,
                         "this cell is also stored to by a neighbouring thread", overlap_advice);
    FOR_EACH (const Overlap, known, *overlaps)
        if (known->store->parent == overlap.store->parent && known->axis == overlap.axis &&
            known->distance <= overlap.distance)
            return;
    PUSH(context, *overlaps, overlap);
}

static void find_overlaps(Context *context, const Variation *variation, const Op *store,
                          OverlapList *overlaps) {
    if (store->code != OP_STORE || !is_float(op_operand(store, 1)->type) ||
        ir_is_constant(op_operand(store, 1)) ||
        audience_of(variation, op_operand(store, 0)) != AXES_OF_BLOCK ||
        (control_variation(variation, store->parent) & AXES_OF_BLOCK))
        return;
    for (Op *op = store->next; op && !op_has_barrier(op); op = op->next)
        if (op->code == OP_STORE)
            note_overlap(context, overlaps, overlap_between(store, op));
}

static void require_no_neighbour(Module *module, Overlap overlap) {
    Builder b = builder_before(module, overlap.store);
    Value *size = size_along(&b, overlap.axis);
    ir_fail_if(&b, ir_binary(&b, OP_GT, size, ir_constant(&b, size, overlap.distance)),
               "in a block of this shape, a cell is also stored to by a neighbouring thread",
               overlap_advice);
}

void settle_hazards(Module *module, Function *kernel) {
    Context *context = module->context;
    const Variation *variation = analyze_variation(module, kernel);
    Axes spanned = axes_read_by(kernel);
    ARRAY(Repetition) repetitions = {0};
    OverlapList overlaps = {0};
    FOR_EACH_NESTED_OP (op, kernel->body) {
        if (op->code == OP_BARRIER)
            check_barrier(context, variation, op);
        check_volatile(context, variation, op);
        find_overlaps(context, variation, op, &overlaps);
        if (!may_store_derivatives(op) || !audience_of(variation, op_operand(op, 0)))
            continue;
        Repetition repetition = {op, repeated_along(context, variation, op, spanned),
                                 grouping_of(context, variation, op)};
        if (!repetition.axes && !repetition.grouping.number)
            continue;
        require_unseen(context, variation, kernel, repetition);
        PUSH(context, repetitions, repetition);
    }
    FOR_EACH (const Overlap, overlap, overlaps)
        require_no_neighbour(module, *overlap);
    FOR_EACH (const Repetition, repetition, repetitions)
        leave_to_first(module, *repetition);
}

// ---- What has no derivative among threads ----

static bool includes_common_memory(const Activity *activity, const BitSet *objects) {
    FOR_EACH_BIT (object, objects)
        if (object_audience(object_at(activity->points_to, object)))
            return true;
    return false;
}

static bool is_common(const Activity *activity, const Value *pointer) {
    return includes_common_memory(activity, pointees(activity->points_to, pointer));
}

// The adjoints of bits are merged by a load and a store, which cannot be made atomic.
static bool reads_common_bits(const Activity *activity, const Op *op) {
    if (activity->question->direction == DIRECTION_FORWARD || !has_adjoint(activity, op))
        return false;
    if (op->code == OP_COPY) {
        Layout layout = layout_of(activity->views, op);
        return (layout.kind != LAYOUT_TYPED || (layout.unaligned & END_SOURCE)) &&
               is_common(activity, source_of(op));
    }
    return op->code == OP_LOAD && !is_float(op_result(op)->type) &&
           is_common(activity, op_operand(op, 0));
}

static bool has_hidden_shadow(const Activity *activity, const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        if (op_operand(op, i)->kind == VALUE_GLOBAL && has_shadow(activity, op_operand(op, i)))
            return true;
    return false;
}

// A snapshot would take, and put back, the cells of other threads too.
static bool is_unfit_checkpoint(const Activity *activity, const Op *op) {
    const Program *program = activity->program;
    if (!op_is_loop(op) || !snapshots_at(program->module, op->location))
        return false;
    const Effects *own = effects_of(activity->effects, op);
    BitSet changing = {0};
    FOR_EACH_BIT (object, &entry_effects(activity)->clobbers)
        if (bitset_has(&own->reads, object) || bitset_has(&own->clobbers, object))
            bitset_add(program->module->context, &changing, object);
    return own->has_barrier || !bitset_is_empty(&changing);
}

static void check_op(const Activity *activity, const Op *op) {
    Context *context = context_of(activity);
    if (op->code == OP_FETCH_ADD &&
        (is_active(activity, op_result(op)) || is_active(activity, op_operand(op, 1)) ||
         (is_float(op_result(op)->type) && points_to_active(activity, op_operand(op, 0)))))
        refuse_in_kernel(context, op,
                         "the result of this atomic addition depends on the order of the threads, "
                         "so it has no derivative",
                         "leave the result unused");
    if (op_is_shuffle(op) && is_integer(op_result(op)->type) && is_active(activity, op_result(op)))
        refuse_in_kernel(context, op, "a value with a derivative is shuffled as bits",
                         "shuffle it as a float or a double");
    if (reads_common_bits(activity, op))
        refuse_in_kernel(context, op,
                         "values with derivatives are read as bits from memory that threads share",
                         "read them through a pointer of their type");
    if (has_hidden_shadow(activity, op))
        refuse_in_kernel(context, op, "a derivative passes through a global variable of the device",
                         "pass its memory as a parameter of the kernel");
    if (is_unfit_checkpoint(activity, op))
        refuse_in_kernel(context, op,
                         "a loop of a kernel cannot have a checkpoint if it has a barrier, or uses "
                         "memory that the kernel may change",
                         "keep its state in local variables, and declare the pointers restrict");
}

void check_kernel_activity(const Activity *activity) {
    FOR_EACH (Op *const, op, activity->program->ops)
        check_op(activity, *op);
}
