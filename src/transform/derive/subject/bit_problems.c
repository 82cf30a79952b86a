// bit_problems.c: finds where floats and pointers pass through integers in ways that lose a
// derivative. What is only possible is left to the tests that reverse mode makes at run time.
#include "ir/narrow.h"
#include "transform/derive/subject/workspace.h"

enum { SEARCH_DEPTH = 12, OFFSET_DEPTH = 3 };

static const char bit_advice[] =
    "use frexp, ldexp, fabs or copysign, or give the function a derivative with --rule";

static bool is_integer_step(const Op *op) {
    return op->results.count == 1 && is_integer(op_result(op)->type) &&
           op_result(op)->type->kind != TYPE_BOOL &&
           (op_class(op) == CLASS_OPERATOR || op->code == OP_CONVERT || op->code == OP_BITCAST);
}

// Whether the integer is computed from the bits of a varied float.
static bool comes_from_float(const Activity *activity, const Value *value, int depth) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    bool is_choice =
        op && (op->code == OP_SELECT || op->code == OP_GRAFT) && is_integer(value->type);
    if (!op || !depth || !(is_integer_step(op) || is_choice))
        return false;
    if (is_float(op_operand(op, 0)->type))
        return op->code == OP_BITCAST && is_varied(activity->graph, op_operand(op, 0));
    for (int i = 0; i < op->operands.count; i++)
        if (comes_from_float(activity, op_operand(op, i), depth - 1))
            return true;
    return false;
}

static bool becomes_float(const Value *value, int depth) {
    FOR_EACH_USE (use, value) {
        const Op *user = use->user;
        if (user->code == OP_BITCAST && is_float(op_result(user)->type))
            return true;
        if (depth && is_integer_step(user) && becomes_float(op_result(user), depth - 1))
            return true;
    }
    return false;
}

static bool computes_on_bits(const Activity *activity, const Op *op) {
    return op_class(op) == CLASS_OPERATOR && is_integer_step(op) && !(op->flags & OP_RELAXED) &&
           is_active(activity, op_result(op)) &&
           comes_from_float(activity, op_result(op), SEARCH_DEPTH) &&
           becomes_float(op_result(op), SEARCH_DEPTH);
}

static bool sets_bits_of_float(const Activity *activity, const Op *op) {
    return op->code == OP_STORE_BITS && points_to_active(activity, op_operand(op, 0)) &&
           may_pun(activity->views, op_operand(op, 0), CELL_FLOAT) &&
           ir_defined_by(op_operand(op, 0), OP_FIELD) &&
           op_operand(op, 0)->op->field->record->is_union;
}

bool holds_pointer_to_varied(const Activity *activity, const Value *address) {
    FOR_EACH_BIT (holder, pointees(activity->points_to, address)) {
        BitSet held = {0};
        bitset_unite(context_of(activity), &held,
                     &object_at(activity->points_to, holder)->contents);
        close_over_contents(activity->points_to, &held);
        if (has_varied_floats(activity->graph, &held))
            return true;
    }
    return false;
}

bool moves_pointer_as_integer(const Activity *activity, const Op *op) {
    if (op->code != OP_STORE || !is_integer(op_operand(op, 1)->type))
        return false;
    const Value *stored = ir_before_casts(op_operand(op, 1));
    const Op *load = ir_defined_by(stored, OP_LOAD);
    if (!load || !is_integer(stored->type))
        return false;
    int64_t size = type_size(stored->type);
    return (size == 1 || size >= stored->type->machine->pointer_size) &&
           may_pun(activity->views, op_operand(load, 0), CELL_POINTER) &&
           may_pun(activity->views, op_operand(op, 0), CELL_POINTER) &&
           holds_pointer_to_varied(activity, op_operand(load, 0));
}

// A caller's pointers may lead into one array, so only a block of the function's own is sure.
static bool lie_in_different_blocks(const PointsTo *points_to, const Value *to, const Value *from) {
    const Op *resizing = ir_defined_by(to, OP_REALLOC);
    if (resizing && ir_before_casts(op_operand(resizing, 0)) == from)
        return true;
    FOR_EACH_BIT (object, pointees(points_to, to))
        if (!object_at(points_to, object)->allocation ||
            bitset_has(pointees(points_to, from), object))
            return false;
    return !bitset_is_empty(pointees(points_to, to)) && !bitset_is_empty(pointees(points_to, from));
}

// Whether the integer is computed from the distance between two blocks, such as a resized one's
// move.
static bool spans_blocks(const Activity *activity, const Value *value, int depth) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (op && (op->code == OP_DIFFERENCE || op->code == OP_SUB)) {
        const Value *to = ir_before_casts(op_operand(op, 0)),
                    *from = ir_before_casts(op_operand(op, 1));
        if (is_pointer(to->type) && is_pointer(from->type))
            return lie_in_different_blocks(activity->points_to, to, from);
    }
    for (int i = 0; op && depth && is_integer_step(op) && i < op->operands.count; i++)
        if (spans_blocks(activity, op_operand(op, i), depth - 1))
            return true;
    return false;
}

// No pointer is ever kept where this one is loaded from, so it can only be a float's bits.
static bool loads_float_as_pointer(const Activity *activity, const Op *load) {
    const Value *address = op_operand(load, 0);
    const Op *member = ir_defined_by(address, OP_FIELD);
    if ((member && !member->field->record->is_union) ||
        !bitset_is_empty(pointees(activity->points_to, op_result(load))))
        return false;
    FOR_EACH_BIT (object, pointees(activity->points_to, address))
        if (activity->views->objects[object].is_reinterpreted &&
            is_varied_part(activity->graph, object, PART_FLOATS))
            return true;
    return false;
}

// Only an integer of a word or less can carry a derivative in the place of a float's bits.
static bool hides_float(const Activity *activity, const Op *op) {
    if (makes_pointer_from_integer(op))
        return comes_from_float(activity, op_operand(op, 0), 2);
    if (op->code != OP_LOAD)
        return false;
    const Type *type = op_result(op)->type;
    if (is_pointer(type))
        return loads_float_as_pointer(activity, op);
    return is_integer(type) && type_size(type) > (int64_t)sizeof(double) &&
           is_active(activity, op_result(op));
}

// Activity ends at a code, so there is no telling whether a value is made from it again.
static bool encodes_varied_value(const Activity *activity, const Op *op) {
    for (int i = 0; gives_code(op->code) && i < op->operands.count; i++)
        if (is_varied(activity->graph, op_operand(op, i)))
            return true;
    return false;
}

Problem find_bit_problem(const Activity *activity, Op *op) {
    Problem problem = {op, op->location, .advice = bit_advice};
    if (computes_on_bits(activity, op) || sets_bits_of_float(activity, op)) {
        problem.message = "cannot differentiate a computation on the bits of a floating value";
    } else if (hides_float(activity, op)) {
        problem.message =
            "the bits of a value with a derivative are kept in a pointer or a wide integer";
        problem.advice = "keep it as a floating value, or in an integer of its own size";
    } else if (encodes_varied_value(activity, op)) {
        problem.message = "a value with a derivative is packed into a narrow format's code";
        problem.advice = "round it with 'adc truncate' instead, or give the function a --rule";
    } else if (makes_pointer_from_integer(op) && has_shadow(activity, op_result(op))) {
        problem.message = "a pointer to values with derivatives is made from an integer";
        problem.advice = "keep it as a pointer, and move it by adding an offset";
    } else if (moves_pointer_as_integer(activity, op)) {
        problem.message = "a pointer to values with derivatives may be copied as an integer here";
        problem.advice = "copy it with memcpy or by assignment";
    } else if (op->code == OP_INDEX && spans_blocks(activity, op_operand(op, 1), OFFSET_DEPTH) &&
               type_reaches_float(context_of(activity), typed_pointer(op_operand(op, 0))->type)) {
        problem.message = "a pointer is moved by the distance between two blocks";
        problem.advice = "add its offset in the old block to the start of the new one";
    }
    return problem.message ? problem : (Problem){0};
}
