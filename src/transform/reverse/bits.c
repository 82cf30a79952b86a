// bits.c: adjoints of integers that carry the bits of a float.
//
// Such an adjoint is the bits of the float's adjoint, zero-extended. Bits that are only moved come
// back as they went. Anything computed from them has no derivative, and fails if it is asked for
// one.
#include "transform/reverse/sweep.h"
#include "transform/rules.h"

static const char computed_on[] = "the bits of a float with a derivative were computed on";

static const Type *unsigned_type(const Builder *b, int64_t size) {
    static const TypeKind kinds[] = {TYPE_UNSIGNED_CHAR, TYPE_UNSIGNED_SHORT, TYPE_UNSIGNED};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (type_size(ir_type(b, kinds[i])) == size)
            return ir_type(b, kinds[i]);
    return ir_type(b, TYPE_UNSIGNED_LONG);
}

static Value *is_nonzero(Builder *b, Value *bits) {
    return ir_binary(b, OP_NE, bits, ir_constant(b, bits, 0));
}

static void fail_if(Builder *b, Value *condition) {
    Builder then = builder_if(b, condition);
    const SourceFile *file = b->location.file;
    ir_fail(&then, file ? format(b->module->context, "line %d: %s", b->location.line, computed_on)
                        : computed_on);
}

static Value *to_float(Builder *b, Value *bits, const Type *type) {
    Value *narrow = ir_convert(b, bits, unsigned_type(b, type_size(type)));
    return ir_typed(b, OP_BITCAST, type, 1, &narrow);
}

// Adding zero turns a negative zero, which has a bit set, into a positive one.
static Value *to_bits(Builder *b, Value *real) {
    Value *sum = ir_add(b, real, ir_constant(b, real, 0));
    Value *bits = ir_typed(b, OP_BITCAST, unsigned_type(b, type_size(real->type)), 1, &sum);
    return ir_convert(b, bits, ir_type(b, TYPE_UNSIGNED_LONG));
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
Value *merge_bits(const Sweep *sweep, Builder *b, const Type *type, Value *first, Value *second) {
    const Type *real = float_held_by(sweep, type);
    if (real) {
        Value *addend = to_float(b, second, real);
        return to_bits(b, ir_add(b, to_float(b, first, real), addend));
    }
    Value *has_second = is_nonzero(b, second);
    fail_if(b, ir_binary(b, OP_AND, is_nonzero(b, first), has_second));
    return ir_binary(b, OP_OR, first, second);
}

void reverse_bits(Sweep *sweep, Builder *b, const Op *op) {
    Value *adjoint = adjoint_or_null(sweep, b, op_result(op));
    const Value *operand = op_operand(op, 0);
    if (!adjoint)
        return;
    if (op->code == OP_BITCAST && is_float(operand->type)) {
        add_adjoint(sweep, b, operand, to_float(b, adjoint, operand->type));
    } else if (op->code == OP_BITCAST && is_float(adjoint->type)) {
        add_adjoint(sweep, b, operand, to_bits(b, adjoint));
    } else if (op->code == OP_BITCAST || op->code == OP_CONVERT) {
        Value *narrow = ir_convert(b, adjoint, unsigned_type(b, type_size(operand->type)));
        fail_if(b, ir_binary(b, OP_NE, ir_convert(b, narrow, adjoint->type), adjoint));
        add_adjoint(sweep, b, operand, adjoint);
    } else {
        fail_if(b, is_nonzero(b, adjoint));
    }
}

// Shadow cells are floats, so their bits are read and written as bytes.
static void copy_bytes(Builder *b, Value *destination, Value *source, const Type *type) {
    ir_op(b, OP_COPY, 3, (Value *[]){destination, source, ir_size(b->module, type_size(type))});
}

static Value *read_bits(Builder *b, Value *shadow) {
    const Type *type = unsigned_type(b, type_size(shadow->type->element));
    Value *bits = ir_variable(b, type, "bits");
    copy_bytes(b, bits, shadow, type);
    return ir_convert(b, ir_load(b, bits), ir_type(b, TYPE_UNSIGNED_LONG));
}

void reverse_bits_load(Sweep *sweep, Builder *b, const Op *load) {
    Value *shadow = shadow_of(sweep, op_operand(load, 0));
    const Type *type = unsigned_type(b, type_size(shadow->type->element));
    Value *adjoint = adjoint_of(sweep, b, op_result(load));
    Value *merged = merge_bits(sweep, b, type, read_bits(b, shadow), adjoint);
    Value *bits = ir_variable(b, type, "bits");
    ir_store(b, bits, ir_convert(b, merged, type));
    copy_bytes(b, shadow, bits, type);
}

// A constant over part of a live float changes it in a way that has no derivative. Bytes are let
// through, since that is how memory is cleared.
void reverse_bits_store(Sweep *sweep, Builder *b, const Op *store) {
    const Value *stored = op_operand(store, 1);
    Value *shadow = shadow_of(sweep, op_operand(store, 0));
    int64_t size = type_size(stored->type);
    if (is_active(sweep->activity, stored))
        add_adjoint(sweep, b, stored, read_bits(b, shadow));
    else if (size > 1 && size < (int64_t)sizeof(double) && !float_held_by(sweep, stored->type))
        fail_if(b, is_nonzero(b, read_bits(b, shadow)));
    ir_clear(b, shadow);
}
