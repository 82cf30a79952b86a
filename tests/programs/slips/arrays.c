// Functions that might be called in place.
double history[3];

void delay(int n, const double *p, const double *u, double *y) {
    for (int i = 1; i < n; i++)
        y[i] = p[0] * u[i - 1];
}

void scale(int n, const double *p, const double *u, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = p[0] * u[i];
}

void strided(int n, int step, const double *p, const double *u, double *y) {
    for (long i = 1; i < n; i++)
        y[i * step] = p[0] * u[(i - 1) * step];
}

void gather(int n, const int *from, const double *p, const double *u, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = p[0] * u[from[i]];
}

void recall(const double *p, double *y) {
    y[1] = p[0] * history[0];
    y[2] = p[0] * history[1];
}

void echo(int n, const double *p, const double *u, double *y) {
    if (n > 1)
        echo(n - 1, p, u, y);
    y[n] = p[0] * u[n - 1];
}
