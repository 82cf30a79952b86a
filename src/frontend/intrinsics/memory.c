// memory.c: loads and stores the lanes of intrinsics.
//
// An intrinsic may read memory of any type, where plain C may not. So each lane is accessed as what
// the pointer led to before it was cast, and memory of no such type is copied as bytes.
#include "frontend/intrinsics/intrinsics.h"

static bool is_word(const Type *type) {
    return is_real_type(type) &&
           (type_size(type) == sizeof(float) || type_size(type) == sizeof(double));
}

static Value *before_casts(Value *pointer) {
    Value *source = ir_operand_of(pointer, OP_CONVERT);
    return source && is_pointer(source->type) && !op_is_decay(pointer->op) ? before_casts(source)
                                                                           : pointer;
}

Value *lane_pointer(const Intrinsic *in, Value *pointer) {
    Value *source = before_casts(pointer);
    const Type *held = source->type->element;
    bool fits = is_word(held) && type_size(held) == type_size(in->element);
    return fits ? source : ir_cast_pointer(in->b, source, in->element);
}

// The pointer as one to the words that `bytes` of its memory are made of, or null if those are not
// known. Floats are taken to be where the intrinsic's name says so.
static Value *word_pointer(const Intrinsic *in, Value *pointer, int64_t bytes) {
    Value *source = before_casts(pointer);
    const Type *held = source->type->element;
    if (is_word(held) && bytes % type_size(held) == 0)
        return source;
    return is_float(in->element) ? lane_pointer(in, source) : NULL;
}

static Value *cell_at(const Intrinsic *in, Value *pointer, int position) {
    return ir_index(in->b, pointer, ir_int(in->b, position));
}

static Value *new_cells(const Intrinsic *in, const Type *element, int count) {
    const Type *type = type_sequence(in->b->module->types, TYPE_ARRAY, element, count);
    return ir_decay(in->b, new_variable(in->lowering, type, "lanes"));
}

static void copy_bytes(const Intrinsic *in, Value *to, Value *from, int64_t bytes) {
    ir_op(in->b, OP_COPY, 3, (Value *[]){to, from, ir_size(in->b->module, bytes)});
}

// ---- One lane ----

Value *fallback_lane(const Intrinsic *in, int lane) {
    return in->fallback.count ? in->fallback.items[lane] : ir_zero(in->b->module, in->element);
}

// What follows runs only if the condition holds, until `fall_into` the block that this gives.
static BasicBlock *skip_unless(const Intrinsic *in, Value *condition) {
    BasicBlock *taken = new_block(in->lowering), *after = new_block(in->lowering);
    branch(in->lowering, condition, taken, after, taken);
    return after;
}

Value *load_lane_if(const Intrinsic *in, Value *condition, Value *address, Value *fallback) {
    if (!condition)
        return lanes_as(in, one_lane(in, ir_load(in->b, address)), in->element).items[0];
    Value *variable = copy_to_variable(in->lowering, scalar_operand(fallback));
    BasicBlock *after = skip_unless(in, condition);
    ir_store(in->b, variable, load_lane_if(in, NULL, address, NULL));
    fall_into(in->lowering, after);
    return ir_load(in->b, variable);
}

void store_lane_if(const Intrinsic *in, Value *condition, Value *address, Value *lane) {
    BasicBlock *after = condition ? skip_unless(in, condition) : NULL;
    ir_store(in->b, address, lanes_as(in, one_lane(in, lane), address->type->element).items[0]);
    if (after)
        fall_into(in->lowering, after);
}

// ---- Lanes in a row ----

Value *spill_lanes(const Intrinsic *in, ValueList lanes) {
    Value *cells = new_cells(in, lanes.items[0]->type, lanes.count);
    store_lanes(in, cells, lanes);
    return cells;
}

ValueList load_lanes(const Intrinsic *in, Value *pointer, int count) {
    int64_t bytes = count * type_size(in->element);
    Value *words = word_pointer(in, pointer, bytes);
    if (!words) {
        words = new_cells(in, in->element, count);
        copy_bytes(in, words, before_casts(pointer), bytes);
    }
    ValueList lanes = {0};
    FOR_EACH_LANE (i, in->lowering, bytes / type_size(words->type->element)) {
        Value *lane = ir_load(in->b, cell_at(in, words, i));
        PUSH(in->lowering->context, lanes, lane);
    }
    return lanes_as(in, lanes, in->element);
}

void store_lanes(const Intrinsic *in, Value *pointer, ValueList lanes) {
    int64_t bytes = lanes.count * type_size(in->element);
    Value *words = word_pointer(in, pointer, bytes);
    if (!words) {
        copy_bytes(in, before_casts(pointer), spill_lanes(in, lanes), bytes);
        return;
    }
    lanes = lanes_as(in, lanes, words->type->element);
    FOR_EACH_LANE (i, in->lowering, lanes.count)
        ir_store(in->b, cell_at(in, words, i), lanes.items[i]);
}
