// embed.h: joins the user's files into one text, which generated code can follow and refer to.
#ifndef ADC_FRONTEND_EMBED_EMBED_H
#define ADC_FRONTEND_EMBED_EMBED_H

#include "frontend/frontend.h"
#include "ir/embedded.h"

typedef struct Embedding Embedding;

// Reads the program, and sets the `embedded_name` of what it declares at file scope.
// `library_names` are those that the headers which generated code includes may declare.
Embedding *read_for_embedding(Context *context, SourceInputList inputs, Directives *directives,
                              StringList library_names);
Module *embedded_module(const Embedding *embedding);

// Gives a function's static variable an `embedded_name`, or fails and says what to do.
// Returns false if the global is no such variable.
bool share_local_static(Embedding *embedding, const Global *global);

// Call it once, when nothing more is to be shared.
const EmbeddedSource *join_sources(Embedding *embedding);

// Fails unless the whole output is valid C in which the user's code means what it did.
// `header` is the text of the generated header, or null.
void check_embedded_output(Embedding *embedding, const char *output, const char *header);

#endif
