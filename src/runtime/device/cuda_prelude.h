// cuda_prelude.h: what a CUDA or HIP file takes for granted, read before it as plain C++.
//
// Names that start with __adc_ are ops: see builtins.c. A builtin that is absent is refused by its
// name: see faults.c. The host's API is absent too, as errors in host code do not count.
#pragma clang system_header

#include <assert.h>
#include <cmath>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define __global__ __attribute__((annotate("cuda global")))
#define __device__ __attribute__((annotate("cuda device")))
#define __constant__ __attribute__((annotate("cuda constant")))
#define __managed__ __attribute__((annotate("cuda managed")))
#define __shared__ __attribute__((annotate("cuda shared")))
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
// Clang prints this attribute's argument, which bounds.c reads.
#define __launch_bounds__(most, ...) __attribute__((diagnose_if(!(most), "no threads", "warning")))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

#define ADC_DEVICE static inline __device__

// A host function that has a parameter of an unknown type would instantiate no kernel.
typedef struct CUstream_st *cudaStream_t;
typedef struct ihipStream_t *hipStream_t;

// ---- Vectors ----

#define ADC_VECTORS(name, T)                                                                       \
    typedef struct alignas(2 * sizeof(T)) vector_##name##2 { T x, y; } name##2;                    \
    typedef struct vector_##name##3 { T x, y, z; } name##3;                                        \
    typedef struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) vector_##name##4 {                  \
        T x, y, z, w;                                                                              \
    } name##4;                                                                                     \
    ADC_DEVICE name##2 make_##name##2(T x, T y) { return {x, y}; }                                 \
    ADC_DEVICE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                         \
    ADC_DEVICE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

ADC_VECTORS(char, signed char)
ADC_VECTORS(uchar, unsigned char)
ADC_VECTORS(short, short)
ADC_VECTORS(ushort, unsigned short)
ADC_VECTORS(int, int)
ADC_VECTORS(uint, unsigned)
ADC_VECTORS(float, float)
ADC_VECTORS(double, double)

// ---- Threads ----

typedef uint3 dim3;

__device__ unsigned __adc_thread_index(int axis), __adc_block_index(int axis);
__device__ unsigned __adc_block_size(int axis), __adc_grid_size(int axis);

#define ADC_AXES(op) (uint3{op(0), op(1), op(2)})
#define threadIdx ADC_AXES(__adc_thread_index)
#define blockIdx ADC_AXES(__adc_block_index)
#define blockDim ADC_AXES(__adc_block_size)
#define gridDim ADC_AXES(__adc_grid_size)

#ifdef __HIPCC__
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) kernel(__VA_ARGS__)
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif

__device__ void __syncthreads();

#define ADC_NUMBER(T)                                                                              \
    __device__ T atomicAdd(T *, T);                                                                \
    ADC_DEVICE T __ldg(const T *cell) { return *cell; } \
    ADC_DEVICE T __ldcg(const T *cell) { return *cell; } \
    ADC_DEVICE T __ldcs(const T *cell) { return *cell; } \
    ADC_DEVICE void __stcg(T *cell, T value) { *cell = value; } \
    ADC_DEVICE void __stcs(T *cell, T value) { *cell = value; }

ADC_NUMBER(int)
ADC_NUMBER(unsigned)
ADC_NUMBER(unsigned long long)
ADC_NUMBER(float)
ADC_NUMBER(double)

#define atomicAdd_block atomicAdd
#define atomicSub(cell, amount) atomicAdd(cell, -(amount))
#define unsafeAtomicAdd atomicAdd

// ---- Warps ----

#ifndef __HIPCC__
static const int warpSize = 32;
typedef unsigned adc_mask, adc_votes;
#else
#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE
static const int warpSize = __AMDGCN_WAVEFRONT_SIZE;
typedef unsigned long long adc_votes;
#if __AMDGCN_WAVEFRONT_SIZE == 64
typedef unsigned long long adc_mask;
#else
typedef unsigned adc_mask;
#endif
#endif

__device__ adc_mask __adc_whoever_is_here(), __adc_ballot(bool, adc_mask);
__device__ void __adc_warp_barrier(adc_mask);

#define ADC_SHUFFLE(T, name, op)                                                                   \
    __device__ T op(T, int, int, adc_mask);                                                        \
    ADC_DEVICE T name(T x, int by, int width) { return op(x, by, width, __adc_whoever_is_here()); } \
    ADC_DEVICE T name(T x, int by) { return op(x, by, warpSize, __adc_whoever_is_here()); }        \
    ADC_DEVICE T name##_sync(adc_mask mask, T x, int by, int width) { return op(x, by, width, mask); } \
    ADC_DEVICE T name##_sync(adc_mask mask, T x, int by) { return op(x, by, warpSize, mask); }
#define ADC_SHUFFLES(T)                                                                            \
    ADC_SHUFFLE(T, __shfl, __adc_shuffle)                                                          \
    ADC_SHUFFLE(T, __shfl_up, __adc_shuffle_up)                                                    \
    ADC_SHUFFLE(T, __shfl_down, __adc_shuffle_down)                                                \
    ADC_SHUFFLE(T, __shfl_xor, __adc_shuffle_xor)

ADC_SHUFFLES(int)
ADC_SHUFFLES(unsigned)
ADC_SHUFFLES(long)
ADC_SHUFFLES(unsigned long)
ADC_SHUFFLES(long long)
ADC_SHUFFLES(unsigned long long)
ADC_SHUFFLES(float)
ADC_SHUFFLES(double)

ADC_DEVICE adc_votes __ballot_sync(adc_mask mask, int vote) { return __adc_ballot(vote, mask); }
ADC_DEVICE int __any_sync(adc_mask mask, int vote) { return __adc_ballot(vote, mask) != 0; }
ADC_DEVICE int __all_sync(adc_mask mask, int vote) { return __adc_ballot(!vote, mask) == 0; }
ADC_DEVICE int __uni_sync(adc_mask mask, int vote) {
    return __all_sync(mask, vote) | __all_sync(mask, !vote);
}
ADC_DEVICE adc_votes __ballot(int vote) { return __adc_ballot(vote, __adc_whoever_is_here()); }
ADC_DEVICE int __any(int vote) { return __ballot(vote) != 0; }
ADC_DEVICE int __all(int vote) { return __ballot(!vote) == 0; }
ADC_DEVICE adc_votes __activemask() { return __ballot(1); }
ADC_DEVICE void __syncwarp(adc_mask mask) { __adc_warp_barrier(mask); }
ADC_DEVICE void __syncwarp() { __adc_warp_barrier(__adc_whoever_is_here()); }

// ---- Bits ----

ADC_DEVICE int __popc(unsigned x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}
ADC_DEVICE int __popcll(unsigned long long x) { return __popc(x) + __popc(x >> 32); }
ADC_DEVICE int __ffs(unsigned x) { return x ? __popc(x ^ (x - 1)) : 0; }
ADC_DEVICE int __ffsll(unsigned long long x) { return x ? __popcll(x ^ (x - 1)) : 0; }
ADC_DEVICE int __clz(unsigned x) {
    x |= x >> 1;
    x |= x >> 2;
    x |= x >> 4;
    x |= x >> 8;
    return __popc(~(x | x >> 16));
}
ADC_DEVICE int __clzll(unsigned long long x) { return x >> 32 ? __clz(x >> 32) : 32 + __clz(x); }

#define ADC_BIT_CAST(name, From, To)                                                               \
    ADC_DEVICE To name(From x) { \
        To bits; \
        memcpy(&bits, &x, sizeof bits); \
        return bits; \
    }

ADC_BIT_CAST(__float_as_int, float, int)
ADC_BIT_CAST(__float_as_uint, float, unsigned)
ADC_BIT_CAST(__int_as_float, int, float)
ADC_BIT_CAST(__uint_as_float, unsigned, float)
ADC_BIT_CAST(__double_as_longlong, double, long long)
ADC_BIT_CAST(__longlong_as_double, long long, double)

// ---- Arithmetic ----

#define ADC_ORDERED(R, X, Y)                                                                       \
    ADC_DEVICE R min(X x, Y y) { return (R)x < (R)y ? (R)x : (R)y; }                               \
    ADC_DEVICE R max(X x, Y y) { return (R)x < (R)y ? (R)y : (R)x; }
#define ADC_INTEGERS(T)                                                                            \
    ADC_ORDERED(T, T, T)                                                                           \
    ADC_ORDERED(unsigned T, unsigned T, T)                                                         \
    ADC_ORDERED(unsigned T, T, unsigned T)                                                         \
    ADC_ORDERED(unsigned T, unsigned T, unsigned T)
#define ADC_EXTREMES(R, X, Y)                                                                      \
    ADC_DEVICE R min(X x, Y y) { return fmin((R)x, (R)y); }                                        \
    ADC_DEVICE R max(X x, Y y) { return fmax((R)x, (R)y); }

ADC_INTEGERS(int)
ADC_INTEGERS(long)
ADC_INTEGERS(long long)
ADC_EXTREMES(float, float, float)
ADC_EXTREMES(double, float, double)
ADC_EXTREMES(double, double, float)
ADC_EXTREMES(double, double, double)

#define ADC_REAL(T) \
    __device__ T __adc_add(T, T), __adc_sub(T, T), __adc_mul(T, T);                                                                               \
    ADC_DEVICE T device_rsqrt(T x) { return 1 / sqrt(x); }                                         \
    ADC_DEVICE T device_rcbrt(T x) { return 1 / cbrt(x); }                                         \
    ADC_DEVICE T device_normcdf(T x) { return erfc(x * (T)-M_SQRT1_2) / 2; }

ADC_REAL(float)
ADC_REAL(double)

__device__ void sincos(float, float *, float *);

// The C library has some of these names, so they are macros.
#define rsqrt(x) device_rsqrt(x)
#define rsqrtf(x) device_rsqrt((float)(x))
#define rcbrt(x) device_rcbrt(x)
#define rcbrtf(x) device_rcbrt((float)(x))
#define normcdf(x) device_normcdf(x)
#define normcdff(x) device_normcdf((float)(x))
#define __cosf cosf
#define __exp10f exp10f
#define __expf expf
#define __log10f log10f
#define __log2f log2f
#define __logf logf
#define __powf powf
#define __sincosf sincosf
#define __sinf sinf
#define __tanf tanf
#define __fma_rn fma
#define __fmaf_rn fmaf
#define __fsqrt_rn sqrtf
#define __frsqrt_rn rsqrtf
#define __saturatef(x) fminf(fmaxf(x, 0), 1)
#define __fadd_rn(x, y) __adc_add((float)(x), (float)(y))
#define __fsub_rn(x, y) __adc_sub((float)(x), (float)(y))
#define __fmul_rn(x, y) __adc_mul((float)(x), (float)(y))
#define __fdiv_rn(x, y) ((float)(x) / (float)(y))
#define __frcp_rn(x) (1 / (float)(x))
#define __dadd_rn(x, y) __adc_add((double)(x), (double)(y))
#define __dsub_rn(x, y) __adc_sub((double)(x), (double)(y))
#define __dmul_rn(x, y) __adc_mul((double)(x), (double)(y))
#define __ddiv_rn(x, y) ((double)(x) / (double)(y))
#define __drcp_rn(x) (1 / (double)(x))
#define __dsqrt_rn(x) sqrt((double)(x))
#define __fdividef __fdiv_rn
#define fdividef __fdiv_rn
#define __mul24(x, y) ((int)(x) * (int)(y))
#define __umul24(x, y) ((unsigned)(x) * (unsigned)(y))

// ---- Conversions ----

// They saturate, and give 0 for a NaN.
ADC_DEVICE int device_to_int(double x) {
    return x != x ? 0 : (int)fmin(fmax(x, (double)INT32_MIN), (double)INT32_MAX);
}
ADC_DEVICE int device_to_int(float x) {
    return x != x ? 0 : x >= -(float)INT32_MIN ? INT32_MAX : (int)fmaxf(x, (float)INT32_MIN);
}

#define ADC_ROUNDINGS(T)                                                                           \
    ADC_DEVICE int __##T##2int_rd(T x) { return device_to_int(floor(x)); }                         \
    ADC_DEVICE int __##T##2int_rn(T x) { return device_to_int(rint(x)); }                          \
    ADC_DEVICE int __##T##2int_ru(T x) { return device_to_int(ceil(x)); }                          \
    ADC_DEVICE int __##T##2int_rz(T x) { return device_to_int(x); }                                \
    ADC_DEVICE T __int2##T##_rn(int x) { return (T)x; }                                            \
    ADC_DEVICE T __uint2##T##_rn(unsigned x) { return (T)x; }

ADC_ROUNDINGS(float)
ADC_ROUNDINGS(double)

ADC_DEVICE float __double2float_rn(double x) { return (float)x; }

// ---- Constants ----

#define CUDART_INF __builtin_inf()
#define CUDART_INF_F __builtin_inff()
#define CUDART_PI M_PI
#define CUDART_PI_F ((float)M_PI)
