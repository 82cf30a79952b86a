/* A NaN passes through an output parameter, a struct and an array, and is then ignored. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <math.h>

typedef struct {
    int is_valid;
    double value;
} Optional;

static int try_root(double square, double *root) {
    *root = sqrt(square);
    return square >= 0;
}

static Optional optional_root(double square) { return (Optional){square >= 0, sqrt(square)}; }

double f(const double *x) {
    double roots[6], sum = 0;
    for (int i = 0; i < 6; i++)
        roots[i] = sqrt(x[i]);
    for (int i = 0; i < 6; i++) {
        double root;
        if (try_root(x[i], &root))
            sum += root * roots[i];
        Optional optional = optional_root(x[i]);
        if (optional.is_valid)
            sum += optional.value;
    }
    return sum;
}
