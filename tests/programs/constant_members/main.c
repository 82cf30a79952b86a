// Constant members get no derivative in any file, and the shadow of one is never followed.
// adc: grad main.c weight.c -f energy --const Body.mass,body.table -o energy_grad.c
#include "body.h"
#include "check.h"

double energy(Body *body) {
    body->mass *= body->position;
    return weight(*body) + body->table[1] * body->position * body->charge[1];
}

double energy_grad(Body *body, Body *d_body);

int main(void) {
    double table[] = {0, 5};
    Body body = {2, 3, table, {0, 7}}, d_body = {0};
    CHECK_EQUAL(energy_grad(&body, &d_body), 12 + 70);
    CHECK_EQUAL(d_body.position, 6 + 35);
    CHECK(d_body.mass == 0 && d_body.charge[1] == 0 && body.mass == 6);
    return 0;
}
