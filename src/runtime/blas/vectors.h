// vectors.h: the rules for the routines on vectors.

// ---- dot: x' y ----

static real dot_tangent(integer n, const real *x, integer x_stride, const real *d_x,
                        integer d_x_stride, const real *y, integer y_stride, const real *d_y,
                        integer d_y_stride) {
    return (d_x ? dot(n, d_x, d_x_stride, y, y_stride) : 0) +
           (d_y ? dot(n, x, x_stride, d_y, d_y_stride) : 0);
}

static void dot_reverse(integer n, const real *x, integer x_stride, real *d_x, integer d_x_stride,
                        const real *y, integer y_stride, real *d_y, integer d_y_stride,
                        real d_return) {
    if (d_x)
        axpy(n, d_return, y, y_stride, d_x, d_x_stride);
    if (d_y)
        axpy(n, d_return, x, x_stride, d_y, d_y_stride);
}

// ---- nrm2 and asum ----
//
// Their slopes at zero are 0, like those of hypot and fabs. Some libraries also give 0 for an
// increment below 1 while others do not, so the result tells whether x counts.

static real nrm2_tangent(integer n, const real *x, integer x_stride, const real *d_x,
                         integer d_x_stride, real result) {
    real sum = 0;
    if (d_x && !(result <= 0))
        for (integer i = 0; i < n; i++)
            sum += *cell(IN(vector(n), x), i, 0) / result * *cell(IN(vector(n), d_x), i, 0);
    return sum;
}

static void nrm2_reverse(integer n, const real *x, integer x_stride, real *d_x, integer d_x_stride,
                         real result, real d_return) {
    if (d_x && !(result <= 0))
        for (integer i = 0; i < n; i++)
            *cell(IN(vector(n), d_x), i, 0) += *cell(IN(vector(n), x), i, 0) / result * d_return;
}

static real sign(real x) { return (real)((x > 0) - (x < 0)); }

static real asum_tangent(integer n, const real *x, integer x_stride, const real *d_x,
                         integer d_x_stride, real result) {
    real sum = 0;
    if (d_x && !(result <= 0))
        for (integer i = 0; i < n; i++)
            sum += sign(*cell(IN(vector(n), x), i, 0)) * *cell(IN(vector(n), d_x), i, 0);
    return sum;
}

static void asum_reverse(integer n, const real *x, integer x_stride, real *d_x, integer d_x_stride,
                         real result, real d_return) {
    if (d_x && !(result <= 0))
        for (integer i = 0; i < n; i++)
            *cell(IN(vector(n), d_x), i, 0) += sign(*cell(IN(vector(n), x), i, 0)) * d_return;
}

// ---- amax: a position, which has no derivative ----

static void amax_tangent(void) {}
static void amax_reverse(void) {}

// ---- axpy: y += alpha x ----

static void axpy_tangent(integer n, real alpha, const real *d_alpha, const real *x,
                         integer x_stride, const real *d_x, integer d_x_stride, real *d_y,
                         integer d_y_stride) {
    if (d_x)
        axpy(n, alpha, d_x, d_x_stride, d_y, d_y_stride);
    if (d_alpha)
        axpy(n, *d_alpha, x, x_stride, d_y, d_y_stride);
}

static void axpy_reverse(integer n, real alpha, real *d_alpha, const real *x, integer x_stride,
                         real *d_x, integer d_x_stride, const real *d_y, integer d_y_stride) {
    if (d_alpha)
        *d_alpha += factor_adjoint(alpha, IN(vector(n), x), IN(vector(n), d_y));
    if (d_x)
        axpy(n, alpha, d_y, d_y_stride, d_x, d_x_stride);
}

static void axpy_itself_tangent(integer n, real alpha, const real *d_alpha, const real *x,
                                integer x_stride, real *d_x, integer d_x_stride) {
    axpy_itself(n, alpha, d_x, d_x_stride);
    if (d_alpha)
        axpy(n, *d_alpha, x, x_stride, d_x, d_x_stride);
}

static void axpy_itself_reverse(integer n, real alpha, real *d_alpha, const real *x,
                                integer x_stride, real *d_x, integer d_x_stride) {
    if (d_alpha)
        *d_alpha += factor_adjoint(alpha, IN(vector(n), x), IN(vector(n), d_x));
    axpy_itself(n, alpha, d_x, d_x_stride);
}

// ---- scal: x *= alpha, if the increment is positive ----

static void scal_tangent(integer n, real alpha, const real *d_alpha, integer incx, const real *x,
                         integer x_stride, real *d_x, integer d_x_stride) {
    scal(n, alpha, d_x, d_x_stride);
    if (d_alpha && incx > 0)
        axpy(n, *d_alpha, x, x_stride, d_x, d_x_stride);
}

static void scal_reverse(integer n, real alpha, real *d_alpha, integer incx, const real *x,
                         integer x_stride, real *d_x, integer d_x_stride) {
    if (d_alpha && incx > 0)
        *d_alpha += factor_adjoint(alpha, IN(vector(n), x), IN(vector(n), d_x));
    scal(n, alpha, d_x, d_x_stride);
}

// ---- copy and swap ----

static void copy_tangent(integer n, const real *d_x, integer d_x_stride, real *d_y,
                         integer d_y_stride) {
    if (d_x)
        copy(n, d_x, d_x_stride, d_y, d_y_stride);
    else
        scale(0, IN(vector(n), d_y));
}

// Undoing the elements one by one is also right for an increment of 0.
static void copy_reverse(integer n, real *d_x, integer d_x_stride, real *d_y, integer d_y_stride) {
    for (integer i = n - 1; i >= 0; i--) {
        real *target = cell(IN(vector(n), d_y), i, 0), adjoint = *target;
        *target = 0;
        if (d_x)
            *cell(IN(vector(n), d_x), i, 0) += adjoint;
    }
}

static void swap_tangent(integer n, real *d_x, integer d_x_stride, real *d_y, integer d_y_stride) {
    swap(n, d_x, d_x_stride, d_y, d_y_stride);
}

// With an increment of 0 the order matters, and the opposite increments reverse it.
static void swap_reverse(integer n, real *d_x, integer d_x_stride, real *d_y, integer d_y_stride) {
    integer order = d_x_stride && d_y_stride ? 1 : -1;
    swap(n, d_x, order * d_x_stride, d_y, order * d_y_stride);
}
