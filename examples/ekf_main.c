// Linearises a Kalman filter's models with Jacobians that need no heap, and compares them with
// differences. Generate them, then build with `cc ekf_main.c ekf.c ekf_jacobian.c -lm`.
// adc: jacobian ekf.c --wrt state --out next,reading --freestanding -o ekf_jacobian.c
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STATES = 5, READINGS = 2 };

void predict(const float *state, float dt, float *next);
void predict_jacobian(const float *state, float dt, float *next, float *jacobian);
void observe(const float *state, const float *beacon, float *reading);
void observe_jacobian(const float *state, const float *beacon, float *reading, float *jacobian);

static const float dt = 0.5F, beacon[2] = {4, 6};

// The next state, then the readings, with one member of the state moved.
static void run_moved(const float *state, int member, float shift, float *outputs) {
    float moved[STATES];
    memcpy(moved, state, sizeof moved);
    moved[member] += shift;
    predict(moved, dt, outputs);
    observe(moved, beacon, outputs + STATES);
}

int main(void) {
    const float state[STATES] = {1, 2, 3, 0.4F, 0.7F}, shift = 1.0F / 32;
    float above[STATES + READINGS], below[STATES + READINGS], rows[STATES + READINGS][STATES];
    predict_jacobian(state, dt, above, (float *)rows);
    observe_jacobian(state, beacon, above, (float *)(rows + STATES));
    int mismatches = 0;
    for (int column = 0; column < STATES; column++) {
        run_moved(state, column, shift, above);
        run_moved(state, column, -shift, below);
        for (int row = 0; row < STATES + READINGS; row++) {
            float difference = (above[row] - below[row]) / (2 * shift);
            mismatches += !(fabsf(rows[row][column] - difference) < 1e-3F);
        }
    }
    printf("d range / d x = %g; %d mismatches\n", rows[STATES][0], mismatches);
    return mismatches ? EXIT_FAILURE : EXIT_SUCCESS;
}
