// slices.c: marks the two slices of a program that its pattern has to run.
//
// Both grow backward from their roots until nothing changes. The roots of the decisive slice are
// the ops that move derivatives, which bring in their addresses but not their floats. Those of the
// needed slice are the fluid floats that a decisive op takes. If a loop turns out not to be
// coverable in the way that was assumed, it is given the next way, and all starts again.
#include "transform/sparse/structure.h"

#include "analysis/loops/polynomial.h"
#include "opt/passes.h"
#include "transform/sparse/rule_arrays.h"

typedef struct {
    Structure *structure;
    Context *context;
    ProgramSlice *slice; // The one that is growing.
    bool has_changed, must_restart;
    BitSet speculative; // The functions that are called where the program may never get.
    BitSet uncoverable; // The loops that will have to be followed, unless all starts again first.
} SliceMarker;

// ---- Marks ----

static void mark(SliceMarker *marker, BitSet *set, int index) {
    marker->has_changed |= bitset_add(marker->context, set, index);
}

static bool is_deciding(const SliceMarker *marker) {
    return marker->slice == &marker->structure->decisive;
}

static bool has_value(const SliceMarker *marker, const Value *value) {
    return value_set_has(&marker->slice->values, value);
}

static void add_value(SliceMarker *marker, const Value *value) {
    if (!ir_is_constant(value))
        mark(marker, &marker->slice->values, value->index);
}

static void foresee(SliceMarker *marker, const Value *value) {
    if (fluidity_of(marker->structure, value) == FLUIDITY_SETTLED)
        add_value(marker, value);
    else
        mark(marker, &marker->structure->foreseen, value->index);
}

static bool is_foreseen(const SliceMarker *marker, const Value *value) {
    return is_deciding(marker) && value_set_has(&marker->structure->foreseen, value) &&
           !has_value(marker, value);
}

static void mark_holders(SliceMarker *marker, BitSet *set, const Op *op) {
    const Program *program = marker->structure->activity->program;
    mark(marker, set, function_index(program->owners[op->index]));
    for (; op; op = op_enclosing(op))
        mark(marker, set, op->index);
}

static void add_op(SliceMarker *marker, const Op *op) {
    if (!bitset_has(&marker->slice->ops, op->index))
        mark_holders(marker, &marker->slice->ops, op);
}

static void pin(SliceMarker *marker, const Op *op) {
    mark_holders(marker, &marker->structure->pinning, op);
}

static void add_operand(SliceMarker *marker, const Op *op, const Value *operand) {
    Structure *structure = marker->structure;
    if (is_deciding(marker) && is_float(operand->type) &&
        fluidity_of(structure, operand) != FLUIDITY_SETTLED && !tests_table(structure, op)) {
        mark(marker, &structure->needed.values, operand->index);
        pin(marker, op);
    } else {
        add_value(marker, operand);
    }
}

// ---- Ops without regions ----

// In a speculative arm, the pattern has to know which cells of a shadow hold sets.
static bool hides_cells(const Activity *activity, const Op *op) {
    if (op->code == OP_STORE)
        return !is_float(op_operand(op, 1)->type);
    if (!is_block_op(op) || op->code == OP_REALLOC)
        return false;
    return layout_of(activity->views, op).kind != LAYOUT_TYPED;
}

// Returns whether the op is walked once for each of a few addresses.
static bool add_choices(SliceMarker *marker, const Op *op) {
    Choices choices = choices_of(marker->structure, op);
    if (!has_choices(choices))
        return false;
    FOR_EACH (Value *const, condition, choices.conditions)
        if (is_visible_at(*condition, op))
            foresee(marker, *condition);
    FOR_EACH (Value *const, leaf, choices.leaves)
        add_value(marker, *leaf);
    return true;
}

static bool add_whole_array(SliceMarker *marker, const Op *op) {
    Structure *structure = marker->structure;
    const Value *base = small_array_of(structure, op);
    if (!base)
        return false;
    add_value(marker, base);
    bitset_unite(marker->context, &structure->measured,
                 pointees(structure->activity->points_to, base));
    return true;
}

static void add_rule_arrays(SliceMarker *marker, const Op *call) {
    Structure *structure = marker->structure;
    for (int i = 1; i < call->operands.count; i++) {
        if (!locates_rule_arrays(structure, call, i))
            continue;
        add_value(marker, op_operand(call, i));
        if (has_unsized_arrays(structure, call))
            bitset_unite(marker->context, &structure->measured,
                         pointees(structure->activity->points_to, op_operand(call, i)));
    }
}

static void add_zero_factors(SliceMarker *marker, const Op *product) {
    ValueList factors = {0};
    for (int i = product->code == OP_POW; i < 2; i++)
        find_zero_factors(marker->structure, op_operand(product, i), &factors);
    FOR_EACH (Value *const, factor, factors)
        add_value(marker, *factor);
}

static bool is_speculative(const SliceMarker *marker, const Op *op) {
    const Structure *structure = marker->structure;
    for (const Op *holder = op_enclosing(op); holder; holder = op_enclosing(holder))
        if (is_covered(structure, holder))
            return true;
    const Function *owner = structure->activity->program->owners[op->index];
    return bitset_has(&marker->speculative, function_index(owner)) ||
           has_choices(choices_of(structure, op));
}

// A covered test may be all that keeps a subscript within its array.
static void measure_arrays(SliceMarker *marker, const Op *op) {
    Structure *structure = marker->structure;
    OpAccesses accesses = op_accesses(op);
    for (int i = 0; i < accesses.count; i++) {
        const Value *pointer = accesses.items[i].pointer;
        Address address = address_of(pointer);
        int64_t offset;
        bool is_fixed = ir_defined_by(address.base, OP_VARIABLE) && !is_block_op(op) &&
                        polynomial_as_constant(address.offset, &offset) && offset == 0;
        if (!is_fixed && is_measurable(structure->activity, pointer))
            bitset_unite(marker->context, &structure->measured,
                         pointees(structure->activity->points_to, pointer));
    }
}

static void add_access(SliceMarker *marker, const Op *op) {
    if (is_speculative(marker, op))
        measure_arrays(marker, op);
    if (hides_cells(marker->structure->activity, op))
        pin(marker, op);
    if (add_choices(marker, op) || add_whole_array(marker, op))
        return;
    for (int i = 0; i < (is_block_op(op) ? op->operands.count : 1); i++)
        add_value(marker, op_operand(op, i));
}

static void add_set_work(SliceMarker *marker, const Op *op) {
    add_op(marker, op);
    if (op->code == OP_CALL)
        add_rule_arrays(marker, op);
    else if (op->code == OP_SELECT)
        (is_float(op_result(op)->type) ? foresee : add_value)(marker, op_operand(op, 0));
    else if (op->code == OP_MUL || op->code == OP_FMA || op->code == OP_POW)
        add_zero_factors(marker, op);
    else if (op_class(op) == CLASS_MEMORY && !op_is_allocation(op))
        add_access(marker, op);
}

static bool gives_to_slice(const SliceMarker *marker, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (has_value(marker, *result))
            return true;
    return false;
}

static bool writes_decisive_floats(const Structure *structure, const Op *op) {
    FOR_EACH_COMMON_BIT (number, &structure->accesses.written[op->index],
                         &structure->decisive.groups)
        if (structure->accesses.groups.items[number].is_of_floats)
            return true;
    return false;
}

// The floats that a decisive op reads are settled, unless it takes them for integers or is a call.
// Those of a table are no matter, as nothing writes them; nor are those that a copy only takes
// along.
static void add_read(SliceMarker *marker, const Op *op, const AccessGroup *read) {
    Structure *structure = marker->structure;
    ProgramSlice *slice = marker->slice;
    if (is_deciding(marker) && read->is_of_floats) {
        bool loads_float = op->code == OP_LOAD && is_float(op_result(op)->type);
        if (is_block_op(op)
                ? !writes_decisive_floats(structure, op)
                : loads_float && fluidity_of(structure, op_result(op)) != FLUIDITY_SETTLED)
            return;
        if (!is_block_op(op) && !loads_float && op->code != OP_ACCUMULATE) {
            slice = &structure->needed;
            pin(marker, op);
        }
    }
    FOR_EACH (const int, writer, read->writers)
        mark(marker, &slice->groups, *writer);
}

static void add_run(SliceMarker *marker, const Op *op) {
    const AccessGroups *accesses = &marker->structure->accesses;
    add_op(marker, op);
    for (int i = 0; i < (op->code == OP_GRAFT ? 1 : op->operands.count); i++)
        if (op_operand(op, i)->type->kind != TYPE_TAPE)
            add_operand(marker, op, op_operand(op, i));
    FOR_EACH (const int, number, accesses->by_op[op->index])
        if (!accesses->groups.items[*number].is_write)
            add_read(marker, op, &accesses->groups.items[*number]);
    if (op->code == OP_CALL && is_deciding(marker))
        pin(marker, op);
}

bool runs_in(const Structure *structure, const ProgramSlice *slice, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (value_set_has(&slice->values, *result))
            return true;
    if (op_is_allocation(op))
        return false;
    const Activity *activity = structure->activity;
    if (slice == &structure->decisive && op->code == OP_COPY && has_adjoint(activity, op) &&
        layout_of(activity->views, op).kind == LAYOUT_MIXED)
        return true; // Its sets move with its pointers.
    return bitset_intersects(&structure->accesses.written[op->index], &slice->groups);
}

static void foresee_operands(SliceMarker *marker, const Op *op) {
    if (!passes_outlook(op))
        return;
    add_op(marker, op);
    FOR_EACH (Use *const, use, op->operands)
        foresee(marker, (*use)->value);
}

static void mark_simple(SliceMarker *marker, const Op *op) {
    Structure *structure = marker->structure;
    if (is_deciding(marker) && has_adjoint(structure->activity, op))
        add_set_work(marker, op);
    if (runs_in(structure, marker->slice, op))
        add_run(marker, op);
    else if (op->results.count == 1 && is_foreseen(marker, op_result(op)))
        foresee_operands(marker, op);
}

// ---- Calls ----

// A covered condition may be all that ends a recursion.
static bool may_recurse_for_ever(const Structure *structure, const Op *call) {
    const Op *holder = op_enclosing(call);
    while (holder && !is_covered(structure, holder))
        holder = op_enclosing(holder);
    return holder && is_recursive(structure->module, op_callee(call)) &&
           function_list_contains(reachable_functions(structure->module, op_callee(call)),
                                  structure->activity->program->owners[call->index]);
}

// A callee with decisive work computes its needed values too, so its call has to pass those.
static void mark_call(SliceMarker *marker, const Op *call, const Function *callee) {
    Structure *structure = marker->structure;
    const Activity *activity = structure->activity;
    FOR_EACH (Value *const, result, call->results)
        if (has_value(marker, *result))
            add_value(marker, op_operand(callee->body->last, (*result)->position));
    if (!writes_to_slice(structure, marker->slice, call) && !gives_to_slice(marker, call) &&
        !(is_deciding(marker) && has_adjoint(activity, call)))
        return;
    add_op(marker, call);
    if (is_deciding(marker) && is_speculative(marker, call))
        mark(marker, &marker->speculative, function_index(callee));
    bool is_forked = is_deciding(marker) && add_choices(marker, call);
    FOR_EACH (Value *const, parameter, callee->body->arguments) {
        const Value *argument = op_operand(call, (*parameter)->position + 1);
        if (has_value(marker, *parameter) && !is_forked)
            add_value(marker, argument);
        if (is_deciding(marker) && value_set_has(&structure->needed.values, *parameter) &&
            !ir_is_constant(argument))
            mark(marker, &structure->needed.values, argument->index);
    }
    if (is_deciding(marker) && (bitset_has(&structure->pinning, function_index(callee)) ||
                                may_recurse_for_ever(structure, call)))
        pin(marker, call);
}

// ---- Branches and loops ----

static void add_controls(SliceMarker *marker, const Op *op) {
    add_value(marker, op->code == OP_LOOP ? loop_condition(op) : op_operand(op, 0));
    if (op->code == OP_FOR)
        add_value(marker, op_operand(op, 1));
}

// Two sets cannot be joined as the bits of an integer.
static bool yields_bits(const Activity *activity, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (!is_float((*result)->type) && is_active(activity, *result))
            return true;
    return false;
}

static bool resists_covering(const Structure *structure, const Op *op) {
    return bitset_has(&structure->pinning, op->index) || yields_bits(structure->activity, op) ||
           bitset_intersects(&structure->accesses.escaping[op->index], &structure->decisive.groups);
}

static bool follows_from_decisive(const Structure *structure, const Value *value, int depth) {
    if (ir_is_constant(value) || (is_decisive(structure, value) && is_integer(value->type)))
        return true;
    if (!depth || !value->op || !op_is_pure(value->op))
        return false;
    FOR_EACH (Use *const, use, value->op->operands)
        if (!follows_from_decisive(structure, (*use)->value, depth - 1))
            return false;
    return true;
}

// An assertion about a size or a subscript may be all that keeps the pattern within its arrays.
static bool checks_decisive_values(const Structure *structure, const Op *branch) {
    enum { DEEPEST_CHECK = 4 };
    const Op *holder = op_enclosing(branch);
    return either_arm_ends_program(branch) &&
           (!holder || bitset_has(&structure->decisive.ops, holder->index)) &&
           fluidity_of(structure, op_operand(branch, 0)) == FLUIDITY_SETTLED &&
           follows_from_decisive(structure, op_operand(branch, 0), DEEPEST_CHECK);
}

static void mark_branch(SliceMarker *marker, const Op *op) {
    Structure *structure = marker->structure;
    FOR_EACH (Value *const, result, op->results) {
        bool is_wanted = has_value(marker, *result);
        if (!is_wanted && !is_foreseen(marker, *result))
            continue;
        add_op(marker, op);
        for (int i = 0; i < 2; i++)
            (is_wanted ? add_value : foresee)(marker, op_yielded(op, i, (*result)->position));
    }
    if (is_deciding(marker) &&
        (has_adjoint(structure->activity, op) || checks_decisive_values(structure, op)))
        add_op(marker, op);
    if (!bitset_has(&marker->slice->ops, op->index))
        return;
    if (!is_deciding(marker) || resists_covering(structure, op) ||
        (gives_to_slice(marker, op) && !fluid_exit(structure, op)))
        add_controls(marker, op);
    else
        foresee(marker, op_operand(op, 0));
}

static LoopCover fitting_cover(const SliceMarker *marker, const Op *loop) {
    const Structure *structure = marker->structure;
    if (resists_covering(structure, loop) || gives_to_slice(marker, loop))
        return LOOP_FOLLOWED;
    if (structure->loop_covers[loop->index] == LOOP_UNROLLED)
        return has_settled_end(structure, loop) ? LOOP_UNROLLED : LOOP_FOLLOWED;
    FOR_EACH (Value *const, argument, loop->regions[0]->arguments)
        if (has_value(marker, *argument))
            return LOOP_UNROLLED;
    return LOOP_CLOSED;
}

// What stands in the way of covering a loop may be gone once its counter is settled, or that of a
// loop around it.
static void reconsider(SliceMarker *marker, const Op *loop) {
    LoopCover *cover = &marker->structure->loop_covers[loop->index];
    if (fitting_cover(marker, loop) == *cover)
        return;
    if (*cover == LOOP_UNROLLED) {
        bitset_add(marker->context, &marker->uncoverable, loop->index);
        return;
    }
    *cover = loop->code == OP_LOOP ? LOOP_UNROLLED : LOOP_FOLLOWED;
    marker->must_restart = true;
}

static void mark_loop(SliceMarker *marker, const Op *loop) {
    Structure *structure = marker->structure;
    if (gives_to_slice(marker, loop) ||
        (is_deciding(marker) && has_adjoint(structure->activity, loop)))
        add_op(marker, loop);
    if (!bitset_has(&marker->slice->ops, loop->index))
        return;
    bool is_exactly_run = !is_deciding(marker) || !is_covered(structure, loop);
    if (is_exactly_run) {
        add_controls(marker, loop);
    } else {
        reconsider(marker, loop);
        if (structure->loop_covers[loop->index] != LOOP_UNROLLED || marker->must_restart)
            return;
        foresee(marker, loop_condition(loop));
    }
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        if (!has_value(marker, carried.argument) && !has_value(marker, carried.result))
            continue;
        add_value(marker, carried.initial);
        Value *step = is_exactly_run ? NULL : step_on_staying(structure, loop, i).amount;
        add_value(marker, step ? step : carried.next);
    }
}

// ---- The whole ----

static void grow_slice(SliceMarker *marker, ProgramSlice *slice) {
    const Activity *activity = marker->structure->activity;
    marker->slice = slice;
    for (int i = activity->program->ops.count - 1; i >= 0 && !marker->must_restart; i--) {
        const Op *op = activity->program->ops.items[i];
        if (op->code == OP_IF)
            mark_branch(marker, op);
        else if (op_is_loop(op))
            mark_loop(marker, op);
        else if (entered_callee(activity, op))
            mark_call(marker, op, defined_callee(op));
        else if (op->code != OP_YIELD)
            mark_simple(marker, op);
    }
}

// All that is computed from such an integer is known too, so no branch on that need be covered.
// Returns whether there are new ones.
static bool settle_followed(Structure *structure) {
    const Activity *activity = structure->activity;
    bool has_new = false;
    FOR_EACH_BIT (index, &structure->pinning) {
        const Op *op = activity->program->ops.items[index];
        if (op->region_count || entered_callee(activity, op))
            continue;
        FOR_EACH (Value *const, result, op->results)
            if (is_decisive(structure, *result) && !is_float((*result)->type))
                has_new |=
                    bitset_add(structure->module->context, &structure->followed, (*result)->index);
    }
    return has_new;
}

static bool try_marking(Structure *structure) {
    structure->decisive = structure->needed = (ProgramSlice){0};
    structure->foreseen = structure->pinning = structure->measured = (BitSet){0};
    find_fluidities(structure);
    SliceMarker marker = {structure, structure->module->context, .has_changed = true};
    while (marker.has_changed && !marker.must_restart) {
        marker.has_changed = false;
        grow_slice(&marker, &structure->decisive);
        grow_slice(&marker, &structure->needed);
    }
    if (marker.must_restart)
        return false;
    FOR_EACH_BIT (index, &marker.uncoverable)
        structure->loop_covers[index] = LOOP_FOLLOWED;
    return bitset_is_empty(&marker.uncoverable) && !settle_followed(structure);
}

// The pattern and its guard run such a call besides the derivative, and cannot undo what it does.
static void check_repeatable(const Structure *structure, const Op *call) {
    const Function *callee = op_callee(call);
    if (!(call_traits(call) & CALL_IS_ERRATIC) &&
        !(has_adjoint(structure->activity, call) && writes_callers_memory(structure, call)))
        return;
    Context *context = structure->module->context;
    fail_with_advice(context, call->location,
                     format(context,
                            "the pattern depends on this call to '%s', which cannot be run twice",
                            callee->name),
                     "make the call beforehand and pass in what it gives, or leave out --sparse");
}

static void survey_op(Structure *structure, const Op *op) {
    const Activity *activity = structure->activity;
    Context *context = structure->module->context;
    FOR_EACH (Value *const, result, op->results)
        if (is_short_float((*result)->type) && is_active(activity, *result))
            fail_with_advice(context, op->location, "--sparse does not take floats of 16 bits",
                             "compute with float or double, or leave out --sparse");
    if (op->region_count || entered_callee(activity, op) ||
        !(runs_in(structure, &structure->decisive, op) ||
          runs_in(structure, &structure->needed, op)))
        return;
    if (op->code == OP_CALL)
        check_repeatable(structure, op);
    else if (writes_callers_memory(structure, op))
        bitset_unite(context, &structure->undone, &effects_of(activity->effects, op)->writes);
    if (op->code == OP_REALLOC && writes_callers_memory(structure, op))
        fail_with_advice(context, op->location,
                         "the pattern depends on a block of the caller's that is resized here",
                         "resize it before the call, or leave out --sparse");
    structure->resizes_blocks |= op->code == OP_REALLOC;
}

const Structure *logic_structure(Logic *logic, const Subject *subject) {
    static const MemoTable structures = {sizeof(Structure)};
    Structure *structure = memo_record(logic->memo, &structures, MEMO_KEY((uintptr_t)subject));
    if (structure->activity)
        return structure;
    const Activity *activity = subject->activity;
    *structure = (Structure){
        logic->module, activity, group_accesses(activity), find_leaving_arms(activity),
        .loop_covers = NEW_ARRAY(logic->module->context, LoopCover, activity->program->ops.count)};
    while (!try_marking(structure))
        continue;
    FOR_EACH (Op *const, op, activity->program->ops)
        survey_op(structure, *op);
    return structure;
}
