// gpu_threads.h: pins, barriers, atomics and types, each in the dialect of its GPU.

// ---- Pins ----

// ptxas fuses what the compiler before it could not, unless an instruction names its rounding.
// HELPER adc_pin for CUDA
/* x, in a way that fuses with nothing, so that code which runs again decides alike. */
static inline Scalar TYPED(adc_pin)(Scalar x) {
#ifdef __CUDA_ARCH__
    asm volatile("add.rn.f%1 %0, %0, -0.0;" : PTX_REGISTER(x) : "n"(8 * (int)sizeof x));
#endif
    return x;
}

// HELPER adc_pin for HIP OpenCL
/* x, in a way that fuses with nothing, so that code which runs again decides alike. */
static inline Scalar TYPED(adc_pin)(Scalar x) {
#ifdef __AMDGCN__
    __asm__ volatile("" : "+v"(x));
    return x;
#else
    volatile Scalar held = x;
    return held;
#endif
}

// ---- Threads ----

// HELPER ADC_FAIL for CUDA
#ifndef ADC_FAIL
#define ADC_FAIL(message) __trap()
#endif

// OpenCL C has no trap, and Clang's is a second way out of a kernel, with which PoCL gets barriers
// wrong.
// HELPER ADC_FAIL for OpenCL
#ifndef ADC_FAIL
#define ADC_FAIL(message) (printf("adc: %s\n", message), *(volatile __global int *)0 = 0)
#endif

// HELPER ADC_FAIL for HIP
#ifndef ADC_FAIL
#define ADC_FAIL(message) __builtin_trap()
#endif

// HELPER ADC_GRID_SIZE for HIP
#define ADC_GRID_SIZE(axis) \
    (__builtin_amdgcn_grid_size_##axis() / __builtin_amdgcn_workgroup_size_##axis())

// HELPER adc_barrier for HIP
static inline void adc_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// HELPER adc_atomic_add for HIP
template <typename T>
static inline T adc_atomic_add(T *cell, T term) {
    return __hip_atomic_fetch_add(cell, term, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// HELPER cl_khr_int64_base_atomics for OpenCL
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

// HELPER ADC_ATOMIC_ADD for OpenCL
/* Defines a function that adds to a cell atomically, and gives what was there. */
#define ADC_ATOMIC_ADD(name, space, Real, Bits, exchange) \
    static inline Real name(volatile space Real *cell, Real term) { \
        Bits seen = as_##Bits(*cell), expected; \
        do { \
            expected = seen; \
            seen = exchange((volatile space Bits *)cell, expected, \
                            as_##Bits(as_##Real(expected) + term)); \
        } while (seen != expected); \
        return as_##Real(seen); \
    }

// HELPER adc_add_global_float for OpenCL needs ADC_ATOMIC_ADD
ADC_ATOMIC_ADD(adc_add_global_float, __global, float, uint, atomic_cmpxchg)

// HELPER adc_add_local_float for OpenCL needs ADC_ATOMIC_ADD
ADC_ATOMIC_ADD(adc_add_local_float, __local, float, uint, atomic_cmpxchg)

// HELPER adc_add_global_double for OpenCL needs ADC_ATOMIC_ADD cl_khr_int64_base_atomics
ADC_ATOMIC_ADD(adc_add_global_double, __global, double, ulong, atom_cmpxchg)

// HELPER adc_add_local_double for OpenCL needs ADC_ATOMIC_ADD cl_khr_int64_base_atomics
ADC_ATOMIC_ADD(adc_add_local_double, __local, double, ulong, atom_cmpxchg)

// ---- Types ----

// HELPER adc_long_double for CUDA HIP OpenCL
/* Takes up the room of a long double, which nothing here computes with. */
typedef struct {
    char bytes[16];
} __attribute__((aligned(16))) adc_long_double;

// HELPER adc_bit_cast for CUDA HIP
template <typename To, typename From>
static inline To adc_bit_cast(From from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}
