/* Negative log-likelihood of n position fixes under a six-state Kalman filter; x is the model. */
// size: n=5000 m=0 k=0 x=45 data=3*n
// small: n=75
#include <math.h>
#include <string.h>

#define NX 6
#define NZ 3

typedef struct {
    double state[NX], P[NX][NX];
    double F[NX][NX], Q[NX], R[NZ];
} kalman_t;

static void kalman_predict(kalman_t *kf) {
    double next[NX] = {0}, FP[NX][NX];
    for (int i = 0; i < NX; i++)
        for (int j = 0; j < NX; j++) {
            next[i] += kf->F[i][j] * kf->state[j];
            double s = 0;
            for (int l = 0; l < NX; l++)
                s += kf->F[i][l] * kf->P[l][j];
            FP[i][j] = s;
        }
    for (int i = 0; i < NX; i++)
        for (int j = 0; j < NX; j++) {
            double s = i == j ? kf->Q[i] : 0;
            for (int l = 0; l < NX; l++)
                s += FP[i][l] * kf->F[j][l];
            kf->P[i][j] = s;
        }
    memcpy(kf->state, next, sizeof next);
}

/* Takes in one coordinate, and returns its share of the negative log-likelihood. */
static double kalman_update(kalman_t *kf, int axis, double z) {
    double innovation = z - kf->state[axis];
    double S = kf->P[axis][axis] + kf->R[axis];
    double gain[NX], row[NX];
    for (int i = 0; i < NX; i++) {
        gain[i] = kf->P[i][axis] / S;
        row[i] = kf->P[axis][i];
    }
    for (int i = 0; i < NX; i++) {
        kf->state[i] += gain[i] * innovation;
        for (int j = 0; j < NX; j++)
            kf->P[i][j] -= gain[i] * row[j];
    }
    return 0.5 * (log(S) + innovation * innovation / S);
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)m, (void)k;
    kalman_t kf;
    memset(&kf, 0, sizeof kf);
    for (int i = 0; i < NX; i++) {
        for (int j = 0; j < NX; j++)
            kf.F[i][j] = 0.02 * x[i * NX + j];
        kf.F[i][i] += 0.85;
        kf.P[i][i] = 1.0;
        kf.Q[i] = 0.1 * exp(x[NX * NX + i]);
    }
    for (int i = 0; i < NZ; i++) {
        kf.F[i][NZ + i] += 0.1;
        kf.R[i] = 0.3 * exp(x[NX * NX + NX + i]);
    }
    double nll = 0;
    for (int t = 0; t < n; t++) {
        kalman_predict(&kf);
        for (int axis = 0; axis < NZ; axis++)
            nll += kalman_update(&kf, axis, data[t * NZ + axis]);
    }
    return nll;
}
