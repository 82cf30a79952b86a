#include <assert.h>

#include "hessian.h"
#include "jacobian.h"

enum { N = 200000 };
static double x[N], y[N];

#define EXPECT(name, count)                                                                        \
    struct name##_pattern *name = name##_pattern(N, x, y);                                         \
    assert(name->nonzeros == (count));                                                             \
    name##_pattern_free(name)

int main(void) {
    EXPECT(two_sums_jacobian, 2 * N);
    EXPECT(two_sums_hessian, N);
    EXPECT(trajectory_jacobian, 3 * N);
    EXPECT(trajectory_hessian, 6);
    EXPECT(early_return_jacobian, 2 * N - 2);
    EXPECT(early_return_hessian, 2 * N - 2);
}
