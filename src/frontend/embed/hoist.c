// hoist.c: moves a static variable out of its function, so that generated code can share it.
//
// Its whole statement moves, as do those of the local types and statics that it names. A name that
// is not free at file scope is respelled: in place, or by a macro if a macro's body uses it.
#include "frontend/embed/embedding.h"

#include <stdlib.h>

typedef struct {
    const char *name, *spelling;
    bool is_tag, needs_macro;
} Renaming;

struct Hoist {
    SourcePart *part;
    CXCursor function;
    Span statement, scope; // The scope runs from the statement to its block's closing brace.
    ARRAY(Renaming) renamings;
};

typedef struct {
    Embedding *embedding;
    const LocalStatic *local; // The one that is wanted.
} Hoisting;

_Noreturn static void refuse_hoist(const Hoisting *hoisting, const char *reason) {
    Context *context = hoisting->embedding->context;
    CXCursor variable = hoisting->local->variable;
    Location location = cursor_location(&hoisting->embedding->program->files, variable);
    report(context, SEVERITY_ERROR, location, "%s cannot share the %s '%s': %s",
           hoisting->embedding->purpose, is_tag_declaration(variable) ? "type" : "static",
           cursor_name(context, variable), reason);
    report(context, SEVERITY_NOTE, location, "declare it outside '%s'",
           cursor_name(context, hoisting->local->function));
    context_unwind(context);
}

// ---- Names ----

// A generated function must be able to keep the names of its parameters.
static bool is_free_at_file_scope(const Embedding *embedding, const Identifier *identifier) {
    for (int i = 0; i < embedding->parts.count; i++)
        if (identifier->bindings[i].spelling || identifier->bindings[i].is_in_system)
            return false;
    return !identifier->is_external && !identifier->is_library && !identifier->is_hoisted &&
           !identifier->is_parameter && !identifier->is_user_macro && !identifier->is_system_macro;
}

// Whether the function has the name before the statement. If so, an outer variable of that name may
// come to hide the one that is moved.
static bool occurs_earlier(const Hoist *hoist, const char *name) {
    Span before = {cursor_span(hoist->function).start, hoist->statement.start};
    FOR_EACH (const Token, token, hoist->part->tokens)
        if (span_holds(before, token->span.start) && strcmp(token->text, name) == 0)
            return true;
    return false;
}

static bool is_spelled_in_place(const SourcePart *part, CXCursor cursor, const char *name) {
    return has_prefix(part->splice.file->contents + cursor_written_offset(cursor), name);
}

static CursorList references_in(Context *context, CXCursor cursor) {
    CursorList references = cursor_descendants(context, cursor, CXCursor_DeclRefExpr);
    CursorList types = cursor_descendants(context, cursor, CXCursor_TypeRef);
    FOR_EACH (CXCursor, type, types)
        PUSH(context, references, *type);
    return references;
}

static bool is_used_by_macro(Context *context, const Hoist *hoist, CXCursor declaration) {
    const char *name = cursor_name(context, declaration);
    CursorList references = references_in(context, hoist->function);
    FOR_EACH (CXCursor, reference, references)
        if (clang_equalCursors(clang_getCursorReferenced(*reference), declaration) &&
            !is_spelled_in_place(hoist->part, *reference, name))
            return true;
    return !is_tag_declaration(declaration) && !is_spelled_in_place(hoist->part, declaration, name);
}

// A tag and a typedef that have the same name share a renaming.
static Renaming *renaming_for(Embedding *embedding, Hoist *hoist, const Identifier *identifier) {
    Context *context = embedding->context;
    FOR_EACH (Renaming, known, hoist->renamings)
        if (known->name == identifier->text)
            return known;
    Renaming renaming = {.name = identifier->text, .spelling = identifier->text};
    if (!is_free_at_file_scope(embedding, identifier) || occurs_earlier(hoist, renaming.name))
        renaming.spelling =
            fresh_name(embedding, format(context, "%s_%s", cursor_name(context, hoist->function),
                                         renaming.name));
    PUSH(context, hoist->renamings, renaming);
    return &LAST(hoist->renamings);
}

static void choose_spelling(Embedding *embedding, Hoist *hoist, CXCursor declaration) {
    Renaming *renaming = renaming_for(embedding, hoist, identifier_of(embedding, declaration));
    renaming->is_tag |= is_tag_declaration(declaration);
    renaming->needs_macro |= renaming->spelling != renaming->name &&
                             is_used_by_macro(embedding->context, hoist, declaration);
    Identifier *spelling = find_identifier(embedding, renaming->spelling);
    spelling->is_hoisted = true;
    cursor_map_set(embedding->context, &embedding->hoisted, declaration, spelling);
}

// ---- Choosing what moves ----

static void hoist_declaration(const Hoisting *hoisting, CXCursor declaration);

static void hoist_dependencies(const Hoisting *hoisting, CXCursor statement) {
    CursorList references = references_in(hoisting->embedding->context, statement);
    FOR_EACH (CXCursor, reference, references) {
        CXCursor used = clang_getCursorReferenced(*reference);
        if (!is_at_file_scope(used) && !span_holds(cursor_span(statement), cursor_span(used).start))
            hoist_declaration(hoisting, used);
    }
}

// Whether the statement has a stretch of text to itself. Statements that come from one macro do
// not.
static bool stands_alone(const SourcePart *part, CXCursor block, CursorList statements,
                         int position) {
    Span span = cursor_span(statements.items[position]);
    int before =
        position ? cursor_span(statements.items[position - 1]).end : cursor_span(block).start + 1;
    int after = position + 1 < statements.count ? cursor_span(statements.items[position + 1]).start
                                                : cursor_span(block).end - 1;
    return is_in_text(part, statements.items[position]) && before <= span.start &&
           span.start < span.end && span.end <= after &&
           part->splice.file->contents[cursor_span(block).end - 1] == '}';
}

static void hoist_statement(const Hoisting *hoisting, CXCursor block, CXCursor statement) {
    Embedding *embedding = hoisting->embedding;
    Context *context = embedding->context;
    hoist_dependencies(hoisting, statement);
    Hoist *hoist = NEW(context, Hoist);
    *hoist = (Hoist){.part = hoisting->local->part, .function = hoisting->local->function};
    hoist->statement = cursor_span(statement);
    hoist->scope = (Span){hoist->statement.start, cursor_span(block).end - 1};
    PUSH(context, embedding->hoists, hoist);

    CursorList children = cursor_children(context, statement), declared = {0};
    FOR_EACH (CXCursor, child, children)
        add_declared(context, &declared, *child);
    FOR_EACH (CXCursor, declaration, declared)
        if (declaration->kind != CXCursor_FieldDecl)
            choose_spelling(embedding, hoist, *declaration);
    name_in_module(embedding, hoist->part, children);
}

static bool declares(Context *context, CXCursor statement, CXCursor declaration) {
    return statement.kind == CXCursor_DeclStmt &&
           cursor_position(cursor_descendants(context, statement, declaration.kind), declaration) >=
               0;
}

static bool has_automatic_variable(Context *context, CXCursor statement) {
    CursorList children = cursor_children(context, statement);
    FOR_EACH (CXCursor, child, children)
        if (clang_Cursor_hasVarDeclGlobalStorage(*child) == 0)
            return true;
    return false;
}

static void hoist_declaration(const Hoisting *hoisting, CXCursor declaration) {
    Context *context = hoisting->embedding->context;
    if (cursor_map_find(&hoisting->embedding->hoisted, declaration))
        return;
    CursorList blocks =
        cursor_descendants(context, hoisting->local->function, CXCursor_CompoundStmt);
    FOR_EACH (CXCursor, block, blocks) {
        CursorList statements = cursor_children(context, *block);
        for (int i = 0; i < statements.count; i++) {
            CXCursor statement = statements.items[i];
            if (!declares(context, statement, declaration) ||
                has_automatic_variable(context, statement))
                continue;
            if (!stands_alone(hoisting->local->part, *block, statements, i))
                refuse_hoist(hoisting, "a macro declares it along with other code");
            hoist_statement(hoisting, *block, statement);
            return;
        }
    }
    refuse_hoist(hoisting, format(context, "its declaration depends on the local '%s'",
                                  cursor_name(context, declaration)));
}

void share_local(Embedding *embedding, const LocalStatic *local) {
    Hoisting hoisting = {embedding, local};
    if (!is_in_text(local->part, local->function))
        refuse_hoist(&hoisting, "its function is in an included file");
    hoist_declaration(&hoisting, local->variable);
}

bool share_local_static(Embedding *embedding, const Global *global) {
    FOR_EACH (const LocalStatic, local, embedding->local_statics) {
        if (program_symbol(embedding->program, local->variable)->global != global)
            continue;
        share_local(embedding, local);
        return true;
    }
    return false;
}

// ---- Editing ----

static void add_renaming_macros(const Hoist *hoist, Text *before, Text *after) {
    FOR_EACH (const Renaming, renaming, hoist->renamings) {
        if (!renaming->needs_macro)
            continue;
        define_between(before, after,
                       format(before->context, "%s %s", renaming->name, renaming->spelling));
    }
}

static int compare_hoists(const void *first, const void *second) {
    const Hoist *a = *(Hoist *const *)first, *b = *(Hoist *const *)second;
    return a->part != b->part ? a->part->index - b->part->index
                              : a->statement.start - b->statement.start;
}

// The innermost of nested scopes starts last, and must be respelled first.
void rename_hoisted(Embedding *embedding) {
    if (embedding->hoists.count)
        qsort((void *)embedding->hoists.items, (size_t)embedding->hoists.count, sizeof(Hoist *),
              compare_hoists);
    for (int i = embedding->hoists.count - 1; i >= 0; i--) {
        const Hoist *hoist = embedding->hoists.items[i];
        FOR_EACH (const Renaming, renaming, hoist->renamings)
            if (!renaming->needs_macro)
                respell(hoist->part, hoist->scope, renaming->name, renaming->spelling,
                        renaming->is_tag);
        Text before = {.context = embedding->context}, after = before;
        add_renaming_macros(hoist, &before, &after);
        splice_insert(&hoist->part->splice, hoist->statement.end, text_string(&before));
        splice_insert(&hoist->part->splice, hoist->scope.end, text_string(&after));
    }
}

// The statement takes along the macros that were defined within the function, ahead of it.
static void move_statement(Embedding *embedding, const Hoist *hoist) {
    Context *context = embedding->context;
    SourcePart *part = hoist->part;
    Span passed = {cursor_span(hoist->function).start, hoist->statement.start};
    Text before = {.context = context}, after = before;
    FOR_EACH (CXCursor, macro, part->unit->declarations) {
        if (macro->kind != CXCursor_MacroDefinition || !is_in_text(part, *macro) ||
            !span_holds(passed, cursor_span(*macro).start))
            continue;
        define_between(&before, &after, macro_text(context, *macro));
    }
    FOR_EACH (Hoist *const, other, embedding->hoists)
        if ((*other)->part == part && span_holds((*other)->scope, hoist->statement.start))
            add_renaming_macros(*other, &before, &after);
    const char *statement = splice_take(&part->splice, hoist->statement);
    splice_insert(&part->splice, passed.start,
                  format(context, "%s%s%s", text_string(&before), statement, text_string(&after)));
}

void move_hoisted(Embedding *embedding) {
    FOR_EACH (Hoist *const, hoist, embedding->hoists)
        move_statement(embedding, *hoist);
}
