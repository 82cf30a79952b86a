// simulated_gpu.hpp: runs CUDA kernels on the CPU, each of their threads as a fiber.
//
// ThreadSanitizer is told of no order but that of the barriers, so it sees any race within or
// between blocks. threads.py rewrites declarations of shared memory into calls to this file.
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

struct Block {
    enum { ARRAYS = 64, ARRAY_BYTES = 2048 };
    long barriers[2];
    alignas(16) char arrays[ARRAYS][ARRAY_BYTES], dynamic[ARRAY_BYTES];
};

struct Fiber {
    ucontext_t context;
    void *watched_as;
    bool is_running;
    int barriers_passed;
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

// Every other thread has its turn before this one goes on.
UNWATCHED static void __syncthreads() {
    long *barrier = &own_block->barriers[own_fiber->barriers_passed++ % 2];
    __tsan_release(barrier);
    switch_between(own_fiber, &scheduler);
    __tsan_acquire(barrier);
}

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
    fiber->barriers_passed = 0;
    if (fiber->watched_as)
        return;
    fiber->watched_as = __tsan_create_fiber(0);
    getcontext(&fiber->context);
    fiber->context.uc_stack = {fiber->stack, 0, sizeof fiber->stack};
    makecontext(&fiber->context, run_fiber, 0);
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
    for (unsigned i = 0, running = count; running > 0; i = (i + 1) % count) {
        if (!fibers[i].is_running)
            continue;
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
