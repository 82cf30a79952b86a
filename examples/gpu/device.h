// device.h: the little that a host program needs of CUDA (with -DWITH_CUDA) or of OpenCL.
#ifndef DEVICE_H
#define DEVICE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { NO_DEVICE = 77 }; // The exit status of a program that finds none.

static inline void require_success(int status) {
    if (status != 0) {
        fprintf(stderr, "the device gave error %d\n", status);
        exit(EXIT_FAILURE);
    }
}

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>

// Gives the stream to launch on.
static inline void *open_device(void) {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0)
        exit(NO_DEVICE);
    return NULL;
}

// A copy on the device, or just room if `data` is null.
static inline void *upload(void *stream, const void *data, size_t bytes) {
    void *memory = NULL;
    require_success(cudaMalloc(&memory, bytes));
    if (data && bytes)
        require_success(cudaMemcpyAsync(memory, data, bytes, cudaMemcpyHostToDevice, stream));
    return memory;
}

static inline void discard(void *memory) { require_success(cudaFree(memory)); }

static inline void finish(void *stream) { require_success(cudaStreamSynchronize(stream)); }

static inline void download(void *stream, void *data, void *memory, size_t bytes) {
    require_success(cudaMemcpyAsync(data, memory, bytes, cudaMemcpyDeviceToHost, stream));
    finish(stream);
}

#else
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static inline void *open_device(void) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        exit(NO_DEVICE);
    cl_int status = 0;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require_success(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    require_success(status);
    return queue;
}

static inline void *upload(void *stream, const void *data, size_t bytes) {
    cl_context context = NULL;
    cl_int status = 0;
    require_success(
        clGetCommandQueueInfo(stream, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL));
    if (bytes == 0)
        return NULL;
    cl_mem memory =
        clCreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, bytes, (void *)data, &status);
    require_success(status);
    return memory;
}

static inline void discard(void *memory) {
    if (memory)
        require_success(clReleaseMemObject(memory));
}

static inline void finish(void *stream) { require_success(clFinish(stream)); }

static inline void download(void *stream, void *data, void *memory, size_t bytes) {
    require_success(clEnqueueReadBuffer(stream, memory, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

#endif

// Waits for the stream, and then reads a clock.
static inline double seconds_when_idle(void *stream) {
    struct timespec now;
    finish(stream);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

enum { ROUNDS = 5 };

// The mean time of that many launches. Queueing several hides the wait for the host.
static inline double seconds_of(void *stream, int (*launch)(const void *), const void *job,
                                int count) {
    double start = seconds_when_idle(stream);
    for (int i = 0; i < count; i++)
        require_success(launch(job));
    return (seconds_when_idle(stream) - start) / count;
}

// An example checks its gradients. Given the word "time", it also prints the seconds that each
// kernel and its gradient take at a large size. Given "sizes", it only prints the bytes of each
// gradient's workspace and of its arguments at SIZING_N.
typedef enum { CHECKING, TIMING, SIZING } Task;
enum { SIZING_N = 4096 };

static inline Task task_of(int argc, char **argv) {
    if (argc < 2)
        return CHECKING;
    return strcmp(argv[1], "sizes") == 0 ? SIZING : TIMING;
}

#endif
