// x86_moves.c: the meanings of x86's shuffles, permutes and blends.
#include "frontend/intrinsics/intrinsics.h"

// The field of the immediate that has `width` bits and comes at that position.
static int field(const Intrinsic *in, int position, int width) {
    enum { IMMEDIATE_BITS = 8 };
    return immediate(in) >> (position * width % IMMEDIATE_BITS) & ((1 << width) - 1);
}

// ---- By an immediate ----

// Each lane comes from anywhere in its own block of the argument.
int shuffle_one(const Intrinsic *in, int lane) {
    int block = lanes_in_block(in);
    return lane / block * block + field(in, lane, block / 2);
}

// The same, but the upper half of each block comes from the second argument.
int shuffle_in_blocks(const Intrinsic *in, int lane) {
    int block = lanes_in_block(in);
    return shuffle_one(in, lane) + (lane % block < block / 2 ? 0 : in->length);
}

// Whole blocks move, and the upper half of the result comes from the second argument.
int shuffle_blocks(const Intrinsic *in, int lane) {
    int block = lanes_in_block(in), width = in->length / block / 2;
    return field(in, lane / block, width) * block + lane % block +
           (lane < in->length / 2 ? 0 : in->length);
}

int permute_halves(const Intrinsic *in, int lane) {
    int half = in->length / 2, choice = field(in, lane / half, 4);
    return choice & 8 ? -1 : choice % 4 * half + lane % half;
}

int permute_fours(const Intrinsic *in, int lane) { return lane / 4 * 4 + field(in, lane, 2); }

int blend_by_immediate(const Intrinsic *in, int lane) {
    return lane + field(in, lane, 1) * in->length;
}

int insert_and_clear(const Intrinsic *in, int lane) {
    if (field(in, lane, 1))
        return -1;
    return lane == field(in, 2, 2) ? in->length + field(in, 3, 2) : lane;
}

// The first argument lies above the second, and the pair moves down by whole lanes.
int align_right(const Intrinsic *in, int lane) {
    return (in->length + lane + immediate(in) % in->length) % (2 * in->length);
}

// Within each block, the last vector moves down by so many bytes, or with detail -1 up. What comes
// in is from the first vector if there are two, and otherwise zero.
int shift_block(const Intrinsic *in, int lane) {
    int block = lanes_in_block(in), vectors = in->argument_count - 1;
    int source = lane % block + in->row->detail * immediate(in) / (int)type_size(in->element);
    if (source < 0 || source >= vectors * block)
        return -1;
    return (vectors - 1 - source / block) * in->length + lane / block * block + source % block;
}

// ---- Fixed ----

int repeat_in_pairs(const Intrinsic *in, int lane) { return lane / 2 * 2 + in->row->detail; }

// The lower halves of both; or with detail 1, the upper halves, the second argument's first.
int move_halves(const Intrinsic *in, int lane) {
    int is_upper = in->row->detail;
    return (lane / 2 ^ is_upper) * in->length + 2 * is_upper + lane % 2;
}

// ---- Decided at run time. The lanes go through an array, which constant subscripts do away with.
// ----

// Within blocks, the index of a double starts at its second bit.
static Value *subscript_for(const Intrinsic *in, Value *index, int lane, int count) {
    Builder *b = in->b;
    int range = in->row->detail == INDICES_IN_BLOCKS ? lanes_in_block(in) : count;
    index = convert_scalar(in->lowering, index, ir_type(b, TYPE_INT));
    if (in->row->detail == INDICES_IN_BLOCKS && range == 2)
        index = ir_binary(b, OP_SHR, index, ir_int(b, 1));
    return ir_add(b, ir_binary(b, OP_AND, index, ir_int(b, range - 1)), ir_int(b, lane & -range));
}

ValueList permute_by_index(const Intrinsic *in) {
    int position = in->row->detail != INDICES_FIRST;
    ValueList table = {0}, lanes = {0};
    for (int i = 0; i < in->argument_count; i++)
        for (int lane = 0; i != position && lane < in->length; lane++)
            PUSH(in->lowering->context, table, in->arguments[i].items[lane]);
    Value *cells = spill_lanes(in, table);
    ValueList indices = lanes_as(in, in->arguments[position],
                                 type_signed_integer(in->b->module->types, type_size(in->element)));
    for (int i = 0; i < in->length; i++) {
        Value *subscript = subscript_for(in, indices.items[i], i, table.count);
        Value *lane = ir_load(in->b, ir_index(in->b, cells, subscript));
        PUSH(in->lowering->context, lanes, lane);
    }
    return lanes;
}

static Value *counted_on(const Intrinsic *in, Value *count, Value *condition) {
    return ir_add(in->b, count, convert_scalar(in->lowering, condition, count->type));
}

// The lanes that take part move together at the start of the result, or of the memory given.
ValueList compress(const Intrinsic *in) {
    ValueList lanes = in->arguments[in->argument_count - 1], fallback = {0};
    bool is_store = in->argument_count == 2;
    for (int i = 0; i < lanes.count; i++)
        PUSH(in->lowering->context, fallback, fallback_lane(in, i));
    Value *cells = is_store ? lane_pointer(in, scalar_argument(in, 0)) : spill_lanes(in, fallback);
    Value *count = ir_int(in->b, 0);
    for (int i = 0; i < lanes.count; i++) {
        Value *takes_part = lane_takes_part(in, i);
        store_lane_if(in, takes_part, ir_index(in->b, cells, count), lanes.items[i]);
        count = counted_on(in, count, takes_part);
    }
    return is_store ? (ValueList){0} : load_lanes(in, cells, lanes.count);
}

// The reverse of that.
ValueList expand(const Intrinsic *in) {
    Value *first = scalar_argument(in, 0), *count = ir_int(in->b, 0);
    Value *cells =
        is_pointer(first->type) ? lane_pointer(in, first) : spill_lanes(in, in->arguments[0]);
    ValueList lanes = {0};
    for (int i = 0; i < in->length; i++) {
        Value *takes_part = lane_takes_part(in, i);
        Value *lane =
            load_lane_if(in, takes_part, ir_index(in->b, cells, count), fallback_lane(in, i));
        PUSH(in->lowering->context, lanes, lane);
        count = counted_on(in, count, takes_part);
    }
    return lanes;
}
