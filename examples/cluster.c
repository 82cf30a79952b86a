// The Lennard-Jones energy of a cluster of atoms, in units of one bond at its best length.
#include <math.h>

double energy(int atoms, const double position[atoms][3]) {
    double sum = 0;
    for (int i = 0; i < atoms; i++) {
        for (int j = 0; j < i; j++) {
            double squared = 0;
            for (int axis = 0; axis < 3; axis++)
                squared += pow(position[i][axis] - position[j][axis], 2);
            double attraction = 1 / (squared * squared * squared);
            sum += attraction * (attraction - 2);
        }
    }
    return sum;
}
