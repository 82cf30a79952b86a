// files.h: says where in the files that were read a cursor lies, and how to include that file.
#ifndef ADC_FRONTEND_CLANG_FILES_H
#define ADC_FRONTEND_CLANG_FILES_H

#include "frontend/clang/cursor.h"
#include "ir/type.h"
#include "support/diagnostic.h"
#include "support/string_map.h"

// What CUDA, HIP and OpenCL take for granted lies here, in libclang's memory alone.
#define DEVICE_HEADERS "/adc/device"

typedef struct FileEntry FileEntry;

// Start one as `FileTable files = {.context = context}`.
typedef struct {
    Context *context;
    FileEntry *entries;
    StringMap *sources; // A path to its SourceFile, which all units share.
    StringMap *headers; // What `share_header` has made.
} FileTable;

// The tree must have a detailed preprocessing record.
void file_table_add(FileTable *files, CXTranslationUnit tree);

// The paths of the files on disk that were read, each once.
StringList file_table_paths(const FileTable *files);

// Whether any of the files has the word, even in a comment.
bool file_table_mentions(FileTable *files, const char *word);

// Within a macro, these give the place where it was expanded.
Location file_location(FileTable *files, CXSourceLocation location);
Location cursor_location(FileTable *files, CXCursor cursor);

Location offset_location(FileTable *files, CXTranslationUnit tree, CXFile file, int offset);
const SourceFile *file_source(FileTable *files, CXTranslationUnit tree, CXFile file);

// The header to include for a declaration, or null if it is in a source file. Equal headers are the
// same pointer.
const Header *cursor_header(FileTable *files, CXCursor declaration);
// Stands for the header of what the compiler itself declares, which needs no #include.
const Header *built_in_header(FileTable *files);

#endif
