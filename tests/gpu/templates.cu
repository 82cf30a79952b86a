// Templates of kernels and of device functions, and each way in which a file instantiates them.
#include <type_traits>

template <int N, class T> __device__ T power(T x) {
    if constexpr (N == 0)
        return 1;
    else
        return x * power<N - 1>(x);
}

template <class T> __device__ T weight() { return 2; }
template <> __device__ double weight<double>() { return 3; }

__device__ float cube(float x) { return power<3>(x); }
template <float (*f)(float)> __device__ float twice(float x) { return f(f(x)); }

template <class T, int N> __global__ void raise_to(const T *x, T *y) {
    y[threadIdx.x] = weight<T>() * power<N>(x[threadIdx.x]);
}

#define INSTANTIATE(T, N)                                                                          \
    template __global__ void raise_to<T, N>(const T *x,                                            \
                                            T *y);
INSTANTIATE(float, 2)

namespace shapes {
template <class T, unsigned SIZE = 4>
__global__ void __launch_bounds__(SIZE) mirror(const T *x, T *y) {
    __shared__ T row[SIZE];
    row[threadIdx.x] = std::is_same<T, float>::value ? twice<cube>(x[threadIdx.x]) : T();
    __syncthreads();
    y[threadIdx.x] = row[SIZE - 1 - threadIdx.x];
}
} // namespace shapes

template <class T> void launch(const T *x, T *y, cudaStream_t stream) {
    dim3 block(4);
    raise_to<T, 3><<<1, block, 0, stream>>>(x, y);
}

int main() {
    float *x;
    double *wide;
    dim3 grid(1, 1);
    cudaMalloc(&x, 16);
    shapes::mirror<<<grid, 4, 0,
                     0>>>(x, x);
    launch(wide, wide, nullptr);
}
