/* Values that pass between the threads of a warp. Blocks of 40 end in a warp of 8. */
#define PARAMETERS int n, double a, const double *__restrict__ x, double *__restrict__ y
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define ALL 0xffffffff

// launch: 1 64
// atomics: 0
__global__ void butterfly(PARAMETERS) {
    double own = sin(x[GLOBAL_INDEX]), sum = own;
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(ALL, sum, distance);
    y[GLOBAL_INDEX] = own / sum;
}

// launch: 2 32
// atomics: 0
__global__ void fold_and_broadcast(PARAMETERS) {
    double own = x[GLOBAL_INDEX], top = own;
    for (unsigned distance = 16; distance; distance >>= 1)
        top = fmax(top, __shfl_down_sync(ALL, top, distance));
    y[GLOBAL_INDEX] = exp(own - __shfl_sync(ALL, top, 0));
}

// launch: 1 8,5
__global__ void scan_of_rows(PARAMETERS) {
    int i = threadIdx.y * blockDim.x + threadIdx.x;
    double product = a * x[i];
    for (int distance = 1; distance < blockDim.x; distance *= 2) {
        double before = __shfl_up_sync(ALL, product, distance, blockDim.x);
        if (threadIdx.x >= distance)
            product *= before;
    }
    y[i] = product * __shfl_sync(ALL, product, n, 8);
}

// launch: 1 32
__global__ void segments(PARAMETERS) {
    double own = x[threadIdx.x];
    y[threadIdx.x] = __shfl_xor_sync(ALL, own, 9, 8) * sin(__shfl_down_sync(ALL, own, 3, 4)) +
                     own * __shfl_up_sync(ALL, own, 5, 16) * __shfl_xor_sync(ALL, own, 2, 4);
}

// launch: 1 40
__global__ void partial_warp(PARAMETERS) {
    double own = x[threadIdx.x];
    double across = __shfl_xor_sync(ALL, own, 12), ahead = __shfl_down_sync(ALL, own, 3);
    y[threadIdx.x] = own * ((threadIdx.x ^ 12) < blockDim.x ? across : a) *
                     (threadIdx.x + 3 < blockDim.x ? ahead : a) * __shfl_sync(ALL, own, 2);
}

// launch: 1 32
__global__ void any_source(PARAMETERS) {
    int rank = threadIdx.x;
    double own = x[rank];
    y[rank] = __shfl_sync(ALL, own, rank * rank) * __shfl_down_sync(ALL, sin(own), rank % 3) *
              __shfl_xor_sync(ALL, own, rank / 4, 16);
}

// launch: 1 32
__global__ void voted(PARAMETERS) {
    double own = x[threadIdx.x];
    unsigned large = __ballot_sync(ALL, own > 0.7);
    if (own > 0.7)
        own *= __shfl_sync(large, own, __ffs(large) - 1) * __popc(large);
    else
        own += sin(__shfl_sync(~large, own, 31 - __clz(~large)));
    y[threadIdx.x] = __any_sync(ALL, own > 1) && !__all_sync(ALL, own > 1) ? a * own : own;
}

// launch: 1 32
__global__ void largest_and_its_place(PARAMETERS) {
    double top = x[threadIdx.x];
    long place = threadIdx.x;
    for (int distance = 16; distance > 0; distance /= 2) {
        double other = __shfl_xor_sync(ALL, top, distance);
        long other_place = __shfl_xor_sync(ALL, place, distance);
        if (other > top)
            top = other, place = other_place;
    }
    y[threadIdx.x] = top * x[place + 32];
}

// launch: 1 32
__global__ void some_have_returned(PARAMETERS) {
    if (threadIdx.x >= n)
        return;
    double sum = a * x[threadIdx.x];
    for (int distance = 16; distance > 0; distance /= 2) {
        double other = __shfl_down_sync(ALL, sum, distance);
        sum += threadIdx.x + distance < n ? sin(other) : 0;
    }
    y[threadIdx.x] = sum;
}

// launch: 1 32
__global__ void some_have_finished(PARAMETERS) {
    for (int i = threadIdx.x; i < 4 * n; i += blockDim.x)
        y[i] = a * x[i] * __shfl_xor_sync(ALL, x[i], 1);
}

// launch: 1 32
__global__ void through_memory(PARAMETERS) {
    __shared__ double cells[32];
    cells[threadIdx.x] = x[threadIdx.x];
    for (int step = 1; step < n / 5; step++) {
        __syncwarp();
        double product = cells[threadIdx.x] * sin(cells[(threadIdx.x + step) % 32]);
        __syncwarp();
        cells[threadIdx.x] = product;
    }
    __syncwarp(ALL);
    y[threadIdx.x] = cells[threadIdx.x / 2];
}

// launch: 2 64
__global__ void block_sum(PARAMETERS) {
    __shared__ double sums[2];
    double sum = a * x[GLOBAL_INDEX];
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(ALL, sum, distance);
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = threadIdx.x < 2 ? sums[threadIdx.x] : 0;
        sum += __shfl_down_sync(ALL, sum, 1);
        if (threadIdx.x == 0)
            y[blockIdx.x] = sqrt(sum);
    }
}

// launch: 2 40
__global__ void returned_by_their_data(PARAMETERS) {
    __shared__ double row[40];
    double own = row[threadIdx.x] = x[GLOBAL_INDEX];
    if (own < 0.6)
        return;
    own *= __popc(__ballot_sync(0xffffffff, own < 1));
    __syncthreads();
    y[GLOBAL_INDEX] = own * row[39 - threadIdx.x];
}

// launch: 1 64
__global__ void until_all_agree(PARAMETERS) {
    double own = x[threadIdx.x];
    for (int step = 0; step < n && __any_sync(ALL, own < 1.5); step++)
        own = own * a + 0.3 * __shfl_sync(ALL, own, step);
    y[threadIdx.x] = own;
}

// launch: 1 32
__global__ void mask_of_each_round(PARAMETERS) {
    double sum = 0;
    unsigned mask = __ballot_sync(ALL, threadIdx.x < 2 * n);
    for (int i = threadIdx.x; i < 2 * n; i += blockDim.x) {
        sum += x[i] * __shfl_sync(mask, x[i] * a, 1);
        mask = __ballot_sync(mask, i + blockDim.x < 2 * n);
    }
    y[threadIdx.x] = sum;
}

// launch: 1 32
__global__ void halves_of_a_warp(PARAMETERS) {
    double own = x[threadIdx.x];
    unsigned mask = threadIdx.x < 16 ? 0xffff : 0xffff0000;
    for (int distance = 8; distance > 0; distance /= 2)
        own += sin(__shfl_down_sync(mask, own, distance, 16));
    y[threadIdx.x] = own * __shfl_sync(mask, own, 3, 16);
}

/* All threads of a group store its result, and the bound cuts the last group short. */
// launch: 2 16
__global__ void repeated_under_a_bound(PARAMETERS) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i / 8] = a * x[i / 8];
}
