// Swings up a pole on a cart with the least effort. Each stage has four states and a force, and the
// last has only the states. The function returns the effort, and writes how far each stage is from
// where a Runge-Kutta step takes the one before.
#include <math.h>

enum { STATES = 4, STAGE = STATES + 1 };

// The state is the cart's position, the pole's angle from hanging down, and their rates.
static void slope(const double *state, double force, double *rate) {
    const double cart = 1, bob = 0.3, length = 0.5, gravity = 9.81;
    double sine = sin(state[1]), cosine = cos(state[1]);
    double pull = length * state[3] * state[3] + gravity * cosine;
    rate[0] = state[2];
    rate[1] = state[3];
    rate[2] = (force + bob * sine * pull) / (cart + bob * sine * sine);
    rate[3] = -(rate[2] * cosine + gravity * sine) / length;
}

double effort(int n, double step, const double x[n * STAGE + STATES], double gaps[n * STATES]) {
    double total = 0;
    for (long k = 0; k < n; k++) {
        const double *state = x + k * STAGE, *next = state + STAGE;
        double force = state[STATES];
        double k1[STATES], k2[STATES], k3[STATES], k4[STATES], probe[STATES];
        slope(state, force, k1);
        for (int i = 0; i < STATES; i++)
            probe[i] = state[i] + step / 2 * k1[i];
        slope(probe, force, k2);
        for (int i = 0; i < STATES; i++)
            probe[i] = state[i] + step / 2 * k2[i];
        slope(probe, force, k3);
        for (int i = 0; i < STATES; i++)
            probe[i] = state[i] + step * k3[i];
        slope(probe, force, k4);
        for (int i = 0; i < STATES; i++)
            gaps[k * STATES + i] =
                state[i] + step / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]) - next[i];
        total += step * force * force;
    }
    return total;
}
