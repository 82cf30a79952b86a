// x86_memory.c: the meanings of x86's loads, stores, gathers and scatters.
//
// A lane that a mask leaves out touches no memory, as there may be none.
#include "frontend/intrinsics/intrinsics.h"

static const ValueList no_lanes = {0};

static ValueList part_of(ValueList lanes, int first, int count) {
    return (ValueList){.items = lanes.items + first, .count = count};
}

static ValueList joined(const Intrinsic *in, ValueList low, ValueList high) {
    ValueList lanes = {0};
    for (int i = 0; i < low.count + high.count; i++)
        PUSH(in->lowering->context, lanes,
             i < low.count ? low.items[i] : high.items[i - low.count]);
    return lanes;
}

static ValueList reversed(const Intrinsic *in, ValueList lanes) {
    ValueList result = {0};
    for (int i = lanes.count; i-- > 0;)
        PUSH(in->lowering->context, result, lanes.items[i]);
    return result;
}

static ValueList repeated(const Intrinsic *in, ValueList lanes, int count) {
    return lanes.count < count ? repeated(in, joined(in, lanes, lanes), count) : lanes;
}

static ValueList as_integers(const Intrinsic *in, ValueList lanes, int64_t size) {
    return lanes_as(in, lanes, type_signed_integer(in->b->module->types, size));
}

// ---- Under a mask, which is that of the call or else the signs of a vector ----

static Value *is_enabled(const Intrinsic *in, ValueList signs, int lane) {
    return signs.count ? is_top_bit_set(in, signs.items[lane]) : lane_takes_part(in, lane);
}

static ValueList load_enabled(const Intrinsic *in, ValueList signs) {
    Value *cells = lane_pointer(in, scalar_argument(in, 0));
    ValueList lanes = {0};
    for (int i = 0; i < in->length; i++) {
        Value *address = ir_index(in->b, cells, ir_int(in->b, i));
        Value *lane = load_lane_if(in, is_enabled(in, signs, i), address, fallback_lane(in, i));
        PUSH(in->lowering->context, lanes, lane);
    }
    return lanes;
}

static ValueList store_enabled(const Intrinsic *in, ValueList signs) {
    Value *cells = lane_pointer(in, scalar_argument(in, 0));
    for (int i = 0; i < in->length; i++) {
        Value *address = ir_index(in->b, cells, ir_int(in->b, i));
        store_lane_if(in, is_enabled(in, signs, i), address,
                      in->arguments[in->argument_count - 1].items[i]);
    }
    return no_lanes;
}

ValueList load_by_sign(const Intrinsic *in) {
    return load_enabled(in, as_integers(in, in->arguments[1], type_size(in->element)));
}

ValueList store_by_sign(const Intrinsic *in) {
    return store_enabled(in, as_integers(in, in->arguments[1], type_size(in->element)));
}

// ---- In a row ----

// For these two, detail 1 reverses the lanes.
ValueList load_vector(const Intrinsic *in) {
    if (in->mask)
        return load_enabled(in, no_lanes);
    ValueList lanes = load_lanes(in, scalar_argument(in, 0), in->length);
    return in->row->detail ? reversed(in, lanes) : lanes;
}

ValueList store_vector(const Intrinsic *in) {
    if (in->mask)
        return store_enabled(in, no_lanes);
    ValueList lanes = part_of(in->arguments[1], 0, in->length);
    store_lanes(in, scalar_argument(in, 0), in->row->detail ? reversed(in, lanes) : lanes);
    return no_lanes;
}

// One lane; or with detail 1, one block.
ValueList load_repeated(const Intrinsic *in) {
    int count = in->row->detail ? lanes_in_block(in) : 1;
    return repeated(in, load_lanes(in, scalar_argument(in, 0), count), in->length);
}

ValueList store_repeated(const Intrinsic *in) {
    store_lanes(in, scalar_argument(in, 0),
                repeated(in, part_of(in->arguments[1], 0, 1), in->length));
    return no_lanes;
}

// For these two, the detail says which half. The other is that of the vector given, or zero.
ValueList load_half(const Intrinsic *in) {
    int half = in->length / 2;
    ValueList loaded = load_lanes(in, scalar_argument(in, in->argument_count - 1), half);
    if (in->argument_count == 1)
        return loaded;
    return in->row->detail ? joined(in, part_of(in->arguments[0], 0, half), loaded)
                           : joined(in, loaded, part_of(in->arguments[0], half, half));
}

ValueList store_half(const Intrinsic *in) {
    int half = in->length / 2;
    store_lanes(in, scalar_argument(in, 0),
                part_of(in->arguments[1], in->row->detail * half, half));
    return no_lanes;
}

// For these two, the first pointer is that of the upper half.
ValueList load_halves(const Intrinsic *in) {
    ValueList low = load_lanes(in, scalar_argument(in, 1), in->length / 2);
    return joined(in, low, load_lanes(in, scalar_argument(in, 0), in->length / 2));
}

ValueList store_halves(const Intrinsic *in) {
    int half = in->length / 2;
    store_lanes(in, scalar_argument(in, 1), part_of(in->arguments[2], 0, half));
    store_lanes(in, scalar_argument(in, 0), part_of(in->arguments[2], half, half));
    return no_lanes;
}

// ---- By index. The detail is the size of an index, and the immediate is its scale in bytes. ----

static Value *indexed_cell(const Intrinsic *in, Value *base, Value *index) {
    Builder *b = in->b;
    Value *cells = lane_pointer(in, base);
    int size = (int)type_size(in->element);
    bool is_whole = immediate(in) % size == 0;
    index = convert_scalar(in->lowering, index, ir_type(b, TYPE_OFFSET));
    index =
        ir_mul(b, index, ir_constant(b, index, is_whole ? immediate(in) / size : immediate(in)));
    if (is_whole)
        return ir_index(b, cells, index);
    Value *bytes = ir_cast_pointer(b, cells, ir_type(b, TYPE_CHAR));
    return ir_convert(b, ir_index(b, bytes, index), cells->type);
}

// AVX2 takes (base, indices) or (fallback, base, indices, signs), and AVX-512 takes (indices,
// base).
ValueList gather(const Intrinsic *in) {
    int base = is_pointer(scalar_argument(in, 0)->type) ? 0 : 1;
    bool has_signs = in->argument_count == 5;
    ValueList indices = as_integers(in, in->arguments[has_signs ? 2 : !base], in->row->detail);
    ValueList signs = has_signs ? in->arguments[3] : no_lanes, lanes = {0};
    for (int i = 0; i < in->length && i < indices.count; i++) {
        Value *address = indexed_cell(in, scalar_argument(in, base), indices.items[i]);
        Value *lane = load_lane_if(in, is_enabled(in, signs, i), address,
                                   has_signs ? in->arguments[0].items[i] : fallback_lane(in, i));
        PUSH(in->lowering->context, lanes, lane);
    }
    return lanes;
}

// Where two lanes have one index, the later stays.
ValueList scatter(const Intrinsic *in) {
    ValueList indices = as_integers(in, in->arguments[1], in->row->detail);
    for (int i = 0; i < in->arguments[2].count && i < indices.count; i++) {
        Value *address = indexed_cell(in, scalar_argument(in, 0), indices.items[i]);
        store_lane_if(in, lane_takes_part(in, i), address, in->arguments[2].items[i]);
    }
    return no_lanes;
}
