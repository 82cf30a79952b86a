// clashes.c: edits a part so that what it declares can stand beside the other parts.
//
// A macro is the best way to respell a name, since the text stays as it is and headers follow. But
// it would also respell a member of that name, and clash with a macro, so there the tokens
// themselves are replaced.
#include "frontend/embed/embedding.h"

static void respell_name(SourcePart *part, const Identifier *identifier) {
    const NameBinding *binding = &identifier->bindings[part->index];
    if ((identifier->is_member || identifier->is_user_macro) &&
        is_in_text(part, binding->declaration)) {
        respell(part, (Span){0, (int)part->splice.file->size}, identifier->text, binding->spelling,
                true);
        return;
    }
    const char *macro = format(part->opening.context, "%s %s", identifier->text, binding->spelling);
    if (identifier->is_system_macro) {
        define_between(&part->opening, &part->closing, macro);
        return;
    }
    text_format(&part->opening, "#define %s\n", macro);
    text_format(&part->closing, "#undef %s\n", identifier->text);
}

// ---- External names that the library also has ----

// The user's `gamma`, in a part that does not include <math.h>; or null.
static const NameBinding *own_external(const Embedding *embedding, const Identifier *identifier) {
    const NameBinding *own = NULL;
    for (int i = 0; i < embedding->parts.count; i++) {
        const NameBinding *binding = &identifier->bindings[i];
        if (binding->is_external && binding->is_in_system)
            return NULL;
        if (binding->is_external &&
            cursor_type(binding->declaration).kind != CXType_FunctionNoProto)
            own = binding;
    }
    return own;
}

static void hide_system_function(Embedding *embedding, SourcePart *part,
                                 const Identifier *identifier) {
    const NameBinding *own = own_external(embedding, identifier);
    CXCursor function = identifier->bindings[part->index].system_declaration;
    TypeReader *types = &embedding->program->types;
    if (!own || function.kind != CXCursor_FunctionDecl ||
        read_plain_type(types, cursor_type(function)) ==
            read_plain_type(types, cursor_type(own->declaration)))
        return;
    write_hiding_macro(&part->opening, identifier->text);
    text_format(&part->closing, "#undef %s\n", identifier->text);
}

// ---- What an earlier part has defined ----

static void drop_repeated_definition(Embedding *embedding, SourcePart *part, CXCursor declaration) {
    if (!repeats_definition(embedding, part, declaration))
        return;
    Splice *splice = splice_holding(part, declaration);
    if (is_tag_declaration(declaration))
        splice_replace(splice, cursor_span(declaration),
                       tag_in_output(embedding, part, declaration));
    else if (declaration.kind == CXCursor_FunctionDecl)
        splice_replace(splice, cursor_span(declaration), "");
}

void resolve_clashes(Embedding *embedding, SourcePart *part) {
    CursorList declared = {0};
    FOR_EACH (CXCursor, cursor, part->unit->declarations)
        if (splice_holding(part, *cursor))
            add_declared(embedding->context, &declared, *cursor);
    FOR_EACH (CXCursor, declaration, declared)
        drop_repeated_definition(embedding, part, *declaration);
    for (const Identifier *next = embedding->identifiers; next; next = next->hh.next) {
        const NameBinding *binding = &next->bindings[part->index];
        if (binding->spelling && binding->spelling != next->text)
            respell_name(part, next);
        else if (binding->is_in_system)
            hide_system_function(embedding, part, next);
    }
}

// ---- What is left in scope ----

static void list_name(Embedding *embedding, const Identifier *identifier) {
    Context *context = embedding->context;
    EmbeddedSource *source = &embedding->source;
    const char *text = identifier->text;
    for (int i = 0; i < embedding->parts.count; i++) {
        const NameBinding *binding = &identifier->bindings[i];
        if (binding->spelling || (binding->is_in_system && !has_prefix(text, "__")))
            PUSH(context, source->names, binding->spelling ? binding->spelling : text);
    }
    if (identifier->is_hoisted)
        PUSH(context, source->names, text);
    if (identifier->is_system_macro && !has_prefix(text, "__"))
        PUSH(context, source->macros, text);
    if (identifier->is_library && strcmp(text, "main") != 0 && own_external(embedding, identifier))
        PUSH(context, source->hidden, text);
}

void list_names(Embedding *embedding) {
    for (const Identifier *next = embedding->identifiers; next; next = next->hh.next)
        list_name(embedding, next);
}
