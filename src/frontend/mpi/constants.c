// constants.c: keeps the names of MPI's constants, which the analyses go by and output uses.
//
// In one implementation a handle is an integer, and in another the address of a global.
#include "frontend/clang/tokens.h"
#include "frontend/mpi/library.h"

#include <string.h>

static bool is_mpi_name(Context *context, CXCursor declaration) {
    return cursor_is_in_system_header(declaration) &&
           has_prefix(cursor_name(context, declaration), "MPI_");
}

// The object-like macro of MPI's whose text starts where the expression does, or a null cursor.
static CXCursor macro_expanded_as(Context *context, CXCursor expression) {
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
    if (macro.kind != CXCursor_MacroDefinition || !is_mpi_name(context, macro))
        return clang_getNullCursor();
    TokenList tokens = macro_tokens(context, macro);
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
    int64_t integer = 0;
    if (clang_Cursor_isNull(declaration) || !is_mpi_name(lowering->context, declaration) ||
        !integer_behind_casts(lowering->context, expression, &integer))
        return NULL;
    return ir_named_integer(lowering->module, value_type(lowering, expression), integer,
                            cursor_name(lowering->context, declaration));
}

// The first of MPI's macros whose text mentions the global, or null.
static const char *macro_for_global(Lowering *lowering, CXCursor global) {
    Context *context = lowering->context;
    const char *name = cursor_name(context, global);
    FOR_EACH (const CXCursor, macro, program_unit(lowering->program, global)->mpi_macros) {
        TokenList tokens = macro_tokens(context, *macro);
        FOR_EACH (const Token, token, tokens)
            if (strcmp(token->text, name) == 0)
                return tokens.items[0].text;
    }
    return NULL;
}

static Value *named_address(Lowering *lowering, CXCursor expression, CXCursor declaration) {
    const Type *type = value_type(lowering, expression);
    if (!is_pointer(type) || !is_mpi_handle(type) || !cursor_is_in_system_header(declaration))
        return NULL;
    Symbol *symbol = program_symbol(lowering->program, declaration);
    const char *name = symbol->handle ? NULL : macro_for_global(lowering, declaration);
    if (name) {
        symbol->handle = module_add_global(lowering->module, name, LINKAGE_EXTERNAL, type->element);
        symbol->handle->linking.header = cursor_header(&lowering->program->files, declaration);
        symbol->handle->is_constant = symbol->handle->is_handle = true;
    }
    Value *address = symbol->handle ? ir_global_address(lowering->module, symbol->handle) : NULL;
    return address && address->type == type ? address : NULL;
}

Value *lower_mpi_constant(Lowering *lowering, CXCursor expression) {
    if (!lowering->program->uses_mpi)
        return NULL;
    CXCursor core = innermost_operand(lowering->context, expression);
    if (core.kind == CXCursor_IntegerLiteral)
        return named_integer(lowering, expression,
                             macro_expanded_as(lowering->context, expression));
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
