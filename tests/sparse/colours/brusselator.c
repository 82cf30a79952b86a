// The Brusselator on a square grid with closed walls: a stiff reaction-diffusion system.
void brusselator(int n, const double *y, double *f) {
    const double a = 1, b = 3.4, spread = 0.002 * n * n;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            int c = 2 * (i * n + j);
            int left = j > 0 ? c - 2 : c, right = j < n - 1 ? c + 2 : c;
            int down = i > 0 ? c - 2 * n : c, up = i < n - 1 ? c + 2 * n : c;
            double u = y[c], v = y[c + 1], rate = u * u * v;
            f[c] = a + rate - (b + 1) * u + spread * (y[left] + y[right] + y[down] + y[up] - 4 * u);
            f[c + 1] = b * u - rate +
                       spread * (y[left + 1] + y[right + 1] + y[down + 1] + y[up + 1] - 4 * v);
        }
}
