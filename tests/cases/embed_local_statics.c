/* Local statics leave their functions, whatever else has their names and whatever they name. */
// at: 0.5 1.25 -0.75
// flags: --embed
#include <math.h>

#define DECAY(v) (level = 0.5 * level + (v))
#define DECLARE(name) static double name = 0.25;

struct reading {
    double last, level;
};

static double last = 3.0;

static double first(double v, int restart) {
    static double last;
    struct reading r = {.last = v};
    last = restart ? r.last : last * r.last;
    return last;
}

static double second(double v, int restart) {
    double outer = last;
    static double last = 1.0, *where = &last;
    *where = restart ? v : sin(last) + v;
    {
        static double last;
        last = restart ? outer : last * v;
        outer = last;
    }
    return last * outer;
}

static double third(double v, int restart) {
    static double level;
    if (restart)
        level = 1.0;
    return DECAY(v * level);
}

static double fourth(double v, int restart) {
    DECLARE(level)
    if (restart)
        level = 2.0;
    return DECAY(v * v) * __LINE__;
}

static double fifth(double v, int restart) {
#define SLOTS 2
    enum { y1 = SLOTS + 1 };
    typedef struct reading {
        double slots[y1];
    } reading;
    static reading kept;
    static struct {
        double product;
    } index[SLOTS];
#undef SLOTS
    kept.slots[1] = restart ? v : kept.slots[1] + cos(v);
    index[1].product = restart ? 1.0 : index[1].product * kept.slots[1];
    return index[1].product;
}

double f(const double *x) {
    double total = 0.0;
    last = 3.0;
    for (int i = 0; i < 3; i++)
        total += first(x[i], !i) + second(x[i], !i) + third(x[i], !i) * fourth(x[i], !i) +
                 fifth(x[i], !i);
    return total;
}
