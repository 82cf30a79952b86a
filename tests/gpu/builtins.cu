// Each cell is x[i] times the value of something that CUDA provides.
#include <algorithm>

__global__ void cuda_builtins(const float *x, float *y) {
    const uchar4 pixel = make_uchar4(1, 2, 255, 4);
    const float a = x[0], values[] = {
        std::max(a, 0.0f) + std::min<float>(a, 1) + std::max(std::min(sizeof(short4), 9UL), 1UL),
        (float)(pixel.z + alignof(uchar4)),
        (float)(__float2int_rd(a) + __float2int_rn(a) + __double2int_ru(a) + __float2int_rz(a)),
        (float)(__float2int_rz(-a * 1e30f) == INT32_MAX && __double2int_rd(sqrt(a)) == 0),
        __double2float_rn(__dmul_rn(a, __int2double_rn(2))),
    };
    y[threadIdx.x] = values[threadIdx.x] * x[threadIdx.x + 1];
}
