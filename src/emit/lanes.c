// lanes.c: writes lanes as GNU vectors.
//
// Lanes of _Bool are a mask: a vector of integers, each with all bits set or none. Its integers are
// as wide as fits, since comparing the widest numbers gives such a mask and selecting them takes
// one.
#include "emit/printer.h"

#include "emit/helpers.h"
#include "ir/comparison.h"

#include <string.h>

// ---- Types ----

static bool is_mask(const Type *type) { return type->element->kind == TYPE_BOOL; }

static const Type *signed_integer(const Unit *unit, int64_t size) {
    static const TypeKind kinds[] = {[1] = TYPE_SIGNED_CHAR, [2] = TYPE_SHORT, [4] = TYPE_INT};
    return type_basic(unit->types, size < COUNT_OF(kinds) ? kinds[size] : TYPE_LONG_LONG);
}

static const Type *stored_element(const Unit *unit, const Type *type) {
    return is_mask(type) ? signed_integer(unit, VECTOR_BYTES / type->length) : type->element;
}

const char *lanes_name(Unit *unit, const Type *type) {
    const char *element = is_mask(type) ? "mask" : type_basic_spelling(type->element->kind);
    Text name = {.context = unit->context};
    for (element += strspn(element, "_"); *element; element++)
        text_append_bytes(&name, *element == ' ' ? "_" : element, 1);
    text_format(&name, "_x%d", lane_count(type));
    return text_string(&name);
}

const Type *lanes_part(const Module *module, const Type *type) {
    if (!is_lanes(type) || is_mask(type))
        return NULL;
    if (module->is_portable || !is_vector_element(type->element))
        return type->element;
    int count = (int)(VECTOR_BYTES / type_size(type->element));
    return count < lane_count(type) ? type_lanes(module->types, type->element, count) : NULL;
}

const char *spell_lanes(Unit *unit, const Type *type, const char *name) {
    const Type *element = stored_element(unit, type);
    const char *spelling = type_basic_spelling(element->kind);
    int count = lane_count(type), size = (int)type_size(element);
    const Type *part = lanes_part(unit->module, type);
    if (part)
        return format(unit->context, "struct { %s part[%d]; } %s", spell_type(unit, part),
                      count / lane_count(part), name);
    return format(unit->context, "%s %s __attribute__((vector_size(%d), aligned(%d)))", spelling,
                  name, count * size, size);
}

// ---- Making vectors ----

// Braces do not hide their commas from a macro.
static const char *macro_argument(Printer *p, const Expression *expression) {
    for (const char *brace = expression->text; (brace = strchr(brace, '{')); brace++)
        if (strncmp(brace, "{0}", 3) != 0)
            return format(p->context, "(%s)", expression->text);
    return expression->text;
}

static const Expression *splat(Printer *p, const Type *type, const Expression *scalar) {
    const char *arguments[] = {spell_type(p->unit, type), macro_argument(p, scalar)};
    return make_call(p->unit, type, use_helper(p->unit, "ADC_SPLAT", NULL),
                     (StringList){.items = arguments, .count = COUNT_OF(arguments)});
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
    return make_binary(p->unit, op_result(op)->type, element,
                       "!=", loose_value(p, ir_size(p->unit->module, 0)));
}

static const Expression *converted(Printer *p, const Type *type, const Expression *vector) {
    const char *arguments[] = {spell_type(p->unit, type), macro_argument(p, vector)};
    return make_call(p->unit, type, use_helper(p->unit, "ADC_CONVERT", NULL),
                     (StringList){.items = arguments, .count = COUNT_OF(arguments)});
}

static const Expression *reinterpreted(Printer *p, const Type *type, const Expression *vector) {
    return make_cast(p->unit, type, vector);
}

static bool keeps_bits(const Op *convert) {
    const Type *from = op_operand(convert, 0)->type->element,
               *to = op_result(convert)->type->element;
    return is_integer(from) && is_integer(to) && type_size(from) == type_size(to);
}

// ---- Operators ----

// A scalar stands for its splat beside a vector. Null if the value is no splat of a number.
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
        const Type *element = signed_integer(p->unit, type_size(type->element));
        mask = converted(p, type_in_lanes_of(p->unit->types, element, type), mask);
    }
    StringList arguments = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const char *text = macro_argument(p, i ? loose_value(p, op_operand(op, i)) : mask);
        PUSH(p->context, arguments, text);
    }
    return make_call(p->unit, type, use_helper(p->unit, "ADC_SELECT", NULL), arguments);
}

static const Expression *macro_call(Printer *p, const Op *op, const char *macro) {
    StringList arguments = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const char *text = macro_argument(p, loose_value(p, op_operand(op, i)));
        PUSH(p->context, arguments, text);
    }
    return make_call(p->unit, op_result(op)->type, use_helper(p->unit, macro, NULL), arguments);
}

static const Expression *square_root(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    const char *argument = macro_argument(p, loose_value(p, op_operand(op, 0)));
    const char *macro = type->element->kind == TYPE_FLOAT ? "ADC_SQRTF" : "ADC_SQRT";
    return make_call(p->unit, type, use_helper(p->unit, macro, NULL),
                     (StringList){.items = &argument, .count = 1});
}

static const Expression *vector_math(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    StringList arguments = {0};
    PUSH(p->context, arguments,
         format(p->context, "%s%s", op_info[op->code].spelling, type_libm_suffix(type->element)));
    PUSH(p->context, arguments, format(p->context, "%d", lane_count(type)));
    const char *operand = macro_argument(p, loose_value(p, op_operand(op, 0)));
    PUSH(p->context, arguments, operand);
    return make_call(p->unit, type, use_helper(p->unit, "ADC_VECTOR_MATH", NULL), arguments);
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
    case OP_SQRT:
        return square_root(p, op);
    case OP_REDUCE:
        return macro_call(p, op,
                          lane_count(op_operand(op, 0)->type) == 2 ? "ADC_EITHER" : "ADC_ANY");
    case OP_STRONG_MUL:
        return macro_call(p, op, "ADC_STRONG_MUL");
    case OP_ZERO_MUL:
        return macro_call(p, op, "ADC_ZERO_MUL");
    case OP_STRONG_DIV:
        return macro_call(p, op, "ADC_STRONG_DIV");
    case OP_PIN:
        return macro_call(p, op, "ADC_PIN");
    case OP_FABS:
        return macro_call(p, op, "ADC_FABS");
    case OP_SELECT:
        return selection(p, op);
    case OP_CONVERT:
        return (keeps_bits(op) ? reinterpreted : converted)(p, type,
                                                            loose_value(p, op_operand(op, 0)));
    case OP_BITCAST:
        return reinterpreted(p, type, loose_value(p, op_operand(op, 0)));
    case OP_NEG:
    case OP_NOT:
        return make_prefix(p->unit, type, op_info[op->code].spelling,
                           loose_value(p, op_operand(op, 0)));
    default:
        if (op_is_approximate(op))
            return vector_math(p, op);
        return op_is_comparison(op) ? comparison(p, op) : binary(p, op);
    }
}
