// A kernel as OpenCL's users write them: local memory as a parameter, a table, and its builtins.
#include "written.h"

__constant float weights[3] = {0.5f, 1.0f, 2.0f};

float shaped(float x, __private const Settings *settings) {
    return mad(settings->gain, pown(x, settings->power), clamp(native_exp(-x), 0.0f, 0.5f));
}

__kernel void energy(Settings settings, const uint n, __global const float *restrict x,
                     __local float *partial, __global float *restrict sums) {
    size_t own = get_local_id(0);
    float sum = 0;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        sum += weights[i % 3] * shaped(x[i], &settings);
    partial[own] = sum;
    for (size_t stride = get_local_size(0) / 2; stride; stride >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < stride)
            partial[own] += partial[own + stride];
    }
    if (own == 0)
        sums[get_group_id(0)] = partial[0] * partial[0];
}
