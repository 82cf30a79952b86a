/* Active records go to a file and come back, through the `char *` of code before C89. */
// refuse: 12
// message: passes through 'write'
int read(), write();

struct record {
    double value;
};

double f(const double *x) {
    struct record sent = {x[0] * x[1]}, received;
    write(4, (char *)&sent, sizeof sent);
    read(3, (char *)&received, sizeof received);
    return x[0] + received.value;
}
