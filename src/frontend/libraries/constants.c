// constants.c: keeps the names of a known library's constants.
//
// In one implementation a handle is an integer, and in another the address of a global.
#include "frontend/clang/tokens.h"
#include "frontend/libraries/libraries.h"

#include <string.h>

// The library whose header declares it, or null.
static const KnownLibrary *library_of(const SourceProgram *program, CXCursor declaration) {
    FOR_EACH (const LibraryUse, use, program->libraries)
        if (cursor_is_in_system_header(declaration) &&
            has_prefix(cursor_name(program->context, declaration), use->library->prefix))
            return use->library;
    return NULL;
}

// A library's object-like macro whose text starts where the expression does, or a null cursor.
static CXCursor macro_expanded_as(const SourceProgram *program, CXCursor expression) {
    CXTranslationUnit tree = clang_Cursor_getTranslationUnit(expression);
    CXSourceLocation start = clang_getCursorLocation(expression);
    CXToken *first = NULL;
    unsigned count = 0;
    clang_tokenize(tree, clang_getRange(start, start), &first, &count);
    CXSourceLocation spelled = count ? clang_getTokenLocation(tree, *first) : start;
    clang_disposeTokens(tree, first, count);
    if (!clang_Location_isInSystemHeader(spelled))
        return clang_getNullCursor();
    unsigned offset = 0;
    clang_getSpellingLocation(spelled, NULL, NULL, NULL, &offset);
    CXCursor macro = clang_getCursor(tree, spelled);
    if (macro.kind != CXCursor_MacroDefinition || !library_of(program, macro))
        return clang_getNullCursor();
    TokenList tokens = macro_tokens(program->context, macro);
    return tokens.count > 1 && tokens.items[1].span.start == (int)offset ? macro
                                                                         : clang_getNullCursor();
}

// What lies within any parentheses, casts and signs.
static CXCursor innermost_operand(Context *context, CXCursor expression) {
    bool has_one = expression.kind == CXCursor_ParenExpr ||
                   expression.kind == CXCursor_CStyleCastExpr ||
                   expression.kind == CXCursor_UnaryOperator;
    if (!has_one)
        return expression;
    CursorList operands = cursor_operands(context, expression);
    return innermost_operand(context, LAST(operands));
}

static bool integer_behind_casts(Context *context, CXCursor expression, int64_t *integer) {
    if (cursor_type(expression).kind != CXType_Pointer)
        return cursor_integer(expression, integer);
    CursorList operands = cursor_operands(context, expression);
    return (expression.kind == CXCursor_ParenExpr || expression.kind == CXCursor_CStyleCastExpr) &&
           integer_behind_casts(context, LAST(operands), integer);
}

static Value *named_integer(Lowering *lowering, CXCursor expression, CXCursor declaration) {
    Context *context = lowering->context;
    const KnownLibrary *library =
        clang_Cursor_isNull(declaration) ? NULL : library_of(lowering->program, declaration);
    int64_t integer = 0;
    if (!library || !integer_behind_casts(context, expression, &integer))
        return NULL;
    return ir_named_integer(lowering->module, value_type(lowering, expression), integer,
                            library_name(context, library, cursor_name(context, declaration)));
}

// The first of a library's macros whose text mentions the global, or null.
static const LibraryName *macro_for_global(const SourceProgram *program, CXCursor global) {
    Context *context = program->context;
    const char *name = cursor_name(context, global);
    FOR_EACH (const LibraryUse, use, program->libraries) {
        CursorList macros = library_macros(context, program_unit(program, global), use->library);
        FOR_EACH (const CXCursor, macro, macros) {
            TokenList tokens = macro_tokens(context, *macro);
            FOR_EACH (const Token, token, tokens)
                if (strcmp(token->text, name) == 0)
                    return library_name(context, use->library, tokens.items[0].text);
        }
    }
    return NULL;
}

static Value *named_address(Lowering *lowering, CXCursor expression, CXCursor declaration) {
    const Type *type = value_type(lowering, expression);
    if (!is_library_handle(type) || !cursor_is_in_system_header(declaration))
        return NULL;
    Symbol *symbol = program_symbol(lowering->program, declaration);
    const LibraryName *name =
        symbol->handle ? NULL : macro_for_global(lowering->program, declaration);
    if (name) {
        Global *global =
            module_add_global(lowering->module, name->name, LINKAGE_EXTERNAL, type->element);
        global->linking.header = cursor_header(&lowering->program->files, declaration);
        global->is_constant = true;
        symbol->handle = ir_global_address(lowering->module, global);
        symbol->handle->library_name = name;
    }
    return symbol->handle && symbol->handle->type == type ? symbol->handle : NULL;
}

Value *lower_library_constant(Lowering *lowering, CXCursor expression) {
    if (!lowering->program->libraries.count)
        return NULL;
    CXCursor core = innermost_operand(lowering->context, expression);
    if (core.kind == CXCursor_IntegerLiteral)
        return named_integer(lowering, expression,
                             macro_expanded_as(lowering->program, expression));
    if (core.kind != CXCursor_DeclRefExpr)
        return NULL;
    CXCursor declaration = clang_getCursorReferenced(core);
    if (declaration.kind == CXCursor_EnumConstantDecl)
        return expression.kind == core.kind ? named_integer(lowering, expression, declaration)
                                            : NULL;
    return declaration.kind == CXCursor_VarDecl && expression.kind == CXCursor_CStyleCastExpr
               ? named_address(lowering, expression, declaration)
               : NULL;
}
