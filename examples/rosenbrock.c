// Rosenbrock's valley in n dimensions. Its minimum is 0, where every coordinate is 1.
double rosenbrock(int n, const double *x) {
    double sum = 0;
    for (int i = 0; i + 1 < n; i++) {
        double across = x[i + 1] - x[i] * x[i];
        double along = 1 - x[i];
        sum += 100 * across * across + along * along;
    }
    return sum;
}
