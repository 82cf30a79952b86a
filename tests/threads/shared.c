// Loops that OpenMP shares. Each sweep of each of them has to run on threads.
#include "threads.h"

#include <math.h>
#include <stdlib.h>

ENTRY(distinct) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        y[i] = sin(x[i]) * y[i];
    return y[0];
}

ENTRY(pairs) {
    double total = x[0];
#pragma omp parallel for schedule(dynamic, 3) reduction(+ : total)
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            total -= x[i] * x[j] / (1 + fabs(x[n + i] - x[n + j]));
    y[0] = total;
    return total * total;
}

ENTRY(stencil_in_time) {
    double *u = y, *next = y + n;
    for (int step = 0; step < 3; step++) {
#pragma omp parallel for schedule(guided)
        for (int i = 1; i < n - 1; i++)
            next[i] = u[i] + x[i] * (u[i - 1] - 2 * u[i] * u[i] + u[i + 1]);
        double *old = u;
        u = next;
        next = old;
    }
    return u[n / 2];
}

ENTRY(own_pointers) {
    double *u = y, *next = y + n;
#pragma omp parallel firstprivate(u, next)
    for (int step = 0; step < 3; step++) {
#pragma omp for
        for (int i = 1; i < n - 1; i++)
            next[i] = u[i] + x[i] * u[i - 1] * u[i + 1];
        double *old = u;
        u = next;
        next = old;
    }
    return y[n / 2];
}

ENTRY(grid) {
    int i, j, rows = n / 2;
#pragma omp parallel for collapse(2) private(j)
    for (i = 1; i < rows - 1; i++)
        for (j = 1; j < 3; j++)
            y[i * 4 + j] = x[(i - 1) * 4 + j] * x[(i + 1) * 4 + j] - x[i * 4 + j - 1];
    return 0;
}

ENTRY(gather) {
#pragma omp parallel for simd
    for (int i = 0; i < n; i++)
        y[i * 7 % n] = x[i * i % 5] * x[i];
    return 0;
}

ENTRY(scatter) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
#pragma omp atomic
        y[i * i % 5] += x[i] * x[i];
#pragma omp atomic
        y[i % 3] = x[i] + y[i % 3];
    }
    return y[1] * y[4];
}

ENTRY(array_section) {
    double moments[3] = {0, 1, 2};
#pragma omp parallel for reduction(+ : moments[ : 3], y[0 : n])
    for (int i = 0; i < n; i++) {
        moments[i % 3] += x[i] * x[i];
        for (int k = 0; k < n; k++)
            y[k] = y[k] - x[i] * x[k];
    }
    return moments[0] * moments[1] * moments[2];
}

ENTRY(extrema) {
    double highest = -1, lowest = y[0];
#pragma omp parallel for reduction(max : highest) reduction(min : lowest)
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            if (x[i] * y[j] > highest)
                highest = x[i] * y[j];
        lowest = fmin(lowest, x[i] * x[i]);
    }
    return highest * lowest;
}

ENTRY(winner) {
    double best = 9, product = 1;
    int where = 0, count = 0;
#pragma omp parallel for reduction(* : product) reduction(+ : count)
    for (int i = 0; i < n; i++) {
        double cost = cos(9 * x[i]);
        product *= 1 + x[i] / n;
        count += cost > 0;
#pragma omp critical
        if (cost < best) {
            best = cost;
            where = i;
        }
    }
    return best * y[where] * product * count;
}

ENTRY(first_and_last) {
    double scale = x[0] * x[1], last = 0;
#pragma omp parallel for firstprivate(scale) lastprivate(last)
    for (int i = n - 1; i >= 0; i -= 2) {
        last = scale * x[i];
        y[i] = last * last;
    }
    return last * last;
}

static double iterate(const double *x, int i) {
    double powers[8], value = 0;
    powers[0] = x[i];
    for (int k = 1; k <= i % 8; k++)
        powers[k] = powers[k - 1] * sin(x[k]);
    while (value < 2)
        value += 0.3 + powers[i % 8] * powers[i % 8];
    return value;
}

ENTRY(own_tapes) {
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < n; i++)
        y[i] = iterate(x, i);
    return y[2] * y[n - 1];
}

static double descend(const double *x, int i) { return i ? x[i] * descend(x, i / 2) : x[0]; }

ENTRY(recursion) {
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < n; i++)
        total += descend(x, i);
    return total * y[0];
}

ENTRY(private_arrays) {
    double row[n], total = 0;
#pragma omp parallel reduction(+ : total)
    {
        double *work = malloc(n * sizeof *work);
        if (!work)
            abort();
#pragma omp for private(row)
        for (int i = 0; i < n; i++) {
            for (int k = 0; k < n; k++)
                work[k] = x[k] * x[i];
            for (int k = 0; k < n; k++)
                row[k] = work[k] * work[(k + i) % n];
            total += row[i] * row[n - 1 - i];
        }
        free(work);
    }
    return total * total * y[0];
}

ENTRY(one_region) {
    double total = 0, norm = 0;
#pragma omp parallel
    {
        double own = 0, halves[2] = {0, 0};
#pragma omp for nowait
        for (int i = 0; i < n; i++) {
            own += x[i] * y[i];
            halves[i % 2] += x[i];
        }
#pragma omp critical
        total += own + 2 * halves[0] - halves[1];
#pragma omp barrier
#pragma omp single
        norm = sqrt(1 + total * total);
#pragma omp for
        for (int i = 0; i < n; i++)
            y[i] /= norm;
#pragma omp master
        total *= norm;
    }
    return total;
}

ENTRY(critical_sums) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double force = x[i] * x[i + 1];
#pragma omp critical
        {
            y[i] += force;
            y[i + 1] -= force;
        }
    }
    return 0;
}

ENTRY(by_hand) {
    double total = 0;
#pragma omp parallel reduction(+ : total)
    {
        int own = omp_get_thread_num(), threads = omp_get_num_threads();
        for (int i = n * own / threads; i < n * (own + 1) / threads; i++) {
            y[i] *= x[i];
            total += y[i] * x[0];
        }
    }
    return total;
}

// Its arguments overlap, which a test at run time has to find.
static void product(int n, const double *a, const double *b, double *out) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        out[i] = a[i] * b[i];
}

ENTRY(same_array_twice) {
    product(n, x, x + n / 2, y);
    product(n / 2, x, x, y + n);
    return 0;
}

ENTRY(nested_in_section) {
#pragma omp parallel for reduction(+ : y[ : n])
    for (int i = 0; i < n; i++) {
#pragma omp parallel for
        for (int j = 0; j < n; j++)
            y[j] += x[i] * x[j];
    }
    return 0;
}

#define PRAGMA(text) _Pragma(#text)
#define SHARE_IF_LONG(length, own) PRAGMA(omp parallel for private(own) if (length > 20))

ENTRY(threshold) {
    double pair[2];
    SHARE_IF_LONG(n, pair)
    for (int i = 0; i < n; i++) {
        pair[i % 2] = x[i * i % n];
        pair[1 - i % 2] = y[n + i * i % n];
        y[i * 7 % n] = pair[0];
        for (int k = 0; k < n; k++) // Enough work for threads.
            y[i * 7 % n] += sin(pair[1] * x[k]);
    }
    return 0;
}

ENTRY(flags) {
    int seen = 8, are_small = 1, longest = 0;
    double product = x[0];
#pragma omp parallel for reduction(| : seen) reduction(&& : are_small) reduction(max : longest)    \
    reduction(* : product)
    for (int i = 0; i < n; i++) {
        if (x[i] < 0.5) {
            y[i] *= x[i];
            seen |= 1 << i % 3;
            product *= 1 + y[i];
            continue;
        }
        are_small = are_small && x[i] < 5;
        for (int k = 0; k < i % 4; k++)
            longest = k > longest ? k : longest;
    }
    return product * (seen + are_small + longest);
}

ENTRY(used_sometimes) {
    double root = sqrt(x[0] - x[0]), total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < n; i++)
        total += x[i] > 5 ? root * x[i] : x[i] * y[i];
    return total;
}
