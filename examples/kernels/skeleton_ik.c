/* Marker error of a skeleton of m joints over n frames; x holds bones, then joint rotations. */
// size: n=2000 m=24 k=0 x=3*m*(n+1) data=3*m*n
// small: n=37 m=14
#include <math.h>

#define MAX_JOINTS 64

typedef struct {
    double x, y, z;
} Vec3;
typedef struct {
    double w;
    Vec3 v;
} Quat;
typedef struct {
    Quat rot;
    Vec3 pos;
} Transform;

static inline Vec3 v3_load(const double *p) { return (Vec3){p[0], p[1], p[2]}; }
static inline Vec3 v3_add(Vec3 a, Vec3 b) { return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline Vec3 v3_scale(Vec3 a, double s) { return (Vec3){s * a.x, s * a.y, s * a.z}; }
static inline double v3_dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline Vec3 v3_cross(Vec3 a, Vec3 b) {
    return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static Quat quat_mul(Quat a, Quat b) {
    Quat q;
    q.w = a.w * b.w - v3_dot(a.v, b.v);
    q.v = v3_add(v3_add(v3_scale(b.v, a.w), v3_scale(a.v, b.w)), v3_cross(a.v, b.v));
    return q;
}

static Vec3 quat_rotate(Quat q, Vec3 p) {
    Vec3 t = v3_scale(v3_cross(q.v, p), 2.0);
    return v3_add(v3_add(p, v3_scale(t, q.w)), v3_cross(q.v, t));
}

static Quat quat_exp(Vec3 r) {
    double angle = sqrt(v3_dot(r, r));
    if (angle < 1e-8)
        return (Quat){1.0, v3_scale(r, 0.5)};
    return (Quat){cos(0.5 * angle), v3_scale(r, sin(0.5 * angle) / angle)};
}

static Transform compose(Transform parent, Transform child) {
    Transform t = {quat_mul(parent.rot, child.rot),
                   v3_add(parent.pos, quat_rotate(parent.rot, child.pos))};
    return t;
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)k;
    int parent[MAX_JOINTS];
    Transform world[MAX_JOINTS];
    for (int j = 0; j < m; j++) /* a spine of four joints, and limbs of five */
        parent[j] = j >= 4 && (j - 4) % 5 == 0 ? (j - 4) / 5 % 4 : j - 1;

    double error = 0.0;
    for (int frame = 0; frame < n; frame++) {
        const double *pose = x + 3 * m * (frame + 1), *markers = data + 3 * m * frame;
        for (int j = 0; j < m; j++) {
            Transform local = {quat_exp(v3_load(pose + 3 * j)), v3_scale(v3_load(x + 3 * j), 0.3)};
            world[j] = parent[j] < 0 ? local : compose(world[parent[j]], local);
        }
        for (int j = 0; j < m; j++) {
            Vec3 miss = v3_add(world[j].pos, v3_scale(v3_load(markers + 3 * j), -1.0));
            error += v3_dot(miss, miss);
        }
    }
    return error / n;
}
