// unit.c: parses one file with libclang.
#include "frontend/clang/unit.h"

#include "frontend/clang/clang.h"
#include "frontend/device/device.h"
#include "frontend/libraries/libraries.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

// A parse with this option also lists the preprocessor's directives among the declarations.
enum { FULL_PARSE = CXTranslationUnit_DetailedPreprocessingRecord };

struct Parse {
    CXTranslationUnit tree;
    enum CXErrorCode error;
};

// ---- What libclang is given ----

// These directories exist only in libclang's memory.
#define WRAPPERS "/adc/wrappers"
#define STAND_INS "/adc/stand-ins"

// A generated header that has yet to be written is read as one that includes this.
#define PENDING_HEADER "adc/pending.h"

static const char *const fixed_arguments[] = {
    "-xc",
    "-D__ADC__",
    "-isystem",
    WRAPPERS,
    "-idirafter",
    STAND_INS,
    "-fbracket-depth=2048",
    "-w",
    // Old C that GCC accepts, and whose meaning is not in doubt.
    "-Wno-implicit-int",
    "-Wno-incompatible-function-pointer-types",
    "-Wno-return-type",
};

#define OPENMP_MACRO "-D_OPENMP=201511"

// Clang ignores these, though they change what GCC makes of the source.
#define UNREADABLE_FLAGS "-funsigned-bitfields -fno-signed-bitfields -fsso-struct=big-endian"

// Under -fopenmp libclang hides the loops, so it is left to pragmas.c to read the pragmas.
static void add_argument(Context *context, StringList *arguments, const char *flag) {
    if (is_word_in(flag, UNREADABLE_FLAGS))
        fail(context, (Location){0}, "adc cannot read C as '%s' asks", flag);
    if (strcmp(flag, "-fopenmp") == 0 || has_prefix(flag, "-fopenmp="))
        PUSH(context, *arguments, OPENMP_MACRO);
    else if (!has_prefix(flag, "-fopenmp"))
        PUSH(context, *arguments, flag);
}

static bool defines_overflow(StringList arguments) {
    bool wraps = false;
    FOR_EACH (const char *const, flag, arguments)
        if (is_word_in(*flag, "-fwrapv -fno-wrapv -fstrict-overflow -fno-strict-overflow"))
            wraps = is_word_in(*flag, "-fwrapv -fno-strict-overflow");
    return wraps;
}

static StringList arguments_for(Context *context, StringList flags) {
    StringList arguments = {0};
    for (int i = 0; i < COUNT_OF(fixed_arguments); i++)
        PUSH(context, arguments, fixed_arguments[i]);
    // A library's compiler wrapper finds its header with -I.
    for (const KnownLibrary *library = known_libraries; library->header; library++)
        PUSH(context, arguments, format(context, "--system-header-prefix=%s", library->header));
#ifdef ADC_CLANG_RESOURCES // Debian's libclang finds its <stddef.h> only if the target is Linux.
    if (access(ADC_CLANG_RESOURCES, R_OK) == 0)
        PUSH(context, arguments, "-resource-dir=" ADC_CLANG_RESOURCES);
#endif
    FOR_EACH (const char *, flag, flags)
        add_argument(context, &arguments, *flag);
    return arguments;
}

static void add_file(Context *context, Unit *unit, const char *path, const char *text) {
    PUSH(context, unit->files_in_memory, ((struct CXUnsavedFile){path, text, strlen(text)}));
}

// Has libclang see a folder of the runtime as `directory`.
static void add_folder(Context *context, Unit *unit, const char *folder, const char *directory) {
    RuntimeFileList files = runtime_folder(context, folder);
    FOR_EACH (const RuntimeFile, file, files)
        add_file(context, unit, format(context, "%s/%s", directory, file->path), file->text);
}

static void configure(Context *context, Unit *unit, StringList flags) {
    unit->arguments = with_dialect(context, arguments_for(context, flags), unit->dialect);
    add_folder(context, unit, "headers/wrappers/", WRAPPERS);
    add_folder(context, unit, "headers/stand-ins/", STAND_INS);
    add_folder(context, unit, "include/", WRAPPERS);
    if (unit->dialect == DIALECT_C)
        return;
    add_folder(context, unit, "device/", DEVICE_HEADERS "/adc");
    for (const char *const *name = vendor_headers; *name; name++)
        add_file(context, unit, format(context, DEVICE_HEADERS "/%s", *name),
                 vendor_header_text(*name));
}

static void dispose_parse(void *parse) { clang_disposeTranslationUnit(((Parse *)parse)->tree); }

static Parse *new_parse(Context *context) {
    Parse *parse = NEW(context, Parse);
    context_defer(context, dispose_parse, parse);
    return parse;
}

// `contents`, unless it is null, stands in for the file's. Any thread may call this.
static void run_clang(Parse *parse, const Unit *unit, const Text *contents, unsigned options) {
    struct CXUnsavedFile unsaved[unit->files_in_memory.count + 2];
    unsigned count = 0;
    FOR_EACH (const struct CXUnsavedFile, file, unit->files_in_memory)
        unsaved[count++] = *file;
    if (unit->own_header)
        unsaved[count++] = (struct CXUnsavedFile){unit->own_header, unit->own_header_text,
                                                  strlen(unit->own_header_text)};
    if (contents)
        unsaved[count++] = (struct CXUnsavedFile){unit->path, contents->bytes, contents->length};

    if (unit->dialect != DIALECT_C)
        options |= CXTranslationUnit_KeepGoing;
    parse->error =
        clang_parseTranslationUnit2(unit->index, unit->path, unit->arguments.items,
                                    unit->arguments.count, unsaved, count, options, &parse->tree);
}

static CXTranslationUnit require_tree(Context *context, const Unit *unit, const Parse *parse) {
    if (parse->error == CXError_Crashed)
        fail(context, (Location){0}, "Clang crashed on '%s'; is its code nested too deeply?",
             unit->path);
    if (!parse->tree)
        fail(context, (Location){0}, "Clang rejects the compiler flags given for '%s'", unit->path);
    return parse->tree;
}

static CXTranslationUnit parse(Context *context, const Unit *unit, const Text *contents,
                               unsigned options) {
    Parse *result = new_parse(context);
    run_clang(result, unit, contents, options);
    return require_tree(context, unit, result);
}

// ---- What can go wrong ----

static void require_readable(Context *context, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        fail(context, (Location){0}, "cannot read '%s': %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        fail(context, (Location){0}, "cannot read '%s': %s", path, strerror(EISDIR));
}

static void report_diagnostic(FileTable *files, CXDiagnostic diagnostic, Severity severity) {
    Location location = file_location(files, clang_getDiagnosticLocation(diagnostic));
    const char *message = error_message(files->context, diagnostic);
    report(files->context, severity, location, "%s", message);
    for (const KnownLibrary *library = known_libraries; library->header; library++)
        if (strcmp(message, format(files->context, "'%s' file not found", library->header)) == 0)
            report(files->context, SEVERITY_NOTE, (Location){0}, "%s", library->advice);
    CXDiagnosticSet notes = clang_getChildDiagnostics(diagnostic);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(notes); i++)
        report_diagnostic(files, clang_getDiagnosticInSet(notes, i), SEVERITY_NOTE);
}

ClangErrorList tree_errors(Context *context, CXTranslationUnit tree, unsigned first) {
    ClangErrorList errors = {0};
    for (unsigned i = first, count = clang_getNumDiagnostics(tree); i < count; i++)
        if (clang_getDiagnosticSeverity(clang_getDiagnostic(tree, i)) >= CXDiagnostic_Error)
            PUSH(context, errors, clang_getDiagnostic(tree, i));
    return errors;
}

const char *error_message(Context *context, CXDiagnostic error) {
    return take_string(context, clang_getDiagnosticSpelling(error));
}

static void require_no_errors(FileTable *files, const Unit *unit) {
    ClangErrorList errors = tree_errors(files->context, unit->tree, 0);
    bool has_failed = false;
    FOR_EACH (const CXDiagnostic, error, errors) {
        if (is_fatal_error(files->context, unit, *error)) {
            report_diagnostic(files, *error, SEVERITY_ERROR);
            has_failed = true;
        }
    }
    if (has_failed)
        context_unwind(files->context);
}

// ---- Macros ----

// What follows #define.
static const char *macro_definition(Context *context, CXCursor macro) {
    TokenList tokens = macro_tokens(context, macro);
    Text text = {.context = context};
    for (int i = 0; i < tokens.count; i++)
        text_format(&text, "%s%s", i ? " " : "", tokens.items[i].text);
    return text_string(&text);
}

static bool is_feature_macro(const char *name) {
    return has_prefix(name, "__STDC_WANT_") ||
           (name[0] == '_' &&
            (has_suffix(name, "_SOURCE") || has_suffix(name, "_SOURCE_EXTENDED")) &&
            strcmp(name, "_FORTIFY_SOURCE") != 0) ||
           is_word_in(name, "_FILE_OFFSET_BITS _TIME_BITS");
}

static bool defines_macro(StringList definitions, const char *name) {
    size_t length = strlen(name);
    FOR_EACH (const char *, definition, definitions)
        if (has_prefix(*definition, name) && strcspn(*definition, " ") == length)
            return true;
    return false;
}

void unit_add_feature_macros(Context *context, const Unit *unit, StringList *macros) {
    if (unit->dialect != DIALECT_C)
        return;
    FOR_EACH (CXCursor, macro, unit->declarations) {
        if (macro->kind != CXCursor_MacroDefinition || cursor_is_in_system_header(*macro))
            continue;
        const char *name = cursor_name(context, *macro);
        if (is_feature_macro(name) && !defines_macro(*macros, name))
            PUSH(context, *macros, macro_definition(context, *macro));
    }
}

// ---- Parsing ----

static bool includes(const Unit *unit, const char *header) {
    FOR_EACH (const CXCursor, directive, unit->declarations)
        if (directive->kind == CXCursor_InclusionDirective && cursor_is_named(*directive, header))
            return true;
    return false;
}

static void add_own_file(Context *context, Unit *unit, CXFile file) {
    FOR_EACH (const UnitFile, known, unit->own_files)
        if (known->file == file)
            return;
    const char *text = file ? clang_getFileContents(unit->tree, file, NULL) : NULL;
    if (text && !clang_Location_isInSystemHeader(clang_getLocationForOffset(unit->tree, file, 0)))
        PUSH(context, unit->own_files, ((UnitFile){file, text}));
}

static void list_own_files(Context *context, Unit *unit) {
    unit->own_files.count = 0;
    FOR_EACH (const CXCursor, directive, unit->declarations)
        if (directive->kind == CXCursor_InclusionDirective &&
            !cursor_is_in_system_header(*directive))
            add_own_file(context, unit, clang_getIncludedFile(*directive));
    add_own_file(context, unit, unit->file);
}

ClangFileList unit_files_with(Context *context, const Unit *unit, const char *word) {
    ClangFileList files = {0};
    FOR_EACH (const UnitFile, own, unit->own_files)
        if (strstr(own->text, word))
            PUSH(context, files, own->file);
    return files;
}

static void set_tree(FileTable *files, Unit *unit, CXTranslationUnit tree) {
    unit->tree = tree;
    unit->file = clang_getFile(tree, unit->path);
    unit->declarations = cursor_children(files->context, clang_getTranslationUnitCursor(tree));
    if (unit->dialect != DIALECT_C)
        unit->declarations = flatten_scopes(files->context, unit->declarations);
    list_own_files(files->context, unit);
    file_table_add(files, tree);
}

// Clang lacks `_Float128`, and only recent C libraries make up for that. `text` may be null.
static void set_tree_with_float128(FileTable *files, Unit *unit, CXTranslationUnit tree,
                                   const Text *text) {
    Context *context = files->context;
    ClangErrorList errors = tree_errors(context, tree, 0);
    bool lacks_it = false;
    FOR_EACH (const CXDiagnostic, error, errors)
        lacks_it |= strstr(error_message(context, *error), "'_Float128'") ||
                    strstr(error_message(context, *error), "f128'");
    if (lacks_it && unit->dialect == DIALECT_C) {
        PUSH(context, unit->arguments, "-include" WRAPPERS "/adc/float128.h");
        tree = parse(context, unit, text, FULL_PARSE);
    }
    set_tree(files, unit, tree);
}

// The path of a header in memory, which Clang finds only if it finds no other of that name.
static const char *stand_in_for(Context *context, const char *header) {
    return format(context, STAND_INS "/%s", base_name(header));
}

Unit *unit_parse_output(FileTable *files, CXIndex index, SourceInput input, const char *source,
                        const char *header) {
    Context *context = files->context;
    Unit *unit = NEW(context, Unit);
    *unit = (Unit){.index = index, .path = "/adc/output.c", .own_header_text = header};
    if (input.own_header)
        unit->own_header = access(input.own_header, R_OK) == 0
                               ? input.own_header
                               : stand_in_for(context, input.own_header);
    configure(context, unit, input.flags);
    Text text = {.context = context};
    text_append(&text, source);
    set_tree_with_float128(files, unit, parse(context, unit, &text, FULL_PARSE), &text);
    if (!tree_errors(context, unit->tree, 0).count && rewrite_intrinsic_macros(context, unit))
        set_tree(files, unit, parse(context, unit, &text, FULL_PARSE));
    return unit;
}

// The user's macros and language standard are not meant for adc's own text, so they are dropped.
Unit *unit_parse_beside(FileTable *files, const Unit *model, const char *path, const char *source,
                        const char **error) {
    Context *context = files->context;
    Unit *unit = NEW(context, Unit);
    *unit = (Unit){.index = model->index, .path = path};
    for (int i = 0; i < model->arguments.count; i++) {
        const char *flag = model->arguments.items[i];
        if (is_word_in(flag, "-D -include"))
            i++;
        else if (!has_any_prefix(flag, "-D -include"))
            PUSH(context, unit->arguments, flag);
    }
    PUSH(context, unit->arguments, "-std=gnu11");
    Text text = {.context = context};
    text_append(&text, source);
    CXTranslationUnit tree = parse(context, unit, &text, FULL_PARSE);
    ClangErrorList errors = tree_errors(context, tree, 0);
    if (errors.count && error)
        *error = take_string(
            context, clang_formatDiagnostic(errors.items[0], CXDiagnostic_DisplaySourceLocation));
    if (errors.count)
        return NULL;
    set_tree(files, unit, tree);
    return unit;
}

static bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *path_for_clang(Context *context, const char *path) {
    return path[0] == '-' ? format(context, "./%s", path) : path;
}

// An index is not safe to share between threads.
static Unit *new_unit(Context *context, SourceInput input) {
    Unit *unit = NEW(context, Unit);
    unit->index = clang_createIndex(0, 0);
    context_defer(context, clang_disposeIndex, unit->index);
    unit->path = path_for_clang(context, input.path);
    unit->dialect = dialect_of_path(input.path);
    configure(context, unit, input.flags);
    unit->own_header = input.own_header ? stand_in_for(context, input.own_header) : NULL;
    unit->own_header_text =
        format(context, "#include <" PENDING_HEADER ">\n%s", input.foreseen ? input.foreseen : "");
    if (is_regular_file(unit->path) && !may_have_overlong_chain(unit->path))
        unit->early_parse = new_parse(context);
    return unit;
}

typedef struct {
    UnitList units;
    atomic_int next;
} ParseQueue;

static void parse_from_queue(void *state) {
    ParseQueue *queue = state;
    for (int i; (i = queue->next++) < queue->units.count;) {
        const Unit *unit = queue->units.items[i];
        if (unit->early_parse)
            run_clang(unit->early_parse, unit, NULL, FULL_PARSE);
    }
}

UnitList start_units(Context *context, SourceInputList inputs) {
    ParseQueue queue = {0};
    FOR_EACH (const SourceInput, input, inputs)
        PUSH(context, queue.units, new_unit(context, *input));
    run_on_several_threads(context, parse_from_queue, &queue, inputs.count);
    return queue.units;
}

// Clang's memory comes from malloc and adc's does not, so the C library has to give it back.
void dispose_early_trees(UnitList units) {
    FOR_EACH (Unit *const, unit, units)
        if ((*unit)->early_parse) {
            dispose_parse((*unit)->early_parse);
            (*unit)->tree = (*unit)->early_parse->tree = NULL;
        }
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

CXTranslationUnit unit_early_tree(const Unit *unit) {
    return unit->early_parse ? unit->early_parse->tree : NULL;
}

static CXTranslationUnit parse_with_care(FileTable *files, const Unit *unit) {
    Context *context = files->context;
    if (is_regular_file(unit->path))
        refuse_overlong_chain(
            files, parse(context, unit, NULL, CXTranslationUnit_SkipFunctionBodies), unit->path);
    return parse(context, unit, NULL, FULL_PARSE);
}

// A spelling of the header with a folder in front gets what the plain one has from the start.
static void adopt_header(FileTable *files, Unit *unit, const KnownLibrary *library) {
    Context *context = files->context;
    CursorList macros = library_macros(context, unit, library);
    if (!macros.count || includes(unit, library->header))
        return;
    CXFile header = cursor_file(macros.items[0]);
    FOR_EACH (const CXCursor, directive, unit->declarations)
        if (directive->kind == CXCursor_InclusionDirective &&
            is_same_file(clang_getIncludedFile(*directive), header))
            PUSH(context, unit->arguments,
                 format(context, "--system-header-prefix=%s", cursor_name(context, *directive)));
    PUSH(context, unit->arguments,
         format(context, "-idirafter%s.", folder_prefix(context, file_path(context, header))));
    set_tree(files, unit, parse(context, unit, NULL, FULL_PARSE));
}

static void show_instances(FileTable *files, Unit *unit) {
    Context *context = files->context;
    Text own = {.context = context};
    int known = unit->files_in_memory.count;
    FOR_EACH (const UnitFile, each, unit->own_files) {
        file_source(files, unit->tree, each->file); // The table keeps the first text that it sees.
        const char *text = with_instances_shown(context, unit, each->file);
        if (text && each->file == unit->file)
            text_append(&own, text);
        else if (text)
            add_file(context, unit, file_path(context, each->file), text);
    }
    if (own.length || unit->files_in_memory.count > known)
        set_tree(files, unit, parse(context, unit, own.length ? &own : NULL, FULL_PARSE));
}

void unit_finish(FileTable *files, Unit *unit) {
    Context *context = files->context;
    require_readable(context, unit->path);
    set_tree_with_float128(files, unit,
                           unit->early_parse ? require_tree(context, unit, unit->early_parse)
                                             : parse_with_care(files, unit),
                           NULL);
    if (unit->declarations.count > 0)
        unit->machine = read_machine(context, unit);
    require_no_errors(files, unit);
    for (const KnownLibrary *library = known_libraries; library->header; library++)
        adopt_header(files, unit, library);
    if (unit->dialect == DIALECT_C && rewrite_intrinsic_macros(context, unit)) {
        set_tree(files, unit, parse(context, unit, NULL, FULL_PARSE));
        require_no_errors(files, unit);
    }
    if (unit->dialect != DIALECT_C && has_kernel_template(context, unit))
        show_instances(files, unit);
    unit->awaits_header = includes(unit, PENDING_HEADER);
    unit->uses_openmp =
        includes(unit, "omp.h") || string_list_contains(&unit->arguments, OPENMP_MACRO);
    unit->wraps = defines_overflow(unit->arguments);
    unit->weak_names = names_made_weak(context, unit);
}

// `tree` is of the unit with text added. Host code may have had errors before.
static ClangErrorList new_errors(Context *context, const Unit *unit, CXTranslationUnit tree) {
    return tree_errors(context, tree,
                       unit->dialect == DIALECT_C ? 0 : clang_getNumDiagnostics(unit->tree));
}

// The text of the unit's file, and then a fresh line.
static Text open_ended_text(Context *context, const Unit *unit) {
    size_t size = 0;
    const char *source = clang_getFileContents(unit->tree, unit->file, &size);
    Text text = {.context = context};
    text_append_bytes(&text, source, size);
    text_append(&text, "\n\n");
    return text;
}

static Rejection rejection_by(Context *context, CXDiagnostic error, const Text *contents,
                              size_t start) {
    Rejection rejection = {.message = error_message(context, error)};
    size_t offset = (size_t)location_offset(clang_getDiagnosticLocation(error));
    for (size_t i = start; i < offset && i < contents->length; i++)
        rejection.line += contents->bytes[i] == '\n';
    return rejection;
}

void unit_hide_extension(FileTable *files, Unit *unit) {
    size_t size = file_source(files, unit->tree, unit->file)->size;
    int kept = 0;
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (cursor_file(*declaration) != unit->file ||
            (size_t)cursor_span(*declaration).start < size)
            unit->declarations.items[kept++] = *declaration;
    unit->declarations.count = kept;
}

Rejection unit_extend(FileTable *files, Unit *unit, const char *text) {
    Context *context = files->context;
    file_source(files, unit->tree, unit->file); // The table keeps the first text that it sees.
    Text contents = open_ended_text(context, unit);
    size_t start = contents.length;
    text_append(&contents, text);
    CXTranslationUnit tree = parse(context, unit, &contents, FULL_PARSE);
    ClangErrorList errors = new_errors(context, unit, tree);
    if (errors.count)
        return rejection_by(context, errors.items[0], &contents, start);
    set_tree(files, unit, tree);
    return (Rejection){0};
}

static bool ask_clang(Context *context, const Unit *unit, const char *expression,
                      int64_t *integer) {
    Text text = open_ended_text(context, unit);
    text_format(&text, "static const __INT64_TYPE__ adc_answer = %s;\n", expression);

    CXTranslationUnit tree = parse(context, unit, &text, CXTranslationUnit_SkipFunctionBodies);
    if (new_errors(context, unit, tree).count)
        return false;
    return cursor_integer(cursor_last_child(context, clang_getTranslationUnitCursor(tree)),
                          integer);
}

bool unit_evaluate(Context *context, Unit *unit, const char *expression, int64_t *integer) {
    int64_t *answer = string_map_find(unit->answers, expression);
    if (!answer) {
        answer = NEW(context, int64_t);
        if (!ask_clang(context, unit, expression, answer))
            return false;
        string_map_set(context, &unit->answers, expression, answer);
    }
    *integer = *answer;
    return true;
}
