// exponents.c: gives a derivative to the floats whose exponent is set by arithmetic on their bits.
//
// That is how vector code writes ldexp, as in the last step of exp:
//
//     bits(p) + (k << 23)        p times a power of two
//     bits(x + 0x1.8p23) << 23   a power of two, as the sum's last bits are x, rounded
//
// The value stays as it is, and gets a model. Anything else is left for bit_problems.c to refuse.
#include "analysis/numbers/numbers.h"
#include "opt/bit_masks.h"
#include "opt/passes.h"
#include "transform/derive/subject/workspace.h"

enum { DEEPEST_POWER = 6 };

// A sum that rounds has no slope. All its other uses must be known to have none either.
static bool is_only_rounded(const Value *real) {
    if (!ir_defined_by(real, OP_ADD) && !ir_defined_by(real, OP_FMA))
        return false;
    FOR_EACH_USE (use, real)
        if (use->user->code != OP_BITCAST && !completes_rounding(use->user, real))
            return false;
    return true;
}

static bool is_whole_number(const Activity *activity, Value *value, int depth) {
    value = before_bit_casts(value);
    if (!is_varied(activity->graph, value))
        return true;
    if (is_float(value->type))
        return is_only_rounded(value);
    const Op *op = value->kind == VALUE_RESULT && depth ? value->op : NULL;
    return op && (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_AND) &&
           is_whole_number(activity, op_operand(op, 0), depth - 1) &&
           is_whole_number(activity, op_operand(op, 1), depth - 1);
}

// Whether the integer has no slope, and none of the `fraction` lowest bits set.
static bool is_exponent(const Activity *activity, Value *value, int fraction, int depth) {
    value = before_bit_casts(value);
    if (value->kind == VALUE_INTEGER)
        return ((uint64_t)value->integer & ((1ULL << fraction) - 1)) == 0;
    const Op *op = value->kind == VALUE_RESULT && is_integer(value->type) ? value->op : NULL;
    if (!op || !depth)
        return false;
    if (op->code == OP_SHL)
        return op_operand(op, 1)->kind == VALUE_INTEGER && op_operand(op, 1)->integer >= fraction &&
               is_whole_number(activity, op_operand(op, 0), depth - 1);
    return (op->code == OP_ADD || op->code == OP_SUB) &&
           is_exponent(activity, op_operand(op, 0), fraction, depth - 1) &&
           is_exponent(activity, op_operand(op, 1), fraction, depth - 1);
}

// Finds the float to whose bits the sum adds an exponent, and that exponent.
static bool find_scaled(const Activity *activity, const Op *cast, Value **real, Value **exponent) {
    const Type *type = op_result(cast)->type;
    const Value *bits = before_bit_casts(op_operand(cast, 0));
    const Op *difference = ir_defined_by(bits, OP_SUB);
    const Op *sum = difference ? difference : ir_defined_by(bits, OP_ADD);
    for (int i = 0; sum && is_integer(bits->type) && i < (difference ? 1 : 2); i++) {
        *real = before_bit_casts(op_operand(sum, i));
        *exponent = op_operand(sum, 1 - i);
        if ((*real)->type == type &&
            is_exponent(activity, *exponent, type_digits(type) - 1, DEEPEST_POWER))
            return true;
    }
    return false;
}

// The slope is the ratio of the two floats. Where either is not normal, the trick has broken down,
// and its users select another value, unless nothing was added.
static Value *scaled_model(Builder *b, Value *result, Value *real, Value *exponent) {
    Value *zero = ir_constant(b, real, 0), *one = ir_constant(b, real, 1);
    Value *scales =
        ir_binary(b, OP_AND, ir_unary(b, OP_ISNORMAL, real), ir_unary(b, OP_ISNORMAL, result));
    Value *ratio = ir_div(b, result, ir_select(b, scales, real, one));
    Value *otherwise = ir_select(b, ir_compare_with_zero(b, OP_EQ, exponent), one, zero);
    return ir_mul(b, ir_binary(b, OP_GRAFT, ir_select(b, scales, ratio, otherwise), zero), real);
}

static bool rewrite_cast(const Activity *activity, Op *cast) {
    Value *root = op_result(cast), *bits = op_operand(cast, 0), *real = NULL, *exponent = NULL;
    bool is_power = is_exponent(activity, bits, type_digits(root->type) - 1, DEEPEST_POWER);
    if (!is_power && !find_scaled(activity, cast, &real, &exponent))
        return false;
    Builder b = builder_after(activity->program->module, cast);
    Value *value = ir_typed(&b, OP_BITCAST, root->type, 1, &bits);
    Value *model = is_power ? ir_constant(&b, root, 0) : scaled_model(&b, value, real, exponent);
    ir_replace_uses(root, ir_binary(&b, OP_GRAFT, value, model));
    return true;
}

bool rewrite_exponents(const Activity *activity) {
    const Program *program = activity->program;
    bool has_changed = false;
    // Later ones go first, so that none meets a value that the analysis has not seen.
    for (int i = program->ops.count; i-- > 0;)
        if (makes_active_float_of_bits(activity, program->ops.items[i]))
            has_changed |= rewrite_cast(activity, program->ops.items[i]);
    FOR_EACH (Function *const, function, program->functions)
        if (has_changed && (*function)->body)
            remove_dead_code(program->module, *function);
    return has_changed;
}
