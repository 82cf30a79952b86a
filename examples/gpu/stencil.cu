// One explicit step of nonlinear diffusion along a rod. Each block stages its cells, and one more
// on each side, in shared memory.
#include <cuda_runtime.h>

#define BLOCK 64

__global__ void stencil(int n, float rate, const float *__restrict__ u, float *__restrict__ next) {
    __shared__ float tile[BLOCK + 2];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int cell = threadIdx.x + 1;

    tile[cell] = i < n ? u[i] : 0.0f;
    if (threadIdx.x == 0)
        tile[0] = i > 0 ? u[i - 1] : 0.0f;
    if (threadIdx.x == blockDim.x - 1)
        tile[cell + 1] = i + 1 < n ? u[i + 1] : 0.0f;
    __syncthreads();

    if (i < n) {
        float curvature = tile[cell - 1] - 2.0f * tile[cell] + tile[cell + 1];
        next[i] = tile[cell] + rate * expf(-tile[cell]) * curvature;
    }
}

void run_stencil(int n, float rate, const float *u, float *next) {
    stencil<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(n, rate, u, next);
    cudaDeviceSynchronize();
}
