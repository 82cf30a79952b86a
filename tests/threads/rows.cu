/* Softmax and layer normalisation of ROWS rows of n, in the styles that libraries use. */
#define PARAMETERS int n, double a, const double *__restrict__ x, double *__restrict__ y
#define FULL_MASK 0xffffffff

enum { ROWS = 3, WEIGHTS = 100, BIASES = 200 };

__device__ double larger(double a, double b) { return fmax(a, b); }
__device__ double plus(double a, double b) { return a + b; }

template <double (*combine)(double, double), class T> __device__ T over_warp(T value) {
#pragma unroll
    for (int distance = warpSize / 2; distance > 0; distance >>= 1)
        value = combine(value, __shfl_xor_sync(FULL_MASK, value, distance));
    return value;
}

template <double (*combine)(double, double)> __device__ double over_block(double value, double idle) {
    __shared__ double of_warps[32];
    int rank = threadIdx.x % warpSize;
    value = over_warp<combine>(value);
    if (rank == 0)
        of_warps[threadIdx.x / warpSize] = value;
    __syncthreads();
    value = over_warp<combine>(rank < blockDim.x / warpSize ? of_warps[rank] : idle);
    __syncthreads();
    return value;
}

__device__ double sum_to_all(double sum) {
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(FULL_MASK, sum, distance);
    return __shfl_sync(FULL_MASK, sum, 0);
}

// launch: 2 32,2
// serial: softmax
__global__ void softmax_by_warp(PARAMETERS) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= ROWS)
        return;
    x += row * n, y += row * n;
    double top = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < n; i += warpSize)
        top = fmax(top, a * x[i]);
    top = over_warp<larger>(top);
    for (int i = threadIdx.x; i < n; i += warpSize)
        sum += y[i] = exp(a * x[i] - top);
    sum = sum_to_all(sum);
    for (int i = threadIdx.x; i < n; i += warpSize)
        y[i] /= sum;
}

// launch: 3 64
// serial: softmax
__global__ void softmax_by_block(PARAMETERS) {
    const double *row = x + blockIdx.x * n;
    double top = -INFINITY, sum = 0;
    for (int i = blockDim.x - 1 - threadIdx.x; i < 2 * n; i += blockDim.x)
        top = fmax(top, a * row[i / 2]);
    top = over_block<larger>(top, -INFINITY);
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        sum += exp(a * row[i] - top);
    sum = over_block<plus>(sum, 0);
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        y[blockIdx.x * n + i] = exp(a * row[i] - top) / sum;
}

// launch: 1 64
// serial: softmax
__global__ void softmax_in_one_pass(PARAMETERS) {
    int rank = threadIdx.x & 31;
    for (int row = threadIdx.x >> 5; row < ROWS; row += blockDim.x >> 5) {
        double top = -1e300, sum = 0;
        for (int i = rank; i < n; i += 32) {
            double before = top;
            top = fmax(top, a * x[row * n + i]);
            sum = sum * exp(before - top) + exp(a * x[row * n + i] - top);
        }
        double common = over_warp<larger>(top);
        sum = over_warp<plus>(sum * exp(top - common));
        for (int i = rank; i < n; i += 32)
            y[row * n + i] = exp(a * x[row * n + i] - common) / sum;
    }
}

// launch: 2 32,2 336
// serial: layer_norm
__global__ void layer_norm_by_warp(PARAMETERS) {
    extern __shared__ double parameters[];
    for (int i = threadIdx.y * 32 + threadIdx.x; i < n; i += 32 * blockDim.y) {
        parameters[i] = x[WEIGHTS + i];
        parameters[n + i] = x[BIASES + i];
    }
    __syncthreads();
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= ROWS)
        return;
    double sum = 0, squares = 0;
    for (int i = threadIdx.x; i < n; i += 32)
        sum += x[row * n + i];
    double mean = sum_to_all(sum) / n;
    for (int i = threadIdx.x; i < n; i += 32)
        squares += (x[row * n + i] - mean) * (x[row * n + i] - mean);
    double scale = 1 / sqrt(sum_to_all(squares) / n + a);
    for (int i = threadIdx.x; i < n; i += 32)
        y[row * n + i] = (x[row * n + i] - mean) * scale * parameters[i] + parameters[n + i];
}

// launch: 4 64
// serial: layer_norm
__global__ void layer_norm_by_block(PARAMETERS) {
    if (blockIdx.x >= ROWS)
        return;
    int i = threadIdx.x;
    double own = i < n ? x[blockIdx.x * n + i] : 0;
    double mean = over_block<plus>(own, 0) / n;
    double variance = over_block<plus>(own * own, 0) / n - mean * mean;
    if (i < n)
        y[blockIdx.x * n + i] = (own - mean) / sqrt(variance + a) * x[WEIGHTS + i] + x[BIASES + i];
}

// Every thread of a warp stores the same sum to one cell, which is a race that does no harm.
// launch: 3 64
// serial: layer_norm
__global__ void layer_norm_of_equal_stores(PARAMETERS) {
    __shared__ double sums[2];
    __shared__ double squares[2];
    int i = 63 - threadIdx.x - 22, warp = threadIdx.x / 32;
    double own = i >= 0 && i < n ? x[blockIdx.x * n + i] : 0;
    sums[warp] = over_warp<plus>(own);
    squares[threadIdx.x >> 5] = over_warp<plus>(own * own);
    __syncthreads();
    double mean = (sums[0] + sums[1]) / n, variance = (squares[0] + squares[1]) / n - mean * mean;
    if (i >= 0 && i < n)
        y[blockIdx.x * n + i] = (own - mean) / sqrt(variance + a) * x[WEIGHTS + i] + x[BIASES + i];
}
