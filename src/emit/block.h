// block.h: the statements of a function, kept as a tree until it is known how they best read.
#ifndef ADC_EMIT_BLOCK_H
#define ADC_EMIT_BLOCK_H

#include "emit/plan.h"

typedef ARRAY(Statement *) StatementList;

typedef enum {
    STATEMENT_SIMPLE,
    STATEMENT_DECLARATION,
    STATEMENT_BREAK,
    STATEMENT_RETURN,
    STATEMENT_GOTO,
    STATEMENT_LABEL,
    STATEMENT_IF,
    STATEMENT_LOOP,
    STATEMENT_DO,
} StatementKind;

typedef struct {
    const char *text, *negated_text;
    int depth;                       // Of the innermost variable that it reads.
    bool is_loose, is_negated_loose; // It binds less tightly than &&.
} Condition;

struct Statement {
    StatementKind kind;
    const char *text;         // Without its semicolon, its initializer or its blocks.
    const char *initializer;  // May be null.
    const char *directive;    // A line to put before it, or null.
    const Variable *variable; // Of a declaration.
    bool is_set_apart;        // Its initializer is an assignment, as C++ lets no jump pass one.
    Condition condition;      // Of an IF.
    StatementList body, otherwise;
};

bool ends_in_jump(StatementList block);
// Drops each `else` that follows a jump, puts what is left of an IF first, and joins nested IFs.
void tidy_block(Context *context, StatementList *block);
// Turns an endless loop in a block at `depth` into `while` or `do`, if it starts or ends in a test.
void tidy_loop(Context *context, Statement *loop, int depth);

// Appends the statements as a function's body, without its braces.
void render_body(Text *out, StatementList body);

#endif
