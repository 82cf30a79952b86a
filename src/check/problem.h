// problem.h: the steps that write one function's check. runtime/problem.h is what they fill in.
#ifndef ADC_CHECK_PROBLEM_H
#define ADC_CHECK_PROBLEM_H

#include "check/check.h"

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

// The part of the plan that checks one function.
typedef struct {
    const char *name, *definitions;
    const Function *thunk; // One of its own. If that is not in the output, its entry was skipped.
} WrittenProblem;

// All that has been written so far.
typedef struct {
    Context *context;
    const AdcRequest *request;
    SourceInputList inputs;
    BoundDirectiveList bindings;
    SettingList settings;
    int name_count;
    Text definitions; // Of the problem in hand.
    ARRAY(WrittenProblem) problems;
    ARRAY(Exposure) exposures;
} CheckPlan;

typedef struct {
    CheckPlan *plan;
    Context *context;
    Logic *logic;
    Function *entry;
    Derivative derivative;  // Its globals have their shadows.
    GlobalList set_globals; // Those that --set names, and that are not inputs.
    FunctionList exported;
    int64_t precision; // The size of the narrowest floating type that derivatives pass through.
} CheckProblem;

// ---- problem.c ----

const char *new_name(CheckPlan *plan, const char *kind);
const char *c_string(Context *context, const char *text); // A literal, whatever the text holds.

// Exports what the command makes of `derivative`, and gives its thunk. If that fails and there is a
// `loss`, the errors become warnings that start with it, and the thunk is "NULL".
const char *add_checked_derivative(CheckProblem *problem, Derivative derivative, AdcCommand command,
                                   const char *loss);

// ---- forms.c ----

void validate_forms(Context *context, const AdcRequest *request);
// Where a matrix is checked, all the derivatives take its inputs and outputs.
Derivative describe_checked(const Compilation *compilation);
// Gives the problem's members for --also and --sparse, as designated initialisers after a comma.
const char *write_forms(CheckProblem *problem, const Compilation *compilation);

// ---- precision.c ----

// Gives the problem's member for the precision report, as a designated initialiser.
const char *write_precision(CheckProblem *problem);

// ---- settings.c ----

// Each fails if a setting is wrong: whatever the files hold, or as the entries have no such thing.
SettingList parse_settings(Context *context, const AdcRequest *request);
void check_settings(const Module *module, FunctionList entries, SettingList settings);

typedef ARRAY(long double) NumberList;

// Each must fit the type. For characters, text that is no list of numbers is a string.
NumberList setting_numbers(const CheckProblem *problem, const Setting *setting, const Type *type);
Function *setting_function(const CheckProblem *problem, const Setting *setting,
                           const Type *pointer);

// ---- thunks.c ----

// Each of these exports a function, declares it in the plan, and gives its name.
const char *add_plain_thunk(CheckProblem *problem,
                            Function *callee); // It takes what the entry takes.
const char *add_original_thunk(CheckProblem *problem);
const char *add_derivative_thunk(CheckProblem *problem, Function *callee,
                                 const Derivative *derivative);
const char *add_pattern_thunk(CheckProblem *problem, Function *callee);
const char *add_length_thunk(CheckProblem *problem, Function *length);
const char *add_globals_thunk(CheckProblem *problem);
const char *add_address_thunk(CheckProblem *problem, Function *function);

// ---- shapes.c ----

// Gives the name of the array of roots. Fails, and says what to add, if an argument is not known.
const char *write_shapes(CheckProblem *problem);

// ---- suspects.c ----

// Gives the problem's members that are about suspects, as designated initialisers.
const char *write_suspects(CheckProblem *problem, const Activity *activity);

#endif
