// runtime.h: the C that adc carries as text, to copy into output or to read with the user's code.
//
// The folders here hold that text, and are not compiled into adc:
//
//   helpers/  pieces that output carries; see helpers/marks.h
//   headers/  what libclang reads around the system's headers, or in their place
//   device/   the preludes of CUDA and OpenCL
//   check/    the program that `adc check` has the user's compiler build
//
// Each other folder has the derivative rules of one library.
#ifndef ADC_RUNTIME_RUNTIME_H
#define ADC_RUNTIME_RUNTIME_H

#include "ir/narrow.h"

// ---- files.c ----

typedef struct {
    const char *path, *text;
} RuntimeFile;

typedef ARRAY(RuntimeFile) RuntimeFileList;

// The build writes this table, whose last row has no path. It also has the headers that users'
// code includes, under "include/".
extern const RuntimeFile runtime_files[];

// The files under a folder such as "check/", with their paths from there.
RuntimeFileList runtime_folder(Context *context, const char *folder);
const char *runtime_text(const char *path);
// The same, with the text of each file that it includes from its own folder in the line's place.
const char *runtime_text_with_includes(Context *context, const char *path);

// ---- helpers.c ----

typedef struct {
    const char *name, *text;
    const char *dialects; // Their names, between spaces; null if it is for all.
    const char *needs;    // Headers and helpers, between spaces.
} Helper;

typedef ARRAY(Helper) HelperList;

// In the order in which output defines them. Those for some dialects come before those for all.
HelperList read_helpers(Context *context);

// One of the ways in which a helper's marks are filled in.
typedef struct {
    const char *type, *suffix;
    bool has_garbage;
} HelperForm;

// Leaves the marks that only the helpers for GPUs have.
const char *helper_in_form(Context *context, const char *text, HelperForm form);

// ---- narrow.c ----

// Such as adc_bf16_round or adc_e4m3fn_saturating_encodef.
const char *narrowing_name(Context *context, Narrowing narrowing);
bool parse_narrowing_name(Context *context, const char *name, Narrowing *narrowing);
// The helper's definition, which needs <stdint.h>.
const char *narrowing_text(Context *context, Narrowing narrowing);
// Whether that calls another helper, and which.
bool narrowing_needs(Narrowing narrowing, Narrowing *needed);

#endif
