// embedding.h: what the files of this folder share.
//
// Each file had a scope of its own, and the output has one. So a name that would clash is spelled
// another way, a type that two files define alike is defined once, and macros end with their file.
#ifndef ADC_FRONTEND_EMBED_EMBEDDING_H
#define ADC_FRONTEND_EMBED_EMBEDDING_H

#include "frontend/embed/embed.h"
#include "frontend/lower/program.h"
#include "support/hash.h"
#include "support/splice.h"

// One of the user's headers, as one part includes it. headers.c explains the words.
typedef struct {
    CXFile file;
    bool is_guarded;
    bool was_included; // By an earlier part.
    bool is_read_once; // Reading it again would repeat a definition, or would have no effect.
    bool is_skipped, is_reopened;
    // These are for one that is reopened.
    Splice splice;
    bool is_entered;
    const char *text;
} PartHeader;

// One source file, as a part of the output.
typedef struct {
    int index;
    SourceInput input;
    Unit *unit;
    TokenList tokens;
    ARRAY(PartHeader) headers;
    Splice splice;
    Text opening, closing; // The directives that go around it.
} SourcePart;

// What a name means at the file scope of one part, as a tag or otherwise.
typedef struct {
    const char *spelling; // In the output. Null unless the user declares it.
    CXCursor declaration; // The user's first.
    const char *identity; // Equal in two parts if one declaration can serve both.
    bool is_external;
    bool is_defined;   // As a tag or an external.
    bool is_repeat;    // An earlier part's declaration serves.
    bool is_forwarded; // Its prototype is not the function's, so it names a forwarder.
    bool is_in_system;
    CXCursor system_declaration;
} NameBinding;

typedef struct {
    const char *text;
    NameBinding *bindings; // By part.
    bool is_library, is_external, is_member, is_parameter, is_hoisted;
    bool is_site; // It names a function that stands for calls to one of Enzyme's entries.
    bool is_user_macro, is_system_macro;
    const char *system_macro;          // As after #define, in the parts that are written so far.
    const CXCursor *output_definition; // For check.c.
    UT_hash_handle hh;
} Identifier;

typedef struct {
    SourcePart *part;
    CXCursor function, variable;
} LocalStatic;

typedef struct Hoist Hoist;

struct Embedding {
    Context *context;
    SourceProgram *program;
    const char *purpose; // For messages: the option or the command that needs the text.
    ARRAY(SourcePart) parts;
    Identifier *identifiers; // All that the program has.
    ARRAY(LocalStatic) local_statics;
    ARRAY(Hoist *) hoists;
    CursorMap hoisted; // A declaration to the Identifier that spells it.
    // What the parts so far have given; see headers.c. Each leads to such a part.
    StringMap *header_texts, *contributions;
    StringList ambiguous_includes; // The names that lead to different files in different parts.
    Text forwarders;
    EmbeddedSource source;
};

// ---- parts.c ----

void add_part(Embedding *embedding, Unit *unit, SourceInput input);
Identifier *find_identifier(Embedding *embedding, const char *text);
Identifier *identifier_of(Embedding *embedding, CXCursor declaration);
// `stem`, or it with a number, which nothing in the program is called.
const char *fresh_name(Embedding *embedding, const char *stem);

// Within a macro, this gives the place where it was expanded.
bool is_in_text(const SourcePart *part, CXCursor cursor); // Not in a header.

const Type *declared_type(Embedding *embedding, CXCursor declaration); // Without its typedefs.
bool is_tag_declaration(CXCursor cursor);
bool has_tag(Context *context, CXCursor declaration); // Of one that is not anonymous.
bool is_at_file_scope(CXCursor declaration);
// Adds the declaration, and the tags, enumerators and members that are declared within it.
void add_declared(Context *context, CursorList *declared, CXCursor declaration);
// Replaces each use of the name in the span, other than as a member or a label.
void respell(SourcePart *part, Span span, const char *name, const char *spelling,
             bool includes_tags);

// ---- headers.c ----

void find_ambiguous_includes(Embedding *embedding);
// Decides which headers are skipped or reopened. `declared` is all that the part has at file scope.
void choose_headers(Embedding *embedding, SourcePart *part, CursorList declared);
// The header that an #include names, if it is skipped and not reopened; else null.
const PartHeader *skipped_by(const SourcePart *part, CXCursor directive);
bool is_in_skipped_header(const SourcePart *part, CXCursor cursor);
// The part's text or a reopened header. Null if the cursor lies in a file that cannot be edited.
Splice *splice_holding(SourcePart *part, CXCursor cursor);
// Drops or replaces the #includes of such headers. Call it after all other edits to them.
void edit_includes(SourcePart *part);

// ---- scope.c ----

// Equal for declarations in two parts if one of them can serve both.
const char *declaration_identity(Embedding *embedding, CXCursor declaration);

// Decides how each file-scope name is spelled, and which headers are not read again.
void bind_names(Embedding *embedding);
// How the output spells a declaration of the part that is at file scope or is hoisted; else null.
const char *spelling_in_output(Embedding *embedding, const SourcePart *part, CXCursor declaration);
// The same for a type, with `struct`, `union` or `enum` in front if it has a tag.
const char *tag_in_output(Embedding *embedding, const SourcePart *part, CXCursor declaration);
// Whether it defines a tag or an external that an earlier part defines alike.
bool repeats_definition(Embedding *embedding, const SourcePart *part, CXCursor declaration);

// ---- clashes.c ----

// Edits the part so that it follows its bindings.
void resolve_clashes(Embedding *embedding, SourcePart *part);
void list_names(Embedding *embedding);

// ---- prototypes.c ----

void reconcile_prototypes(Embedding *embedding, Identifier *identifier);

// ---- references.c ----

// Tells the module what the output calls the functions, globals and types of these declarations.
void name_in_module(Embedding *embedding, const SourcePart *part, CursorList declarations);

// ---- hoist.c ----

// Moves a static variable or a type out of its function.
void share_local(Embedding *embedding, const LocalStatic *local);
void rename_hoisted(Embedding *embedding);
void move_hoisted(Embedding *embedding);

// ---- check.c ----

// Parses text that starts with the parts. It may have errors.
Unit *parse_joined(Embedding *embedding, const char *text, const char *header);

// ---- replay.c ----

// Inserts the directives by which the part's skipped headers would have changed the macros.
void replay_skipped_headers(Embedding *embedding, SourcePart *part);

// ---- macros.c ----

void write_feature_macros(Embedding *embedding, Text *out);
// Has the part start with the macros that it was parsed with, and leave none behind.
void confine_macros(Embedding *embedding, SourcePart *part);
void undefine_generic_math(Embedding *embedding, Text *out);
// Defines a macro at the end of one text, and restores any other of its name in the second.
void define_between(Text *before, Text *after, const char *definition);
const char *macro_text(Context *context, CXCursor macro); // What follows #define.

#endif
