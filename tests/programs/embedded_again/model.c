static int calls;

double power(double x, int n) {
    calls++;
    return n ? x * power(x, n - 1) : 1;
}

int call_count(void) { return calls; }
