// context.c: the arena, its clean-ups, and unwinding.
#include "support/context.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
enum { GAP = 16 }; // After each allocation, so that the sanitizer sees an overrun.
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { GAP = 0 };
#endif

// Blocks double in size. The larger ask for huge pages, as passes chase pointers all over them.
enum {
    CACHE_LINE = 64,
    LARGEST_PAGE = 64 << 10, // Of the ordinary kind.
    SMALLEST_BLOCK = 256 << 10,
    HUGE_PAGE = 2 << 20,
    LARGEST_BLOCK = 32 << 20,
    ALIGNMENT = _Alignof(max_align_t),
};

struct ArenaBlock {
    _Alignas(CACHE_LINE) ArenaBlock *previous; // So that no op straddles more lines than it must.
    size_t size, used;                         // Both include this header.
};

struct Cleanup {
    Cleanup *previous;
    void (*release)(void *resource);
    void *resource;
};

bool context_try(Context *context, void (*action)(void *state), void *state) {
    jmp_buf *const outer = context->on_error;
    const bool is_outer_failing = context->is_failing;
    jmp_buf here;
    if (setjmp(here) == 0) {
        context->on_error = &here;
        context->is_failing = false;
        action(state);
    } else {
        context->is_failing = true;
    }
    bool has_succeeded = !context->is_failing;
    context->on_error = outer;
    context->is_failing = is_outer_failing;
    return has_succeeded;
}

void context_fail_later(Context *context) { context_owner(context)->is_failing = true; }

void context_stop_if_failing(Context *context) {
    if (context_owner(context)->is_failing)
        context_unwind(context);
}

bool context_attempt(Context *context, void (*action)(void *state), void *state) {
    if (context_try(context, action, state))
        return true;
    if (context->out_of_memory)
        context_unwind(context);
    context_fail_later(context);
    return false;
}

_Noreturn void context_unwind(Context *context) {
    context = context_owner(context);
    assert(context->on_error);
    longjmp(*context->on_error, 1);
}

static _Noreturn void run_out_of_memory(Context *context) {
    context_owner(context)->out_of_memory = true;
    context_unwind(context);
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) & ~(unit - 1); }

static ArenaBlock *map_block(size_t size) {
    ArenaBlock *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (size > HUGE_PAGE)
        madvise(block, size, MADV_HUGEPAGE);
#endif
    *block = (ArenaBlock){.size = size, .used = sizeof *block};
    ASAN_POISON_MEMORY_REGION(block + 1, size - sizeof *block);
    return block;
}

// A large request gets a block of its own behind the current one, which stays in use.
static ArenaBlock *add_block(ArenaBlock **current, size_t bytes) {
    size_t size = *current ? 2 * (*current)->size : SMALLEST_BLOCK;
    size = size < LARGEST_BLOCK ? size : LARGEST_BLOCK;
    bool is_large = bytes > size / 4;
    if (is_large)
        size = sizeof(ArenaBlock) + ALIGNMENT + bytes;
    ArenaBlock *block = map_block(size > HUGE_PAGE ? round_up(size, HUGE_PAGE) : size);
    if (!block)
        return NULL;
    ArenaBlock **link = is_large && *current ? &(*current)->previous : current;
    block->previous = *link;
    *link = block;
    return block;
}

// A type's alignment divides its size.
static size_t alignment_for(size_t size) {
    size_t multiple = size | ALIGNMENT;
    return GAP ? ALIGNMENT : multiple & -multiple;
}

static void *try_allocate(Context *context, Pool pool, size_t count, size_t size) {
    Context *root = context_owner(context);
    root->allocations++;
    if (root->allocation_limit && root->allocations > root->allocation_limit)
        return NULL;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    ArenaBlock *block = context->blocks[pool];
    if (!block || block->size - block->used < ALIGNMENT + bytes + GAP)
        block = add_block(&context->blocks[pool], bytes + GAP);
    if (!block)
        return NULL;
    size_t start = round_up(block->used, alignment_for(size));
    block->used = start + bytes + GAP;
    ASAN_UNPOISON_MEMORY_REGION((char *)block + start, bytes);
    return (char *)block + start;
}

void *allocate_in(Context *context, Pool pool, size_t count, size_t size) {
    void *memory = try_allocate(context, pool, count, size);
    if (!memory)
        run_out_of_memory(context);
    return memory;
}

void *allocate(Context *context, size_t count, size_t size) {
    return allocate_in(context, POOL_GENERAL, count, size);
}

void discard(void *memory, size_t count, size_t size) {
    size_t bytes = count * size, skipped = -(uintptr_t)memory % LARGEST_PAGE;
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    if (bytes >= skipped + LARGEST_PAGE)
        madvise((char *)memory + skipped, (bytes - skipped) / LARGEST_PAGE * LARGEST_PAGE,
                MADV_DONTNEED);
}

void context_defer(Context *context, void (*release)(void *resource), void *resource) {
    Cleanup *cleanup = try_allocate(context, POOL_GENERAL, 1, sizeof *cleanup);
    if (!cleanup) {
        release(resource);
        run_out_of_memory(context);
    }
    *cleanup = (Cleanup){context->cleanups, release, resource};
    context->cleanups = cleanup;
}

static void release_blocks(ArenaBlock *block) {
    while (block) {
        const ArenaBlock header = *block;
        ASAN_UNPOISON_MEMORY_REGION(block, header.size);
        munmap(block, header.size);
        block = header.previous;
    }
}

void context_release(Context *context) {
    for (Cleanup *cleanup = context->cleanups; cleanup; cleanup = cleanup->previous)
        cleanup->release(cleanup->resource);
    for (int pool = 0; pool < POOL_COUNT; pool++)
        release_blocks(context->blocks[pool]);
    *context = (Context){0};
}

// ---- Scratch contexts ----

static void release_scratch(void *scratch) { context_release(scratch); }

Context *scratch_open(Context *owner) {
    owner = context_owner(owner);
    Context *scratch = owner->next_spare;
    if (scratch) {
        owner->next_spare = scratch->next_spare;
        return scratch;
    }
    scratch = NEW(owner, Context);
    scratch->owner = owner;
    context_defer(owner, release_scratch, scratch);
    return scratch;
}

// The link to the largest block that is worth keeping, or null.
static ArenaBlock **block_to_keep(ArenaBlock **link) {
    ArenaBlock **best = NULL;
    for (; *link; link = &(*link)->previous)
        if ((*link)->size <= LARGEST_BLOCK && (!best || (*link)->size > (*best)->size))
            best = link;
    return best;
}

static void empty_block(ArenaBlock *block) {
    size_t bytes = block->used - sizeof *block;
    ASAN_UNPOISON_MEMORY_REGION(block + 1, bytes);
    memset(block + 1, 0, bytes);
    ASAN_POISON_MEMORY_REGION(block + 1, bytes);
    *block = (ArenaBlock){.size = block->size, .used = sizeof *block};
}

// One block stays, so that a task which is repeated seldom waits for the system to find pages.
void scratch_clear(Context *scratch) {
    assert(scratch->owner);
    ArenaBlock **blocks = &scratch->blocks[POOL_GENERAL], **link = block_to_keep(blocks);
    ArenaBlock *kept = link ? *link : NULL;
    if (kept) {
        *link = kept->previous;
        empty_block(kept);
    }
    release_blocks(*blocks);
    *blocks = kept;
}

void scratch_close(Context *scratch) {
    scratch_clear(scratch);
    scratch->next_spare = scratch->owner->next_spare;
    scratch->owner->next_spare = scratch;
}
