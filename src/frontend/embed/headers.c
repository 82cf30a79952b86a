// headers.c: decides what becomes of a header that several parts include.
//
// Most headers are simply read again, since an include guard ends with the part that defined it.
// One that defines a type cannot be, so it is *skipped*: only its macros are defined again.
//
// A skipped header may have more to say to a later part, as where a macro turns on its functions'
// definitions. It is then *reopened*: its text takes the place of the #include, less what an
// earlier part has defined. So do the headers that lead to it, and those that share their name with
// another folder's, as the output has one search path.
#include "frontend/embed/embedding.h"

typedef struct {
    Embedding *embedding;
    SourcePart *part;
    CursorList declared;
    CursorList directives; // The user's #includes of the user's headers, and their -includes.
} HeaderChoice;

static PartHeader *find_header(const SourcePart *part, CXFile file) {
    FOR_EACH (PartHeader, header, part->headers)
        if (header->file == file)
            return header;
    return NULL;
}

static PartHeader *includer_of(const SourcePart *part, CXCursor directive) {
    return find_header(part, cursor_file(directive));
}

static PartHeader *included_by(const SourcePart *part, CXCursor directive) {
    return find_header(part, clang_getIncludedFile(directive));
}

static const PartHeader *if_skipped(const PartHeader *header) {
    return header && header->is_skipped && !header->is_reopened ? header : NULL;
}

const PartHeader *skipped_by(const SourcePart *part, CXCursor directive) {
    return if_skipped(included_by(part, directive));
}

bool is_in_skipped_header(const SourcePart *part, CXCursor cursor) {
    return if_skipped(find_header(part, cursor_file(cursor))) != NULL;
}

Splice *splice_holding(SourcePart *part, CXCursor cursor) {
    if (is_in_text(part, cursor))
        return &part->splice;
    PartHeader *header = find_header(part, cursor_file(cursor));
    return header && header->is_reopened ? &header->splice : NULL;
}

// ---- Skipping ----

// The span of `#pragma once`, or an empty one.
static Span find_pragma_once(const char *text) {
    for (const char *at = text; (at = strstr(at, "pragma"));) {
        const char *start = at;
        at += strlen("pragma");
        if (!has_prefix(at + strspn(at, " \t(\""), "once"))
            continue;
        while (start > text && start[-1] != '\n')
            start--;
        return (Span){(int)(start - text), (int)(at - text + (int)strcspn(at, "\r\n"))};
    }
    return (Span){0};
}

static void list_headers(HeaderChoice *choice) {
    Embedding *embedding = choice->embedding;
    SourcePart *part = choice->part;
    const Unit *unit = part->unit;
    FOR_EACH (const UnitFile, own, unit->own_files) {
        if (own->file == unit->file)
            continue;
        PartHeader header = {
            .file = own->file,
            .splice = {embedding->context,
                       .file = file_source(&embedding->program->files, unit->tree, own->file)},
            .is_guarded = clang_isFileMultipleIncludeGuarded(unit->tree, own->file),
            .was_included = string_map_find(embedding->header_texts, own->text) != NULL};
        header.is_read_once = header.was_included && find_pragma_once(own->text).end > 0;
        PUSH(embedding->context, part->headers, header);
    }
    FOR_EACH (const CXCursor, cursor, unit->declarations)
        if (cursor->kind == CXCursor_InclusionDirective && !cursor_is_in_system_header(*cursor) &&
            included_by(part, *cursor))
            PUSH(embedding->context, choice->directives, *cursor);
}

// Reading the header that the directive names would repeat a definition, and no guard prevents it.
static bool must_be_dropped(const SourcePart *part, CXCursor directive) {
    const PartHeader *inner = included_by(part, directive);
    return inner->is_read_once && !inner->is_guarded;
}

static bool set_flag(bool *flag) {
    bool changes = !*flag;
    *flag = true;
    return changes;
}

static void find_skipped(const HeaderChoice *choice) {
    const SourcePart *part = choice->part;
    FOR_EACH (const CXCursor, declaration, choice->declared) {
        PartHeader *header = find_header(part, cursor_file(*declaration));
        if (header && header->was_included && !header->is_read_once)
            header->is_read_once = repeats_definition(choice->embedding, part, *declaration);
    }
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (const CXCursor, directive, choice->directives) {
            PartHeader *outer = includer_of(part, *directive),
                       *inner = included_by(part, *directive);
            if (outer && outer->was_included && must_be_dropped(part, *directive))
                changed |= set_flag(&outer->is_read_once);
            if (inner->is_read_once || (outer && outer->is_skipped))
                changed |= set_flag(&inner->is_skipped);
        }
    }
}

// ---- Reopening ----

// Equal for two declarations if the second adds nothing to the first.
static const char *contribution_of(Embedding *embedding, CXCursor declaration) {
    return format(embedding->context, "%s %d %s", cursor_name(embedding->context, declaration),
                  clang_isCursorDefinition(declaration),
                  declaration_identity(embedding, declaration));
}

static bool is_private_state(Embedding *embedding, CXCursor variable) {
    return variable.kind == CXCursor_VarDecl &&
           clang_Cursor_getStorageClass(variable) == CX_SC_Static &&
           !is_read_only(declared_type(embedding, variable));
}

static void reopen_if_news(const HeaderChoice *choice, CXCursor declaration) {
    Embedding *embedding = choice->embedding;
    if (is_in_skipped_header(choice->part, declaration) && declaration.kind != CXCursor_FieldDecl &&
        (is_private_state(embedding, declaration) ||
         !string_map_find(embedding->contributions, contribution_of(embedding, declaration))))
        find_header(choice->part, cursor_file(declaration))->is_reopened = true;
}

void find_ambiguous_includes(Embedding *embedding) {
    Context *context = embedding->context;
    StringMap *first = NULL; // From the name in an #include to the file that it first led to.
    FOR_EACH (const SourcePart, part, embedding->parts)
        FOR_EACH (const CXCursor, directive, part->unit->declarations) {
            CXFile file =
                directive->kind == CXCursor_InclusionDirective && is_in_text(part, *directive)
                    ? clang_getIncludedFile(*directive)
                    : NULL;
            if (!file)
                continue;
            const char *name = cursor_name(context, *directive);
            const SourceFile *source =
                file_source(&embedding->program->files, part->unit->tree, file);
            const SourceFile *earlier = string_map_find(first, name);
            if (!earlier)
                string_map_set(context, &first, name, (void *)source);
            else if (source && source != earlier &&
                     strcmp(source->contents, earlier->contents) != 0)
                PUSH(context, embedding->ambiguous_includes, name);
        }
}

static void reopen_if_ambiguous(const HeaderChoice *choice, CXCursor directive) {
    PartHeader *header = included_by(choice->part, directive);
    if (is_in_text(choice->part, directive) && !header->is_skipped)
        header->is_reopened |=
            string_list_contains(&choice->embedding->ambiguous_includes,
                                 cursor_name(choice->embedding->context, directive));
}

static void find_reopened(const HeaderChoice *choice) {
    const SourcePart *part = choice->part;
    FOR_EACH (const CXCursor, declaration, choice->declared)
        reopen_if_news(choice, *declaration);
    FOR_EACH (const LocalStatic, local, choice->embedding->local_statics)
        if (local->part == part && is_private_state(choice->embedding, local->variable))
            reopen_if_news(choice, local->variable);
    FOR_EACH (const CXCursor, directive, choice->directives)
        reopen_if_ambiguous(choice, *directive);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (const CXCursor, directive, choice->directives) {
            PartHeader *outer = includer_of(part, *directive);
            if (outer && (included_by(part, *directive)->is_reopened ||
                          (!outer->is_skipped && must_be_dropped(part, *directive))))
                changed |= set_flag(&outer->is_reopened);
        }
    }
}

// Libraries often keep a copy of one header in each of their folders, so the text is the key.
static void remember_headers(const HeaderChoice *choice) {
    Embedding *embedding = choice->embedding;
    SourcePart *part = choice->part;
    FOR_EACH (const PartHeader, header, part->headers)
        string_map_set(embedding->context, &embedding->header_texts, header->splice.file->contents,
                       part);
    FOR_EACH (const CXCursor, declaration, choice->declared)
        if (declaration->kind != CXCursor_FieldDecl && cursor_is_from_user(*declaration) &&
            !is_in_skipped_header(part, *declaration))
            string_map_set(embedding->context, &embedding->contributions,
                           contribution_of(embedding, *declaration), part);
}

void choose_headers(Embedding *embedding, SourcePart *part, CursorList declared) {
    HeaderChoice choice = {embedding, part, .declared = declared};
    list_headers(&choice);
    find_skipped(&choice);
    find_reopened(&choice);
    remember_headers(&choice);
}

// ---- Writing ----

static void edit_directives(SourcePart *part, Splice *splice);

// A header without a guard is read at each of its #includes, though never within itself.
static const char *reopened_text(SourcePart *part, PartHeader *header) {
    if (header->is_entered)
        return header->text && !header->is_guarded ? header->text : "";
    header->is_entered = true;
    Span pragma = find_pragma_once(header->splice.file->contents);
    if (header->is_guarded && pragma.end > 0)
        splice_replace(&header->splice, pragma, "");
    edit_directives(part, &header->splice);
    Text text = {.context = header->splice.context};
    splice_write(&header->splice, &text);
    header->text = text_string(&text);
    return header->text;
}

static void edit_directives(SourcePart *part, Splice *splice) {
    FOR_EACH (const CXCursor, directive, part->unit->declarations) {
        PartHeader *inner =
            directive->kind == CXCursor_InclusionDirective ? included_by(part, *directive) : NULL;
        if (!inner || splice_holding(part, *directive) != splice)
            continue;
        Span span = cursor_span(*directive);
        if (inner->is_reopened) {
            splice_replace(splice, span, "");
            splice_insert(splice, span.end, reopened_text(part, inner));
        } else if (must_be_dropped(part, *directive) ||
                   (inner->is_skipped && splice != &part->splice)) {
            splice_replace(splice, span, "/* Included above. */");
        }
    }
}

void edit_includes(SourcePart *part) { edit_directives(part, &part->splice); }
