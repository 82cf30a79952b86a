// widen.c: gives values their counterparts, and widens the pure ops.
//
// A lane that is not live holds any value at all, so an op that is undefined for some operands, or
// may raise a floating exception, is made safe under a mask. Floats are cleared as they enter
// masked arithmetic, which so works on zeros in those lanes, and each divisor is 1 there.
#include "transform/batch/widen.h"

#include "analysis/cost.h"
#include "opt/fold.h"

#include <math.h>

// ---- Counterparts ----

const Type *lanes_for(const Module *module, const Type *type, int width) {
    TypeTable *types = module->types;
    return type_lanes(types, is_pointer(type) ? type_basic(types, TYPE_SIZE) : type, width);
}

const Type *lanes_type_for(const Widener *w, const Type *type) {
    return lanes_for(w->b.module, type, w->shape->width);
}

const Type *counterpart_type(const Widener *w, const Value *value) {
    return is_varying(w->shape, value) ? lanes_type_for(w, value->type)
                                       : type_in_lane(w->shape, value);
}

void set_counterpart(Widener *w, const Value *value, Value *counterpart) {
    value_map_set(w->values, value, ir_named(counterpart, value->name));
}

Value *uniform_value(Widener *w, Value *value) { return value_map_get(w->values, value); }

Value *lanes_of(Widener *w, Value *value) {
    Value *counterpart = value_map_get(w->values, value);
    if (is_lanes(counterpart->type))
        return counterpart;
    const Type *element = lanes_type_for(w, value->type)->element;
    return ir_splat(&w->b, folded_convert(&w->b, counterpart, element), w->shape->width);
}

Value *counterpart_like(Widener *w, Value *value, const Value *model) {
    if (is_varying(w->shape, model))
        return lanes_of(w, value);
    return folded_convert(&w->b, uniform_value(w, value), type_in_lane(w->shape, model));
}

Value *where_live(Widener *w, Value *lanes, Value *otherwise) {
    return w->mask ? ir_select(&w->b, w->mask, lanes, otherwise) : lanes;
}

// ---- Uniform ops ----

// The pointer among the op's values whose type the others take, or null.
static const Value *leading_pointer(const Op *op) {
    if (op->code == OP_SELECT)
        return is_pointer(op_result(op)->type) ? op_result(op) : NULL;
    if (op->operands.count != 2 || !is_pointer(op_operand(op, 1)->type))
        return NULL;
    return op_operand(op, ir_is_constant(op_operand(op, 0)));
}

static void copy_uniform(Widener *w, const Op *op) {
    Op *copy = clone_op(&w->b, op, w->values);
    Builder before = builder_before(w->b.module, copy);
    const Value *leader = leading_pointer(op);
    for (int i = 0; leader && i < op->operands.count; i++)
        if (is_pointer(op_operand(op, i)->type))
            op_set_operand(
                copy, i,
                folded_convert(&before, op_operand(copy, i), type_in_lane(w->shape, leader)));
    if (op->code == OP_FIELD)
        copy->field = interleaved_field(w->shape, op);
    op_result(copy)->type = type_in_lane(w->shape, op_result(op));
}

// ---- Varying ops ----

static Value *pointee_size(Widener *w, const Value *pointer, const Type *type) {
    return ir_integer(w->b.module, type, type_size(type_in_lane(w->shape, pointer)->element));
}

static Value *widen_address(Widener *w, const Op *op) {
    Builder *b = &w->b;
    Value *base = lanes_of(w, op_operand(op, 0));
    if (op->code == OP_FIELD)
        return ir_add(b, base, ir_constant(b, base, interleaved_field(w->shape, op)->offset));
    Value *other = ir_convert(b, lanes_of(w, op_operand(op, 1)), base->type);
    if (op->code == OP_INDEX)
        return ir_add(b, base, ir_mul(b, other, pointee_size(w, op_result(op), base->type)));
    Value *bytes = ir_convert(b, ir_sub(b, base, other), counterpart_type(w, op_result(op)));
    return ir_div(b, bytes, pointee_size(w, leading_pointer(op), bytes->type));
}

// Each signed type that arithmetic takes is listed just before its unsigned one.
static Value *wrapping(Widener *w, const Op *op) {
    const Type *type = lanes_type_for(w, ir_type(&w->b, op_result(op)->type->kind + 1));
    Value *operands[2] = {NULL, NULL};
    for (int i = 0; i < op->operands.count; i++)
        operands[i] = folded_convert(&w->b, lanes_of(w, op_operand(op, i)), type);
    Value *result = op_result(ir_op(&w->b, op->code, op->operands.count, operands));
    return ir_convert(&w->b, result, counterpart_type(w, op_result(op)));
}

static bool may_overflow(const Op *op) {
    return is_signed(op_result(op)->type) &&
           (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL || op->code == OP_NEG);
}

// Whether a float is small and finite in each lane that is not live where `user` runs.
static bool is_tame(const Widener *w, const Value *value, const Op *user, int depth) {
    if (value->kind == VALUE_FLOAT)
        return isfinite(value->real);
    const Op *op = value->op;
    if (!op || op->parent != user->parent || !is_varying(w->shape, value) ||
        op_class(op) > CLASS_COMPLEX || !is_float(value->type))
        return false;
    bool is_made_safe = op_may_raise(op) && op->code != OP_SUM;
    for (int i = op->code == OP_SELECT; !is_made_safe && i < op->operands.count; i++)
        if (depth == 0 || !is_tame(w, op_operand(op, i), user, depth - 1))
            return false;
    return true;
}

// What the operand has to be in lanes that are not live, or null if anything will do.
static Value *harmless_operand(Widener *w, const Op *op, int position, const Value *lanes) {
    enum { DEEPEST = 4 };
    bool divides = (op->code == OP_DIV || op->code == OP_STRONG_DIV) && position == 1;
    if (op_may_trap(op) || divides || op->code == OP_SQRT || op_is_vector_math(op)) {
        bool is_safe = ir_is_constant(lanes) && !ir_is_integer(lanes, 0) && !ir_is_real(lanes, 0);
        return is_safe ? NULL : ir_constant(&w->b, lanes, 1);
    }
    // A sum of derivatives only adds to what its lane holds anyway.
    if (!op_may_raise(op) || (op->code == OP_SUM && position == 0) ||
        is_tame(w, op_operand(op, position), op, DEEPEST))
        return NULL;
    return ir_constant(&w->b, lanes, 0);
}

static Value *harmless_lanes(Widener *w, const Op *op, int position) {
    Value *lanes = lanes_of(w, op_operand(op, position));
    Value *otherwise = harmless_operand(w, op, position, lanes);
    return otherwise ? where_live(w, lanes, otherwise) : lanes;
}

static Value *extremum(Widener *w, const Op *op) {
    Builder *b = &w->b;
    Value *x = harmless_lanes(w, op, 0), *y = harmless_lanes(w, op, 1);
    Value *takes_y = ir_binary(b, op->code == OP_FMAX ? OP_GT : OP_LT, y, x);
    return ir_select(b, ir_binary(b, OP_OR, takes_y, ir_binary(b, OP_NE, x, x)), y, x);
}

static Value *widen_operator(Widener *w, const Op *op) {
    Op *copy = duplicate_op(&w->b, op);
    Widener before = *w;
    before.b.next = copy;
    for (int i = 0; i < op->operands.count; i++) {
        Value *operand = op_operand(op, i);
        if (op->code == OP_SELECT && i == 0 && !is_varying(w->shape, operand)) {
            op_set_operand(copy, i, uniform_value(w, operand));
            continue;
        }
        op_set_operand(copy, i, harmless_lanes(&before, op, i));
    }
    op_result(copy)->type = counterpart_type(w, op_result(op));
    return op_result(copy);
}

static Value *widen_varying(Widener *w, const Op *op) {
    switch (op->code) {
    case OP_INDEX:
    case OP_FIELD:
    case OP_DIFFERENCE:
        return widen_address(w, op);
    case OP_FMAX:
    case OP_FMIN:
        return extremum(w, op);
    default:
        return w->mask && may_overflow(op) ? wrapping(w, op) : widen_operator(w, op);
    }
}

// With -ffast-math, compilers estimate these in vectors of floats.
static bool rounds_otherwise_in_lanes(const Op *op) {
    return (op->code == OP_DIV || op->code == OP_SQRT) && op_result(op)->type->kind == TYPE_FLOAT;
}

bool is_cheap_in_lanes(const Op *op) {
    if ((op->flags & OP_PINNED) && rounds_otherwise_in_lanes(op))
        return false;
    return is_computed_inline(op) || op_is_vector_math(op);
}

static void widen_pure(Widener *w, const Op *op) {
    if (!is_varying(w->shape, op_result(op)))
        copy_uniform(w, op);
    else if (is_cheap_in_lanes(op))
        set_counterpart(w, op_result(op), widen_varying(w, op));
    else if (!value_map_find(w->values, op_result(op))) // It may have run with an earlier op.
        run_by_lane(w, op);
}

void widen_ops(Widener *w, const Region *region) {
    for (const Op *op = region->first; op != region->last; op = op->next) {
        w->b.location = op->location;
        if (op_class(op) <= CLASS_COMPLEX)
            widen_pure(w, op);
        else if (op->region_count || op->code == OP_CALL)
            widen_control(w, op);
        else
            widen_memory(w, op);
    }
}

// ---- What cannot be widened ----

// All lanes share a tape, so one may empty it only where no other can be holding a part.
static bool empties_tape_safely(const Op *op, const Region *root) {
    const Value *tape = op_operand(op, 0);
    if (tape->kind != VALUE_RESULT)
        return false;
    FOR_EACH_USE (use, tape) {
        const Op *user = use->user;
        if (user->code != OP_TAPE_DESTROY && op_ancestor_in(user, root) &&
            !op_ancestor_in(user, op->parent))
            return false;
    }
    return op->code == OP_TAPE_CLEAR || tape->op->parent == op->parent;
}

static const char *op_obstacle(const Op *op, const Region *root) {
    if (op_has_lanes(op))
        return "it has lanes already";
    if (op->code == OP_STACK_ARRAY)
        return "it has an array of variable length";
    if (op->code == OP_FOR && type_size(loop_counter(op)->type) > 8)
        return "it has a counter of 128 bits";
    bool empties_tape = op->code == OP_TAPE_CLEAR || op->code == OP_TAPE_DESTROY;
    bool is_tape_lost =
        op->code == OP_TAPE_ADOPT || (empties_tape && !empties_tape_safely(op, root));
    FOR_EACH (Value *const, result, op->results)
        is_tape_lost |= (*result)->type->kind == TYPE_TAPE && op->code != OP_TAPE_CREATE;
    return is_tape_lost ? "its tape cannot be shared" : NULL;
}

const char *widening_obstacle(const Region *region) {
    enum { MOST_STACK_BYTES = 16 * 1024, MOST_REPEATED_OPS = 600 };
    int64_t stack_bytes = 0;
    int repeated_ops = 0; // Those that may be written out for each lane.
    FOR_EACH_NESTED_OP (op, region) {
        const char *obstacle = op_obstacle(op, region);
        if (obstacle)
            return obstacle;
        if (op->code == OP_VARIABLE)
            stack_bytes += type_size(op_result(op)->type->element);
        repeated_ops += op_class(op) == CLASS_MEMORY || op_class(op) == CLASS_LIBM;
    }
    if (repeated_ops > MOST_REPEATED_OPS)
        return "its code would be too long";
    return stack_bytes > MOST_STACK_BYTES ? "its local arrays are too large" : NULL;
}
