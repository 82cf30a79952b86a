/* Recursive calls whose results are used under branches. One that is not used has no slope to give,
 * though its own is infinite. */
// at: 0.5 0.25 0.75 1.5 0.3 0.8 1.1 0.45 0.9
// at: -0.4 0.6 0.2 0.7 -1.3 0.35 0.5 1.2 -0.6
#include <math.h>

static double minor(const double *a, int row, unsigned left) {
    if (row == 3)
        return 1;
    double total = 0;
    for (int column = 0, k = 0; column < 3; column++) {
        if (!(left >> column & 1))
            continue;
        double sub = minor(a, row + 1, left & ~(1u << column)), term = a[3 * row + column] * sub;
        if (k++ % 2)
            total -= term;
        else if (a[3 * row + column] > 0)
            total += term + 0.5 * sub;
        total += row == column ? 0.25 * sub : a[0];
    }
    return total;
}

static double tree(const double *x, int node) {
    if (node == 9) /* Below the right branch of node 1, which is dropped. */
        return sqrt(x[0] * x[0] - x[0] * x[0]) + sqrt(-1 - x[1] * x[1]);
    if (node > 6)
        return sin(x[node % 9]);
    double left = tree(x, 2 * node + 1), right = tree(x, 2 * node + 2), scaled = x[node] * right;
    if (node == 1)
        return 2 * left;
    return node % 2 ? left - scaled : x[8] * left + right;
}

double f(const double *x) {
    double sum = 0;
    for (int i = 0; i < 9; i++)
        sum += exp(x[i]);
    if (x[0] > 0)
        sum /= 9;
    return minor(x, 0, 7) + tree(x, 0) + sum;
}
