/* A function without a prototype is called with too few arguments. */
// refuse: 6
// message: the call to 'product' does not match its definition
double product();

double f(const double *x) { return product(x[0]); }

double product(double a, double b) { return a * b; }
