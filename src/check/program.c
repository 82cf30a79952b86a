// program.c: lists the files of the check's program, each with the flags to compile it with.
#include "check/problem.h"
#include "runtime/runtime.h"

#include <string.h>

enum { DEFAULT_TIMEOUT_SECONDS = 10 };

static const char *const runtime_flags[] = {"-Og", "-w", "-std=gnu11", "-D_DEFAULT_SOURCE",
                                            "-fno-fast-math"};

// The linker drops what the check does not reach, such as a `main` that calls other files.
static const char *const code_flags[] = {
    "-O2",
    "-w",
    "-ffunction-sections",
    "-fdata-sections",
    // Old C that the frontend accepts.
    "-fcommon",
    "-Wno-implicit-int",
    "-Wno-incompatible-pointer-types",
    "-Wno-return-type",
};

// ---- Flags ----

static AdcStrings as_strings(StringList list) { return (AdcStrings){list.items, list.count}; }

static void add_flags(Context *context, StringList *flags, AdcStrings more) {
    for (int i = 0; i < more.count; i++)
        PUSH(context, *flags, more.items[i]);
}

static StringList flags_for_code(Context *context, int main_number) {
    StringList flags = {0};
    add_flags(context, &flags, (AdcStrings){code_flags, COUNT_OF(code_flags)});
    PUSH(context, flags, format(context, "-Dmain=adc_check_main_%d", main_number));
    return flags;
}

static void search_beside(Context *context, StringList *flags, const char *path) {
    PUSH(context, *flags, "-iquote");
    PUSH(context, *flags, format(context, "%.*s.", (int)(base_name(path) - path), path));
}

// Generated code has no use for the user's macros, and embedded text holds its own.
static void add_flags_but_macros(const CheckPlan *plan, StringList *flags, StringList given) {
    for (int i = 0; i < given.count; i++) {
        const char *flag = given.items[i];
        bool is_forced = strcmp(flag, "-include") == 0 || strcmp(flag, "-imacros") == 0;
        if (is_forced && i + 1 < given.count)
            search_beside(plan->context, flags, given.items[++i]);
        else if (strcmp(flag, "-D") == 0 || strcmp(flag, "-U") == 0)
            i++;
        else if (has_prefix(flag, "-std=") || strcmp(flag, "-ansi") == 0)
            add_flags(plan->context, flags, (AdcStrings){&flag, plan->request->embed});
        else if (!has_prefix(flag, "-D") && !has_prefix(flag, "-U"))
            PUSH(plan->context, *flags, flag);
    }
}

// ---- The two builds ----

// The plain build does each floating operation as it is written. The other has the user's own way.
typedef enum { BUILD_PLAIN, BUILD_OWN } BuildKind;

static bool shapes_code(const char *flag) {
    return has_prefix(flag, "-O") || has_prefix(flag, "-m") || has_prefix(flag, "-f");
}

static bool has_own_flags(const CheckPlan *plan) {
    FOR_EACH (const SourceInput, input, plan->inputs)
        FOR_EACH (const char *const, flag, input->flags)
            if (shapes_code(*flag) && !has_prefix(*flag, "-fopenmp"))
                return true;
    return false;
}

static bool asks_for_fast_math(StringList flags) {
    bool does = false;
    FOR_EACH (const char *const, flag, flags)
        if (strcmp(*flag, "-ffast-math") == 0 || strcmp(*flag, "-Ofast") == 0)
            does = true;
        else if (strcmp(*flag, "-fno-fast-math") == 0)
            does = false;
    return does;
}

// The plain build overrules the user's flags, but must compile the text that adc read with them.
static AdcStrings flags_of_build(const CheckPlan *plan, StringList own, BuildKind kind) {
    static const char *const overruling[] = {"-O2", "-fno-fast-math"};
    if (kind == BUILD_OWN)
        return has_own_flags(plan) && !asks_for_precision(plan->request) ? as_strings(own)
                                                                         : (AdcStrings){0};
    StringList flags = {0};
    add_flags(plan->context, &flags, as_strings(own));
    if (has_own_flags(plan))
        add_flags(plan->context, &flags, (AdcStrings){overruling, COUNT_OF(overruling)});
    if (asks_for_fast_math(own))
        PUSH(plan->context, flags, "-D__FAST_MATH__");
    PUSH(plan->context, flags, "-ffp-contract=off");
    return as_strings(flags);
}

static AdcFile code_file(const CheckPlan *plan, const char *name, const char *text,
                         StringList flags) {
    return (AdcFile){name, text, flags_of_build(plan, flags, BUILD_PLAIN),
                     flags_of_build(plan, flags, BUILD_OWN)};
}

// Empty if there is no such build.
static AdcStrings list_link_flags(const CheckPlan *plan, BuildKind kind) {
    StringList flags = {0};
    FOR_EACH (const SourceInput, input, plan->inputs)
        for (int i = 0; i < input->flags.count - plan->request->compiler_flags.count; i++)
            if (shapes_code(input->flags.items[i]) ||
                strcmp(input->flags.items[i], "-pthread") == 0)
                PUSH(plan->context, flags, input->flags.items[i]);
    add_flags(plan->context, &flags, plan->request->compiler_flags);
    PUSH(plan->context, flags, "-lm");
#ifdef __APPLE__
    PUSH(plan->context, flags, "-Wl,-dead_strip");
#else
    PUSH(plan->context, flags, "-Wl,--gc-sections");
#endif
    return flags_of_build(plan, flags, kind);
}

// ---- Files ----

static AdcFile derivatives_file(const CheckPlan *plan, const char *text) {
    StringList flags = flags_for_code(plan->context, plan->inputs.count);
    FOR_EACH (const SourceInput, input, plan->inputs) {
        if (plan->request->embed)
            search_beside(plan->context, &flags, input->path);
        add_flags_but_macros(plan, &flags, input->flags);
    }
    PUSH(plan->context, flags, "-iquote.");
    return code_file(plan, "adc_check_derivatives.c", text, flags);
}

// The file's text, and then a pointer to each of its static entries. Null if it has none.
static const char *exposing_copy(const CheckPlan *plan, const char *path) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    Text copy = {.context = plan->context};
    FOR_EACH (const Exposure, exposure, plan->exposures) {
        const SourceFile *file = exposure->function->location.file;
        const char *name = exposure->function->name;
        if (strcmp(file->path, path) != 0)
            continue;
        if (!copy.length) {
            const char *text = format(plan->context, "%.*s", (int)file->size, file->contents);
            text += has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
            text_format(&copy, "#line 1 %s\n%s\n\n", c_string(plan->context, path), text);
        }
        text_format(&copy, "#undef %s\nextern __typeof__(%s) %s;\n__typeof__(%s) *%s = %s;\n", name,
                    name, name, name, exposure->pointer_name, name);
    }
    return copy.length ? text_string(&copy) : NULL;
}

static AdcFile users_file(const CheckPlan *plan, int index) {
    Context *context = plan->context;
    const SourceInput *input = &plan->inputs.items[index];
    const char *copy = exposing_copy(plan, input->path);
    StringList flags = flags_for_code(context, index);
    if (copy)
        search_beside(context, &flags, input->path);
    add_flags(context, &flags, as_strings(input->flags));
    return code_file(plan, copy ? format(context, "adc_check_source_%d.c", index) : input->path,
                     copy, flags);
}

static const char *plan_text(const CheckPlan *plan, FunctionList generated) {
    const AdcRequest *request = plan->request;
    Text text = {.context = plan->context}, addresses = text;
    int count = 0;
    text_append(&text, "#include \"problem.h\"\n\n");
    FOR_EACH (const WrittenProblem, problem, plan->problems) {
        if (!function_list_contains(generated, problem->thunk))
            continue;
        text_append(&text, problem->definitions);
        text_format(&addresses, "&%s, ", problem->name);
        count++;
    }
    text_format(&text,
                "const Plan adc_plan = {(const Problem *const[]){%s}, %d, %lluULL, %a, %d};\n",
                text_string(&addresses), count, request->seed,
                request->timeout > 0 ? request->timeout : DEFAULT_TIMEOUT_SECONDS, request->json);
    return text_string(&text);
}

// The runtime has a folder of its own, so that its headers hide none of the user's.
static AdcFile runtime_file(Context *context, const char *name, const char *text) {
    return (AdcFile){format(context, "runtime/%s", name), text,
                     .flags = {runtime_flags, COUNT_OF(runtime_flags)}};
}

static FileList list_program_files(const CheckPlan *plan, FunctionList generated,
                                   const char *derivatives) {
    Context *context = plan->context;
    FileList files = {0};
    RuntimeFileList headers = runtime_folder(context, "include/"),
                    own = runtime_folder(context, "check/");
    FOR_EACH (const RuntimeFile, header, headers)
        PUSH(context, files, ((AdcFile){.name = header->path, .text = header->text}));
    for (int i = 0; i < plan->inputs.count && !plan->request->embed; i++)
        PUSH(context, files, users_file(plan, i));
    PUSH(context, files, derivatives_file(plan, derivatives));
    PUSH(context, files, runtime_file(context, "plan.c", plan_text(plan, generated)));
    FOR_EACH (const RuntimeFile, file, own)
        PUSH(context, files, runtime_file(context, file->path, file->text));
    return files;
}

Output write_check(Compilation *compilation) {
    Context *context = compilation->context;
    const AdcRequest *request = compilation->request;
    CheckPlan *plan = compilation->state = NEW(context, CheckPlan);
    *plan = (CheckPlan){context, request, compilation->inputs, compilation->directives.bindings,
                        .settings = parse_settings(context, request)};
    check_settings(compilation->module, compilation->entries, plan->settings);
    const char *derivatives = generate_and_write(compilation).source;
    return (Output){.files = list_program_files(plan, compilation->generated, derivatives),
                    .link_flags = list_link_flags(plan, BUILD_PLAIN),
                    .own_link_flags = list_link_flags(plan, BUILD_OWN)};
}
