/* Rules for calls in recursion, in loops and through a pointer, on constant tables too. */
// at: 0.5 1.25 -0.75
// flags: --rule vjp:dot=dot_vjp
// unlike: jvp wide-jvp hvp split-jvp split-vjp
static double dot(int n, const double *a, const double *b) {
    double s = 0;
    for (int i = 0; i < n; i++)
        s += a[i] * b[i];
    return s;
}

static double dot_vjp(int n, const double *a, double *da, const double *b, double *db, double d) {
    for (int i = 0; i < n; i++) {
        da[i] += b[i] * d;
        db[i] += a[i] * d;
    }
    return dot(n, a, b);
}

static double P[] = {1, 2, 3};
static double (*op)(int, const double *, const double *) = dot;

static double rec(int k, const double *x) { return k ? rec(k - 1, x) * dot(3, x, P) : 1; }

double f(const double *x) {
    double c[3] = {4, 5, 6};
    double s = 0;
    for (int i = 0; i < 3; i++) {
        c[i] = i;
        s += dot(3, x, c) * op(3, x, x);
    }
    return s + rec(3, x);
}
