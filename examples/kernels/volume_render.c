/* Photometric error of an n by n view of an m^3 grid of density and glow, with k samples a ray. */
// size: n=40 m=24 k=48 x=2*m*m*m data=n*n
// small: n=9 m=7 k=21
#include <math.h>

typedef struct {
    double x, y, z;
} vec3;

typedef struct {
    int res, channels;
    const double *voxels;
} grid_t;

static inline double lerp(double a, double b, double t) { return a + t * (b - a); }

static inline double voxel(const grid_t *g, int i, int j, int l, int channel) {
    return g->voxels[((l * g->res + j) * g->res + i) * g->channels + channel];
}

/* p is in the unit cube. */
static double trilinear(const grid_t *g, vec3 p, int c) {
    double u = p.x * (g->res - 1), v = p.y * (g->res - 1), w = p.z * (g->res - 1);
    int i = (int)u, j = (int)v, l = (int)w;
    u -= i, v -= j, w -= l;
    double front = lerp(lerp(voxel(g, i, j, l, c), voxel(g, i + 1, j, l, c), u),
                        lerp(voxel(g, i, j + 1, l, c), voxel(g, i + 1, j + 1, l, c), u), v);
    double back = lerp(lerp(voxel(g, i, j, l + 1, c), voxel(g, i + 1, j, l + 1, c), u),
                       lerp(voxel(g, i, j + 1, l + 1, c), voxel(g, i + 1, j + 1, l + 1, c), u), v);
    return lerp(front, back, w);
}

static int inside(vec3 p) {
    return p.x >= 0 && p.x < 1 && p.y >= 0 && p.y < 1 && p.z >= 0 && p.z < 1;
}

static double march(const grid_t *g, vec3 eye, vec3 dir, double t0, double t1, int samples) {
    double step = (t1 - t0) / samples, transmittance = 1.0, radiance = 0.0;
    for (int s = 0; s < samples; s++) {
        double t = t0 + (s + 0.5) * step;
        vec3 p = {eye.x + t * dir.x, eye.y + t * dir.y, eye.z + t * dir.z};
        if (!inside(p))
            continue;
        double sigma = 2.0 * (1.0 + trilinear(g, p, 0));
        double alpha = 1.0 - exp(-sigma * step);
        radiance += transmittance * alpha * (0.5 + 0.5 * trilinear(g, p, 1));
        transmittance *= 1.0 - alpha;
        if (transmittance < 1e-3)
            break;
    }
    return radiance + 0.2 * transmittance;
}

double objective(int n, int m, int k, const double *x, const double *data) {
    const grid_t grid = {m, 2, x};
    const vec3 eye = {0.5, 0.5, -2.0};
    double loss = 0.0;
    for (int row = 0; row < n; row++) {
        for (int col = 0; col < n; col++) {
            vec3 dir = {0.4 * ((col + 0.5) / n - 0.5), 0.4 * ((row + 0.5) / n - 0.5), 1.0};
            double len = sqrt(dir.x * dir.x + dir.y * dir.y + dir.z * dir.z);
            dir.x /= len, dir.y /= len, dir.z /= len;
            double e = march(&grid, eye, dir, 2.0, 3.1, k) - 0.5 * (1.0 + data[row * n + col]);
            loss += e * e;
        }
    }
    return loss;
}
