// check.h: writes the program that `adc check` builds and runs.
//
// The program has three parts: the user's files; the derivatives, with functions of one fixed type
// that call them; and the files of runtime/, with a plan that describes each function's arguments.
#ifndef ADC_CHECK_CHECK_H
#define ADC_CHECK_CHECK_H

#include "driver/driver.h"

void validate_check(Context *context, const AdcRequest *request);
// Writes the check of the entry into the plan, and gives the functions that it needs exported.
FunctionList generate_problem(Compilation *compilation);
Output write_check(Compilation *compilation);

#endif
