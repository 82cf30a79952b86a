// Functions that fit a stack of 2 MB, the recursive ones if a compiler makes loops of them.
enum { SIDE = 400, LENGTH = 80000 };

// x^2 for each cell.
double grid(int n, double x) {
    double a[SIDE][SIDE], s = 0;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            a[i][j] = x;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < SIDE; j++)
            s += a[i][j] * a[j][i];
    return s / n / SIDE;
}

static double fixed_square(double x) {
    double a[LENGTH], s = 0;
    for (int i = 0; i < LENGTH; i++)
        a[i] = x;
    for (int i = 0; i < LENGTH; i++)
        s += a[i] * a[LENGTH - 1 - i];
    return s / LENGTH;
}

static double sized_square(int n, double x) {
    double a[n], s = 0;
    for (int i = 0; i < n; i++)
        a[i] = x;
    for (int i = 0; i < n; i++)
        s += a[i] * a[n - 1 - i];
    return s / n;
}

double fixed(int n, double x) {
    return n * fixed_square(fixed_square(fixed_square(fixed_square(x))));
}

double sized(int n, double x) {
    return sized_square(n, sized_square(n, sized_square(n, sized_square(n, x))));
}

// Each of these is x^(n + 1).
double after(int n, double x) { return n ? after(n - 1, x) * x : x; }

static double tail_from(int n, double x, double product) {
    return n ? tail_from(n - 1, x, product * x) : product;
}

double tail(int n, double x) { return tail_from(n, x, x); }

double either(int n, double x) {
    if (n == 0)
        return x;
    return n % 3 ? x * either(n - 1, x) : either(n - 1, x) / (1 / x);
}

static double chain_from(int n, const double *outer) {
    double own[2] = {outer[0] * outer[1], outer[1]};
    return n > 1 ? chain_from(n - 1, own) : own[0];
}

double chain(int n, double x) { return chain_from(n, (double[]){x, x}); }

static double odd(int n, double x);
static double even(int n, double x) { return n ? odd(n - 1, x) * x : x; }
static double odd(int n, double x) { return n ? even(n - 1, x) / (1 / x) : x; }

double mutual(int n, double x) { return even(n, x); }
