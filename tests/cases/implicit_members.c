/* The root and the parameters are members. The residual fills work arrays, one of which the caller
   reads afterwards. A scalar root takes a struct by value, and is solved for within the residual.
 */
// at: 0.7 1.3 0.4
// flags: --rule 'implicit:settle(rod->heat[rod->n])=imbalance' --rule implicit:conductivity=law
// flags: --size 'r->flux[r->n]' --size 'work[r->n]'
// tolerance: 1e-5
// unlike: jvp-of-grad vjp-of-grad plain-vjp-of-grad jvp-of-split vjp-of-split
#include <math.h>
#include <stdlib.h>

typedef struct {
    double base, growth;
} Material;

typedef struct {
    int n;
    Material material;
    const double *load;
    double *heat, *flux;
} Rod;

static double law(Material material, double heat, double k) {
    material.base += material.growth * heat;
    return k + 0.1 * k * k * k - material.base;
}

static double conductivity(Material material, double heat) {
    double k = 1;
    for (int i = 0; i < 20; i++)
        k -= law(material, heat, k) / (1 + 0.3 * k * k);
    return k;
}

static void imbalance(Rod *r, double *work, double *out) {
    for (int i = 0, n = r->n; i < n; i++)
        work[i] = conductivity(r->material, r->heat[i]);
    for (int i = 0; i < r->n; i++)
        r->flux[i] = work[i] * (r->heat[i] - (i ? r->heat[i - 1] : 0));
    for (int i = 0; i < r->n; i++)
        out[i] = r->flux[i] - (i + 1 < r->n ? r->flux[i + 1] : 0) + 2 * r->heat[i] - r->load[i];
}

static void settle(Rod *rod, double *work) {
    double *defect = malloc(rod->n * sizeof *defect);
    for (int round = 0; round < 150; round++) {
        imbalance(rod, work, defect);
        for (int i = 0; i < rod->n; i++)
            rod->heat[i] -= 0.2 * defect[i];
    }
    imbalance(rod, work, defect);
    free(defect);
}

double f(const double *x) {
    double load[] = {x[2], 1, x[2] * x[0]}, heat[3] = {x[0], x[1]}, flux[3], work[3];
    Rod rod = {3, {x[0], 0.1 * x[1]}, load, heat, flux};
    settle(&rod, work);
    return heat[0] * heat[2] + sin(flux[1]);
}
