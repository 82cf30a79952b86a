/* Values that pass between the threads of a block. */
#define PARAMETERS int n, double a, const double *__restrict__ x, double *__restrict__ y
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// launch: 2 8
// atomics: 0
__global__ void reversed(PARAMETERS) {
    __shared__ double row[8];
    assert(threadIdx.x < 8);
    row[threadIdx.x] = sin(x[GLOBAL_INDEX]);
    __syncthreads();
    y[GLOBAL_INDEX] = exp(row[blockDim.x - 1 - threadIdx.x]);
}

// launch: 1 4,4
// atomics: 0
__global__ void transposed(PARAMETERS) {
    __shared__ double tile[4][5];
    tile[threadIdx.y][threadIdx.x] = x[threadIdx.y * blockDim.x + threadIdx.x];
    __syncthreads();
    y[threadIdx.y * blockDim.x + threadIdx.x] = sin(tile[threadIdx.x][threadIdx.y]);
}

// launch: 2 8 64
// atomics: 0
__global__ void tree_of_products(PARAMETERS) {
    extern __shared__ double cells[];
    unsigned thread = threadIdx.x;
    cells[thread] = x[GLOBAL_INDEX];
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half >>= 1) {
        if (thread < half)
            cells[thread] *= cells[thread + half];
        __syncthreads();
    }
    if (thread == 0)
        y[blockIdx.x] = cells[0];
}

// launch: 2 8
__global__ void softmax(PARAMETERS) {
    __shared__ double cells[8];
    int thread = threadIdx.x;
    double own = cells[thread] = a * x[GLOBAL_INDEX];
    for (int half = (int)blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (thread < half)
            cells[thread] = fmax(cells[thread], cells[thread + half]);
    }
    __syncthreads();
    double top = cells[0];
    __syncthreads();
    own = cells[thread] = exp(own - top);
    for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
        __syncthreads();
        if (thread % (2 * stride) == 0)
            cells[thread] += cells[thread + stride];
    }
    __syncthreads();
    y[GLOBAL_INDEX] = own / cells[0];
}

/* Each value is wanted after a barrier, where its neighbour is about to overwrite it. */
// launch: 2 8
__global__ void used_in_next_phase(PARAMETERS) {
    __shared__ double ring[8];
    ring[threadIdx.x] = x[GLOBAL_INDEX];
    for (int pass = 0; pass < n / 5; pass++) {
        __syncthreads();
        double left = ring[(threadIdx.x + 7) % 8], right = ring[(threadIdx.x + 1) % 8];
        double across = ring[(threadIdx.x + 4) % 8];
        __syncthreads();
        ring[threadIdx.x] = left * right * across + 0.5;
    }
    y[GLOBAL_INDEX] = ring[threadIdx.x];
}

/* Here they are wanted in their own phase, so the piece can be loaded again. */
// launch: 2 8
// undone: 0
// restaged: 1
__global__ void staged_in_pieces(PARAMETERS) {
    __shared__ double piece[8];
    double sum = 0, own = x[GLOBAL_INDEX];
    for (int start = 0; start < n; start += 8) {
        piece[threadIdx.x] = x[start + threadIdx.x] * a;
        __syncthreads();
        for (unsigned k = 0; k < blockDim.x; k++)
            sum += piece[k] * piece[k] * own;
        __syncthreads();
    }
    y[GLOBAL_INDEX] = sum;
}

// launch: 2 8 128
__global__ void scan_in_two_buffers(PARAMETERS) {
    extern __shared__ char bytes[];
    double *from = (double *)bytes, *to = from + blockDim.x;
    from[threadIdx.x] = x[GLOBAL_INDEX];
    __syncthreads();
    for (int offset = 1; offset < (int)blockDim.x; offset <<= 1) {
        to[threadIdx.x] = from[threadIdx.x];
        if ((int)threadIdx.x >= offset)
            to[threadIdx.x] *= from[threadIdx.x - offset];
        __syncthreads();
        double *spare = from;
        from = to;
        to = spare;
    }
    y[GLOBAL_INDEX] = from[threadIdx.x];
}

static __device__ double block_sum(double term) {
    __shared__ double total;
    total = 0;
    __syncthreads();
    atomicAdd(&total, term);
    __syncthreads();
    double sum = total;
    __syncthreads();
    return sum;
}

// launch: 2 8
__global__ void normalised(PARAMETERS) {
    double own = x[GLOBAL_INDEX] - block_sum(x[GLOBAL_INDEX]) / blockDim.x;
    y[GLOBAL_INDEX] = own / sqrt(block_sum(own * own) + a);
}

/* Only some threads use what the branch with the barrier gives. */
// launch: 2 8
__global__ void partly_used(PARAMETERS) {
    __shared__ double row[8];
    double root = 0;
    if (blockIdx.x == 0) {
        row[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        root = sqrt(row[(threadIdx.x + 3) % 8]);
    }
    if (threadIdx.x % 2)
        y[GLOBAL_INDEX] = root;
}

/* The threads agree on when to stop, through memory. */
// launch: 2 8
__global__ void until_small(PARAMETERS) {
    __shared__ double level;
    if (threadIdx.x == 0)
        level = 3 * x[blockIdx.x];
    __syncthreads();
    double product = 1;
    for (int pass = 0; pass < 20 && level > 0.3; pass++) {
        product *= level + x[GLOBAL_INDEX];
        __syncthreads();
        if (threadIdx.x == 0)
            level *= 0.5;
        __syncthreads();
    }
    y[GLOBAL_INDEX] = product;
}

/* The slots differ from run to run, and the result does not. */
// launch: 2 8
__global__ void compacted(PARAMETERS) {
    __shared__ double kept[8];
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    if (x[GLOBAL_INDEX] > 0.6)
        kept[atomicAdd(&count, 1)] = x[GLOBAL_INDEX];
    __syncthreads();
    double sum = 0;
    for (int k = 0; k < 8; k++)
        if (k < count)
            sum += kept[k] * kept[k];
    y[GLOBAL_INDEX] = sum * threadIdx.x;
}

struct Body {
    double mass, place;
    int kind;
};

// launch: 2 8
__global__ void shared_structs(PARAMETERS) {
    __shared__ Body bodies[8];
    Body own = {x[GLOBAL_INDEX], x[n + GLOBAL_INDEX], (int)threadIdx.x % 2};
    bodies[threadIdx.x] = own;
    __syncthreads();
    Body other = bodies[threadIdx.x / 2];
    y[GLOBAL_INDEX] = other.kind ? own.mass * other.mass : sin(other.place - own.place);
}

/* Both names are for one array. nvcc takes them for two between barriers. */
// launch: 2 8 64
__global__ void two_names(PARAMETERS) {
    extern __shared__ double first[];
    extern __shared__ double second[];
    first[threadIdx.x] = x[GLOBAL_INDEX];
    __syncthreads();
    second[threadIdx.x] *= a;
    __syncthreads();
    y[GLOBAL_INDEX] = first[threadIdx.x];
}
