// gpu_driver.c: runs one case's batched gradient on a device and on the CPU, and compares them.
//
// Usage: driver TOLERANCE LENGTH X...
#include "device.h"

#include <math.h>
#include <stddef.h>

void f_grad_batch(size_t count, double *x, ptrdiff_t x_stride, double *d_x, ptrdiff_t d_x_stride,
                  double *result);
int on_device(size_t count, void *x, ptrdiff_t x_stride, void *d_x, ptrdiff_t d_x_stride,
              void *result, void *workspace, void *stream);
size_t on_device_workspace_size(size_t count);

enum { ITEMS = 5, LONGEST = 64, FIRST_COORDINATE = 3 };

static int count_mismatches(void *stream, const char *name, void *memory, const double *want,
                            ptrdiff_t count, double tolerance) {
    double got[ITEMS * LONGEST];
    int mismatches = 0;
    download(stream, got, memory, (size_t)count * sizeof *got);
    for (ptrdiff_t i = 0; i < count; i++) {
        if (!isfinite(want[i]) || fabs(got[i] - want[i]) <= tolerance * (1 + fabs(want[i])))
            continue;
        printf("%s[%td] is %.17g, not %.17g\n", name, i, got[i], want[i]);
        mismatches++;
    }
    return mismatches;
}

int main(int argc, char **argv) {
    ptrdiff_t length = argc > FIRST_COORDINATE ? strtol(argv[2], NULL, 10) : 0;
    if (length < 1 || length > LONGEST)
        return EXIT_FAILURE;
    double x[ITEMS * LONGEST] = {0}, d_x[ITEMS * LONGEST] = {0}, result[ITEMS];
    for (ptrdiff_t i = 0; i < ITEMS * length; i++)
        x[i] = strtod(argv[FIRST_COORDINATE + i % (argc - FIRST_COORDINATE)], NULL);

    void *stream = open_device(), *results = upload(stream, NULL, sizeof result);
    void *xs = upload(stream, x, sizeof x), *d_xs = upload(stream, d_x, sizeof d_x);
    void *workspace = upload(stream, NULL, on_device_workspace_size(ITEMS));
    require_success(on_device(ITEMS, xs, length, d_xs, length, results, workspace, stream));
    f_grad_batch(ITEMS, x, length, d_x, length, result);

    double tolerance = strtod(argv[1], NULL);
    int mismatches = count_mismatches(stream, "result", results, result, ITEMS, tolerance) +
                     count_mismatches(stream, "x", xs, x, ITEMS * length, tolerance) +
                     count_mismatches(stream, "d_x", d_xs, d_x, ITEMS * length, tolerance);
    return mismatches ? EXIT_FAILURE : EXIT_SUCCESS;
}
