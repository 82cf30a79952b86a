// expression.c: builds expressions with the parentheses that C needs and compilers ask for.
#include "emit/expression.h"

#include "emit/dialect.h"

#include <assert.h>
#include <string.h>

Expression *make_expression(CUnit *unit, Precedence precedence, const Type *type,
                            const char *pattern, ...) {
    Text text = {.context = unit->expressions};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&text, pattern, arguments);
    va_end(arguments);
    Expression *expression = NEW(unit->expressions, Expression);
    *expression = (Expression){.text = text_string(&text), .precedence = precedence, .type = type};
    return expression;
}

static const char *parenthesised_if(CUnit *unit, const Expression *expression, bool is_needed) {
    return is_needed ? format(unit->expressions, "(%s)", expression->text) : expression->text;
}

const char *text_at(CUnit *unit, const Expression *expression, Precedence precedence) {
    return parenthesised_if(unit, expression, expression->precedence < precedence);
}

Expression *make_prefix(CUnit *unit, const Type *type, const char *symbol,
                        const Expression *operand) {
    bool would_fuse = *symbol == '-' && *operand->text == '-';
    const char *text =
        parenthesised_if(unit, operand, would_fuse || operand->precedence < PRECEDENCE_PREFIX);
    Expression *result = make_expression(unit, PRECEDENCE_PREFIX, type, "%s%s", symbol, text);
    result->symbol = symbol;
    result->right = operand;
    return result;
}

const Expression *negated_operand(const Expression *expression) {
    bool is_negation = expression->right && !expression->left && *expression->symbol == '-';
    return is_negation ? expression->right : NULL;
}

static Precedence precedence_of(const char *symbol) {
    static const char *const symbols[] = {
        [PRECEDENCE_LOGICAL_OR] = "||",
        [PRECEDENCE_LOGICAL_AND] = "&&",
        [PRECEDENCE_OR] = "|",
        [PRECEDENCE_XOR] = "^",
        [PRECEDENCE_AND] = "&",
        [PRECEDENCE_EQUALITY] = "== !=",
        [PRECEDENCE_RELATION] = "< <= > >=",
        [PRECEDENCE_SHIFT] = "<< >>",
        [PRECEDENCE_SUM] = "+ -",
        [PRECEDENCE_PRODUCT] = "* / %",
    };
    int precedence = PRECEDENCE_PRODUCT;
    while (!is_word_in(symbol, symbols[precedence])) {
        precedence--;
        assert(precedence > PRECEDENCE_CONDITIONAL);
    }
    return (Precedence)precedence;
}

// Whether an operand wants parentheses that C does not need, for -Wparentheses or for the reader.
static bool is_unclear(Precedence outer, const Expression *operand) {
    Precedence inner = operand->precedence;
    switch (outer) {
    case PRECEDENCE_LOGICAL_OR:
    case PRECEDENCE_LOGICAL_AND:
        return inner > outer && inner <= PRECEDENCE_AND;
    case PRECEDENCE_OR:
    case PRECEDENCE_XOR:
    case PRECEDENCE_AND:
        return (inner > outer && inner < PRECEDENCE_PREFIX) || *operand->text == '!';
    case PRECEDENCE_EQUALITY:
    case PRECEDENCE_RELATION:
        return inner <= PRECEDENCE_RELATION || *operand->text == '!';
    case PRECEDENCE_SHIFT:
        return inner < PRECEDENCE_PREFIX;
    default:
        return false;
    }
}

Expression *make_binary(CUnit *unit, const Type *type, const Expression *left, const char *symbol,
                        const Expression *right) {
    Precedence precedence = precedence_of(symbol);
    bool regroups = right->precedence == precedence && precedence > PRECEDENCE_LOGICAL_AND;
    const char *left_text =
        parenthesised_if(unit, left, left->precedence < precedence || is_unclear(precedence, left));
    const char *right_text = parenthesised_if(
        unit, right, right->precedence < precedence || regroups || is_unclear(precedence, right));
    Expression *result = make_expression(unit, precedence, type, OPEN "%s %s" BREAK "%s" CLOSE,
                                         left_text, symbol, right_text);
    result->symbol = symbol;
    result->left = left;
    result->right = right;
    return result;
}

const Expression *make_conditional(CUnit *unit, const Type *type, const Expression *condition,
                                   const Expression *if_true, const Expression *if_false) {
    bool is_unclear_test =
        condition->precedence >= PRECEDENCE_OR && condition->precedence <= PRECEDENCE_AND;
    const char *test = parenthesised_if(
        unit, condition, is_unclear_test || condition->precedence == PRECEDENCE_CONDITIONAL);
    return make_expression(unit, PRECEDENCE_CONDITIONAL, type,
                           OPEN "%s" BREAK "? %s" BREAK ": %s" CLOSE, test,
                           text_at(unit, if_true, PRECEDENCE_LOGICAL_OR), if_false->text);
}

const Expression *make_call(CUnit *unit, const Type *type, const char *callee,
                            StringList arguments) {
    return make_expression(unit, PRECEDENCE_POSTFIX, type, "%s(%s)", callee,
                           layout_list(unit->expressions, arguments));
}

const Expression *make_cast(CUnit *unit, const Type *type, const Expression *operand) {
    const Type *from = operand->type;
    const char *text = text_at(unit, operand, PRECEDENCE_PREFIX);
    type = variable_type(unit, in_space_of(unit->types, unqualified(unit->types, type), from));
    // Compilers accept any change of a function's type or of a pointer's size made in two steps.
    if (is_pointer(type) && is_pointer(from) && !is_data_pointer(type) && !is_data_pointer(from))
        text = format(unit->expressions, "(void (*)(void))%s", text);
    else if (is_pointer(type) != is_pointer(from) && type_size(type) != type_size(from) &&
             !operand->is_literal)
        text = format(unit->expressions, "(%s)%s",
                      spell_type(unit, type_basic(unit->types, TYPE_SIZE)), text);
    return make_expression(unit, PRECEDENCE_PREFIX, type, "(%s)%s", spell_type(unit, type), text);
}

static bool may_be_enum(const Type *type) {
    return type->name && (type->kind == TYPE_INT || type->kind == TYPE_UNSIGNED) &&
           !(type->header && type->header->is_system);
}

const Expression *make_unmixed(CUnit *unit, const Type *type, const Expression *operand) {
    bool mixes = unit->embedded && may_be_enum(type) && may_be_enum(operand->type) &&
                 strcmp(type->name, operand->type->name) != 0;
    return mixes ? make_cast(unit, operand->type->plain, operand) : operand;
}

const Expression *make_assignable(CUnit *unit, const Type *type, const Expression *operand) {
    operand = make_unmixed(unit, type, operand);
    if (!is_pointer(type) || operand->is_literal)
        return operand;
    bool needs_cast = !pointer_converts(operand->type, type) ||
                      (is_cplusplus(unit) && operand->type->element->kind == TYPE_VOID &&
                       type->element->kind != TYPE_VOID);
    return needs_cast ? make_cast(unit, type, operand) : operand;
}

const Expression *make_address(CUnit *unit, const Expression *lvalue) {
    if (lvalue->address)
        return lvalue->address;
    Expression *address = make_prefix(unit, type_pointer(unit->types, lvalue->type), "&", lvalue);
    address->pointee = lvalue;
    return address;
}

const Expression *make_dereference(CUnit *unit, const Expression *pointer) {
    if (pointer->pointee)
        return pointer->pointee;
    Expression *lvalue = make_prefix(unit, pointer->type->element, "*", pointer);
    lvalue->address = pointer;
    return lvalue;
}

static Expression *element_at(CUnit *unit, const Expression *pointer, const char *index) {
    Expression *element =
        make_expression(unit, PRECEDENCE_POSTFIX, pointer->type->element, "%s[%s]",
                        text_at(unit, pointer, PRECEDENCE_POSTFIX), index);
    element->object = pointer->pointee ? pointer->pointee->object : NULL;
    return element;
}

const Expression *make_subscript(CUnit *unit, const Expression *pointer, const Expression *index) {
    require_complete(unit, pointer->type->element);
    const Expression *element = element_at(unit, pointer, index->text);
    if (*pointer->text == '"') // Clang takes "text" + i for a mistake.
        return make_address(unit, element);
    const Type *type = unqualified(unit->types, pointer->type);
    const Expression *distance = is_signed(index->type) ? negated_operand(index) : NULL;
    Expression *sum = distance ? make_binary(unit, type, pointer, "-", distance)
                               : make_binary(unit, type, pointer, "+", index);
    sum->pointee = element;
    return sum;
}

const Expression *make_decay(CUnit *unit, const Expression *array) {
    const Type *type = type_pointer(unit->types, element_of(unit->types, array->type));
    Expression *pointer = make_expression(unit, array->precedence, type, "%s", array->text);
    Expression *first = element_at(unit, pointer, "0");
    first->object = array->object;
    pointer->pointee = first;
    return pointer;
}

const Expression *make_flat(CUnit *unit, const Expression *lvalue, const Type *declared) {
    if (flattened(unit->context, unit->types, declared) == declared)
        return lvalue;
    const Type *untyped = type_pointer(unit->types, type_basic(unit->types, TYPE_VOID));
    const Expression *address = make_cast(unit, untyped, make_address(unit, lvalue));
    return make_dereference(unit,
                            make_cast(unit, type_pointer(unit->types, lvalue->type), address));
}

const Expression *make_member(CUnit *unit, const Expression *record, const Field *field) {
    require_complete(unit, record->type);
    const Type *type =
        type_qualified(unit->types, field_type(unit, field), record->type->qualifiers);
    const char *base =
        text_at(unit, record->address ? record->address : record, PRECEDENCE_POSTFIX);
    Expression *member = make_expression(unit, PRECEDENCE_POSTFIX, type, "%s%s%s", base,
                                         record->address ? "->" : ".", spell_field(unit, field));
    member->object = record->object;
    return is_embedded(unit, field->record) ? make_flat(unit, member, field->declared) : member;
}
