// rules.c: the rules for BLAS.

real cblas_ddot(adc_integer n, const real *x, adc_integer incx, const real *y, adc_integer incy);
void cblas_daxpy(adc_integer n, real alpha, const real *x, adc_integer incx, real *y,
                 adc_integer incy);

static real dot(adc_integer n, const real *x, adc_integer incx, const real *y, adc_integer incy) {
    adc_array(x, n, 1, incx);
    adc_array(y, n, 1, incy);
    return cblas_ddot(n, x, incx, y, incy);
}

static void axpy(adc_integer n, real alpha, const real *x, adc_integer incx, real *y,
                 adc_integer incy) {
    adc_array(x, n, 1, incx);
    adc_array(y, n, 1, incy);
    cblas_daxpy(n, alpha, x, incx, y, incy);
}

static real dot_tangent(adc_integer n, const real *x, adc_integer x_stride, const real *d_x,
                        adc_integer d_x_stride, const real *y, adc_integer y_stride,
                        const real *d_y, adc_integer d_y_stride) {
    return (d_x ? dot(n, d_x, d_x_stride, y, y_stride) : 0) +
           (d_y ? dot(n, x, x_stride, d_y, d_y_stride) : 0);
}

static void dot_reverse(adc_integer n, const real *x, adc_integer x_stride, real *d_x,
                        adc_integer d_x_stride, const real *y, adc_integer y_stride, real *d_y,
                        adc_integer d_y_stride, real d_return) {
    if (d_x)
        axpy(n, d_return, y, y_stride, d_x, d_x_stride);
    if (d_y)
        axpy(n, d_return, x, x_stride, d_y, d_y_stride);
}

static void axpy_tangent(adc_integer n, real alpha, const real *d_alpha, const real *x,
                         adc_integer x_stride, const real *d_x, adc_integer d_x_stride, real *d_y,
                         adc_integer d_y_stride) {
    if (d_alpha)
        axpy(n, *d_alpha, x, x_stride, d_y, d_y_stride);
    if (d_x)
        axpy(n, alpha, d_x, d_x_stride, d_y, d_y_stride);
}

static void axpy_reverse(adc_integer n, real alpha, real *d_alpha, const real *x,
                         adc_integer x_stride, real *d_x, adc_integer d_x_stride, const real *d_y,
                         adc_integer d_y_stride) {
    if (d_alpha)
        *d_alpha += dot(n, x, x_stride, d_y, d_y_stride);
    if (d_x)
        axpy(n, alpha, d_y, d_y_stride, d_x, d_x_stride);
}

static real like_dot(adc_integer n, const real *x, adc_integer incx, const real *y,
                     adc_integer incy) {
    return dot(n, x, incx, y, incy);
}

static void like_axpy(adc_integer n, real alpha, const real *x, adc_integer incx, real *y,
                      adc_integer incy) {
    axpy(n, alpha, x, incx, y, incy);
}
