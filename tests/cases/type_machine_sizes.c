/* Types whose sizes and signs differ between machines, in one block with floats and over-aligned.
 */
// at: 0.5 1.25
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct cell {
    _Alignas(16) double value;
    long count;
    ptrdiff_t place;
};

double f(const double *x) {
    char byte = (char)200;
    double y = x[0] * sizeof(long) + x[1] * sizeof(void *) * sizeof(long double) + byte * x[0];
    double *grown = NULL;
    for (size_t i = 0; y < 1e4 && i < 9; i++) {
        struct cell cells[2] = {{x[0], -1, 1}, {x[1], 1, 0}};
        cells[i % 2].value *= cells[cells[i % 2].place].value;
        grown = realloc(grown, (i + 1) * sizeof *grown);
        if (!grown)
            abort();
        grown[i] = cells[0].value * cells[1].value;
        y += grown[i / 2] * grown[i] * (cells[i % 2].count + 1U > 0xFFFFFFF0U ? 1 : 2);
    }
    free(grown);
    return y + x[0] * (double)(((int64_t)1 << 40) >> 38) + x[1] * ((unsigned long)-1 % 1000);
}
