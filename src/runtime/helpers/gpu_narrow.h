// gpu_narrow.h: what narrow formats need on a GPU, each in its dialect.

// HELPER adc_sized_integers for OpenCL
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

// HELPER adc_vectors for HIP
typedef short adc_short2 __attribute__((ext_vector_type(2)));
typedef _Float16 adc_half2 __attribute__((ext_vector_type(2)));

// HELPER adc_clamp for CUDA HIP OpenCL
/* Infinities and NaNs pass. */
static inline Scalar TYPED(adc_clamp)(Scalar x, Scalar largest) {
    return DEVICE(isfinite)(x) ? DEVICE(fmin)(DEVICE(fmax)(x, -largest), largest) : x;
}

// HELPER adc_round_to_odd for CUDA HIP needs adc_bit_cast
/* x, or what lies beside it by the sign of excess, as a float that is odd unless exact. */
static inline float adc_round_to_odd(double x, double excess) {
    unsigned bits = adc_bit_cast<unsigned>((float)x), size = bits & 0x7fffffff;
    double rest = x != (float)x ? x - (float)x : excess, outward = bits == size ? rest : -rest;
    if (bits % 2 == 0)
        bits += (outward > 0 && size < 0x7f800000) - (outward < 0 && size > 0);
    return adc_bit_cast<float>(bits);
}

// HELPER adc_sum_excess for CUDA HIP OpenCL
/* What rounding takes from x + y. */
static inline Scalar TYPED(adc_sum_excess)(Scalar x, Scalar y) {
    return DEVICE(fabs)(x) < DEVICE(fabs)(y) ? x - ((y + x) - y) : y - ((x + y) - x);
}

// HELPER adc_product_excess for CUDA HIP OpenCL needs adc_mantissa
/* Has the sign of x * y - z, where z is near the product. The scaling prevents underflow. */
static inline Scalar TYPED(adc_product_excess)(Scalar x, Scalar y, Scalar z) {
    return DEVICE(fma)(TYPED(adc_mantissa)(x), TYPED(adc_mantissa)(y),
                       -DEVICE(ldexp)(z, -TYPED(adc_exponent)(x) - TYPED(adc_exponent)(y)));
}
