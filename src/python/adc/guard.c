// guard.c: turns a failure within a call from Python into a status, and frees what the call took.
//
// It is linked into each library that the package builds. ADC_FAIL comes here, and so do the
// functions that the linker is told to wrap. A failure jumps back to `adc_guard`, which leaves its
// status in errno, since cffi keeps that for each thread.
//
// Nothing may jump out of a parallel region. So with OpenMP, calls take turns on a *runner* thread.
// A failure within a region abandons the runner and its team, and Python loads a new copy of the
// library.
#undef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include <errno.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>
#endif

// The user's function may leave a block in a global, so that only tapes are sure to be garbage.
#ifndef KEEPS_MEMORY
#define KEEPS_MEMORY 0
#endif

// The linker chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void **block, size_t alignment, size_t size);
void __real_free(void *block);
_Noreturn void __real_abort(void);

// library.py has the same list.
typedef enum { CALL_DONE, CALL_FAILED, CALL_ABANDONED, CALL_NOT_STARTED } CallStatus;

enum { MESSAGE_SIZE = 1024 };

// A hash table with linear probing. Its capacity is zero or a power of two.
typedef struct {
    void **slots;
    size_t capacity, count;
} BlockSet;

typedef struct {
    void (*body)(void *frame);
    void (*clean_up)(void *frame); // After a failure, frees what may own some of the blocks.
    void *frame;
    char *message;
    CallStatus status;
    BlockSet blocks; // Those that it has allocated and not freed.
    jmp_buf on_failure;
} GuardedCall;

static _Thread_local char last_message[MESSAGE_SIZE];

#ifdef _OPENMP
static GuardedCall *current;
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static void lock_blocks(void) { pthread_mutex_lock(&blocks_lock); }
static void unlock_blocks(void) { pthread_mutex_unlock(&blocks_lock); }
#else
static _Thread_local GuardedCall *current;
static void lock_blocks(void) {}
static void unlock_blocks(void) {}
#endif

// ---- The blocks of a call ----

// Where the block is, or else where it would go.
static size_t slot_of(const BlockSet *set, const void *block) {
    size_t slot = (size_t)((uintptr_t)block * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    while (set->slots[slot &= set->capacity - 1] && set->slots[slot] != block)
        slot++;
    return slot;
}

static bool make_room(BlockSet *set) {
    if (2 * set->count < set->capacity)
        return true;
    BlockSet larger = {.capacity = set->capacity ? 2 * set->capacity : 16, .count = set->count};
    larger.slots = (void **)__real_calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            larger.slots[slot_of(&larger, set->slots[i])] = set->slots[i];
    __real_free((void *)set->slots);
    *set = larger;
    return true;
}

static void *track(void *block) {
    lock_blocks();
    if (block && current && make_room(&current->blocks)) {
        void **slot = &current->blocks.slots[slot_of(&current->blocks, block)];
        current->blocks.count += !*slot;
        *slot = block;
    }
    unlock_blocks();
    return block;
}

// The entries that follow a freed slot are entered again, as they may have passed over it.
static bool remove_block(BlockSet *set, const void *block) {
    size_t slot = set->count ? slot_of(set, block) : 0;
    if (!set->count || !set->slots[slot])
        return false;
    set->slots[slot] = NULL;
    set->count--;
    for (void *next; (next = set->slots[slot = (slot + 1) & (set->capacity - 1)]);) {
        set->slots[slot] = NULL;
        set->slots[slot_of(set, next)] = next;
    }
    return true;
}

static bool untrack(const void *block) {
    lock_blocks();
    bool was_tracked = current && remove_block(&current->blocks, block);
    unlock_blocks();
    return was_tracked;
}

static void *track_users(void *block) { return KEEPS_MEMORY ? block : track(block); }

void *adc_guard_malloc(size_t size) { return track(__real_malloc(size)); }

void adc_guard_free(void *block) {
    untrack(block);
    __real_free(block);
}

void *__wrap_malloc(size_t size) { return track_users(__real_malloc(size)); }

void *__wrap_calloc(size_t count, size_t size) { return track_users(__real_calloc(count, size)); }

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return track_users(__real_aligned_alloc(alignment, size));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    int status = __real_posix_memalign(block, alignment, size);
    track_users(status == 0 ? *block : NULL);
    return status;
}

// Where the arguments of earlier calls start, which the program has kept. Zero ends the list.
static const uintptr_t *kept_arguments;

__attribute__((visibility("default"))) void adc_guard_protect(const uintptr_t *arguments) {
    kept_arguments = arguments;
}

_Noreturn void adc_guard_fail(const char *message);

static void require_no_argument(const void *block) {
    for (const uintptr_t *kept = kept_arguments; current && kept && *kept; kept++)
        if (*kept == (uintptr_t)block)
            adc_guard_fail("the C code frees or reallocates an argument of an earlier call, whose "
                           "memory is Python's");
}

// A block from before the call still has its owner.
void *__wrap_realloc(void *block, size_t size) {
    require_no_argument(block);
    bool is_calls_own = !block || untrack(block);
    void *moved = __real_realloc(block, size);
    if (is_calls_own)
        track_users(moved || size == 0 ? moved : block);
    return moved;
}

void __wrap_free(void *block) {
    require_no_argument(block);
    adc_guard_free(block);
}

// ---- Calls ----

static void run(GuardedCall *call) {
    current = call;
    if (setjmp(call->on_failure) == 0)
        call->body(call->frame);
    else if (call->clean_up)
        call->clean_up(call->frame);
    current = NULL;
    for (size_t i = 0; call->status == CALL_FAILED && i < call->blocks.capacity; i++)
        __real_free(call->blocks.slots[i]);
    __real_free((void *)call->blocks.slots);
}

#ifdef _OPENMP
static struct {
    pthread_mutex_t turn;
    pid_t process; // In which it was started: a thread does not survive a fork.
    sem_t asked, answered;
    GuardedCall call; // It outlives the caller's stack, as an abandoned team may go on for a while.
    _Atomic bool is_abandoned;
} runner = {.turn = PTHREAD_MUTEX_INITIALIZER};

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) // A signal interrupts it.
        continue;
}

static void *serve(void *unused) {
    for (;;) {
        wait_for(&runner.asked);
        run(&runner.call);
        sem_post(&runner.answered);
    }
    return unused;
}

static bool start_runner(void) {
    pthread_t thread;
    if (runner.process != getpid() && sem_init(&runner.asked, 0, 0) == 0 &&
        sem_init(&runner.answered, 0, 0) == 0 && pthread_create(&thread, NULL, serve, NULL) == 0)
        runner.process = getpid();
    return runner.process == getpid();
}

static CallStatus carry_out(GuardedCall *call) {
    pthread_mutex_lock(&runner.turn);
    CallStatus status = runner.is_abandoned ? CALL_NOT_STARTED : CALL_FAILED;
    strcpy(call->message, "cannot start a thread");
    if (!runner.is_abandoned && start_runner()) {
        runner.call = *call;
        sem_post(&runner.asked);
        wait_for(&runner.answered);
        status = runner.call.status;
    }
    pthread_mutex_unlock(&runner.turn);
    return status;
}

// The first of the team to fail answers the caller.
static void abandon_if_in_region(const char *message) {
    if (omp_get_level() == 0)
        return;
    if (!atomic_exchange(&runner.is_abandoned, true)) {
        (void)snprintf(current->message, MESSAGE_SIZE, "%s", message);
        current->status = CALL_ABANDONED;
        sem_post(&runner.answered);
    }
    for (;;)
        pause();
}
#else
static CallStatus carry_out(GuardedCall *call) {
    run(call);
    return call->status;
}

static void abandon_if_in_region(const char *message) { (void)message; }
#endif

void adc_guard(void (*body)(void *frame), void (*clean_up)(void *frame), void *frame) {
    GuardedCall call = {body, clean_up, frame, .message = last_message};
    CallStatus status = carry_out(&call);
    errno = (int)status;
}

__attribute__((visibility("default"))) const char *adc_guard_message(void) { return last_message; }

// ---- Failures ----

_Noreturn void adc_guard_fail(const char *message) {
    if (!current) { // This is a constructor, or a thread that the user's code has started.
        (void)fprintf(stderr, "adc: %s\n", message);
        __real_abort();
    }
    abandon_if_in_region(message);
    (void)snprintf(current->message, MESSAGE_SIZE, "%s", message);
    current->status = CALL_FAILED;
    longjmp(current->on_failure, 1);
}

_Noreturn void __wrap_abort(void) { adc_guard_fail("the C code has called abort()"); }

_Noreturn void __wrap_exit(int status) {
    char message[MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "the C code has called exit(%d)", status);
    adc_guard_fail(message);
}

_Noreturn void __wrap___assert_fail(const char *test, const char *file, unsigned line,
                                    const char *function) {
    char message[MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "%s:%u: assertion failed in %s: %s", file, line,
                   function, test);
    adc_guard_fail(message);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
