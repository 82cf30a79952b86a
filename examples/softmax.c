// The cross-entropy of a softmax, written twice: as in a textbook, and shifted by its largest
// score.
#include <math.h>

double plain_loss(int n, const double *scores) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        double weight = exp(scores[i]);
        sum += weight;
    }
    return log(sum) - scores[0];
}

double shifted_loss(int n, const double *scores) {
    double top = scores[0], sum = 0;
    for (int i = 1; i < n; i++)
        top = fmax(top, scores[i]);
    for (int i = 0; i < n; i++) {
        double weight = exp(scores[i] - top);
        sum += weight;
    }
    return log(sum) + (top - scores[0]);
}
