// routines.h: the libraries that adc knows by the names of their routines, with or without a
// header.
//
// A file of runtime/ gives such a library its derivatives, through three kinds of function:
//
//   adapter  `like_STEM` takes the place of each call to a routine, and is differentiated as it is
//   core     starts by describing its arrays with `adc_array`, and then calls the library
//   rule     `CORE_tangent` and `CORE_reverse` give the derivatives of a core
//
// A helper that passes a struct is always inlined, as is a rule that another calls. One that is
// `noinline` never is.
#ifndef ADC_FRONTEND_LIBRARIES_ROUTINES_H
#define ADC_FRONTEND_LIBRARIES_ROUTINES_H

#include "ir/module.h"

// Routines whose names are a prefix, a stem and a suffix. The lists have spaces between their
// words.
typedef struct {
    const char *prefix, *stems;
    const char *suffixes;    // "-" stands for none.
    const char *file;        // Of runtime/.
    const char *definitions; // Lines of C that are read before it.
    // If the program calls one of these routines, the files of all families see the macro
    // ADC_CALLS_<library>, which gives its suffix. It may be null.
    const char *library;
} RoutineFamily;

extern const RoutineFamily routine_families[]; // The last has no file.

typedef struct {
    Function *routine, *adapter;
} AdaptedRoutine;

typedef struct {
    Function *core, *tangent, *reverse;
} RuledCore;

// Those that the program can reach.
typedef struct {
    ARRAY(AdaptedRoutine) routines;
    ARRAY(RuledCore) cores;
} LibraryRoutines;

LibraryRoutines *library_routines(const Module *module);

#endif
