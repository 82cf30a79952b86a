// The square of 1 + 2^-12 loses its last bit in a float, as that of 1 + 2^-27 does in a double.
__global__ void rounded(const float *x, const double *wide, float *y) {
    if (threadIdx.x == 0)
        y[0] = __fadd_rn(__fmul_rn(x[0], x[0]), -1.0f);
    else if (threadIdx.x == 1)
        y[1] = __fmul_rn(x[1], x[1]) - 1.0f;
    else if (threadIdx.x == 2)
        y[2] = __fsub_rn(x[2] * x[2], 1.0f);
    else
        y[3] = __dadd_rn(__dmul_rn(*wide, *wide), -1.0) * 0x1p15;
}
