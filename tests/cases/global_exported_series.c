/* An exported constant leads to a static table that is not const, and that needs no --embed. */
// at: 0.5 1.25
typedef struct {
    double *coefficients;
    int order;
} Series;

static double coefficients[] = {1.5, -0.25, 0.125};
const Series series = {coefficients, 2};

static double evaluate(const Series *terms, double x) {
    double sum = 0;
    for (int i = terms->order; i >= 0; i--)
        sum = sum * x + terms->coefficients[i];
    return sum;
}

double f(const double *x) { return evaluate(&series, x[0]) * x[1]; }
