// Lowered functions give the originals' bits, whatever types and globals they have to carry.
// adc: lower first.c second.c -f records -f conversions -f weigh -f second -o out.c --header out.h
#include "shapes.h"

#include <assert.h>
#include <math.h>
#include <stddef.h>

double records(double x, int i), records_lower(double x, int i);
double conversions(double x, int i), conversions_lower(double x, int i);
double second(double x), second_lower(double x);

struct opaque;
real weigh_lower(const Body *body, Body other, enum frame frame, int n, const double (*grid)[n],
                 const struct opaque *unused, double (*kernel)(double));

int main(void) {
    for (int i = 0; i < 2; i++) {
        double x = 0.7 + i;
        assert(records_lower(x, i) == records(x, i));
        assert(conversions_lower(x, i) == conversions(x, i));
        assert(second_lower(x) == second(x));
    }
    const double grid[2][2] = {{1, 2}, {3, 4}};
    const Body body = {9, grid[0]};
    assert(weigh_lower(&body, body, FRAME_WORLD, 2, grid, NULL, sqrt) == 10);
}
