#include <stdio.h>

#include "method.h"

static void square(double *state) { *state *= *state; }

static const Method squaring_method = {square};
const Method *squaring = &squaring_method;

FILE *complaints;

void complain(const char *reason) { fprintf(complaints ? complaints : stderr, "%s\n", reason); }
