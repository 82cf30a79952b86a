// cursor.c: libclang's syntax tree, read into the arena.
#include "frontend/clang/cursor.h"

#include "support/hash.h"
#include "support/text.h"

// ---- Strings ----

typedef struct {
    Text copy;
    const char *original;
} StringCopy;

static void append_original(void *state) {
    StringCopy *string = state;
    text_append(&string->copy, string->original ? string->original : "");
}

const char *take_string(Context *context, CXString string) {
    StringCopy state = {.copy = {.context = context}, .original = clang_getCString(string)};
    bool is_copied = context_try(context, append_original, &state);
    clang_disposeString(string);
    if (!is_copied)
        context_unwind(context);
    return text_string(&state.copy);
}

// ---- One cursor ----

const char *cursor_name(Context *context, CXCursor cursor) {
    return take_string(context, clang_getCursorSpelling(cursor));
}

bool cursor_is_named(CXCursor cursor, const char *name) {
    CXString spelling = clang_getCursorSpelling(cursor);
    const char *text = clang_getCString(spelling);
    bool is_named = strcmp(text ? text : "", name) == 0;
    clang_disposeString(spelling);
    return is_named;
}

CXType cursor_type(CXCursor cursor) { return clang_getCanonicalType(clang_getCursorType(cursor)); }

const char *type_spelling(Context *context, CXType type) {
    return take_string(context, clang_getTypeSpelling(type));
}

const char *file_path(Context *context, CXFile file) {
    return take_string(context, clang_getFileName(file));
}

int location_offset(CXSourceLocation location) {
    unsigned offset = 0;
    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return (int)offset;
}

CXFile location_file(CXSourceLocation location) {
    CXFile file = NULL;
    clang_getExpansionLocation(location, &file, NULL, NULL, NULL);
    return file;
}

Span range_span(CXSourceRange range) {
    return (Span){location_offset(clang_getRangeStart(range)),
                  location_offset(clang_getRangeEnd(range))};
}

Span cursor_span(CXCursor cursor) { return range_span(clang_getCursorExtent(cursor)); }

CXFile cursor_file(CXCursor cursor) { return location_file(clang_getCursorLocation(cursor)); }

int cursor_written_offset(CXCursor cursor) {
    unsigned offset = 0;
    clang_getFileLocation(clang_getCursorLocation(cursor), NULL, NULL, NULL, &offset);
    return (int)offset;
}

// Clang gives one identity to all the files that exist in memory alone.
bool is_same_file(CXFile first, CXFile second) {
    CXFileUniqueID identity;
    bool is_on_disk = !clang_getFileUniqueID(first, &identity) && identity.data[1];
    return is_on_disk ? clang_File_isEqual(first, second) : first == second;
}

// Tokenising the cursor's whole extent would give the wrong token inside a macro.
const char *cursor_first_token(Context *context, CXCursor cursor) {
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(cursor);
    CXSourceLocation start = clang_getCursorLocation(cursor);
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(unit, clang_getRange(start, start), &tokens, &count);
    if (count == 0)
        return "";
    CXString spelling = clang_getTokenSpelling(unit, tokens[0]);
    clang_disposeTokens(unit, tokens, count);
    return take_string(context, spelling);
}

bool cursor_has_attribute(Context *context, CXCursor declaration, const char *name) {
    if (!clang_Cursor_hasAttrs(declaration))
        return false;
    const char *reserved = format(context, "__%s__", name);
    CursorList children = cursor_children(context, declaration);
    FOR_EACH (CXCursor, child, children) {
        const char *token =
            clang_isAttribute(child->kind) ? cursor_first_token(context, *child) : "";
        if (strcmp(token, name) == 0 || strcmp(token, reserved) == 0)
            return true;
    }
    return false;
}

bool cursor_is_in_system_header(CXCursor cursor) {
    return clang_Location_isInSystemHeader(clang_getCursorLocation(cursor));
}

bool cursor_is_from_user(CXCursor cursor) {
    return cursor_file(cursor) && !cursor_is_in_system_header(cursor);
}

bool cursor_is_spelled_in_file(CXCursor cursor) {
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(cursor);
    CXSourceLocation start = clang_getCursorLocation(cursor);
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(unit, clang_getRange(start, start), &tokens, &count);
    CXFile file = NULL;
    if (count)
        clang_getFileLocation(clang_getTokenLocation(unit, tokens[0]), &file, NULL, NULL, NULL);
    clang_disposeTokens(unit, tokens, count);
    return file != NULL;
}

// ---- Expressions ----

bool cursor_is_implicit_cast(CXCursor expression, CursorList operands) {
    return expression.kind == CXCursor_UnexposedExpr && operands.count == 1 &&
           clang_equalRanges(clang_getCursorExtent(expression),
                             clang_getCursorExtent(operands.items[0]));
}

bool cursor_is_designation(CXCursor item) {
    return item.kind == CXCursor_UnexposedExpr && cursor_type(item).kind == CXType_Void;
}

bool cursor_is_assignment(CXCursor expression) {
    return clang_getCursorBinaryOperatorKind(expression) == CXBinaryOperator_Assign;
}

bool cursor_is_increment(CXCursor expression) {
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(expression);
    return kind >= CXUnaryOperator_PostInc && kind <= CXUnaryOperator_PreDec;
}

bool cursor_is_update(CXCursor expression) {
    return cursor_is_assignment(expression) || cursor_is_increment(expression) ||
           expression.kind == CXCursor_CompoundAssignOperator;
}

CXCursor cursor_declaration_named(CXCursor expression, enum CXCursorKind kind) {
    CXCursor declaration = clang_getCursorReferenced(expression);
    bool is_name = expression.kind == CXCursor_DeclRefExpr && declaration.kind == kind;
    return is_name ? declaration : clang_getNullCursor();
}

// The set of STRIP_ bits that describe it.
static unsigned wrapper_kinds(CXCursor expression, CursorList children) {
    if (expression.kind == CXCursor_ParenExpr)
        return STRIP_PARENTHESES;
    if (expression.kind == CXCursor_UnexposedExpr && children.count == 1)
        return STRIP_UNEXPOSED |
               (cursor_is_implicit_cast(expression, children) ? STRIP_IMPLICIT_CASTS : 0);
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(expression);
    bool is_explicit = expression.kind == CXCursor_CStyleCastExpr ||
                       kind == CXUnaryOperator_AddrOf || kind == CXUnaryOperator_Extension ||
                       (kind == CXUnaryOperator_Deref && is_function_kind(cursor_type(expression)));
    return is_explicit ? STRIP_EXPLICIT : 0;
}

CXCursor cursor_strip(Context *context, CXCursor expression, unsigned wrappers) {
    CursorList children = cursor_children(context, expression);
    bool is_wrapped = wrapper_kinds(expression, children) & wrappers;
    return is_wrapped ? cursor_strip(context, LAST(children), wrappers) : expression;
}

// ---- Declarations ----

bool cursor_is_variable(CXCursor declaration) {
    return declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl;
}

bool has_static_storage(CXCursor declaration) {
    return clang_isDeclaration(declaration.kind) &&
           clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1;
}

bool has_initializer(CXCursor variable) {
    return !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable));
}

CXCursor variable_initializer(Context *context, CXCursor variable) {
    CXCursor initializer = clang_Cursor_getVarDeclInitializer(variable);
    bool is_implicit =
        initializer.kind == CXCursor_CallExpr && cursor_children(context, initializer).count == 0;
    return is_implicit ? clang_getNullCursor() : initializer;
}

// ---- Lists of cursors ----

// A visitor must not allocate, so each visit is made twice: to count the cursors, and to store
// them.
typedef struct {
    CursorList list;
    unsigned (*is_wanted)(enum CXCursorKind kind); // Null for any kind.
    enum CXCursorKind kind;                        // Or 0 for any.
    bool descends;
} CursorFilter;

static void offer(CursorFilter *filter, CXCursor cursor) {
    if (filter->list.count < filter->list.capacity)
        filter->list.items[filter->list.count] = cursor;
    filter->list.count++;
}

static enum CXChildVisitResult visit_child(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    CursorFilter *filter = data;
    if ((!filter->kind || cursor.kind == filter->kind) &&
        (!filter->is_wanted || filter->is_wanted(cursor.kind)))
        offer(filter, cursor);
    return filter->descends ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

static enum CXVisitorResult visit_field(CXCursor cursor, CXClientData data) {
    offer(data, cursor);
    return CXVisit_Continue;
}

static CursorList list_with_capacity(Context *context, int count) {
    return (CursorList){.items = NEW_ARRAY(context, CXCursor, count), .capacity = count};
}

static CursorList collect(Context *context, CXCursor cursor, CursorFilter filter) {
    clang_visitChildren(cursor, visit_child, &filter);
    filter.list = list_with_capacity(context, filter.list.count);
    clang_visitChildren(cursor, visit_child, &filter);
    return filter.list;
}

CursorList cursor_children(Context *context, CXCursor cursor) {
    return collect(context, cursor, (CursorFilter){0});
}

CursorList cursor_operands(Context *context, CXCursor cursor) {
    return collect(context, cursor, (CursorFilter){.is_wanted = clang_isExpression});
}

CursorList cursor_arguments(Context *context, CXCursor cursor) {
    CursorList arguments = {0};
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++)
        PUSH(context, arguments, clang_Cursor_getArgument(cursor, (unsigned)i));
    return arguments;
}

CXCursor cursor_child(Context *context, CXCursor cursor, enum CXCursorKind kind) {
    CursorList children = collect(context, cursor, (CursorFilter){.kind = kind});
    return children.count ? children.items[0] : clang_getNullCursor();
}

CXCursor cursor_last_child(Context *context, CXCursor cursor) {
    CursorList children = cursor_children(context, cursor);
    return children.count ? LAST(children) : clang_getNullCursor();
}

CursorList cursor_descendants(Context *context, CXCursor cursor, enum CXCursorKind kind) {
    CursorList visits = collect(context, cursor, (CursorFilter){.kind = kind, .descends = true});
    CursorList distinct = {0};
    CursorMap seen = {0};
    FOR_EACH (CXCursor, visit, visits) {
        if (!cursor_map_find(&seen, *visit))
            PUSH(context, distinct, *visit);
        cursor_map_set(context, &seen, *visit, visit);
    }
    return distinct;
}

CursorList cursors_of_kind(Context *context, CXCursor code, enum CXCursorKind kind) {
    CursorList found = cursor_descendants(context, code, kind);
    if (code.kind == kind)
        PUSH(context, found, code);
    return found;
}

CursorList cursor_declarations(Context *context, CXCursor cursor) {
    return collect(context, cursor,
                   (CursorFilter){.is_wanted = clang_isDeclaration, .descends = true});
}

CursorList cursor_fields(Context *context, CXType record) {
    if (record.kind != CXType_Record)
        return (CursorList){0};
    CursorFilter filter = {0};
    clang_Type_visitFields(record, visit_field, &filter);
    filter.list = list_with_capacity(context, filter.list.count);
    clang_Type_visitFields(record, visit_field, &filter);
    return filter.list;
}

// A statement's cursor also records the way that it was reached, which equality must overlook.
static bool is_same_node(CXCursor first, CXCursor second) {
    if (clang_isDeclaration(first.kind))
        return clang_equalCursors(first, second);
    return clang_hashCursor(first) == clang_hashCursor(second) && first.kind == second.kind &&
           clang_equalLocations(clang_getCursorLocation(first), clang_getCursorLocation(second));
}

int cursor_position(CursorList list, CXCursor cursor) {
    for (int i = 0; i < list.count; i++)
        if (is_same_node(list.items[i], cursor))
            return i;
    return -1;
}

bool cursor_list_add(Context *context, CursorList *list, CXCursor cursor) {
    if (cursor_position(*list, cursor) >= 0)
        return false;
    PUSH(context, *list, cursor);
    return true;
}

// ---- Constants ----

bool cursor_integer(CXCursor expression, int64_t *integer) {
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result)
        return false;
    bool is_known = clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_known)
        *integer = clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return is_known;
}

bool cursor_double(CXCursor expression, double *real) {
    CXEvalResult result = clang_Cursor_Evaluate(expression);
    if (!result)
        return false;
    bool is_known = clang_EvalResult_getKind(result) == CXEval_Float;
    if (is_known)
        *real = clang_EvalResult_getAsDouble(result);
    clang_EvalResult_dispose(result);
    return is_known;
}

// ---- Types ----

bool is_array_kind(CXType type) {
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

bool is_pointer_or_array(CXType type) { return type.kind == CXType_Pointer || is_array_kind(type); }

bool is_function_kind(CXType type) {
    return type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto;
}

CXType referent_type(CXType type) {
    return is_array_kind(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
}

// ---- Maps ----

struct CursorEntry {
    unsigned hash;
    CXCursor key;
    void *value;
    CursorEntry *next; // With the same hash; only the first is in the table.
    UT_hash_handle hh;
};

static CursorEntry *first_with_hash(const CursorMap *map, unsigned hash) {
    CursorEntry *entry = NULL;
    HASH_FIND(hh, map->entries, &hash, sizeof hash, entry);
    return entry;
}

static CursorEntry *find_entry(const CursorMap *map, CXCursor key) {
    CursorEntry *entry = first_with_hash(map, clang_hashCursor(key));
    while (entry && !is_same_node(entry->key, key))
        entry = entry->next;
    return entry;
}

void *cursor_map_find(const CursorMap *map, CXCursor key) {
    const CursorEntry *entry = find_entry(map, key);
    return entry ? entry->value : NULL;
}

void cursor_map_set(Context *context, CursorMap *map, CXCursor key, void *value) {
    CursorEntry *entry = find_entry(map, key);
    if (!entry) {
        entry = NEW(context, CursorEntry);
        *entry = (CursorEntry){.hash = clang_hashCursor(key), .key = key};
        CursorEntry *first = first_with_hash(map, entry->hash);
        if (first) {
            entry->next = first->next;
            first->next = entry;
        } else {
            HASH_ADD(hh, map->entries, hash, sizeof entry->hash, entry);
        }
    }
    entry->value = value;
}
