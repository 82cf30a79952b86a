/* Tiles that the reverse sweep loads again, and whose derivatives it gathers. Some kernels also run
 * in a block of another shape than its tiles suggest. */
#define PARAMETERS int n, double a, const double *__restrict__ x, double *__restrict__ y
#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)

/* The matrices are 11 by 11, so the last tiles are ragged. */
// launch: 2,1 8,8; 2,2 8,4
// tapes: 0
// restaged: 2
// gathered: 2
__global__ void product(PARAMETERS) {
    __shared__ double left[8][8];
    __shared__ double right[8][8];
    int side = n - 10, tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * 8 + ty + 4, column = blockIdx.x * 8 + tx;
    double sum = 0;
    for (int start = 0; start < side; start += 8) {
        left[ty][tx] = row < side && start + tx < side ? a * x[row * side + start + tx] : 0;
        for (int k = ty; k < 8; k += blockDim.y)
            if (column < side && start + k < side)
                right[k][tx] = x[150 + (start + k) * side + column];
            else
                right[k][tx] = 0;
        __syncthreads();
        for (int k = 0; k < 8; k++)
            sum += left[ty][k] * right[k][tx];
        __syncthreads();
    }
    if (row < side && column < side)
        y[row * side + column] = sum;
}

/* One operand is transposed, the tiles are flat, and each thread has two results. */
// launch: 1 6,3
// restaged: 2
// gathered: 3
__global__ void flat_product(PARAMETERS) {
    __shared__ double left[36];
    __shared__ double right[36];
    int tx = threadIdx.x, ty = threadIdx.y;
    double upper = 0, lower = 0;
    for (int start = 0; start + 6 < n; start += 6) {
        __syncthreads();
        for (int half = 0; half < 6; half += 3) {
            left[(ty + half) * 6 + tx] = x[(ty + half) * n + start + tx];
            right[(ty + half) * 6 + tx] = x[150 + (ty + half) * n + start + tx];
        }
        __syncthreads();
        for (int k = 0; k < 6; k++) {
            upper += left[ty * 6 + k] * right[tx * 6 + k];
            lower += left[(ty + 3) * 6 + k] * sin(right[tx * 6 + k]);
        }
    }
    y[ty * 6 + tx] = upper * lower;
}

// launch: 2 4,3; 1 3,2
// gathered: 5
__global__ void halo_in_two_dimensions(PARAMETERS) {
    __shared__ double tile[5][6];
    int tx = threadIdx.x, ty = threadIdx.y;
    for (int cell = ty * blockDim.x + tx; cell < 30; cell += blockDim.x * blockDim.y)
        tile[cell / 6][cell % 6] = x[cell / 6 * n + blockIdx.x * 4 + cell % 6];
    __syncthreads();
    int column = blockIdx.x * 4 + tx;
    if (column < n / 3)
        y[ty * n + column] = tile[ty][tx + 1] * tile[ty + 2][tx + 1] +
                             a * (tile[ty + 1][tx] - tile[ty + 1][tx + 2]) / tile[ty + 1][tx + 1];
}

/* It has no halo, and tests for the edges of the tile instead. */
// launch: 1 4,4
// gathered: 3
__global__ void edges_tested(PARAMETERS) {
    __shared__ double tile[4][4];
    int tx = threadIdx.x, ty = threadIdx.y;
    tile[ty][tx] = x[ty * 4 + tx];
    __syncthreads();
    double product = tile[ty][tx];
    if (tx > 0)
        product *= tile[ty][tx - 1];
    if (ty < 3)
        product *= tile[ty + 1][tx];
    y[ty * 4 + tx] = product;
}

/* The kernel is flipped, so its counters lower the address. All threads read the same weights. */
// launch: 1 8,5; 1 4,2
// gathered: 5
__global__ void convolution(PARAMETERS) {
    __shared__ double tile[9][12];
    int tx = threadIdx.x, ty = threadIdx.y;
    for (int cell = ty * blockDim.x + tx; cell < 108; cell += blockDim.x * blockDim.y)
        tile[cell / 12][cell % 12] = x[cell];
    __syncthreads();
    if (ty * 8 + tx >= n + 14)
        return;
    double sum = 0;
    for (int i = -2; i <= 2; i++)
        for (int j = -2; j <= 2; j++)
            sum += x[200 + i * 5 + j] * tile[ty + 2 - i][tx + 2 - j];
    y[ty * 8 + tx] = tanh(sum);
}

struct Body {
    double place, mass;
};

/* The last tile is only partly filled. */
// launch: 2 8
// undone: 0
// restaged: 1
// gathered: 2
__global__ void bodies(PARAMETERS) {
    __shared__ Body tile[8];
    int own = GLOBAL_INDEX;
    double place = x[own], force = 0;
    for (int start = 0; start < n; start += 8) {
        if (start + (int)threadIdx.x < n)
            tile[threadIdx.x] = {x[start + threadIdx.x], x[n + start + threadIdx.x]};
        __syncthreads();
        for (int k = 0; k < (n - start < 8 ? n - start : 8); k++) {
            double gap = tile[k].place - place;
            if (start + k != own)
                force += tile[k].mass * gap / sqrt(gap * gap + a);
        }
        __syncthreads();
    }
    y[own] = force;
}

/* Each iteration fills other cells, and reads those of earlier ones, so the stores are undone. */
// launch: 1 8
// restaged: 0
// undone: 1
__global__ void cells_left_over(PARAMETERS) {
    __shared__ double tile[8];
    double sum = 0;
    for (int pass = 0; pass < n / 5; pass++) {
        if (pass == 0 || (int)threadIdx.x % 4 == pass)
            tile[threadIdx.x] = x[pass * 8 + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < 8; k++)
            sum += tile[k] * tile[k] * x[100 + threadIdx.x];
        __syncthreads();
    }
    y[threadIdx.x] = sum;
}

/* The weights change from one outer iteration to the next, and so do the adjoints. */
// launch: 1 16; 1 8
// restaged: 1
// gathered: 1
__global__ void loops_around_tiles(PARAMETERS) {
    __shared__ double tile[16];
    double state = x[threadIdx.x];
    for (int layer = 0; layer < n / 10; layer++) {
        double sum = 0;
        for (int part = 0; part < n / 7; part++) {
            tile[threadIdx.x] = x[16 * (3 * layer + part) + threadIdx.x];
            __syncthreads();
            for (int k = 0; k < (int)blockDim.x; k++)
                sum += cos(tile[k] * state);
            __syncthreads();
        }
        state = sum / 40;
    }
    y[threadIdx.x] = state;
}

/* Each row of the block has one address, and the last warp is not full. */
// launch: 1 8,9; 1 12,6; 1 64,2
__global__ void rows_share_cells(PARAMETERS) {
    int own = threadIdx.y * blockDim.x + threadIdx.x;
    if (own >= 5 * n)
        return;
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[threadIdx.y * n + k] * sin(a * k + own);
    y[own] = sum;
}

/* The block has one dimension, which the kernel cuts into rows. */
// launch: 1 16; 1 8
// restaged: 2
// gathered: 8
__global__ void cut_into_rows(PARAMETERS) {
    __shared__ double left[16];
    __shared__ double right[16];
    unsigned row = threadIdx.x >> 2, column = threadIdx.x % 4;
    double sum = 0;
    for (int start = 0; start + 12 < n; start += 4) {
        for (unsigned cell = threadIdx.x; cell < 16; cell += blockDim.x)
            right[cell] = x[100 + start * 4 + cell];
        left[threadIdx.x] = x[row * n + start + column];
        __syncthreads();
        for (int k = 0; k < 4; k++)
            sum += left[row * 4 + k] * sin(right[k * 4 + column]) * (a + threadIdx.x);
        __syncthreads();
    }
    y[threadIdx.x] = sum;
}

/* With fewer rows of threads than of cells, only the block's shape keeps the readers apart. */
// launch: 1 8,4
// gathered: 0
// unshared: 2
__global__ void transpose(PARAMETERS) {
    __shared__ double tile[8][9];
    for (int j = 0; j < 8; j += 4)
        tile[threadIdx.y + j][threadIdx.x] = x[(threadIdx.y + j) * n + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 8; j += 4)
        y[(threadIdx.y + j) * n + threadIdx.x] = tile[threadIdx.x][threadIdx.y + j];
}

/* The output does overlap the input, which the reverse sweep loads again. */
// launch: 1 4,4
// tapes: 0
// restaged: 1
// gathered: 2
__global__ void squared_in_place(int n, double a, const double *x, double *y) {
    __shared__ double tile[16];
    int own = threadIdx.y * blockDim.x + threadIdx.x;
    double sum = 0;
    for (int start = 0; start < 2 * n; start += 16) {
        tile[own] = y[start + own] + x[own];
        __syncthreads();
        for (int k = 0; k < (int)blockDim.x; k++)
            sum += tile[threadIdx.y * blockDim.x + k] * tile[k * blockDim.x + threadIdx.x];
        __syncthreads();
    }
    if (own % 5)
        y[own] = a * sum;
}

/* Each thread overwrites the first of its inputs, and needs no tape for them. */
// launch: 2 4
// tapes: 0
__global__ void rows_in_place(int n, double a, const double *x, double *y) {
    double *row = y + GLOBAL_INDEX * n, sum = 0;
    for (int k = 0; k < n; k++)
        sum += row[k] * row[k] * x[k];
    if (sum > a)
        row[0] = sin(sum);
}

/* The length of the loop is worked out in a branch of the forward sweep. */
// launch: 1 16
// gathered: 1
__global__ void short_window(PARAMETERS) {
    __shared__ double tile[19];
    for (int cell = threadIdx.x; cell < 19; cell += blockDim.x)
        tile[cell] = x[cell];
    __syncthreads();
    double sum = 0;
    if ((int)threadIdx.x + 9 < n)
        for (int k = 0; k < (n / 7 < 4 ? n / 7 : 4); k++)
            sum += x[100 + k] * tile[threadIdx.x + k];
    __syncthreads();
    y[threadIdx.x] = sum * sum;
}

/* With more rows, two threads would store to one cell. */
// launch: 1 4,2
__global__ void transpose_in_two_rows(PARAMETERS) {
    __shared__ double tile[4][5];
    int tx = threadIdx.x, ty = threadIdx.y;
    for (int row = 0; row < 4; row += 2)
        tile[ty + row][tx] = x[(ty + row) * 4 + tx];
    __syncthreads();
    for (int row = 0; row < 4; row += 2)
        y[(ty + row) * 4 + tx] = a * tile[tx][ty + row];
}

/* The warps load different numbers of tiles, so no barrier of the block may enter their loop. */
// launch: 1 64
__global__ void tiles_of_warps(PARAMETERS) {
    __shared__ double tiles[2][32];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    double sum = 0;
    for (int step = 0; step < n - 20 + warp; step++) {
        tiles[warp][lane] = x[(warp + step) * 32 + lane];
        __syncwarp();
        sum += a * tiles[warp][lane] * tiles[warp][31 - lane];
        __syncwarp();
    }
    y[threadIdx.x] = sum;
}

/* The output may overlap the input, but its stores cannot both wait until the gradient's end. */
// launch: 1 8
__global__ void output_stored_twice(int n, double a, const double *x, double *y) {
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[k] * x[threadIdx.x + k];
    y[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x == 0)
        y[5] = a * sum;
}
