// The right-hand side, as CVODE calls it.
#include "reactor.h"

static double laplacian(const sunrealtype *c, int side, int row, int column) {
    int at = 2 * (row * side + column);
    double sum = 0;
    if (row > 0)
        sum += c[at - 2 * side] - c[at];
    if (row + 1 < side)
        sum += c[at + 2 * side] - c[at];
    if (column > 0)
        sum += c[at - 2] - c[at];
    if (column + 1 < side)
        sum += c[at + 2] - c[at];
    return sum * side * side;
}

int react(sunrealtype t, N_Vector y, N_Vector ydot, void *user_data) {
    (void)t;
    const Reactor *reactor = user_data;
    const sunrealtype *c = N_VGetArrayPointer(y);
    sunrealtype *rate = N_VGetArrayPointer(ydot);
    int side = reactor->side;
    for (int row = 0; row < side; row++) {
        for (int column = 0; column < side; column++) {
            int at = 2 * (row * side + column);
            double u = c[at], v = c[at + 1];
            double turnover = u * u * v - reactor->conversion * u;
            rate[at] =
                reactor->feed - u + turnover + reactor->spread * laplacian(c, side, row, column);
            rate[at + 1] = reactor->spread * laplacian(c + 1, side, row, column) - turnover;
        }
    }
    return 0;
}
