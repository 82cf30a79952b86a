/* Products that stop at their first zero. The slope there is the product of the other factors. */
// at: 2 0 3 4
// at: 0 2 0 4
// at: 2 1 3 4
int length = 4;

static double by_return(int n, const double *x) {
    double product = 1;
    for (int i = 0; i < n; i++) {
        if (x[i] == 0)
            return 0;
        product *= x[i];
    }
    return 2 * product;
}

static double by_break(int n, const double *x) {
    double product = 1;
    for (int i = 0; i < n && product != 0; i++)
        product *= x[i];
    return product;
}

double f(const double *x) { return by_return(length, x) + 5 * by_break(length, x); }
