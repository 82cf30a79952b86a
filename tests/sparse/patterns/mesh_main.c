/* Changes the arguments of mesh.c after its pattern is made. The values are whole, or are refused.
 */
#include <assert.h>
#include <setjmp.h>
#include <string.h>

#include "jacobian.h"

static jmp_buf refusal;
static int ends[] = {0, 1, 1, 2, 2, 3}, far[3];
static double stiffness[] = {1, 2, 0};
static float position[4], force[4], values[16];
static Mesh mesh = {4, 3, .ends = ends, .far = far, .stiffness = stiffness, .position = position};
static struct forces_jacobian_pattern *pattern;

void refuse(const char *message) {
    assert(strstr(message, "an entry lies outside the pattern"));
    longjmp(refusal, 1);
}

/* The sum of the values, each times its column plus one; or -1 if they are refused. */
static float weighted_sum(float time) {
    int calls = mesh.calls;
    if (setjmp(refusal)) {
        assert(mesh.calls == calls);
        return -1;
    }
    forces_jacobian_sparse(&mesh, time, force, pattern, values);
    assert(mesh.calls == calls + 1);
    float sum = 0;
    for (int k = 0; k < pattern->nonzeros; k++)
        sum += values[k] * (float)(pattern->column[k] + 1);
    return sum;
}

int main(void) {
    mesh.drift = 1;
    pattern = forces_jacobian_pattern(&mesh, 0, force);
    assert(pattern->nonzeros == 6 && !mesh.calls && !mesh.shift && !far[0]);
    assert(weighted_sum(0) == 8 && mesh.shift == 1);
    assert(weighted_sum(0) == -1 && mesh.shift == 1);
    mesh.shift = mesh.drift = 0;
    assert(weighted_sum(2) == 12);
    ends[3] = 0; /* That entry is in the pattern already. */
    assert(weighted_sum(0) == 4 && weighted_sum(0) == 4);
    ends[3] = 3;
    assert(weighted_sum(0) == -1);
    ends[3] = 2;
    stiffness[2] = 1;
    assert(weighted_sum(0) == -1);
    forces_jacobian_pattern_free(pattern);
}
