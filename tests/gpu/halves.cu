// Values that are stored in 16 bits and computed with as floats.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class T> __global__ void scaled_square(T scale, const T *x, const T *common, T *y) {
    float own = (float)x[threadIdx.x];
    y[threadIdx.x] = (T)(own * own * (float)scale + (float)common[threadIdx.x / 2]);
}

template __global__ void scaled_square<half>(half, const half *, const half *, half *);
template __global__ void scaled_square(__nv_bfloat16, const __nv_bfloat16 *, const __nv_bfloat16 *,
                                       __nv_bfloat16 *);

__global__ void pairs(const half2 *x, __nv_bfloat16 *y) {
    __shared__ __half products[4];
    float2 pair = __half22float2(x[threadIdx.x]);
    products[threadIdx.x] = __hmul(__float2half(pair.x), x[threadIdx.x].y);
    __syncthreads();
    half other = __shfl_xor_sync(0xf, products[3 - threadIdx.x], 3);
    y[threadIdx.x] = __float2bfloat16(__half2float(other + other) + pair.y);
}
