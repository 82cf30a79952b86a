/* Small structs are passed, changed and returned by value. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <math.h>

typedef struct {
    double x, y, z;
} vec3;

static vec3 cross(vec3 a, vec3 b) {
    vec3 c = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return c;
}

static vec3 bend(vec3 a, double angle) {
    a.x *= cos(angle);
    a.z += a.x * a.y;
    return a;
}

double f(const double *x) {
    vec3 r = {x[0], x[1], x[2]}, spin = {0.2, x[0], 1.0};
    for (int i = 0; i < 2; i++)
        spin = cross(spin, bend(r, spin.y));
    return bend(spin, r.x).z + (r.x > 1.0 ? r : spin).y;
}
