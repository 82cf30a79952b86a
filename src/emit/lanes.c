// lanes.c: writes lanes as GNU vectors.
#include "emit/printer.h"

#include "emit/helpers.h"
#include "emit/vector_sizes.h"
#include "ir/comparison.h"

#include <string.h>

// ---- Making vectors ----

// Braces do not hide their commas from a macro.
static const char *macro_argument(Printer *p, const Expression *expression) {
    for (const char *brace = expression->text; (brace = strchr(brace, '{')); brace++)
        if (strncmp(brace, "{0}", 3) != 0)
            return format(p->context, "(%s)", expression->text);
    return expression->text;
}

static const Expression *splat(Printer *p, const Type *type, const Expression *scalar) {
    return helper_call(p, type, "ADC_SPLAT",
                       STRINGS(spell_type(p->unit, type), macro_argument(p, scalar)));
}

const Expression *lanes_constant(Printer *p, const Value *constant) {
    const Type *type = constant->type;
    const Expression *zero =
        make_expression(p->unit, PRECEDENCE_POSTFIX, type, "(%s){0}", spell_type(p->unit, type));
    if (constant->kind == VALUE_UNDEFINED || constant == ir_zero(p->unit->module, type))
        return zero;
    if (is_mask(type))
        return make_prefix(p->unit, type, "~", zero);
    return splat(p, type, exact_value(p, ir_retyped(p->unit->module, constant, type->element)));
}

static const Expression *scalar_for(Printer *p, const Type *type, const Value *scalar) {
    const Expression *expression = exact_value(p, scalar);
    if (!is_mask(type))
        return expression;
    const Type *element = stored_element(p->unit, type);
    return make_cast(p->unit, element,
                     make_prefix(p->unit, basic_type(p, TYPE_INT), "-",
                                 make_cast(p->unit, element, expression)));
}

static const Expression *pack(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    StringList lanes = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const char *text = scalar_for(p, type, op_operand(op, i))->text;
        PUSH(p->context, lanes, text);
    }
    return make_expression(p->unit, PRECEDENCE_POSTFIX, type, "(%s){%s}", spell_type(p->unit, type),
                           layout_list(p->context, lanes));
}

static const Expression *lane(Printer *p, const Op *op) {
    const Value *lanes = op_operand(op, 0);
    const Expression *element =
        make_expression(p->unit, PRECEDENCE_POSTFIX, stored_element(p->unit, lanes->type), "%s[%d]",
                        text_at(p->unit, loose_value(p, lanes), PRECEDENCE_POSTFIX),
                        (int)op_operand(op, 1)->integer);
    if (!is_mask(lanes->type))
        return element;
    return make_binary(p->unit, op_result(op)->type, element, "!=", plain_number(p, 0));
}

static const Expression *converted(Printer *p, const Type *type, const Expression *vector) {
    return helper_call(p, type, "ADC_CONVERT",
                       STRINGS(spell_type(p->unit, type), macro_argument(p, vector)));
}

static const Expression *conversion(Printer *p, const Op *op) {
    const Type *from = op_operand(op, 0)->type, *to = op_result(op)->type;
    const Expression *vector = loose_value(p, op_operand(op, 0));
    bool keeps_bits =
        op->code == OP_BITCAST || (is_integer(from->element) && is_integer(to->element) &&
                                   type_size(from->element) == type_size(to->element));
    return keeps_bits ? make_cast(p->unit, to, vector) : converted(p, to, vector);
}

// ---- Operators ----

// GNU C splats a scalar that meets a vector, so this gives the scalar. It is null if the value is
// no splat of a number.
static const Expression *as_scalar(Printer *p, const Value *value) {
    const Op *op = inline_op(p->plan, value);
    if (is_mask(value->type) || value->type->element->kind < TYPE_INT)
        return NULL;
    if (ir_is_constant(value))
        return exact_value(p, ir_retyped(p->unit->module, value, value->type->element));
    return op && op->code == OP_SPLAT ? exact_value(p, op_operand(op, 0)) : NULL;
}

static const Expression *binary(Printer *p, const Op *op) {
    const Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    const Expression *right = as_scalar(p, y), *left = right ? NULL : as_scalar(p, x);
    left = left ? left : loose_value(p, x);
    return make_binary(p->unit, op_result(op)->type, left, op_info[op->code].spelling,
                       right ? right : loose_value(p, y));
}

static bool has_mask_size(const Printer *p, const Type *type, const Type *mask) {
    return type_size(stored_element(p->unit, type)) == type_size(stored_element(p->unit, mask));
}

static const Expression *comparison(Printer *p, const Op *op) {
    const Type *mask = op_result(op)->type;
    return has_mask_size(p, op_operand(op, 0)->type, mask) ? make_cast(p->unit, mask, binary(p, op))
                                                           : converted(p, mask, binary(p, op));
}

static const Expression *selection(Printer *p, const Op *op) {
    const Value *condition = op_operand(op, 0);
    if (!is_lanes(condition->type))
        return operator_expression(p, op);
    const Type *type = op_result(op)->type;
    const Expression *mask = loose_value(p, condition);
    if (!has_mask_size(p, type, condition->type)) {
        const Type *element = type_signed_integer(p->unit->types, type_size(type->element));
        mask = converted(p, type_in_lanes_of(p->unit->types, element, type), mask);
    }
    StringList arguments = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const char *text = macro_argument(p, i ? loose_value(p, op_operand(op, i)) : mask);
        PUSH(p->context, arguments, text);
    }
    return helper_call(p, type, "ADC_SELECT", arguments);
}

// Some macros have a name for each size of vector, as each takes instructions of its own.
static const char *for_size_of(const Printer *p, const char *macro, const Type *type) {
    int bytes = lane_count(type) * (int)type_size(stored_element(p->unit, type));
    return bytes == VECTOR_BYTES ? macro : format(p->context, "%s_%d", macro, bytes);
}

// The macro that output carries for the op, or null if it needs none.
static const char *macro_for(const Printer *p, const Op *op) {
    static const char *const macros[OP_COUNT] = {[OP_STRONG_MUL] = "ADC_STRONG_MUL",
                                                 [OP_STRONG_DIV] = "ADC_STRONG_DIV",
                                                 [OP_ZERO_MUL] = "ADC_ZERO_MUL",
                                                 [OP_FABS] = "ADC_FABS",
                                                 [OP_COPYSIGN] = "ADC_COPYSIGN"};
    const Type *lanes = op_operand(op, 0)->type;
    if (op->code == OP_SQRT)
        return for_size_of(p, lanes->element->kind == TYPE_FLOAT ? "ADC_SQRTF" : "ADC_SQRT", lanes);
    if (op->code == OP_REDUCE)
        return lane_count(lanes) == 2 ? "ADC_EITHER" : for_size_of(p, "ADC_ANY", lanes);
    return op->code == OP_PIN ? for_size_of(p, "ADC_PIN", lanes) : macros[op->code];
}

static const Expression *macro_call(Printer *p, const Op *op) {
    StringList arguments = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const char *text = macro_argument(p, loose_value(p, op_operand(op, i)));
        PUSH(p->context, arguments, text);
    }
    return helper_call(p, op_result(op)->type, macro_for(p, op), arguments);
}

static const Expression *vector_math(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    const char *count = format(p->context, "%d", lane_count(type));
    const char *operand = macro_argument(p, loose_value(p, op_operand(op, 0)));
    const char *name = libm_name(p->context, op);
    if (!op_has_inline_math(op))
        return helper_call(p, type, for_size_of(p, "ADC_VECTOR_MATH", type),
                           STRINGS(name, count, operand));
    use_helper(p->unit, format(p->context, "ADC_STEPS_%s", name), NULL);
    return helper_call(p, type, for_size_of(p, "ADC_INLINE_MATH", type),
                       STRINGS(name, count, op_is_approximate(op) ? "0" : "1", operand));
}

// An FMA, or a way of rounding. The macro is given libm's function, for where there is no
// instruction.
static const Expression *instruction(Printer *p, const Op *op) {
    static const struct {
        const char *x86, *arm;
    } roundings[OP_COUNT] = {[OP_FLOOR] = {"9", "m"},
                             [OP_CEIL] = {"10", "p"},
                             [OP_TRUNC] = {"11", "z"},
                             [OP_RINT] = {"4", "x"},
                             [OP_NEARBYINT] = {"12", "i"}};
    const Type *type = op_result(op)->type;
    StringList arguments = {0};
    PUSH(p->context, arguments, libm_name(p->context, op));
    PUSH(p->context, arguments, type->element->kind == TYPE_FLOAT ? "s" : "d");
    PUSH(p->context, arguments, format(p->context, "%d", lane_count(type)));
    if (op->code != OP_FMA) {
        PUSH(p->context, arguments, roundings[op->code].x86);
        PUSH(p->context, arguments, roundings[op->code].arm);
    }
    for (int i = 0; i < op->operands.count; i++) {
        const char *text = macro_argument(p, loose_value(p, op_operand(op, i)));
        PUSH(p->context, arguments, text);
    }
    return helper_call(p, type, for_size_of(p, op->code == OP_FMA ? "ADC_FMA" : "ADC_ROUND", type),
                       arguments);
}

const Expression *lanes_expression(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    switch (op->code) {
    case OP_SPLAT:
        return splat(p, type, scalar_for(p, type, op_operand(op, 0)));
    case OP_PACK:
        return pack(p, op);
    case OP_LANE:
        return lane(p, op);
    case OP_SELECT:
        return selection(p, op);
    case OP_CONVERT:
    case OP_BITCAST:
        return conversion(p, op);
    case OP_NEG:
    case OP_NOT:
        return make_prefix(p->unit, type, op_info[op->code].spelling,
                           loose_value(p, op_operand(op, 0)));
    default:
        if (macro_for(p, op))
            return macro_call(p, op);
        if (op_has_vector_instruction(op))
            return instruction(p, op);
        if (op_is_vector_math(op))
            return vector_math(p, op);
        return op_is_comparison(op) ? comparison(p, op) : binary(p, op);
    }
}
