// neon.c: reads the names of the NEON intrinsics of 64-bit ARM, and has their table.
//
//     vfmaq_laneq_f32(sum, x, vector, lane)
//
// The operands' types say the width, so a `q`, or the `s` or `d` of a scalar form, is skipped.
// Where no row has the whole name, `_lane` and `_n` only make the last operand a scalar.
#include "frontend/intrinsics/intrinsics.h"

#include <limits.h>
#include <math.h>
#include <string.h>

// ---- Arithmetic ----

// x[0] + x[1] * x[2], in one rounding. Detail 1 subtracts.
static Value *fused_step(const Intrinsic *in, Value *const *x, int lane) {
    return multiply_add(
        in, (Value *[]){x[1], convert_scalar(in->lowering, x[2], in->element), x[0]}, lane);
}

// The same in two roundings. The detail is ADD or SUB.
static Value *unfused_step(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    return combine_lanes(in, (Opcode)in->row->detail, x[0], combine_lanes(in, OP_MUL, x[1], x[2]));
}

// The factor of Newton's step: 2 - x * y for a reciprocal, or with detail 3 half of 3 - x * y.
static Value *newton_factor(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    Builder *b = in->b;
    Value *factor = ir_sub(b, ir_constant(b, x[0], in->row->detail), ir_mul(b, x[0], x[1]));
    return ir_div(b, factor, ir_constant(b, factor, in->row->detail - 1));
}

static Value *distance(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    return ir_unary(in->b, OP_FABS, ir_sub(in->b, x[0], x[1]));
}

static Value *compare_sizes(const Intrinsic *in, Value *const *x, int lane) {
    Value *size = ir_unary(in->b, OP_FABS, x[0]);
    return compare(in, (Value *[]){size, ir_unary(in->b, OP_FABS, x[1])}, lane);
}

static Value *select_bits(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    Value *mask = lane_bits(in, x[0]);
    Value *set = ir_binary(in->b, OP_AND, mask, lane_bits(in, x[1]));
    Value *complement = ir_unary(in->b, OP_NOT, mask);
    Value *clear = ir_binary(in->b, OP_AND, complement, lane_bits(in, x[2]));
    return lanes_as(in, one_lane(in, ir_binary(in->b, OP_OR, set, clear)), in->element).items[0];
}

static Value *shift_right(const Intrinsic *in, Value *const *x, int lane) {
    IntrinsicRow row = {.detail = is_signed(in->element) ? OP_DIV : OP_SHR};
    Intrinsic own = *in;
    own.row = &row;
    return shift(&own, x, lane);
}

// LT and GT stand for the minimum and maximum that a NaN wins. The C library's are the others.
static Value *combine(const Intrinsic *in, Value *x, Value *y) {
    Opcode code = (Opcode)in->row->detail;
    if (!is_float(x->type) || (code != OP_LT && code != OP_GT))
        return combine_lanes(in, code, x, y);
    Value *has_nan = compare_lanes(in, UNORDERED, x, y), *sum = ir_add(in->b, x, y);
    return ir_select(in->b, has_nan, sum,
                     ir_binary(in->b, code == OP_LT ? OP_FMIN : OP_FMAX, x, y));
}

static Value *extreme(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    return combine(in, x[0], x[1]);
}

// Neighbours among all the lanes of the arguments are combined, until the result's length is left.
static ValueList combine_neighbours(const Intrinsic *in) {
    ValueList lanes = {0};
    for (int i = 0; i < in->argument_count; i++)
        FOR_EACH (Value *const, lane, in->arguments[i])
            PUSH(in->lowering->context, lanes, *lane);
    while (lanes.count > in->length) {
        lanes.count /= 2;
        for (int i = 0, pair = 0; i < lanes.count; i++, pair += 2)
            lanes.items[i] = combine(in, lanes.items[pair], lanes.items[pair + 1]);
    }
    return lanes;
}

// ---- Conversions ----

// The nearest integer that there is; a NaN gives 0.
static Value *saturate(const Intrinsic *in, Value *x) {
    Builder *b = in->b;
    long double limit = ldexpl(1, type_digits(in->element));
    Value *least = ir_constant(b, x, is_signed(in->element) ? -limit : 0);
    Value *is_large = ir_binary(b, OP_GE, x, ir_constant(b, x, limit));
    x = ir_select(b, ir_binary(b, OP_LT, x, least), least, x);
    x = ir_select(b, ir_binary(b, OP_LT, x, ir_constant(b, x, limit)), x, ir_constant(b, x, 0));
    uint64_t most = UINT64_MAX >> (sizeof most * CHAR_BIT - (size_t)type_digits(in->element));
    return ir_select(b, is_large, ir_integer(b->module, in->element, (int64_t)most),
                     ir_convert(b, x, in->element));
}

// The detail is the op that rounds a float to an integer.
static Value *convert(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    if (is_float(x[0]->type) && is_integer(in->element))
        return saturate(in, ir_unary(in->b, (Opcode)in->row->detail, x[0]));
    return convert_scalar(in->lowering, x[0], in->element);
}

// ---- Moves. The detail is 0 or 1, for the first or second result; or BOTH, for a struct. ----

enum { BOTH = 2 };

static int half_of(const Intrinsic *in, int lane) {
    return in->row->detail == BOTH ? lane / in->arguments[0].count : in->row->detail;
}

static int zip(const Intrinsic *in, int lane) {
    int length = in->arguments[0].count;
    return lane % 2 * length + (half_of(in, lane) * length + lane % length) / 2;
}

static int unzip(const Intrinsic *in, int lane) {
    return 2 * (lane % in->arguments[0].count) + half_of(in, lane);
}

static int transpose(const Intrinsic *in, int lane) {
    int length = in->arguments[0].count;
    return lane % 2 * length + lane % length / 2 * 2 + half_of(in, lane);
}

static int window(const Intrinsic *in, int lane) { return immediate(in) + lane; }

static int swap_pairs(const Intrinsic *in, int lane) {
    (void)in;
    return lane ^ 1;
}

// The first argument's upper half. With two, the result's upper half is the second.
static int upper_half(const Intrinsic *in, int lane) {
    return in->argument_count == 1 ? in->length + lane : lane;
}

// set_lane(scalar, vector, lane)
static int set_lane(const Intrinsic *in, int lane) { return lane == immediate(in) ? 0 : 1 + lane; }

// copy_lane(vector, lane, scalar)
static int copy_lane(const Intrinsic *in, int lane) {
    return lane == scalar_argument(in, 1)->integer ? in->length + 1 : lane;
}

// ---- Memory. The detail is how many vectors take turns in it. ----

static ValueList load_interleaved(const Intrinsic *in) {
    int count = in->row->detail, length = in->length / count;
    ValueList cells = load_lanes(in, scalar_argument(in, 0), in->length), lanes = {0};
    for (int i = 0; i < in->length; i++)
        PUSH(in->lowering->context, lanes, cells.items[i % length * count + i / length]);
    return lanes;
}

static ValueList store_interleaved(const Intrinsic *in) {
    ValueList lanes = in->arguments[1], cells = {0};
    int count = in->row->detail;
    for (int i = 0; i < lanes.count; i++)
        PUSH(in->lowering->context, cells,
             lanes.items[i % count * (lanes.count / count) + i / count]);
    store_lanes(in, scalar_argument(in, 0), cells);
    return (ValueList){0};
}

// One cell for each vector: into all its lanes, or into the one that the immediate names.
static ValueList load_one_each(const Intrinsic *in) {
    int length = in->length / in->row->detail;
    ValueList cells = load_lanes(in, scalar_argument(in, 0), in->row->detail), lanes = {0};
    for (int i = 0; i < in->length; i++) {
        bool is_loaded = in->argument_count == 1 || i % length == immediate(in);
        PUSH(in->lowering->context, lanes,
             is_loaded ? cells.items[i / length] : in->arguments[1].items[i]);
    }
    return lanes;
}

static ValueList store_one_each(const Intrinsic *in) {
    ValueList lanes = in->arguments[1], cells = {0};
    for (int i = immediate(in); i < lanes.count; i += lanes.count / in->row->detail)
        PUSH(in->lowering->context, cells, lanes.items[i]);
    store_lanes(in, scalar_argument(in, 0), cells);
    return (ValueList){0};
}

// ---- The table ----

enum { WORDS_AND_CONSTANT = ON_INTEGERS | TAKES_CONSTANT };

static const IntrinsicRow rows[] = {
    {"add", 2, LANE(binary, OP_ADD, ON_INTEGERS)},
    {"sub", 2, LANE(binary, OP_SUB, ON_INTEGERS)},
    {"mul", 2, LANE(binary, OP_MUL, ON_INTEGERS)},
    {"mulx", 2, LANE(binary, OP_MUL, IS_ESTIMATE)},
    {"div", 2, LANE(binary, OP_DIV)},
    {"neg", 1, LANE(unary, OP_NEG, ON_INTEGERS)},
    {"abs", 1, LANE(unary, OP_FABS)},
    {"abd", 2, LANE(distance, 0)},
    {"sqrt", 1, LANE(unary, OP_SQRT)},
    {"fma", 3, LANE(fused_step, 0)},
    {"fms", 3, LANE(fused_step, NEGATES_PRODUCT)},
    {"mla", 3, LANE(unfused_step, OP_ADD, ON_INTEGERS)},
    {"mls", 3, LANE(unfused_step, OP_SUB, ON_INTEGERS)},
    {"recpe", 1, LANE(reciprocal, 0, IS_ESTIMATE)},
    {"rsqrte", 1, LANE(reciprocal_root, 0, IS_ESTIMATE)},
    {"recps", 2, LANE(newton_factor, 2, IS_ESTIMATE)},
    {"rsqrts", 2, LANE(newton_factor, 3, IS_ESTIMATE)},
    {"min", 2, LANE(extreme, OP_LT, ON_INTEGERS)},
    {"max", 2, LANE(extreme, OP_GT, ON_INTEGERS)},
    {"minnm", 2, LANE(extreme, OP_FMIN)},
    {"maxnm", 2, LANE(extreme, OP_FMAX)},
    {"padd addv", ANY, WHOLE(combine_neighbours, OP_ADD, ON_INTEGERS)},
    {"pmin minv", ANY, WHOLE(combine_neighbours, OP_LT, ON_INTEGERS)},
    {"pmax maxv", ANY, WHOLE(combine_neighbours, OP_GT, ON_INTEGERS)},
    {"pminnm minnmv", ANY, WHOLE(combine_neighbours, OP_FMIN)},
    {"pmaxnm maxnmv", ANY, WHOLE(combine_neighbours, OP_FMAX)},
    {"rnd", 1, LANE(unary, OP_TRUNC)},
    {"rndm", 1, LANE(unary, OP_FLOOR)},
    {"rndp", 1, LANE(unary, OP_CEIL)},
    {"rnda", 1, LANE(unary, OP_ROUND)},
    {"rndn rndi", 1, LANE(unary, OP_NEARBYINT)},
    {"rndx", 1, LANE(unary, OP_RINT)},
    {"cvt", 1, LANE(convert, OP_TRUNC, ON_INTEGERS)},
    {"cvtm", 1, LANE(convert, OP_FLOOR, ON_INTEGERS)},
    {"cvtp", 1, LANE(convert, OP_CEIL, ON_INTEGERS)},
    {"cvta", 1, LANE(convert, OP_ROUND, ON_INTEGERS)},
    {"cvtn", 1, LANE(convert, OP_NEARBYINT, ON_INTEGERS)},
    {"cvt_high", ANY, MOVE(upper_half, 0)},

    {"and", 2, LANE(binary, OP_AND, ON_INTEGERS)},
    {"orr", 2, LANE(binary, OP_OR, ON_INTEGERS)},
    {"eor", 2, LANE(binary, OP_XOR, ON_INTEGERS)},
    {"bic", 2, LANE(and_not, 1, ON_INTEGERS)},
    {"mvn", 1, LANE(unary, OP_NOT, ON_INTEGERS)},
    {"bsl", 3, LANE(select_bits, 0, ON_INTEGERS)},
    {"shl_n", 2, LANE(shift, OP_SHL, ON_INTEGERS)},
    {"shr_n", 2, LANE(shift_right, 0, ON_INTEGERS)},
    {"ceq ceqz", ANY, LANE(compare, EQUAL, ON_INTEGERS)},
    {"clt cltz", ANY, LANE(compare, LESS, ON_INTEGERS)},
    {"cle clez", ANY, LANE(compare, AT_MOST, ON_INTEGERS)},
    {"cgt cgtz", ANY, LANE(compare, GREATER, ON_INTEGERS)},
    {"cge cgez", ANY, LANE(compare, AT_LEAST, ON_INTEGERS)},
    {"calt", 2, LANE(compare_sizes, LESS)},
    {"cale", 2, LANE(compare_sizes, AT_MOST)},
    {"cagt", 2, LANE(compare_sizes, GREATER)},
    {"cage", 2, LANE(compare_sizes, AT_LEAST)},

    {"reinterpret", 1, WHOLE(same_bits, 0, ON_BITS)},
    {"combine", 2, WHOLE(all_arguments, 0, ON_INTEGERS)},
    {"dup mov get", 1, MOVE(repeat_first, 1, ON_INTEGERS)},
    {"get_low", 1, MOVE(extract_part, 0, ON_INTEGERS)},
    {"get_high", 1, MOVE(extract_part, 1, ON_INTEGERS)},
    {"set_lane", 3, MOVE(set_lane, 0, WORDS_AND_CONSTANT)},
    {"copy", 3, MOVE(copy_lane, 0, ON_INTEGERS)},
    {"ext", 3, MOVE(window, 0, WORDS_AND_CONSTANT)},
    {"rev64", 1, MOVE(swap_pairs, 0, ON_INTEGERS)},
    {"zip1", 2, MOVE(zip, 0, ON_INTEGERS)},
    {"zip2", 2, MOVE(zip, 1, ON_INTEGERS)},
    {"zip", 2, MOVE(zip, BOTH, ON_INTEGERS)},
    {"uzp1", 2, MOVE(unzip, 0, ON_INTEGERS)},
    {"uzp2", 2, MOVE(unzip, 1, ON_INTEGERS)},
    {"uzp", 2, MOVE(unzip, BOTH, ON_INTEGERS)},
    {"trn1", 2, MOVE(transpose, 0, ON_INTEGERS)},
    {"trn2", 2, MOVE(transpose, 1, ON_INTEGERS)},
    {"trn", 2, MOVE(transpose, BOTH, ON_INTEGERS)},

    {"ld1", 1, WHOLE(load_interleaved, 1, ON_INTEGERS)},
    {"ld2", 1, WHOLE(load_interleaved, 2, ON_INTEGERS)},
    {"ld3", 1, WHOLE(load_interleaved, 3, ON_INTEGERS)},
    {"ld4", 1, WHOLE(load_interleaved, 4, ON_INTEGERS)},
    {"st1", 2, WHOLE(store_interleaved, 1, ON_INTEGERS)},
    {"st2", 2, WHOLE(store_interleaved, 2, ON_INTEGERS)},
    {"st3", 2, WHOLE(store_interleaved, 3, ON_INTEGERS)},
    {"st4", 2, WHOLE(store_interleaved, 4, ON_INTEGERS)},
    {"ld1_dup ld1_lane", ANY, WHOLE(load_one_each, 1, ON_INTEGERS)},
    {"ld2_dup ld2_lane", ANY, WHOLE(load_one_each, 2, ON_INTEGERS)},
    {"ld3_dup ld3_lane", ANY, WHOLE(load_one_each, 3, ON_INTEGERS)},
    {"ld4_dup ld4_lane", ANY, WHOLE(load_one_each, 4, ON_INTEGERS)},
    {"st1_lane", 3, WHOLE(store_one_each, 1, ON_INTEGERS)},
    {"st2_lane", 3, WHOLE(store_one_each, 2, ON_INTEGERS)},
    {"st3_lane", 3, WHOLE(store_one_each, 3, ON_INTEGERS)},
    {"st4_lane", 3, WHOLE(store_one_each, 4, ON_INTEGERS)},
};

// ---- Names ----

typedef struct {
    const char *stem, *variant; // Such as `fmaq` and `_lane`. The second may be empty.
    const Type *element;        // The first type that it names; null if adc has none such.
} NeonName;

// The type that the text starts with, such as `_f32`; or null.
static const Type *named_type(const Intrinsic *in, const char *text) {
    static const struct {
        const char *name;
        TypeKind kind;
    } types[] = {{"_f32", TYPE_FLOAT},       {"_f64", TYPE_DOUBLE}, {"_s32", TYPE_INT},
                 {"_u32", TYPE_UNSIGNED},    {"_s64", TYPE_INT64},  {"_u64", TYPE_UINT64},
                 {"_u8", TYPE_UNSIGNED_CHAR}};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (has_prefix(text, types[i].name))
            return ir_type(in->b, types[i].kind);
    return NULL;
}

static NeonName read_name(const Intrinsic *in, const char *text) {
    Context *context = in->lowering->context;
    const char *stem = text_before(context, text + 1, "_"), *rest = text + 1 + strlen(stem);
    size_t length = matching_prefix_length(rest, "_laneq _lane _dup _high _low _n");
    const char *variant =
        has_prefix(rest, "_lane") ? "_lane" : format(context, "%.*s", (int)length, rest);
    return (NeonName){stem, variant, named_type(in, rest + length)};
}

// The stem as it stands comes first, as `ceq` and `recps` end in those letters themselves.
static const IntrinsicRow *find_row(const Intrinsic *in, const char *stem, const char *variant,
                                    int arity) {
    for (int length = (int)strlen(stem); length > 0; length--) {
        const char *name = format(in->lowering->context, "%.*s%s", length, stem, variant);
        const IntrinsicRow *row =
            find_intrinsic_row(rows, COUNT_OF(rows), name, in->element, arity);
        if (row || !is_word_in(stem + length - 1, "q s d qd"))
            return row;
    }
    return NULL;
}

static bool takes_short_floats(const Call *call) {
    FOR_EACH (const Operand, argument, call->arguments)
        if (is_short_float(argument->lanes ? argument->type->element : argument->type))
            return true;
    return false;
}

bool lower_neon_intrinsic(Intrinsic *in, const Call *call, ValueList *lanes, bool *is_estimate) {
    NeonName name = read_name(in, call->name);
    in->element = name.element;
    if (!in->element || takes_short_floats(call))
        return false;
    int count = call->arguments.count;
    in->row = find_row(in, name.stem, name.variant, count);
    bool picks_lane = !in->row && strcmp(name.variant, "_lane") == 0;
    if (!in->row && is_word_in(name.variant, "_lane _n"))
        in->row = find_row(in, name.stem, "", count -= picks_lane);
    if (!in->row)
        return false;
    for (; in->argument_count < count; in->argument_count++)
        in->arguments[in->argument_count] =
            lanes_of_operand(in->lowering, call->arguments.items[in->argument_count]);
    if (picks_lane)
        in->arguments[count - 1] =
            one_lane(in, in->arguments[count - 1].items[call_argument(call, count)->integer]);
    for (int i = 0; i < count; i++) // A macro's float has been promoted.
        if (is_float(call->arguments.items[i].type) && !has_prefix(name.stem, "cvt"))
            in->arguments[i].items[0] =
                convert_scalar(in->lowering, scalar_argument(in, i), in->element);
    in->length =
        is_aggregate(call->result) ? (int)(type_size(call->result) / type_size(in->element)) : 1;
    *is_estimate = in->row->traits & IS_ESTIMATE;
    *lanes = compute_lanes(in);
    if (in->row->lane && is_integer(call->result)) // A scalar comparison gives the mask's bits.
        *lanes = lanes_as(in, *lanes, call->result);
    return true;
}
