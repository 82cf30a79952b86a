// device.h: what reading CUDA, HIP and OpenCL adds to reading C.
#ifndef ADC_FRONTEND_DEVICE_DEVICE_H
#define ADC_FRONTEND_DEVICE_DEVICE_H

#include "frontend/clang/unit.h"

// ---- dialect.c ----

// This directory exists only in libclang's memory.
#define DEVICE_HEADERS "/adc/device"

// The headers that are read as empty, even where a toolkit is installed; and then null.
extern const char *const vendor_headers[];

// What libclang is given for a file of that dialect, after the arguments for C.
StringList with_dialect(Context *context, StringList arguments, Dialect dialect);

Dialect cursor_dialect(CXCursor cursor);
bool cursor_is_cxx(CXCursor cursor); // It is in CUDA or HIP.

// `declarations`, with what namespaces and `extern "C"` hold in place of those.
CursorList flatten_scopes(Context *context, CursorList declarations);

bool is_kernel_declaration(Context *context, CXCursor declaration);
bool is_host_declaration(Context *context, CXCursor declaration); // Of CUDA or HIP.
bool is_shared_declaration(Context *context, CXCursor variable);
bool is_managed_declaration(Context *context, CXCursor variable);
bool is_constant_memory(CXType type);     // It is in OpenCL's `__constant` space.
bool points_to_local_memory(CXType type); // It is OpenCL's `__local T *`.

// ---- bounds.c ----

// From `__launch_bounds__` or `reqd_work_group_size`.
BlockBounds read_block_bounds(Context *context, Unit *unit, CXCursor kernel);

// ---- faults.c: errors in host code count only if that code is needed ----

// Whether the error has to stop the whole file from being read.
bool is_fatal_error(Context *context, const Unit *unit, CXDiagnostic error);

// Whether code that adc does not lower, such as the host's, names the variable.
bool is_named_out_of_sight(Context *context, const Unit *unit, CXCursor variable);

// Fills `unit->faults`.
void find_faults(FileTable *files, Unit *unit);

#endif
