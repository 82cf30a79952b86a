// rule_sets.c: what a call with a rule does to sets.
//
// A rule says nothing of its pattern, so each output is taken to depend on every input, in any way.
// A little more is known of the simplest routines of BLAS.
#include "analysis/calls/model.h"
#include "transform/derive/library_rules.h"
#include "transform/sparse/rule_arrays.h"
#include "transform/sparse/sets.h"

// ---- Whole arrays ----

static void visit_to_read(const CellVisitor *visitor, Builder *b, Pair cells) {
    const SetVisitor *reader = (const SetVisitor *)visitor;
    add_to_cell(reader->walk, b, reader->variable, ir_load(b, cells.first));
}

// The rule may leave some cells as they were, but what those held is among its inputs.
static void visit_to_write(const CellVisitor *visitor, Builder *b, Pair cells) {
    const SetVisitor *writer = (const SetVisitor *)visitor;
    save_cell(writer->walk, b, cells.first);
    ir_store(b, cells.first,
             ir_convert(b, ir_load(b, writer->variable), cells.first->type->element));
}

// With no size, the rule may touch all of the block that the shadow lies in.
static ArrayRuns whole_block(const PatternWalk *walk, Builder *b, const Op *call, Value *shadow) {
    ArrayRuns runs = block_around(walk, b, shadow);
    ir_fail_if(b, ir_compare_with_zero(b, OP_EQ, runs.start),
               format(b->module->context, "the pattern needs the lengths of the arrays of '%s'",
                      op_callee(call)->name),
               "give them with ADC_SIZE");
    return runs;
}

static void require_plain_array(const PatternWalk *walk, const Op *call, const Value *array) {
    const Activity *activity = walk->sweep->activity;
    bool is_plain = type_holds_float(array->type->element);
    FOR_EACH_BIT (object, pointees(activity->points_to, array))
        is_plain &= !bitset_intersects(&object_at(activity->points_to, object)->contents,
                                       &activity->active) ||
                    !type_holds_pointer(array->type->element);
    if (!is_plain)
        fail_with_advice(walk->sweep->context, call->location,
                         format(walk->sweep->context,
                                "cannot tell which floats the rule for '%s' reaches, as --sparse "
                                "must",
                                op_callee(call)->name),
                         "pass it the arrays themselves, or leave out --sparse");
}

static void visit_rule_array(SetVisitor *visitor, Builder *b, const Op *call, int position,
                             ArrayRuns runs) {
    const PatternWalk *walk = visitor->walk;
    Value *array = op_operand(call, position), *shadow = shadow_of(walk->sweep, array);
    require_plain_array(walk, call, array);
    Builder guarded = where_shadowed(walk->sweep, b, array);
    guarded = builder_if_nonzero(&guarded, shadow);
    if (runs.start)
        runs.start = shadow;
    else
        runs = whole_block(walk, &guarded, call, shadow);
    ElementLoop loop = loop_over_elements(&guarded, runs, runs);
    visit_cells(&loop.b, &visitor->visitor,
                (Pair){ir_index(&loop.b, runs.start, loop.first), NULL});
}

// A library describes every array that carries derivatives.
static bool is_rule_array(const PatternWalk *walk, const Op *call, int position, ArrayRuns runs) {
    return holds_sets(walk->structure, op_operand(call, position)) &&
           (runs.start || has_unsized_arrays(walk->structure, call));
}

// ---- BLAS ----

static bool is_core_among(const PatternWalk *walk, const Op *call, StringList stems) {
    FOR_EACH (const char *const, stem, stems)
        if (has_suffix(op_callee(call)->name, *stem))
            return library_rules_of(walk->sweep->module, op_callee(call));
    return false;
}

static int position_in_core(const PatternWalk *walk, const Op *call, const char *name) {
    return position_of_parameter(library_rules_of(walk->sweep->module, op_callee(call))->arrays,
                                 name);
}

// A product is linear if only one of its factors has derivatives.
static bool is_linear_call(const PatternWalk *walk, const Op *call) {
    int factors = 0;
    for (int i = 1; i < call->operands.count; i++) {
        const Value *operand = op_operand(call, i);
        if (is_active(walk->sweep->activity, operand))
            return false;
        factors += holds_sets(walk->structure, operand) && !call_may_write(call, i);
    }
    return factors <= 1 &&
           is_core_among(walk, call, STRINGS("dot", "asum", "gemv", "symv", "ger", "gemm", "symm"));
}

// Whether what the array held counts. Null if it always does. A `beta` of zero discards it, though
// a product of a matrix and an empty vector leaves its output alone.
static Value *keeps_contents(const PatternWalk *walk, Builder *b, const Op *call, int position,
                             const ArrayRuns *runs) {
    if (!call_may_write(call, position) ||
        !is_core_among(walk, call, STRINGS("gemv", "symv", "gemm", "symm")) ||
        !ir_is_real(op_operand(call, position_in_core(walk, call, "beta")), 0))
        return NULL;
    Value *terms = elements_in(b, runs[position_in_core(walk, call, "a")]);
    return ir_compare_with_zero(b, OP_EQ, terms);
}

typedef struct {
    Value *cell, *set; // The set is what the cell held.
} VectorElement;

// A negative stride starts from the far end. The cell is null if the vector has no derivatives.
static VectorElement open_element(const PatternWalk *walk, Builder *b, const Op *call, int position,
                                  ArrayRuns runs, const Op *loop) {
    if (!position || !holds_sets(walk->structure, op_operand(call, position)))
        return (VectorElement){0};
    Value *vector = op_operand(call, position);
    Value *last = ir_sub(b, op_operand(loop, 1), ir_constant(b, runs.stride, 1));
    Value *from_end = ir_sub(b, loop_counter(loop), last);
    Value *step =
        ir_select(b, ir_compare_with_zero(b, OP_LT, runs.stride), from_end, loop_counter(loop));
    Value *cell = ir_index(b, shadow_of(walk->sweep, vector), ir_mul(b, step, runs.stride));
    Value *held = ir_zeroed_variable(b, cell->type->element, NULL);
    Builder own = where_shadowed(walk->sweep, b, vector);
    ir_store(&own, held, ir_load(&own, cell));
    return (VectorElement){cell, ir_load(b, held)};
}

static void set_element(const PatternWalk *walk, Builder *b, const Op *call, int position,
                        VectorElement element, Value *set) {
    if (!element.cell)
        return;
    Builder own = where_shadowed(walk->sweep, b, op_operand(call, position));
    save_cell(walk, &own, element.cell);
    ir_store(&own, element.cell,
             ir_convert(&own, as_handle(&own, set), element.cell->type->element));
}

static void walk_by_element(const PatternWalk *walk, Builder *b, const Op *call,
                            const ArrayRuns *runs) {
    int x = position_in_core(walk, call, "x"), y = position_in_core(walk, call, "y");
    Value *alpha = set_of_operands(walk, b, call, 1, call->operands.count - 1);
    Value *count = primal_of(walk->sweep, op_operand(call, position_in_core(walk, call, "n")));
    count = ir_convert(b, count, ir_type(b, TYPE_OFFSET));
    const Op *loop = ir_for(b, ir_constant(b, count, 0), count, "i");
    Builder body = builder_within(b, loop->regions[0]);
    VectorElement first = open_element(walk, &body, call, x, runs[x], loop);
    VectorElement second = open_element(walk, &body, call, y, runs[y], loop);
    Value *scaled = combine_sets(walk, &body, alpha, first.set, CURVED_ACROSS);
    if (is_core_among(walk, call, STRINGS("axpy")))
        scaled = combine_sets(walk, &body, scaled, second.set, CURVED_NOWHERE);
    if (call_may_write(call, x))
        set_element(walk, &body, call, x, first, y ? second.set : scaled);
    set_element(walk, &body, call, y, second, scaled);
}

// ---- Any call ----

static void walk_densely(const PatternWalk *walk, Builder *b, const Op *call,
                         const ArrayRuns *runs) {
    Value *scalars = as_handle(b, set_of_operands(walk, b, call, 1, call->operands.count - 1));
    Value *all = ir_variable_with(b, scalars->type, scalars, "inputs");
    SetVisitor reader = set_visitor(walk, visit_to_read, all);
    SetVisitor writer = set_visitor(walk, visit_to_write, all);
    for (int i = 1; i < call->operands.count; i++) {
        if (!is_rule_array(walk, call, i, runs[i]))
            continue;
        Builder kept = builder_if(b, keeps_contents(walk, b, call, i, runs));
        visit_rule_array(&reader, &kept, call, i, runs[i]);
    }
    Value *set = combine_sets(walk, b, ir_load(b, all), NULL,
                              is_linear_call(walk, call) ? CURVED_NOWHERE : CURVED_IN_FIRST);
    ir_store(b, all, set);
    for (int i = 1; i < call->operands.count; i++)
        if (is_rule_array(walk, call, i, runs[i]) && call_may_write(call, i))
            visit_rule_array(&writer, b, call, i, runs[i]);
    FOR_EACH (Value *const, result, call->results)
        give_set(walk, b, *result, set);
}

void walk_rule_call(const PatternWalk *walk, Builder *b, const Op *call) {
    ValueList arguments = {0};
    for (int i = 1; i < call->operands.count; i++)
        PUSH(b->module->context, arguments, value_or_zero(walk, op_operand(call, i)));
    const ArrayRuns *runs = rule_arrays(walk->sweep->logic, b, call, arguments);
    for (int i = 1; i < call->operands.count; i++)
        if (runs[i].start && holds_sets(walk->structure, op_operand(call, i)))
            add_to_hash(walk, b, runs[i].length);
    if (!has_sets(walk))
        return;
    bool is_by_element =
        is_core_among(walk, call, STRINGS("axpy", "axpy_itself", "scal", "copy", "swap"));
    (is_by_element ? walk_by_element : walk_densely)(walk, b, call, runs);
}
