// routine_files.c: reads the adapters, cores and rules for the routines that a program calls.
//
// A family's file is parsed only if the program calls one of its routines, and only the functions
// that those calls reach are lowered.
#include "frontend/libraries/libraries.h"
#include "frontend/libraries/routines.h"
#include "runtime/runtime.h"

#include <string.h>

LibraryRoutines *library_routines(const Module *module) {
    static const MemoTable routines = {sizeof(LibraryRoutines)};
    return side_record(module, &routines, module);
}

// ---- Spellings ----

// How the program names a routine, and which integers it passes.
typedef struct {
    const RoutineFamily *family; // Null if the function is no known routine.
    const char *stem, *suffix;
    int64_t integer_size;
} RoutineSpelling;

static bool splits_into_stem(Context *context, const char *rest, RoutineSpelling *spelling) {
    for (int length = (int)strlen(rest); length > 0; length--) {
        spelling->suffix = rest + length;
        if (!is_word_in(*spelling->suffix ? spelling->suffix : "-", spelling->family->suffixes))
            continue;
        spelling->stem = format(context, "%.*s", length, rest);
        if (is_word_in(spelling->stem, spelling->family->stems))
            return true;
    }
    return false;
}

// Without a prototype, the first call shows what the routine takes.
static TypeList passed_types(const Module *module, const Function *routine) {
    TypeList types = routine->signature->parameters;
    FOR_EACH (Function *const, function, module->functions)
        if (!types.count && (*function)->body)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                if (!types.count && op->code == OP_CALL && op_callee(op) == routine)
                    for (int i = 1; i < op->operands.count; i++)
                        PUSH(module->context, types, op_operand(op, i)->type);
    return types;
}

// Integers by address come first, as those by value may then be the lengths of Fortran's strings.
static int64_t integer_size_of(const Module *module, const Function *routine) {
    int64_t widest = type_size(type_basic(module->types, TYPE_INT));
    TypeList types = passed_types(module, routine);
    FOR_EACH (const Type *const, type, types) {
        if (is_pointer(*type) && is_integer((*type)->element) && type_size((*type)->element) > 1)
            return type_size((*type)->element);
        if (is_integer(*type) && type_size(*type) > widest)
            widest = type_size(*type);
    }
    return widest;
}

static RoutineSpelling spelling_of_routine(const Module *module, const Function *function) {
    if (function->body || function->refusal || function->linking.is_weak)
        return (RoutineSpelling){0};
    for (const RoutineFamily *family = routine_families; family->file; family++) {
        RoutineSpelling spelling = {.family = family};
        if (has_prefix(function->name, family->prefix) &&
            splits_into_stem(module->context, function->name + strlen(family->prefix), &spelling)) {
            spelling.integer_size = integer_size_of(module, function);
            return spelling;
        }
    }
    return (RoutineSpelling){0};
}

// ---- Parsing ----

typedef struct {
    SourceProgram *program;
    ARRAY(RoutineSpelling) spellings; // Of each of the program's functions.
    StringMap *units;                 // By their text's prelude.
    StringMap *declarations; // The cursors of the functions that the program's files declare.
} RoutineReader;

// Tells a file which other libraries the program links, among those with the same integers.
static const char *library_macros_for(const RoutineReader *reader, RoutineSpelling spelling) {
    Text text = {.context = reader->program->context};
    StringList seen = {0};
    FOR_EACH (const RoutineSpelling, other, reader->spellings) {
        const char *library = other->family ? other->family->library : NULL;
        if (!library || other->integer_size != spelling.integer_size ||
            string_list_contains(&seen, library))
            continue;
        PUSH(text.context, seen, library);
        text_append(&text,
                    format(text.context, "#define ADC_CALLS_%s %s\n", library, other->suffix));
    }
    return text_string(&text);
}

static const char *prelude_for(const RoutineReader *reader, RoutineSpelling spelling) {
    const Module *module = reader->program->module;
    const char *integer = "long long";
    if (spelling.integer_size == type_size(type_basic(module->types, TYPE_INT)))
        integer = "int";
    else if (spelling.integer_size == type_size(type_basic(module->types, TYPE_LONG)))
        integer = "long";
    return format(module->context,
                  "// %s\n%s%s#define ADC_SUFFIX %s\n"
                  "#define adc_integer %s\n"
                  "void adc_array(const void *, __PTRDIFF_TYPE__, __PTRDIFF_TYPE__, "
                  "__PTRDIFF_TYPE__);\n"
                  "void adc_fail(const char *);\n",
                  spelling.family->file, spelling.family->definitions,
                  library_macros_for(reader, spelling), spelling.suffix, integer);
}

static void list_declarations(RoutineReader *reader) {
    Context *context = reader->program->context;
    FOR_EACH (Unit *const, unit, reader->program->units)
        FOR_EACH (CXCursor, declaration, (*unit)->declarations)
            if (declaration->kind == CXCursor_FunctionDecl &&
                clang_getCursorLinkage(*declaration) == CXLinkage_External)
                string_map_set(context, &reader->declarations, cursor_name(context, *declaration),
                               declaration);
}

// Output may include a header that declares a routine which only the rules call. So that header's
// declaration has to be the routine's first.
static void prefer_programs_declarations(const RoutineReader *reader, const Unit *unit) {
    FOR_EACH (const CXCursor, declaration, unit->declarations) {
        if (declaration->kind != CXCursor_FunctionDecl || cursor_is_in_system_header(*declaration))
            continue;
        const CXCursor *own = string_map_find(reader->declarations,
                                              cursor_name(reader->program->context, *declaration));
        if (own)
            program_symbol(reader->program, *own);
    }
}

static const Unit *unit_for(RoutineReader *reader, const Function *routine,
                            RoutineSpelling spelling) {
    SourceProgram *program = reader->program;
    Context *context = program->context;
    const char *prelude = prelude_for(reader, spelling), *file = spelling.family->file;
    Unit *unit = string_map_find(reader->units, prelude);
    if (unit)
        return unit;
    if (!reader->units)
        list_declarations(reader);
    const CXCursor *declaration = string_map_find(reader->declarations, routine->name);
    const char *error = NULL;
    unit = unit_parse_beside(
        &program->files,
        declaration ? program_unit(program, *declaration) : program->units.items[0],
        format(context, "/adc/%d/%s", program->units.count, file),
        format(context, "%s%s", prelude, runtime_text_with_includes(context, file)), &error);
    if (!unit)
        fail(context, routine->location, "the rules for '%s' cannot be read with these flags: %s",
             routine->name, error);
    string_map_set(context, &reader->units, prelude, unit);
    prefer_programs_declarations(reader, unit);
    int defined = program->defined.count;
    program_add_unit(program, unit);
    program->defined.count = defined;
    return unit;
}

// ---- Lowering ----

static Function *function_in(SourceProgram *program, const Unit *unit, const char *name) {
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (declaration->kind == CXCursor_FunctionDecl && cursor_is_named(*declaration, name))
            return symbol_function(program, program_symbol(program, *declaration));
    fail(program->context, (Location){0}, "'%s' lacks the function '%s'", unit->path, name);
}

static bool is_call_to(const Op *op, const char *name) {
    return op->code == OP_CALL && op_callee(op) && strcmp(op_callee(op)->name, name) == 0;
}

static bool is_array_description(const Op *op) { return is_call_to(op, "adc_array"); }

static void lower_failures(Module *module, const Function *function) {
    OpList calls = region_ops_with(module->context, function->body, OP_CALL);
    FOR_EACH (Op *const, call, calls) {
        if (!is_call_to(*call, "adc_fail"))
            continue;
        Builder b = builder_before(module, *call);
        Value *text = ir_convert(&b, op_operand(*call, 1), ir_pointer_type(&b, TYPE_CHAR));
        ir_op(&b, OP_FAIL, 1, &text);
        op_erase(*call);
    }
}

// A core brings its rules, which then wait to be lowered in their turn.
static void lower_own_function(SourceProgram *program, const Unit *unit, Symbol *symbol) {
    Context *context = program->context;
    Function *function = symbol->function;
    lower_function(program, symbol);
    report_refusals(context, function->refusal);
    context_stop_if_failing(context);
    mark_as_runtime(program, symbol);
    lower_failures(program->module, function);
    if (cursor_has_attribute(context, symbol->definition, "noinline"))
        function->flags |= FUNCTION_NEVER_INLINED;
    if (!region_find_op(function->body, is_array_description))
        return;
    RuledCore core = {.core = function};
    core.tangent = function_in(program, unit, format(context, "%s_tangent", function->name));
    core.reverse = function_in(program, unit, format(context, "%s_reverse", function->name));
    PUSH(context, library_routines(program->module)->cores, core);
}

static void read_routine(RoutineReader *reader, Function *routine, RoutineSpelling spelling) {
    SourceProgram *program = reader->program;
    const Unit *unit = unit_for(reader, routine, spelling);
    int lowered = program->unlowered.count;
    AdaptedRoutine adapted = {
        routine, function_in(program, unit, format(program->context, "like_%s", spelling.stem))};
    PUSH(program->context, library_routines(program->module)->routines, adapted);
    for (int i = lowered; i < program->unlowered.count; i++)
        lower_own_function(program, unit, program->unlowered.items[i]);
}

void read_routine_rules(SourceProgram *program) {
    Module *module = program->module;
    RoutineReader reader = {.program = program};
    int count = module->functions.count, kept = count;
    FOR_EACH (Function *const, function, module->functions)
        PUSH(module->context, reader.spellings, spelling_of_routine(module, *function));
    for (int i = 0; i < reader.spellings.count; i++)
        if (reader.spellings.items[i].family)
            read_routine(&reader, module->functions.items[i], reader.spellings.items[i]);
    for (int i = count; i < module->functions.count; i++)
        if (module->functions.items[i]->origin != ORIGIN_RUNTIME)
            module->functions.items[kept++] = module->functions.items[i];
    module->functions.count = kept;
}
