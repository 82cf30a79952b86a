/* A rule's input is a parameter that is overwritten later; its size lets adc keep a copy. */
// at: 0.5 1.25 -0.75 2
// flags: --rule vjp:product=product_vjp --size x[4]
// unlike: jvp wide-jvp hvp split-jvp

static void product(const double *in, double *out) { *out = in[0] * in[1]; }

static void product_vjp(const double *in, double *d_in, double *out, double *d_out) {
    product(in, out);
    d_in[0] += in[1] * *d_out;
    d_in[1] += in[0] * *d_out;
    *d_out = 0;
}

double f(double *x) {
    product(x + 1, x + 3);
    x[1] = x[3] * x[0];
    product(x, x + 2);
    return x[1] * x[2];
}
