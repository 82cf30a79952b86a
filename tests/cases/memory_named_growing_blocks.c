/* Each record of an array has a string constant, and a block that realloc grows. */
// at: 0.7 1.3
#include <stdlib.h>

typedef struct {
    const char *title;
    double *samples;
    int length;
} Channel;

int count = 2;

double f(const double *x) {
    Channel *channels = calloc(count, sizeof *channels);
    for (int i = 0; i < count; i++)
        channels[i].title = i ? "right" : "left";
    for (int i = 0; i < count; i++) {
        channels[i].samples = realloc(channels[i].samples, ++channels[i].length * sizeof(double));
        channels[i].samples[0] = x[i];
    }
    double product = channels[0].samples[0] * channels[1].samples[0] * channels[0].title[0];
    for (int i = 0; i < count; i++)
        free(channels[i].samples);
    free(channels);
    return product;
}
