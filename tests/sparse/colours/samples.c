// A cost with constraints, and a scheme whose stencil follows the sign of its input.
double problem(int n, const double *x, double *g) {
    double cost = 0;
    for (int i = 0; i < n; i++)
        cost += x[i] * x[i] * x[i];
    for (int i = 0; i + 2 < n; i++)
        g[i] = x[i] * x[i + 2] + x[i + 1];
    return cost;
}

void upwind(int n, const double *u, double *r) {
    for (int i = 0; i < n; i++) {
        double left = i > 0 ? u[i - 1] : 0, right = i + 1 < n ? u[i + 1] : 0;
        r[i] = u[i] > 0 ? u[i] * (u[i] - left) : u[i] * (right - u[i]);
    }
}
