// Loops over n items of m numbers each. The iterations are independent above the line, not below.
#include <math.h>
#include <stdlib.h>
#include <string.h>

double horner(int n, int m, const double *x, const double *data) {
    double total = 0;
    for (int i = 0; i < n; i++) {
        double y = 0;
        for (int j = m - 1; j >= 0; j--)
            y = y * data[i] + x[j];
        total += y * y;
        total -= 0.1 * y;
    }
    return total;
}

// The sum's terms come from an inner loop, and `hidden` is scratch.
double network(int n, int m, const double *x, const double *data) {
    double *hidden = malloc(sizeof *hidden * (size_t)(m + 1)), loss = 0;
    if (!hidden)
        return 0;
    for (int i = 0; i < n; i++) {
        for (int o = 0; o < m; o++) {
            double sum = 0;
            for (int j = 0; j < m; j++)
                sum += x[o * m + j] * data[i * m + j];
            hidden[o] = sum / (1 + sum * sum);
        }
        for (int o = 0; o < m; o++)
            loss += (hidden[o] - data[i]) * hidden[m - 1 - o];
    }
    free(hidden);
    return loss;
}

// Each iteration is done again on the way down, since the sum's adjoint is not known before.
double redone(int n, int m, const double *x, const double *data) {
    double state[16], total = 1;
    for (size_t i = 0; i < (size_t)n; i++) {
        for (int j = 0; j < 16; j++)
            state[j] = data[i] + 0.1 * j;
        for (int step = 0; step < m; step++)
            for (int j = 1; j < 16; j++)
                state[j] = 0.5 * state[j] + 0.3 * x[step] * state[j - 1];
        total += state[15] * state[15];
    }
    return sqrt(total);
}

// Many iterations scatter to one element, and those that skip the branch would read out of bounds.
double scattered(int n, int m, const double *x, const double *data) {
    double total = 0;
    for (int i = 0; i < n; i++) {
        int pick = (int)(data[i] * 3);
        if (pick < 0)
            continue;
        double y = x[pick];
        for (int j = 0; j < m; j++)
            y = y / (1 + x[j] * x[j]) + sqrt(data[i]) / (1 + 6 / (pick + 1));
        total += y;
    }
    return total;
}

double settles(int n, int m, const double *x, const double *data) {
    double total = 0;
    for (int i = 0; i < n; i++) {
        double y = 2 + data[i];
        for (int step = 0; step < m + i % 3; step++)
            y = 0.5 * (y + (2 + x[0] * x[1]) / y);
        total += y;
    }
    return total;
}

double single(int n, int m, const double *x, const double *data) {
    double total = 0;
    for (int i = 0; i < n; i++) {
        float scale = 1;
        for (int j = 0; j < m; j++)
            scale = scale * (float)data[i] + 0.5F;
        total += x[i] * scale / (2 + x[i]);
    }
    return total;
}

double rows(int n, int m, const double *x, const double *data) {
    double *table = calloc((size_t)n * (size_t)m + 1, sizeof *table), total = 0;
    for (int i = 0; i < n; i++) {
        double running = x[i];
        for (int j = 0; j < m; j++)
            table[i * m + j] = running = running / (2 + data[j]) + x[j];
    }
    for (int i = 0; i < n * m; i++)
        total += table[i] * table[n * m - 1 - i];
    free(table);
    return total;
}

// Scratch that is copied to, cleared, or of variable length.
double copied(int n, int m, const double *x, const double *data) {
    double *u = malloc(sizeof *u * (size_t)(m + 1)), total = 0;
    for (int i = 0; i < n; i++) {
        double v[m + 1];
        memcpy(u, data + i, sizeof *u * (size_t)(m + 1));
        for (int round = 0; round < 13; round++) {
            memset(v, 0, sizeof v);
            for (int a = 0; a <= m; a++)
                for (int b = 0; b <= m; b++)
                    v[a] += x[a + b] * u[b];
            for (int a = 0; a <= m; a++)
                u[a] = v[a] / sqrt(1 + v[a] * v[a]);
        }
        total += u[0] * u[m];
    }
    free(u);
    return total;
}

// Two sums and a count, each added to on some paths only.
double conditional(int n, int m, const double *x, const double *data) {
    double above = 0, below = -0.0;
    int count = 1;
    for (int i = 0; i < n; i++) {
        double y = data[i];
        for (int j = 0; j < m; j++)
            y = y / (2 + x[j]) + x[j + 1];
        if (data[i] > 0.5) {
            count += 2;
            for (int j = 0; j < m; j++)
                above += y * x[j];
        } else if (data[i] > 0) {
            above -= sin(y) * cos(y);
            below += y;
        } else {
            below = data[i + 1] > 0 ? y * y + below : below;
        }
    }
    return count + above - 3 * below;
}

typedef struct {
    float weight;
    double position[2];
    _Bool is_near;
} Probe;

double probed(int n, int m, const double *x, const double *data) {
    Probe *probes = malloc(sizeof *probes * (size_t)(m + 1));
    double total = 0;
    for (long i = 0; i < n; i++) {
        for (int j = 0; j < m; j++)
            probes[j] = (Probe){(float)j, {x[j] * data[i], x[j + 1]}, data[i + j] > 0.3};
        double y = 1;
        for (int j = 0; j < m; j++)
            y = y / (2 + probes[j].position[probes[j].is_near]) + probes[j].weight;
        total += y;
    }
    free(probes);
    return total;
}

// ------------------------------------------------------------------------------------------------

double shifted(int n, int m, const double *x, const double *data) {
    double *y = calloc((size_t)n + 2, sizeof *y);
    for (int i = 0; i < n; i++) {
        double value = y[i] + data[i];
        for (int j = 0; j < m; j++)
            value = value / (2 + x[j] * x[j]);
        y[i + 1] = value;
    }
    double last = y[n];
    free(y);
    return last;
}

// Only part of `work` is scratch; the rest is an input of every iteration.
double partly_scratch(int n, int m, const double *x, const double *data) {
    double *work = malloc(sizeof *work * (size_t)(m + 1)), total = 0;
    work[m] = x[0] * x[1];
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++)
            work[j] = x[j] * data[i];
        double y = 1;
        for (int j = 0; j <= m; j++)
            y = y * 0.5 + work[j] * y;
        total += y;
    }
    free(work);
    return total;
}

// The weights come from a recurrence in memory that has no derivative.
double weighted(int n, int m, const double *x, const double *data) {
    double *weight = calloc((size_t)m + 1, sizeof *weight), total = 0;
    for (int i = 0; i < n; i++) {
        double y = 1;
        for (int j = 0; j < m; j++) {
            weight[j] = 0.5 * weight[j] + data[i + j];
            y = y * 0.3 + weight[j] * x[j] * y;
        }
        total += y;
    }
    free(weight);
    return total;
}
