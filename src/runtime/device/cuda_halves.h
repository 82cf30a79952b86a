// cuda_halves.h: stands in for cuda_fp16.h, cuda_bf16.h and HIP's forms of them.
//
// The vendors' classes are read as Clang's own floating types, whose every operation is rounded.
#pragma once
#pragma clang system_header

typedef _Float16 __half, half;
typedef __bf16 __nv_bfloat16, nv_bfloat16, __hip_bfloat16;

#define ADC_HALF_FUNCTION(T, name, value) ADC_DEVICE T name(T x) { return (T)(value); }
#define ADC_HALF_OPERATOR(T, Result, name, value) ADC_DEVICE Result name(T x, T y) { return (Result)(value); }
#define ADC_HALF_SHUFFLE(T, name) \
    ADC_DEVICE T name(T x, int by) { return (T)name((float)x, by); } \
    ADC_DEVICE T name(T x, int by, int width) { return (T)name((float)x, by, width); } \
    ADC_DEVICE T name##_sync(adc_mask mask, T x, int by) { return (T)name##_sync(mask, (float)x, by); } \
    ADC_DEVICE T name##_sync(adc_mask mask, T x, int by, int width) { return (T)name##_sync(mask, (float)x, by, width); }

#define ADC_HALVES(T, word) \
    ADC_NUMBER(T) \
    ADC_DEVICE float __##word##2float(T x) { return (float)x; } \
    ADC_DEVICE T __float2##word(float x) { return (T)x; } \
    ADC_DEVICE T __float2##word##_rn(float x) { return (T)x; } \
    ADC_DEVICE T __double2##word(double x) { return (T)x; } \
    ADC_DEVICE T __int2##word##_rn(int x) { return (T)x; } \
    ADC_HALF_OPERATOR(T, T, __hadd, (float)x + (float)y) \
    ADC_HALF_OPERATOR(T, T, __hsub, (float)x - (float)y) \
    ADC_HALF_OPERATOR(T, T, __hmul, (float)x * (float)y) \
    ADC_HALF_OPERATOR(T, T, __hdiv, (float)x / (float)y) \
    ADC_HALF_OPERATOR(T, T, __hmax, fmaxf(x, y)) \
    ADC_HALF_OPERATOR(T, T, __hmin, fminf(x, y)) \
    ADC_HALF_OPERATOR(T, bool, __heq, x == y) \
    ADC_HALF_OPERATOR(T, bool, __hlt, x < y) \
    ADC_HALF_OPERATOR(T, bool, __hle, x <= y) \
    ADC_HALF_OPERATOR(T, bool, __hgt, x > y) \
    ADC_HALF_OPERATOR(T, bool, __hge, x >= y) \
    ADC_DEVICE T __hfma(T x, T y, T z) { return (T)fmaf(x, y, z); } \
    ADC_HALF_FUNCTION(T, __habs, fabsf(x)) \
    ADC_HALF_FUNCTION(T, __hneg, -(float)x) \
    ADC_HALF_FUNCTION(T, hcos, cosf(x)) \
    ADC_HALF_FUNCTION(T, hexp, expf(x)) \
    ADC_HALF_FUNCTION(T, hlog, logf(x)) \
    ADC_HALF_FUNCTION(T, hrcp, 1 / (float)x) \
    ADC_HALF_FUNCTION(T, hrsqrt, rsqrtf(x)) \
    ADC_HALF_FUNCTION(T, hsin, sinf(x)) \
    ADC_HALF_FUNCTION(T, hsqrt, sqrtf(x)) \
    ADC_HALF_SHUFFLE(T, __shfl) \
    ADC_HALF_SHUFFLE(T, __shfl_up) \
    ADC_HALF_SHUFFLE(T, __shfl_down) \
    ADC_HALF_SHUFFLE(T, __shfl_xor)

#define ADC_PAIRS(T, Pair, word) \
    typedef struct alignas(2 * sizeof(T)) vector_##word##2 { T x, y; } Pair; \
    ADC_DEVICE Pair make_##word##2(T x, T y) { return {x, y}; } \
    ADC_DEVICE Pair __halves2##word##2(T x, T y) { return {x, y}; } \
    ADC_DEVICE Pair __floats2##word##2_rn(float x, float y) { return {(T)x, (T)y}; } \
    ADC_DEVICE Pair __float2##word##2_rn(float x) { return {(T)x, (T)x}; } \
    ADC_DEVICE Pair __float22##word##2_rn(float2 pair) { return {(T)pair.x, (T)pair.y}; } \
    ADC_DEVICE float2 __##word##22float2(Pair pair) { return {(float)pair.x, (float)pair.y}; } \
    ADC_DEVICE float __low2float(Pair pair) { return (float)pair.x; } \
    ADC_DEVICE float __high2float(Pair pair) { return (float)pair.y; } \
    ADC_DEVICE T __low2##word(Pair pair) { return pair.x; } \
    ADC_DEVICE T __high2##word(Pair pair) { return pair.y; } \
    ADC_DEVICE Pair __hadd2(Pair a, Pair b) { return {__hadd(a.x, b.x), __hadd(a.y, b.y)}; } \
    ADC_DEVICE Pair __hsub2(Pair a, Pair b) { return {__hsub(a.x, b.x), __hsub(a.y, b.y)}; } \
    ADC_DEVICE Pair __hmul2(Pair a, Pair b) { return {__hmul(a.x, b.x), __hmul(a.y, b.y)}; } \
    ADC_DEVICE Pair __hfma2(Pair a, Pair b, Pair c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }

ADC_HALVES(__half, half)
ADC_HALVES(__nv_bfloat16, bfloat16)
ADC_PAIRS(__half, __half2, half)
ADC_PAIRS(__nv_bfloat16, __nv_bfloat162, bfloat16)

typedef __half2 half2;
typedef __nv_bfloat162 nv_bfloat162, __hip_bfloat162;
