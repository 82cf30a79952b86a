// sizes.c: has Clang read the sizes and types of parameters, as functions that are added to the
// file.
//
// Each has the parameters of the user's function and stands at the end of its file, so it sees the
// file's macros, enumerators, types and functions. It is then lowered like any other.
#include "frontend/clang/binding.h"

#include "frontend/device/device.h"
#include "frontend/libraries/vectors.h"

#include <ctype.h>
#include <string.h>

// ---- Finding the notes ----

// A null cursor if there is none.
static CXCursor parameter_named(Context *context, CXCursor function, const char *name) {
    CursorList parameters = cursor_arguments(context, function);
    FOR_EACH (const CXCursor, parameter, parameters)
        if (cursor_is_named(*parameter, name))
            return *parameter;
    return clang_getNullCursor();
}

// What stands between the first brackets of an array parameter, or null.
static const char *declared_bound(Context *context, CXCursor parameter) {
    static const char *const keywords[] = {"const ", "volatile ", "restrict ", "__restrict ",
                                           "static "};
    CXType type = cursor_type(parameter);
    if (type.kind != CXType_ConstantArray && type.kind != CXType_VariableArray)
        return NULL;
    const char *start = strchr(type_spelling(context, type), '[') + 1;
    for (int i = 0; i < COUNT_OF(keywords); i++)
        start += has_prefix(start, keywords[i]) ? strlen(keywords[i]) : 0;
    return format(context, "%.*s", (int)(find_outer(start, "") - start), start);
}

static bool has_one(DirectiveList directives, DirectiveKind kind, const char *route) {
    FOR_EACH (const Directive, directive, directives)
        if (directive->kind == kind && strcmp(directive->route, route) == 0)
            return true;
    return false;
}

static bool may_be_entry(Context *context, CXCursor function, const StringList *entries) {
    return entries->count ? string_list_contains(entries, cursor_name(context, function))
                          : clang_getCursorLinkage(function) == CXLinkage_External;
}

static DirectiveList directives_for(FileTable *files, CXCursor function, DirectiveList options) {
    Context *context = files->context;
    DirectiveList found = {0};
    FOR_EACH (const Directive, option, options)
        if (is_about_parameter(option) &&
            !clang_Cursor_isNull(parameter_named(context, function, option->subject)))
            PUSH(context, found, *option);
    AnnotationList annotations = read_annotations(files, function);
    FOR_EACH (const Annotation, annotation, annotations) {
        const Directive *said = &annotation->directive;
        if (!is_about_parameter(said))
            continue;
        if (clang_Cursor_isNull(parameter_named(context, function, said->subject)))
            fail(context, said->location, "%s: the definition of '%s' has no parameter '%s'",
                 said->spelling, cursor_name(context, function), said->subject);
        if (said->kind == DIRECTIVE_SCRATCH || !has_one(found, said->kind, said->route))
            PUSH(context, found, *said);
    }
    return found;
}

static void add_vector_notes(Context *context, ParameterNoteList *notes, CXCursor function,
                             CXCursor parameter, DirectiveList directives) {
    CXCursor record = clang_getTypeDeclaration(clang_getPointeeType(cursor_type(parameter)));
    const LibraryVector *vector = library_vector(cursor_name(context, record));
    const char *name = cursor_name(context, parameter);
    if (!vector || !*name)
        return;
    Directive type = {.kind = DIRECTIVE_TYPE, .spelling = "a library's vector"}, size = type;
    size.kind = DIRECTIVE_SIZE;
    parse_type(context, &type,
               format(context, "%s%s=%s", name, vector->content, vector->content_type));
    parse_size(context, &size,
               format(context, "%s%s[%s%s]", name, vector->data, name, vector->length));
    if (has_one(directives, DIRECTIVE_TYPE, type.route))
        return;
    PUSH(context, *notes,
         ((ParameterNote){type, function, .is_bound = true, .header = vector->header}));
    if (!has_one(directives, DIRECTIVE_SIZE, size.route))
        PUSH(context, *notes, ((ParameterNote){size, function, .is_bound = true}));
}

// A parameter that is given no size has its declared bound for one.
static void add_notes(Context *context, ParameterNoteList *notes, CXCursor function,
                      DirectiveList directives) {
    FOR_EACH (const Directive, directive, directives)
        PUSH(context, *notes, ((ParameterNote){.directive = *directive, .function = function}));
    CursorList parameters = cursor_arguments(context, function);
    FOR_EACH (const CXCursor, parameter, parameters) {
        const char *name = cursor_name(context, *parameter);
        Directive size = {.kind = DIRECTIVE_SIZE,
                          .subject = name,
                          .route = name,
                          .argument = declared_bound(context, *parameter),
                          .spelling = "a declared bound"};
        if (*name && size.argument && !has_one(directives, DIRECTIVE_SIZE, name))
            PUSH(context, *notes,
                 ((ParameterNote){.directive = size, .function = function, .is_bound = true}));
        add_vector_notes(context, notes, function, *parameter, directives);
    }
}

static bool is_implicit_rule(const Directive *directive) {
    return directive->kind == DIRECTIVE_IMPLICIT;
}

// Those of the options, and those of the unit's annotations.
static DirectiveList find_rules(FileTable *files, const Unit *unit, DirectiveList options,
                                bool (*is_wanted)(const Directive *)) {
    DirectiveList rules = {0};
    FOR_EACH (const Directive, option, options)
        if (is_wanted(option))
            PUSH(files->context, rules, *option);
    if (!unit_has_annotations(unit))
        return rules;
    FOR_EACH (const CXCursor, function, unit->declarations) {
        AnnotationList annotations = function->kind == CXCursor_FunctionDecl
                                         ? read_annotations(files, *function)
                                         : (AnnotationList){0};
        FOR_EACH (const Annotation, annotation, annotations)
            if (is_wanted(&annotation->directive))
                PUSH(files->context, rules, annotation->directive);
    }
    return rules;
}

// A residual is differentiated on its own, as an entry is.
static bool is_residual(DirectiveList rules, CXCursor function) {
    FOR_EACH (const Directive, rule, rules)
        if (cursor_is_named(function, rule->argument))
            return true;
    return false;
}

// A solver may have no definition, so any declaration of it or of its residual that names the root
// may give the length.
static void add_root_notes(Context *context, ParameterNoteList *notes, CXCursor function,
                           DirectiveList rules) {
    FOR_EACH (const Directive, rule, rules)
        if (rule->root &&
            (cursor_is_named(function, rule->subject) ||
             cursor_is_named(function, rule->argument)) &&
            !clang_Cursor_isNull(parameter_named(context, function, rule->root->subject)))
            PUSH(context, *notes,
                 ((ParameterNote){.directive = *rule->root, .function = function}));
}

static ParameterNoteList find_notes(FileTable *files, const Unit *unit,
                                    const Directives *directives) {
    Context *context = files->context;
    ParameterNoteList notes = {0};
    DirectiveList rules = find_rules(files, unit, directives->options, is_implicit_rule);
    FOR_EACH (const CXCursor, function, unit->declarations) {
        if (function->kind != CXCursor_FunctionDecl)
            continue;
        if (clang_isCursorDefinition(*function) &&
            (may_be_entry(context, *function, &directives->entries) ||
             is_residual(rules, *function)))
            add_notes(context, &notes, *function,
                      directives_for(files, *function, directives->options));
        add_root_notes(context, &notes, *function, rules);
    }
    return notes;
}

static bool is_about_whole_parameter(const ParameterNote *note) {
    return strcmp(note->directive.route, note->directive.subject) == 0;
}

// Sizes let adc copy the arrays of a function with a rule. That need not have a definition. One
// that may be an entry has its notes already, except for the sizes that an option overrides there.
static void add_notes_for_rules(FileTable *files, const Unit *unit, const Directives *directives,
                                ParameterNoteList *notes) {
    Context *context = files->context;
    DirectiveList rules = find_rules(files, unit, directives->options, is_rule);
    StringList names = {0};
    FOR_EACH (const Directive, rule, rules)
        PUSH(context, names, rule->subject);
    FOR_EACH (const CXCursor, function, unit->declarations) {
        if (!names.count || function->kind != CXCursor_FunctionDecl ||
            !string_list_contains(&names, cursor_name(context, *function)))
            continue;
        bool is_defined = clang_isCursorDefinition(*function);
        if (!is_defined && !clang_Cursor_isNull(clang_getCursorDefinition(*function)))
            continue;
        bool has_notes = is_defined && may_be_entry(context, *function, &directives->entries);
        ParameterNoteList own = {0};
        add_notes(context, &own, *function, directives_for(files, *function, (DirectiveList){0}));
        FOR_EACH (const ParameterNote, note, own)
            if (!has_notes || (note->directive.kind == DIRECTIVE_SIZE &&
                               has_one(directives->options, DIRECTIVE_SIZE, note->directive.route)))
                PUSH(context, *notes, *note);
    }
}

// ---- Writing the functions ----

static bool holds_variable_array(CXType type) {
    return type.kind == CXType_VariableArray ||
           (is_array_kind(type) && holds_variable_array(referent_type(type)));
}

// The IR indexes an array of variable-length rows flat, so a row counts as what it is made of.
static const char *row_factor(Context *context, CXCursor parameter) {
    const char *row = format(context, "*%s", cursor_name(context, parameter)), *element = row;
    for (CXType type = referent_type(cursor_type(parameter)); holds_variable_array(type);
         type = referent_type(type))
        element = format(context, "*%s", element);
    return element == row ? "" : format(context, " * (sizeof %s / sizeof %s)", row, element);
}

// Whether the expression goes through the path, which starts at `at`, to what it points to.
static bool follows_path(const char *expression, const char *at, const char *path) {
    if (!has_prefix(at, path) ||
        (at > expression && (isalnum((unsigned char)at[-1]) || strchr("_.", at[-1]))) ||
        (at > expression + 1 && has_prefix(at - 2, "->")))
        return false;
    at += strlen(path);
    at += strspn(at, " ");
    return *at == '[' || has_prefix(at, "->");
}

// The type that is given to the longest such path, or null.
static const Directive *type_at(ParameterNoteList notes, const ParameterNote *size,
                                const char *at) {
    const Directive *found = NULL;
    FOR_EACH (const ParameterNote, note, notes) {
        const Directive *type = &note->directive;
        if (type->kind == DIRECTIVE_TYPE && clang_equalCursors(note->function, size->function) &&
            follows_path(size->directive.argument, at, type->path) &&
            (!found || strlen(type->path) > strlen(found->path)))
            found = type;
    }
    return found;
}

// The length, with a cast of each pointer that has been given a type.
static const char *with_casts(Context *context, ParameterNoteList notes,
                              const ParameterNote *size) {
    Text text = {.context = context};
    for (const char *at = size->directive.argument; *at;) {
        const Directive *type = type_at(notes, size, at);
        if (!type) {
            text_append_bytes(&text, at++, 1);
            continue;
        }
        ParameterNote inner = *size;
        inner.directive.argument = type->path;
        text_format(&text, "((%s *)%s)", type->argument, with_casts(context, notes, &inner));
        at += strlen(type->path);
    }
    return text_string(&text);
}

static void write_type_function(Text *text, const ParameterNote *note) {
    text_format(text, "static void %s(%s *adc_pointer) { (void)sizeof *adc_pointer; }\n",
                note->length, note->directive.argument);
}

// The function also uses the length as a subscript, so that Clang rejects one that is no integer.
static void write_size_function(Text *text, ParameterNoteList notes, const ParameterNote *note) {
    Context *context = text->context;
    text_format(text, "static %s__SIZE_TYPE__ %s(",
                cursor_is_cxx(note->function) ? "__device__ " : "", note->length);
    for (int i = 0; i < clang_Cursor_getNumArguments(note->function); i++) {
        CXCursor parameter = clang_Cursor_getArgument(note->function, (unsigned)i);
        text_format(text, "%s%s", i ? ", " : "",
                    take_string(context, clang_getCursorPrettyPrinted(parameter, NULL)));
    }
    const char *length = with_casts(context, notes, note);
    text_format(text, ") { (void)sizeof \"\"[%s]; __PTRDIFF_TYPE__ adc_length = (%s); ", length,
                length);
    CXCursor subject = parameter_named(context, note->function, note->directive.subject);
    text_format(text, "return adc_length > 0 ? adc_length%s : 0; }\n",
                is_about_whole_parameter(note) ? row_factor(context, subject) : "");
}

// Returns false if Clang rejects one of the functions, whose note then has a problem.
static bool try_sizes(FileTable *files, Unit *unit, ParameterNoteList notes) {
    Text text = {.context = files->context};
    ARRAY(ParameterNote *) by_line = {0};
    FOR_EACH (ParameterNote, note, notes) {
        if (note->header && !note->problem) {
            text_format(&text, "#include <%s>\n", note->header);
            PUSH(files->context, by_line, note);
        }
        if (note->length && !note->problem) {
            if (note->directive.kind == DIRECTIVE_TYPE)
                write_type_function(&text, note);
            else
                write_size_function(&text, notes, note);
            PUSH(files->context, by_line, note);
        }
    }
    if (by_line.count == 0)
        return true;
    Rejection rejection = unit_extend(files, unit, text_string(&text));
    if (rejection.message)
        by_line.items[rejection.line < by_line.count ? rejection.line : by_line.count - 1]
            ->problem = rejection.message;
    return !rejection.message;
}

ParameterNoteList add_size_functions(FileTable *files, Unit *unit, const Directives *directives) {
    Context *context = files->context;
    ParameterNoteList notes = find_notes(files, unit, directives);
    add_notes_for_rules(files, unit, directives, &notes);
    FOR_EACH (ParameterNote, note, notes) {
        if (note->directive.kind == DIRECTIVE_SCRATCH)
            continue;
        note->length = format(context, "adc_length_%d", (int)(note - notes.items));
        CXType type =
            cursor_type(parameter_named(context, note->function, note->directive.subject));
        if (is_about_whole_parameter(note) && !is_pointer_or_array(type))
            note->problem = format(context, "'%s' is not a pointer", note->directive.subject);
    }
    while (!try_sizes(files, unit, notes))
        continue;
    return notes;
}

// ---- Binding the notes ----

// Extending a unit replaces its tree, so a function is found again by its name.
static Function *function_named(SourceProgram *program, const Unit *unit, const char *name) {
    const CXCursor *declaration = &LAST(unit->declarations);
    while (declaration->kind != CXCursor_FunctionDecl || !cursor_is_named(*declaration, name))
        declaration--;
    return symbol_function(program, program_symbol(program, *declaration));
}

static Function *size_function(SourceProgram *program, const Unit *unit, const ParameterNote *note,
                               Location location) {
    Function *size =
        note->problem ? module_add_function(program->module, note->length, LINKAGE_INTERNAL, NULL)
                      : function_named(program, unit, note->length);
    size->location = location;
    size->origin = ORIGIN_REWRITTEN;
    if (size->body) {
        FOR_EACH_NESTED_OP (op, size->body)
            op->location = location;
        return size;
    }
    Refusal *refusal = NEW(program->context, Refusal);
    refusal->location = location;
    refusal->message = format(program->context, "%s: %s", note->directive.spelling,
                              note->problem ? note->problem : size->refusal->message);
    size->refusal = refusal;
    return size;
}

static BoundDirective bind_note(SourceProgram *program, const Unit *unit,
                                const ParameterNote *note) {
    const Directive *directive = &note->directive;
    Function *function =
        function_named(program, unit, cursor_name(program->context, note->function));
    Location location = is_annotation(directive) ? directive->location : function->location;
    return (BoundDirective){.directive = *directive,
                            .function = function,
                            .argument =
                                note->length ? size_function(program, unit, note, location) : NULL};
}

void bind_parameter_notes(SourceProgram *program, Unit *unit, ParameterNoteList notes,
                          Directives *directives) {
    FOR_EACH (const ParameterNote, note, notes) {
        BoundDirective binding = bind_note(program, unit, note);
        if (!note->is_bound || (binding.argument && binding.argument->body))
            PUSH(program->context, directives->bindings, binding);
    }
    if (notes.count)
        unit_hide_extension(&program->files, unit);
}
