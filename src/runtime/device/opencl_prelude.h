// opencl_prelude.h: those of OpenCL's builtins that adc makes from others, read before a file.
//
// Clang declares the rest. Names that start with __adc_ are ops: see builtins.c.
#pragma clang system_header

#define ADC_BUILTIN static inline __attribute__((overloadable))

// ---- Work-items ----

uint __adc_thread_index(int axis), __adc_block_index(int axis);
uint __adc_block_size(int axis), __adc_grid_size(int axis);

#define ADC_AXIS(op, axis, beyond)                                                                 \
    ((size_t)((axis) == 0 ? op(0) : (axis) == 1 ? op(1) : (axis) == 2 ? op(2) : beyond))
#define get_local_id(axis) ADC_AXIS(__adc_thread_index, axis, 0)
#define get_group_id(axis) ADC_AXIS(__adc_block_index, axis, 0)
#define get_local_size(axis) ADC_AXIS(__adc_block_size, axis, 1)
#define get_num_groups(axis) ADC_AXIS(__adc_grid_size, axis, 1)
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_global_offset(axis) ((size_t)0)
#define get_global_size(axis) (get_num_groups(axis) * get_local_size(axis))

#define ADC_ATOMIC(T)                                                                              \
    __attribute__((overloadable)) T atomic_add(volatile __global T *, T);                          \
    __attribute__((overloadable)) T atomic_add(volatile __local T *, T);

ADC_ATOMIC(int)
ADC_ATOMIC(uint)
ADC_ATOMIC(long)
ADC_ATOMIC(ulong)
ADC_ATOMIC(float)
ADC_ATOMIC(double)

#define atom_add atomic_add
#define atomic_sub(cell, amount) atomic_add(cell, -(amount))
#define atomic_inc(cell) atomic_add(cell, 1)
#define atomic_dec(cell) atomic_add(cell, -1)

// ---- Arithmetic ----

#define ADC_INTEGER(T)                                                                             \
    ADC_BUILTIN T min(T x, T y) { return y < x ? y : x; }                                          \
    ADC_BUILTIN T max(T x, T y) { return x < y ? y : x; }                                          \
    ADC_BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }                     \
    ADC_BUILTIN T mul24(T x, T y) { return x * y; }                                                \
    ADC_BUILTIN T mad24(T x, T y, T z) { return x * y + z; }

ADC_INTEGER(int)
ADC_INTEGER(uint)
ADC_INTEGER(long)
ADC_INTEGER(ulong)

#define ADC_REAL(T)                                                                                \
    ADC_BUILTIN T min(T x, T y) { return fmin(x, y); }                                             \
    ADC_BUILTIN T max(T x, T y) { return fmax(x, y); }                                             \
    ADC_BUILTIN T clamp(T x, T low, T high) { return fmin(fmax(x, low), high); }                   \
    ADC_BUILTIN T mad(T x, T y, T z) { return x * y + z; }                                         \
    ADC_BUILTIN T mix(T x, T y, T share) { return x + (y - x) * share; }                           \
    ADC_BUILTIN T step(T edge, T x) { return x < edge ? 0 : 1; }                                   \
    ADC_BUILTIN T smoothstep(T low, T high, T x) {                                                 \
        T t = clamp((x - low) / (high - low), (T)0, (T)1);                                         \
        return t * t * (3 - 2 * t);                                                                \
    }                                                                                              \
    ADC_BUILTIN T degrees(T x) { return (T)(180 / M_PI) * x; }                                     \
    ADC_BUILTIN T radians(T x) { return (T)(M_PI / 180) * x; }                                     \
    ADC_BUILTIN T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }                    \
    ADC_BUILTIN T rsqrt(T x) { return 1 / sqrt(x); }                                               \
    ADC_BUILTIN T pown(T x, int n) { return pow(x, (T)n); }                                        \
    ADC_BUILTIN T powr(T x, T y) { return pow(x, y); }                                             \
    ADC_BUILTIN T sincos(T x, T *cosine) { return *cosine = cos(x), sin(x); }

ADC_REAL(float)
ADC_REAL(double)

#define ADC_SELECT(T, Mask)                                                                        \
    ADC_BUILTIN T select(T x, T y, Mask takes_y) { return takes_y ? y : x; }                       \
    ADC_BUILTIN T select(T x, T y, unsigned Mask takes_y) { return takes_y ? y : x; }

ADC_SELECT(int, int)
ADC_SELECT(uint, int)
ADC_SELECT(float, int)
ADC_SELECT(long, long)
ADC_SELECT(ulong, long)
ADC_SELECT(double, long)

#define native_cos cos
#define native_exp exp
#define native_exp10 exp10
#define native_exp2 exp2
#define native_log log
#define native_log10 log10
#define native_log2 log2
#define native_powr powr
#define native_rsqrt rsqrt
#define native_sin sin
#define native_sqrt sqrt
#define native_tan tan
#define native_divide(x, y) ((float)(x) / (float)(y))
#define native_recip(x) (1 / (float)(x))
#define half_cos native_cos
#define half_divide native_divide
#define half_exp native_exp
#define half_exp10 native_exp10
#define half_exp2 native_exp2
#define half_log native_log
#define half_log10 native_log10
#define half_log2 native_log2
#define half_powr native_powr
#define half_recip native_recip
#define half_rsqrt native_rsqrt
#define half_sin native_sin
#define half_sqrt native_sqrt
#define half_tan native_tan
#define convert_float(x) ((float)(x))
#define convert_double(x) ((double)(x))
#define convert_int(x) ((int)(x))
