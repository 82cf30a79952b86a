// tape.c: the arena that holds what the reverse sweep needs.
#include "marks.h"

// HELPER ADC_FAIL
#if !defined ADC_FAIL && (defined __GNUC__ || defined __clang__) && !__STDC_HOSTED__
#define ADC_FAIL(message) ((void)(message), __builtin_trap())
#elif !defined ADC_FAIL
#include <stdio.h>
#include <stdlib.h>
#define ADC_FAIL(message) (fprintf(stderr, "adc: %s\n", message), abort())
#endif

// HELPER adc_tape needs <stddef.h>
/* An arena for what the reverse sweep needs: a list of blocks, each used from its end down. */
typedef struct {
    struct adc_block *block;
    size_t room;      /* Bytes left in that block. */
    size_t next_size; /* The least size for the next one. */
#if HAS_GARBAGE
    struct adc_garbage *garbage;
    struct adc_garbage *on_failure; /* Null, or what to release if memory runs out. */
#endif
} adc_tape;

struct adc_block {
    struct adc_block *previous;
    size_t size;
};
#if HAS_GARBAGE

struct adc_garbage {
    struct adc_garbage *next;
    void (*release)(void *);
    void *memory;
};
#endif

// HELPER adc_spares needs adc_tape <stdlib.h>
/* Up to ADC_SPARE_BYTES of large blocks wait for the next call, which then has no page faults. */
#if !defined ADC_SPARE_BYTES && !defined ADC_MALLOC && !defined ADC_FREE && !defined malloc
#if defined __GNUC__ && (defined __unix__ || defined __APPLE__ || defined _WIN32)
#define ADC_SPARE_BYTES (__GCC_ATOMIC_INT_LOCK_FREE == 2 ? 256 << 20 : 0)
#endif
#endif
#ifndef ADC_SPARE_BYTES
#define ADC_SPARE_BYTES 0
#endif
#ifndef ADC_MALLOC
#define ADC_MALLOC malloc
#endif
#ifndef ADC_FREE
#define ADC_FREE free
#endif

#if defined __GNUC__ && ADC_SPARE_BYTES
static struct {
    struct adc_block *smallest; /* Each leads to the next in size. */
    size_t bytes;
    int is_locked;
} adc_spares;

/* Small blocks are left to malloc, and so is any block if another thread keeps the lock. */
static int adc_lock_spares(size_t size) {
    for (int tries = size < 65536 ? 0 : 1000; tries > 0; tries--)
        if (!__atomic_exchange_n(&adc_spares.is_locked, 1, __ATOMIC_ACQUIRE))
            return 1;
    return 0;
}

/* Removes the smallest spare that has room. If all are too small, it frees them. */
static struct adc_block *adc_reuse(size_t size) {
    if (!adc_lock_spares(size))
        return NULL;
    struct adc_block **link = &adc_spares.smallest, *outgrown = NULL;
    while (*link && (*link)->size < size)
        link = &(*link)->previous;
    struct adc_block *block = *link;
    if (block) {
        *link = block->previous;
        adc_spares.bytes -= block->size;
    } else {
        outgrown = adc_spares.smallest;
        adc_spares.smallest = NULL;
        adc_spares.bytes = 0;
    }
    __atomic_store_n(&adc_spares.is_locked, 0, __ATOMIC_RELEASE);
    while (outgrown) {
        struct adc_block *next = outgrown->previous;
        ADC_FREE(outgrown);
        outgrown = next;
    }
    return block;
}

/* Runs when the program ends, or when this library is unloaded. */
__attribute__((destructor)) static void adc_free_spares(void) { adc_reuse((size_t)-1); }
#endif

// HELPER adc_take needs adc_spares ADC_FAIL <stdint.h>
static void adc_grow(adc_tape *tape, size_t bytes) {
    size_t usual = tape->next_size ? tape->next_size : 4096;
    size_t size = bytes < usual ? usual : (bytes | 15) + 1;
    struct adc_block *block = NULL;
#if defined __GNUC__ && ADC_SPARE_BYTES
    block = adc_reuse(size);
#endif
    if (block)
        size = block->size;
    else
        block = ADC_MALLOC(sizeof *block + size);
#if HAS_GARBAGE
    if (!block && tape->on_failure)
        tape->on_failure->release(tape->on_failure->memory);
#endif
    if (!block)
        ADC_FAIL("out of memory for the tape; give the longest loop a --checkpoint");
    *block = (struct adc_block){tape->block, size};
    tape->block = block;
    tape->room = size;
    tape->next_size = 2 * usual;
}

/* Room for `count` objects, which stay where they are until the tape is cleared or destroyed. */
static inline void *adc_take(adc_tape *tape, size_t count, size_t size) {
    if (size && count > PTRDIFF_MAX / 2 / size)
        ADC_FAIL("the tape is too large; give the longest loop a --checkpoint");
    /* Large arrays that lay whole pages apart would compete for the same lines of the cache. */
    size_t bytes = count * size + (count * size >= 16384 && count * size % 4096 == 0 ? 832 : 0);
    if (bytes >= tape->room)
        adc_grow(tape, bytes);
    size_t alignment = size % 16 ? size & -size : 16;
    tape->room = (tape->room - bytes) & -alignment;
    return (char *)(tape->block + 1) + tape->room;
}

// HELPER adc_take_zeroed needs adc_take <string.h>
static inline void *adc_take_zeroed(adc_tape *tape, size_t count, size_t size) {
    return memset(adc_take(tape, count, size), 0, count * size);
}

// HELPER adc_align needs <stdint.h>
/* For a type that needs more alignment than the tape gives: take one more, and round up. */
static inline void *adc_align(void *memory, size_t alignment) {
    return (char *)memory + (-(uintptr_t)memory & (alignment - 1));
}

// HELPER adc_call_later needs adc_take
static inline void adc_call_later(adc_tape *tape, void (*release)(void *), void *memory) {
    struct adc_garbage *garbage = adc_take(tape, 1, sizeof *garbage);
    *garbage = (struct adc_garbage){tape->garbage, release, memory};
    tape->garbage = garbage;
}

// HELPER adc_free_later needs adc_call_later
/* Frees a heap block once the reverse sweep is done with it. */
static inline void adc_free_later(adc_tape *tape, void *memory) {
    adc_call_later(tape, free, memory);
}

// HELPER adc_destroy needs adc_spares
/* Makes a block a spare, or frees it. */
static void adc_retire(struct adc_block *block) {
#if defined __GNUC__ && ADC_SPARE_BYTES
    if (adc_lock_spares(block->size)) {
        struct adc_block **link = &adc_spares.smallest;
        while (*link && (*link)->size < block->size)
            link = &(*link)->previous;
        int fits = block->size <= (size_t)(ADC_SPARE_BYTES)-adc_spares.bytes;
        if (fits) {
            block->previous = *link;
            *link = block;
            adc_spares.bytes += block->size;
        }
        __atomic_store_n(&adc_spares.is_locked, 0, __ATOMIC_RELEASE);
        if (fits)
            return;
    }
#endif
    ADC_FREE(block);
}
#if HAS_GARBAGE

static void adc_collect(adc_tape *tape) {
    for (; tape->garbage; tape->garbage = tape->garbage->next)
        tape->garbage->release(tape->garbage->memory);
}
#endif

/* Gives up every block. If the tape is used again, one block will hold as much as they did. */
static void adc_destroy(adc_tape *tape) {
#if HAS_GARBAGE
    adc_collect(tape);
#endif
    tape->room = tape->next_size = 0;
    while (tape->block) {
        struct adc_block *block = tape->block;
        tape->block = block->previous;
        tape->next_size += block->size;
        adc_retire(block);
    }
}

// HELPER adc_clear needs adc_destroy
/* Gives back all that was taken, and keeps the memory once it is in one block. */
static inline void adc_clear(adc_tape *tape) {
#if HAS_GARBAGE
    adc_collect(tape);
#endif
    if (tape->block && tape->block->previous)
        adc_destroy(tape);
    else if (tape->block)
        tape->room = tape->block->size;
}

// HELPER adc_keep needs adc_take
/* Moves a tape into itself, so that it outlives the function that made it. */
static adc_tape *adc_keep(adc_tape *tape) {
    adc_tape *kept = adc_take(tape, 1, sizeof *kept);
    *kept = *tape;
    return kept;
}

// HELPER adc_release_tape needs adc_destroy
static void adc_release_tape(const adc_tape *kept) {
    adc_tape tape = *kept;
    adc_destroy(&tape);
}
