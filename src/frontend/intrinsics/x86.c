// x86.c: reads the names of x86's intrinsics, and has their table.
//
//     _mm512_mask_add_round_ps(fallback, mask, x, y, rounding)
//
// The name gives a way of masking, a stem and a type of lane. Those, and `_round`, are dealt with
// here, so the row for `add` sees only x and y, and serves every width.
#include "frontend/intrinsics/intrinsics.h"

#include <assert.h>
#include <string.h>

static Value *operand_lane(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    return x[in->row->detail];
}

static Value *blend_by_mask(const Intrinsic *in, Value *const *x, int lane) {
    return ir_select(in->b, lane_takes_part(in, lane), x[1], x[0]);
}

static ValueList bits_of_lane(const Intrinsic *in) {
    return one_lane(in, lane_bits(in, in->arguments[0].items[immediate(in) % 4]));
}

static ValueList nothing(const Intrinsic *in) {
    (void)in;
    return (ValueList){0};
}

enum { WORDS_AND_CONSTANT = ON_INTEGERS | TAKES_CONSTANT };

// Of two rows with one stem, the first that fits the type of lane and the count of arguments is
// taken.
static const IntrinsicRow rows[] = {
    {"add", 2, LANE(binary, OP_ADD, ON_INTEGERS)},
    {"sub", 2, LANE(binary, OP_SUB, ON_INTEGERS)},
    {"mul", 2, LANE(binary, OP_MUL)},
    {"mullo", 2, LANE(binary, OP_MUL, ON_INTEGERS)},
    {"div", 2, LANE(binary, OP_DIV)},
    {"min", 2, LANE(binary, OP_LT, ON_INTEGERS)},
    {"max", 2, LANE(binary, OP_GT, ON_INTEGERS)},
    {"addsub", 2, LANE(add_or_subtract, 0)},
    {"sqrt", 1, LANE(unary, OP_SQRT)},
    {"abs", 1, LANE(unary, OP_FABS)},
    {"fmadd", 3, LANE(multiply_add, 0, MERGES_WITH_FIRST)},
    {"fmsub", 3, LANE(multiply_add, SUBTRACTS, MERGES_WITH_FIRST)},
    {"fnmadd", 3, LANE(multiply_add, NEGATES_PRODUCT, MERGES_WITH_FIRST)},
    {"fnmsub", 3, LANE(multiply_add, NEGATES_PRODUCT | SUBTRACTS, MERGES_WITH_FIRST)},
    {"fmaddsub", 3, LANE(multiply_add, SUBTRACTS_IN_EVEN, MERGES_WITH_FIRST)},
    {"fmsubadd", 3, LANE(multiply_add, SUBTRACTS_IN_ODD, MERGES_WITH_FIRST)},
    {"rcp rcp14", 1, LANE(reciprocal, 0, IS_ESTIMATE)},
    {"rsqrt rsqrt14", 1, LANE(reciprocal_root, 0, IS_ESTIMATE)},
    {"scalef", 2, LANE(scale_by_power, 0, IS_ESTIMATE)},
    {"getexp", 1, LANE(unary, OP_LOGB, IS_ESTIMATE)},
    {"getmant", 3, LANE(mantissa_in_interval, 0, IS_ESTIMATE | TAKES_CONSTANT)},
    {"floor", 1, LANE(unary, OP_FLOOR)},
    {"ceil", 1, LANE(unary, OP_CEIL)},
    {"round", 2, LANE(round_as_told, 0, TAKES_CONSTANT)},
    {"roundscale", 2, LANE(round_as_told, 1, TAKES_CONSTANT)},
    {"cvt", 1, WHOLE(convert_lanes, OP_RINT, ON_INTEGERS)},
    {"cvtt", 1, WHOLE(convert_lanes, OP_TRUNC, ON_INTEGERS)},

    {"hadd", 2, WHOLE(pairwise, OP_ADD, ON_INTEGERS)},
    {"hsub", 2, WHOLE(pairwise, OP_SUB, ON_INTEGERS)},
    {"dp", 3, WHOLE(dot_product, 0, TAKES_CONSTANT)},
    {"reduce_add", 1, WHOLE(reduce_by_halves, OP_ADD, APPLIES_MASK)},
    {"reduce_mul", 1, WHOLE(reduce_by_halves, OP_MUL, APPLIES_MASK)},
    {"reduce_min", 1, WHOLE(reduce_by_halves, OP_LT, APPLIES_MASK)},
    {"reduce_max", 1, WHOLE(reduce_by_halves, OP_GT, APPLIES_MASK)},

    {"and", 2, LANE(binary, OP_AND, ON_INTEGERS)},
    {"or", 2, LANE(binary, OP_OR, ON_INTEGERS)},
    {"xor", 2, LANE(binary, OP_XOR, ON_INTEGERS)},
    {"andnot", 2, LANE(and_not, 0, ON_INTEGERS)},
    {"slli sllv", 2, LANE(shift, OP_SHL, ON_INTEGERS)},
    {"srli srlv", 2, LANE(shift, OP_SHR, ON_INTEGERS)},
    {"srai srav", 2, LANE(shift, OP_DIV, ON_INTEGERS)},
    {"movemask", 1, WHOLE(sign_bits, 0)},
    {"testz", 2, WHOLE(test_signs, 0)},
    {"testc", 2, WHOLE(test_signs, 1)},

    {"cmp", 3, LANE(compare, GIVEN_DETAIL, TAKES_CONSTANT)},
    {"cmpeq comieq ucomieq", 2, LANE(compare, EQUAL, ON_INTEGERS)},
    {"cmplt comilt ucomilt", 2, LANE(compare, LESS, ON_INTEGERS)},
    {"cmple comile ucomile", 2, LANE(compare, AT_MOST, ON_INTEGERS)},
    {"cmpgt comigt ucomigt", 2, LANE(compare, GREATER, ON_INTEGERS)},
    {"cmpge comige ucomige", 2, LANE(compare, AT_LEAST, ON_INTEGERS)},
    {"cmpneq comineq ucomineq", 2, LANE(compare, EQUAL ^ NEGATED, ON_INTEGERS)},
    {"cmpnlt", 2, LANE(compare, LESS ^ NEGATED)},
    {"cmpnle", 2, LANE(compare, AT_MOST ^ NEGATED)},
    {"cmpngt", 2, LANE(compare, GREATER ^ NEGATED)},
    {"cmpnge", 2, LANE(compare, AT_LEAST ^ NEGATED)},
    {"cmpunord", 2, LANE(compare, UNORDERED)},
    {"cmpord", 2, LANE(compare, UNORDERED ^ NEGATED)},

    {"cast* zext*", 1, WHOLE(same_bits, 0, ON_INTEGERS)},
    {"set set4", ANY, WHOLE(all_arguments, 1, ON_INTEGERS)},
    {"setr setr4 set1 setzero undefined", ANY, WHOLE(all_arguments, 0, ON_INTEGERS)},
    {"mov move", 1, LANE(operand_lane, 0, ON_INTEGERS)},
    {"broadcastss broadcastsd broadcastd broadcastq", 1, MOVE(repeat_first, 1, ON_INTEGERS)},
    {"broadcast_part", 1, MOVE(repeat_first, 0, ON_INTEGERS)},
    {"extract", 2, WHOLE(bits_of_lane, 0, TAKES_CONSTANT)},
    {"extract extractf* extracti*", 2, MOVE(extract_part, GIVEN_DETAIL, WORDS_AND_CONSTANT)},
    {"insert", 3, MOVE(insert_and_clear, 0, TAKES_CONSTANT)},
    {"insert insertf* inserti*", 3, MOVE(insert_part, GIVEN_DETAIL, WORDS_AND_CONSTANT)},
    {"unpacklo", 2, MOVE(interleave, 0, ON_INTEGERS)},
    {"unpackhi", 2, MOVE(interleave, 1, ON_INTEGERS)},
    {"movelh", 2, MOVE(move_halves, 0)},
    {"movehl", 2, MOVE(move_halves, 1)},
    {"moveldup movedup", 1, MOVE(repeat_in_pairs, 0)},
    {"movehdup", 1, MOVE(repeat_in_pairs, 1)},
    {"shuffle", 3, MOVE(shuffle_in_blocks, 0, TAKES_CONSTANT)},
    {"shuffle permute", 2, MOVE(shuffle_one, 0, WORDS_AND_CONSTANT)},
    {"shuffle_part", 3, MOVE(shuffle_blocks, 0, WORDS_AND_CONSTANT)},
    {"permute2f128 permute2x128", 3, MOVE(permute_halves, 0, WORDS_AND_CONSTANT)},
    {"permute4x64 permutex", 2, MOVE(permute_fours, 0, WORDS_AND_CONSTANT)},
    {"alignr", 3, MOVE(align_right, 0, WORDS_AND_CONSTANT)},
    {"bytes_up", 2, MOVE(shift_block, -1, WORDS_AND_CONSTANT)},
    {"bytes_down", ANY, MOVE(shift_block, 1, WORDS_AND_CONSTANT)},
    {"permutevar8x32", 2, WHOLE(permute_by_index, INDICES_SECOND, ON_INTEGERS)},
    {"permutexvar", 2, WHOLE(permute_by_index, INDICES_FIRST, ON_INTEGERS)},
    {"permutex2var", 3, WHOLE(permute_by_index, INDICES_SECOND, ON_INTEGERS | MERGES_WITH_FIRST)},
    {"permutevar", 2, WHOLE(permute_by_index, INDICES_IN_BLOCKS)},
    {"blend", 3, MOVE(blend_by_immediate, 0, WORDS_AND_CONSTANT)},
    {"blend", 2, LANE(blend_by_mask, 0, ON_INTEGERS | APPLIES_MASK)},
    {"blendv", 3, LANE(blend_by_sign, 0)},
    {"compress compressstoreu", ANY, WHOLE(compress, 0, ON_INTEGERS | APPLIES_MASK)},
    {"expand expandloadu", 1, WHOLE(expand, 0, ON_INTEGERS | APPLIES_MASK)},

    {"load loadu lddqu stream_load", 1, WHOLE(load_vector, 0, ON_INTEGERS | APPLIES_MASK)},
    {"store storeu stream", 2, WHOLE(store_vector, 0, ON_INTEGERS | APPLIES_MASK)},
    {"loadr", 1, WHOLE(load_vector, 1)},
    {"storer", 2, WHOLE(store_vector, 1)},
    {"load1 loaddup", 1, WHOLE(load_repeated, 0)},
    {"broadcast", 1, WHOLE(load_repeated, 1)},
    {"store1", 2, WHOLE(store_repeated, 0)},
    {"loadl", ANY, WHOLE(load_half, 0, ON_INTEGERS)},
    {"loadh", 2, WHOLE(load_half, 1)},
    {"storel", 2, WHOLE(store_half, 0, ON_INTEGERS)},
    {"storeh", 2, WHOLE(store_half, 1)},
    {"loadu2", 2, WHOLE(load_halves, 0, ON_INTEGERS)},
    {"storeu2", 3, WHOLE(store_halves, 0, ON_INTEGERS)},
    {"maskload", 2, WHOLE(load_by_sign, 0, ON_INTEGERS)},
    {"maskstore", 3, WHOLE(store_by_sign, 0, ON_INTEGERS)},
    {"i32gather i32logather", ANY, WHOLE(gather, 4, WORDS_AND_CONSTANT | APPLIES_MASK)},
    {"i64gather", ANY, WHOLE(gather, 8, WORDS_AND_CONSTANT | APPLIES_MASK)},
    {"i32scatter i32loscatter", 4, WHOLE(scatter, 4, WORDS_AND_CONSTANT | APPLIES_MASK)},
    {"i64scatter", 4, WHOLE(scatter, 8, WORDS_AND_CONSTANT | APPLIES_MASK)},
    {"hint", ANY, WHOLE(nothing, 0, ON_BITS)},
};

// ---- Names ----

// Those that break the pattern, and the names that they would have in it.
static const struct {
    const char *names, *regular;
} irregular_names[] = {
    {"set_ps1", "set1_ps"},
    {"set_pd1", "set1_pd"},
    {"load_ps1 broadcast_ss", "load1_ps"},
    {"load_pd1 broadcast_sd", "load1_pd"},
    {"store_ps1", "store1_ps"},
    {"store_pd1", "store1_pd"},
    {"loadl_pi", "loadl_ps"},
    {"loadh_pi", "loadh_ps"},
    {"storel_pi", "storel_ps"},
    {"storeh_pi", "storeh_ps"},
    {"cvt_ss2si", "cvtss_si32"},
    {"cvtt_ss2si", "cvttss_si32"},
    {"cvtsi32_si128", "set_si32"},
    {"cvt_si2ss", "cvtsi32_ss"},
    {"cvtpslo_pd", "cvtps_pd"},
    {"cvtpd_pslo", "cvtpd_ps"},
    {"cvtepi32lo_pd", "cvtepi32_pd"},
    {"insertf32x4 insertf32x8", "insertf_ps"},
    {"insertf64x2 insertf64x4", "insertf_pd"},
    {"inserti32x4 inserti32x8", "inserti_epi32"},
    {"inserti64x2 inserti64x4", "inserti_epi64"},
    {"undefined", "undefined_ps"},
    {"setzero", "setzero_ps"},
    {"prefetch zeroupper", "hint_ps"},
    {"move_epi64", "other_ps"},
    // These count in bytes, and have rows only where they move whole words.
    {"slli_si128 slli_si256 bslli_si128 bslli_epi128", "bytes_up_epi32"},
    {"srli_si128 srli_si256 bsrli_si128 bsrli_epi128", "bytes_down_epi32"},
    {"alignr_epi8", "bytes_down_epi32"},
};

typedef struct {
    const char *names;
    TypeKind kind;
    bool is_scalar; // Only the first lane is computed.
} LaneSuffix;

static const LaneSuffix suffixes[] = {
    {"ps ps128 ps256 ps512 m128 f32x2 f32x4 f32x8", TYPE_FLOAT, false},
    {"pd pd128 pd256 pd512 m128d f64x2 f64x4", TYPE_DOUBLE, false},
    {"epi32 i32x4 i32x8", TYPE_INT, false},
    {"epu32", TYPE_UNSIGNED, false},
    {"epi64 epi64x si128 si256 si512 m128i i64x2 i64x4", TYPE_LONG_LONG, false},
    {"epu64", TYPE_UNSIGNED_LONG_LONG, false},
    {"ss f32", TYPE_FLOAT, true},
    {"sd f64", TYPE_DOUBLE, true},
    {"si32 i32", TYPE_INT, true},
    {"si64 i64", TYPE_LONG_LONG, true},
};

static const LaneSuffix *find_suffix(const char *name) {
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        if (is_word_in(name, suffixes[i].names))
            return &suffixes[i];
    return NULL;
}

typedef enum { UNMASKED, MASK_MERGES, MASK_ZEROES, MASK_MERGES_WITH_THIRD } Masking;

typedef struct {
    const char *stem; // Null if the name cannot be read.
    const LaneSuffix *suffix, *source;
    Masking masking;
    bool has_rounding; // Its last argument says how to round.
} X86Name;

static bool skip_prefix(const char **text, const char *prefixes) {
    size_t length = matching_prefix_length(*text, prefixes);
    *text += length;
    return length > 0;
}

static bool cut_suffix(Context *context, const char **text, const char *suffix) {
    bool has_it = has_suffix(*text, suffix);
    if (has_it)
        *text = format(context, "%.*s", (int)(strlen(*text) - strlen(suffix)), *text);
    return has_it;
}

// A conversion's stem holds the type that it starts from, as in `cvttps` and `cvt_roundsd`.
static void read_conversion(X86Name *name) {
    const char *source = name->stem;
    bool truncates = skip_prefix(&source, "cvtt");
    if (!truncates && !skip_prefix(&source, "cvt"))
        return;
    name->has_rounding = skip_prefix(&source, "_round");
    name->source = find_suffix(source);
    const char *stem = truncates ? "cvtt" : "cvt";
    name->stem = name->source ? stem : NULL;
}

static Masking read_masking(const char **text) {
    if (skip_prefix(text, "mask_ mmask_"))
        return MASK_MERGES;
    if (skip_prefix(text, "maskz_"))
        return MASK_ZEROES;
    return skip_prefix(text, "mask3_") ? MASK_MERGES_WITH_THIRD : UNMASKED;
}

static X86Name read_name(Context *context, const char *text) {
    X86Name name = {0};
    if (!skip_prefix(&text, "_mm_ _mm256_ _mm512_"))
        return name;
    name.masking = read_masking(&text);
    for (int i = 0; i < COUNT_OF(irregular_names); i++)
        if (is_word_in(text, irregular_names[i].names))
            text = irregular_names[i].regular;
    cut_suffix(context, &text, "_mask");
    const char *last = strrchr(text, '_');
    name.suffix = last ? find_suffix(last + 1) : NULL;
    if (!name.suffix)
        return name;
    bool names_part = last[1] != 'e' && strchr(last, 'x'); // As f32x4 does.
    name.stem = format(context, "%.*s%s", (int)(last - text), text, names_part ? "_part" : "");
    name.has_rounding = cut_suffix(context, &name.stem, "_round");
    read_conversion(&name);
    return name;
}

// ---- Arguments ----

static Operand take_argument(OperandList *arguments, int position) {
    assert(arguments->items);
    Operand taken = arguments->items[position];
    arguments->count--;
    memmove(arguments->items + position, arguments->items + position + 1,
            (size_t)(arguments->count - position) * sizeof taken);
    return taken;
}

// The mask is the first integer. AVX2's gathers have none, and their fifth argument is a scale.
static int mask_position(OperandList arguments, const X86Name *name) {
    for (int i = 0; name->masking != UNMASKED && i < arguments.count; i++)
        if (is_integer(arguments.items[i].type))
            return i <= 3 ? i : -1;
    return -1;
}

static ValueList argument_lanes(const Intrinsic *in, Operand operand, const Type *element) {
    ValueList lanes = lanes_of_operand(in->lowering, operand);
    bool is_of_integers = operand.lanes && is_integer(operand.type->element) && is_integer(element);
    return is_of_integers ? lanes_as(in, lanes, element) : lanes;
}

static const IntrinsicRow *find_row(const Intrinsic *in, const char *stem, int arity) {
    return find_intrinsic_row(rows, COUNT_OF(rows), stem, in->element, arity);
}

// What a call has besides the arguments that its row takes. Each has no type if it is not there.
typedef struct {
    Operand mask, fallback;
    Operand upper; // The lanes after the first, for a result of which only that one is computed.
} Extras;

// Takes those out of `arguments`, and finds the row for what is left. Emits nothing.
static Extras take_extras(Intrinsic *in, const X86Name *name, OperandList *arguments) {
    Extras extras = {0};
    int position = mask_position(*arguments, name);
    if (position >= 0)
        extras.mask = take_argument(arguments, position);
    if (position > 0 && arguments->items[0].lanes) {
        const IntrinsicRow *row = find_row(in, name->stem, arguments->count);
        extras.fallback = row && (row->traits & MERGES_WITH_FIRST) ? arguments->items[position - 1]
                                                                   : take_argument(arguments, 0);
    }
    in->row = find_row(in, name->stem, arguments->count);
    if (!name->suffix->is_scalar || !arguments->count || !arguments->items[0].lanes)
        return extras;
    extras.upper = arguments->items[name->masking == MASK_MERGES_WITH_THIRD ? 2 : 0];
    if (!in->row) {
        take_argument(arguments, 0);
        in->row = find_row(in, name->stem, arguments->count);
    }
    return extras;
}

static bool has_its_constants(const IntrinsicRow *row, OperandList arguments) {
    if (!(row->traits & TAKES_CONSTANT))
        return true;
    const Value *last = arguments.items ? LAST(arguments).value : NULL;
    return last && last->kind == VALUE_INTEGER &&
           (row->move != shift_block || last->integer % 4 == 0);
}

// How many lanes a call computes: those of its result, or else of the vector that it takes last.
static int length_of(const Intrinsic *in, const X86Name *name, const Call *call) {
    const Type *vector = call->result;
    for (int i = call->arguments.count; vector->kind != TYPE_VECTOR && i-- > 0;)
        vector = call->arguments.items[i].type;
    bool is_one = name->suffix->is_scalar || (name->source && name->source->is_scalar) ||
                  vector->kind != TYPE_VECTOR || strcmp(name->stem, "extract") == 0;
    return is_one ? 1 : (int)(type_size(vector) / type_size(in->element));
}

// ---- Results ----

// A comparison that gives an integer has a bit for each lane.
static ValueList compute_bits(Intrinsic *in) {
    IntrinsicRow row = *in->row;
    row.lane = compare_to_bool;
    in->row = &row;
    in->arguments[0] = compute_lanes(in);
    in->row = NULL;
    return sign_bits(in);
}

static ValueList with_upper_lanes(const Intrinsic *in, ValueList lanes, Operand upper) {
    for (int i = 1; i < upper.type->length; i++)
        PUSH(in->lowering->context, lanes, upper.lanes[i]);
    return lanes;
}

// It is the rounding of other arithmetic, so the meaning has the instruction's value.
static bool is_current_rounding(Operand rounding) {
    enum { CURRENT_DIRECTION = 4 };
    return ir_is_integer(rounding.value, CURRENT_DIRECTION);
}

static bool is_mmx(const Type *type) {
    return type->kind == TYPE_VECTOR && type_size(type) < BLOCK_BYTES;
}

// MMX has names such as `_mm_add_si64`, whose suffixes mean something else.
static bool involves_mmx(const Call *call) {
    FOR_EACH (const Operand, argument, call->arguments)
        if (is_mmx(argument->type))
            return true;
    return is_mmx(call->result);
}

bool lower_x86_intrinsic(Intrinsic *in, const Call *call, ValueList *lanes, bool *is_estimate) {
    Context *context = in->lowering->context;
    X86Name name = read_name(context, call->name);
    if (!name.stem || involves_mmx(call))
        return false;
    in->element = ir_type(in->b, name.suffix->kind);
    OperandList arguments = {0};
    for (int i = 0; i < call->arguments.count - name.has_rounding; i++)
        PUSH(context, arguments, call->arguments.items[i]);
    Extras extras = take_extras(in, &name, &arguments);
    if (!in->row || !has_its_constants(in->row, arguments) ||
        (name.source && !is_signed(in->element) && is_integer(in->element)))
        return false;
    *is_estimate = (in->row->traits & IS_ESTIMATE) ||
                   (name.has_rounding && !is_current_rounding(LAST(call->arguments)));

    if (extras.mask.type)
        in->mask = convert_scalar(in->lowering, extras.mask.value, ir_type(in->b, TYPE_UNSIGNED));
    if (extras.fallback.type)
        in->fallback = argument_lanes(in, extras.fallback, in->element);
    FOR_EACH (const Operand, argument, arguments)
        in->arguments[in->argument_count++] = argument_lanes(
            in, *argument, name.source ? ir_type(in->b, name.source->kind) : in->element);
    in->length = length_of(in, &name, call);
    bool gives_bits = in->row->lane == compare && is_integer(call->result);
    *lanes = gives_bits ? compute_bits(in) : compute_lanes(in);
    if (extras.upper.type && call->result->kind == TYPE_VECTOR)
        *lanes = with_upper_lanes(in, *lanes, extras.upper);
    return true;
}
