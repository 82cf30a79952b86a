/* K&R definitions, and calls through declarations and pointers without a prototype. */
// at: 0.5 1.25
// at: 2.0 0.1
#ifdef __clang_analyzer__
#pragma clang diagnostic ignored "-Wimplicit-int"
#endif
double sqrt(), scale();
static twice(n) { return 2 * n; }

static double apply(g, v) double (*g)(), v;
{
    return g(v, 0.5f, 'a');
}

static double corner(a, n)
int n;
double a[n][n];
{
    return a[1][1];
}

double f(const double *x) {
    double square[2][2] = {1, 2, 3, x[0]};
    return corner(square, 2) * scale(x[0], 1.5, 3) * apply(scale, sqrt(x[1])) * twice(2);
}

double scale(v, factor, count)
double v;
float factor;
char count;
{
    return v * v * factor + count;
}
