// unit.c: collects the macros and #include lines that open a file of output.
#include "emit/unit.h"

#include "emit/dialect.h"

#include <stdlib.h>
#include <string.h>

CUnit *unit_new(Module *module, Dialect dialect) {
    Context *context = module->context;
    CUnit *unit = NEW(context, CUnit);
    *unit = (CUnit){.module = module,
                    .context = context,
                    .expressions = scratch_open(context),
                    .types = module->types,
                    .dialect = dialect,
                    .names = {.context = context},
                    .vector_bytes = module->vector_bytes,
                    .type_definitions = {.context = context},
                    .mask_definitions = {.context = context}};
    unit->helpers = read_helpers(context);
    unit->helper_uses = NEW_ARRAY(context, HelperUses, unit->helpers.count);
    names_reserve(&unit->names, NULL);
    if (words_of(unit)->reserved)
        names_reserve(&unit->names, words_of(unit)->reserved);
    return unit;
}

void unit_follow(CUnit *unit, const EmbeddedSource *embedded) {
    unit->embedded = embedded;
    FOR_EACH (const char *const, name, embedded->names)
        names_reserve_declared(&unit->names, *name);
    FOR_EACH (const char *const, name, embedded->macros)
        names_reserve_declared(&unit->names, *name);
    // ADC_FAIL includes these later, when nothing is hidden from them.
    if (embedded->hidden.count && !unit->module->is_freestanding) {
        unit_include(unit, "<stdio.h>");
        unit_include(unit, "<stdlib.h>");
    }
}

// OpenCL C has no headers, and needs none.
void unit_include(CUnit *unit, const char *include) {
    if (!include || is_opencl(unit) || (is_cplusplus(unit) && strcmp(include, "<stdbool.h>") == 0))
        return;
    string_list_add_once(unit->context, &unit->includes, include);
}

void unit_include_header(CUnit *unit, const Header *header) {
    unit_include(unit, header->include);
    if (unit->declaring && header->lacks_guard)
        string_list_add_once(unit->context, &unit->unguarded, header->include);
}

// Text that is taken in may have included the header already, and with it macros for its functions.
void unit_use_library(CUnit *unit, LibraryFunction function) {
    if (!unit->module->is_freestanding || unit->embedded)
        unit_include(unit, function.include);
    else
        unit_declare_function(unit, function);
}

void unit_declare_function(CUnit *unit, LibraryFunction function) {
    FOR_EACH (const LibraryFunction, known, unit->library_functions)
        if (strcmp(known->prototype, function.prototype) == 0)
            return;
    PUSH(unit->context, unit->library_functions, function);
}

void unit_define_feature(CUnit *unit, const char *macro) {
    string_list_add_once(unit->context, &unit->feature_macros, macro);
}

static int compare_strings(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static void write_library_functions(const CUnit *unit, Text *out) {
    Text text = {.context = unit->context};
    FOR_EACH (const LibraryFunction, function, unit->library_functions)
        if (!string_list_contains(&unit->includes, function->include))
            text_format(&text, "%s;\n", function->prototype);
    write_section(out, &text);
}

// The pragma keeps compilers from warning that #import is an extension.
static void include_once(Text *out, const char *include) {
    text_format(out,
                "#if defined __GNUC__ && __INCLUDE_LEVEL__\n"
                "#pragma GCC system_header\n"
                "#import %s /* It has no include guard, so this reads it only once. */\n"
                "#else\n#include %s\n#endif\n",
                include, include);
}

void unit_write_includes(CUnit *unit, Text *out) {
    Text text = {.context = unit->context};
    FOR_EACH (const char *, macro, unit->feature_macros)
        text_format(&text, "#ifndef %.*s\n#define %s\n#endif\n", (int)strcspn(*macro, " "), *macro,
                    *macro);
    // The user's headers may depend on their order, which is that of the prototypes.
    if (!unit->declaring && unit->includes.count)
        qsort((void *)unit->includes.items, (size_t)unit->includes.count,
              sizeof *unit->includes.items, compare_strings);
    StringList hidden = unit->embedded ? unit->embedded->hidden : (StringList){0};
    FOR_EACH (const char *, name, hidden)
        write_hiding_macro(&text, *name);
    FOR_EACH (const char *, include, unit->includes) {
        if (string_list_contains(&unit->unguarded, *include))
            include_once(&text, *include);
        else
            text_format(&text, "#include %s\n", *include);
        if (!unit->declaring && strcmp(*include, "<complex.h>") == 0)
            text_append(&text, "#undef I\n");
        // These stand for the members of a union, which output names in full.
        if (!unit->declaring && strcmp(*include, "<signal.h>") == 0)
            text_append(&text, "#undef sa_handler\n#undef sa_sigaction\n");
    }
    FOR_EACH (const char *, name, hidden)
        text_format(&text, "#undef %s\n", *name);
    write_section(out, &text);
    write_library_functions(unit, out);
}

void write_assertion(const CUnit *unit, Text *out, const char *test, const char *message) {
    layout_format(out, 0, "%s(" OPEN "%s," BREAK "\"%s\"" CLOSE ");", words_of(unit)->assertion,
                  test, message);
}

#define OTHER_MACHINE "give adc this --target after --"

// Output for LP64 may also be built for a machine of 32 bits, unless it relies on the difference.
static void write_size_assertions(const CUnit *unit, Text *out, unsigned assumptions) {
    const Machine *machine = machine_of(unit->types);
    if ((assumptions & ASSUMES_WORD_SIZES) || !is_lp64(machine))
        write_assertion(unit, out,
                        format(unit->context, "sizeof(long) == %d && sizeof(void *) == %d",
                               machine->long_size, machine->pointer_size),
                        OTHER_MACHINE);
    else if ((assumptions & ASSUMES_LONG_OFFSETS) && !unit->program)
        write_assertion(unit, out, "sizeof(long) == sizeof(void *)", OTHER_MACHINE);
    if ((assumptions & ASSUMES_LONG_DOUBLE_SIZE) && !unit->program)
        write_assertion(
            unit, out,
            format(unit->context, "sizeof(long double) == %d", machine->long_double_size),
            OTHER_MACHINE);
}

static void write_char_assertion(const CUnit *unit, Text *out) {
    if (machine_of(unit->types)->is_char_signed)
        write_assertion(unit, out, "(char)-1 < 0",
                        "adc saw a signed char; give it -funsigned-char after --");
    else if (!is_opencl(unit))
        write_assertion(unit, out, "(char)-1 > 0",
                        "adc saw an unsigned char; give it -fsigned-char after --");
}

void unit_write_assumptions(CUnit *unit, Text *out) {
    unsigned assumptions = unit->module->assumptions | unit->assumptions;
    Text text = {.context = unit->context};
    write_size_assertions(unit, &text, assumptions);
    if (assumptions & ASSUMES_CHAR_SIGN)
        write_char_assertion(unit, &text);
    FOR_EACH (const HeaderCheck, check, unit->module->header_checks)
        if (string_list_contains(&unit->includes, check->include))
            write_assertion(unit, &text, check->test, check->message);
    if ((assumptions & ASSUMES_WIDE_ENUMS) && !is_on_device(unit)) // There they are ints.
        write_assertion(unit, &text,
                        format(unit->context, "sizeof(enum { %s }) == 4",
                               names_claim_global(&unit->names, "ANY_ENUMERATOR")),
                        "adc saw enums of 4 bytes; give it -fshort-enums after --");
    write_section(out, &text);
}

void write_section(Text *out, const Text *section) {
    if (!section->length)
        return;
    start_paragraph(out);
    text_append(out, text_string(section));
}
