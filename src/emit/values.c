// values.c: writes values as expressions, leaving out the conversions that C makes anyway.
#include "emit/dialect.h"
#include "emit/helpers.h"
#include "emit/printer.h"

const Expression *loose_value(Printer *p, const Value *value) {
    if (ir_is_address(value))
        return symbol_address(p->unit, value);
    if (ir_is_constant(value) && is_lanes(value->type))
        return lanes_constant(p, value);
    if (ir_is_constant(value))
        return make_plain_number(p->unit, value);
    const Op *op = inline_op(p->plan, value);
    if (op)
        return op_expression(p, op);
    Variable *variable = variable_for(p, value);
    const Expression *name = read_variable(p, variable);
    if (!variable->is_object)
        return name;
    return variable->is_array ? make_decay(p->unit, name) : make_address(p->unit, name);
}

const Expression *plain_number(Printer *p, int number) {
    return make_plain_number(p->unit, ir_size(p->unit->module, number));
}

static const Expression *cast_to(Printer *p, const Type *type, const Expression *expression) {
    if (expression->type->plain == type)
        return expression;
    return make_cast(p->unit, pointer_like(p->unit->types, type, expression->type), expression);
}

const Expression *exact_value(Printer *p, const Value *value) {
    if ((value->kind == VALUE_INTEGER || value->kind == VALUE_FLOAT) && !is_lanes(value->type))
        return make_number(p->unit, value);
    const Expression *expression = loose_value(p, value);
    return value->type->kind == TYPE_TAPE ? expression : cast_to(p, value->type, expression);
}

const Expression *equal_value(Printer *p, const Value *value) {
    const Expression *expression = loose_value(p, value);
    if (ir_is_constant(value) || is_pointer(value->type) ||
        preserves_value(expression->type, value->type))
        return expression;
    return cast_to(p, value->type, expression);
}

const Expression *assigned_value(Printer *p, const Value *value, const Type *type) {
    return make_assignable(p->unit, type, loose_value(p, value));
}

static const Expression *conversion(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    if (type->kind == TYPE_BOOL)
        return operator_expression(p, op);
    const Expression *part = first_part(p, op);
    if (part)
        return part;
    const Expression *operand = equal_value(p, op_operand(op, 0));
    bool is_implicit = is_data_pointer(type) && is_data_pointer(operand->type) &&
                       (type->element->kind == TYPE_VOID ||
                        (operand->type->element->kind == TYPE_VOID && !is_cplusplus(p->unit)));
    // CUDA's f16 is a class, with which mixed arithmetic is ambiguous.
    bool is_class =
        p->unit->dialect == DIALECT_CUDA && (is_short_float(type) || is_short_float(operand->type));
    if (is_implicit || (is_promotion(operand->type, type) && !is_class))
        return operand;
    if (is_pointer(type) && !is_pointer(operand->type))
        return make_cast(p->unit, in_space_of(p->unit->types, type, op_result(op)->declared),
                         operand);
    return cast_to(p, type, operand);
}

static const Expression *bit_cast(Printer *p, const Op *op) {
    const Type *from = op_operand(op, 0)->type, *to = op_result(op)->type;
    if (is_cplusplus(p->unit))
        return make_expression(p->unit, PRECEDENCE_POSTFIX, to, "%s<%s>(%s)",
                               use_helper(p->unit, "adc_bit_cast", NULL), spell_type(p->unit, to),
                               exact_value(p, op_operand(op, 0))->text);
    const char *source = assigned_value(p, op_operand(op, 0), from)->text;
    const char *from_member = spell_declaration(p->unit, from, "from");
    return make_expression(p->unit, PRECEDENCE_POSTFIX, to, "(union { %s; %s; }){%s}.to",
                           from_member, spell_declaration(p->unit, to, "to"), source);
}

const Expression *op_expression(Printer *p, const Op *op) {
    if (op->code == OP_INDEX || op->code == OP_FIELD || op_is_decay(op))
        return address_expression(p, op);
    if (op_is_pure(op) && op_has_lanes(op))
        return lanes_expression(p, op);
    if (op_is_launch_value(op))
        return launch_value(p, op);
    if ((op->flags & OP_PINNED) && is_on_device(p->unit))
        return rounded_call(p, op);
    if (op_class(op) == CLASS_WARP)
        return warp_call(p, op);
    switch (op->code) {
    case OP_CONVERT:
        return conversion(p, op);
    case OP_BITCAST:
        return bit_cast(p, op);
    case OP_LOAD:
    case OP_LOAD_BITS:
        return accessed_lvalue(p, op, 0);
    case OP_CALL:
        return call_expression(p, op);

    case OP_FETCH_ADD:
        return atomic_sum(p, op);
    case OP_IF:
    case OP_SELECT:
    case OP_DIFFERENCE:
        return operator_expression(p, op);
    default:
        return op_class(op) == CLASS_OPERATOR ? operator_expression(p, op)
                                              : library_expression(p, op);
    }
}

// ---- Sizes ----

static bool has_factor(const Printer *p, const Value *bytes, int64_t size) {
    if (bytes->kind == VALUE_INTEGER)
        return bytes->integer > 0 && bytes->integer % size == 0;
    const Op *op = inline_op(p->plan, bytes);
    return op && op->code == OP_MUL &&
           (has_factor(p, op_operand(op, 0), size) || has_factor(p, op_operand(op, 1), size));
}

static const Expression *factored(Printer *p, const Value *bytes, const Type *element) {
    int64_t size = type_size(element);
    if (bytes->kind == VALUE_RESULT) {
        const Value *x = op_operand(bytes->op, 0), *y = op_operand(bytes->op, 1);
        bool is_in_right = has_factor(p, y, size);
        const Expression *left = is_in_right ? loose_value(p, x) : factored(p, x, element);
        const Expression *right = is_in_right ? factored(p, y, element) : loose_value(p, y);
        return make_binary(p->unit, bytes->type, left, "*", right);
    }
    require_complete(p->unit, element);
    const Expression *one = make_expression(p->unit, PRECEDENCE_PREFIX, bytes->type, "sizeof(%s)",
                                            spell_type(p->unit, element));
    if (bytes->integer == size)
        return one;
    const Value *count = ir_size(p->unit->module, bytes->integer / size);
    return make_binary(p->unit, bytes->type, loose_value(p, count), "*", one);
}

const char *spell_size(Printer *p, const Value *bytes, const Type *element) {
    if (is_size_type(bytes->type) && type_size(element) > 1 && !is_flexible(element) &&
        has_factor(p, bytes, type_size(element)))
        return factored(p, bytes, unqualified(p->unit->types, element))->text;
    return loose_value(p, bytes)->text;
}
