/* Residual norm of nonlinear magnetostatics on an m by m triangle mesh, over n load steps. */
// size: n=6 m=100 k=0 x=3*m*m data=m*m
// small: n=3 m=11
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int nnode, nelem;
    double (*xy)[2];
    int (*conn)[3];
} Mesh;

static double reluctivity(double b2) { return 0.2 + 0.8 * b2 / (1.0 + b2); }

static void element_matrix(double xe[3][2], const double ue[3], double ke[3][3], double *area) {
    double det = (xe[1][0] - xe[0][0]) * (xe[2][1] - xe[0][1]) -
                 (xe[2][0] - xe[0][0]) * (xe[1][1] - xe[0][1]);
    double dn[3][2], grad[2] = {0.0, 0.0};
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3, c = (a + 2) % 3;
        dn[a][0] = (xe[b][1] - xe[c][1]) / det;
        dn[a][1] = (xe[c][0] - xe[b][0]) / det;
        grad[0] += dn[a][0] * ue[a];
        grad[1] += dn[a][1] * ue[a];
    }
    *area = 0.5 * fabs(det);
    double nu = reluctivity(grad[0] * grad[0] + grad[1] * grad[1]);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            ke[a][b] = nu * *area * (dn[a][0] * dn[b][0] + dn[a][1] * dn[b][1]);
}

static void assemble(const Mesh *mesh, const double *u, const double *source, double load,
                     double *res) {
    memset(res, 0, mesh->nnode * sizeof(double));
    for (int e = 0; e < mesh->nelem; e++) {
        const int *node = mesh->conn[e];
        double xe[3][2], ue[3], ke[3][3], area;
        for (int a = 0; a < 3; a++) {
            xe[a][0] = mesh->xy[node[a]][0];
            xe[a][1] = mesh->xy[node[a]][1];
            ue[a] = load * u[node[a]];
        }
        element_matrix(xe, ue, ke, &area);
        for (int a = 0; a < 3; a++) {
            for (int b = 0; b < 3; b++)
                res[node[a]] += ke[a][b] * ue[b];
            res[node[a]] -= load * source[node[a]] * area / 3.0;
        }
    }
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)k;
    Mesh mesh = {m * m, 0, NULL, NULL};
    mesh.xy = malloc(mesh.nnode * sizeof *mesh.xy);
    mesh.conn = malloc(2 * mesh.nnode * sizeof *mesh.conn);
    for (int v = 0; v < mesh.nnode; v++) {
        mesh.xy[v][0] = v % m + 0.2 * x[2 * v];
        mesh.xy[v][1] = v / m + 0.2 * x[2 * v + 1];
        if (v % m == m - 1 || v / m == m - 1)
            continue;
        int flip = data[v] > 0.0;
        int lower[3] = {v, v + 1, flip ? v + m : v + m + 1};
        int upper[3] = {flip ? v + 1 : v, v + m + 1, v + m};
        memcpy(mesh.conn[mesh.nelem++], lower, sizeof lower);
        memcpy(mesh.conn[mesh.nelem++], upper, sizeof upper);
    }
    double *res = malloc(mesh.nnode * sizeof(double)), norm = 0.0;
    for (int step = 1; step <= n; step++) {
        assemble(&mesh, x + 2 * mesh.nnode, data, (double)step / n, res);
        for (int v = 0; v < mesh.nnode; v++)
            norm += res[v] * res[v];
    }
    free(res);
    free(mesh.conn);
    free(mesh.xy);
    return sqrt(norm);
}
