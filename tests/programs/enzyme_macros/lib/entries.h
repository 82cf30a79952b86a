// entries.h: what slopes.h finds beside itself.
#ifndef ENTRIES_H
#define ENTRIES_H

extern int enzyme_const, enzyme_dup;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
float __enzyme_autodiff_float(void *, float);

#endif
