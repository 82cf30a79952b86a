/* Misfit after n explicit steps of heat flow in an m^3 block; x is each cell's conductivity. */
// size: n=100 m=26 k=0 x=m*m*m data=2*m*m*m
// small: n=7 m=13
#include <stdlib.h>
#include <string.h>

typedef struct {
    int nx, ny, nz;
    double dt;
    double *kappa, *temp, *temp_new;
} Block;

#define IDX(b, i, j, l) (((l) * (b)->ny + (j)) * (b)->nx + (i))

static void advance(Block *b) {
    const double *T = b->temp, *K = b->kappa;
    const int sy = b->nx, sz = b->nx * b->ny;
    for (int l = 1; l < b->nz - 1; l++) {
        for (int j = 1; j < b->ny - 1; j++) {
            for (int i = 1; i < b->nx - 1; i++) {
                int c = IDX(b, i, j, l);
                double flux = (K[c] + K[c + 1]) * (T[c + 1] - T[c]);
                flux += (K[c] + K[c - 1]) * (T[c - 1] - T[c]);
                flux += (K[c] + K[c + sy]) * (T[c + sy] - T[c]);
                flux += (K[c] + K[c - sy]) * (T[c - sy] - T[c]);
                flux += (K[c] + K[c + sz]) * (T[c + sz] - T[c]);
                flux += (K[c] + K[c - sz]) * (T[c - sz] - T[c]);
                b->temp_new[c] = T[c] + 0.5 * b->dt * flux;
            }
        }
    }
    double *swap = b->temp;
    b->temp = b->temp_new;
    b->temp_new = swap;
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)k;
    Block b = {.nx = m, .ny = m, .nz = m, .dt = 0.02};
    size_t cells = (size_t)m * m * m;
    b.kappa = malloc(cells * sizeof *b.kappa);
    b.temp = malloc(cells * sizeof *b.temp);
    b.temp_new = malloc(cells * sizeof *b.temp_new);
    for (size_t c = 0; c < cells; c++)
        b.kappa[c] = 1.0 + 0.5 * x[c];
    memcpy(b.temp, data, cells * sizeof(double));
    memcpy(b.temp_new, data, cells * sizeof(double));

    for (int step = 0; step < n; step++)
        advance(&b);

    const double *measured = data + cells;
    double misfit = 0.0;
    for (size_t c = 0; c < cells; c++) {
        double r = b.temp[c] - 0.1 * measured[c];
        misfit += r * r;
    }
    free(b.kappa);
    free(b.temp);
    free(b.temp_new);
    return 0.5 * misfit;
}
