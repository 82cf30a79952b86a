/* Who adds to an adjoint in global memory, and when that has to be atomic. */
#define PARAMETERS int n, double a, const double *__restrict__ x, double *__restrict__ y
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// launch: 3 8
// atomics: 0
__global__ void own_cell(PARAMETERS) {
    int i = GLOBAL_INDEX;
    if (i < n)
        y[i] = sin(x[i]) * y[i];
}

// launch: 3 8
// atomics: 0
__global__ void own_row(PARAMETERS) {
    int i = GLOBAL_INDEX;
    y[i] = x[3 * i] * x[3 * i + 1] + exp(x[3 * i + 2]);
}

// launch: 2 4
// atomics: 0
__global__ void own_long_row(PARAMETERS) {
    int i = GLOBAL_INDEX;
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum = cos(sum) + x[i * n + k];
    y[i] = sum;
}

// launch: 2 4
// atomics: 0
__global__ void grid_stride(PARAMETERS) {
    for (size_t i = GLOBAL_INDEX; i < (size_t)n; i += blockDim.x * gridDim.x)
        y[i] = x[i] * x[i];
}

// launch: 2,2 4,3
// atomics: 0
__global__ void own_pixel(PARAMETERS) {
    int column = GLOBAL_INDEX, row = blockIdx.y * blockDim.y + threadIdx.y, width = n / 3;
    if (column >= width || row >= 5)
        return;
    y[row * width + column] = tanh(x[row * width + column]);
}

/* Without the guard on the column, rows overlap. */
// launch: 2,2 4,3
// atomics: 1
__global__ void overlapping_rows(PARAMETERS) {
    int column = GLOBAL_INDEX, row = blockIdx.y * blockDim.y + threadIdx.y;
    y[row * 8 + column] = tanh(x[row * (n / 3) + column]);
}

// launch: 3 8
// atomics: 2
__global__ void neighbours(PARAMETERS) {
    int i = GLOBAL_INDEX;
    y[i] = x[i] * x[i + 1];
}

/* The stride is zero when it runs. */
// launch: 3 8
// atomics: 1
__global__ void unknown_stride(PARAMETERS) {
    int i = GLOBAL_INDEX;
    y[i] = sin(x[i * (n / 100)]);
}

// launch: 3 8
// atomics: 1
__global__ void same_in_each_block(PARAMETERS) { y[GLOBAL_INDEX] = sin(x[threadIdx.x]); }

// launch: 3 8
// atomics: 1
__global__ void gather(PARAMETERS) {
    int i = GLOBAL_INDEX;
    y[i] = sin(x[x[i] > 0.5 ? 1 : 2]);
}

// launch: 3 8
__global__ void scatter(PARAMETERS) {
    int i = GLOBAL_INDEX;
    atomicAdd(&y[i % 5], a * x[i] * x[i]);
}

/* The block has many warps, and the last is not full. */
// launch: 1 7,6,7
// atomics: 3
// barriers: 1
__global__ void one_address(PARAMETERS) {
    int i = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (i % 3)
        y[i] = sin(a * x[0] + i) * x[n];
}

// launch: 3 6
// atomics: 1
// barriers: 2
__global__ void one_address_in_turn(PARAMETERS) {
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum = sum * 0.5 + x[k] * (threadIdx.x + 1);
    y[GLOBAL_INDEX] = sum * sum;
}

// launch: 3 8
__global__ void one_address_per_block(PARAMETERS) {
    int i = GLOBAL_INDEX;
    for (int k = 0; k < i % 3; k++)
        y[i] = y[i] * x[blockIdx.x] + a;
}

/* The pointer is chosen alike in all threads, but may lead to memory of their own. */
// launch: 2 4
__global__ void own_or_common(PARAMETERS) {
    double own[2] = {a * x[GLOBAL_INDEX], x[GLOBAL_INDEX + 1]};
    const double *chosen = n > 3 ? own : x;
    y[GLOBAL_INDEX] = chosen[0] * chosen[1];
}

/* Every thread of a block stores the same value. */
// launch: 3 8
__global__ void repeated_store(PARAMETERS) {
    y[blockIdx.x] = a * x[blockIdx.x];
    y[n + GLOBAL_INDEX] = x[threadIdx.x];
}

/* So does every thread that is within the bounds. */
// launch: 2,2 4,2
__global__ void repeated_within_bounds(PARAMETERS) {
    int column = GLOBAL_INDEX, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n / 7 || column >= n / 3)
        return;
    y[row] = a * x[row] * x[row];
    y[n + row * n + column] = x[row] * x[column];
}

// launch: 3 8
__global__ void in_place_phases(PARAMETERS) {
    double *own = y + blockIdx.x * blockDim.x;
    for (int pass = 0; pass < n / 7; pass++) {
        double next = own[(threadIdx.x + 1) % blockDim.x] * own[threadIdx.x] + own[0];
        __syncthreads();
        own[threadIdx.x] = sin(next) * x[pass];
        __syncthreads();
    }
}

struct Pair {
    double x, y;
};

static __device__ Pair turned(Pair p, double angle) {
    Pair q = {p.x * cos(angle) - p.y * sin(angle), p.x * sin(angle) + p.y * cos(angle)};
    return q;
}

// launch: 2 8
__global__ void copied_structs(PARAMETERS) {
    int i = GLOBAL_INDEX;
    Pair p = ((const Pair *)x)[i / 2], history[3];
    for (int k = 0; k < 3; k++)
        history[k] = p = turned(p, a);
    ((Pair *)y)[i] = history[i % 3];
}

// launch: 2 4,2
// atomics: 0
__global__ void strides_along_rows(PARAMETERS) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        y[row * n + i] = sin(x[row * n + i]);
}

// launch: 3 4
// atomics: 1
__global__ void strides_past_rows(PARAMETERS) {
    for (int i = threadIdx.x; i <= n; i += blockDim.x)
        y[blockIdx.x * 32 + i] = sin(x[blockIdx.x * n + i]);
}
