// bits.c: derivatives of integers that carry the bits of a float.
//
// Such a derivative is the bits of the float's, zero-extended. Bits that are only moved come back
// as they went. Anything computed from them has no derivative, and fails if it is asked for one.
#include "transform/derive/sweeps/sweep.h"

bool works_on_bits(const Op *op) {
    return op->code != OP_SELECT && op->code != OP_GRAFT &&
           (op->code == OP_BITCAST || !is_float(op_result(op)->type));
}

static const Type *unsigned_type(const Builder *b, int64_t size) {
    static const TypeKind kinds[] = {TYPE_UNSIGNED_CHAR, TYPE_UNSIGNED_SHORT, TYPE_UNSIGNED};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (type_size(ir_type(b, kinds[i])) == size)
            return ir_type(b, kinds[i]);
    return ir_type(b, TYPE_UINT64);
}

static Value *resized(Builder *b, Value *bits, int64_t size) {
    return ir_convert(b, bits,
                      type_in_lanes_of(b->module->types, unsigned_type(b, size), bits->type));
}

static Value *extended(Builder *b, Value *bits) { return resized(b, bits, sizeof(uint64_t)); }

static Value *reinterpreted(Builder *b, Value *value, const Type *element) {
    return ir_typed(b, OP_BITCAST, type_in_lanes_of(b->module->types, element, value->type), 1,
                    &value);
}

static void fail_if(Builder *b, Value *condition) {
    ir_fail_if(b, condition, "the bits of a float with a derivative were computed on",
               "use frexp, ldexp, fabs or copysign, or give the function a --rule");
}

static Value *to_float(Builder *b, Value *bits, const Type *type) {
    return reinterpreted(b, resized(b, bits, type_size(type)), type);
}

// Adding zero turns a negative zero, which has a bit set, into a positive one.
static Value *to_bits(Builder *b, Value *real) {
    Value *sum = ir_add(b, real, ir_zero(b->module, real->type));
    return extended(b, reinterpreted(b, sum, unsigned_type(b, type_size(lane_type(real->type)))));
}

// The float that an integer of this type holds whole, if the program has just one such type.
static const Type *float_held_by(const Sweep *sweep, const Type *type) {
    const Activity *activity = sweep->activity;
    unsigned kinds = 0;
    FOR_EACH_BIT (object, &activity->active)
        kinds |= activity->views->objects[object].float_kinds;
    for (TypeKind kind = TYPE_FLOAT; kind <= TYPE_DOUBLE; kind++) {
        const Type *real = type_basic(sweep->module->types, kind);
        if ((kinds | 1U << kind) == 1U << kind && type_size(real) == type_size(type))
            return real;
    }
    return NULL;
}

// Pieces of floats cannot be added, but as long as they are only moved one of them is zero.
Value *merge_pieces(Builder *b, Value *first, Value *second) {
    Value *has_second = is_nonzero(b, second);
    ir_fail_if(b, ir_binary(b, OP_AND, is_nonzero(b, first), has_second),
               "floats were copied as bytes of no known type, and both copies were used",
               "copy each value whole, from or to a pointer of its type");
    Value *merged = ir_binary(b, OP_OR, first, second);
    merged->op->flags |= OP_RELAXED;
    return merged;
}

Value *merge_bits(const Sweep *sweep, Builder *b, const Type *type, Value *first, Value *second) {
    const Type *real = float_held_by(sweep, type);
    if (!real)
        return merge_pieces(b, first, second);
    Value *addend = to_float(b, second, real);
    return to_bits(b, ir_add(b, to_float(b, first, real), addend));
}

// The derivative on the other side of a cast, which is of `type` there.
static Value *across_cast(Builder *b, Value *derivative, const Type *type) {
    if (is_float(type))
        return to_float(b, derivative, type);
    if (is_float(lane_type(derivative->type)))
        return to_bits(b, derivative);
    if (type_size(type) < (int64_t)sizeof(uint64_t)) {
        Value *kept = extended(b, resized(b, derivative, type_size(type)));
        fail_if(b, is_nonzero(b, ir_binary(b, OP_XOR, kept, derivative)));
    }
    return derivative;
}

static bool is_cast(const Op *op) { return op->code == OP_BITCAST || op->code == OP_CONVERT; }

void reverse_bits(Sweep *sweep, Builder *b, const Op *op) {
    Value *adjoint = adjoint_or_null(sweep, b, op_result(op));
    const Value *operand = op_operand(op, 0);
    if (adjoint && is_cast(op))
        add_adjoint(sweep, b, operand, across_cast(b, adjoint, operand->type));
    else if (adjoint)
        fail_if(b, is_nonzero(b, adjoint));
}

static bool is_byte(const Value *bits) { return type_size(ir_before_casts(bits)->type) == 1; }

void tangent_bits(Sweep *sweep, Builder *b, const Op *op) {
    const Value *result = op_result(op);
    Value *first = tangent_of(sweep, op_operand(op, 0));
    if (is_cast(op)) {
        set_tangent(sweep, result, across_cast(b, first, result->type));
    } else if (op->code == OP_OR && (op->flags & OP_RELAXED)) {
        Value *second = tangent_of(sweep, op_operand(op, 1));
        set_tangent(sweep, result,
                    is_byte(op_operand(op, 0)) || is_byte(op_operand(op, 1))
                        ? merge_pieces(b, first, second)
                        : merge_bits(sweep, b, result->type, first, second));
    } else {
        for (int i = 0; i < op->operands.count; i++)
            if (tangent_or_null(sweep, op_operand(op, i)))
                fail_if(b, is_nonzero(b, tangent_of(sweep, op_operand(op, i))));
    }
}

// ---- Memory. Shadow cells are floats, so their bits are read and written as bytes. ----

static Value *bits_buffer(const Sweep *sweep, Builder *b, const Value *shadow) {
    const Type *type = unsigned_type(b, type_size(shadow->type->element));
    return shadow_variable(b, type, "bits", sweep->key.width);
}

static void copy_cell_bytes(const Sweep *sweep, Builder *b, Value *destination, Value *source) {
    Value *bytes = ir_size(b->module, type_size(source->type->element) * sweep->key.width);
    ir_op(b, OP_COPY, 3, (Value *[]){destination, source, bytes});
}

Value *read_bits(const Sweep *sweep, Builder *b, Value *shadow) {
    Value *buffer = bits_buffer(sweep, b, shadow);
    copy_cell_bytes(sweep, b, buffer, shadow);
    return extended(b, load_derivative(b, buffer, sweep->key.width));
}

void write_bits(const Sweep *sweep, Builder *b, Value *shadow, Value *bits) {
    Value *buffer = bits_buffer(sweep, b, shadow);
    store_derivative(b, buffer, resized(b, bits, type_size(buffer->type->element)),
                     sweep->key.width);
    copy_cell_bytes(sweep, b, shadow, buffer);
}

void reverse_bits_load(Sweep *sweep, Builder *b, const Op *load) {
    Value *shadow = shadow_of(sweep, op_operand(load, 0));
    Value *adjoint = adjoint_of(sweep, b, op_result(load));
    Value *before = read_bits(sweep, b, shadow);
    write_bits(sweep, b, shadow, merge_bits(sweep, b, op_result(load)->type, before, adjoint));
}

// A constant over part of a live float changes it in a way that has no derivative. Bytes are let
// through, since that is how memory is cleared.
void reverse_bits_store(Sweep *sweep, Builder *b, const Op *store) {
    const Value *stored = op_operand(store, 1);
    Value *shadow = shadow_of(sweep, op_operand(store, 0));
    int64_t size = type_size(stored->type);
    if (is_active(sweep->activity, stored))
        add_adjoint(sweep, b, stored, read_bits(sweep, b, shadow));
    else if (size > 1 && size < (int64_t)sizeof(double) && !float_held_by(sweep, stored->type))
        fail_if(b, is_nonzero(b, read_bits(sweep, b, shadow)));
    clear_shadow(b, shadow, sweep->key.width);
}
