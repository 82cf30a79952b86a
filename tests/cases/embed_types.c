/* Generated code uses the source's own types, named or not, and calls what adc cannot lower. */
// at: 0.5 1.25 -0.75
// flags: --embed --const corner
#include <setjmp.h>
#include <tgmath.h>

typedef double real;
typedef struct {
    const real gain;
    struct {
        real low, high;
    } range;
} Filter;

static struct {
    real sum;
} left;
static struct {
    real sum;
} right;
enum phase { SOLID, LIQUID } phase;
enum level { LOW, HIGH } level = HIGH;
static const int counts[2][3] = {{0, 0, 0}, {0, 0, 3}};

void jump(void) {
    jmp_buf place;
    if (setjmp(place) == 0)
        longjmp(place, 1);
}

static int corner(int rows, int columns, const int table[rows][columns]) {
    __asm__ volatile("");
    return table[rows - 1][columns - 1];
}

static real trace(int n, real matrix[n][n]) { return matrix[0][0] * matrix[n - 1][n - 1]; }

struct {
    real (*measure)(int n, real matrix[n][n]);
} methods;

static Filter make(real gain, int depth) {
    Filter filter = {gain, {gain * gain, 2}};
    return depth ? make(sin(gain), depth - 1) : filter;
}

double f(const double *x) {
    left.sum = right.sum = phase == (enum phase)level ? 1 : 2;
    phase = (enum phase)level;
    if (x[0] < 9)
        phase = SOLID;
    for (int i = 0, count = corner(2, 3, counts); i < count; i++) {
        Filter filter = make(x[i], i);
        Filter copy = filter;
        left.sum *= copy.gain + exp((double)(float)i / 3);
        right.sum += filter.range.low * left.sum;
    }
    real matrix[2][2] = {{x[0], 0}, {0, x[1]}};
    if (!methods.measure)
        methods.measure = trace;
    return left.sum * right.sum + methods.measure(2, matrix);
}
