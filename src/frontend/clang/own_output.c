// own_output.c: knows the helpers of adc's own output when they are read again.
//
// A definition is a helper if its tokens are those that adc writes. So output may be reformatted
// or pasted into another file, and a user's function that only shares the name is left alone.
#include "frontend/clang/own_output.h"

#include "frontend/clang/tokens.h"
#include "runtime/runtime.h"

#include <ctype.h>
#include <string.h>

static const HelperForm forms[] = {{"double", "", true},          {"double", "", false},
                                   {"float", "f", false},         {"long double", "l", false},
                                   {"__float128", "f128", false}, {"__float128", "q", false}};

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

// The text without its comments and its spacing.
static const char *bare_code(Context *context, const char *text) {
    Text result = {.context = context};
    for (const char *at = text; *at; at++) {
        if (has_prefix(at, "/*") && strstr(at, "*/"))
            at = strstr(at, "*/") + 1;
        else if (!isspace((unsigned char)*at) && *at != '\\')
            text_append_bytes(&result, at, 1);
    }
    return text_string(&result);
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
            return true;
    return false;
}

static bool is_in_name_space(const char *name) {
    return has_prefix(name, "adc_") || has_prefix(name, "ADC_");
}

// Whether a helper has the word `name`, and all of `code` but for spacing.
static bool is_in_helper(Context *context, const char *name, const char *code) {
    code = bare_code(context, code);
    Narrowing narrowing;
    if (parse_narrowing_name(context, name, &narrowing))
        return strstr(bare_code(context, narrowing_text(context, narrowing)), code) != NULL;
    HelperList helpers = read_helpers(context);
    FOR_EACH (const Helper, helper, helpers) {
        for (int i = 0; !helper->dialects && i < COUNT_OF(forms); i++) {
            const char *text = helper_in_form(context, helper->text, forms[i]);
            if (has_word(text, name) && strstr(bare_code(context, text), code))
                return true;
        }
    }
    return false;
}

bool is_helper_name(Context *context, const char *name) {
    return has_prefix(name, "adc_") && is_in_helper(context, name, "");
}

// --embed numbers the helpers of the text that it takes in.
static const char *unnumbered(Context *context, const char *name) {
    size_t length = strlen(name);
    while (has_prefix(name, "adc_") && strchr("_0123456789", name[length - 1]))
        length--;
    return format(context, "%.*s", (int)length, name);
}

static const char *code_of(Context *context, CXCursor definition) {
    TokenList tokens = tokens_in(context, clang_Cursor_getTranslationUnit(definition),
                                 cursor_file(definition), cursor_span(definition));
    Text code = {.context = context};
    FOR_EACH (const Token, token, tokens)
        if (token->span.start < cursor_span(definition).end)
            text_append(&code, unnumbered(context, token->text));
    return text_string(&code);
}

const char *helper_defined_by(Context *context, CXCursor definition) {
    const char *name = cursor_name(context, definition);
    if (!is_in_name_space(name) || !cursor_file(definition))
        return NULL;
    name = unnumbered(context, name);
    const char *code = code_of(context, definition);
    bool is_spelled_out = strchr(code, definition.kind == CXCursor_MacroDefinition ? '(' : '{');
    return is_spelled_out && is_in_helper(context, name, code) ? name : NULL;
}

// The parentheses around a helper macro's text are spelled right after its parameters.
const char *helper_expanded_as(Context *context, CXCursor expression) {
    if (expression.kind != CXCursor_ParenExpr)
        return NULL;
    CXTranslationUnit tree = clang_Cursor_getTranslationUnit(expression);
    CXSourceLocation location = clang_getCursorLocation(expression);
    CXFile file = NULL;
    unsigned offset = 0, expanded_offset = 0;
    clang_getExpansionLocation(location, &file, NULL, NULL, &expanded_offset);
    CXToken *parenthesis = clang_getToken(tree, location);
    if (!parenthesis)
        return NULL;
    clang_getSpellingLocation(clang_getTokenLocation(tree, *parenthesis), &file, NULL, NULL,
                              &offset);
    clang_disposeTokens(tree, parenthesis, 1);
    if (!file || offset == expanded_offset)
        return NULL;
    CXCursor macro = clang_getCursor(tree, clang_getLocationForOffset(tree, file, offset));
    const char *name =
        macro.kind == CXCursor_MacroDefinition ? helper_defined_by(context, macro) : NULL;
    TokenList tokens = name ? macro_tokens(context, macro) : (TokenList){0};
    for (int i = 1; i < tokens.count; i++)
        if (strcmp(tokens.items[i - 1].text, ")") == 0)
            return tokens.items[i].span.start == (int)offset ? name : NULL;
    return NULL;
}

bool is_outdated_helper(Context *context, CXCursor function) {
    if (clang_getCursorLinkage(function) != CXLinkage_Internal ||
        !is_helper_name(context, cursor_name(context, function)))
        return false;
    size_t size = 0;
    const char *contents = clang_getFileContents(clang_Cursor_getTranslationUnit(function),
                                                 cursor_file(function), &size);
    size_t start = strlen("// " BANNER_START);
    return contents && size >= start &&
           has_suffix(format(context, "%.*s", (int)start, contents), BANNER_START) &&
           !helper_defined_by(context, function);
}

// Between the passes of a split derivative, a shadow does hold something.
static bool hands_out_tapes(Context *context, const Unit *unit) {
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (declaration->kind == CXCursor_FunctionDecl &&
            has_prefix(cursor_name(context, *declaration), "adc_keep"))
            return true;
    return false;
}

bool is_transient_shadow(Context *context, const Unit *unit, CXCursor variable) {
    if (!clang_Cursor_hasAttrs(variable))
        return false;
    CursorList children = cursor_children(context, variable);
    FOR_EACH (const CXCursor, child, children)
        if (child->kind == CXCursor_AnnotateAttr &&
            strcmp(cursor_name(context, *child), "adc shadow") == 0)
            return !hands_out_tapes(context, unit);
    return false;
}
