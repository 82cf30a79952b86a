// adc.h: adc as a library: a request in, text and diagnostics out.
//
// It reads the C files that a request names. It writes no file, prints nothing, never exits and
// keeps no state between calls. library.md is its manual, and cli.md says what each option means.
#ifndef ADC_ADC_H
#define ADC_ADC_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    ADC_COMMAND_GRAD,
    ADC_COMMAND_VJP,
    ADC_COMMAND_JVP,
    ADC_COMMAND_HVP,
    ADC_COMMAND_JACOBIAN,
    ADC_COMMAND_HESSIAN,
    ADC_COMMAND_CHECK, // Gives the files of a program, for the caller to build and run.
    ADC_COMMAND_BATCH,
    ADC_COMMAND_TRUNCATE,
    ADC_COMMAND_TRACE,
    ADC_COMMAND_EXPAND,
    ADC_COMMAND_LOWER,
    ADC_COMMAND_IR,
    ADC_COMMAND_COUNT,
} AdcCommand;

// The mode in which ADC_COMMAND_JACOBIAN differentiates.
typedef enum { ADC_DIRECTION_CHOSEN, ADC_DIRECTION_FORWARD, ADC_DIRECTION_REVERSE } AdcDirection;

// How ADC_COMMAND_JACOBIAN and ADC_COMMAND_HESSIAN store their matrix.
typedef enum { ADC_DENSE, ADC_CSR, ADC_CSC } AdcLayout;

// The default is the dialect of `arch`, or else of the first file's extension, or else C.
typedef enum {
    ADC_TARGET_IMPLIED,
    ADC_TARGET_C,
    ADC_TARGET_CUDA,
    ADC_TARGET_HIP,
    ADC_TARGET_OPENCL,
} AdcTarget;

// How far ADC_COMMAND_IR goes before it prints.
typedef enum { ADC_STAGE_PREPARED, ADC_STAGE_PARSED, ADC_STAGE_GRAD, ADC_STAGE_COUNT } AdcStage;

typedef struct {
    const char *const *items;
    int count;
} AdcStrings;

typedef enum { ADC_REMARK, ADC_NOTE, ADC_WARNING, ADC_ERROR } AdcSeverity;

typedef struct {
    AdcSeverity severity;
    const char *path; // Null if it is about no place in a file.
    int line, column; // From 1. A column counts bytes.
    const char *message;
    const char *excerpt; // The line of source and a caret beneath it, each with a newline; or "".
} AdcDiagnostic;

// Each may be null. They are called on the caller's thread, in order, before `adc_compile` returns.
// What they are given lasts until they return.
typedef struct {
    void *user;
    void (*on_diagnostic)(void *user, const AdcDiagnostic *diagnostic);
    // Once for each file that a successful result was made from, headers too.
    void (*on_file_read)(void *user, const char *path);
    // A few times a second while the work goes on, so before the others and perhaps never. `stage`
    // is a phrase such as "analysing 'loss'", and `seconds` is the time since the call began.
    void (*on_progress)(void *user, const char *stage, double seconds);
} AdcCallbacks;

// Zero is the default for every member; only `files` or `build_directory` is required.
typedef struct {
    AdcCommand command;
    AdcStage stage;
    AdcStrings files;
    AdcStrings compiler_flags;   // One word each, as in argv.
    const char *build_directory; // -p
    AdcStrings functions;        // -f
    AdcStrings inputs;           // --wrt
    AdcStrings outputs;          // --out
    AdcStrings constants;        // --const
    AdcStrings rules;            // --rule
    AdcStrings sizes;            // --size
    AdcStrings scratch;          // --scratch
    AdcStrings types;            // --as
    AdcStrings checkpoints;      // --checkpoint
    AdcStrings discarded;        // --discard
    AdcStrings uniform;          // --uniform
    AdcStrings settings;         // --set
    AdcStrings formats;          // --to
    const char *from;            // --from
    const char *name;            // --name
    const char *output_path;     // Where the caller will write the source; it is never an input.
    const char *header_path;     // Asks for a header, whose include guard comes from this.
    const char *signature_path;  // Asks for the JSON of --signature; it is never an input.
    unsigned long long seed;
    double timeout;        // In seconds.
    long long tape_budget; // In bytes; 0 lets adc choose.
    int width;
    int vector_bytes; // 0 writes code for each size.
    AdcDirection direction;
    AdcLayout sparse;
    const char *index_type; // --index-type
    bool split;
    bool keeps_arguments;
    bool is_column_major;
    bool with_gradient; // --grad
    bool is_flat;
    bool encodes_memory; // --mode mem
    bool saturates;
    bool goes_through_f32;  // --via-f32
    bool converts_arrays;   // --arrays
    bool reports_precision; // --precision
    bool portable;
    bool freestanding;
    bool fast_math;
    bool parallel;
    bool is_plain; // -O0
    bool embed;
    bool strong_zero;
    bool runtime_activity;
    AdcStrings also;
    bool json;
    bool explain;
    bool verify;
    AdcTarget target;
    const char *arch;
    AdcStrings private_parameters; // --private
    int bound;
    bool takes_workspace; // --workspace
    AdcCallbacks callbacks;
    size_t allocation_limit; // For tests: memory runs out after this many allocations.
} AdcRequest;

typedef enum {
    ADC_OK,
    ADC_BAD_INPUT,     // The files cannot be handled as asked.
    ADC_BAD_REQUEST,   // The request is wrong, whatever the files hold.
    ADC_OUT_OF_MEMORY, // There are no diagnostics.
} AdcStatus;

// Part of the program that ADC_COMMAND_CHECK gives; library.md says how to run it. The folder that
// the files are written to must be searched for headers.
typedef struct {
    const char *name; // Within that folder; or, if there is no text, the path of a user's file.
    const char *text;
    AdcStrings flags;     // To compile it with, unless it is a header.
    AdcStrings own_flags; // For the second build. Empty if the first one's object serves.
} AdcFile;

typedef struct {
    AdcStatus status;
    char *source;         // Null unless the status is ADC_OK.
    char *header;         // Likewise, and null if none was asked for.
    char *signature;      // The same.
    char *diagnostics;    // Lines in Clang's form; empty if there is nothing to say.
    const AdcFile *files; // Of a check, which has no source.
    int file_count;
    AdcStrings link_flags;
    AdcStrings
        own_link_flags; // For a second build, with the user's own flags. Empty if none is due.
} AdcResult;

// The caller passes the result to `adc_release`, whatever its status.
AdcResult adc_compile(const AdcRequest *request);
void adc_release(AdcResult *result);

const char *adc_command_name(AdcCommand command);
const char *adc_severity_name(AdcSeverity severity);
const char *adc_version(void);

#ifdef __cplusplus
}
#endif

#endif
