// check.c: parses the output, and compares each of the user's definitions with what it was.
//
// Text that is joined can go wrong in more ways than can be foreseen, and some would compile.
#include "frontend/clang/clang.h"
#include "frontend/embed/embedding.h"
#include "frontend/enzyme/reading.h"

typedef struct {
    Embedding *embedding;
    const char *output, *header;
    Unit *unit; // The output's.
} Check;

_Noreturn static void fail_to_embed(const Embedding *embedding, Location location) {
    report(embedding->context, SEVERITY_NOTE, location, "%s",
           embedding->parts.count > 1
               ? "rename what clashes, or embed fewer files"
               : "rename what clashes, or declare the function's statics outside it");
    context_unwind(embedding->context);
}

// ---- Parsing ----

// The output defines its own macros, but must be told where every part's headers are.
static StringList search_flags(Embedding *embedding) {
    Context *context = embedding->context;
    StringList flags = {0};
    FOR_EACH (const SourcePart, part, embedding->parts) {
        PUSH(context, flags,
             format(context, "-iquote%s.", folder_prefix(context, part->unit->path)));
        StringList given = part->input.flags;
        for (int i = 0; i < given.count; i++) {
            const char *flag = given.items[i];
            if (strcmp(flag, "-include") == 0 && i + 1 < given.count)
                PUSH(context, flags,
                     format(context, "-iquote%s.", folder_prefix(context, given.items[++i])));
            else if (is_word_in(flag, "-D -U"))
                i++;
            else if (!has_any_prefix(flag, "-D -U"))
                PUSH(context, flags, flag);
        }
    }
    PUSH(context, flags, "-iquote.");
    return flags;
}

// The #line directives lead back to the user's files. Generated code is nowhere.
static Location original_location(const Check *check, CXSourceLocation location) {
    Embedding *embedding = check->embedding;
    if (!is_same_file(location_file(location), check->unit->file))
        return file_location(&embedding->program->files, location);
    CXString presumed;
    unsigned line = 0, column = 0;
    clang_getPresumedLocation(location, &presumed, &line, &column);
    const char *name = take_string(embedding->context, presumed);
    FOR_EACH (const SourcePart, part, embedding->parts)
        if (strcmp(base_name(part->unit->path), base_name(name)) == 0)
            return (Location){.file = part->splice.file, .line = (int)line, .column = (int)column};
    return (Location){0};
}

Unit *parse_joined(Embedding *embedding, const char *text, const char *header) {
    const SourcePart *first = embedding->parts.items;
    SourceInput input = {.flags = search_flags(embedding), .own_header = first->input.own_header};
    return unit_parse_output(&embedding->program->files, first->unit->index, input, text, header);
}

static void parse_output(Check *check) {
    Embedding *embedding = check->embedding;
    Context *context = embedding->context;
    check->unit = parse_joined(embedding, check->output, check->header);
    ClangErrorList errors = tree_errors(context, check->unit->tree, 0);
    if (!errors.count)
        return;
    Location location = original_location(check, clang_getDiagnosticLocation(errors.items[0]));
    report(context, SEVERITY_ERROR, location, "%s: the output would not compile: %s",
           embedding->purpose, error_message(context, errors.items[0]));
    fail_to_embed(embedding, location);
}

// ---- Comparing ----

// One statement or expression, with what it means apart from its operands.
typedef struct {
    CXCursor cursor;
    const char *meaning;
} OutlineNode;

typedef struct {
    Embedding *embedding;
    Context *scratch;
    const SourcePart *part; // Null for the output.
    ARRAY(OutlineNode) steps;
} Outline;

static const char *referent(Outline *outline, CXCursor reference) {
    Context *context = outline->scratch;
    CXCursor used = clang_getCursorReferenced(reference);
    if (used.kind == CXCursor_EnumConstantDecl)
        return format(context, "%lld", clang_getEnumConstantDeclValue(used));
    const char *name = NULL;
    if (outline->part)
        name = spelling_in_output(outline->embedding, outline->part, used);
    else if (is_at_file_scope(used))
        name = cursor_name(context, used);
    return name ? name : "local";
}

// Strings are left out: __FILE__ and the messages of assertions may change.
static const char *detail_of(Outline *outline, CXCursor cursor) {
    Context *context = outline->scratch;
    int64_t integer = 0;
    double real = 0;
    switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
        return referent(outline, cursor);
    case CXCursor_IntegerLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_UnaryExpr:
        return cursor_integer(cursor, &integer) ? format(context, "%lld", (long long)integer) : "";
    case CXCursor_FloatingLiteral:
        return cursor_double(cursor, &real) ? format(context, "%a", real) : "";
    case CXCursor_MemberRefExpr:
        return format(context, "%lld",
                      clang_Cursor_getOffsetOfField(clang_getCursorReferenced(cursor)));
    default:
        return format(context, "%d %d", clang_getCursorBinaryOperatorKind(cursor),
                      clang_getCursorUnaryOperatorKind(cursor));
    }
}

// A prototype that another file gives shows in the conversions of the arguments, if it matters.
static enum CXTypeKind kind_of_type(CXCursor cursor) {
    enum CXTypeKind kind = cursor_type(cursor).kind;
    return kind == CXType_FunctionNoProto ? CXType_FunctionProto : kind;
}

static bool is_site(Outline *outline, CXCursor call) {
    Embedding *embedding = outline->embedding;
    if (call.kind != CXCursor_CallExpr)
        return false;
    if (outline->part || !embedding->program->sites.entries)
        return cursor_map_find(&embedding->program->sites, call) != NULL;
    CXCursor callee =
        bare_expression(embedding->context, cursor_operands(embedding->context, call).items[0]);
    return callee.kind == CXCursor_DeclRefExpr && identifier_of(embedding, callee)->is_site;
}

// A call to one of Enzyme's entries gets another callee, loses its markers, and converts the rest.
static CursorList compared_children(Outline *outline, CXCursor parent) {
    Context *context = outline->scratch;
    CursorList children = cursor_children(context, parent), kept = {0};
    if (!is_site(outline, parent))
        return children;
    for (int i = 1; i < children.count; i++) {
        CXCursor argument = cursor_strip(context, children.items[i], STRIP_IMPLICIT_CASTS);
        if (!marker_passed(context, argument))
            PUSH(context, kept, argument);
    }
    return kept;
}

static void add_steps(Outline *outline, CXCursor parent) {
    Context *context = outline->scratch;
    CursorList children = compared_children(outline, parent);
    FOR_EACH (CXCursor, child, children) {
        if (is_tag_declaration(*child) || cursor_map_find(&outline->embedding->hoisted, *child))
            continue;
        if (clang_isExpression(child->kind) ||
            (clang_isStatement(child->kind) && child->kind != CXCursor_DeclStmt)) {
            const char *meaning = format(context, "%d %d %s", child->kind, kind_of_type(*child),
                                         detail_of(outline, *child));
            PUSH(context, outline->steps, ((OutlineNode){*child, meaning}));
        }
        add_steps(outline, *child);
    }
}

// A variable may have several tentative definitions, which all stand for the one with a value.
static void add_definition(Outline *outline, CXCursor declaration) {
    Context *context = outline->scratch;
    CXCursor definition = clang_getCursorDefinition(declaration);
    bool has_value = has_initializer(definition);
    if (cursor_type(declaration).kind == CXType_ConstantArray && !has_value) {
        const char *size = format(context, "%lld", clang_Type_getSizeOf(cursor_type(declaration)));
        PUSH(context, outline->steps, ((OutlineNode){declaration, size}));
    }
    if (declaration.kind == CXCursor_FunctionDecl || has_value)
        add_steps(outline, definition);
}

// A function that awaited the generated header was read without its prototypes.
static bool calls_undeclared(Context *context, const SourcePart *part, CXCursor definition) {
    CursorList calls = cursor_descendants(context, definition, CXCursor_CallExpr);
    FOR_EACH (CXCursor, call, calls) {
        CXCursor callee = clang_getCursorReferenced(*call);
        if (part->input.own_header && cursor_type(callee).kind == CXType_FunctionNoProto &&
            clang_Cursor_isNull(clang_getCursorDefinition(callee)))
            return true;
    }
    return false;
}

// A macro that holds a site is written out on one line, so it may have another __LINE__.
static bool may_be_line(const Outline *output, CXCursor cursor) {
    return output->embedding->program->sites.entries && cursor.kind == CXCursor_IntegerLiteral &&
           !cursor_is_spelled_in_file(cursor);
}

static CXCursor first_difference(const Outline *before, const Outline *after, CXCursor whole) {
    for (int i = 0; i < before->steps.count && i < after->steps.count; i++)
        if (strcmp(before->steps.items[i].meaning, after->steps.items[i].meaning) != 0 &&
            !may_be_line(after, after->steps.items[i].cursor))
            return before->steps.items[i].cursor;
    return before->steps.count == after->steps.count ? clang_getNullCursor() : whole;
}

static void compare_definition(const Check *check, const SourcePart *part, CXCursor definition) {
    Embedding *embedding = check->embedding;
    const Identifier *name =
        find_identifier(embedding, spelling_in_output(embedding, part, definition));
    Context *scratch = scratch_open(embedding->context);
    Outline before = {embedding, scratch, .part = part}, after = {embedding, .scratch = scratch};
    add_definition(&before, definition);
    if (name->output_definition)
        add_definition(&after, *name->output_definition);
    CXCursor difference = first_difference(&before, &after, definition);
    scratch_close(scratch);
    if (clang_Cursor_isNull(difference) || calls_undeclared(embedding->context, part, definition))
        return;
    Location location = cursor_location(&embedding->program->files, difference);
    report(embedding->context, SEVERITY_ERROR, location,
           "%s: this part of '%s' would mean something else in the output", embedding->purpose,
           cursor_name(embedding->context, definition));
    fail_to_embed(embedding, location);
}

static bool is_user_definition(CXCursor cursor) {
    bool is_tentative = cursor.kind == CXCursor_VarDecl &&
                        cursor_type(cursor).kind != CXType_IncompleteArray &&
                        clang_Cursor_getStorageClass(cursor) != CX_SC_Extern;
    return (cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_VarDecl) &&
           (is_tentative || clang_isCursorDefinition(cursor)) && cursor_is_from_user(cursor);
}

static void check_output(void *state) {
    Check *check = state;
    Embedding *embedding = check->embedding;
    parse_output(check);
    FOR_EACH (CXCursor, cursor, check->unit->declarations)
        if (is_user_definition(*cursor))
            identifier_of(embedding, *cursor)->output_definition = cursor;
    FOR_EACH (const SourcePart, part, embedding->parts)
        FOR_EACH (CXCursor, cursor, part->unit->declarations)
            if (is_user_definition(*cursor) && !is_registration(embedding->context, *cursor))
                compare_definition(check, part, *cursor);
    FOR_EACH (const LocalStatic, local, embedding->local_statics)
        if (cursor_map_find(&embedding->hoisted, local->variable))
            compare_definition(check, local->part, local->variable);
}

void check_embedded_output(Embedding *embedding, const char *output, const char *header) {
    Check check = {.embedding = embedding, .output = output, .header = header};
    run_on_deep_stack(embedding->context, check_output, &check);
}
