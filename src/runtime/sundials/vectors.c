// vectors.c: adapters for SUNDIALS's serial vector, whose routines are plain loops over its array.
#include <math.h>
#include <nvector/nvector_serial.h>

// Its name differs between versions.
#define real __typeof__(*((N_VectorContent_Serial)0)->data)

#define FOR_EACH_ELEMENT(i, v) for (sunindextype i = 0, end = NV_LENGTH_S(v); i < end; i++)

static inline N_VectorContent_Serial serial_content(N_Vector v) {
    if (v->ops->nvgetarraypointer != N_VGetArrayPointer_Serial)
        adc_fail("an N_Vector is not a serial one, which is the only kind that adc has rules for");
    return NV_CONTENT_S(v);
}

static real *like_GetArrayPointer(N_Vector v) { return serial_content(v)->data; }
static sunindextype like_GetLength(N_Vector v) { return serial_content(v)->length; }
static sunindextype like_GetLocalLength(N_Vector v) { return serial_content(v)->length; }

// Sets each element of the vector w, in terms of the arrays x and y of two others.
#define ELEMENTWISE(first, second, value)                                                          \
    const real *x = serial_content(first)->data, *y = serial_content(second)->data;                \
    real *z = serial_content(w)->data;                                                             \
    FOR_EACH_ELEMENT (i, w)                                                                        \
        z[i] = (value);                                                                            \
    (void)x, (void)y

static void like_Const(real c, N_Vector w) { ELEMENTWISE(w, w, c); }
static void like_Scale(real c, N_Vector u, N_Vector w) { ELEMENTWISE(u, u, c * x[i]); }
static void like_AddConst(N_Vector u, real c, N_Vector w) { ELEMENTWISE(u, u, x[i] + c); }
static void like_Inv(N_Vector u, N_Vector w) { ELEMENTWISE(u, u, 1 / x[i]); }
static void like_Prod(N_Vector u, N_Vector v, N_Vector w) { ELEMENTWISE(u, v, x[i] * y[i]); }
static void like_Div(N_Vector u, N_Vector v, N_Vector w) { ELEMENTWISE(u, v, x[i] / y[i]); }

static void like_LinearSum(real a, N_Vector u, real b, N_Vector v, N_Vector w) {
    ELEMENTWISE(u, v, a * x[i] + b * y[i]);
}

// The function of <math.h> for a real.
#define MATH(name, x) _Generic((real)0, float: name##f, double: name, long double: name##l)(x)

static void like_Abs(N_Vector u, N_Vector w) { ELEMENTWISE(u, u, MATH(fabs, x[i])); }

// Only the first of the vectors may be w.
static int like_LinearCombination(int count, const real *c, N_Vector *vectors, N_Vector w) {
    if (count < 1)
        return -1;
    like_Scale(c[0], vectors[0], w);
    for (int k = 1; k < count; k++)
        like_LinearSum(c[k], vectors[k], 1, w, w);
    return 0;
}

// Declares `result`, and updates it for each element of the arrays x and y of two vectors.
#define REDUCTION(first, second, start, next)                                                      \
    const real *x = serial_content(first)->data, *y = serial_content(second)->data;                \
    real result = (start);                                                                         \
    FOR_EACH_ELEMENT (i, first)                                                                    \
        result = (next);                                                                           \
    (void)y

static real like_DotProd(N_Vector u, N_Vector v) {
    REDUCTION(u, v, 0, result + x[i] * y[i]);
    return result;
}

static real like_L1Norm(N_Vector u) {
    REDUCTION(u, u, 0, result + MATH(fabs, x[i]));
    return result;
}

static real like_MaxNorm(N_Vector u) {
    REDUCTION(u, u, 0, MATH(fabs, x[i]) > result ? MATH(fabs, x[i]) : result);
    return result;
}

static real like_Min(N_Vector u) {
    REDUCTION(u, u, x[0], x[i] < result ? x[i] : result);
    return result;
}

static real weighted_squares(N_Vector u, N_Vector weights) {
    REDUCTION(u, weights, 0, result + (x[i] * y[i]) * (x[i] * y[i]));
    return result;
}

static real like_WL2Norm(N_Vector u, N_Vector weights) {
    return MATH(sqrt, weighted_squares(u, weights));
}

static real like_WrmsNorm(N_Vector u, N_Vector weights) {
    return MATH(sqrt, weighted_squares(u, weights) / (real)NV_LENGTH_S(u));
}
