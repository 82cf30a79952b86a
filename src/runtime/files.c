// files.c: finds the files that adc carries in its own memory, wherever it is installed.
#include "runtime/runtime.h"

#include <assert.h>
#include <string.h>

RuntimeFileList runtime_folder(Context *context, const char *folder) {
    RuntimeFileList files = {0};
    for (const RuntimeFile *file = runtime_files; file->path; file++)
        if (has_prefix(file->path, folder))
            PUSH(context, files, ((RuntimeFile){file->path + strlen(folder), file->text}));
    return files;
}

const char *runtime_text(const char *path) {
    for (const RuntimeFile *file = runtime_files;; file++) {
        assert(file->path);
        if (strcmp(file->path, path) == 0)
            return file->text;
    }
}

const char *runtime_text_with_includes(Context *context, const char *path) {
    static const char directive[] = "#include \"";
    Text out = {.context = context};
    const char *rest = runtime_text(path);
    for (const char *line; (line = strstr(rest, directive)); rest = strchr(line, '\n') + 1) {
        const char *name = line + strlen(directive);
        text_append_bytes(&out, rest, (size_t)(line - rest));
        text_append(&out, runtime_text(format(context, "%.*s%.*s", (int)(base_name(path) - path),
                                              path, (int)strcspn(name, "\""), name)));
    }
    text_append(&out, rest);
    return text_string(&out);
}
