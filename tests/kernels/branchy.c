// branchy.c: the stress in a material that yields, hardens and breaks, for the batch benchmark.
double stress(double strain, double temperature);

static double stiffness(double temperature) {
    if (temperature < 0.2)
        return 210;
    if (temperature < 0.7)
        return 210 - 90 * (temperature - 0.2) * (temperature - 0.2);
    return 187.5 / (0.3 + temperature);
}

double stress(double strain, double temperature) {
    double size = strain < 0 ? -strain : strain, modulus = stiffness(temperature);
    double limit = strain < 0 ? 60 : 45;
    if (size * modulus <= limit)
        return strain * modulus;
    if (strain > 0.9)
        return 0;
    double excess = size - limit / modulus;
    double hardened = limit + excess * (30 - excess * (12 - 2 * excess));
    if (hardened > 55)
        hardened = 0.9 * hardened + temperature;
    return strain < 0 ? -hardened : hardened;
}
