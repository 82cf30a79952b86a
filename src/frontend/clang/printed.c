// printed.c: reads what libclang's tree leaves out from the printed text of a declaration.
//
// Macros are expanded in that text. The k-th cursor of a kind is paired with the k-th use of its
// keyword; where their numbers differ, the code is refused.
#include "frontend/lower/lowering.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

// ---- Scanning ----

static const char *trimmed(Context *context, const char *start, const char *end) {
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    return format(context, "%.*s", (int)(end - start), start);
}

static const char *printed_text(Lowering *lowering) {
    if (!lowering->printed)
        lowering->printed = take_string(lowering->context,
                                        clang_getCursorPrettyPrinted(lowering->declaration, NULL));
    return lowering->printed;
}

// What follows each `opening`, such as "for (", in the declaration.
static StringList find_uses(Lowering *lowering, const char *opening) {
    StringList uses = {0};
    for (const char *text = printed_text(lowering); *text; text = skip_token(text))
        if (*text == *opening && has_prefix(text, opening))
            PUSH(lowering->context, uses, text + strlen(opening));
    return uses;
}

_Noreturn static void refuse_unreadable(Lowering *lowering, const char *keyword) {
    refuse(lowering, "move it to a function of its own",
           "libclang does not show enough of this '%s'", keyword);
}

static const char *paired_use(Lowering *lowering, CXCursor cursor, CursorList cursors,
                              StringList uses, const char *keyword) {
    int position = cursor_position(cursors, cursor);
    if (position < 0 || cursors.count != uses.count)
        refuse_unreadable(lowering, keyword);
    assert(uses.items);
    return uses.items[position];
}

static CursorList cursors_like(Lowering *lowering, CXCursor cursor) {
    return cursor_descendants(lowering->context, lowering->declaration, cursor.kind);
}

int64_t evaluate_text(Lowering *lowering, const char *expression) {
    Unit *unit = program_unit(lowering->program, lowering->declaration);
    int64_t value = 0;
    if (!unit_evaluate(lowering->context, unit, expression, &value))
        refuse(lowering, "declare the types that it names at file scope", "cannot evaluate '%s'",
               expression);
    return value;
}

// ---- for ----

void find_for_clauses(Lowering *lowering, CXCursor statement, bool present[3]) {
    const char *text = paired_use(lowering, statement, cursors_like(lowering, statement),
                                  find_uses(lowering, "for ("), "for");
    int count = 0;
    for (int i = 0; i < 3 && *text; i++) {
        const char *end = find_outer(text, ";");
        present[i] = *trimmed(lowering->context, text, end) != '\0';
        count += present[i];
        text = *end ? end + 1 : end;
    }
    if (count != cursor_children(lowering->context, statement).count - 1)
        refuse_unreadable(lowering, "for");
}

bool has_statement_in_condition(Lowering *lowering) {
    static const char *const openings[] = {"if (", "if constexpr (", "switch ("};
    for (int i = 0; i < COUNT_OF(openings); i++) {
        StringList uses = find_uses(lowering, openings[i]);
        FOR_EACH (const char *, use, uses)
            if (*find_outer(*use, ";") == ';')
                return true;
    }
    return false;
}

// ---- _Generic ----

static StringList association_types(Lowering *lowering, CXCursor expression) {
    const char *text = paired_use(lowering, expression, cursors_like(lowering, expression),
                                  find_uses(lowering, "_Generic("), "_Generic");
    StringList types = {0};
    for (text = find_outer(text, ","); *text == ','; text = find_outer(text + 1, ","))
        PUSH(lowering->context, types,
             trimmed(lowering->context, text + 1, find_outer(text + 1, ":")));
    return types;
}

// Unless a type is spelled just as the controlling one, Clang evaluates a _Generic of numbers.
static int selected_position(Lowering *lowering, CXCursor controlling, StringList types) {
    const char *type = type_spelling(lowering->context, cursor_type(controlling));
    Text probe = {.context = lowering->context};
    text_format(&probe, "_Generic(*(__typeof__(%s) *)0", type);
    for (int i = 0; i < types.count; i++) {
        if (strcmp(types.items[i], type) == 0)
            return i;
        text_format(&probe, ", %s: %d", types.items[i], i);
    }
    text_append(&probe, ")");
    return (int)evaluate_text(lowering, text_string(&probe));
}

CXCursor generic_selection(Lowering *lowering, CXCursor expression) {
    CursorList operands = cursor_operands(lowering->context, expression), candidates = {0};
    for (int i = 1; i < operands.count; i++)
        if (clang_equalTypes(clang_getCursorType(operands.items[i]),
                             clang_getCursorType(expression)))
            PUSH(lowering->context, candidates, operands.items[i]);
    if (candidates.count == 1)
        return candidates.items[0];
    StringList types = association_types(lowering, expression);
    if (types.count != operands.count - 1)
        refuse_unreadable(lowering, "_Generic");
    return operands.items[1 + selected_position(lowering, operands.items[0], types)];
}

// ---- sizeof ----

// Clang prints a constant length as a number.
static int count_lengths(const char *brackets, bool *is_variable) {
    int count = 0;
    for (; *brackets == '['; brackets = find_outer(brackets + 1, "") + 1, count++)
        *is_variable |= brackets[1 + strspn(brackets + 1, "0123456789")] != ']';
    return *brackets == ')' ? count : 0;
}

static bool measures_variable_type(Lowering *lowering, CXCursor expression) {
    int64_t size = 0;
    return !cursor_integer(expression, &size) &&
           cursor_children(lowering->context, expression).count > 1;
}

// Clang puts a space between `sizeof` and an expression, but none before a type.
int find_sizeof_element(Lowering *lowering, CXCursor expression, const char **element) {
    CursorList all_cursors = cursors_like(lowering, expression), cursors = {0};
    FOR_EACH (CXCursor, cursor, all_cursors)
        if (measures_variable_type(lowering, *cursor))
            PUSH(lowering->context, cursors, *cursor);
    StringList all_uses = find_uses(lowering, "sizeof("), uses = {0};
    bool is_variable = false;
    FOR_EACH (const char *, use, all_uses) {
        is_variable = false;
        const char *brackets = *use + strcspn(*use, "[()");
        if (count_lengths(brackets, &is_variable) && is_variable)
            PUSH(lowering->context, uses, *use);
    }
    const char *text = paired_use(lowering, expression, cursors, uses, "sizeof");
    *element = trimmed(lowering->context, text, strchr(text, '['));
    return count_lengths(strchr(text, '['), &is_variable);
}

// ---- Designators ----

// For each index that a designator has, in order, the text that follows it.
static StringList find_designator_indices(Lowering *lowering) {
    StringList indices = {0};
    for (const char *text = printed_text(lowering); *text; text = skip_token(text)) {
        if (*text != '{' && *text != ',')
            continue;
        for (const char *next = text + 1 + strspn(text + 1, " "); *next == '.' || *next == '[';) {
            if (*next == '.') {
                next += 1 + word_length(next + 1);
                continue;
            }
            const char *end = find_outer(next + 1, "");
            const char *dots = strstr(trimmed(lowering->context, next, end), " ... ");
            if (dots)
                PUSH(lowering->context, indices, dots);
            PUSH(lowering->context, indices, end);
            next = *end ? end + 1 : end;
        }
    }
    return indices;
}

bool is_range_designator(Lowering *lowering, CXCursor index) {
    if (!strstr(printed_text(lowering), " ... "))
        return false;
    Context *context = lowering->context;
    CursorList items = cursor_descendants(context, lowering->declaration, CXCursor_UnexposedExpr);
    CursorList indices = {0};
    FOR_EACH (CXCursor, item, items) {
        CursorList operands =
            cursor_is_designation(*item) ? cursor_operands(context, *item) : (CursorList){0};
        for (int i = 0; i < operands.count - 1; i++)
            PUSH(context, indices, operands.items[i]);
    }
    return *paired_use(lowering, index, indices, find_designator_indices(lowering), "...") != ']';
}
