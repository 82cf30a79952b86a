// sites.c: describes each call to one of Enzyme's entries, and refuses what would not link.
#include "frontend/clang/binding.h"
#include "frontend/enzyme/reading.h"
#include "support/spelling.h"

#include <string.h>

typedef struct {
    SourceProgram *program;
    Context *context;
    EnzymeUses *uses;
    CursorMap understood; // The references to entries and markers that sites account for.
} Finder;

static EnzymeSite *site_of(Finder *finder, CXCursor call);

static Location place_of(const Finder *finder, CXCursor cursor) {
    return cursor_location(&finder->program->files, cursor);
}

// ---- Arguments ----

// Null unless the expression names a function, or is a call that makes one.
static Function *function_given(Finder *finder, CXCursor origin) {
    if (!clang_Cursor_isNull(entry_reference(finder->context, origin)))
        return site_of(finder, origin)->product;
    CXCursor declaration = cursor_declaration_named(origin, CXCursor_FunctionDecl);
    return clang_Cursor_isNull(declaration) ? NULL : enter_function(finder->program, declaration);
}

static FunctionList functions_given(Finder *finder, CXCursor argument) {
    CursorList origins = possible_origins(finder->context, argument);
    FunctionList functions = {0};
    FOR_EACH (const CXCursor, origin, origins) {
        Function *function = function_given(finder, *origin);
        if (!function)
            return (FunctionList){0};
        if (!function_list_contains(functions, function))
            PUSH(finder->context, functions, function);
    }
    return functions;
}

// Markers are declared as global ints, with no value or with zero.
static bool is_declared_like_marker(CXCursor variable) {
    CXCursor initializer = clang_Cursor_getVarDeclInitializer(variable);
    int64_t value = 0;
    return cursor_type(variable).kind == CXType_Int && has_static_storage(variable) &&
           (clang_Cursor_isNull(initializer) || (cursor_integer(initializer, &value) && !value));
}

// A misspelled marker would be taken for a number, and would shift the arguments after it.
static void refuse_false_marker(const Finder *finder, CXCursor argument) {
    Context *context = finder->context;
    CXCursor bare = bare_expression(context, argument);
    CXCursor declaration = clang_getCursorReferenced(bare);
    const char *name = bare.kind == CXCursor_DeclRefExpr ? cursor_name(context, declaration) : "";
    if (!has_prefix(name, "enzyme_"))
        return;
    StringList known = {0};
    for (Marker marker = MARKER_NONE + 1; marker < MARKER_COUNT; marker++)
        PUSH(context, known, marker_names[marker]);
    if (declaration.kind == CXCursor_EnumConstantDecl && string_list_contains(&known, name))
        fail(context, place_of(finder, argument),
             "the marker '%s' must be a variable; declare it as 'extern int'", name);
    if (is_declared_like_marker(declaration))
        fail(context, place_of(finder, argument), "unknown marker '%s'%s", name,
             did_you_mean(context, name, known));
}

static bool leads_to_numbers(const Type *type) {
    return is_pointer(type) ? leads_to_numbers(type->element)
                            : !type->name && (is_integer(type) || is_float(type));
}

// The site's prototype stands ahead of the caller, where that one's own types have no names.
static const Type *passed_type(const Finder *finder, CXCursor expression) {
    TypeTable *types = finder->program->module->types;
    CXType given = cursor_type(expression);
    if (!is_supported_type(given))
        fail(finder->context, place_of(finder, expression), "the type '%s' is not supported",
             type_spelling(finder->context, given));
    const Type *type = read_decayed_type(&finder->program->types, given);
    if (!is_pointer(type))
        return type->plain;
    if (!is_data_pointer(type) || leads_to_numbers(type))
        return type_pointer(types, type->element);
    unsigned qualifiers = 0;
    for (const Type *inner = type; inner == type || inner->kind == TYPE_ARRAY;)
        qualifiers |= (inner = inner->element)->qualifiers & ~(unsigned)QUALIFIER_RESTRICT;
    return type_pointer(types, type_qualified(types, type_basic(types, TYPE_VOID), qualifiers));
}

static SiteArgument describe_argument(Finder *finder, CXCursor expression, TypeList *parameters) {
    Context *context = finder->context;
    SiteArgument argument = {.location = place_of(finder, expression),
                             .marker = marker_passed(context, expression)};
    if (argument.marker) {
        cursor_map_set(context, &finder->understood, variable_reference(context, expression),
                       finder);
        return argument;
    }
    refuse_false_marker(finder, expression);
    argument.position = parameters->count;
    PUSH(context, *parameters, passed_type(finder, expression));
    if (is_integer(LAST(*parameters)))
        argument.is_integer = known_integer(context, expression, &argument.integer);
    if (is_pointer(LAST(*parameters))) {
        argument.string = known_string(context, expression);
        argument.functions = functions_given(finder, expression);
    }
    return argument;
}

// ---- Sites ----

static bool is_same_type(const Type *a, const Type *b) {
    if (!a || !b || a->plain != b->plain || a->qualifiers != b->qualifiers)
        return a == b;
    for (int i = 0; i < a->parameters.count; i++)
        if (!is_same_type(a->parameters.items[i], b->parameters.items[i]))
            return false;
    return is_same_type(a->element, b->element);
}

static bool is_same_argument(const SiteArgument *a, const SiteArgument *b) {
    FOR_EACH (Function *const, function, a->functions)
        if (!function_list_contains(b->functions, *function))
            return false;
    return a->marker == b->marker && a->functions.count == b->functions.count &&
           a->is_integer == b->is_integer && a->integer == b->integer &&
           (a->string && b->string ? strcmp(a->string, b->string) == 0 : a->string == b->string);
}

// A fixed point's site also rests on how its call spells the state.
static bool is_same_site(const EnzymeSite *a, const EnzymeSite *b) {
    if (a->entry == ENTRY_FIXED_POINT &&
        (a->location.file != b->location.file || a->location.line != b->location.line ||
         a->location.column != b->location.column))
        return false;
    if (a->entry != b->entry || a->arguments.count != b->arguments.count ||
        !is_same_type(a->declared, b->declared))
        return false;
    for (int i = 0; i < a->arguments.count; i++)
        if (!is_same_argument(&a->arguments.items[i], &b->arguments.items[i]))
            return false;
    return true;
}

static void require_target(Context *context, const EnzymeSite *site) {
    const char *name = entry_names[site->entry];
    if (!site->arguments.count)
        fail(context, site->location, "too few arguments: %s takes a function first", name);
    const SiteArgument *first = site->arguments.items;
    if (first->functions.count)
        return;
    report(context, SEVERITY_ERROR, first->location,
           "the first argument of %s is not a known function", name);
    report(context, SEVERITY_NOTE, (Location){0},
           "name the function in the call, or choose among several with 'c ? f : g'");
    context_unwind(context);
}

static Function *add_placeholder(Module *module, const EnzymeSite *site, const char *name,
                                 const Type *signature) {
    Function *function = module_add_function(module, name, LINKAGE_INTERNAL, signature);
    function->origin = ORIGIN_REWRITTEN; // Until it is finished.
    function->location = site->location;
    return function;
}

// Until the function has a body, its plain signature says that it may write through any pointer.
static EnzymeSite *add_site(Finder *finder, EnzymeSite description) {
    Context *context = finder->context;
    Module *module = finder->program->module;
    EnzymeSite *site = NEW(context, EnzymeSite);
    *site = description;
    const Function *target =
        has_target(site->entry) ? site->arguments.items->functions.items[0] : NULL;
    const char *name = format(context, "%s_%s", target ? target->name : "expanded",
                              entry_names[site->entry] + strlen(ENZYME_PREFIX));
    site->function = add_placeholder(module, site, name, site->declared->plain);
    if (target && makes_function(site->entry) && site->arguments.items->functions.count == 1)
        site->product = add_placeholder(module, site, format(context, "%s_truncated", target->name),
                                        target->signature);
    PUSH(context, finder->uses->sites, site);
    return site;
}

static const Type *result_type(const Finder *finder, CXCursor call) {
    const Type *type = read_type(&finder->program->types, cursor_type(call));
    return is_pointer(type) ? type : type->plain;
}

static EnzymeSite *site_of(Finder *finder, CXCursor call) {
    Context *context = finder->context;
    EnzymeSite *known = cursor_map_find(&finder->program->sites, call);
    if (known)
        return known;
    CXCursor callee = entry_reference(context, call);
    cursor_map_set(context, &finder->understood, callee, finder);
    EnzymeSite site = {.entry = entry_declared(context, clang_getCursorReferenced(callee)),
                       .location = place_of(finder, call)};
    CursorList operands = cursor_operands(context, call);
    TypeList parameters = {0};
    for (int i = 1; i < operands.count; i++)
        PUSH(context, site.arguments, describe_argument(finder, operands.items[i], &parameters));
    site.declared =
        type_function(finder->program->module->types, result_type(finder, call), parameters, false);
    if (has_target(site.entry))
        require_target(context, &site);
    FOR_EACH (EnzymeSite *const, other, finder->uses->sites)
        if (is_same_site(*other, &site))
            known = *other;
    known = known ? known : add_site(finder, site);
    cursor_map_set(context, &finder->program->sites, call, known);
    return known;
}

// ---- Other uses ----

// TRACE_FUNCTION_COUNT if it is none of them.
static int trace_function_named(const char *name) {
    int slot = 0;
    while (slot < TRACE_FUNCTION_COUNT && !strstr(name, trace_function_names[slot]))
        slot++;
    return slot;
}

static bool would_link(const Finder *finder, CXCursor declaration) {
    return clang_getCursorLinkage(declaration) != CXLinkage_External ||
           symbol_is_defined(program_symbol(finder->program, declaration));
}

// A marker may only be passed directly, as a copy of it would be taken for a number.
static bool is_global_marker(Context *context, CXCursor declaration) {
    return marker_declared(context, declaration) && has_static_storage(declaration);
}

// `(void)enzyme_dup` only quiets a compiler.
static void excuse_discarded_markers(Finder *finder, CXCursor declaration) {
    Context *context = finder->context;
    CursorList casts = cursor_descendants(context, declaration, CXCursor_CStyleCastExpr);
    FOR_EACH (const CXCursor, cast, casts) {
        if (cursor_type(*cast).kind != CXType_Void || !marker_passed(context, *cast))
            continue;
        CXCursor reference = variable_reference(context, *cast);
        if (would_link(finder, clang_getCursorReferenced(reference)))
            cursor_map_set(context, &finder->understood, reference, finder);
    }
}

static void check_reference(const Finder *finder, CXCursor reference) {
    Context *context = finder->context;
    CXCursor declaration = clang_getCursorReferenced(reference);
    const char *name = cursor_name(context, declaration);
    if (!strstr(name, "enzyme_") || cursor_map_find(&finder->understood, reference))
        return;
    Location location = place_of(finder, reference);
    if (is_global_marker(context, declaration))
        fail(context, location, "the marker '%s' can only be an argument of an __enzyme_ call",
             name);
    if (would_link(finder, declaration))
        return;
    if (entry_declared(context, declaration) != ENTRY_COUNT)
        fail(context, location, "'%s' can only be called by name, within a function", name);
    if (!strstr(name, ENZYME_PREFIX) || trace_function_named(name) < TRACE_FUNCTION_COUNT)
        return;
    StringList known = {0};
    for (Entry entry = 0; entry < ENTRY_COUNT; entry++)
        PUSH(context, known, entry_names[entry]);
    fail(context, location, "'%s' is not supported%s", name, did_you_mean(context, name, known));
}

static void refuse_calls_within(const Finder *finder, CXCursor declaration) {
    CursorList calls = entry_calls(finder->context, declaration);
    if (calls.count)
        fail(finder->context, place_of(finder, calls.items[0]),
             "cannot expand a call in a system header; have the header found through -I");
}

static void read_declaration(Finder *finder, CXCursor declaration) {
    Context *context = finder->context;
    if (cursor_is_in_system_header(declaration)) {
        refuse_calls_within(finder, declaration);
        return;
    }
    if (declaration.kind == CXCursor_FunctionDecl) {
        int slot = trace_function_named(cursor_name(context, declaration));
        if (slot < TRACE_FUNCTION_COUNT)
            finder->uses->trace_functions[slot] = enter_function(finder->program, declaration);
        CursorList calls = entry_calls(context, declaration);
        FOR_EACH (const CXCursor, call, calls)
            site_of(finder, *call);
    }
    excuse_discarded_markers(finder, declaration);
    CursorList references = cursor_descendants(context, declaration, CXCursor_DeclRefExpr);
    FOR_EACH (const CXCursor, reference, references)
        check_reference(finder, *reference);
}

void find_enzyme_sites(SourceProgram *program, EnzymeUses *uses) {
    Finder finder = {.program = program, .context = program->context, .uses = uses};
    FOR_EACH (Unit *const, unit, program->units)
        FOR_EACH (const CXCursor, cursor, (*unit)->declarations)
            if (cursor->kind == CXCursor_FunctionDecl || cursor->kind == CXCursor_VarDecl)
                read_declaration(&finder, *cursor);
}
