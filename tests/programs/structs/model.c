#include "model.h"

double cross(Vector a, Vector b) { return a.x * b.y - a.y * b.x; }

double energy(const struct springs *springs) {
    double sum = 0;
    for (int i = 0; i < springs->count; i++)
        sum += springs->lengths[i] * springs->lengths[i];
    return springs->stiffness * sum / 2;
}
