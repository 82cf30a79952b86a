// dialect.h: how Clang is made to read CUDA, HIP and OpenCL, and what their declarations say.
#ifndef ADC_FRONTEND_DEVICE_DIALECT_H
#define ADC_FRONTEND_DEVICE_DIALECT_H

#include "frontend/clang/cursor.h"
#include "ir/target.h"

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

#endif
