// cuda_prelude.h: what a CUDA or HIP file takes for granted, read before it as plain C++.
//
// Names that start with __adc_ are ops: see builtins.c. A function that is only declared here is
// refused where a kernel calls it. The host's API is absent, as errors in host code do not count.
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
#define __constant__ __attribute__((annotate("cuda device")))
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
#else
static const int warpSize = 32;
#endif

__device__ void __syncthreads();

#define ADC_NUMBER(T)                                                                              \
    __device__ T atomicAdd(T *, T);                                                                \
    ADC_DEVICE T __ldg(const T *cell) { return *cell; }

ADC_NUMBER(int)
ADC_NUMBER(unsigned)
ADC_NUMBER(unsigned long long)
ADC_NUMBER(float)
ADC_NUMBER(double)

#define atomicAdd_block atomicAdd
#define atomicSub(cell, amount) atomicAdd(cell, -(amount))
#define unsafeAtomicAdd atomicAdd

#define ADC_REFUSED(name) template <class... Arguments> __device__ int name(Arguments...);

ADC_REFUSED(__activemask)
ADC_REFUSED(__all_sync)
ADC_REFUSED(__any_sync)
ADC_REFUSED(__ballot_sync)
ADC_REFUSED(__shfl)
ADC_REFUSED(__shfl_down)
ADC_REFUSED(__shfl_down_sync)
ADC_REFUSED(__shfl_sync)
ADC_REFUSED(__shfl_up)
ADC_REFUSED(__shfl_up_sync)
ADC_REFUSED(__shfl_xor)
ADC_REFUSED(__shfl_xor_sync)
ADC_REFUSED(__syncthreads_and)
ADC_REFUSED(__syncthreads_count)
ADC_REFUSED(__syncthreads_or)
ADC_REFUSED(__syncwarp)
ADC_REFUSED(__threadfence)
ADC_REFUSED(__threadfence_block)
ADC_REFUSED(atomicAnd)
ADC_REFUSED(atomicCAS)
ADC_REFUSED(atomicDec)
ADC_REFUSED(atomicExch)
ADC_REFUSED(atomicInc)
ADC_REFUSED(atomicMax)
ADC_REFUSED(atomicMin)
ADC_REFUSED(atomicOr)
ADC_REFUSED(atomicXor)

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

#define ADC_REAL(T)                                                                                \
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
#define __fadd_rn(x, y) ((float)(x) + (float)(y))
#define __fsub_rn(x, y) ((float)(x) - (float)(y))
#define __fmul_rn(x, y) ((float)(x) * (float)(y))
#define __fdiv_rn(x, y) ((float)(x) / (float)(y))
#define __frcp_rn(x) (1 / (float)(x))
#define __dadd_rn(x, y) ((double)(x) + (double)(y))
#define __dsub_rn(x, y) ((double)(x) - (double)(y))
#define __dmul_rn(x, y) ((double)(x) * (double)(y))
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
