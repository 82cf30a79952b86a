/* A container of pointers is made to hold the bits of a float. */
// refuse: 13
// message: kept in a pointer
typedef union {
    double number;
    void *pointer;
} Slot;

double f(const double *x) {
    Slot slots[2] = {{x[0] * x[1]}, {0}};
    int from = x[0] < 0;

    slots[1 - from].pointer = slots[from].pointer;
    return slots[1].number * x[1];
}
