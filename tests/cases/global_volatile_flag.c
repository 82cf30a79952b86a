/* The test of whether the caller's arrays are apart takes the address of a volatile flag. */
// at: 0.7 1.3
volatile int stop;
double total;

double f(const double *x) {
    total = 1;
    for (int i = 0; i < 6 && !stop; i++)
        total *= x[i % 2];
    return total;
}
