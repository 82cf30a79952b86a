/* Threads that return before a barrier. */
#define PARAMETERS int n, double a, const double *__restrict__ x, double *__restrict__ y
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// launch: 4 8
__global__ void past_the_end(PARAMETERS) {
    __shared__ double row[8];
    int i = GLOBAL_INDEX;
    if (i >= n)
        return;
    double own = row[threadIdx.x] = a * sin(x[i]);
    __syncthreads();
    y[i] = own * row[threadIdx.x / 2];
}

// launch: 3 8
__global__ void steps_after(PARAMETERS) {
    __shared__ double row[8];
    int i = GLOBAL_INDEX;
    if (i >= n) {
        y[i] = a * a;
        return;
    }
    const double *own = x + i;
    double state = *own, history[2] = {1, 1};
    for (int step = 0; step < (n + blockDim.x - 1) / blockDim.x; step++) {
        row[threadIdx.x] = state;
        __syncthreads();
        history[step % 2] *= state;
        state = sin(state * row[0]) + *own;
        __syncthreads();
    }
    y[i] = state + history[0] * history[1];
}

// launch: 3 8
__global__ void twice_and_a_tree(PARAMETERS) {
    __shared__ double cells[8];
    int i = GLOBAL_INDEX;
    if (i >= n)
        return;
    cells[threadIdx.x] = x[i];
    __syncthreads();
    if (threadIdx.x >= blockDim.x / 2)
        return;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (threadIdx.x < half && i + half < n)
            cells[threadIdx.x] *= cells[threadIdx.x + half];
        __syncthreads();
    }
    y[i] = a * cells[0];
}
