/* Long loops that swap members of a struct, or that test first, in an array of unknown length. */
// at: 0.5 1.25 0.75 0.3 0.9 0.2 1.5 0.4 0.8 0.1 0.6 1.7
// at: -0.5 1.25 0.75 0.3 0.9 0.2 1.5 0.4 0.8 0.1 0.6 1.7
// flags: --tape-budget 100
#include <math.h>
#include <stddef.h>

typedef struct {
    int n;
    long count;
    double *old, *now, *next;
} Rod;

Rod rod;
int size = 4;

static void advance(Rod *r) {
    for (int i = 1; i < r->n; i++)
        r->next[i] = 0.5 * r->old[i] + 0.4 * sin(r->now[i] * r->now[i - 1]);
    double *spent = r->old;
    r->old = r->now, r->now = r->next, r->next = spent;
    r->count++;
}

// The array may be missing if there is no time to run.
static double relax(int n, double *u, double end) {
    double time = 0, sum = 0;
    while (time < end) {
        for (int i = n - 1; i > 0; i--)
            u[i] -= 0.1 * u[i] * (u[i] - u[i - 1]);
        sum += u[n - 1];
        time += 0.11;
    }
    return sum;
}

double f(double *x) {
    int n = size;
    double first = relax(n, x[0] > 0 ? x + 1 : NULL, x[0] > 0 ? 2 : 0);
    rod = (Rod){n, 0, x, x + n, x + 2 * n};
    for (int t = 0; t < 5 * n; t++)
        advance(&rod);
    return (first + rod.count) * rod.now[2] * rod.old[n - 1];
}
