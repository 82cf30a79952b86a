#include "model.h"

double rate = 2, weights[2] = {3, 4}, offset = 1, last;
struct layer layer;

double model(double x) {
    last = rate * x;
    for (int i = 0; i < layer.count; i++)
        last *= layer.gains[i];
    return last * weights[1] + offset;
}
