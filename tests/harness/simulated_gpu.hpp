// simulated_gpu.hpp: runs CUDA kernels on the CPU, each of their threads as a fiber.
//
// ThreadSanitizer is told of no order but that of the barriers, so it sees any race within or
// between blocks. Threads that wait for each other in different places fail an assertion.
// threads.py rewrites declarations of shared memory into calls to this file.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <sanitizer/tsan_interface.h>
#include <ucontext.h>
#include <utility>
#include <vector>

#define UNWATCHED __attribute__((no_sanitize("thread")))

struct dim3 {
    unsigned x, y, z;
    UNWATCHED dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    UNWATCHED unsigned count() const { return x * y * z; }
    UNWATCHED dim3 place_of(unsigned i) const { return {i % x, i / x % y, i / x / y}; }
};

#ifndef WARP_THREADS
#define WARP_THREADS 32
#endif

typedef unsigned long long Mask;

// Where a thread waits for others. A block's barrier has no mask.
struct Meeting {
    const char *function;
    Mask mask;
};

struct Block {
    enum { ARRAYS = 64, ARRAY_BYTES = 2048 };
    alignas(16) char arrays[ARRAYS][ARRAY_BYTES], dynamic[ARRAY_BYTES];
};

struct Fiber {
    ucontext_t context;
    void *watched_as;
    bool is_running;
    Meeting meeting;               // Its function is null unless the thread waits.
    Mask offer;                    // What it brings there.
    Mask offers[WARP_THREADS];     // What those of its warp brought to its last meeting.
    Mask present;                  // Which of them came.
    long *passage, passages[1024]; // What orders it after them, and such as it has led.
    unsigned meetings_led;
    alignas(16) char stack[1 << 16];
};

enum { MOST_BLOCKS = 4, MOST_THREADS = 300 };

static Block blocks[MOST_BLOCKS], *own_block;
static Fiber fibers[MOST_THREADS], scheduler, *own_fiber;
static dim3 threadIdx, blockIdx, blockDim, gridDim;
static const std::function<void()> *launched;
static long start_of_launch, end_of_launch;

UNWATCHED static void switch_between(Fiber *from, Fiber *to) {
    __tsan_switch_to_fiber(to->watched_as, __tsan_switch_to_fiber_no_sync);
    swapcontext(&from->context, &to->context);
}

// ---- What a kernel needs ----

static void *shared_array(int number) { return own_block->arrays[number % Block::ARRAYS]; }
static void __trap() { _Exit(3); }

UNWATCHED static unsigned own_number() { return (own_fiber - fibers) % blockDim.count(); }
UNWATCHED static int own_rank() { return own_number() % WARP_THREADS; }

// Waits for the others, but for those that have ended.
UNWATCHED static void meet(const char *function, Mask mask, Mask offer = 0) {
    assert((!mask || mask >> own_rank() & 1) && "a thread is not in its own mask");
    own_fiber->meeting = {function, mask};
    own_fiber->offer = offer;
    switch_between(own_fiber, &scheduler);
}

// The first meeting agrees on a passage, and the second makes sure that all have entered it.
UNWATCHED static void synchronize(const char *function, Mask mask) {
    meet(function, mask);
    long *passage = own_fiber->passage;
    __tsan_release(passage);
    meet(function, mask);
    __tsan_acquire(passage);
}

// All threads have to wait at the same call, so its address names the meeting.
UNWATCHED static void __syncthreads() { synchronize((const char *)__builtin_return_address(0), 0); }
UNWATCHED static void __syncwarp(Mask mask = ~0ULL) { synchronize("__syncwarp", mask); }

// A thread that takes no part gives a NaN.
template <class T> UNWATCHED static T shuffle(const char *function, Mask mask, T value, int source) {
    union {
        Mask bits;
        T value;
    } cell = {0};
    cell.value = value;
    meet(function, mask, cell.bits);
    cell.bits = own_fiber->present >> source & 1 ? own_fiber->offers[source] : ~0ULL;
    return cell.value;
}

#define SHUFFLE(function, source, is_outside)                                                      \
    template <class T> static T function(Mask mask, T value, int amount, int width = WARP_THREADS) { \
        int rank = own_rank(), first = rank & -width, last = rank | (width - 1);                   \
        amount &= WARP_THREADS - 1;                                                                \
        return shuffle(#function, mask, value, (is_outside) ? rank : (source));                    \
    }

SHUFFLE(__shfl_sync, first + amount % width, false)
SHUFFLE(__shfl_up_sync, rank - amount, rank - amount < first)
SHUFFLE(__shfl_down_sync, rank + amount, rank + amount > last)
SHUFFLE(__shfl_xor_sync, rank ^ amount, (rank ^ amount) > last)

UNWATCHED static Mask __ballot_sync(Mask mask, bool condition) {
    meet("__ballot_sync", mask, condition);
    Mask votes = 0;
    for (int rank = 0; rank < WARP_THREADS; rank++)
        votes |= (own_fiber->present >> rank & own_fiber->offers[rank] & 1) << rank;
    return votes;
}

static bool __any_sync(Mask mask, bool condition) { return __ballot_sync(mask, condition); }
static bool __all_sync(Mask mask, bool condition) { return !__ballot_sync(mask, !condition); }
static int __popc(unsigned bits) { return __builtin_popcount(bits); }
static int __ffs(unsigned bits) { return __builtin_ffs(bits); }
static int __clz(unsigned bits) { return bits ? __builtin_clz(bits) : 32; }
static const int warpSize = WARP_THREADS;

template <class T> static T atomicAdd(T *cell, T amount) {
    assert(((void *)cell < fibers || (void *)cell >= std::end(fibers)) && "it is local memory");
    T old, sum;
    __atomic_load(cell, &old, __ATOMIC_RELAXED);
    sum = old + amount;
    __atomic_store(cell, &sum, __ATOMIC_RELAXED);
    return old;
}

// ---- Launches ----

UNWATCHED static void run_fiber() {
    for (;;) {
        __tsan_acquire(&start_of_launch);
        (*launched)();
        __tsan_release(&end_of_launch);
        own_fiber->is_running = false;
        switch_between(own_fiber, &scheduler);
    }
}

UNWATCHED static void start(Fiber *fiber) {
    fiber->is_running = true;
    if (fiber->watched_as)
        return;
    fiber->watched_as = __tsan_create_fiber(0);
    getcontext(&fiber->context);
    fiber->context.uc_stack = {fiber->stack, 0, sizeof fiber->stack};
    makecontext(&fiber->context, run_fiber, 0);
}

// Lets the threads go on that wait with this one, if all have come.
UNWATCHED static bool end_meeting(Fiber *fiber) {
    Meeting meeting = fiber->meeting;
    unsigned size = blockDim.count(), number = (fiber - fibers) % size;
    unsigned first = meeting.mask ? number - number % WARP_THREADS : 0;
    if (meeting.mask)
        size = size - first < WARP_THREADS ? size - first : WARP_THREADS;
    Fiber *group = fiber - number + first, *members[MOST_THREADS];
    Mask present = 0;
    int count = 0;
    for (unsigned i = size; i-- > 0;) {
        if (!group[i].is_running || (meeting.mask && !(meeting.mask >> i & 1)))
            continue;
        if (group[i].meeting.function != meeting.function || group[i].meeting.mask != meeting.mask)
            return false;
        members[count++] = &group[i];
        present |= 1ULL << i % WARP_THREADS;
    }
    long *passage = &fiber->passages[fiber->meetings_led++ % (sizeof fiber->passages / sizeof(long))];
    for (int i = 0; i < count; i++) {
        members[i]->meeting.function = nullptr;
        members[i]->passage = passage;
        members[i]->present = present;
        for (unsigned rank = 0; meeting.mask && rank < size; rank++)
            members[i]->offers[rank] = group[rank].offer;
    }
    return true;
}

// Shared memory starts as NaNs.
UNWATCHED static void simulate(dim3 grid, dim3 size, const std::function<void()> &kernel) {
    unsigned count = grid.count() * size.count();
    if (grid.count() > MOST_BLOCKS || count > MOST_THREADS)
        abort();
    gridDim = grid;
    blockDim = size;
    launched = &kernel;
    scheduler.watched_as = __tsan_get_current_fiber();
    memset(blocks, 0xff, grid.count() * sizeof *blocks);
    for (unsigned i = 0; i < count; i++)
        start(&fibers[i]);
    __tsan_release(&start_of_launch);
    for (unsigned i = 0, running = count, idle = 0; running > 0; i = (i + 1) % count) {
        assert(idle++ <= count && "the threads wait for each other in different places");
        if (!fibers[i].is_running || (fibers[i].meeting.function && !end_meeting(&fibers[i])))
            continue;
        idle = 0;
        blockIdx = grid.place_of(i / size.count());
        threadIdx = size.place_of(i % size.count());
        own_block = &blocks[i / size.count()];
        switch_between(&scheduler, own_fiber = &fibers[i]);
        running -= !own_fiber->is_running;
    }
    __tsan_acquire(&end_of_launch);
}

// ---- What a launcher needs ----

enum { cudaSuccess, cudaErrorInvalidValue };
typedef void *cudaStream_t;

template <class... Types, size_t... positions>
static void call_with(void (*kernel)(Types...), void **arguments, std::index_sequence<positions...>) {
    kernel(*static_cast<Types *>(arguments[positions])...);
}

template <class... Types>
static int cudaLaunchKernel(void (*kernel)(Types...), dim3 grid, dim3 size, void **arguments,
                            size_t shared_bytes, cudaStream_t) {
    if (shared_bytes > Block::ARRAY_BYTES)
        return cudaErrorInvalidValue;
    simulate(grid, size, [=] { call_with(kernel, arguments, std::index_sequence_for<Types...>()); });
    return cudaSuccess;
}
