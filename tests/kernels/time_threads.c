// time_threads.c: times `energy` and its gradient on one thread and on two, in turn, and prints the
// best seconds of each. The arguments are its n and the length of its arrays.
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

double energy(int n, const double *first, const double *second);
double energy_grad(int n, const double *first, double *d_first, const double *second,
                   double *d_second);

enum { RUNS = 15 };

int main(int argc, char **argv) {
    if (argc != 3)
        return EXIT_FAILURE;
    int n = (int)strtol(argv[1], NULL, 10);
    size_t length = strtoul(argv[2], NULL, 10);
    double *numbers = malloc(4 * length * sizeof *numbers);
    for (size_t i = 0; i < 4 * length; i++)
        numbers[i] = 1 + sin((double)i * (double)i);
    double *second = numbers + length, *shadows = second + length;
    double best[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (int run = 0; run < 4 * RUNS; run++) {
        omp_set_num_threads(1 + run % 2);
        double start = omp_get_wtime();
        if (run % 4 < 2)
            energy(n, numbers, second);
        else
            energy_grad(n, numbers, shadows, second, shadows + length);
        best[run % 4] = fmin(best[run % 4], omp_get_wtime() - start);
    }
    printf("%g %g %g %g\n", best[0], best[1], best[2], best[3]);
    free(numbers);
    return EXIT_SUCCESS;
}
