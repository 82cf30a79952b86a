// addresses.c: writes pointers, and the lvalues that loads and stores reach through them.
#include "analysis/loops/range.h"
#include "emit/printer.h"

#include "emit/vector_sizes.h"

bool is_indexed(const Value *pointer) {
    FOR_EACH_USE (use, pointer)
        if (use->user->code == OP_INDEX)
            return true;
    return false;
}

static const Expression *subscript(Printer *p, const Value *index) {
    const Op *op = inline_op(p->plan, index);
    // An index that is widened to a pointer's size moves a pointer as far, whatever its sign.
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
        address = make_subscript(p->unit, address, plain_number(p, 0));
    return make_dereference(p->unit, address);
}

// The members of an anonymous member are named as those of what holds it.
static const Expression *member(Printer *p, const Value *record, const Field *field) {
    const Op *op = NULL;
    while ((op = ir_defined_by(record, OP_FIELD)) && is_anonymous_member(op->field))
        record = op_operand(op, 0);
    return make_member(p->unit, pointee(p, record), field);
}

// Each compiler has its own names for the members of `max_align_t`.
static bool has_no_portable_name(const Field *field) {
    return is_anonymous_member(field) || (field->name && has_prefix(field->name, "__clang_"));
}

static const Expression *address_by_offset(Printer *p, const Op *op) {
    TypeTable *types = p->unit->types;
    const Expression *record = loose_value(p, op_operand(op, 0));
    const Type *byte_pointer = type_pointer(types, basic_type(p, TYPE_CHAR));
    const Expression *bytes =
        make_cast(p->unit, pointer_like(types, byte_pointer, record->type), record);
    const Expression *offset = loose_value(p, ir_size(p->unit->module, op->field->offset));
    return make_cast(p->unit, pointer_like(types, op_result(op)->type, record->type),
                     make_subscript(p->unit, bytes, offset));
}

static bool spans_memory(const Type *type) {
    return type_size(type) >= type->machine->pointer_size;
}

// Whether C adds the two without wrapping or overflow, for any array that fits in memory.
static bool can_add(const Expression *first, const Expression *second) {
    enum { SHORTEST_LARGE_NUMBER = 6 };
    bool is_small = second->is_literal && strlen(second->text) < SHORTEST_LARGE_NUMBER;
    if (is_signed(first->type) && is_signed(second->type))
        return is_small || spans_memory(first->type) || spans_memory(second->type);
    return is_size_type(first->type) &&
           (!is_signed(second->type) || (is_small && !negated_operand(second)));
}

// Writes (x + i)[1] as x[i + 1].
static const Expression *indexed(Printer *p, const Op *op) {
    const Expression *base = exact_value(p, op_operand(op, 0));
    const Expression *index = subscript(p, op_operand(op, 1));
    if (!base->left || *base->symbol != '+' || !can_add(base->right, index))
        return make_subscript(p->unit, base, index);
    const Expression *first = base->right,
                     *back = index->is_literal ? negated_operand(index) : NULL;
    const Type *type = first->type->kind > index->type->kind ? first->type : index->type;
    return make_subscript(p->unit, base->left,
                          make_binary(p->unit, type, first, back ? "-" : "+", back ? back : index));
}

static bool is_lone_object(const Value *pointer) {
    const Op *take = ir_defined_by(pointer, OP_TAPE_TAKE);
    return take ? ir_is_integer(op_operand(take, 1), 1)
                : pointer->kind == VALUE_RESULT && op_is_allocation(pointer->op);
}

// A pointer to all the elements from some fixed row on looks like that row. Compilers take a
// subscript of a row to stay within it, so one that may not is written on a cast.
static bool may_leave_row(const Op *decay) {
    const Value *row = op_operand(decay, 0);
    const Op *index = ir_defined_by(row, OP_INDEX);
    if (row->kind == VALUE_GLOBAL || ir_defined_by(row, OP_FIELD) ||
        (index && !ir_is_constant(op_operand(index, 1))) || is_lone_object(row))
        return false;
    FOR_EACH_USE (use, op_result(decay))
        if (use->user->code == OP_INDEX &&
            (is_indexed(op_result(use->user)) ||
             value_range(op_operand(use->user, 1)).high >= row->type->element->length))
            return true;
    return false;
}

const Expression *first_part(Printer *p, const Op *op) {
    const Value *base = op_operand(op, 0);
    const Type *part = is_pointer(base->type) ? lanes_part(p->unit, base->type->element) : NULL;
    if (!part || !is_pointer(op_result(op)->type) || op_result(op)->type->element != part)
        return NULL;
    Field field = {.name = "part",
                   .declared = type_sequence(p->unit->types, TYPE_ARRAY, part, UNKNOWN_LENGTH),
                   .record = &(Record){0}};
    return make_decay(p->unit, make_member(p->unit, pointee(p, base), &field));
}

const Expression *address_expression(Printer *p, const Op *op) {
    const Value *base = op_operand(op, 0);
    if (op->code == OP_INDEX)
        return indexed(p, op);
    if (op->code == OP_FIELD && has_no_portable_name(op->field))
        return address_by_offset(p, op);
    if (op->code == OP_FIELD)
        return make_address(p->unit, member(p, base, op->field));
    if (base->type->element->kind == TYPE_ARRAY && !may_leave_row(op))
        return make_decay(p->unit, pointee(p, base));
    const Expression *whole = loose_value(p, base);
    return make_cast(p->unit, pointer_like(p->unit->types, op_result(op)->type, whole->type),
                     whole);
}

// C reads a narrow bit-field as an int, whatever type it is declared with.
static const Expression *bit_field(Printer *p, const Expression *record, const Op *op) {
    enum { SHORT_BITS = 16, INT_BITS = 32 };
    Expression *lvalue = NEW(p->unit->expressions, Expression);
    *lvalue = record ? *make_member(p->unit, record, op->field)
                     : *member(p, op_operand(op, 0), op->field);
    if (op->code == OP_STORE_BITS && (field_type(p->unit, op->field)->qualifiers & QUALIFIER_CONST))
        fail(p->unit->context, op->location,
             "generated code cannot set the bit-field '%s', which is const; remove the const",
             op->field->name);
    if (op->code == OP_STORE_BITS || lvalue->type->kind < TYPE_INT)
        return lvalue;
    if (op->field->bit_width <= SHORT_BITS && !is_signed(lvalue->type))
        lvalue->type = basic_type(p, TYPE_UNSIGNED_SHORT);
    else if (op->field->bit_width < INT_BITS)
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
    if (!op_is_load(op))
        wants &= ~(unsigned)QUALIFIER_CONST;
    if (wants == has)
        return lvalue;
    TypeTable *types = p->unit->types;
    const Type *type = type_pointer(types, type_qualified(types, pointer->type->element, wants));
    const Expression *address = op->field ? loose_value(p, pointer) : make_address(p->unit, lvalue);
    lvalue = make_dereference(p->unit, make_cast(p->unit, type, address));
    return op->field ? bit_field(p, lvalue, op) : lvalue;
}
