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
// wrong. A CPU stops at the store, but a GPU may ignore it.
// HELPER ADC_FAIL for OpenCL
#ifndef ADC_FAIL
/* Ends the kernel where there is a way to, and in any case goes no further. */
static inline void adc_stop(void) {
#if defined __NV_CL_C_VERSION
    asm volatile("trap;");
#elif defined __AMDGCN__
    __builtin_trap();
#else
    for (volatile int is_stuck = 1; is_stuck;)
        *(volatile __global int *)0 = 0;
#endif
}
#define ADC_FAIL(message) (printf("adc: %s\n", message), adc_stop())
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

// ---- Warps ----

// A wavefront runs in lockstep, so only a ballot needs its mask.
// HELPER adc_rank for HIP needs ADC_FAIL
/* The thread's place in its wavefront, which holds one or two warps of that size. */
template <int size>
static inline int adc_rank() {
    if (size > __builtin_amdgcn_wavefrontsize())
        ADC_FAIL("this code is for wavefronts of 64 threads; give adc the chipset with --arch");
    return (int)__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

// HELPER adc_read_rank for HIP needs adc_rank
template <typename T>
static inline T adc_read_rank(T value, int rank) {
    int words[sizeof value / sizeof(int)];
    __builtin_memcpy(words, &value, sizeof value);
    for (int &word : words)
        word = __builtin_amdgcn_ds_bpermute(rank * (int)sizeof word, word);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

// HELPER adc_shfl for HIP needs adc_read_rank
template <int size, typename T>
static inline T adc_shfl(unsigned long long, T value, int amount, int width = size) {
    int rank = adc_rank<size>();
    return adc_read_rank(value, (rank & -width) | (amount & (width - 1)));
}

// HELPER adc_shfl_up for HIP needs adc_read_rank
template <int size, typename T>
static inline T adc_shfl_up(unsigned long long, T value, int amount, int width = size) {
    int rank = adc_rank<size>(), source = rank - (amount & (size - 1));
    return adc_read_rank(value, source < (rank & -width) ? rank : source);
}

// HELPER adc_shfl_down for HIP needs adc_read_rank
template <int size, typename T>
static inline T adc_shfl_down(unsigned long long, T value, int amount, int width = size) {
    int rank = adc_rank<size>(), source = rank + (amount & (size - 1));
    return adc_read_rank(value, source > (rank | (width - 1)) ? rank : source);
}

// HELPER adc_shfl_xor for HIP needs adc_read_rank
template <int size, typename T>
static inline T adc_shfl_xor(unsigned long long, T value, int amount, int width = size) {
    int rank = adc_rank<size>(), source = rank ^ (amount & (size - 1));
    return adc_read_rank(value, source > (rank | (width - 1)) ? rank : source);
}

// HELPER adc_ballot for HIP needs adc_rank
template <int size>
static inline unsigned long long adc_ballot(unsigned long long mask, bool condition) {
    enum { NOT_EQUAL = 33 };
    return (__builtin_amdgcn_uicmp(condition, 0, NOT_EQUAL) >> (adc_rank<size>() & -size)) & mask;
}

// HELPER adc_syncwarp for HIP
template <int size>
static inline void adc_syncwarp(unsigned long long) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// ---- Launches ----

// HELPER adc_launch_with_shared for CUDA
/* A block gets over 48 KiB of shared memory only if its kernel has opted in. This asks for all that
 * the device has, so that launches from several host threads agree. */
inline cudaError_t adc_launch_with_shared(const void *kernel, dim3 grid, dim3 block,
                                          void **arguments, size_t bytes, cudaStream_t stream) {
    cudaFuncAttributes needs;
    cudaError_t status = cudaFuncGetAttributes(&needs, kernel);
    if (status == cudaSuccess && bytes > (size_t)needs.maxDynamicSharedSizeBytes) {
        int device = 0, most = 0;
        cudaGetDevice(&device);
        cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
        most -= (int)needs.sharedSizeBytes;
        if (most < 0 || bytes > (size_t)most)
            return cudaErrorLaunchOutOfResources;
        status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
    }
    return status ? status : cudaLaunchKernel(kernel, grid, block, arguments, bytes, stream);
}

// ---- Types ----

// HELPER adc_long_double for CUDA HIP OpenCL
/* The room of a long double, which is aligned for any type. Nothing here computes with it. */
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
