// locals.c: names, declares and assigns a function's variables.
//
// A pointer variable takes its qualifiers from what is assigned to it before it is first read.
#include "emit/dialect.h"
#include "emit/printer.h"

#include <assert.h>

Statement *add_statement(Printer *p, StatementKind kind, const char *text) {
    Statement *statement = NEW(p->context, Statement);
    *statement = (Statement){.kind = kind, .text = copy_string(p->context, text)};
    PUSH(p->context, *p->block, statement);
    return statement;
}

// ---- Names ----

static const char *short_name(const Printer *p, const Value *value) {
    if (value->kind == VALUE_INTEGER && value->integer >= 0)
        return format(p->context, "%lld", (long long)value->integer);
    if (value->kind == VALUE_GLOBAL)
        return value->global->is_literal ? NULL : value->global->name;
    const Op *op = inline_op(p->plan, value);
    if (op && op->code == OP_FIELD)
        return op->field->name;
    if (op)
        return op->code == OP_CONVERT ? short_name(p, op_operand(op, 0)) : NULL;
    const Variable *variable = variable_for(p, value);
    return variable ? variable->name : NULL;
}

static const char *joined(const Printer *p, const char *first, const char *second) {
    return first && second ? format(p->context, "%s_%s", first, second) : NULL;
}

static const char *loaded_name(const Printer *p, const Value *pointer) {
    const Op *op = inline_op(p->plan, pointer);
    if (op && op->code == OP_FIELD)
        return op->field->name;
    if (!op || op->code != OP_INDEX)
        return joined(p, short_name(p, pointer), is_indexed(pointer) ? "0" : "value");
    const char *index = short_name(p, op_operand(op, 1));
    return joined(p, short_name(p, op_operand(op, 0)), index ? index : "item");
}

// A name such as `x_i` or `sin_angle`, or null.
static const char *descriptive_name(const Printer *p, const Op *op) {
    if (op->code == OP_LOAD)
        return loaded_name(p, op_operand(op, 0));
    if (op->code == OP_TAPE_CREATE)
        return "tape";
    if (op->code == OP_VARIABLE && is_aggregate(op_result(op)->type->element))
        return is_sequence(op_result(op)->type->element) ? "array" : "record";
    if (op->code == OP_SHARED)
        return "shared";
    if (op->code == OP_TAPE_TAKE)
        return "saved";
    if (op_class(op) == CLASS_LIBM && op->operands.count == 1)
        return joined(p, op_info[op->code].spelling, short_name(p, op_operand(op, 0)));
    return NULL;
}

static const char *counter_name(Printer *p) {
    static const char *const letters[] = {"i", "j", "k", "l", "m"};
    for (int i = 0; i < COUNT_OF(letters); i++)
        if (names_is_free(&p->unit->names, letters[i]))
            return letters[i];
    return letters[0];
}

static const char *stem_for(const Type *type) {
    if (type->kind == TYPE_BOOL)
        return "test";
    if (is_integer(type))
        return "n";
    if (is_lanes(type))
        return type->element->kind == TYPE_BOOL ? "mask" : "v";
    return is_float(type) ? "t" : "p";
}

static const char *invent_name(Printer *p, const Value *value) {
    const Op *loop = value->kind == VALUE_ARGUMENT ? value->region->owner : NULL;
    const char *wish = value->kind == VALUE_RESULT ? descriptive_name(p, value->op) : NULL;
    if (loop && value->position < loop_first_argument(loop))
        wish = counter_name(p);
    if (wish)
        return names_claim_local(&p->unit->names, wish);
    const Type *type = ir_defined_by(value, OP_VARIABLE) ? value->type->element : value->type;
    return names_claim_numbered(&p->unit->names, stem_for(type));
}

void name_variable(Printer *p, Variable *variable) {
    variable->name = variable->wish ? names_claim_local(&p->unit->names, variable->wish)
                                    : invent_name(p, variable->value);
    variable->depth = p->depth;
}

// ---- Declarations and assignments ----

static void set_type(Printer *p, Variable *variable, const Type *type) {
    const Type *spaced = variable->value ? variable->value->declared : NULL;
    if (variable->is_object)
        type = stored_type(p->unit, type);
    else
        type = variable_type(p->unit, in_space_of(p->unit->types, type, spaced));
    variable->type = type;
    variable->declaration->text = spell_declaration(p->unit, type, variable->name);
}

void declare_variable(Printer *p, Variable *variable, const Type *type, const char *initializer) {
    if (!variable->name)
        name_variable(p, variable);
    require_complete(p->unit, type);
    variable->declaration = add_statement(p, STATEMENT_DECLARATION, NULL);
    variable->declaration->variable = variable;
    variable->declaration->initializer = copy_string(p->context, initializer);
    set_type(p, variable, type);
}

static const Expression *lvalue_of(Printer *p, Variable *variable) {
    Expression *name = NEW(p->unit->expressions, Expression);
    *name = (Expression){variable->name, PRECEDENCE_POSTFIX, variable->type, .object = variable};
    return name;
}

const Expression *read_variable(Printer *p, Variable *variable) {
    variable->read_count++;
    PUSH(p->context, p->reads, variable);
    return lvalue_of(p, variable);
}

static bool is_update(const Expression *lvalue, const Expression *source) {
    return source->left && source->precedence >= PRECEDENCE_OR && source->type->kind != TYPE_BOOL &&
           source->type->plain == lvalue->type->plain &&
           strcmp(source->left->text, lvalue->text) == 0;
}

static const char *spell_assignment(Printer *p, const Expression *lvalue,
                                    const Expression *source) {
    if (!is_update(lvalue, source))
        return format(p->unit->expressions, "%s = %s", lvalue->text, source->text);
    if (lvalue->object) // Compilers do not count an update as a use.
        lvalue->object->read_count--;
    if (source->precedence == PRECEDENCE_SUM && !is_lanes(source->type) &&
        strcmp(source->right->text, "1") == 0)
        return format(p->context, "%s%s%s", text_at(p->unit, lvalue, PRECEDENCE_POSTFIX),
                      source->symbol, source->symbol);
    return format(p->unit->expressions, "%s %s= %s", lvalue->text, source->symbol,
                  source->right->text);
}

void assign_lvalue(Printer *p, const Expression *lvalue, const Expression *source) {
    source = make_assignable(p->unit, lvalue->type, source);
    if (strcmp(lvalue->text, source->text) != 0)
        add_statement(p, STATEMENT_SIMPLE, spell_assignment(p, lvalue, source));
    else // Compilers warn about `x = x`.
        add_statement(p, STATEMENT_SIMPLE, format(p->context, "(void)%s", lvalue->text));
}

static const Type *type_to_hold(Printer *p, const Type *plain, const Expression *source) {
    if (source->type->plain == plain && (is_pointer(plain) || source->type->name))
        return unqualified(p->unit->types, source->type);
    return pointer_like(p->unit->types, plain, source->type);
}

void assign_variable(Printer *p, Variable *variable, const Expression *source) {
    if (!variable->type) {
        const Type *type = type_to_hold(p, held_as(p->plan, variable->value)->type, source);
        declare_variable(p, variable, type, make_assignable(p->unit, type, source)->text);
        return;
    }
    if (variable->declaration && !variable->read_count)
        set_type(p, variable, common_type(p->unit->types, variable->type, source->type));
    assign_lvalue(p, lvalue_of(p, variable), source);
}

const Expression *save_in_variable(Printer *p, const char *wish, const Type *type,
                                   const Expression *source) {
    Variable *variable = NEW(p->context, Variable);
    assert(wish);
    *variable = (Variable){.wish = wish};
    type = type_to_hold(p, type, source);
    declare_variable(p, variable, type, make_assignable(p->unit, type, source)->text);
    return read_variable(p, variable);
}
