// fold_conversion.c: constants and chains of CONVERT and BITCAST.
#include "opt/fold.h"

#include "analysis/loops/range.h"
#include "opt/bit_masks.h"

#include <math.h>

static Value *convert_real(Module *module, long double real, const Type *type) {
    if (is_float(type))
        return isnan(real) ? NULL : ir_real(module, type, real);
    if (type->kind == TYPE_BOOL)
        return ir_bool(module, real != 0);
    real = truncl(real);
    if (type_size(type) > 8 || !range_fits((Range){real, real}, type))
        return NULL;
    return ir_integer(module, type, real < 0 ? (int64_t)real : (int64_t)(uint64_t)real);
}

static Value *convert_constant(Module *module, const Value *value, const Type *type) {
    if (value->kind == VALUE_UNDEFINED)
        return ir_undefined(module, type);
    if (value->kind == VALUE_FLOAT)
        return ir_real_spelling(value) ? NULL : convert_real(module, value->real, type);
    if (value->kind != VALUE_INTEGER)
        return NULL;
    if ((type_size(type) > 8 && !is_float(type)) || type_size(value->type) > 8)
        return NULL;
    return is_float(type) ? ir_real(module, type, integer_value(value))
                          : ir_converted_integer(module, value, type);
}

// Whether converting `value` to `type` loses nothing.
static bool is_exact(const Value *value, const Type *type) {
    if (is_integer(value->type) && is_integer(type))
        return type_size(value->type) <= 8 && range_fits(value_range(value), type);
    if (is_float(value->type) && is_float(type))
        return type_size(value->type) <= type_size(type) &&
               type_digits(value->type) <= type_digits(type);
    return is_pointer(value->type) && is_pointer(type);
}

// Whether converting `source` to `middle` on the way to `type` makes no difference.
static bool is_detour(const Value *source, const Type *middle, const Type *type) {
    if (is_exact(source, middle))
        return !is_pointer(type) || is_pointer(source->type);
    bool only_truncates = is_integer(source->type) && is_integer(middle) && is_integer(type);
    return only_truncates && middle->kind != TYPE_BOOL && type->kind != TYPE_BOOL &&
           type_size(type) <= type_size(middle);
}

// Of a float or a double that is no NaN, whose payload a constant does not keep.
static int64_t bits_of(const Value *constant) {
    union {
        float real;
        uint32_t bits;
    } narrow = {(float)constant->real};
    union {
        double real;
        int64_t bits;
    } wide = {(double)constant->real};
    return constant->type->kind == TYPE_FLOAT ? narrow.bits : wide.bits;
}

static Value *fold_bitcast(Builder *b, Value *value, const Type *type) {
    if (value->kind == VALUE_UNDEFINED)
        return ir_undefined(b->module, type);
    if (value == ir_zero(b->module, value->type))
        return ir_zero(b->module, type);
    if (value->kind == VALUE_FLOAT && !isnan(value->real) && is_vector_element(value->type) &&
        is_integer(type))
        return ir_integer(b->module, type, bits_of(value));
    Value *source = before_bit_casts(value);
    if (source == value)
        return NULL;
    bool is_alike = is_integer(source->type) && is_integer(type);
    return source->type == type || is_alike ? ir_convert(b, source, type) : NULL;
}

// `(_Bool)(c ? 2 : 0)` is c.
static Value *convert_choice(Builder *b, const Value *value, const Type *type) {
    const Op *select = ir_defined_by(value, OP_SELECT);
    if (!select || type->kind != TYPE_BOOL)
        return NULL;
    Value *if_true = convert_constant(b->module, op_operand(select, 1), type);
    Value *if_false = convert_constant(b->module, op_operand(select, 2), type);
    return if_true && if_false ? folded_select(b, op_operand(select, 0), if_true, if_false) : NULL;
}

Value *fold_conversion(Builder *b, const Op *op) {
    Value *value = op_operand(op, 0);
    const Type *type = op_result(op)->type;
    if (value->type == type)
        return value;
    if (op->code == OP_BITCAST)
        return fold_bitcast(b, value, type);
    if (ir_is_constant(value))
        return convert_constant(b->module, value, type);
    Value *half = fold_half(b, op);
    if (half)
        return half;
    const Op *inner = ir_defined_by(value, OP_CONVERT);
    if (!inner)
        return convert_choice(b, value, type);
    Value *source = op_operand(inner, 0);
    // A decay stays as it is: it shows that what follows is a cast from the element's type.
    if (op_is_decay(inner) && source->type != type)
        return NULL;
    return is_detour(source, value->type, type) ? folded_convert(b, source, type) : NULL;
}
