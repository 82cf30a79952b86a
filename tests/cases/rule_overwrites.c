/* A call with a rule overwrites active memory, though its own inputs are constant. */
// at: 0.5 1.25
// flags: --rule vjp:fill=fill_vjp
// unlike: jvp wide-jvp hvp split-jvp
double k = 3;

void fill(double a, double *y) {
    y[0] = a * a * k;
    y[1] = a;
}

void fill_vjp(double a, double *da, double *y, double *dy) {
    fill(a, y);
    *da += 2 * a * k * dy[0] + dy[1];
    dy[0] = dy[1] = 0;
}

double f(double *x) {
    double y[2] = {x[1], x[1]};
    double s = y[0] * y[1];
    fill(1.0, y);
    s *= y[0];
    y[1] *= x[0];
    fill(x[0], y);
    return s * y[0] * y[1];
}
