// block.c: gives a tree of statements the shape that a person would, and lays it out.
#include "emit/block.h"

#include "emit/layout.h"

// ---- Shape ----

static bool is_jump(const Statement *statement) {
    StatementKind kind = statement->kind;
    return kind == STATEMENT_BREAK || kind == STATEMENT_RETURN || kind == STATEMENT_GOTO;
}

bool ends_in_jump(StatementList block) { return block.count && is_jump(LAST(block)); }

static int size_of(StatementList block) {
    int size = block.count;
    FOR_EACH (Statement *, statement, block)
        size += size_of((*statement)->body) + size_of((*statement)->otherwise);
    return size;
}

static bool reads_better_negated(const Statement *branch) {
    if (!branch->body.count)
        return true;
    if (!ends_in_jump(branch->otherwise))
        return false;
    return !ends_in_jump(branch->body) || size_of(branch->body) > size_of(branch->otherwise) + 2;
}

static void negate(Statement *branch) {
    Statement old = *branch;
    branch->body = old.otherwise;
    branch->otherwise = old.body;
    branch->condition.text = old.condition.negated_text;
    branch->condition.negated_text = old.condition.text;
    branch->condition.is_loose = old.condition.is_negated_loose;
    branch->condition.is_negated_loose = old.condition.is_loose;
}

static bool is_bare_if(const Statement *statement) {
    return statement->kind == STATEMENT_IF && !statement->otherwise.count &&
           !statement->condition.is_loose;
}

// if (a) if (b) ...  =>  if (a && b) ...
static void join_conditions(Context *context, Statement *outer) {
    if (!is_bare_if(outer) || outer->body.count != 1 || !is_bare_if(outer->body.items[0]))
        return;
    const Statement *inner = outer->body.items[0];
    const char *text = format(context, OPEN "%s &&" BREAK "%s" CLOSE, outer->condition.text,
                              inner->condition.text);
    int depth = outer->condition.depth > inner->condition.depth ? outer->condition.depth
                                                                : inner->condition.depth;
    outer->condition = (Condition){text, format(context, "!(%s)", text), .depth = depth};
    outer->body = inner->body;
}

// A declaration that is moved out of an `else` might have the name of a later one, or be jumped
// past.
static bool declares_after(StatementList block, int position) {
    while (++position < block.count)
        if (block.items[position]->kind == STATEMENT_DECLARATION ||
            block.items[position]->kind == STATEMENT_LABEL)
            return true;
    return false;
}

void tidy_block(Context *context, StatementList *block) {
    StatementList tidy = {0};
    for (int i = 0; i < block->count; i++) {
        Statement *statement = block->items[i];
        PUSH(context, tidy, statement);
        if (statement->kind != STATEMENT_IF)
            continue;
        if (reads_better_negated(statement))
            negate(statement);
        join_conditions(context, statement);
        if (!ends_in_jump(statement->body) || declares_after(*block, i))
            continue;
        FOR_EACH (Statement *, rest, statement->otherwise)
            PUSH(context, tidy, *rest);
        statement->otherwise.count = 0;
    }
    *block = tidy;
}

static bool is_exit_test(const Statement *statement) {
    return statement->kind == STATEMENT_IF && !statement->otherwise.count &&
           statement->body.count == 1 && statement->body.items[0]->kind == STATEMENT_BREAK;
}

void tidy_loop(Context *context, Statement *loop, int depth) {
    StatementList *body = &loop->body;
    const Statement *test = NULL;
    if (body->count && is_exit_test(body->items[0])) {
        test = body->items[0];
        *body = (StatementList){body->items + 1, body->count - 1, body->count - 1};
    } else if (body->count && is_exit_test(LAST(*body)) && LAST(*body)->condition.depth <= depth) {
        test = POP(*body);
        loop->kind = STATEMENT_DO;
    }
    if (test)
        loop->text = format(context, "while (%s)", test->condition.negated_text);
}

// ---- Layout ----

static void render_block(Text *out, StatementList block, int depth);

static bool is_one_line(StatementList block) {
    if (block.count != 1 || block.items[0]->directive)
        return false;
    return block.items[0]->kind == STATEMENT_SIMPLE || is_jump(block.items[0]);
}

static bool loop_needs_braces(StatementList body) {
    if (body.count == 1 && body.items[0]->kind == STATEMENT_LOOP && !body.items[0]->directive)
        return loop_needs_braces(body.items[0]->body);
    return !is_one_line(body);
}

static const Statement *else_if(const Statement *branch) {
    StatementList rest = branch->otherwise;
    return rest.count == 1 && rest.items[0]->kind == STATEMENT_IF ? rest.items[0] : NULL;
}

static bool chain_needs_braces(const Statement *branch) {
    const Statement *next = else_if(branch);
    if (!is_one_line(branch->body))
        return true;
    if (next)
        return chain_needs_braces(next);
    return branch->otherwise.count && !is_one_line(branch->otherwise);
}

static void render_if(Text *out, const Statement *branch, int depth) {
    bool has_braces = chain_needs_braces(branch);
    const char *open = has_braces ? " {" : "", *otherwise = has_braces ? "} else" : "else";
    const char *lead = "";
    for (const Statement *next = branch; next; next = else_if(branch)) {
        branch = next;
        layout_format(out, depth, "%sif (%s)%s", lead, branch->condition.text, open);
        render_block(out, branch->body, depth + 1);
        lead = has_braces ? "} else " : "else ";
    }
    if (branch->otherwise.count) {
        layout_format(out, depth, "%s%s", otherwise, open);
        render_block(out, branch->otherwise, depth + 1);
    }
    if (has_braces)
        layout_line(out, depth, "}");
}

static void render_loop(Text *out, const Statement *loop, int depth) {
    bool is_do = loop->kind == STATEMENT_DO, has_braces = is_do || loop_needs_braces(loop->body);
    layout_format(out, depth, "%s%s", is_do ? "do" : loop->text, has_braces ? " {" : "");
    render_block(out, loop->body, depth + 1);
    if (has_braces)
        layout_line(out, depth, is_do ? format(out->context, "} %s;", loop->text) : "}");
}

static void render_simple(Text *out, const Statement *statement, int depth) {
    const char *target = statement->text, *initializer = statement->initializer;
    if (!initializer || statement->is_set_apart)
        layout_format(out, depth, "%s;", target);
    if (initializer && statement->is_set_apart)
        target = statement->variable->name;
    if (initializer)
        layout_format(out, depth, "%s = %s;", target, initializer);
}

static void render_statement(Text *out, const Statement *statement, int depth) {
    if (statement->directive)
        layout_line(out, depth, statement->directive);
    if (statement->kind == STATEMENT_IF)
        render_if(out, statement, depth);
    else if (statement->kind == STATEMENT_LOOP || statement->kind == STATEMENT_DO)
        render_loop(out, statement, depth);
    else if (statement->kind == STATEMENT_LABEL)
        layout_format(out, depth - 1, "%s:;", statement->text);
    else
        render_simple(out, statement, depth);
    if (statement->variable && statement->variable->read_count <= 0)
        layout_format(out, depth, "(void)%s;", statement->variable->name);
}

static void render_block(Text *out, StatementList block, int depth) {
    FOR_EACH (Statement *, statement, block)
        render_statement(out, *statement, depth);
}

void render_body(Text *out, StatementList body) {
    enum { PARAGRAPH_SIZE = 3 };
    for (int i = 0; i < body.count; i++) {
        render_statement(out, body.items[i], 1);
        if (i + 1 < body.count && size_of(body.items[i]->body) >= PARAGRAPH_SIZE)
            text_append(out, "\n");
    }
}
