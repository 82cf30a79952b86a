/* Causal attention over n tokens, with four heads of width m. a holds all queries, then all keys,
 * then all values; b is a work array for one row of weights; c receives the outputs. */
// size: n=256 m=40 a=3*n*4*m b=n c=n*4*m
// small: n=21 m=9
#include <math.h>

typedef float real;

struct job {
    int n, m;
    real *a, *b, *c;
    real result;
};

enum { HEADS = 4 };

void routine(struct job *job) {
    int n = job->n, m = job->m, width = HEADS * m;
    real scale = 1 / sqrtf(m), *weight = job->b;
    for (int head = 0; head < HEADS; head++) {
        const real *queries = job->a + head * m;
        const real *keys = queries + n * width, *values = keys + n * width;
        for (int token = 0; token < n; token++) {
            real top = -INFINITY, mass = 0, *out = job->c + token * width + head * m;
            for (int seen = 0; seen <= token; seen++) {
                real match = 0;
                for (int i = 0; i < m; i++)
                    match += queries[token * width + i] * keys[seen * width + i];
                weight[seen] = scale * match;
                top = weight[seen] > top ? weight[seen] : top;
            }
            for (int seen = 0; seen <= token; seen++) {
                weight[seen] = expf(weight[seen] - top);
                mass += weight[seen];
            }
            for (int i = 0; i < m; i++)
                out[i] = 0;
            for (int seen = 0; seen <= token; seen++) {
                real share = weight[seen] / mass;
                for (int i = 0; i < m; i++)
                    out[i] += share * values[seen * width + i];
            }
        }
    }
}
