/* Functions whose patterns are taken at zero. The word before each says what is expected of those:

   TIGHT     both have exactly the entries that are nonzero at some point
   COVERED   they have at least those, and the Jacobian has at most half of all entries
   FOLLOWED  they hold for the point where they were made, and elsewhere the values may be refused
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MODEL(name) void name(int n, const double *x, double *y, const int *next, double *work)
#define TIGHT MODEL
#define COVERED MODEL
#define FOLLOWED MODEL
#define CALLED __attribute__((noinline)) static

TIGHT(arithmetic) {
    for (int i = 0; i + 3 < n; i++) {
        double unused = exp(x[i] * x[i + 3]);
        work[i] = unused;
        y[i] = x[i] * x[i + 1] + 0 * x[i + 3] - 2 * fabs(x[i + 2]);
    }
    y[n - 2] = x[0] / (3 + x[5]) + work[0] * 0.0;
    y[n - 1] = fma(x[2], x[7], x[9]) + (long double)x[4];
}

TIGHT(choices) {
    for (int i = 0; i < n; i++) {
        y[i] = fmax(x[i], x[next[i]]);
        if (i > 0 && x[i] > 0)
            y[i] += x[i - 1] * x[i];
        else if (x[i] < -0.5 && i + 2 < n)
            y[i] = sin(x[i + 2]);
    }
}

CALLED void flux(const double *u, double *f) {
    if (u[0] > 0) {
        f[0] = u[0] * u[0];
        f[1] = u[1];
        return;
    }
    f[0] = u[1];
    f[1] = 2 * u[0];
}

TIGHT(scratch_in_both_arms) {
    for (int i = 0; i + 1 < n; i++) {
        if (x[i] + x[i + 1] > 0)
            flux(x + i, work);
        else
            memcpy(work, x + i, 2 * sizeof *x);
        y[i] = work[0] + 3 * work[1];
    }
}

TIGHT(early_exit) {
    double previous = 0;
    for (int i = 0; i < n; i++) {
        if (x[i] <= 0 && x[i] > -0.02)
            return;
        work[0] = x[i] + previous;
        previous = x[i];
        if (x[i] > 0.9)
            break;
        y[i] = work[0] * x[i];
    }
}

TIGHT(newton) {
    for (int i = 0; i + 1 < n; i++) {
        double root = 0;
        for (int k = 0; k < 1000000000; k++) {
            double step = (root * root * root + root - x[i]) / (3 * root * root + 1);
            root -= step;
            if (fabs(step) < 1e-15)
                break;
        }
        y[i] = root + x[i + 1];
    }
}

/* Each round moves the inputs one cell on, and at zero there is none. */
COVERED(rounds_in_memory) {
    double cells[4] = {x[0], x[1], x[2], x[3]};
    for (double left = 4 * x[5]; left > 0.1; left -= 1) {
        for (int k = 0; k < 3; k++)
            cells[k] = cells[k + 1];
        cells[3] = cells[3] * x[4];
    }
    y[0] = cells[0];
    for (int k = 0; k < (int)(3 * x[6]); k++)
        y[1] = y[1] * x[7] + x[8];
}

TIGHT(constant_table) {
    static const double knots[] = {-0.5, 0, 0.5, 9}, slopes[] = {1, 2, 3, 4};
    for (int i = 0; i < n; i++) {
        int k = 0;
        while (x[i] > knots[k])
            k++;
        y[i] = slopes[k] * x[next[i]] + slopes[(int)(2 + x[i])] * x[i];
    }
}

typedef struct Link {
    struct Link *rest;
    float weight;
    double value;
    int row;
} Link;

CALLED Link *push(Link *rest, const double *x, int row) {
    Link *link = malloc(sizeof *link);
    *link = (Link){rest, 2, x[row] * x[row], row};
    return link;
}

CALLED double depth_sum(const double *x, int count) {
    return count ? x[count - 1] + depth_sum(x, count - 1) : 0;
}

static double twice(double x) { return 2 * x; }

TIGHT(heap_and_calls) {
    double (*const maps[])(double) = {twice, sin};
    double *grown = NULL;
    Link *list = NULL;
    for (int i = 0; i < n; i++) {
        list = push(list, x, next[i]);
        grown = realloc(grown, (size_t)(i + 1) * sizeof *grown);
        grown[i] = maps[i % 2](x[i]);
    }
    for (int i = 0; list; i++) {
        Link link = *list;
        free(list);
        y[i] = link.weight * link.value + grown[link.row / 2];
        list = link.rest;
    }
    y[0] += depth_sum(x, 4);
    free(grown);
}

/* The first arm is never taken where the table is absent, nor for the last element. */
COVERED(guarded_arms) {
    const int *absent = n > 1000 ? next : NULL;
    for (int i = 0; i < n; i++) {
        if (x[i] > 5) {
            y[i] = x[absent[i]] + x[i + 1] + x[i / (n > 1000)];
        } else if (x[i] < -5) {
            puts("out of range");
            abort();
        } else {
            y[i] = x[i];
        }
    }
}

TIGHT(threads) {
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 1; i < n; i++) {
        y[i] = x[i] * x[i - 1];
        total += x[i];
    }
    y[0] = total;
}

TIGHT(subscript_by_sign) {
    for (int i = 1; i + 1 < n; i++) {
        int upwind = x[i] > 0 ? i - 1 : i + 1;
        y[i] = x[i] * x[upwind];
    }
}

COVERED(side_by_sign) {
    for (int i = 1; i + 2 < n; i++) {
        const double *side = x[i] > 0 ? x + i - 1 : x + i + 1;
        flux(side, work);
        y[x[i] < 0.5 ? i : i - 1] += work[0];
    }
}

CALLED void multiply(const double *matrix, double scale, const double *x, double *y) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            y[i] += scale * matrix[3 * i + j] * x[j] * x[j];
}

TIGHT(zeros_in_matrices) {
    static const double inertia[9] = {1, 0, 0, 0, 2, 0, 0, 1, 3};
    const double turn[9] = {0, 1, 0, -1};
    multiply(inertia, 1.0 / n, x, y);
    multiply(turn, 2, x + 3, y + 3);
}

CALLED void sort(double *items, int count) {
    for (int i = 1; i < count; i++) {
        double held = items[i];
        int j = i;
        for (; j > 0 && items[j - 1] > held; j--)
            items[j] = items[j - 1];
        items[j] = held;
    }
}

TIGHT(median) {
    for (int i = 1; i + 1 < n; i++) {
        double window[3] = {x[i - 1], x[i], x[i + 1]};
        sort(window, 3);
        y[i] = window[1];
    }
}

TIGHT(return_under_two_tests) {
    for (int i = 1; i + 1 < n; i++) {
        y[i] = x[i] * x[i + 1];
        if (x[i] <= 0) {
            y[i] *= x[0];
            if (x[i + 1] < -0.8)
                return;
        }
    }
}

COVERED(return_from_a_triangle) {
    for (int i = 0; i < n - 5; i++)
        for (int j = 0; j < i; j++) {
            if (x[j] > -0.5)
                y[i] += x[i] * x[j];
            else if (i > 3)
                return;
        }
}

COVERED(winner_of_a_search) {
    for (int i = 0; i + 2 < n; i += 3) {
        int best = -1;
        for (int j = i; j < i + 3; j++)
            if (x[j] > -0.5 && (best < 0 || x[j] > x[best]))
                best = j;
        if (best >= 0)
            y[best] = x[best] * x[n - 1];
    }
}

CALLED void pass_on(double *cell, double place, double amount) {
    if (place < 0.85)
        cell[1] += amount;
}

double spacing = 0.1;

/* Only tests of floats keep these subscripts within the function's own arrays. */
TIGHT(ends_by_coordinates) {
    double squares[10], passed[10] = {0};
    for (int i = 0; i < n; i++)
        squares[i] = x[i] * x[i];
    for (int i = 0; i < n; i++)
        pass_on(passed + i, i * spacing, x[i]);
    for (int i = 0; i < n; i++)
        y[i] = passed[i] + (i * spacing > 0 ? squares[i - 1] : 0);
}

TIGHT(pointers_and_late_break) {
    for (const double *end = x + n - 1; x < end; x++, y++) {
        if (x[0] > 0) {
            *y = x[0] * x[1];
            if (x[1] > 0.8)
                break;
        }
        *y += x[1];
    }
}

TIGHT(subscript_from_truths) {
    for (int i = 1; i + 1 < n; i++) {
        int sign = (x[i] > 0) - (x[i] <= 0);
        y[i] = sin(x[i]) * x[i - sign];
    }
}

TIGHT(constant_stoichiometry) {
    static const int used[3][4] = {{1, 1, 0, 0}, {0, 2, 0, 0}, {0, 0, 1, 0}};
    static const int made[3][4] = {{0, 0, 1, 0}, {0, 0, 0, 1}, {0, 0, 1, 2}};
    for (int r = 0; r < n / 3; r++) {
        double rate = 1 + r;
        for (int s = 0; s < n - 6; s++)
            rate *= pow(x[s], used[r][s]);
        for (int s = 0; s < n - 6; s++)
            y[s] += (made[r][s] - used[r][s]) * rate;
    }
}

FOLLOWED(moved_subscript) {
    for (int i = 0; i < n; i++) {
        work[i] = x[i] > 0 ? 2 * x[i] : 0;
        y[i] = x[(int)work[i]] * x[i];
    }
}

FOLLOWED(compaction) {
    int count = 0;
    for (int i = 0; i < n; i++)
        if (x[i] > 0)
            y[count++] = x[i] * x[i];
}
