// Constant memory that has its values from the source, and such as the host fills.
struct Ramp {
    float slope;
    int offset;
};

__constant__ float signs[2] = {1, -1};
__constant__ float taps[2][2];
__constant__ Ramp ramp = {1, 0};

static __device__ float tap(int i) { return taps[i / 2][i % 2]; }

// Threads past the end return before the barrier.
__global__ void filter(int n, const float *x, float *y) {
    __shared__ float row[8];
    int i = threadIdx.x;
    if (i >= n)
        return;
    row[i] = signs[i % 2] * x[i] * tap(i);
    __syncthreads();
    y[i] = ramp.slope * row[(i + ramp.offset) % n];
}

void set_ramp(const Ramp *from) { cudaMemcpyToSymbol(ramp, from, sizeof ramp); }
