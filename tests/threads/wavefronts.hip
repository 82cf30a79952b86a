/* HIP's warps of 64, whose functions need no mask. */
#define PARAMETERS int n, double a, const double *__restrict__ x, double *__restrict__ y

// launch: 1 128
__global__ void normalised(PARAMETERS) {
    double own = a * x[threadIdx.x], sum = own, top = own;
    for (int distance = warpSize / 2; distance > 0; distance /= 2) {
        sum += __shfl_down(sum, distance);
        top = fmax(top, __shfl_xor(top, distance));
    }
    y[threadIdx.x] = own * top / __shfl(sum, 0);
}

// launch: 1 100
__global__ void segments(PARAMETERS) {
    double own = x[threadIdx.x];
    y[threadIdx.x] = sin(__shfl_up(own, 40)) * __shfl(own, threadIdx.x / 2 % 4, 4) *
                     __shfl_xor(own, 3, 2);
}

// launch: 1 64
__global__ void voted(PARAMETERS) {
    double own = x[threadIdx.x];
    unsigned long long large = __ballot(own > 0.7);
    if (own > 0.7)
        own *= __shfl_sync(large, own, 63 - __clzll(large)) * __popcll(large);
    __syncwarp();
    y[threadIdx.x] = own;
}
