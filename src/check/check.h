// check.h: writes the program that `adc check` builds and runs.
//
// The program has three parts: the user's files; the derivatives, with functions of one fixed type
// that call them; and the files of runtime/, with a plan that describes each function's arguments.
#ifndef ADC_CHECK_CHECK_H
#define ADC_CHECK_CHECK_H

#include "adc/adc.h"
#include "frontend/frontend.h"
#include "transform/logic.h"

// One --set.
typedef struct {
    const char *spelling; // How a message quotes it.
    const char *route;
    const char *values;
} Setting;

typedef ARRAY(Setting) SettingList;

// A static function that only a copy of its file can hand out.
typedef struct {
    const Function *function;
    const char *pointer_name;
} Exposure;

// All that has been written so far.
typedef struct {
    Context *context;
    const AdcRequest *request;
    SourceInputList inputs;
    BoundDirectiveList bindings;
    SettingList settings;
    int name_count;
    Text definitions; // Of the problem in hand, whose name is the next member.
    const char *problem;
    Text accepted;       // The definitions of the problems to check.
    StringList problems; // Their names there.
    ARRAY(Exposure) exposures;
} Plan;

typedef ARRAY(AdcFile) FileList;

// Fails if they are wrong whatever the files hold.
SettingList parse_settings(Context *context, const AdcRequest *request);

// Fails if a setting is about nothing that the entries have.
Plan *plan_new(const Module *module, const AdcRequest *request, SourceInputList inputs,
               BoundDirectiveList bindings, FunctionList entries);

// Writes the check of `entry` into the plan, and gives the functions that it needs exported.
FunctionList add_problem(Plan *plan, Logic *logic, Function *entry, StringList scratch);
void accept_problem(Plan *plan); // Until then, the last that was added is no part of the check.

// `derivatives` is the source of those functions.
FileList list_program_files(const Plan *plan, const char *derivatives);

// The plain build does each floating operation as it is written. The other has the user's own way.
typedef enum { BUILD_PLAIN, BUILD_OWN } BuildKind;

AdcStrings list_link_flags(const Plan *plan, BuildKind kind); // Empty if there is no such build.

#endif
