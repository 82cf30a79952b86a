// cursor.h: libclang's syntax tree, read into the arena.
//
// Nothing unwinds from within a visitor, whose callers are C++: cursors are collected first.
#ifndef ADC_FRONTEND_CLANG_CURSOR_H
#define ADC_FRONTEND_CLANG_CURSOR_H

#include "support/splice.h"
#include "support/text.h"

#include <clang-c/Index.h>
#include <stdint.h>

typedef ARRAY(CXCursor) CursorList;

const char *take_string(Context *context, CXString string); // Disposes of `string`.

const char *cursor_name(Context *context, CXCursor cursor);
bool cursor_is_named(CXCursor cursor, const char *name);
CXType cursor_type(CXCursor cursor); // Canonical.
const char *type_spelling(Context *context, CXType type);
const char *file_path(Context *context, CXFile file);
// Within a macro, these give the place where it was expanded.
int location_offset(CXSourceLocation location);
CXFile location_file(CXSourceLocation location);
Span range_span(CXSourceRange range);
Span cursor_span(CXCursor cursor);
CXFile cursor_file(CXCursor cursor);
bool is_same_file(CXFile first, CXFile second); // Either may be null.
// Within a macro's argument, this gives the place where the argument is written.
int cursor_written_offset(CXCursor cursor);
const char *cursor_first_token(Context *context, CXCursor cursor);
bool cursor_has_attribute(Context *context, CXCursor declaration, const char *name);
bool cursor_is_in_system_header(CXCursor cursor);
bool cursor_is_from_user(CXCursor cursor); // Not from a system header, the compiler or its flags.
// False if its first token comes from a flag, from `##`, or from a macro such as __LINE__.
bool cursor_is_spelled_in_file(CXCursor cursor);

// ---- Expressions ----

// Whether `expression` is an UnexposedExpr that only converts its one operand.
bool cursor_is_implicit_cast(CXCursor expression, CursorList operands);
// Whether `item`, in an initialiser list, holds designators and then a value.
bool cursor_is_designation(CXCursor item);
bool cursor_is_assignment(CXCursor expression); // With a plain `=`.
bool cursor_is_increment(CXCursor expression);  // Or a decrement.
// Whether it changes its first operand, by any of C's operators.
bool cursor_is_update(CXCursor expression);
// The declaration of that kind which `expression` is the name of, or a null cursor.
CXCursor cursor_declaration_named(CXCursor expression, enum CXCursorKind kind);

// What may stand around an expression. Each is a bit.
enum {
    STRIP_PARENTHESES = 1,
    STRIP_IMPLICIT_CASTS = 2,
    STRIP_UNEXPOSED = 4, // Any node with one child that libclang has no kind for.
    STRIP_EXPLICIT = 8,  // Casts, `&`, `__extension__`, and a `*` that gives a function.
};

// The expression within all the wrappers of those kinds.
CXCursor cursor_strip(Context *context, CXCursor expression, unsigned wrappers);

// ---- Declarations ----

bool cursor_is_variable(CXCursor declaration); // Or a parameter.
bool has_static_storage(CXCursor declaration); // It is a global or a static variable.
bool has_initializer(CXCursor variable);
// A null cursor if it has none, or only a constructor that does nothing.
CXCursor variable_initializer(Context *context, CXCursor variable);

// ---- Lists and maps ----

CursorList cursor_children(Context *context, CXCursor cursor);
CursorList cursor_operands(Context *context, CXCursor cursor); // The children that are expressions.
CursorList cursor_arguments(Context *context, CXCursor cursor); // Of a call, or of a function.
// These two give the first child of a kind and the last of any, or else a null cursor.
CXCursor cursor_child(Context *context, CXCursor cursor, enum CXCursorKind kind);
CXCursor cursor_last_child(Context *context, CXCursor cursor);
// The descendants of that kind, each once, in the order of the source.
CursorList cursor_descendants(Context *context, CXCursor cursor, enum CXCursorKind kind);
// The same, and then `code` itself if it is of that kind.
CursorList cursors_of_kind(Context *context, CXCursor code, enum CXCursorKind kind);
CursorList cursor_declarations(Context *context, CXCursor cursor); // At every depth; some repeat.
// With anonymous members too. Empty unless the type is a record.
CursorList cursor_fields(Context *context, CXType record);
int cursor_position(CursorList list, CXCursor cursor); // -1 if it is absent.
// Adds the cursor unless the list has it, and returns whether it did.
bool cursor_list_add(Context *context, CursorList *list, CXCursor cursor);

typedef struct CursorEntry CursorEntry;

// A zeroed map is empty.
typedef struct {
    CursorEntry *entries;
} CursorMap;

void *cursor_map_find(const CursorMap *map, CXCursor key); // Null if there is no entry.
void cursor_map_set(Context *context, CursorMap *map, CXCursor key, void *value);

// ---- Constants and types ----

// These drop side effects, so they are only for constant expressions.
bool cursor_integer(CXCursor expression, int64_t *integer);
bool cursor_double(CXCursor expression, double *real);

bool is_array_kind(CXType type);
bool is_pointer_or_array(CXType type);
bool is_function_kind(CXType type);
// What a pointer leads to or an array holds, given its canonical type.
CXType referent_type(CXType type);

#endif
