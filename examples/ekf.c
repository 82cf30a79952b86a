// The models of an extended Kalman filter for a vehicle that turns at a constant rate, in float.
// The state is x, y, speed, heading and rate of turn.
#include <stddef.h>

enum { STATES = 5, READINGS = 2, SUBSTEPS = 40 };

// A controller's toolchain may have no <math.h>.
float sinf(float), cosf(float), sqrtf(float), atan2f(float, float);

void predict(const float state[STATES], float dt, float next[STATES]) {
    for (size_t i = 0; i < STATES; i++)
        next[i] = state[i];
    float h = dt / SUBSTEPS;
    for (int step = 0; step < SUBSTEPS; step++) {
        next[0] += h * next[2] * cosf(next[3]);
        next[1] += h * next[2] * sinf(next[3]);
        next[2] -= h * 0.1F * next[2] * next[2];
        next[3] += h * next[4];
    }
}

// The range and the bearing of a beacon.
void observe(const float state[STATES], const float beacon[2], float reading[READINGS]) {
    float east = beacon[0] - state[0], north = beacon[1] - state[1];
    reading[0] = sqrtf(east * east + north * north);
    reading[1] = atan2f(north, east) - state[3];
}
