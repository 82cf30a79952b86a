// The potential energy of bodies that attract each other, summed on all threads.
#include <math.h>

// `position` holds three coordinates for each body.
double energy(int n, const double *position, const double *mass) {
    double total = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : total)
    for (int i = 0; i < n; i++) {
        for (int j = i + 1; j < n; j++) {
            double squared = 0;
            for (int k = 0; k < 3; k++) {
                double offset = position[3 * i + k] - position[3 * j + k];
                squared += offset * offset;
            }
            total -= mass[i] * mass[j] / sqrt(squared);
        }
    }
    return total;
}
