#include <math.h>
#include <stdlib.h>

double stored[2];

static double power_by_recursion(double x, int n) {
    return n ? x * power_by_recursion(x, n - 1) : 1;
}

// x^8, by way of a heap block, a loop with no count, and a global.
static double eighth_power(double x) {
    double *squares = malloc(4 * sizeof *squares);
    squares[0] = x;
    int count = 1;
    do
        squares[count] = squares[count - 1] * squares[count - 1];
    while (squares[count++] < 10);
    stored[count % 2] = squares[count - 1];
    free(squares);
    return stored[1] * stored[1];
}

double pure(int which, double x) {
    switch (which) {
    case 0:
        return sin(x) * sin(x);
    case 1:
        return pow(x, 3) + pow(x, which + 1);
    case 2:
        return lgamma(x);
    case 3:
        return tgamma(x);
    case 4:
        return (exp(x) - 1) * (exp(x) - 1);
    case 5:
        return power_by_recursion(x, which);
    case 7:
        return lgammaf((float)x) + (double)lgammal(x);
    default:
        return ldexp(frexp(x * x, &which), 3) * fmax(x, 1);
    }
}

double f(int which, double x) { return which == 6 ? eighth_power(x) : pure(which, x); }
