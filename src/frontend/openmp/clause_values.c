// clause_values.c: lowers the integer expressions in OpenMP's clauses, which Clang has not parsed.
#include "frontend/openmp/openmp.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Lowering *lowering;
    const Clause *clause;
    int offset; // Of the statement, which decides what names mean.
    const char *next;
} ClauseParser;

_Noreturn static void refuse_clause(const ClauseParser *parser) {
    refuse(parser->lowering, "compute it in an int variable, and name that in the clause",
           "the result may depend on this '%s', whose value adc cannot work out",
           parser->clause->name);
}

static bool accept(ClauseParser *parser, const char *sign) {
    parser->next += strspn(parser->next, " \t");
    bool is_there = has_prefix(parser->next, sign);
    parser->next += is_there ? strlen(sign) : 0;
    return is_there;
}

static void expect(ClauseParser *parser, const char *sign) {
    if (!accept(parser, sign))
        refuse_clause(parser);
}

static const char *take_word(ClauseParser *parser) {
    accept(parser, "");
    int length = word_length(parser->next);
    parser->next += length;
    return format(parser->lowering->context, "%.*s", length, parser->next - length);
}

// ---- Names ----

// The last variable of that name among the declarations, and in those that surround the clause.
static void find_name(const ClauseParser *parser, CursorList code, const char *name,
                      CXCursor *found) {
    Context *context = parser->lowering->context;
    FOR_EACH (const CXCursor, part, code) {
        Span span = cursor_span(*part);
        if (cursor_is_variable(*part) && cursor_is_named(*part, name))
            *found = *part;
        else if (clang_isStatement(part->kind) && span.start < parser->offset &&
                 (part->kind == CXCursor_DeclStmt || span_holds(span, parser->offset)))
            find_name(parser, cursor_children(context, *part), name, found);
    }
}

static Operand parse_variable(ClauseParser *parser, const char *name) {
    Lowering *lowering = parser->lowering;
    Unit *unit = program_unit(lowering->program, lowering->declaration);
    CXCursor variable = clang_getNullCursor();
    find_name(parser, unit->declarations, name, &variable);
    find_name(parser, cursor_children(lowering->context, lowering->declaration), name, &variable);
    int64_t constant = 0;
    if (!clang_Cursor_isNull(variable))
        return load_operand(lowering, address_of_variable(lowering, variable));
    if (!*name || !unit_evaluate(lowering->context, unit, name, &constant))
        refuse_clause(parser);
    return scalar_operand(integer_constant(lowering, TYPE_OFFSET, constant));
}

static Operand parse_member(ClauseParser *parser, Value *record) {
    const char *name = take_word(parser);
    const Type *type = is_pointer(record->type) ? record->type->element : record->type;
    if (type->kind == TYPE_RECORD)
        FOR_EACH (Field *const, field, type->record->fields)
            if ((*field)->name && strcmp((*field)->name, name) == 0)
                return load_lvalue(
                    parser->lowering,
                    member_lvalue(parser->lowering, (Lvalue){.address = record}, *field));
    refuse_clause(parser);
}

static Operand parse_named(ClauseParser *parser) {
    const char *name = take_word(parser);
    if (strcmp(name, "omp_get_max_threads") == 0 && accept(parser, "(") && accept(parser, ")"))
        return scalar_operand(ask_openmp(parser->lowering, OP_MOST_THREADS));
    Operand operand = parse_variable(parser, name);
    while (operand.value && (accept(parser, "->") || accept(parser, ".")))
        operand = parse_member(parser, operand.value);
    return operand;
}

// ---- Expressions, whose values are all longs ----

static Value *parse_expression(ClauseParser *parser);

static Value *widened(const ClauseParser *parser, Value *integer) {
    if (!integer || !is_integer(integer->type))
        refuse_clause(parser);
    return ir_convert(&parser->lowering->b, integer, basic_type(parser->lowering, TYPE_OFFSET));
}

static Value *truth(const ClauseParser *parser, Value *x) {
    return ir_convert(&parser->lowering->b, x, basic_type(parser->lowering, TYPE_BOOL));
}

static Value *parse_number(ClauseParser *parser) {
    char *end = NULL;
    double real = strtod(parser->next, &end);
    int64_t integer = strtoll(parser->next, NULL, 0);
    if (strcspn(parser->next, ".eE") < (size_t)(end - parser->next))
        integer = real < 1e18 && real == (double)(int64_t)real ? (int64_t)real : -1;
    if (integer < 0)
        refuse_clause(parser);
    parser->next = end + strspn(end, "uUlL");
    return integer_constant(parser->lowering, TYPE_OFFSET, integer);
}

static Value *parse_operand(ClauseParser *parser) {
    if (accept(parser, "!"))
        return widened(
            parser, ir_unary(&parser->lowering->b, OP_NOT, truth(parser, parse_operand(parser))));
    if (accept(parser, "(")) {
        Value *value = parse_expression(parser);
        expect(parser, ")");
        return value;
    }
    return isdigit((unsigned char)*parser->next) ? parse_number(parser)
                                                 : widened(parser, parse_named(parser).value);
}

// A longer sign comes before its prefix.
static const struct {
    const char *sign;
    Opcode code;
    int precedence;
} operators[] = {
    {"||", OP_OR, 1}, {"&&", OP_AND, 2}, {"==", OP_EQ, 3}, {"!=", OP_NE, 3}, {"<<", OP_SHL, 5},
    {"<=", OP_LE, 4}, {">=", OP_GE, 4},  {"<", OP_LT, 4},  {">", OP_GT, 4},  {"+", OP_ADD, 6},
    {"-", OP_SUB, 6}, {"*", OP_MUL, 7},  {"/", OP_DIV, 7}, {"%", OP_REM, 7},
};

static Value *parse_operations(ClauseParser *parser, int least_precedence) {
    Value *x = parse_operand(parser);
    for (int i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].precedence < least_precedence || !accept(parser, operators[i].sign))
            continue;
        Value *y = parse_operations(parser, operators[i].precedence + 1);
        if (operators[i].code == OP_AND || operators[i].code == OP_OR) {
            x = truth(parser, x);
            y = truth(parser, y);
        }
        x = widened(parser, ir_binary(&parser->lowering->b, operators[i].code, x, y));
        i = -1;
    }
    return x;
}

static Value *parse_expression(ClauseParser *parser) {
    Value *value = parse_operations(parser, 1);
    if (!accept(parser, "?"))
        return value;
    Value *if_true = parse_expression(parser);
    expect(parser, ":");
    Value *if_false = parse_expression(parser);
    return ir_select(&parser->lowering->b, truth(parser, value), if_true, if_false);
}

// ---- Clauses ----

static Value *lower_value(Lowering *lowering, const Clause *clause, const char *text,
                          CXCursor statement) {
    ClauseParser parser = {lowering, clause, cursor_span(statement).start, text};
    if (accept(&parser, "parallel") && !accept(&parser, ":"))
        parser.next = text;
    Value *value = parse_expression(&parser);
    expect(&parser, ")");
    return value;
}

Value *ask_openmp(Lowering *lowering, Opcode question) {
    Value *answer = ir_unary(&lowering->b, question, integer_constant(lowering, TYPE_INT, 1));
    answer->op->flags = OP_VOLATILE;
    return answer;
}

Value *lower_team_size(Lowering *lowering, ClauseList clauses, CXCursor region) {
    Builder *b = &lowering->b;
    const Clause *size = find_clause(clauses, "num_threads"), *test = find_clause(clauses, "if");
    Value *one = integer_constant(lowering, TYPE_INT, 1);
    Value *asked = size
                       ? ir_convert(b, lower_value(lowering, size, size->source, region), one->type)
                       : ask_openmp(lowering, OP_MOST_THREADS);
    if (test) {
        Value *holds = lower_value(lowering, test, test->source, region);
        asked = ir_select(b, ir_convert(b, holds, ir_type(b, TYPE_BOOL)), asked, one);
    }
    Value *outer_size = lowering->thread.widest;
    Value *given = ir_binary(b, OP_TEAM_SIZE, asked, outer_size ? outer_size : one);
    given->op->flags = OP_VOLATILE;
    given->name = "threads";
    if (outer_size)
        ir_fail_if(b, ir_binary(b, OP_EQ, given, ir_constant(b, given, 0)),
                   "this may depend on the size of a nested team", "turn nested parallelism off");
    return given;
}

Value *lower_chunk_size(Lowering *lowering, ClauseList clauses, CXCursor loop) {
    const Clause *schedule = find_clause(clauses, "schedule");
    if (!schedule || schedule->arguments.count < 2)
        return NULL;
    return lower_value(lowering, schedule, strchr(schedule->source, ',') + 1, loop);
}
