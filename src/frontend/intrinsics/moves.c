// moves.c: the meanings of the intrinsics that only move lanes, and that x86 and NEON have in
// common.
#include "frontend/intrinsics/intrinsics.h"

// The two arguments take turns, with the lower half of each block; or with detail 1, the upper.
int interleave(const Intrinsic *in, int lane) {
    int length = in->arguments[0].count;
    int block = length < lanes_in_block(in) ? length : lanes_in_block(in);
    return lane % 2 * length + lane / block * block + in->row->detail * block / 2 +
           lane % block / 2;
}

// The first argument, as often as it fits. With detail 1, only its first lane.
int repeat_first(const Intrinsic *in, int lane) {
    return in->row->detail ? 0 : lane % in->arguments[0].count;
}

// The first argument is cut into parts of the result's length, and the detail says which one.
int extract_part(const Intrinsic *in, int lane) {
    int part = in->row->detail == GIVEN_DETAIL ? immediate(in) : in->row->detail;
    return (part * in->length + lane) % in->arguments[0].count;
}

// The second argument takes the place of one such part of the first.
int insert_part(const Intrinsic *in, int lane) {
    int length = in->arguments[1].count;
    int part = in->row->detail == GIVEN_DETAIL ? immediate(in) : in->row->detail;
    return lane / length == part % (in->length / length) ? in->length + lane % length : lane;
}

ValueList same_bits(const Intrinsic *in) { return in->arguments[0]; }

// Their lanes in a row, as often as they fit, and then zeros if there are none. Detail 1 takes the
// arguments from the last.
ValueList all_arguments(const Intrinsic *in) {
    ValueList lanes = {0};
    for (int i = 0; lanes.count < in->length; i++) {
        int count = in->argument_count;
        ValueList next = count ? in->arguments[in->row->detail ? count - 1 - i % count : i % count]
                               : one_lane(in, ir_zero(in->lowering->module, in->element));
        FOR_EACH (Value *const, lane, next)
            PUSH(in->lowering->context, lanes, convert_scalar(in->lowering, *lane, in->element));
    }
    return lanes;
}
