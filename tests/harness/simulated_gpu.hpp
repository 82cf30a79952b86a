// simulated_gpu.hpp: runs CUDA kernels on the CPU, each of their threads on one of its own.
//
// All blocks run at once, so ThreadSanitizer sees any race within or between them. threads.py
// rewrites declarations of shared memory into calls to this file.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <pthread.h>
#include <thread>
#include <utility>
#include <vector>

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    unsigned count() const { return x * y * z; }
    dim3 place_of(unsigned number) const { return {number % x, number / x % y, number / x / y}; }
};

struct Block {
    enum { ARRAYS = 32, ARRAY_BYTES = 2048 };
    pthread_barrier_t barrier;
    alignas(16) char arrays[ARRAYS][ARRAY_BYTES], dynamic[ARRAY_BYTES];
};

static thread_local dim3 threadIdx, blockIdx, blockDim, gridDim;
static thread_local Block *own_block;

static void *shared_array(int number) { return own_block->arrays[number % Block::ARRAYS]; }
static void __syncthreads() { pthread_barrier_wait(&own_block->barrier); }
static void __trap() { _Exit(3); }

template <class T> static T atomicAdd(T *cell, T amount) {
    T old, sum;
    __atomic_load(cell, &old, __ATOMIC_RELAXED);
    do
        sum = old + amount;
    while (!__atomic_compare_exchange(cell, &old, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return old;
}

// Shared memory starts as NaNs.
static void simulate(dim3 grid, dim3 size, const std::function<void()> &kernel) {
    std::vector<Block> blocks(grid.count());
    std::vector<std::thread> threads;
    pthread_barrier_t start;
    pthread_barrier_init(&start, nullptr, grid.count() * size.count());
    for (Block &block : blocks) {
        memset(&block, 0xff, sizeof block);
        pthread_barrier_init(&block.barrier, nullptr, size.count());
    }
    for (unsigned i = 0; i < grid.count() * size.count(); i++)
        threads.emplace_back([&, i] {
            gridDim = grid;
            blockDim = size;
            blockIdx = grid.place_of(i / size.count());
            threadIdx = size.place_of(i % size.count());
            own_block = &blocks[i / size.count()];
            pthread_barrier_wait(&start);
            kernel();
        });
    for (std::thread &thread : threads)
        thread.join();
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
