// expression.h: C expressions as text that knows its type and how tightly it binds.
#ifndef ADC_EMIT_EXPRESSION_H
#define ADC_EMIT_EXPRESSION_H

#include "emit/types.h"

typedef enum {
    PRECEDENCE_CONDITIONAL,
    PRECEDENCE_LOGICAL_OR,
    PRECEDENCE_LOGICAL_AND,
    PRECEDENCE_OR,
    PRECEDENCE_XOR,
    PRECEDENCE_AND,
    PRECEDENCE_EQUALITY,
    PRECEDENCE_RELATION,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_PREFIX,
    PRECEDENCE_POSTFIX,
} Precedence;

typedef struct Variable Variable;
typedef struct Expression Expression;

// Expressions are never changed once they are made.
struct Expression {
    const char *text; // Marked for layout.
    Precedence precedence;
    const Type *type; // Declared. A comparison counts as a _Bool.
    bool is_literal;  // It converts unasked to the type that it stands for.

    const char *symbol; // The operator, if `right` is set; a prefix has no `left`.
    const Expression *left, *right;

    const Expression *pointee; // Of an address: a better way to write *this, or null.
    const Expression *address; // Of an lvalue: the pointer that it is * of, or null.
    Variable *object;          // Of an lvalue: the variable that it is or is part of, or null.
};

Expression *make_expression(CUnit *unit, Precedence precedence, const Type *type,
                            const char *pattern, ...) PRINTF_LIKE(4, 5);
// Its text, in parentheses unless it binds at least that tightly.
const char *text_at(CUnit *unit, const Expression *expression, Precedence precedence);

Expression *make_prefix(CUnit *unit, const Type *type, const char *symbol,
                        const Expression *operand);
Expression *make_binary(CUnit *unit, const Type *type, const Expression *left, const char *symbol,
                        const Expression *right);
const Expression *make_conditional(CUnit *unit, const Type *type, const Expression *condition,
                                   const Expression *if_true, const Expression *if_false);
const Expression *make_call(CUnit *unit, const Type *type, const char *callee,
                            StringList arguments);
const Expression *make_cast(CUnit *unit, const Type *type, const Expression *operand);
// Embedded text keeps its enums, and compilers warn where two different ones meet.
const Expression *make_unmixed(CUnit *unit, const Type *type, const Expression *operand);
// Casts a pointer if assigning it to `type` needs that.
const Expression *make_assignable(CUnit *unit, const Type *type, const Expression *operand);

const Expression *make_address(CUnit *unit, const Expression *lvalue);
const Expression *make_dereference(CUnit *unit, const Expression *pointer);
const Expression *make_subscript(CUnit *unit, const Expression *pointer, const Expression *index);
const Expression *make_decay(CUnit *unit, const Expression *array);
// Of an lvalue that embedded text declares with variable-length arrays, which output has flat.
const Expression *make_flat(CUnit *unit, const Expression *lvalue, const Type *declared);
const Expression *make_member(CUnit *unit, const Expression *record, const Field *field);

// What is negated, if the expression is a negation or a negative number; otherwise null.
const Expression *negated_operand(const Expression *expression);

// ---- literals.c ----

const Expression *make_named_constant(CUnit *unit, const Value *constant);
const Expression *make_number(CUnit *unit, const Value *constant); // Of exactly its type.
// As that, but as a plain int where one has the same value.
const Expression *make_plain_number(CUnit *unit, const Value *constant);
// The first `length` characters of an array's initializer, as a string literal.
const char *spell_string(CUnit *unit, const Initializer *characters, int64_t length);

#endif
