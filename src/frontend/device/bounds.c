// bounds.c: reads what a kernel's attributes say of the size of its blocks.
//
// libclang hides an attribute's arguments, so they come from the printed declaration.
#include "frontend/clang/tokens.h"
#include "frontend/device/device.h"

#include <stdlib.h>
#include <string.h>

static const char *printed_head(Context *context, CXCursor kernel) {
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(kernel);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
    const char *text = take_string(context, clang_getCursorPrettyPrinted(kernel, policy));
    clang_PrintingPolicy_dispose(policy);
    return text;
}

// Reads one argument, and moves `*text` past it. Gives 0 for what has no value outside its scope.
static int read_argument(Context *context, Unit *unit, const char **text) {
    const char *start = *text, *end = find_outer(start, ",");
    char *after_number = NULL;
    int64_t number = strtol(start, &after_number, 10);
    *text = end + (*end != '\0');
    if (after_number != end &&
        !unit_evaluate(context, unit, format(context, "%.*s", (int)(end - start), start), &number))
        return 0;
    return number > 0 && number <= INT32_MAX ? (int)number : 0;
}

static const char *arguments_of(const char *head, const char *opening) {
    const char *found = strstr(head, opening);
    return found ? found + strlen(opening) : NULL;
}

BlockBounds read_block_bounds(Context *context, Unit *unit, CXCursor kernel) {
    BlockBounds bounds = {0};
    const char *head = printed_head(context, kernel);
    const char *most = arguments_of(head, "diagnose_if(!(");
    const char *sizes = arguments_of(head, "reqd_work_group_size(");
    if (most) {
        int threads = read_argument(context, unit, &most);
        bounds.most_threads = threads && threads < LARGEST_BLOCK ? threads : LARGEST_BLOCK;
    }
    for (int axis = 0; sizes && axis < COUNT_OF(bounds.sizes); axis++)
        bounds.sizes[axis] = read_argument(context, unit, &sizes);
    int64_t threads = (int64_t)bounds.sizes[0] * bounds.sizes[1];
    if (sizes && threads <= LARGEST_BLOCK && threads * bounds.sizes[2] <= LARGEST_BLOCK)
        bounds.most_threads = (int)threads * bounds.sizes[2];
    return bounds;
}
