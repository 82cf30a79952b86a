double line(double x, void *coefficients);
void count(const int *calls);
double two(); // NOLINT(clang-diagnostic-strict-prototypes)

double twice(double x) {
    static double coefficients[] = {3, 5}, kept;
    static int calls;
    count(&calls);
    kept = line(x, coefficients);
    return two() * kept;
}
