/* A clean-up function, which the syntax tree does not show as a call, changes the result. */
// refuse: 7
// message: 'cleanup' attribute
static void square(double **v) { **v *= **v; }

static void scale(double *v) {
    double *held __attribute__((cleanup(square))) = v;
    *held *= 2;
}

double f(const double *x) {
    double v = x[0];
    scale(&v);
    return v;
}
