// registrations.c: reads what Enzyme's globals and attributes say about functions and data.
#include "frontend/clang/binding.h"
#include "frontend/enzyme/reading.h"
#include "frontend/lower/lowering.h"

#include <stdlib.h>
#include <string.h>

// A global or an attribute, as it is being read.
typedef struct {
    SourceProgram *program;
    Context *context;
    Directives *directives;
    Location location;
    const char *name, *form; // The second says what the initialiser has to be.
    CursorList items;
    int next;
} Registrar;

// ---- Items ----

_Noreturn static void fail_form(const Registrar *reader) {
    fail(reader->context, reader->location, "'%s' must be initialised with %s", reader->name,
         reader->form);
}

static CXCursor take_item(Registrar *reader) {
    if (reader->next == reader->items.count)
        fail_form(reader);
    return reader->items.items[reader->next++];
}

static CXCursor take_declaration(Registrar *reader, enum CXCursorKind kind) {
    CXCursor bare = bare_expression(reader->context, take_item(reader));
    CXCursor declaration = cursor_declaration_named(bare, kind);
    if (clang_Cursor_isNull(declaration))
        fail_form(reader);
    return declaration;
}

static Function *take_function(Registrar *reader) {
    return enter_function(reader->program, take_declaration(reader, CXCursor_FunctionDecl));
}

static const char *take_text(Registrar *reader) {
    const char *text = known_string(reader->context, take_item(reader));
    if (!text)
        fail_form(reader);
    return text;
}

// The position of one of the function's parameters.
static int check_position(const Registrar *reader, const Function *function, int64_t position) {
    if (position < 0 || position >= function->signature->parameters.count)
        fail(reader->context, reader->location, "'%s': '%s' has no parameter %lld", reader->name,
             function->name, (long long)position);
    return (int)position;
}

// ---- Directives ----

static Function *enter_subject(const Registrar *reader, CXCursor declaration) {
    program_symbol(reader->program, declaration)->is_overridden = true;
    return enter_function(reader->program, declaration);
}

static void add_directive(const Registrar *reader, DirectiveKind kind, CXCursor subject,
                          const char *model) {
    BoundDirective binding = {.directive = {.kind = kind,
                                            .subject = cursor_name(reader->context, subject),
                                            .argument = model,
                                            .spelling = reader->name,
                                            .location = reader->location}};
    if (subject.kind == CXCursor_FunctionDecl)
        binding.function = enter_subject(reader, subject);
    else
        binding.global = lower_global(reader->program, program_symbol(reader->program, subject));
    PUSH(reader->context, reader->directives->bindings, binding);
}

static void read_inactive_function(Registrar *reader) {
    add_directive(reader, DIRECTIVE_CONST, take_declaration(reader, CXCursor_FunctionDecl), NULL);
}

static void read_inactive_global(Registrar *reader) {
    add_directive(reader, DIRECTIVE_CONST, take_declaration(reader, CXCursor_VarDecl), NULL);
}

static void read_likeness(Registrar *reader) {
    CXCursor function = take_declaration(reader, CXCursor_FunctionDecl);
    add_directive(reader, DIRECTIVE_LIKE, function, take_text(reader));
}

// adc sees what a function with a body frees, and takes any other to free nothing.
static void read_no_free(Registrar *reader) { take_declaration(reader, CXCursor_FunctionDecl); }

// ---- Rules and allocators ----

static Registration *add_registration(Registrar *reader, RegistrationKind kind, int part_count) {
    EnzymeUses *uses = reader->directives->enzyme;
    Registration registration = {.kind = kind, .location = reader->location};
    registration.function = enter_subject(reader, take_declaration(reader, CXCursor_FunctionDecl));
    for (int i = 0; i < part_count; i++)
        registration.parts[i] = take_function(reader);
    PUSH(reader->context, uses->registrations, registration);
    return &LAST(uses->registrations);
}

static void read_gradient(Registrar *reader) {
    static const char prefix[] = "byref_";
    Registration *gradient = add_registration(reader, REGISTERS_GRADIENT, 2);
    while (reader->next < reader->items.count) {
        const char *text = take_text(reader);
        char *end = NULL;
        long position = has_prefix(text, prefix) ? strtol(text + strlen(prefix), &end, 10) : 0;
        if (!end || *end || end == text + strlen(prefix))
            fail_form(reader);
        PUSH(reader->context, gradient->by_reference,
             check_position(reader, gradient->function, position));
    }
}

static void read_derivative(Registrar *reader) {
    add_registration(reader, REGISTERS_DERIVATIVE, 1);
}

static void read_split_derivative(Registrar *reader) {
    add_registration(reader, REGISTERS_SPLIT_DERIVATIVE, 2);
}

static void read_allocator(Registrar *reader) {
    Registration *allocator = add_registration(reader, REGISTERS_ALLOCATOR, 0);
    int64_t size = 0;
    if (!known_integer(reader->context, bare_expression(reader->context, take_item(reader)), &size))
        fail_form(reader);
    allocator->size_parameter = check_position(reader, allocator->function, size);
    const char *list = take_text(reader), *block = strstr(list, "-1");
    allocator->parts[0] = enter_subject(reader, take_declaration(reader, CXCursor_FunctionDecl));
    if (!block)
        fail_form(reader);
    int position = 0;
    for (const char *at = list; at < block; at++)
        position += *at == ',';
    allocator->block_parameter = check_position(reader, allocator->parts[0], position);
}

// ---- Globals ----

typedef struct {
    const char *name, *form;
    void (*read)(Registrar *reader);
} GlobalForm;

static const GlobalForm global_forms[] = {
    {"__enzyme_register_gradient", "{f, aug, rev}, and then any \"byref_N\"", read_gradient},
    {"__enzyme_register_derivative", "{f, fwd}", read_derivative},
    {"__enzyme_register_splitderivative", "{f, aug, fwd}", read_split_derivative},
    {"__enzyme_inactivefn", "a function", read_inactive_function},
    {"__enzyme_inactive_global", "the address of a global", read_inactive_global},
    {"__enzyme_nofree", "a function", read_no_free},
    {"__enzyme_function_like", "{f, \"name\"}", read_likeness},
    {"__enzyme_allocation_like", "{alloc, (void *)k, \"i,-1\", dealloc}", read_allocator},
};

bool is_registration(Context *context, CXCursor declaration) {
    return has_static_storage(declaration) && has_initializer(declaration) &&
           strstr(cursor_name(context, declaration), ENZYME_PREFIX);
}

static const GlobalForm *form_named(const char *name) {
    for (int i = 0; i < COUNT_OF(global_forms); i++)
        if (strstr(name, global_forms[i].name))
            return &global_forms[i];
    return NULL;
}

// A registration with no initialiser is refused, as a value that is assigned at run time would come
// too late.
static bool is_empty_registration(Context *context, CXCursor declaration) {
    return declaration.kind == CXCursor_VarDecl &&
           !clang_Cursor_hasVarDeclExternalStorage(declaration) &&
           form_named(cursor_name(context, declaration)) &&
           !is_registration(context, clang_getCursorDefinition(declaration));
}

static void add_items(Registrar *reader, CXCursor initializer) {
    if (initializer.kind != CXCursor_InitListExpr) {
        PUSH(reader->context, reader->items, initializer);
        return;
    }
    CursorList items = cursor_operands(reader->context, initializer);
    FOR_EACH (const CXCursor, item, items)
        add_items(reader, *item);
}

// The items may be those of several registrations, one after another.
static void read_global(Registrar *reader, CXCursor global) {
    reader->name = cursor_name(reader->context, global);
    const GlobalForm *form = form_named(reader->name);
    if (!form)
        fail(reader->context, reader->location, "'%s' is not supported", reader->name);
    reader->form = form->form;
    if (!is_registration(reader->context, global))
        fail_form(reader);
    add_items(reader, clang_Cursor_getVarDeclInitializer(global));
    do
        form->read(reader);
    while (reader->next < reader->items.count);
}

// ---- Attributes ----

// Clang drops an attribute that it does not know. This one has both syntaxes and an optional text,
// and no file spells it with these underscores through a flag.
#define STAND_IN "__deprecated__"
#define SPELLINGS(name, parameters, meaning)                                                       \
    "-D" name parameters "=" meaning, "-D__" name "__" parameters "=" meaning
#define UNSUPPORTED(name) SPELLINGS(name, "(...)", STAND_IN "(\"" name "\")")

static const char *const attribute_flags[] = {
    SPELLINGS("enzyme_inactive", "", STAND_IN),
    SPELLINGS("enzyme_inactive_noblock", "", STAND_IN),
    SPELLINGS("enzyme_function_like", "", STAND_IN),
    UNSUPPORTED("enzyme_shadow"),
};

SourceInputList with_attribute_flags(Context *context, SourceInputList inputs) {
    SourceInputList extended = {0};
    FOR_EACH (const SourceInput, input, inputs) {
        SourceInput copy = *input;
        copy.flags = (StringList){0};
        for (int i = 0; i < COUNT_OF(attribute_flags); i++)
            PUSH(context, copy.flags, attribute_flags[i]);
        FOR_EACH (const char *const, flag, input->flags)
            PUSH(context, copy.flags, *flag);
        PUSH(context, extended, copy);
    }
    return extended;
}

static bool is_stand_in(Context *context, CXCursor attribute) {
    return clang_isAttribute(attribute.kind) && !cursor_is_spelled_in_file(attribute) &&
           strcmp(cursor_first_token(context, attribute), STAND_IN) == 0;
}

static const char *stand_in_text(Context *context, CXCursor declaration) {
    CXString text;
    clang_getCursorPlatformAvailability(declaration, NULL, &text, NULL, NULL, NULL, 0);
    return take_string(context, text);
}

static void read_attribute(Registrar *reader, CXCursor declaration, CXCursor attribute) {
    Context *context = reader->context;
    bool is_annotation =
        attribute.kind == CXCursor_AnnotateAttr && cursor_is_named(attribute, "enzyme_inactive");
    if (!is_annotation && !is_stand_in(context, attribute))
        return;
    const char *model = is_annotation ? "" : stand_in_text(context, declaration);
    if (has_prefix(model, "enzyme_"))
        fail(context, reader->location, "the attribute '%s' is not supported", model);
    reader->name = *model ? "enzyme_function_like" : "enzyme_inactive";
    if (declaration.kind != CXCursor_FunctionDecl && (*model || !has_static_storage(declaration)))
        fail(context, reader->location, "%s applies only to a function%s", reader->name,
             *model ? "" : " or a global");
    add_directive(reader, *model ? DIRECTIVE_LIKE : DIRECTIVE_CONST, declaration, model);
}

static void read_declaration(SourceProgram *program, Directives *directives, CXCursor declaration) {
    Context *context = program->context;
    bool registers =
        is_registration(context, declaration) || is_empty_registration(context, declaration);
    if (!registers && !clang_Cursor_hasAttrs(declaration))
        return;
    Registrar reader = {.program = program,
                        .context = context,
                        .directives = directives,
                        .location = cursor_location(&program->files, declaration)};
    if (registers)
        read_global(&reader, declaration);
    CursorList children = cursor_children(context, declaration);
    FOR_EACH (const CXCursor, child, children)
        read_attribute(&reader, declaration, *child);
}

void find_registrations(SourceProgram *program, Directives *directives) {
    FOR_EACH (Unit *const, unit, program->units) {
        CursorList declarations =
            cursor_declarations(program->context, clang_getTranslationUnitCursor((*unit)->tree));
        FOR_EACH (const CXCursor, declaration, declarations)
            read_declaration(program, directives, *declaration);
    }
}
