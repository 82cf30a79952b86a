// inputs.c: lists the files that a request reads, each with its flags.
#include "driver/driver.h"

#include "frontend/clang/compile_commands.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *first, const char *second) {
    struct stat one, other;
    return second && stat(first, &one) == 0 && stat(second, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

// A build also compiles what adc writes, so its database lists that, even before it is there.
static bool is_generated(const char *path, const char *output) {
    FILE *file = fopen(path, "r");
    if (!file)
        return output && strcmp(base_name(path), base_name(output)) == 0;
    char start[sizeof "// " BANNER_START];
    bool has_banner = fgets(start, sizeof start, file) && strstr(start, BANNER_START);
    (void)fclose(file);
    return has_banner;
}

static SourceInputList read_project(Context *context, const AdcRequest *request, StringList paths) {
    StringList later = {0};
    for (int i = 0; i < request->compiler_flags.count; i++)
        PUSH(context, later, request->compiler_flags.items[i]);
    FlagFilter *filter = flag_filter_new(context, later, command_of(request)->builds_source);
    return read_compile_commands(context, request->build_directory, paths, filter);
}

static SourceInputList project_sources(Context *context, const AdcRequest *request) {
    SourceInputList sources = {0};
    SourceInputList listed = read_project(context, request, (StringList){0});
    FOR_EACH (const SourceInput, input, listed) {
        if (is_generated(input->path, request->output_path))
            continue;
        if (is_same_file(input->path, request->output_path) ||
            is_same_file(input->path, request->header_path))
            fail(context, (Location){0}, "the output would overwrite the input '%s'", input->path);
        PUSH(context, sources, *input);
    }
    return sources;
}

static SourceInputList named_sources(Context *context, const AdcRequest *request) {
    StringList paths = {0};
    SourceInputList sources = {0};
    for (int i = 0; i < request->files.count; i++) {
        PUSH(context, paths, request->files.items[i]);
        PUSH(context, sources, ((SourceInput){.path = request->files.items[i]}));
    }
    return request->build_directory ? read_project(context, request, paths) : sources;
}

// A source that includes its generated header uses the members of a pattern, which no implicit
// declaration gives. The program's own typedef for the indices may not be declared yet.
static void foresee_pattern(Text *text, const char *name, const char *index_type) {
    const char *tag = format(text->context, "%s_pattern", name);
    text_format(text, "#ifndef %s\n", tag);
    text_format(text, "struct %s { %s rows, columns, nonzeros, *row, *column, *start; };\n", tag,
                index_type ? "long" : "int");
    text_format(text, "#define %s(...) ((struct %s *)(long)%s(__VA_ARGS__))\n#endif\n", tag, tag,
                tag);
}

static const char *foresee_patterns(Context *context, const AdcRequest *request) {
    Text text = {.context = context};
    for (int i = 0; i < request->functions.count; i++) {
        const char *name = request->name ? request->name
                                         : format(context, "%s_%s", request->functions.items[i],
                                                  command_of(request)->name);
        if (is_identifier(name))
            foresee_pattern(&text, name, request->index_type);
    }
    return text_string(&text);
}

SourceInputList list_inputs(Context *context, const AdcRequest *request) {
    SourceInputList inputs =
        request->files.count ? named_sources(context, request) : project_sources(context, request);
    FOR_EACH (SourceInput, input, inputs) {
        input->own_header = request->header_path;
        input->foreseen = request->sparse ? foresee_patterns(context, request) : NULL;
        add_architecture_flags(context, request, dialect_of_path(input->path), &input->flags);
        for (int i = 0; i < request->compiler_flags.count; i++)
            PUSH(context, input->flags, request->compiler_flags.items[i]);
    }
    return inputs;
}

// A source may include the header of an earlier run, which is no input to this one.
StringList list_files_read(const Module *module, const AdcRequest *request) {
    Context *context = module->context;
    StringList paths = {0};
    FOR_EACH (const char *const, path, module->files_read) {
        if (is_same_file(*path, request->signature_path))
            fail(context, (Location){0}, "the output would overwrite the input '%s'", *path);
        if (!is_same_file(*path, request->output_path) &&
            !is_same_file(*path, request->header_path))
            PUSH(context, paths, *path);
        else if (!is_generated(*path, NULL))
            fail(context, (Location){0}, "the output would overwrite the input '%s'", *path);
    }
    if (request->build_directory)
        PUSH(context, paths, format(context, "%s/compile_commands.json", request->build_directory));
    return paths;
}
