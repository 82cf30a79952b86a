// Kernels whose gradients need more of a block's resources than they do themselves.
constexpr int WARPS = 32;
enum { CELLS = 4096 };

#define STEP(j) s = sin(s + x[12 * i + j]) * exp(-s * x[12 * i + j])

__global__ void __launch_bounds__(32 * WARPS, 1)
    crowded(const double *__restrict__ x, double *__restrict__ y) {
    int i = threadIdx.x;
    double s = 0;
    STEP(0), STEP(1), STEP(2), STEP(3), STEP(4), STEP(5);
    STEP(6), STEP(7), STEP(8), STEP(9), STEP(10), STEP(11);
    y[i] = s;
}

__device__ void mirror(double *tile, const double *x, double *y) {
    for (int j = threadIdx.x; j < CELLS; j += blockDim.x)
        tile[j] = x[j];
    __syncthreads();
    for (int j = threadIdx.x; j < CELLS; j += blockDim.x)
        y[j] = tile[j] * tile[CELLS - 1 - j];
}

__global__ void __launch_bounds__(64) declared(const double *__restrict__ x, double *__restrict__ y) {
    __shared__ double tile[CELLS];
    mirror(tile, x, y);
}

__global__ void provided(const double *__restrict__ x, double *__restrict__ y) {
    extern __shared__ double room[];
    mirror(room, x, y);
}
