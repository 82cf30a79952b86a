// model.h: the same arithmetic for any type REAL, whose literals are written by K. NAME(f) is what
// a function is called.
#include <complex.h>
#include <stdlib.h>
#include <tgmath.h>

typedef struct {
    REAL position, speed;
} NAME(State);

static const REAL weights[] = {K(0.1), K(-0.7), K(1e-3), K(2.3)};
static const REAL *const last_weight = &weights[3];

static REAL power(REAL x, int n) { return n ? x * power(x, n - 1) : 1; }
static REAL soften(REAL x) { return log1p(exp(x)); }
static REAL bend(REAL x) { return x < K(0.1) ? x / 3 : sqrt(x) * K(1.1); }
static REAL (*const shapes[])(REAL) = {soften, bend};

static int ascending(const void *first, const void *second) {
    REAL x = *(const REAL *)first, y = *(const REAL *)second;
    return (x > y) - (x < y);
}

static NAME(State) step(NAME(State) state, REAL force) {
    state.speed += K(0.01) * (force - sin(state.position));
    state.position += K(0.01) * state.speed;
    return state;
}

REAL NAME(halve)(REAL x) { return x / K(2.1); }

// Each of these constants would be another if adc folded them before it narrowed them.
static REAL constants(REAL x) {
    REAL tenths = 0;
    for (int i = 0; i < 7; i++)
        tenths += K(0.1);
    return tenths + (K(1e8) + 1 - K(1e8)) + (x * 1 - x * K(1.0));
}

REAL NAME(model)(int n, const REAL *x, REAL *y, REAL (*finish)(REAL)) {
    NAME(State) state = {x[0], K(0.3)};
    REAL sum = constants(x[1]), carry = 0, local[] = {K(0.2), K(0.9)};
    for (int i = 0; i < n; i++) {
        y[i] = shapes[i % 2](x[i]) * weights[i % 4] + power(x[i], i % 5) / (i + 1);
        state = step(state, fma(x[i], local[i % 2], *last_weight));
        REAL term = y[i] - carry, next = sum + term;
        carry = next - sum - term;
        sum = next;
        sum += (int)(x[i] * 10) + (x[i] == K(0.1));
    }
    qsort(y, (size_t)n, sizeof *y, ascending);
    REAL complex turn = (state.position + state.speed * I) * (sum + y[0] * I);
    return finish(creal(turn) - cimag(turn));
}
