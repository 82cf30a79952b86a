#include <math.h>

double product(double x, double y) { return x * y; }

double mixed(double x, float y, _Float16 *half) {
    *half = *half * *half;
    return x * x + (double)(y * y);
}

int is_normal(double x) { return isnormal(x); }

// It has nothing to narrow, so it is called as it is, and keeps its count.
int next_count(void) {
    static int count;
    return ++count;
}

double counted(double x) { return x * next_count(); }
