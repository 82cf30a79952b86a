/* A switch jumps into the middle of an unrolled loop. */
// at: 5.5 0.3 0.7
// at: 8.5 -0.4 0.2
// at: 3.5 0.9 -0.6
#include <math.h>

double f(const double *x) {
    int count = (int)x[0], rounds = (count + 3) / 4;
    double v = x[1];
    switch (count % 4) {
    case 0:
        do {
            v = sin(v) + x[2];
        case 3:
            v *= 1.0 + 0.1 * x[2];
        case 2:
            v -= 0.2 * v * v;
        case 1:
            v += 0.01 * x[0];
        } while (--rounds > 0);
    }
    return v;
}
