// The sum of exp(scale * x[i]). Each block adds up its share as a tree in shared memory, so its size
// must be a power of two, and the launch gives it a float for each thread.
#include <cuda_runtime.h>

__global__ void reduce(int n, float scale, const float *__restrict__ x, float *total) {
    extern __shared__ float partial[];
    unsigned thread = threadIdx.x;

    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + thread; i < n; i += blockDim.x * gridDim.x)
        sum += expf(scale * x[i]);
    partial[thread] = sum;
    __syncthreads();

    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (thread < half)
            partial[thread] += partial[thread + half];
        __syncthreads();
    }
    if (thread == 0)
        atomicAdd(total, partial[0]);
}
