// sign_masks.c: gives a derivative to the floats that are made by logic on the bits of floats.
//
// Vector code has no other way to write these:
//
//     x & ~sign  =>  fabs(x)        (x & ~sign) | (y & sign)  =>  copysign(x, y)
//     x ^ sign   =>  -x             (x & mask) | (y & ~mask)  =>  select(condition, x, y)
//
// However it is spelled, such a *formula* has one truth table for the sign bit and one for all the
// other bits, the *magnitude*. Where the tables show what it does, float ops take its place.
// Where a mask is known only at run time, the value stays as it is, and gets a model that tests
// which bits of each operand pass. Any other formula is left for bit_problems.c to refuse.
#include "opt/bit_masks.h"
#include "opt/passes.h"
#include "support/pointer_map.h"
#include "transform/derive/subject/workspace.h"

#include <limits.h>
#include <math.h>

enum { MOST_LEAVES = 6, DEEPEST_FORMULA = 8 };

// It has a bit for each way to set the leaves.
typedef uint64_t TruthTable;

static const TruthTable leaf_tables[MOST_LEAVES] = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC,
                                                    0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00,
                                                    0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};

typedef struct {
    TruthTable sign, magnitude;
} Tables;

typedef struct {
    Builder b;
    const Activity *activity;
    const Type *real, *word; // The type of float, and the unsigned integer of its size.
    Value *root;             // The float that the formula gives.
    ValueList leaves;        // Conditions, and the floats and integers whose bits it takes.
    PointerSet **tested;     // The leaves of the formulas that are tested at run time.
} BitFormula;

static uint64_t sign_bit(const BitFormula *f) {
    return 1ULL << (type_size(f->real) * CHAR_BIT - 1);
}
static uint64_t magnitude_bits(const BitFormula *f) { return sign_bit(f) - 1; }
static uint64_t fraction_bits(const BitFormula *f) {
    return (1ULL << (type_digits(f->real) - 1)) - 1;
}

static const Op *logic_op(const Value *value) {
    const Op *op = value->kind == VALUE_RESULT && is_integer(value->type) ? value->op : NULL;
    bool is_logic =
        op && (op->code == OP_AND || op->code == OP_OR || op->code == OP_XOR || op->code == OP_NOT);
    return is_logic && !(op->flags & OP_RELAXED) ? op : NULL;
}

static Value *cast_bits(BitFormula *f, Value *value, const Type *type) {
    if (is_float(value->type) == is_float(type))
        return folded_convert(&f->b, value, type);
    return ir_typed(&f->b, OP_BITCAST, type, 1, &value);
}

// ---- Truth tables ----

static bool find_constant_bits(const BitFormula *f, const Value *value, uint64_t *bits) {
    if (value->kind == VALUE_INTEGER)
        *bits = (uint64_t)value->integer;
    else if (ir_is_real(value, 0))
        *bits = signbit(value->real) ? sign_bit(f) : 0;
    return value->kind == VALUE_INTEGER || ir_is_real(value, 0);
}

// With too many leaves the tables are wrong, and are not used.
static TruthTable table_of_leaf(BitFormula *f, Value *leaf) {
    int position = 0;
    while (position < f->leaves.count && f->leaves.items[position] != leaf)
        position++;
    if (position == f->leaves.count)
        PUSH(f->b.module->context, f->leaves, leaf);
    return leaf_tables[position % MOST_LEAVES];
}

static TruthTable apply(Opcode code, TruthTable x, TruthTable y) {
    if (code == OP_AND || code == OP_OR)
        return code == OP_AND ? x & y : x | y;
    return code == OP_XOR ? x ^ y : ~x;
}

static Tables tables_of(BitFormula *f, Value *value, int depth) {
    BitMask mask = bit_mask_of(value);
    value = before_bit_casts(value);
    uint64_t bits = 0;
    if (find_constant_bits(f, value, &bits)) {
        bool is_uniform = (bits & magnitude_bits(f)) == 0 || (~bits & magnitude_bits(f)) == 0;
        TruthTable uniform = bits & 1 ? UINT64_MAX : 0;
        return (Tables){bits & sign_bit(f) ? UINT64_MAX : 0,
                        is_uniform ? uniform : table_of_leaf(f, value)};
    }
    const Op *op = depth && !mask.condition ? logic_op(value) : NULL;
    if (!op) {
        TruthTable table = table_of_leaf(f, mask.condition ? mask.condition : value);
        table = mask.is_negated ? ~table : table;
        return (Tables){table, table};
    }
    Tables x = tables_of(f, op_operand(op, 0), depth - 1);
    Tables y = op->code == OP_NOT ? x : tables_of(f, op_operand(op, 1), depth - 1);
    return (Tables){apply(op->code, x.sign, y.sign), apply(op->code, x.magnitude, y.magnitude)};
}

static TruthTable assuming(TruthTable table, int leaf, bool truth) {
    TruthTable kept = table & (truth ? leaf_tables[leaf] : ~leaf_tables[leaf]);
    return kept | (truth ? kept >> (1 << leaf) : kept << (1 << leaf));
}

static bool depends_on(TruthTable table, int leaf) { return table != assuming(table, leaf, true); }

// ---- Formulas that are float ops. Each function gives null for any other. ----

static Value *float_with_table(BitFormula *f, TruthTable table) {
    for (int i = 0; i < f->leaves.count; i++)
        if (table == leaf_tables[i])
            return cast_bits(f, f->leaves.items[i], f->real);
    return NULL;
}

// Where a test at run time takes the sign of x too, as in an odd function, the slope at zero has to
// follow that sign.
static Value *magnitude_of(BitFormula *f, Value *x) {
    if (!pointer_set_has(*f->tested, x))
        return ir_unary(&f->b, OP_FABS, x);
    Value *bits = cast_bits(f, x, type_signed_integer(f->b.module->types, type_size(f->real)));
    Value *is_negative = ir_compare_with_zero(&f->b, OP_LT, bits);
    return ir_select(&f->b, is_negative, ir_neg(&f->b, x), x);
}

// `x` has the right magnitude, and the sign that `own` says.
static Value *with_sign(BitFormula *f, Value *x, TruthTable own, TruthTable sign) {
    Builder *b = &f->b;
    if (sign == own || sign == ~own)
        return sign == own ? x : ir_neg(b, x);
    if (sign == 0 || sign == UINT64_MAX)
        return with_sign(f, magnitude_of(f, x), 0, sign);
    Value *model = float_with_table(f, sign), *factor = float_with_table(f, sign ^ own);
    if (model)
        return ir_binary(b, OP_COPYSIGN, x, model);
    return factor ? ir_select(b, ir_unary(b, OP_SIGNBIT, factor), ir_neg(b, x), x) : NULL;
}

static Value *as_float_ops(BitFormula *f, Tables tables) {
    for (int i = 0; i < f->leaves.count; i++) {
        if (f->leaves.items[i]->type->kind != TYPE_BOOL ||
            !(depends_on(tables.sign, i) || depends_on(tables.magnitude, i)))
            continue;
        Value *ways[2];
        for (int truth = 0; truth < 2; truth++)
            ways[truth] = as_float_ops(
                f, (Tables){assuming(tables.sign, i, truth), assuming(tables.magnitude, i, truth)});
        return ways[0] && ways[1] ? ir_select(&f->b, f->leaves.items[i], ways[1], ways[0]) : NULL;
    }
    if (tables.magnitude == 0)
        return with_sign(f, ir_zero(f->b.module, f->real), 0, tables.sign);
    Value *x = float_with_table(f, tables.magnitude);
    return x ? with_sign(f, x, tables.magnitude, tables.sign) : NULL;
}

// ---- Formulas that are tested at run time ----

static Value *word_constant(BitFormula *f, uint64_t bits) {
    return ir_integer(f->b.module, f->word, (int64_t)bits);
}

// The formula, with `bits` in place of one leaf.
static Value *evaluate_with(BitFormula *f, Value *value, const Value *leaf, uint64_t bits,
                            int depth) {
    Value *source = before_bit_casts(value);
    const Op *op = depth && !bit_mask_of(source).condition ? logic_op(source) : NULL;
    if (!op)
        return source == leaf ? word_constant(f, bits) : cast_bits(f, value, f->word);
    Value *x = evaluate_with(f, op_operand(op, 0), leaf, bits, depth - 1);
    if (op->code == OP_NOT)
        return folded_unary(&f->b, OP_NOT, x);
    return folded_binary(&f->b, op->code, x,
                         evaluate_with(f, op_operand(op, 1), leaf, bits, depth - 1));
}

static Value *has_bits(BitFormula *f, Value *word, uint64_t tested, uint64_t expected) {
    Value *part = folded_binary(&f->b, OP_AND, word, word_constant(f, tested));
    return folded_binary(&f->b, OP_EQ, part, word_constant(f, expected));
}

static Value *both(BitFormula *f, Value *x, Value *y) { return folded_binary(&f->b, OP_AND, x, y); }
static Value *either(BitFormula *f, Value *x, Value *y) {
    return folded_binary(&f->b, OP_OR, x, y);
}

static uint64_t exponent_bits(const BitFormula *f) { return magnitude_bits(f) & ~fraction_bits(f); }

// As `isnormal`, which vectors lack.
static Value *has_plain_exponent(BitFormula *f, Value *word) {
    Value *is_tiny = has_bits(f, word, exponent_bits(f), 0);
    Value *is_not_finite = has_bits(f, word, exponent_bits(f), exponent_bits(f));
    return ir_unary(&f->b, OP_NOT, either(f, is_tiny, is_not_finite));
}

// What a formula does with the bits of one leaf, while the others are as they are.
typedef struct {
    Value *whole;    // All of the magnitude passes.
    Value *fraction; // All of the fraction does, whatever becomes of the exponent.
    Value *nothing;  // None of the fraction does, so the result is constant nearby.
} BitPassage;

static BitPassage passage_of(BitFormula *f, const Value *leaf) {
    Value *formula = op_operand(f->root->op, 0);
    Value *clear = evaluate_with(f, formula, leaf, 0, DEEPEST_FORMULA);
    Value *set = evaluate_with(f, formula, leaf, UINT64_MAX, DEEPEST_FORMULA);
    Value *kept = folded_binary(&f->b, OP_AND, set, folded_unary(&f->b, OP_NOT, clear));
    BitPassage passage = {.whole = has_bits(f, kept, magnitude_bits(f), magnitude_bits(f))};
    passage.fraction = has_bits(f, kept, fraction_bits(f), fraction_bits(f));
    passage.nothing = has_bits(f, folded_binary(&f->b, OP_XOR, set, clear), fraction_bits(f), 0);
    return passage;
}

// The formula's slope by one leaf, which is constant nearby. A leaf that is only a sign or a mask
// has none. With another exponent, as in frexp, the slope is the ratio of the two floats.
static Value *slope_by(BitFormula *f, Value *x, BitPassage passage) {
    Builder *b = &f->b;
    Value *bits = cast_bits(f, x, f->word), *zero = ir_constant(b, x, 0),
          *one = ir_constant(b, x, 1);
    Value *result = cast_bits(f, op_operand(f->root->op, 0), f->word);
    Value *changed = ir_binary(b, OP_XOR, bits, result);
    Value *unit = ir_select(b, has_bits(f, changed, sign_bit(f), 0), one, ir_constant(b, x, -1));
    Value *is_normal = has_plain_exponent(f, bits);
    Value *scales = both(f, passage.fraction, both(f, is_normal, has_plain_exponent(f, result)));
    Value *ratio = ir_div(b, f->root, ir_select(b, scales, x, one));

    Value *is_zero = has_bits(f, bits, magnitude_bits(f), 0);
    Value *is_mask = either(f, is_zero, has_bits(f, bits, exponent_bits(f), exponent_bits(f)));
    Value *is_known =
        either(f, passage.whole, either(f, scales, either(f, passage.nothing, is_mask)));
    ir_fail_if(b, ir_unary(b, OP_NOT, is_known),
               "only some bits of a float with a derivative pass a mask",
               "use frexp, ldexp, fabs or copysign, or give the function a --rule");
    Value *slope = ir_select(b, passage.whole, unit, ir_select(b, scales, ratio, zero));
    return ir_binary(b, OP_GRAFT, slope, zero);
}

static bool is_false(const Value *condition) { return ir_is_integer(condition, 0); }

// A shift that fills a word with its sign gives a mask, which has no slope.
static bool is_spread_sign(const Value *leaf) {
    const Op *shift = ir_defined_by(leaf, OP_SHR);
    return shift && is_signed(leaf->type) &&
           ir_is_integer(op_operand(shift, 1), type_size(leaf->type) * CHAR_BIT - 1);
}

// Null if it is known already that a leaf has no slope. An integer with no derivative gets a term
// of zero, which lets bit_problems.c see that it is taken for a float.
static Value *term_for(BitFormula *f, Value *leaf) {
    Value *x = cast_bits(f, leaf, f->real);
    if (!is_varied(f->activity->graph, leaf))
        return ir_binary(&f->b, OP_GRAFT, ir_constant(&f->b, x, 0), x);
    pointer_set_add(f->b.module->context, f->tested, x);
    BitPassage passage = passage_of(f, leaf);
    if (is_false(passage.fraction) && is_false(passage.nothing))
        return NULL;
    return ir_mul(&f->b, slope_by(f, x, passage), x);
}

static Value *model_at_run_time(BitFormula *f) {
    Value *model = NULL;
    FOR_EACH (Value *const, leaf, f->leaves) {
        if (ir_is_constant(*leaf) || (*leaf)->type->kind == TYPE_BOOL || is_spread_sign(*leaf))
            continue;
        Value *term = term_for(f, *leaf);
        if (!term)
            return NULL;
        model = model ? ir_add(&f->b, model, term) : term;
    }
    return model;
}

// ---- The pass ----

// Each other integer with a derivative was computed from a float's bits.
static bool has_only_moved_bits(const BitFormula *f) {
    FOR_EACH (Value *const, leaf, f->leaves)
        if ((*leaf)->kind == VALUE_RESULT && is_integer((*leaf)->type) &&
            (op_class((*leaf)->op) == CLASS_OPERATOR || (*leaf)->op->code == OP_CONVERT) &&
            is_varied(f->activity->graph, *leaf) && !is_spread_sign(*leaf))
            return false;
    return true;
}

static void rewrite_formula(const Activity *activity, Op *cast, PointerSet **tested) {
    Module *module = activity->program->module;
    Value *root = op_result(cast);
    bool is_wide = type_size(root->type) == sizeof(double);
    BitFormula f = {builder_after(module, cast),
                    activity,
                    root->type,
                    type_basic(module->types, is_wide ? TYPE_UNSIGNED_LONG_LONG : TYPE_UNSIGNED),
                    .root = root,
                    .tested = tested};
    Tables tables = tables_of(&f, op_operand(cast, 0), DEEPEST_FORMULA);
    if (!has_only_moved_bits(&f))
        return;
    Value *plain = f.leaves.count <= MOST_LEAVES ? as_float_ops(&f, tables) : NULL;
    if (plain) {
        ir_replace_uses(root, plain);
        return;
    }
    f.root = ir_typed(&f.b, OP_BITCAST, root->type, 1, (Value *[]){op_operand(cast, 0)});
    Value *model = model_at_run_time(&f);
    if (model)
        ir_replace_uses(root, ir_binary(&f.b, OP_GRAFT, f.root, model));
}

bool makes_active_float_of_bits(const Activity *activity, const Op *op) {
    if (op->code != OP_BITCAST || op_has_lanes(op) || !is_active(activity, op_result(op)))
        return false;
    TypeKind kind = op_result(op)->type->kind;
    return kind == TYPE_FLOAT || kind == TYPE_DOUBLE;
}

bool rewrite_sign_masks(const Activity *activity) {
    OpList casts = {0};
    PointerSet *tested = NULL;
    FOR_EACH (Op *const, op, activity->program->ops)
        if (makes_active_float_of_bits(activity, *op) &&
            logic_op(before_bit_casts(op_operand(*op, 0))))
            PUSH(context_of(activity), casts, *op);
    // Later ones go first, so that no formula meets a value that the analysis has not seen.
    for (int i = casts.count; i-- > 0;)
        rewrite_formula(activity, casts.items[i], &tested);
    FOR_EACH (Function *const, function, activity->program->functions)
        if (casts.count && (*function)->body)
            remove_dead_code(activity->program->module, *function);
    return casts.count > 0;
}
