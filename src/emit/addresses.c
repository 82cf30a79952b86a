// addresses.c: writes pointers, and the lvalues that loads and stores reach through them.
#include "emit/printer.h"

static bool is_indexed(const Value *pointer) {
    FOR_EACH_USE (use, pointer)
        if (use->user->code == OP_INDEX)
            return true;
    return false;
}

static const Expression *subscript(Printer *p, const Value *index) {
    const Op *op = inline_op(p->plan, index);
    // An index that is widened to 64 bits moves a pointer as far, whatever its sign.
    if (op && op->code == OP_CONVERT && is_promotion(op_operand(op, 0)->type, index->type) &&
        type_size(index->type) == type_size(basic_type(p, TYPE_OFFSET)))
        return subscript(p, op_operand(op, 0));
    const Expression *expression = equal_value(p, index);
    if (expression->type->kind == TYPE_CHAR)
        return make_cast(p->unit, basic_type(p, TYPE_INT), expression);
    return expression;
}

static const Expression *pointee(Printer *p, const Value *pointer) {
    const Expression *address = exact_value(p, pointer);
    require_complete(p->unit, address->type->element);
    if (!address->pointee && is_indexed(pointer))
        address = make_subscript(p->unit, address, loose_value(p, ir_size(p->unit->module, 0)));
    return make_dereference(p->unit, address);
}

// The members of an anonymous member are named as those of what holds it.
static const Expression *member(Printer *p, const Value *record, const Field *field) {
    const Op *op = NULL;
    while ((op = ir_defined_by(record, OP_FIELD)) && is_anonymous_member(op->field))
        record = op_operand(op, 0);
    return make_member(p->unit, pointee(p, record), field);
}

static const Expression *anonymous_address(Printer *p, const Op *op) {
    TypeTable *types = p->unit->types;
    const Expression *record = loose_value(p, op_operand(op, 0));
    const Type *byte_pointer = type_pointer(types, basic_type(p, TYPE_CHAR));
    const Expression *bytes =
        make_cast(p->unit, pointer_like(types, byte_pointer, record->type), record);
    const Expression *offset = loose_value(p, ir_size(p->unit->module, op->field->offset));
    return make_cast(p->unit, pointer_like(types, op_result(op)->type, record->type),
                     make_subscript(p->unit, bytes, offset));
}

// Writes (x + i)[1] as x[i + 1].
static const Expression *indexed(Printer *p, const Op *op) {
    const Value *step = op_operand(op, 1);
    const Op *inner = inline_op(p->plan, op_operand(op, 0));
    bool is_small = step->kind == VALUE_INTEGER && step->integer == (int16_t)step->integer;
    if (!is_small || !inner || inner->code != OP_INDEX) {
        const Expression *base = exact_value(p, op_operand(op, 0));
        return make_subscript(p->unit, base, subscript(p, step));
    }
    const Expression *base = exact_value(p, op_operand(inner, 0));
    const Expression *first = subscript(p, op_operand(inner, 1));
    if (first->type->kind == TYPE_UNSIGNED)
        first = make_cast(p->unit, basic_type(p, TYPE_OFFSET), first);
    bool is_back = step->integer < 0;
    const Value *distance = ir_size(p->unit->module, is_back ? -step->integer : step->integer);
    return make_subscript(
        p->unit, base,
        make_binary(p->unit, first->type, first, is_back ? "-" : "+", loose_value(p, distance)));
}

const Expression *address_expression(Printer *p, const Op *op) {
    const Value *base = op_operand(op, 0);
    if (op->code == OP_INDEX)
        return indexed(p, op);
    if (op->code == OP_FIELD && is_anonymous_member(op->field))
        return anonymous_address(p, op);
    if (op->code == OP_FIELD)
        return make_address(p->unit, member(p, base, op->field));
    if (base->type->element->kind == TYPE_ARRAY)
        return make_decay(p->unit, pointee(p, base));
    const Expression *whole = loose_value(p, base);
    return make_cast(p->unit, pointer_like(p->unit->types, op_result(op)->type, whole->type),
                     whole);
}

// C reads a narrow bit-field as an int, whatever type it is declared with.
static const Expression *bit_field(Printer *p, const Expression *record, const Op *op) {
    enum { INT_BITS = 32 };
    Expression *lvalue = NEW(p->context, Expression);
    *lvalue = record ? *make_member(p->unit, record, op->field)
                     : *member(p, op_operand(op, 0), op->field);
    if (op->code == OP_STORE_BITS || lvalue->type->kind < TYPE_INT)
        return lvalue;
    if (op->field->bit_width < INT_BITS)
        lvalue->type = basic_type(p, TYPE_INT);
    else if (lvalue->type->kind > TYPE_UNSIGNED)
        return make_cast(p->unit, lvalue->type->plain, lvalue);
    return lvalue;
}

const Expression *accessed_lvalue(Printer *p, const Op *op, int position) {
    const Value *pointer = op_operand(op, position);
    const Expression *lvalue = op->field ? bit_field(p, NULL, op) : pointee(p, pointer);
    unsigned has = qualifiers_of(lvalue->type), wants = has;
    if (op->flags & OP_VOLATILE)
        wants |= QUALIFIER_VOLATILE;
    if (op->code != OP_LOAD && op->code != OP_LOAD_BITS)
        wants &= ~(unsigned)QUALIFIER_CONST;
    if (wants == has)
        return lvalue;
    TypeTable *types = p->unit->types;
    const Type *type = type_pointer(types, type_qualified(types, pointer->type->element, wants));
    const Expression *address = op->field ? loose_value(p, pointer) : make_address(p->unit, lvalue);
    lvalue = make_dereference(p->unit, make_cast(p->unit, type, address));
    return op->field ? bit_field(p, lvalue, op) : lvalue;
}
