// helpers.c: cuts the files of helpers/ into helpers, and fills in their marks.
#include "runtime/runtime.h"

#include <string.h>

static const char *const helper_files[] = {
    "gpu_threads.h", "gpu_math.c", "gpu_narrow.h", "opencl_host.c", "lanes.c", "lanes_math.c",
    "math.c", "stack.c", "tape.c", "threads.c", "shadow.c", "products.c", "sparse.c", "colouring.c",
    "pattern.c", "entries.c", "blocks.c",
    // Those of implicit rules.
    "implicit/system.h", "implicit/roots.h", "implicit/band.h", "implicit/krylov.h",
    "implicit/solve.c", "implicit/probe.c"};

#define HEADING "\n// HELPER "

// Ends `line` at the separator, and gives what came after it; or null if there is none.
static const char *cut_at(char *line, const char *separator) {
    char *found = strstr(line, separator);
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(separator);
}

// The text ends at the blank line before the next `//` comment, or with the file.
static Helper read_helper(Context *context, const char *heading) {
    const char *text = strchr(heading, '\n') + 1, *end = strstr(text, "\n\n//");
    Text line = {.context = context};
    text_append_bytes(&line, heading, strcspn(heading, "\n"));
    const char *needs = cut_at(line.bytes, " needs "), *dialects = cut_at(line.bytes, " for ");
    return (Helper){line.bytes, end ? format(context, "%.*s\n", (int)(end - text), text) : text,
                    dialects, needs ? needs : ""};
}

HelperList read_helpers(Context *context) {
    HelperList helpers = {0};
    for (int i = 0; i < COUNT_OF(helper_files); i++)
        for (const char *at = runtime_text(format(context, "helpers/%s", helper_files[i]));
             (at = strstr(at, HEADING)); at++)
            PUSH(context, helpers, read_helper(context, at + strlen(HEADING)));
    return helpers;
}

// Appends what the mark or the character at the start of `text` stands for, and gives the rest.
static const char *fill_mark(Text *out, const char *text, HelperForm form) {
    if (has_prefix(text, "Scalar")) {
        text_append(out, form.type);
        return text + strlen("Scalar");
    }
    if (has_prefix(text, "TYPED(")) {
        const char *name = text + strlen("TYPED(");
        text_format(out, "%.*s%s", (int)strcspn(name, ")"), name, form.suffix);
        return strchr(name, ')') + 1;
    }
    if (has_prefix(text, "#if HAS_GARBAGE\n")) {
        const char *lines = strchr(text, '\n') + 1, *end = strstr(lines, "#endif\n");
        text_append_bytes(out, lines, form.has_garbage ? (size_t)(end - lines) : 0);
        return strchr(end, '\n') + 1;
    }
    size_t length = 1 + strcspn(text + 1, "ST#");
    text_append_bytes(out, text, length);
    return text + length;
}

const char *helper_in_form(Context *context, const char *text, HelperForm form) {
    Text out = {.context = context};
    while (*text)
        text = fill_mark(&out, text, form);
    return text_string(&out);
}
