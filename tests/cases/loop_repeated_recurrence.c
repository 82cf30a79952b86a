/* Each block of a nest runs the same recurrence, but for one that starts where the last ended. */
// at: 0.5 1.25 -0.75
double f(const double *x) {
    double z[24], resumed = 1, sum = 0;
    for (int i = 0; i < 24; i++)
        z[i] = x[i % 3] + 0.1 * i;
    for (int length = (int)x[1]; length < 5; length++) {
        for (int block = 0; block < 24 / length; block++) {
            double weight = 1;
            for (int i = block * length; i < block * length + length; i++) {
                z[i] = z[i] * weight + z[(i + 1) % 24] * 0.1;
                weight = weight * 0.9 + 0.01 * length;
            }
        }
        for (int block = 0; block < 24 / length; block++)
            for (int i = block * length; i < block * length + length; i++) {
                z[i] *= resumed;
                resumed = 1.5 - 0.51 * resumed * resumed;
            }
    }
    for (int i = 0; i < 24; i++)
        sum += z[i] * z[i];
    return sum;
}
