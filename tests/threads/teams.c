// Regions whose results depend on the size of the team, or on which thread has which iteration.
// Each is at most quadratic, with whole numbers, so a central difference of the original is exact.
#include "threads.h"

#include <stdlib.h>

enum { THREADS = 4 };

ENTRY(each_thread_adds) {
    double total = 0;
#pragma omp parallel reduction(+ : total) num_threads(3)
    {
        total += x[1] * x[1];
#pragma omp for
        for (int i = 0; i < n; i++)
            total += x[i] * y[i];
    }
    return total;
}

ENTRY(fixed_team) {
    double total = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : total)
    for (int i = omp_get_thread_num(); i < n; i += THREADS)
        total += x[i] * y[i];
    return total;
}

ENTRY(remainder_is_dropped) {
    int i, count = n / 2;
#pragma omp parallel private(i) if (n > 3 && !(count == 0)) num_threads(count > 2 ? count : 2)
    {
        int share = n / omp_get_num_threads(), first = share * omp_get_thread_num();
        for (i = first; i < first + share; i++)
            y[i] *= x[i];
    }
    return y[count];
}

ENTRY(squared_parts) {
    double total = 0;
#pragma omp parallel
    {
        double own = y[0];
#pragma omp for
        for (int i = n; i >= 0; i -= 2)
            own += x[i];
#pragma omp critical
        total += own * own;
    }
    return total;
}

ENTRY(parts_start_from_a_term) {
    double total = 0, own[n];
    own[0] = own[n - 1] = x[0] * y[0];
#pragma omp parallel firstprivate(own)
    {
#pragma omp for nowait
        for (int i = 0; i < n; i++)
            own[i % 2 ? n - 1 : 0] += x[i] * x[i];
#pragma omp atomic
        total += own[0] - 2 * own[n - 1];
    }
    return total;
}

ENTRY(large_array_for_each) {
#pragma omp parallel num_threads(16)
    {
        double counts[80000] = {0};
#pragma omp for
        for (int i = 0; i < n; i++)
            counts[i * i % n] += x[i] * x[i];
#pragma omp critical
        for (int k = 0; k < n; k++)
            y[k] += counts[k];
    }
    return y[0];
}

ENTRY(carried_copy) {
    double sum = x[0];
#pragma omp parallel for firstprivate(sum) schedule(static, 2)
    for (int i = 0; i < n; i++) {
        sum += x[i];
        y[i] = sum * x[i];
    }
    return sum;
}

ENTRY(slots) {
    int most = omp_get_max_threads();
    double parts[most], total = 0;
#pragma omp parallel
    {
        int own = omp_get_thread_num();
        parts[own] = y[0];
#pragma omp for
        for (int i = 0; i < n; i++)
            parts[own] += x[i];
    }
    for (int k = 0; k < most; k++)
        total += parts[k] * parts[most - 1 - k];
    return total;
}

ENTRY(prefix_sums) {
    double offsets[THREADS + 1] = {0};
#pragma omp parallel num_threads(THREADS)
    {
        int own = omp_get_thread_num();
        double sum = 0;
#pragma omp for schedule(static)
        for (int i = 0; i < n; i++)
            y[i] = sum += x[i] * x[i];
        offsets[own + 1] = sum;
#pragma omp barrier
        double before = 0;
        for (int k = 0; k <= own; k++)
            before += offsets[k];
#pragma omp for schedule(static)
        for (int i = 0; i < n; i++)
            y[i] += before;
    }
    return y[n - 1];
}

ENTRY(steps_until_done) {
    double total = 0;
    int done = 0;
#pragma omp parallel
    {
        int step = 0;
        double *work = calloc(2, sizeof *work), scale = 0;
        while (step++ < n) {
#pragma omp single copyprivate(scale)
            {
                scale = x[step % 2];
                done = step > 3;
            }
            work[step % 2] += scale * (omp_get_thread_num() + step);
            if (done)
                break;
#pragma omp master
            y[step % 2] += x[2];
#pragma omp barrier
        }
#pragma omp critical
        total += work[0] * work[1];
        free(work);
    }
    return total;
}

ENTRY(product_of_parts) {
    double product = x[0] * y[n];
#pragma omp parallel reduction(* : product)
    product *= 2 + omp_get_thread_num();
    return product;
}

static void add_own_cell(const double *x, double *y) {
    y[omp_get_thread_num()] += x[0] * x[omp_get_num_threads()];
#pragma omp master
    y[9] += x[1];
}

static double orphaned_dot(int n, const double *x, const double *y, double *total) {
    double own = x[0];
#pragma omp for
    for (int i = 0; i < n; i++)
        own += x[i] * y[i];
#pragma omp atomic
    *total += own;
#pragma omp barrier
    return *total;
}

ENTRY(callees_take_part) {
    double dot = 0, total = 0;
#pragma omp parallel reduction(+ : total)
    total += orphaned_dot(n, x, y, &dot);
#pragma omp parallel
    add_own_cell(x, y);
    return total;
}

static double part_of_dot(int n, const double *x, const double *y) {
    double own = 0;
#pragma omp for
    for (int i = 0; i < n; i++)
        own += x[i] * y[i];
    return own;
}

ENTRY(callee_gives_each_its_part) {
    double total = 0;
#pragma omp parallel reduction(+ : total)
    total += part_of_dot(n, x, y) * (omp_get_thread_num() + 1);
    return total;
}

ENTRY(nested_regions) {
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < n; i++) {
#pragma omp parallel reduction(+ : total) num_threads(2)
        total += x[i] * y[i];
    }
    return total;
}

ENTRY(reductions_are_read) {
    double total = 0, highest = 99;
    int count = 0;
#pragma omp parallel for reduction(+ : count, total)
    for (int i = 0; i < n; i++)
        y[i] += x[i] * count++;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < n; i++)
        total = 2 * total + x[i];
#pragma omp parallel for reduction(max : highest)
    for (int i = 0; i < n; i++) {
        highest = x[0] + 9 * (i % 4) > highest ? x[0] + 9 * (i % 4) : highest;
        y[i] += highest;
    }
    return total + count * highest;
}

ENTRY(parts_of_a_reduction_are_squared) {
    double total = 0;
#pragma omp parallel reduction(+ : total)
    {
#pragma omp for
        for (int i = 0; i < n; i++)
            total += x[i];
        total *= total + y[0];
    }
    return total;
}

ENTRY(collapsed_loops_are_dealt) {
    int j;
#pragma omp parallel for collapse(2)
    for (int i = 0; i < 2; i++)
        for (j = n - 1; j > 0; j -= 2)
            y[i * n + j] *= x[j] * omp_get_thread_num();
    return y[0];
}

static void carry(int n, const double *x, double *y) {
    double sum = 0;
#pragma omp parallel for firstprivate(sum)
    for (int i = 0; i < n; i++)
        y[i] += sum += x[i];
}

ENTRY(deeply_nested_regions) {
    double total = 0;
#pragma omp parallel reduction(+ : total)
    {
#pragma omp parallel reduction(+ : total) num_threads(1)
        {
#pragma omp parallel reduction(+ : total) num_threads(2)
            total += x[0] * x[1];
        }
    }
#pragma omp parallel
#pragma omp single
    carry(n, x, y);
    return total;
}

ENTRY(loop_leaves_its_counter) {
    double total = 0;
    int i = -1;
#pragma omp parallel loop reduction(+ : total)
    for (i = 0; i < n; i++)
        total += x[i] * y[i];
    return total * i;
}
