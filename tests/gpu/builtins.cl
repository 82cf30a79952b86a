// Each cell is x[i] times the value of something that OpenCL provides.
__kernel void opencl_builtins(__global const float *x, __global float *y) {
    const float a = x[0], values[] = {
        select(1.0f, a, a < 0),
        select(1.0f, a, a > 0),
        smoothstep(-3.0f, -1.0f, a),
        degrees(a * M_PI_F) + radians(180.0f),
        half_recip(a),
    };
    y[get_local_id(0)] = values[get_local_id(0)] * x[get_local_id(0) + 1];
}
