/* Loops of unknown length, one within another, whose state is a struct, a global and an argument.
 */
// at: 0.5 1.25 0.75
// at: 0.9 0.2 1.5
// flags: --size x[3]
// unlike: split-vjp
#include <adc/annotate.h>
#include <assert.h>
#include <math.h>

typedef struct {
    double *now, *before;
    int steps;
} Wave;

double friction[2];

static void step(Wave *wave, int depth) {
    if (depth > 0) {
        step(wave, depth - 1);
        return;
    }
    double *spent = wave->before;
    spent[0] = wave->now[0] * friction[0] + 0.1 * sin(spent[1]);
    spent[1] = wave->now[1] * friction[1] - 0.1 * spent[0];
    wave->before = wave->now;
    wave->now = spent;
    wave->steps++;
}

double f(double *x) {
    double first[2] = {x[0], x[1]}, second[2] = {x[1], x[2]}, level = 4 * x[2];
    Wave wave = {first, second, 0};
    friction[0] = friction[1] = 0.9;
    ADC_CHECKPOINT(2 * 2)
    while (level > 0.05) {
        assert(wave.steps < 1000);
        int rounds = 0;
        ADC_CHECKPOINT(1)
        do
            step(&wave, 1);
        while (++rounds * rounds < 2 + wave.steps % 5);
        friction[wave.steps % 2] += 0.01 * wave.now[0];
        x[1] += x[0] * wave.now[1];
        level *= 0.7;
    }
    friction[0] = x[1] * level;
    return wave.now[0] * friction[0] + wave.before[1] * friction[1];
}
