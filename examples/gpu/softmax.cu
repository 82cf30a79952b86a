// The softmax of each row of a matrix, with a warp for each row. Launch blocks of 32 by some rows.

static __device__ float warp_max(float top) {
    for (int distance = 16; distance > 0; distance /= 2)
        top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, distance));
    return top;
}

static __device__ float warp_sum(float sum) {
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, distance);
    return sum;
}

__global__ void softmax(int rows, int columns, const float *__restrict__ x, float *__restrict__ y) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows)
        return;
    x += (size_t)row * columns;
    y += (size_t)row * columns;

    float top = -INFINITY;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        top = fmaxf(top, x[i]);
    top = warp_max(top);

    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        sum += expf(x[i] - top);
    sum = warp_sum(sum);

    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        y[i] = expf(x[i] - top) / sum;
}
