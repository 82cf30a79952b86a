// Items whose tapes and arrays lie in the workspace, some of them interleaved and some not.
#include "waves.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct cell {
    double heat;
    short links[2];
};

double relax(int n, struct options o, double rate, double a) {
    struct cell *cells = calloc((size_t)n, sizeof *cells);
    double first[n], second[n], *from = first, *to = second, *peak = NULL;
    unsigned char bytes[n + sizeof(int)];
    memcpy(bytes + 1, &n, sizeof n);
    for (int i = 0; i < n; i++) {
        from[i] = sin(a * (i + 1));
        cells[i].links[i % 2] = (short)((i + bytes[1] + o.extra) % (size_t)n);
    }
    for (int step = 0; step < n; step++) {
        for (int i = 0; i < n; i++) {
            to[i] = tanh(from[i] + rate * from[cells[i].links[step % 2]]);
            for (int j = 0; j <= i && a > 0.5; j++)
                cells[j].heat = cells[j].heat * o.gain + to[i];
        }
        double *spare = from;
        from = to, to = spare;
    }
    for (int i = 0; i < n; i++)
        peak = !peak || from[i] > *peak ? from + i : peak;
    double sum = (peak ? *peak : 0) + cells[0].heat;
    free(cells);
    return o.is_squared ? sum * sum : sum;
}
