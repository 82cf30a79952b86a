// batch_driver.c: runs one case on many items, and reports each number for batches.py.
//
// Usage: driver ROLE REPORT NUDGE LENGTH X...
// The items cycle through the points, and each round moves them a little further by NUDGE. The role
// is `loop` or `batch`. With GRADIENT defined, both roles call the batched gradient.
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double f(double *x);
void f_batch(size_t count, double *x, ptrdiff_t x_stride, double *result);
void f_grad_batch(size_t count, double *x, ptrdiff_t x_stride, double *d_x, ptrdiff_t d_x_stride,
                  double *result);

enum { ITEMS = 19, FIRST_COORDINATE = 5 };

typedef struct {
    ptrdiff_t length;
    double *x, *d_x, *result;
} Items;

static void run(Items items, ptrdiff_t first, size_t count) {
    ptrdiff_t length = items.length;
    double *x = items.x + first * length, *result = items.result + first;
#ifdef GRADIENT
    f_grad_batch(count, x, length, items.d_x + first * length, length, result);
#else
    if (count == 1)
        *result = f(x);
    else
        f_batch(count, x, length, result);
#endif
}

static void report_row(FILE *report, const char *name, const double *values, ptrdiff_t count) {
    fputs(name, report);
    for (ptrdiff_t i = 0; i < count; i++)
        fprintf(report, " %a", values[i]);
    fputs("\n", report);
}

int main(int argc, char **argv) {
    if (argc <= FIRST_COORDINATE)
        return EXIT_FAILURE;
    double nudge = strtod(argv[3], NULL), result[ITEMS];
    ptrdiff_t length = strtol(argv[4], NULL, 10), given = argc - FIRST_COORDINATE;
    double *x = calloc((size_t)length, ITEMS * sizeof *x);
    double *d_x = calloc((size_t)length, ITEMS * sizeof *x);
    FILE *report = fopen(argv[2], "w");
    if (!x || !d_x || !report)
        abort();
    for (ptrdiff_t i = 0; i < ITEMS * length; i++) {
        ptrdiff_t round = i / given, direction = (i * i + round) % 3 - 1;
        x[i] = strtod(argv[FIRST_COORDINATE + i % given], NULL);
        x[i] *= 1 + nudge * (double)(round * direction);
    }

    size_t step = strcmp(argv[1], "batch") == 0 ? ITEMS : 1;
    for (ptrdiff_t i = 0; i < ITEMS; i += (ptrdiff_t)step)
        run((Items){length, x, d_x, result}, i, step);
    report_row(report, "value", result, ITEMS);
    report_row(report, "memory", x, ITEMS * length);
    for (ptrdiff_t i = 0; i < ITEMS; i++)
        report_row(report, "gradient", d_x + i * length, length);
    free(x);
    free(d_x);
    return fclose(report) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
