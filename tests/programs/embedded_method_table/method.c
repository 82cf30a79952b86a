#include <stdio.h>
#include <stdlib.h>

#include "method.h"

static double *allocate(void) { return malloc(sizeof(double)); }
static void square(double *state) { *state *= *state; }

static const Method squaring_method = {allocate, square};
const Method *squaring = &squaring_method;

FILE *complaints;

void complain(const char *reason) { fprintf(complaints ? complaints : stderr, "%s\n", reason); }
