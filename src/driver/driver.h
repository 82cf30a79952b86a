// driver.h: carries out a request. Each section is what one file of this folder offers.
//
// compile.c lists the stages. What they do for each command is in its row of commands.def.
#ifndef ADC_DRIVER_DRIVER_H
#define ADC_DRIVER_DRIVER_H

#include "adc/adc.h"
#include "driver/modes/modes.h"
#include "frontend/embed/embed.h"
#include "gpu/lower/device.h"
#include "transform/truncate/truncation.h"

typedef ARRAY(AdcFile) FileList;

typedef struct {
    const char *source;
    const char *header;   // Null if none was asked for.
    const char *manifest; // The same.
    FileList files;       // Of a check, in place of those.
    AdcStrings link_flags, own_link_flags;
    StringList files_read;
} Output;

// A static object or function whose address the program may compare with another.
typedef struct {
    Value *address;
    Location comparison;
    const Function *comparer;
} Identity;

typedef ARRAY(Identity) IdentityList;

// The state of one request, which its stages share.
typedef struct {
    Context *context;
    const AdcRequest *request;
    SourceInputList inputs;
    Directives directives;
    Module *module;
    Embedding *embedding; // Null without --embed.
    IdentityList identities;
    Logic *logic;
    Device *device;       // Null unless the target is a GPU.
    FunctionList entries; // The user's functions that the request is about.
    Function *entry;      // The one in hand.
    Strides *strides;     // Null unless a batch's kernel was made of that.
    FunctionList generated;
    void *state; // What the command's own stages share.
} Compilation;

// ---- commands.c ----

typedef struct {
    const char *name;
    const char *options; // Separated by spaces.

    // Its own stages, each of which may be null.
    void (*validate)(Context *context, const AdcRequest *request); // Before any file is read.
    void (*define)(Compilation *compilation);           // Completes the program that was read.
    FunctionList (*choose)(Compilation *compilation);   // In place of `choose_entries`.
    FunctionList (*generate)(Compilation *compilation); // For the entry in hand.
    Output (*run)(Compilation *compilation);            // In place of `generate_and_write`.

    // The derivative that it makes. Zeros give the gradient.
    DerivativeForm form;
    Direction direction;
    ResultUse result;

    bool differentiates;     // Always, and so by default takes the functions that have a gradient.
    bool takes_models;       // By default, those that make choices. --wrt may name choices too.
    bool takes_kernels;      // An entry may be a GPU's kernel.
    bool keeps_threads;      // It adds no work to a loop that the user's pragma does not vouch for.
    bool makes_lanes;        // Its own, in place of those that finished loops get.
    bool is_verbatim;        // Output stands in for the function: no rules apply, and no lanes.
    bool writes_no_code;     // So it takes any function, whatever a compiler would make of it.
    bool builds_source;      // The user's files are compiled with its output.
    bool reads_enzyme_calls; // The frontend lists them, and takes in the source's text.
    const char *gpu_refusal; // The error for a --target other than c, or null.
} Command;

extern const Command commands[ADC_COMMAND_COUNT];

const Command *command_of(const AdcRequest *request);
bool takes_option(const AdcRequest *request, const char *spelling); // If its row lists that.

// ---- request.c, compile.c ----

// Fails if the request is wrong whatever its files hold.
void check_request(Context *context, const AdcRequest *request);
Output compile_request(Context *context, const AdcRequest *request);
Output generate_and_write(Compilation *compilation);

// ---- inputs.c ----

// Fails if the compilation database is unusable, or lists a file that output would overwrite.
SourceInputList list_inputs(Context *context, const AdcRequest *request);
// What the output depends on. Fails if it would overwrite one of those files.
StringList list_files_read(const Module *module, const AdcRequest *request);

// ---- directives.c: --const, --rule, --size, --scratch, --as, and their annotations ----

// For the frontend to bind. Fails if an option is malformed.
Directives parse_directives(Context *context, const AdcRequest *request);
// Fails if a rule does not suit its function. No function has been prepared yet.
void apply_directives(Module *module, BoundDirectiveList bindings);
// `--size` describes what the entry is given. So a function with a rule has such a size only while
// it is the entry, and otherwise just those of its source.
void choose_sizes_for_rules(const Compilation *compilation);
void apply_sizes_and_types(Module *module, BoundDirectiveList bindings); // A part of that.
StringList declared_scratch(const Compilation *compilation, const Function *function);
// The work arrays of the entry in hand. Fails if any of its sizes is wrong.
StringList scratch_parameters(const Compilation *compilation);

// ---- checkpoints.c ----

void check_checkpoints(Context *context, const AdcRequest *request); // Fails if one is malformed.
// Fills `module->checkpoints` from --checkpoint and ADC_CHECKPOINT, and removes the annotations
// from the code. Fails if one of either has no loop. No function has been prepared yet.
void find_checkpoints(Module *module, const AdcRequest *request);

// ---- targets.c, kernels.c: the dialect and the GPU that output is for ----

void check_target_request(Context *context, const AdcRequest *request);
Target requested_target(const AdcRequest *request);
// Adds the flags that have a source of that dialect read as it would be for --arch.
void add_architecture_flags(Context *context, const AdcRequest *request, Dialect dialect,
                            StringList *flags);
Device *device_for(Logic *logic, const AdcRequest *request);    // Null if the target is C.
void check_fit_for_cpu(Module *module, FunctionList functions); // Fails on a kernel's ops.
// Fails if --private names what no generated function has.
void check_private_parameters(const Device *device);
// Fails if the command or an option makes no sense for a kernel, or if the entry is no kernel and
// makes sense only within one.
void check_kernel_request(Module *module, const AdcRequest *request, Function *entry);

// ---- entries.c: the functions and the parameters that a request means ----

bool asks_for_derivative(const AdcRequest *request);
// Those that -f names, or else those of the default rule. Fails if there are none, or if a name in
// the request means nothing.
FunctionList choose_entries(Compilation *compilation);
// The parameters of the function that `names` are, or start from, each once.
StringList parameters_among(Context *context, const Function *function, AdcStrings names);
// The globals that `names` mean: those that are not parameters of the function.
GlobalList globals_among(const Module *module, const Function *function, AdcStrings names);
// Fails, quoting the option, unless one of the entries has a parameter of that name.
void check_parameter(Context *context, FunctionList entries, const char *option, const char *name);
// Fails, with its refusal if it has one, unless the function has a body.
void require_body(Context *context, const Function *function);
const char *list_function_names(Context *context, FunctionList functions); // For a message.

// ---- names.c ----

bool is_identifier(const char *name); // In ASCII, and not a keyword.
// Fails if what is generated from `entry` could not be linked with the program under this name.
void check_name_is_free(Module *module, Function *entry, const char *name);
// --name, or else `stem_suffix`. Fails unless it is free.
const char *exported_name(const Compilation *compilation, const char *stem, const char *suffix);

// ---- identity.c, private.c: what output cannot carry a copy of ----

// One for each function that may compare each such address. The module is as the frontend gave it.
IdentityList find_identities(Module *module);
// Fails if output for `entry` would use a copy's address for one of them. With --embed, it has the
// original's.
void check_identities(const Compilation *compilation, Function *entry);
// Fails if output would have its own copy of static data that changes, or would need that of a
// static function that could not be read. With --embed, it shares the source's data where it can.
void check_private_uses(const Compilation *compilation, Function *generated);
// The same for the derivative that has just been refused, so that one run finds both obstacles.
void forecast_private_uses(const Compilation *compilation);
bool is_copied(const Value *address); // Whether output has its own, at another address.
// The addresses of the functions that output does more with than to call or compare them.
PointerSet *exposed_functions(const Compilation *compilation, FunctionList generated);
// Whether output is linked with the user's files, and so must share their static data.
bool runs_beside_source(const Compilation *compilation);

// ---- aborts.c ----

// Fails if one of the functions reaches ADC_FAIL on every path. Warns of each indirect call that
// does. `exposed` is from `exposed_functions`, for the whole output.
void check_for_aborts(Module *module, FunctionList generated, PointerSet *exposed);

// ---- assumptions.c: what output must assert of the machine that it is compiled for ----

// Both add to the module's assumptions. Call the first before anything is inlined.
void note_source_assumptions(Module *module, FunctionList entries);
void note_code_assumptions(Module *module, FunctionList finished);

// ---- interface.c: which parameters have shadows, from the prototype and the options alone ----

// Whether the function has floating outputs and, unless they are named, floating inputs.
bool has_gradient(Context *context, const Function *function, const AdcRequest *request);
// What the request asks of `function`, but for a name. Fails if the options do not suit its
// parameters, or leave no input or no output.
Derivative describe_derivative(Module *module, const AdcRequest *request, Function *function,
                               StringList scratch);
// The same for a function whose output is added later, so that it needs no input or output yet.
// Unless `are_inputs_named`, each floating parameter is an input.
Derivative describe_inputs(Module *module, const AdcRequest *request, Function *function,
                           StringList scratch, bool are_inputs_named);

// ---- generate.c ----

// Has the command generate functions for each entry, and lists them in `generated`.
void generate_each(Compilation *compilation);
// The derivative that `request` asks of the entry in hand. Split passes are named after `name`.
FunctionList derive_entry(const Compilation *compilation, const AdcRequest *request,
                          const char *name);
FunctionList build_derivative(Logic *logic, const AdcRequest *request,
                              const Derivative *derivative);
FunctionList generate_derivative(Compilation *compilation);
FunctionList generate_lowered(Compilation *compilation);
FunctionList generate_stage(Compilation *compilation); // The function, as far as --stage says.
FunctionList one_function(Context *context, Function *function);

// ---- write.c ----

Output write_code(const Compilation *compilation);
// The two steps in which that writes C. `embedded` may be null. Output holds what `roots` reach.
void finish_for_cpu(const Compilation *compilation);
Output write_c(const Compilation *compilation, const EmbeddedSource *embedded, FunctionList roots);
Output write_ir(Compilation *compilation);

// ---- batch.c ----

typedef struct {
    Function *function; // Has a signature, and is prepared.
    const char *name;
    StringList uniform; // Names of its parameters.
    int width;          // 0 for the default.
    bool is_parallel;
} BatchRequest;

Function *build_batch(Logic *logic, const BatchRequest *request);
void validate_batch(Context *context, const AdcRequest *request);
FunctionList generate_batch(Compilation *compilation);
Function *item_gradient(const Compilation *compilation); // In item_gradient.c, for --grad.

// ---- truncate.c ----

// What the request asks for, with `to` as the format. Fails if that cannot be done.
Truncation requested_truncation(Context *context, const AdcRequest *request, const char *to);
// Fails unless mem mode can encode the format. An option has no location.
void check_slots(Context *context, const Truncation *truncation, Location location);
bool asks_for_precision(const AdcRequest *request); // For the report of `adc check`.
// Whether the entry reaches a value of a type that is narrowed.
bool narrows_anything(Module *module, Function *entry, const Truncation *truncation);
// Fails if it does not, and yet has floating values.
void require_narrowing(Module *module, Function *entry, const Truncation *truncation);
void validate_truncate(Context *context, const AdcRequest *request);
// The entry in the narrow format, and in mem mode the functions that encode and expand a value.
FunctionList generate_truncated(Compilation *compilation);

// ---- conversions.c: `adc truncate --arrays` ----

// Fails unless there are arrays of the request's format to convert to and from.
void check_conversions_request(Context *context, const AdcRequest *request);
// The functions that pack and unpack arrays of that format, as MX blocks too if it has those.
FunctionList build_conversions(Logic *logic, const AdcRequest *request);

// ---- trace/trace.c ----

void validate_trace(Context *context, const AdcRequest *request);
FunctionList choose_models(Compilation *compilation); // Fails if no file uses <adc/trace.h>.
FunctionList generate_traced(Compilation *compilation);

#endif
