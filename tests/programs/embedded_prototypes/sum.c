double line(double x, const double coefficients[]) { return coefficients[0] * x + coefficients[1]; }

int count(int *calls) { return ++*calls; }

double two(void) { return 2; }
