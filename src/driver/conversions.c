// conversions.c: builds the functions that convert arrays to and from a narrow format.
//
// Codes of up to 16 bits are made two at a time, as GPUs make them.
#include "driver/driver.h"

typedef enum { SCALES_NONE, SCALES_GIVEN, SCALES_CHOSEN } Scales;

typedef struct {
    Logic *logic;
    const char *prefix;
    Rounding rounding;
    const Type *real;
    int bits; // That a code takes in an array.
    FunctionList functions;
} Converter;

// One function, as it is built.
typedef struct {
    const Converter *converter;
    Rounding rounding;
    Draft draft;
    Value *count, *values, *codes;
    Value *scales; // Null unless it works on MX blocks.
} Conversion;

enum { SCALE_BIAS = 127, SCALE_NAN = 255 }; // Of e8m0.

static TypeKind wide_type(const Truncation *truncation) {
    if (truncation->from != TYPE_VOID)
        return truncation->from;
    return is_narrower(truncation->rounding.format, format_named("f32")) ? TYPE_FLOAT : TYPE_DOUBLE;
}

void check_conversions_request(Context *context, const AdcRequest *request) {
    const Location nowhere = {0};
    if (request->files.count || request->build_directory || request->functions.count ||
        request->embed)
        fail(context, nowhere, "--arrays reads no source; truncate functions in another command");
    if (request->encodes_memory || request->goes_through_f32)
        fail(context, nowhere, "--arrays takes neither --mode nor --via-f32");
    Truncation truncation = requested_truncation(context, request, request->formats.items[0]);
    TypeKind wide = wide_type(&truncation);
    if ((wide != TYPE_FLOAT && wide != TYPE_DOUBLE) ||
        !is_narrower(truncation.rounding.format, format_named("f64")))
        fail(context, nowhere, "--arrays converts float or double to a narrower format");
}

// ---- Signatures ----

static const Type *word_type(TypeTable *types, int bits) {
    static const Header header = {"<stdint.h>", .is_system = true};
    static const struct {
        const char *name;
        TypeKind kind;
    } words[] = {{"uint8_t", TYPE_UNSIGNED_CHAR},
                 {"uint16_t", TYPE_UNSIGNED_SHORT},
                 {"uint32_t", TYPE_UNSIGNED},
                 {"uint64_t", TYPE_UINT64}};
    int i = 0;
    while (8 << i < bits)
        i++;
    return type_named(types, words[i].name, type_basic(types, words[i].kind), &header);
}

static Value *array_parameter(Draft *draft, const Type *element, bool is_read, const char *name) {
    TypeTable *types = draft->b.module->types;
    if (is_read)
        element = type_qualified(types, element, QUALIFIER_CONST);
    return draft_parameter(draft, type_pointer(types, element), name);
}

static Conversion open_conversion(const Converter *converter, bool packs, Scales scales) {
    Module *module = converter->logic->module;
    TypeTable *types = module->types;
    Conversion c = {converter, converter->rounding,
                    .draft = draft_new(module, type_basic(types, TYPE_VOID), (Location){0})};
    c.count = draft_parameter(&c.draft, type_stddef(types, TYPE_SIZE), "count");
    if (packs)
        c.values = array_parameter(&c.draft, converter->real, true, "x");
    c.codes = array_parameter(&c.draft, word_type(types, converter->bits), !packs, "codes");
    if (scales != SCALES_NONE)
        c.scales = array_parameter(&c.draft, word_type(types, 8), scales == SCALES_GIVEN, "scales");
    if (!packs)
        c.values = array_parameter(&c.draft, converter->real, false, "x");
    return c;
}

static void close_conversion(Converter *converter, Conversion *c, const char *suffix,
                             const char *purpose) {
    Module *module = converter->logic->module;
    Context *context = module->context;
    const char *name = format(context, "%s_%s", converter->prefix, suffix);
    Function *function = draft_finish(&c->draft, name, LINKAGE_EXPORTED, NULL);
    function->comment = format(
        context, "%s\n  codes: %s of %s, %s.%s", purpose,
        converter->bits == 4 ? "(count + 1) / 2 pairs" : "count codes",
        format_name(context, c->rounding.format),
        converter->bits == 4 ? "the first of each in the low four bits" : "each in its low bits",
        c->scales ? "\n  scales: for each 32 values or the rest, c for 2^(c - 127), or 255 for NaN."
                  : "");
    simplify_function(module, function, converter->logic->level);
    PUSH(context, converter->functions, function);
}

// ---- Integers ----

static Value *with_number(Builder *b, Opcode code, Value *x, int64_t number) {
    return ir_binary(b, code, x, ir_integer(b->module, x->type, number));
}

static Value *choose_number(Builder *b, Value *condition, int64_t number, Value *otherwise) {
    return ir_select(b, condition, ir_integer(b->module, otherwise->type, number), otherwise);
}

static Value *load_as(Builder *b, Value *array, Value *index, TypeKind kind) {
    return ir_convert(b, ir_load(b, ir_index(b, array, index)), ir_type(b, kind));
}

static void store_in(Builder *b, Value *array, Value *index, Value *value) {
    Value *cell = ir_index(b, array, index);
    ir_store(b, cell, ir_convert(b, value, cell->type->element));
}

// ---- Scales ----

// An e8m0 code is a float's exponent field, but that its two ends are 2^-127 and NaN.
static Value *load_scale(Builder *b, const Conversion *c, Value *index) {
    int mantissa_bits = format_named("f32").mantissa_bits;
    Value *block = with_number(b, OP_DIV, index, MX_BLOCK_LENGTH);
    Value *code = load_as(b, c->scales, block, TYPE_UNSIGNED);
    code->name = "code";
    Value *is_least = with_number(b, OP_EQ, code, 0);
    Value *is_end = ir_binary(b, OP_OR, is_least, with_number(b, OP_EQ, code, SCALE_NAN));
    Value *half =
        choose_number(b, is_end, 1 << (mantissa_bits - 1), ir_zero(b->module, code->type));
    Value *bits = ir_binary(b, OP_OR, with_number(b, OP_SHL, code, mantissa_bits), half);
    Value *scale = ir_typed(b, OP_BITCAST, ir_type(b, TYPE_FLOAT), 1, &bits);
    scale->name = "scale";
    return ir_convert(b, scale, c->converter->real);
}

static Value *exponent_field(Builder *b, Value *x) {
    Format wide = format_of(x->type);
    Value *bits = ir_typed(b, OP_BITCAST, ir_type(b, code_type(wide)), 1, &x);
    Value *field = with_number(b, OP_AND, with_number(b, OP_SHR, bits, wide.mantissa_bits),
                               (1 << wide.exponent_bits) - 1);
    return ir_convert(b, field, ir_type(b, TYPE_INT));
}

static Value *largest_exponent_field(Builder *b, const Conversion *c, Value *block) {
    Value *start = with_number(b, OP_MUL, block, MX_BLOCK_LENGTH);
    Value *full = with_number(b, OP_ADD, start, MX_BLOCK_LENGTH);
    Value *end = ir_select(b, ir_binary(b, OP_LT, full, c->count), full, c->count);
    Op *loop = ir_for(b, start, end, "i");
    Carried top = loop_add_carried(b->module, loop, ir_int(b, 0), "top");
    Builder body = builder_within(b, loop->regions[0]);
    Value *field =
        exponent_field(&body, ir_load(&body, ir_index(&body, c->values, loop_counter(loop))));
    Value *is_larger = ir_binary(&body, OP_GT, field, top.argument);
    op_set_operand(loop->regions[0]->last, 0, ir_select(&body, is_larger, field, top.argument));
    return top.result;
}

// The largest value of a block gets the format's largest exponent.
static void choose_scales(Conversion *c) {
    Builder *outer = &c->draft.b;
    Format narrow = c->rounding.format, wide = format_of(c->converter->real);
    int top_exponent =
        (1 << narrow.exponent_bits) - 1 - (narrow.specials == SPECIALS_IEEE) - format_bias(narrow);
    Value *blocks = with_number(
        outer, OP_DIV, with_number(outer, OP_ADD, c->count, MX_BLOCK_LENGTH - 1), MX_BLOCK_LENGTH);
    Value *block = NULL;
    Builder b = builder_in_for(outer, ir_size(outer->module, 0), blocks, "block", &block);
    Value *field = largest_exponent_field(&b, c, block);
    int offset = format_bias(wide) - SCALE_BIAS + top_exponent;
    int too_large = wide.exponent_bits > 8 ? SCALE_NAN + offset : SCALE_NAN;
    Value *code = with_number(&b, OP_SUB, field, offset);
    code = choose_number(&b, with_number(&b, OP_LT, field, offset), 0, code);
    code = choose_number(&b, with_number(&b, OP_GE, field, too_large), SCALE_NAN, code);
    store_in(&b, c->scales, block, code);
}

// ---- Packing ----

static Value *convert(Builder *b, const Conversion *c, Opcode code, Value *const *operands) {
    return ir_narrowing(b, (Narrowing){code, c->rounding, c->converter->real->kind}, operands);
}

static void pack_pair(Builder *b, const Conversion *c, Value *pair, bool has_second) {
    int bits = c->converter->bits;
    Value *first = with_number(b, OP_MUL, pair, 2), *second = with_number(b, OP_ADD, first, 1);
    Value *operands[] = {ir_load(b, ir_index(b, c->values, first)), NULL, NULL};
    operands[1] = has_second ? ir_load(b, ir_index(b, c->values, second)) : operands[0];
    operands[2] = c->scales ? load_scale(b, c, first) : NULL;
    Value *codes = convert(b, c, c->scales ? OP_ENCODE_SCALED : OP_ENCODE_PAIR, operands);
    codes->name = "both";
    if (bits == 4) {
        store_in(b, c->codes, pair, has_second ? codes : with_number(b, OP_AND, codes, 15));
        return;
    }
    store_in(b, c->codes, first, codes);
    if (has_second)
        store_in(b, c->codes, second, with_number(b, OP_SHR, codes, bits));
}

static void pack_values(Conversion *c) {
    Builder *b = &c->draft.b;
    Value *zero = ir_size(b->module, 0), *i = NULL;
    if (c->converter->bits > 16) {
        Builder body = builder_in_for(b, zero, c->count, "i", &i);
        Value *x = ir_load(&body, ir_index(&body, c->values, i));
        store_in(&body, c->codes, i, convert(&body, c, OP_ENCODE, &x));
        return;
    }
    Value *pairs = with_number(b, OP_DIV, c->count, 2);
    pairs->name = "pairs";
    Builder body = builder_in_for(b, zero, pairs, "i", &i);
    pack_pair(&body, c, i, true);
    Op *is_odd = ir_if(b, with_number(b, OP_NE, with_number(b, OP_REM, c->count, 2), 0));
    Builder last = builder_within(b, is_odd->regions[0]);
    pack_pair(&last, c, pairs, false);
}

static Value *load_code(Builder *b, const Conversion *c, Value *i) {
    if (c->converter->bits > 4)
        return load_as(b, c->codes, i, code_type(c->rounding.format));
    Value *pair = load_as(b, c->codes, with_number(b, OP_DIV, i, 2), TYPE_UNSIGNED);
    return ir_binary(b, OP_SHR, pair, with_number(b, OP_MUL, with_number(b, OP_REM, i, 2), 4));
}

static void unpack_values(Conversion *c) {
    Value *i = NULL;
    Builder b = builder_in_for(&c->draft.b, ir_size(c->draft.b.module, 0), c->count, "i", &i);
    Value *operands[] = {load_code(&b, c, i), NULL};
    operands[1] = c->scales ? load_scale(&b, c, i) : NULL;
    store_in(&b, c->values, i, convert(&b, c, c->scales ? OP_DECODE_SCALED : OP_DECODE, operands));
}

// ---- The functions ----

static void add_pack(Converter *converter, Scales scales, RoundingMode mode, const char *suffix) {
    static const char *const subjects[] = {
        [SCALES_NONE] = "Rounds count values",
        [SCALES_GIVEN] = "Divides count values by their blocks' scales, and rounds them",
        [SCALES_CHOSEN] = "Sets the scales, divides count values by them, and rounds them"};
    static const char *const manners[] = {[ROUND_NEAREST] = "to nearest even",
                                          [ROUND_SATURATING] = "to nearest even, saturating",
                                          [ROUND_TOWARD_ZERO] = "toward zero"};
    Conversion c = open_conversion(converter, true, scales);
    c.rounding.mode = mode;
    if (scales == SCALES_CHOSEN)
        choose_scales(&c);
    pack_values(&c);
    close_conversion(
        converter, &c, suffix,
        format(converter->logic->module->context, "%s %s.", subjects[scales], manners[mode]));
}

static void add_unpack(Converter *converter, Scales scales, const char *suffix) {
    Conversion c = open_conversion(converter, false, scales);
    unpack_values(&c);
    close_conversion(converter, &c, suffix,
                     c.scales ? "Sets count values to those of the codes, times their scales."
                              : "Sets count values to those of the codes.");
}

static bool has_mx_blocks(Format format) {
    static const char *const names[] = {"e5m2", "e4m3fn", "e3m2fn", "e2m3fn", "e2m1fn"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (is_same_format(format, format_named(names[i])))
            return true;
    return false;
}

FunctionList build_conversions(Logic *logic, const AdcRequest *request) {
    Context *context = logic->module->context;
    Truncation truncation = requested_truncation(context, request, request->formats.items[0]);
    Rounding rounding = truncation.rounding;
    Converter converter = {.logic = logic,
                           .prefix = request->name ? request->name
                                                   : format_name(context, rounding.format),
                           .rounding = rounding,
                           .real = type_basic(logic->module->types, wide_type(&truncation)),
                           .bits = format_storage_bits(rounding.format)};
    add_pack(&converter, SCALES_NONE, rounding.mode, "pack");
    add_unpack(&converter, SCALES_NONE, "unpack");
    if (is_same_format(rounding.format, format_named("f16")))
        add_pack(&converter, SCALES_NONE, ROUND_TOWARD_ZERO, "pack_toward_zero");
    if (has_mx_blocks(rounding.format)) {
        add_pack(&converter, SCALES_CHOSEN, ROUND_SATURATING, "mx_pack");
        add_pack(&converter, SCALES_GIVEN, rounding.mode, "mx_pack_scaled");
        add_unpack(&converter, SCALES_GIVEN, "mx_unpack");
    }
    return converter.functions;
}
