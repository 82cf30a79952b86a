// files.c: says where in the files that were read a cursor lies, and how to include that file.
#include "frontend/clang/files.h"

#include "frontend/frontend.h"
#include "support/hash.h"

#include <unistd.h>

// One file, as one translation unit saw it.
struct FileEntry {
    CXFile file;
    CXTranslationUnit tree;
    int depth;                    // Of the shortest chain of #includes that leads to it.
    CXSourceLocation included_at; // The last link of that chain.
    const SourceFile *source;     // Made on first use.
    UT_hash_handle hh;
};

static FileEntry *find_file(const FileTable *files, CXFile file) {
    FileEntry *entry = NULL;
    HASH_FIND_PTR(files->entries, &file, entry);
    return entry;
}

// ---- Adding a unit's files ----

typedef struct {
    FileEntry *entries; // Null while they are only being counted.
    int count;
} Inclusions;

static void visit_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth,
                            CXClientData data) {
    Inclusions *inclusions = data;
    if (inclusions->entries)
        inclusions->entries[inclusions->count] = (FileEntry){
            .file = file,
            .depth = (int)depth,
            .included_at = depth ? stack[0] : clang_getNullLocation(),
        };
    inclusions->count++;
}

void file_table_add(FileTable *files, CXTranslationUnit tree) {
    Context *context = files->context;
    Inclusions inclusions = {0};
    clang_getInclusions(tree, visit_inclusion, &inclusions);
    inclusions = (Inclusions){.entries = NEW_ARRAY(context, FileEntry, inclusions.count)};
    clang_getInclusions(tree, visit_inclusion, &inclusions);

    for (int i = 0; i < inclusions.count; i++) {
        FileEntry *entry = &inclusions.entries[i], *earlier = find_file(files, entry->file);
        entry->tree = tree;
        if (!earlier) {
            HASH_ADD_PTR(files->entries, file, entry);
        } else if (entry->depth < earlier->depth) {
            earlier->depth = entry->depth;
            earlier->included_at = entry->included_at;
        }
    }
}

StringList file_table_paths(const FileTable *files) {
    Context *context = files->context;
    StringList paths = {0};
    StringMap *listed = NULL;
    for (FileEntry *entry = files->entries; entry; entry = entry->hh.next) {
        const char *path = file_path(context, entry->file);
        if (string_map_find(listed, path) || access(path, F_OK) != 0)
            continue;
        string_map_set(context, &listed, path, entry);
        PUSH(context, paths, path);
    }
    return paths;
}

// ---- Locations ----

static const SourceFile *source_of(FileTable *files, FileEntry *entry) {
    if (entry->source)
        return entry->source;
    Context *context = files->context;
    const char *path = file_path(context, entry->file);
    SourceFile *shared = string_map_find(files->sources, path);
    if (!shared) {
        size_t size = 0;
        const char *contents = clang_getFileContents(entry->tree, entry->file, &size);
        char *copy = NEW_ARRAY(context, char, size + 1);
        if (contents)
            memcpy(copy, contents, size);
        shared = NEW(context, SourceFile);
        *shared = (SourceFile){.path = path,
                               .contents = copy,
                               .size = size,
                               .is_prelude = has_prefix(path, DEVICE_HEADERS)};
        string_map_set(context, &files->sources, path, shared);
    }
    entry->source = shared;
    return entry->source;
}

bool file_table_mentions(FileTable *files, const char *word) {
    for (FileEntry *entry = files->entries; entry; entry = entry->hh.next)
        if (strstr(source_of(files, entry)->contents, word))
            return true;
    return false;
}

Location file_location(FileTable *files, CXSourceLocation location) {
    CXFile file = NULL;
    unsigned line = 0, column = 0;
    clang_getExpansionLocation(location, &file, &line, &column, NULL);
    FileEntry *entry = find_file(files, file);
    if (!entry)
        return (Location){0};
    return (Location){.file = source_of(files, entry), .line = (int)line, .column = (int)column};
}

Location cursor_location(FileTable *files, CXCursor cursor) {
    return file_location(files, clang_getCursorLocation(cursor));
}

Location offset_location(FileTable *files, CXTranslationUnit tree, CXFile file, int offset) {
    return file_location(files, clang_getLocationForOffset(tree, file, (unsigned)offset));
}

const SourceFile *file_source(FileTable *files, CXTranslationUnit tree, CXFile file) {
    return offset_location(files, tree, file, 0).file;
}

// ---- Headers ----

static Header *share_header(FileTable *files, const char *include, bool is_system) {
    Context *context = files->context;
    const char *key = format(context, "%d%s", is_system, include ? include : "");
    Header *shared = string_map_find(files->headers, key);
    if (!shared) {
        shared = NEW(context, Header);
        *shared = (Header){.include = include, .is_system = is_system};
        string_map_set(context, &files->headers, key, shared);
    }
    return shared;
}

const Header *built_in_header(FileTable *files) { return share_header(files, NULL, true); }

// A .c file or a file of device code is a source file even where another file includes it.
static bool is_source_file(FileTable *files, FileEntry *entry) {
    const char *path = source_of(files, entry)->path;
    return entry->depth == 0 || has_suffix(path, ".c") ||
           (dialect_of_path(path) != DIALECT_C && !has_suffix(path, ".cuh"));
}

// What the #include that brought in `entry` says, or would say in the case of `-include`.
static const char *include_text(FileTable *files, FileEntry *entry, bool is_system) {
    Context *context = files->context;
    CXCursor directive = clang_getCursor(entry->tree, entry->included_at);
    const char *name = directive.kind == CXCursor_InclusionDirective
                           ? cursor_name(context, directive)
                           : source_of(files, entry)->path;
    FileEntry *includer = find_file(files, location_file(entry->included_at));
    int offset = location_offset(entry->included_at);
    if (is_system || (includer && source_of(files, includer)->contents[offset] == '<'))
        return format(context, "<%s>", name);
    return format(context, "\"%s\"", name);
}

const Header *cursor_header(FileTable *files, CXCursor declaration) {
    FileEntry *entry = find_file(files, cursor_file(declaration));
    if (!entry)
        return built_in_header(files);
    if (is_source_file(files, entry))
        return NULL;
    bool is_system = cursor_is_in_system_header(declaration);
    for (;;) {
        FileEntry *includer = find_file(files, location_file(entry->included_at));
        if (!includer || is_source_file(files, includer) ||
            (is_system && !clang_Location_isInSystemHeader(entry->included_at)))
            break;
        entry = includer;
    }
    Header *header = share_header(files, include_text(files, entry, is_system), is_system);
    header->lacks_guard =
        !is_system && !clang_isFileMultipleIncludeGuarded(entry->tree, entry->file);
    return header;
}
