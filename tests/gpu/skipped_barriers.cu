/* In each kernel, only some threads store after a barrier that the block may skip. */

__global__ void after_loop(int n, const double *x, double *y) {
    __shared__ double cells[8];
    if (threadIdx.x >= n)
        return;
    cells[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    if (threadIdx.x >= blockDim.x / 2)
        return;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (threadIdx.x < half && threadIdx.x + half < n)
            cells[threadIdx.x] *= cells[threadIdx.x + half];
        __syncthreads();
    }
    y[threadIdx.x] = cells[0];
}

__global__ void after_branch(int n, const double *x, double *y) {
    __shared__ double cells[8];
    bool is_lower = threadIdx.x < blockDim.x / 2;
    cells[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    if (n > 1) {
        if (is_lower)
            cells[threadIdx.x] *= cells[threadIdx.x + blockDim.x / 2];
        __syncthreads();
    }
    if (is_lower)
        y[threadIdx.x] = cells[0];
}
