// Prints the forces in a chain of springs. CMake, Make and Meson can each build it.
#include "spring_grad.h"

#include <stdio.h>

int main(void) {
    const double x[LINKS] = {1, 3, 6};
    double d_x[LINKS] = {0};
    printf("energy %g, forces", energy_grad(x, d_x));
    for (int i = 0; i < LINKS; i++)
        printf(" %g", -d_x[i]);
    printf("\n");
    return 0;
}
