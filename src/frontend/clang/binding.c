// binding.c: finds the functions, globals and members that directives are about.
//
// A name in an option means all that have it, static or not. An annotation means its declaration.
#include "frontend/clang/binding.h"

#include "frontend/lower/lowering.h"
#include "support/spelling.h"

#include <string.h>

typedef struct {
    const char *name;
    CXCursor cursor;
} Declaration;

// A directive whose names have been looked up.
typedef struct {
    Directive directive;
    CXCursor subject;
    CXCursor argument; // A null cursor if there is none.
    CXCursor split[SPLIT_PART_COUNT];
} Match;

typedef struct {
    SourceProgram *program;
    Context *context;
    ARRAY(Declaration) declarations; // Of every unit, at every depth.
    ARRAY(Match) matches;
} NameSearch;

// ---- Names ----

static bool is_function(CXCursor cursor) { return cursor.kind == CXCursor_FunctionDecl; }

static bool is_same_unit(CXCursor first, CXCursor second) {
    return clang_Cursor_getTranslationUnit(first) == clang_Cursor_getTranslationUnit(second);
}

// Prefers a function in the same unit as `near`. Gives a null cursor if no function has the name.
static CXCursor find_function(const NameSearch *search, const char *name, CXCursor near) {
    CXCursor found = clang_getNullCursor();
    FOR_EACH (const Declaration, declaration, search->declarations) {
        if (!is_function(declaration->cursor) || strcmp(declaration->name, name) != 0)
            continue;
        if (is_same_unit(declaration->cursor, near))
            return declaration->cursor;
        if (clang_Cursor_isNull(found) ||
            clang_getCursorLinkage(declaration->cursor) == CXLinkage_External)
            found = declaration->cursor;
    }
    return found;
}

_Noreturn static void fail_no_function(const NameSearch *search, const Directive *directive,
                                       const char *name) {
    Context *context = search->context;
    StringList names = {0};
    FOR_EACH (const Declaration, declaration, search->declarations)
        if (is_function(declaration->cursor))
            PUSH(context, names, declaration->name);
    fail(context, directive->location, "%s: no function is named '%s'%s", directive->spelling, name,
         did_you_mean(context, name, names));
}

static void match_split(NameSearch *search, const Directive *directive, CXCursor subject,
                        CXCursor near) {
    Match match = {.directive = *directive, .subject = subject, .argument = clang_getNullCursor()};
    for (int i = 0; i < SPLIT_PART_COUNT; i++) {
        const char *name =
            format(search->context, "%s%s", directive->argument, part_suffixes(directive->kind)[i]);
        match.split[i] = find_function(search, name, near);
        if (clang_Cursor_isNull(match.split[i]))
            fail_no_function(search, directive, name);
    }
    PUSH(search->context, search->matches, match);
}

static void match_subject(NameSearch *search, const Directive *directive, CXCursor subject) {
    if (part_suffixes(directive->kind)) {
        match_split(search, directive, subject, subject);
        return;
    }
    Match match = {.directive = *directive, .subject = subject, .argument = clang_getNullCursor()};
    if (directive->kind != DIRECTIVE_CONST)
        match.argument = find_function(search, directive->argument, subject);
    if (clang_Cursor_isNull(match.argument) &&
        (is_rule(directive) || directive->kind == DIRECTIVE_IMPLICIT))
        fail_no_function(search, directive, directive->argument);
    PUSH(search->context, search->matches, match);
}

static void match_member(NameSearch *search, const Directive *directive, CXType record,
                         const char *name) {
    CursorList fields = cursor_fields(search->context, record);
    FOR_EACH (const CXCursor, field, fields) {
        CXType type = cursor_type(*field);
        if (cursor_is_named(*field, name))
            match_subject(search, directive, *field);
        else if (clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type)))
            match_member(search, directive, type, name);
    }
}

static bool names_type(CXCursor cursor) {
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
           cursor.kind == CXCursor_TypedefDecl;
}

static void match_option(NameSearch *search, const Directive *option) {
    const char *dot = strchr(option->subject, '.');
    const char *name = text_before(search->context, option->subject, ".");
    int count = search->matches.count;
    FOR_EACH (const Declaration, declaration, search->declarations) {
        CXCursor cursor = declaration->cursor;
        bool is_global = has_static_storage(cursor);
        if (strcmp(declaration->name, name) != 0)
            continue;
        if (dot && names_type(cursor))
            match_member(search, option, cursor_type(cursor), dot + 1);
        else if (!dot && (is_function(cursor) || (is_global && option->kind == DIRECTIVE_CONST)))
            match_subject(search, option, cursor);
    }
    if (search->matches.count > count)
        return;
    if (option->kind != DIRECTIVE_CONST)
        fail_no_function(search, option, name);
    fail(search->context, option->location, "%s: no function, global or type.member has this name",
         option->spelling);
}

static void match_annotation(NameSearch *search, const Annotation *annotation,
                             CXCursor declaration) {
    const Directive *directive = &annotation->directive;
    if (!annotation->is_on_argument) {
        match_subject(search, directive, declaration);
        return;
    }
    CXCursor subject = find_function(search, directive->subject, declaration);
    if (clang_Cursor_isNull(subject))
        fail_no_function(search, directive, directive->subject);
    if (part_suffixes(directive->kind))
        match_split(search, directive, subject, declaration);
    else
        PUSH(search->context, search->matches,
             ((Match){.directive = *directive, .subject = subject, .argument = declaration}));
}

static void match_all(NameSearch *search, DirectiveList options) {
    FOR_EACH (Unit *const, unit, search->program->units) {
        CursorList cursors =
            cursor_declarations(search->context, clang_getTranslationUnitCursor((*unit)->tree));
        FOR_EACH (const CXCursor, cursor, cursors)
            PUSH(search->context, search->declarations,
                 ((Declaration){cursor_name(search->context, *cursor), *cursor}));
    }
    FOR_EACH (const Directive, option, options)
        if (!is_about_parameter(option))
            match_option(search, option);
    FOR_EACH (const Declaration, declaration, search->declarations) {
        AnnotationList annotations = read_annotations(&search->program->files, declaration->cursor);
        FOR_EACH (const Annotation, annotation, annotations)
            if (!is_about_parameter(&annotation->directive))
                match_annotation(search, annotation, declaration->cursor);
    }
}

// ---- Entering the module ----

Function *enter_function(SourceProgram *program, CXCursor declaration) {
    Symbol *symbol = program_symbol(program, declaration);
    bool is_new = !symbol->function;
    Function *function = symbol_function(program, symbol);
    if (is_new && !symbol_is_defined(symbol))
        lower_library_function(program, function);
    return function;
}

static BoundDirective bind(SourceProgram *program, const Match *match) {
    BoundDirective binding = {.directive = match->directive};
    if (is_function(match->subject))
        binding.function = enter_function(program, match->subject);
    else if (match->subject.kind == CXCursor_FieldDecl)
        binding.member = read_field(&program->types, match->subject);
    else
        binding.global = lower_global(program, program_symbol(program, match->subject));
    if (!clang_Cursor_isNull(match->argument))
        binding.argument = enter_function(program, match->argument);
    if (part_suffixes(match->directive.kind)) {
        binding.split.forward = enter_function(program, match->split[0]);
        binding.split.reverse = enter_function(program, match->split[1]);
        binding.split.release = enter_function(program, match->split[2]);
    }
    return binding;
}

static bool may_have_directives(const SourceProgram *program, DirectiveList options) {
    FOR_EACH (Unit *const, unit, program->units)
        if (options.count || unit_has_annotations(*unit))
            return true;
    return false;
}

void bind_directives(SourceProgram *program, Directives *directives) {
    NameSearch search = {.program = program, .context = program->context};
    if (may_have_directives(program, directives->options))
        match_all(&search, directives->options);
    FOR_EACH (const Match, match, search.matches)
        if (is_function(match->subject))
            program_symbol(program, match->subject)->is_overridden = true;
    FOR_EACH (const Match, match, search.matches)
        PUSH(program->context, directives->bindings, bind(program, match));
}
