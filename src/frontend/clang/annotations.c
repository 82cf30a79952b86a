// annotations.c: reads what the macros of <adc/annotate.h> leave on a declaration.
#include "frontend/clang/binding.h"

#include <string.h>

typedef struct {
    const char *prefix; // Of the attribute's string.
    const char *macro;
    DirectiveKind kind;
    bool is_on_argument;
} Form;

static const Form forms[] = {
    {"adc const ", "ADC_CONST", DIRECTIVE_CONST, false},
    {"adc jvp ", "ADC_JVP_OF", DIRECTIVE_JVP, true},
    {"adc vjp ", "ADC_VJP_OF", DIRECTIVE_VJP, true},
    {"adc split ", "ADC_SPLIT_OF", DIRECTIVE_SPLIT, true},
    {"adc like ", "ADC_LIKE", DIRECTIVE_LIKE, false},
    {"adc model ", "ADC_MODEL_OF", DIRECTIVE_LIKE, true},
    {"adc residual ", "ADC_RESIDUAL_OF", DIRECTIVE_IMPLICIT, true},
    {"adc linear ", "ADC_LINEAR_SOLVER_OF", DIRECTIVE_LINEAR, true},
    {"adc size ", "ADC_SIZE", DIRECTIVE_SIZE, false},
    {"adc scratch ", "ADC_SCRATCH", DIRECTIVE_SCRATCH, false},
    {"adc as ", "ADC_AS", DIRECTIVE_TYPE, false},
};

bool unit_has_annotations(const Unit *unit) {
    FOR_EACH (const CXCursor, macro, unit->declarations)
        if (macro->kind == CXCursor_MacroDefinition && cursor_is_named(*macro, "ADC_ANNOTATE_H"))
            return true;
    return false;
}

static void check_place(Context *context, const Directive *directive, CXCursor declaration) {
    if (declaration.kind == CXCursor_FunctionDecl)
        return;
    if (directive->kind != DIRECTIVE_CONST)
        fail(context, directive->location, "%s goes in front of a function", directive->spelling);
    if (declaration.kind != CXCursor_FieldDecl && !has_static_storage(declaration))
        fail(context, directive->location,
             "%s goes in front of a function, a member, or a global or static variable",
             directive->spelling);
}

// The name that the parts of a rule share.
static const char *shared_name(Context *context, const Directive *directive) {
    const char *name = directive->argument, *const *suffixes = part_suffixes(directive->kind);
    for (int i = 0; i < SPLIT_PART_COUNT; i++)
        if (has_suffix(name, suffixes[i]))
            return format(context, "%.*s", (int)(strlen(name) - strlen(suffixes[i])), name);
    fail(context, directive->location,
         "%s goes in front of a function named NAME%s, NAME%s or NAME%s", directive->spelling,
         suffixes[0], suffixes[1], suffixes[2]);
}

static Directive read_directive(FileTable *files, const Form *form, CXCursor attribute,
                                CXCursor declaration) {
    Context *context = files->context;
    const char *own = cursor_name(context, declaration);
    const char *text = cursor_name(context, attribute) + strlen(form->prefix);
    Directive directive = {.kind = form->kind,
                           .subject = form->is_on_argument ? text : own,
                           .argument = form->is_on_argument ? own : text,
                           .spelling = form->macro,
                           .location = cursor_location(files, attribute)};
    check_place(context, &directive, declaration);
    if (form->kind == DIRECTIVE_SIZE)
        parse_size(context, &directive, text);
    else if (form->kind == DIRECTIVE_SCRATCH)
        set_path(context, &directive, text);
    else if (form->kind == DIRECTIVE_TYPE)
        parse_type(context, &directive, text);
    else if (form->kind == DIRECTIVE_IMPLICIT)
        parse_solver(context, &directive, text);
    else if (part_suffixes(form->kind))
        directive.argument = shared_name(context, &directive);
    return directive;
}

AnnotationList read_annotations(FileTable *files, CXCursor declaration) {
    Context *context = files->context;
    AnnotationList annotations = {0};
    if (!clang_Cursor_hasAttrs(declaration))
        return annotations;
    CursorList children = cursor_children(context, declaration);
    FOR_EACH (const CXCursor, child, children) {
        const char *text = child->kind == CXCursor_AnnotateAttr ? cursor_name(context, *child) : "";
        for (const Form *form = forms; form < forms + COUNT_OF(forms); form++)
            if (has_prefix(text, form->prefix))
                PUSH(context, annotations,
                     ((Annotation){read_directive(files, form, *child, declaration),
                                   form->is_on_argument}));
    }
    return annotations;
}
