#include <stdio.h>
#include <stdlib.h>

#include "method.h"

static double *allocate(void) { return malloc(sizeof(double)); }
static void square(double *state) { *state *= *state; }

static const Method squaring_method = {allocate, square};
const Method *squaring = &squaring_method;

FILE *complaints;
void (*handler)(const char *reason);

void complain(const char *reason) {
    if (!complaints)
        complaints = stderr;
    if (handler)
        handler(reason);
    else
        fprintf(complaints, "%s\n", reason);
}
