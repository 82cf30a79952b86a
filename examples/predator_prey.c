// The Lotka-Volterra equations, integrated by Runge-Kutta, and their misfit to yearly counts.
#include <math.h>

enum { PREY, PREDATORS, SPECIES };
enum { BIRTH, PREDATION, DEATH, FEEDING };

static void growth(const double *rates, const double *count, double *change) {
    change[PREY] = count[PREY] * (rates[BIRTH] - rates[PREDATION] * count[PREDATORS]);
    change[PREDATORS] = count[PREDATORS] * (rates[FEEDING] * count[PREY] - rates[DEATH]);
}

void advance_year(const double rates[4], double count[SPECIES]) {
    enum { STEPS = 20, STAGES = 4 };
    static const double lead[STAGES] = {0, 0.5, 0.5, 1}, weight[STAGES] = {1, 2, 2, 1};
    const double h = 1.0 / STEPS;
    for (int step = 0; step < STEPS; step++) {
        double change[SPECIES] = {0}, total[SPECIES] = {0}, probe[SPECIES];
        for (int stage = 0; stage < STAGES; stage++) {
            for (int i = 0; i < SPECIES; i++)
                probe[i] = count[i] + lead[stage] * h * change[i];
            growth(rates, probe, change);
            for (int i = 0; i < SPECIES; i++)
                total[i] += weight[stage] * change[i];
        }
        for (int i = 0; i < SPECIES; i++)
            count[i] += h / 6 * total[i];
    }
}

// The model starts from the first year's counts.
double misfit(const double rates[4], int years, const double counted[years][SPECIES]) {
    double count[SPECIES] = {counted[0][PREY], counted[0][PREDATORS]}, sum = 0;
    for (int year = 1; year < years; year++) {
        advance_year(rates, count);
        for (int i = 0; i < SPECIES; i++)
            sum += pow(log(count[i] / counted[year][i]), 2);
    }
    return sum;
}
