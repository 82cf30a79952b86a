/* Generated code uses the source's own types, named or not, and calls what adc cannot lower. */
// at: 0.5 1.25 -0.75
// flags: --embed --const fill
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
static int counts[2][3];

void jump(void) {
    jmp_buf place;
    if (setjmp(place) == 0)
        longjmp(place, 1);
}

static int fill(int rows, int columns, int table[rows][columns]) {
    __asm__ volatile("");
    return table[rows - 1][columns - 1] = 3;
}

static Filter make(real gain, int depth) {
    Filter filter = {gain, {gain * gain, 2}};
    return depth ? make(sin(gain), depth - 1) : filter;
}

double f(const double *x) {
    left.sum = right.sum = 1;
    for (int i = 0, count = fill(2, 3, counts); i < count; i++) {
        Filter filter = make(x[i], i);
        Filter copy = filter;
        left.sum *= copy.gain + exp((double)(float)i / 3);
        right.sum += filter.range.low * left.sum;
    }
    return left.sum * right.sum;
}
