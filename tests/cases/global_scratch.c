/* Non-static globals carry active values between functions. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <math.h>

double basis_values[4];
double basis_scale;
int basis_count;
double basis_damping = 0.9;

static void fill_basis(double t) {
    basis_values[0] = basis_scale;
    basis_values[1] = t;
    for (basis_count = 2; basis_count < 4; basis_count++)
        basis_values[basis_count] =
            2.0 * t * basis_values[basis_count - 1] - basis_values[basis_count - 2];
    basis_scale *= basis_damping * cos(t);
}

double f(const double *x) {
    double total = 0.0;
    basis_scale = x[2];
    for (int i = 0; i < 2; i++) {
        fill_basis(x[i]);
        total += basis_values[basis_count - 1] * basis_scale;
    }
    return total;
}
