/* A quadrotor's flight as an optimal-control problem, by multiple shooting with Runge-Kutta steps.
   `w` holds each stage's state and controls in turn, and then the last state. */
#include <math.h>

enum { NX = 12, NU = 4 };

static const double mass = 0.8, gravity = 9.81, arm = 0.2, yaw_drag = 0.02;
static const double inertia[3] = {0.011, 0.012, 0.021};

/* The state is position, roll, pitch and yaw, velocity, and the body's rates. */
static void dynamics(const double *x, const double *u, double *rate) {
    double sr = sin(x[3]), cr = cos(x[3]), sp = sin(x[4]), cp = cos(x[4]);
    double sy = sin(x[5]), cy = cos(x[5]);
    double p = x[9], q = x[10], r = x[11];
    double lift = (u[0] + u[1] + u[2] + u[3]) / mass;
    for (int i = 0; i < 3; i++)
        rate[i] = x[6 + i];
    rate[3] = p + (q * sr + r * cr) * sp / cp;
    rate[4] = q * cr - r * sr;
    rate[5] = (q * sr + r * cr) / cp;
    rate[6] = lift * (cy * sp * cr + sy * sr);
    rate[7] = lift * (sy * sp * cr - cy * sr);
    rate[8] = lift * cp * cr - gravity;
    rate[9] = (arm * (u[1] - u[3]) + (inertia[1] - inertia[2]) * q * r) / inertia[0];
    rate[10] = (arm * (u[2] - u[0]) + (inertia[2] - inertia[0]) * p * r) / inertia[1];
    rate[11] =
        (yaw_drag * (u[0] - u[1] + u[2] - u[3]) + (inertia[0] - inertia[1]) * p * q) / inertia[2];
}

static void runge_kutta(const double *x, const double *u, double h, double *next) {
    double k1[NX], k2[NX], k3[NX], k4[NX], at[NX];
    dynamics(x, u, k1);
    for (int i = 0; i < NX; i++)
        at[i] = x[i] + 0.5 * h * k1[i];
    dynamics(at, u, k2);
    for (int i = 0; i < NX; i++)
        at[i] = x[i] + 0.5 * h * k2[i];
    dynamics(at, u, k3);
    for (int i = 0; i < NX; i++)
        at[i] = x[i] + h * k3[i];
    dynamics(at, u, k4);
    for (int i = 0; i < NX; i++)
        next[i] = x[i] + h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
}

/* Fills `g` with the gap at the end of each stage, and gives the cost. */
double flight(int stages, double h, const double *w, double *g) {
    double cost = 0;
    for (int k = 0; k < stages; k++) {
        const double *x = w + k * (NX + NU), *u = x + NX, *following = u + NU;
        double next[NX];
        runge_kutta(x, u, h, next);
        for (int i = 0; i < NX; i++) {
            g[k * NX + i] = next[i] - following[i];
            cost += x[i] * x[i];
        }
        for (int i = 0; i < NU; i++)
            cost += 0.1 * u[i] * u[i];
    }
    return cost;
}

void gaps(int stages, double h, const double *w, double *g) { flight(stages, h, w, g); }
