/* Settings hold a float, a double or an integer. Both a setting and its copy are used. */
// unlike: split-vjp
// at: 0.75 1.25 -0.5
// tolerance: 2e-3
typedef struct {
    enum { SINGLE, WIDE, WHOLE } type;
    union {
        float single;
        double wide;
        int whole;
    } u;
} Setting;

int count = 3;

static double read_setting(const Setting *s) {
    return s->type == SINGLE ? s->u.single : s->type == WIDE ? s->u.wide : s->u.whole;
}

double f(const double *x) {
    Setting given[3] = {
        {SINGLE, {(float)x[0]}}, {WIDE, {.wide = x[1] * x[2]}}, {WHOLE, {.whole = 3}}};
    Setting kept[3];
    for (int i = 0; i < count; i++)
        kept[(i + 1) % count] = given[i];
    double total = 0;
    for (int i = 0; i < count; i++)
        total += read_setting(&given[i]) * read_setting(&kept[i]) * (i + 1);
    return total;
}
