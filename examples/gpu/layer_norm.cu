// Layer normalisation, with a warp for each row. Launch blocks of 32 by some rows.

// Adds up toward the warp's first thread, which then tells the others.
static __device__ float row_total(float sum) {
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    return __shfl_sync(0xffffffff, sum, 0);
}

__global__ void layer_norm(int rows, int columns, const float *__restrict__ x,
                           const float *__restrict__ weight, const float *__restrict__ bias,
                           float *__restrict__ y) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows)
        return;
    x += (size_t)row * columns;
    y += (size_t)row * columns;

    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        sum += x[i];
    float mean = row_total(sum) / columns;

    float squares = 0;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrtf(row_total(squares) / columns + 1e-5f);

    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        y[i] = (x[i] - mean) * scale * weight[i] + bias[i];
}
