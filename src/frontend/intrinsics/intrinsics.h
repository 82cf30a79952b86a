// intrinsics.h: gives the vector intrinsics of x86 and NEON their meaning, as ops on each lane.
//
// x86.c and neon.c each read an intrinsic's name and find its row in a table. The row points to a
// *meaning*, which is written once for every width and type of lane. The later passes then see only
// scalar ops, so none of them knows of intrinsics. An intrinsic with no row stays a call.
#ifndef ADC_FRONTEND_INTRINSICS_INTRINSICS_H
#define ADC_FRONTEND_INTRINSICS_INTRINSICS_H

#include "frontend/lower/lowering.h"

enum { MOST_INTRINSIC_ARGUMENTS = 16, BLOCK_BYTES = 16 };

typedef struct IntrinsicRow IntrinsicRow;

// One call to an intrinsic that has a row.
typedef struct {
    Lowering *lowering;
    Builder *b;
    const IntrinsicRow *row;
    const Type *element; // The type of lane that its name gives.
    // The lanes of each argument but the mask and what that merges with. A scalar is one lane.
    ValueList arguments[MOST_INTRINSIC_ARGUMENTS];
    int argument_count;
    int length;         // The lanes that it computes.
    Value *mask;        // An integer with a bit for each lane that takes part; or null for all.
    ValueList fallback; // What the other lanes get. Empty for zeros.
} Intrinsic;

// A meaning has one of three forms.
// It computes one lane, from that lane of each argument:
typedef Value *LaneMeaning(const Intrinsic *in, Value *const *x, int lane);
// It says where one lane comes from, among those of all arguments in a row; or -1 for a zero:
typedef int MoveMeaning(const Intrinsic *in, int lane);
// It gives all lanes of the result:
typedef ValueList WholeMeaning(const Intrinsic *in);

typedef enum {
    ON_INTEGERS = 1, // The row is for lanes of 32-bit and 64-bit integers too.
    ON_BITS = 2,     // It is for lanes of any type.
    // Only the instruction can give its value, so the meaning gives just the derivative.
    IS_ESTIMATE = 4,
    MERGES_WITH_FIRST = 8, // Under a mask, its first operand is also the fallback.
    APPLIES_MASK = 16,     // The meaning sees to the mask.
    TAKES_CONSTANT = 32,   // Its last argument has to be a constant.
} IntrinsicTrait;

struct IntrinsicRow {
    const char *stems; // Spaces separate them. One that ends in `*` stands for all that start so.
    int arity;         // Or ANY.
    LaneMeaning *lane;
    MoveMeaning *move;
    WholeMeaning *whole;
    int detail;      // Tells the meaning which of its kind this is. It is often an Opcode.
    unsigned traits; // Of IntrinsicTrait.
};

#define LANE(meaning, ...) .lane = meaning, .detail = __VA_ARGS__
#define MOVE(meaning, ...) .move = meaning, .detail = __VA_ARGS__
#define WHOLE(meaning, ...) .whole = meaning, .detail = __VA_ARGS__

// ---- calls.c ----

// Returns false, having emitted nothing, unless the callee is an intrinsic.
bool lower_intrinsic(Lowering *lowering, const Symbol *callee, const Call *written,
                     CursorList operands, Operand *result);

// The first of the rows that is for this stem and type of lane, and takes `arity` arguments.
const IntrinsicRow *find_intrinsic_row(const IntrinsicRow *rows, int count, const char *stem,
                                       const Type *element, int arity);
// For the lanes of a vector, or of all the vectors in a struct, or the one of a scalar.
ValueList lanes_of_operand(Lowering *lowering, Operand operand);
// The same bits as lanes of another type.
ValueList lanes_as(const Intrinsic *in, ValueList lanes, const Type *element);
ValueList one_lane(const Intrinsic *in, Value *value);
ValueList compute_lanes(const Intrinsic *in);          // By its row's meaning, and under its mask.
Value *lane_takes_part(const Intrinsic *in, int lane); // Null if there is no mask.

static inline Value *scalar_argument(const Intrinsic *in, int position) {
    return in->arguments[position].items[0];
}
static inline int immediate(const Intrinsic *in) { // Of a row that TAKES_CONSTANT.
    return (int)scalar_argument(in, in->argument_count - 1)->integer;
}
static inline int lanes_in_block(const Intrinsic *in) { // Many shuffles stay within 16 bytes.
    return BLOCK_BYTES / (int)type_size(in->element);
}

// ---- x86.c, neon.c ----

// Each fills in `in`, and gives the lanes of the result. False if there is no row for the call.
bool lower_x86_intrinsic(Intrinsic *in, const Call *call, ValueList *lanes, bool *is_estimate);
bool lower_neon_intrinsic(Intrinsic *in, const Call *call, ValueList *lanes, bool *is_estimate);

// ---- arithmetic.c ----

Value *lane_bits(const Intrinsic *in, Value *x); // As an unsigned integer.
Value *is_top_bit_set(const Intrinsic *in, Value *x);
Value *combine_lanes(const Intrinsic *in, Opcode code, Value *x, Value *y);

// The details of `multiply_add`.
enum { NEGATES_PRODUCT = 1, SUBTRACTS_IN_EVEN = 2, SUBTRACTS_IN_ODD = 4, SUBTRACTS = 6 };
// Those of `compare` are x86's numbers for the predicates, or GIVEN_DETAIL.
enum { EQUAL = 0, LESS = 1, AT_MOST = 2, UNORDERED = 3, NEGATED = 4, AT_LEAST = 13, GREATER = 14 };
enum { GIVEN_DETAIL = -1 }; // The last argument says it.

LaneMeaning unary, binary, and_not, add_or_subtract, multiply_add, reciprocal, reciprocal_root;
LaneMeaning compare, compare_to_bool, shift, blend_by_sign;
WholeMeaning pairwise, sign_bits;
Value *compare_lanes(const Intrinsic *in, int predicate, Value *x, Value *y);
Value *lane_mask(const Intrinsic *in, Value *condition); // All ones where it holds.

// ---- moves.c ----

MoveMeaning interleave, repeat_first, extract_part, insert_part;
WholeMeaning same_bits, all_arguments;

// ---- x86_arithmetic.c ----

LaneMeaning round_as_told, scale_by_power, mantissa_in_interval;
WholeMeaning convert_lanes, dot_product, reduce_by_halves, test_signs;

// ---- x86_moves.c ----

MoveMeaning shuffle_in_blocks, shuffle_one, shuffle_blocks, permute_halves, permute_fours;
MoveMeaning blend_by_immediate, repeat_in_pairs, move_halves, insert_and_clear, align_right;
MoveMeaning shift_block;
WholeMeaning permute_by_index, compress, expand;

// The details of `permute_by_index`.
enum { INDICES_FIRST, INDICES_SECOND, INDICES_IN_BLOCKS };

// ---- x86_memory.c ----

WholeMeaning load_vector, store_vector, load_repeated, store_repeated, load_half, store_half;
WholeMeaning load_halves, store_halves, load_by_sign, store_by_sign, gather, scatter;

// ---- memory.c ----

ValueList load_lanes(const Intrinsic *in, Value *pointer, int count);
void store_lanes(const Intrinsic *in, Value *pointer, ValueList lanes);
// These touch memory only if the condition holds or is null. Otherwise a load gives `fallback`.
Value *load_lane_if(const Intrinsic *in, Value *condition, Value *address, Value *fallback);
void store_lane_if(const Intrinsic *in, Value *condition, Value *address, Value *lane);
Value *lane_pointer(const Intrinsic *in, Value *pointer); // For the two above.
Value *spill_lanes(const Intrinsic *in, ValueList lanes); // To the first, in a new variable.
Value *fallback_lane(const Intrinsic *in, int lane);

#endif
