#include "state.h"
#include "unguarded.h"

#define STEP FEW
#include "counter.h"

typedef double real;
typedef struct {
    double speed, position;
} Motion;
enum side { LEFT, RIGHT };
struct work {
    real value;
};

static struct work work;
static const double factor = 2;

double damping(Motion motion, enum side side);

static real scale(real v) { return amplify((struct gain){.factor = factor}, v); }

int spring_calls(void) { return calls; }

double energy(const State *state) {
    count();
    work.value = scale(SQUARE(state->position));
    return damping((Motion){state->speed, state->position}, RIGHT) + work.value;
}
