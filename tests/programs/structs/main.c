// Structs by value and by pointer. The integer members of a shadow are never read.
// adc: grad model.c -o model_grad.c --header model_grad.h
#include "check.h"
#include "model.h"

double cross_grad(Vector a, Vector *d_a, Vector b, Vector *d_b);
double energy_grad(const struct springs *springs, struct springs *d_springs);

int main(void) {
    Vector d_a = {0, 0}, d_b = {100, 100};
    CHECK_EQUAL(cross_grad((Vector){1, 2}, &d_a, (Vector){3, 5}, &d_b), -1);
    CHECK(d_a.x == 5 && d_a.y == -3);
    CHECK(d_b.x == 98 && d_b.y == 101);

    double lengths[] = {1, 3}, d_lengths[] = {0, 0};
    struct springs springs = {2, 4, lengths}, d_springs = {-1, 0, d_lengths};
    CHECK_EQUAL(energy_grad(&springs, &d_springs), 20);
    CHECK_EQUAL(d_springs.stiffness, 5);
    CHECK(d_lengths[0] == 4 && d_lengths[1] == 12);
    CHECK(d_springs.lengths == d_lengths);
    return 0;
}
