#define _GNU_SOURCE
#include "state.h"
#include "unguarded.h"

#include <math.h>

#define STEP MANY
#include "counter.h"

typedef long double real;
typedef struct {
    double speed, position;
} Motion;
enum side { LEFT, RIGHT };
struct work {
    int uses;
    real value;
};

static struct work work;
static const double factor = 7;

static real scale(real v) {
    struct gain gain = {.factor = factor};
    return v * gain.factor;
}

int damper_calls(void) { return calls; }

double damping(Motion motion, enum side side) {
    count();
    work.value = scale(SQUARE(motion.speed)) * exp10(0);
    return (double)work.value + (side == RIGHT ? 4 * motion.position : 0);
}
