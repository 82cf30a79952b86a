// Its shared memory needs more alignment than a long has, and it names the size of its blocks.
typedef struct {
    float cells[4];
} __attribute__((aligned(16))) Quad;

__kernel __attribute__((reqd_work_group_size(4, 2, 1))) void
paired(__global const float *x, __global float *y, __local Quad *quads) {
    __local char flags[3];
    int i = get_local_id(1) * 4 + get_local_id(0);
    quads[i].cells[1] = x[i];
    if (i < 3)
        flags[i] = (char)(i + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = quads[7 - i].cells[1] * x[i] * flags[1] + (size_t)quads % 16;
}
