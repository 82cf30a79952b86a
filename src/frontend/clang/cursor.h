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
CXType cursor_type(CXCursor cursor); // Canonical.
// Within a macro, these give the place where it was expanded.
Span range_span(CXSourceRange range);
Span cursor_span(CXCursor cursor);
CXFile cursor_file(CXCursor cursor);
bool is_same_file(CXFile first, CXFile second); // Either may be null.
const char *cursor_first_token(Context *context, CXCursor cursor);
bool cursor_has_attribute(Context *context, CXCursor declaration, const char *name);
bool cursor_is_in_system_header(CXCursor cursor);
// Not so if a flag, `##` or a macro such as __LINE__ makes its first token.
bool cursor_is_spelled_in_file(CXCursor cursor);
// `expression` is an UnexposedExpr that only converts its one operand.
bool cursor_is_implicit_cast(CXCursor expression, CursorList operands);
// `item`, in an initialiser list, holds designators and then a value.
bool cursor_is_designation(CXCursor item);
// A null cursor if it has none, or only a constructor that does nothing.
CXCursor variable_initializer(Context *context, CXCursor variable);

CursorList cursor_children(Context *context, CXCursor cursor);
CursorList cursor_operands(Context *context, CXCursor cursor); // The children that are expressions.
// Each once, in the order of the source.
CursorList cursor_descendants(Context *context, CXCursor cursor, enum CXCursorKind kind);
CursorList cursor_declarations(Context *context, CXCursor cursor); // At every depth; some repeat.
CursorList cursor_fields(Context *context, CXType record);         // Anonymous members too.
int cursor_position(CursorList list, CXCursor cursor);             // -1 if it is absent.

// These drop side effects, so they are only for constant expressions.
bool cursor_integer(CXCursor expression, int64_t *integer);
bool cursor_double(CXCursor expression, double *real);

bool is_array_kind(CXType type);
bool is_function_kind(CXType type);
// What a pointer leads to or an array holds, given its canonical type.
CXType referent_type(CXType type);

typedef struct CursorEntry CursorEntry;

// A zeroed map is empty.
typedef struct {
    CursorEntry *entries;
} CursorMap;

void *cursor_map_find(const CursorMap *map, CXCursor key); // Null if there is no entry.
void cursor_map_set(Context *context, CursorMap *map, CXCursor key, void *value);

#endif
