// files.h: says where in the files that were read a cursor lies, and how to include that file.
#ifndef ADC_FRONTEND_CLANG_FILES_H
#define ADC_FRONTEND_CLANG_FILES_H

#include "frontend/clang/cursor.h"
#include "ir/type.h"
#include "support/diagnostic.h"

typedef struct FileEntry FileEntry;
typedef struct SharedSource SharedSource;
typedef struct SharedHeader SharedHeader;

// Start one as `FileTable files = {.context = context}`.
typedef struct {
    Context *context;
    FileEntry *entries;
    SharedSource *sources;
    SharedHeader *headers;
} FileTable;

// The tree must have a detailed preprocessing record.
void file_table_add(FileTable *files, CXTranslationUnit tree);

// Each once, but for those that are only in libclang's memory.
StringList file_table_paths(const FileTable *files);

// Whether the text of one of them has the word, were it in a comment.
bool file_table_mentions(FileTable *files, const char *word);

// Within a macro, these give the place where it was expanded.
Location file_location(FileTable *files, CXSourceLocation location);
Location cursor_location(FileTable *files, CXCursor cursor);

// Null for a source file. Equal headers are the same pointer.
const Header *cursor_header(FileTable *files, CXCursor declaration);
// A system header with nothing to include: that of what the compiler itself declares.
const Header *built_in_header(FileTable *files);

#endif
