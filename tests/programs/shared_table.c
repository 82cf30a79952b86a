// Shadow structs may share a table of integers, even where snapshots copy the whole struct.
// adc: hvp shared_table.c -f square -o hvp.c
#include "check.h"

struct State {
    int n, steps, *order;
    double *now, *next;
};

void square(struct State *s) {
    for (int t = 0; t < s->steps; t++) {
        for (int i = 0; i < s->n; i++)
            s->next[i] = s->now[s->order[i]] * s->now[i];
        double *old = s->now;
        s->now = s->next;
        s->next = old;
    }
}

void square_hvp(struct State *s, struct State *d_s, struct State *v_s, struct State *hv_s);

int main(void) {
    int order[1] = {0};
    double now[4] = {3, 1, 1, 0}, next[4] = {0}; // The primal, its seed, a direction and a product.
    struct State s[4];
    for (int i = 0; i < 4; i++)
        s[i] = (struct State){1, 2, order, now + i, next + i};
    square_hvp(s, s + 1, s + 2, s + 3);
    CHECK(now[0] == 81 && now[1] == 108 && now[3] == 108);
    return 0;
}
