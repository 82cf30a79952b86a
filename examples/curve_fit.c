// How far a damped oscillation is from measurements. Its parameters are an amplitude, a rate of
// decay, an angular frequency and a phase.
#include <math.h>

void residuals(const double parameters[4], int n, const double *times, const double *measured,
               double misses[n]) {
    for (int i = 0; i < n; i++) {
        double envelope = parameters[0] * exp(-parameters[1] * times[i]);
        misses[i] = envelope * cos(parameters[2] * times[i] + parameters[3]) - measured[i];
    }
}
