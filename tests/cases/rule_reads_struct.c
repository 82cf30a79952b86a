/* A body that only reads lets a rule take a struct of pointers, more than once. */
// at: 0.5 1.25
// flags: --rule vjp:area=area_vjp
// unlike: jvp wide-jvp hvp split-jvp split-vjp

struct view {
    int count;
    double *items;
};

static double area(struct view *v) { return v->items[0] * v->items[1]; }

static double area_vjp(struct view *v, struct view *d_v, double d_return) {
    d_v->items[0] += d_return * v->items[1];
    d_v->items[1] += d_return * v->items[0];
    return area(v);
}

double f(double *x) {
    struct view v = {2, x};
    double first = area(&v);
    return first * area(&v);
}
