/* K&R definitions, and calls through declarations and pointers without a prototype. */
// at: 0.5 1.25
// at: 2.0 0.1
double sqrt(), scale();
static twice(n) { return 2 * n; }

static double apply(g, v) double (*g)(), v;
{ return g(v, 0.5f, 'a'); }

double f(const double *x) { return scale(x[0], 1.5, 3) * apply(scale, sqrt(x[1])) * twice(2); }

double scale(v, factor, count) double v;
float factor;
char count;
{ return v * v * factor + count; }
