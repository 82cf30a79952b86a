// Tries a softmax in half precision before porting it. Generate the truncated functions, then build
// with `cc softmax_main.c softmax.c softmax_f16.c -lm`.
// adc: truncate softmax.c --to f16 -o softmax_f16.c
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef double Loss(int n, const double *scores);
Loss plain_loss, plain_loss_truncate, shifted_loss_truncate;

enum { CLASSES = 100 };

int main(void) {
    double exact = 0, plain = 0, shifted = 0;
    printf("%8s %10s %10s %12s\n", "scores", "double", "f16 plain", "f16 shifted");
    for (int size = 1; size <= 16; size *= 2) {
        double scores[CLASSES];
        for (int i = 0; i < CLASSES; i++)
            scores[i] = size * sin(1.0 + i);
        exact = plain_loss(CLASSES, scores);
        plain = plain_loss_truncate(CLASSES, scores);
        shifted = shifted_loss_truncate(CLASSES, scores);
        printf("up to %2d %10.5f %10.5f %12.5f\n", size, exact, plain, shifted);
    }
    // f16 ends at 65504, which is about exp(11).
    return isinf(plain) && fabs(shifted - exact) < 0.01 * exact ? EXIT_SUCCESS : EXIT_FAILURE;
}
