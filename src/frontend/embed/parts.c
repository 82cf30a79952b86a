// parts.c: the tokens, places and identifiers of the files that are embedded.
#include "frontend/embed/embedding.h"

// ---- Places ----

bool is_in_text(const SourcePart *part, CXCursor cursor) {
    return is_same_file(cursor_file(cursor), part->unit->file);
}

// ---- Tokens ----

void add_part(Embedding *embedding, Unit *unit, SourceInput input) {
    Context *context = embedding->context;
    SourcePart part = {.index = embedding->parts.count, .input = input, .unit = unit};
    part.splice = (Splice){.context = context,
                           .file = file_source(&embedding->program->files, unit->tree, unit->file)};
    part.opening = part.closing = (Text){.context = context};
    part.tokens = read_tokens(context, unit->tree, unit->file);
    PUSH(context, embedding->parts, part);
}

// As Clang sees the token. One in the name of a header counts too.
static bool is_member_or_label(const SourcePart *part, const Token *token) {
    CXTranslationUnit tree = part->unit->tree;
    CXSourceLocation place =
        clang_getLocationForOffset(tree, part->unit->file, (unsigned)token->span.start);
    CXCursor cursor = clang_getCursor(tree, place);
    if (cursor.kind == CXCursor_FieldDecl || cursor.kind == CXCursor_LabelStmt)
        return cursor_is_named(cursor, token->text);
    return cursor.kind == CXCursor_MemberRef || cursor.kind == CXCursor_LabelRef ||
           cursor.kind == CXCursor_InclusionDirective;
}

void respell(SourcePart *part, Span span, const char *name, const char *spelling,
             bool includes_tags) {
    FOR_EACH (const Token, token, part->tokens) {
        const char *before = token > part->tokens.items ? token[-1].text : "";
        if (!span_holds(span, token->span.start) || strcmp(token->text, name) != 0 ||
            is_word_in(before, ". -> goto"))
            continue;
        if (is_word_in(before, "struct union enum") ? includes_tags
                                                    : !is_member_or_label(part, token))
            splice_replace(&part->splice, token->span, spelling);
    }
}

// ---- Identifiers ----

static Identifier *known_identifier(const Embedding *embedding, const char *text) {
    Identifier *identifier = NULL;
    HASH_FIND_STR(embedding->identifiers, text, identifier);
    return identifier;
}

Identifier *find_identifier(Embedding *embedding, const char *text) {
    Context *context = embedding->context;
    Identifier *identifier = known_identifier(embedding, text);
    if (!identifier) {
        identifier = NEW(context, Identifier);
        identifier->text = text;
        identifier->bindings = NEW_ARRAY(context, NameBinding, embedding->parts.count);
        HASH_ADD_KEYPTR(hh, embedding->identifiers, text, strlen(text), identifier);
    }
    return identifier;
}

Identifier *identifier_of(Embedding *embedding, CXCursor declaration) {
    return find_identifier(embedding, cursor_name(embedding->context, declaration));
}

const char *fresh_name(Embedding *embedding, const char *stem) {
    const char *name = stem;
    for (int number = 2; known_identifier(embedding, name); number++)
        name = format(embedding->context, "%s_%d", stem, number);
    return find_identifier(embedding, name)->text;
}

// ---- Declarations ----

bool is_tag_declaration(CXCursor cursor) {
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
           cursor.kind == CXCursor_EnumDecl;
}

const Type *declared_type(Embedding *embedding, CXCursor declaration) {
    return read_type(&embedding->program->types, cursor_type(declaration));
}

void add_declared(Context *context, CursorList *declared, CXCursor declaration) {
    if (!clang_isDeclaration(declaration.kind) || declaration.kind == CXCursor_StaticAssert ||
        declaration.kind == CXCursor_UnexposedDecl)
        return;
    if (!is_tag_declaration(declaration) || !clang_Cursor_isAnonymous(declaration))
        PUSH(context, *declared, declaration);
    if (!is_tag_declaration(declaration))
        return;
    CursorList children = cursor_children(context, declaration);
    FOR_EACH (CXCursor, child, children)
        add_declared(context, declared, *child);
}

bool is_at_file_scope(CXCursor declaration) {
    CXCursor parent = clang_getCursorSemanticParent(declaration);
    return is_tag_declaration(parent) ? is_at_file_scope(parent)
                                      : parent.kind != CXCursor_FunctionDecl;
}

// Clang calls `typedef struct {...} T` by the typedef's name.
bool has_tag(Context *context, CXCursor declaration) {
    return strchr(type_spelling(context, clang_getCursorType(declaration)), ' ') != NULL;
}
