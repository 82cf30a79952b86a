/* Static work arrays are reached only through the pointers that an exported struct starts with. */
// at: 0.7 1.3
static double spare[3];

struct workspace {
    double *first, *second;
};

const struct workspace fixed = {(double[2]){0}, 0};
struct workspace changeable = {spare + 1, 0};
int count = 2;

double f(const double *x) {
    for (int i = 0; i < count; i++)
        changeable.first[i] = fixed.first[i] = x[i] * x[0];
    return fixed.first[count - 1] * changeable.first[count - 2];
}
