// embed.c: joins the user's files into one text, which generated code can follow and refer to.
#include "frontend/embed/embedding.h"

Embedding *read_for_embedding(Context *context, SourceInputList inputs, Directives *directives,
                              StringList library_names) {
    Embedding *embedding = NEW(context, Embedding);
    *embedding = (Embedding){.context = context,
                             .purpose = directives->enzyme ? "expand" : "--embed",
                             .forwarders = {.context = context},
                             .program = parse_program(context, inputs, directives, true)};
    inputs = whole_inputs(embedding->program->module, inputs);
    for (int i = 0; i < inputs.count; i++)
        add_part(embedding, embedding->program->units.items[i], inputs.items[i]);
    FOR_EACH (SourcePart, part, embedding->parts)
        part->splice.keeps_folder = directives->enzyme != NULL;
    FOR_EACH (const char *, name, library_names)
        find_identifier(embedding, *name)->is_library = true;
    bind_names(embedding);
    FOR_EACH (SourcePart, part, embedding->parts)
        name_in_module(embedding, part, part->unit->declarations);
    return embedding;
}

Module *embedded_module(const Embedding *embedding) { return embedding->program->module; }

const EmbeddedSource *join_sources(Embedding *embedding) {
    Text text = {.context = embedding->context};
    write_feature_macros(embedding, &text);
    rename_hoisted(embedding); // First, as an inner scope's spelling wins.
    FOR_EACH (SourcePart, part, embedding->parts)
        resolve_clashes(embedding, part);
    move_hoisted(embedding);
    FOR_EACH (SourcePart, part, embedding->parts) {
        confine_macros(embedding, part);
        edit_includes(part);
        text_append(&text, text_string(&part->opening));
        splice_write(&part->splice, &text);
        text_append(&text, text_string(&part->closing));
    }
    text_append(&text, text_string(&embedding->forwarders));
    undefine_generic_math(embedding, &text);
    list_names(embedding);
    embedding->source.text = text_string(&text);
    return &embedding->source;
}
