// context.c: the arena, its clean-ups, and unwinding.
#include "support/context.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

enum { BLOCK_SIZE = 256 * 1024, ALIGNMENT = _Alignof(max_align_t) };

struct ArenaBlock {
    ArenaBlock *previous;
    size_t size, used;
    _Alignas(max_align_t) unsigned char bytes[];
};

struct Cleanup {
    Cleanup *previous;
    void (*release)(void *resource);
    void *resource;
};

bool context_try(Context *context, void (*action)(void *state), void *state) {
    jmp_buf *const outer = context->on_error;
    jmp_buf here;
    if (setjmp(here) != 0) {
        context->on_error = outer;
        return false;
    }
    context->on_error = &here;
    action(state);
    context->on_error = outer;
    return true;
}

_Noreturn void context_unwind(Context *context) {
    assert(context->on_error);
    longjmp(*context->on_error, 1);
}

static _Noreturn void run_out_of_memory(Context *context) {
    context->out_of_memory = true;
    context_unwind(context);
}

// A large request gets a block of its own behind the current one, which stays in use.
static ArenaBlock *add_block(Context *context, size_t bytes) {
    bool is_large = bytes > BLOCK_SIZE / 4;
    size_t size = is_large ? bytes : BLOCK_SIZE;
    ArenaBlock *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    ArenaBlock **link = is_large && context->blocks ? &context->blocks->previous : &context->blocks;
    block->size = size;
    block->previous = *link;
    *link = block;
    return block;
}

static void *try_allocate(Context *context, size_t count, size_t size) {
    context->allocations++;
    if (context->allocation_limit && context->allocations > context->allocation_limit)
        return NULL;
    if (size && count > SIZE_MAX / 2 / size)
        return NULL;
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    ArenaBlock *block = context->blocks;
    if (!block || block->size - block->used < bytes)
        block = add_block(context, bytes);
    if (!block)
        return NULL;
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void *allocate(Context *context, size_t count, size_t size) {
    void *memory = try_allocate(context, count, size);
    if (!memory)
        run_out_of_memory(context);
    return memory;
}

void context_defer(Context *context, void (*release)(void *resource), void *resource) {
    Cleanup *cleanup = try_allocate(context, 1, sizeof *cleanup);
    if (!cleanup) {
        release(resource);
        run_out_of_memory(context);
    }
    *cleanup = (Cleanup){context->cleanups, release, resource};
    context->cleanups = cleanup;
}

void context_release(Context *context) {
    for (Cleanup *cleanup = context->cleanups; cleanup; cleanup = cleanup->previous)
        cleanup->release(cleanup->resource);
    while (context->blocks) {
        ArenaBlock *block = context->blocks;
        context->blocks = block->previous;
        free(block);
    }
    *context = (Context){0};
}
