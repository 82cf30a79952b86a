/* An active value goes to a file and comes back a byte at a time. */
// refuse: 9
// message: passes through 'fwrite'
#include <stdio.h>

double f(const double *x) {
    double sent = x[0] * x[1], received;
    FILE *file = tmpfile();
    fwrite(&sent, sizeof sent, 1, file);
    rewind(file);
    for (size_t i = 0; i < sizeof received; i++)
        ((char *)&received)[i] = (char)getc(file);
    fclose(file);
    return received + x[0];
}
