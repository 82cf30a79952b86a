/* Spread of m by m soft grains after n steps of Hertz contact, found with linked cell lists. */
// size: n=30 m=32 k=0 x=4*m*m data=m*m
// small: n=9 m=7
#include <math.h>
#include <stdlib.h>

typedef struct {
    double x, y, vx, vy, fx, fy, radius;
    int next;
} Grain;

#define CELL 1.4

static int cell_of(double pos, int cells) {
    int c = (int)floor(pos / CELL) + 1;
    return c < 0 ? 0 : c >= cells ? cells - 1 : c;
}

static void contact(Grain *a, Grain *b) {
    double dx = a->x - b->x, dy = a->y - b->y;
    double reach = a->radius + b->radius, d2 = dx * dx + dy * dy;
    if (d2 >= reach * reach)
        return;
    double d = sqrt(d2), overlap = reach - d;
    double closing = ((a->vx - b->vx) * dx + (a->vy - b->vy) * dy) / d;
    double f = overlap * sqrt(overlap) * (20.0 - 2.0 * closing) / d;
    a->fx += f * dx;
    a->fy += f * dy;
    b->fx -= f * dx;
    b->fy -= f * dy;
}

static void compute_forces(Grain *g, int count, int *head, int cells) {
    for (int c = 0; c < cells * cells; c++)
        head[c] = -1;
    for (int i = 0; i < count; i++) {
        int c = cell_of(g[i].y, cells) * cells + cell_of(g[i].x, cells);
        g[i].next = head[c];
        head[c] = i;
        g[i].fx = 0.0;
        g[i].fy = -0.1;
    }
    for (int i = 0; i < count; i++) {
        int cx = cell_of(g[i].x, cells), cy = cell_of(g[i].y, cells);
        for (int ny = cy - 1; ny <= cy + 1; ny++)
            for (int nx = cx - 1; nx <= cx + 1; nx++) {
                if (nx < 0 || ny < 0 || nx >= cells || ny >= cells)
                    continue;
                for (int j = head[ny * cells + nx]; j != -1; j = g[j].next)
                    if (j > i)
                        contact(&g[i], &g[j]);
            }
    }
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)k;
    const double dt = 0.02;
    const int count = m * m, cells = (int)(m / CELL) + 3;
    Grain *g = calloc(count, sizeof(Grain));
    int *head = malloc(cells * cells * sizeof(int));
    for (int i = 0; i < count; i++) {
        g[i].x = i % m + 0.2 * x[4 * i];
        g[i].y = i / m + 0.2 * x[4 * i + 1];
        g[i].vx = 0.3 * x[4 * i + 2];
        g[i].vy = 0.3 * x[4 * i + 3];
        g[i].radius = 0.6 + 0.1 * data[i];
    }
    for (int step = 0; step < n; step++) {
        compute_forces(g, count, head, cells);
        for (Grain *p = g; p < g + count; p++) {
            p->vx += dt * p->fx;
            p->vy += dt * p->fy;
            p->x += dt * p->vx;
            p->y += dt * p->vy;
        }
    }
    double spread = 0.0;
    for (int i = 0; i < count; i++) {
        double dx = g[i].x - i % m, dy = g[i].y - i / m;
        spread += dx * dx + dy * dy;
    }
    free(head);
    free(g);
    return spread;
}
