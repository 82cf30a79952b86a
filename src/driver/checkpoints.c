// checkpoints.c: takes FILE:LINE=N, and the call that the annotation expands to, to a loop.
#include "driver/driver.h"

#include "opt/passes.h"

#include <stdlib.h>
#include <string.h>

static const Location nowhere = {0};

typedef struct {
    const char *path;
    long line, snapshots;
} Wish;

static Wish parse_wish(Context *context, const char *text) {
    const char *colon = strrchr(text, ':');
    char *end = NULL;
    Wish wish = {0};
    if (colon && colon > text) {
        wish.path = format(context, "%.*s", (int)(colon - text), text);
        wish.line = strtol(colon + 1, &end, 10);
        if (*end == '=')
            wish.snapshots = strtol(end + 1, &end, 10);
    }
    if (!end || *end || wish.line < 1 || wish.snapshots < 1 || wish.snapshots > MOST_SNAPSHOTS)
        fail(context, nowhere, "--checkpoint '%s' is not FILE:LINE=N, with N from 1 to %d", text,
             MOST_SNAPSHOTS);
    return wish;
}

void check_checkpoints(Context *context, const AdcRequest *request) {
    for (int i = 0; i < request->checkpoints.count; i++)
        parse_wish(context, request->checkpoints.items[i]);
}

// The shorter path has to be the last components of the longer.
static bool is_same_file(const char *first, const char *second) {
    size_t length = strlen(first), other_length = strlen(second);
    if (length < other_length)
        return is_same_file(second, first);
    const char *tail = first + length - other_length;
    return strcmp(tail, second) == 0 && (tail == first || tail[-1] == '/');
}

static void add_wish(Module *module, const char *text) {
    Wish wish = parse_wish(module->context, text);
    int count = module->checkpoints.count;
    FOR_EACH (Function *const, function, module->functions) {
        if (!(*function)->body)
            continue;
        FOR_EACH_NESTED_OP (op, (*function)->body)
            if (op_is_loop(op) && op->location.line == wish.line && op->location.file &&
                is_same_file(op->location.file->path, wish.path))
                PUSH(module->context, module->checkpoints,
                     ((Checkpoint){op->location, (int)wish.snapshots}));
    }
    if (module->checkpoints.count == count)
        fail(module->context, nowhere, "--checkpoint: no loop starts on line %ld of '%s'",
             wish.line, wish.path);
}

static Op *next_annotation(const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_CALL && op_callee(op) &&
            strcmp(op_callee(op)->name, "adc_internal_checkpoint") == 0)
            return op;
    return NULL;
}

static void add_annotation(Module *module, const Function *function, Op *call) {
    const Op *loop = call;
    while (loop && !op_is_loop(loop))
        loop = op_next_nested(loop, function->body);
    const Value *count = op_operand(call, 1);
    if (!loop || count->kind != VALUE_INTEGER || count->integer < 1 ||
        count->integer > MOST_SNAPSHOTS)
        fail(module->context, call->location,
             "ADC_CHECKPOINT goes in front of a loop, and takes a constant from 1 to %d",
             MOST_SNAPSHOTS);
    PUSH(module->context, module->checkpoints, ((Checkpoint){loop->location, (int)count->integer}));
    op_erase(call);
}

void find_checkpoints(Module *module, const AdcRequest *request) {
    for (int i = 0; i < request->checkpoints.count; i++)
        add_wish(module, request->checkpoints.items[i]);
    FOR_EACH (Function *const, function, module->functions) {
        if (!(*function)->body || !next_annotation(*function))
            continue;
        fold_operations(module, *function);
        for (Op *call; (call = next_annotation(*function));)
            add_annotation(module, *function, call);
    }
}
