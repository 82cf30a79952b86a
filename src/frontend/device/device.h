// device.h: what reading CUDA, HIP and OpenCL adds to reading C.
#ifndef ADC_FRONTEND_DEVICE_DEVICE_H
#define ADC_FRONTEND_DEVICE_DEVICE_H

#include "frontend/clang/unit.h"

// ---- dialect.c ----

// The headers that adc stands in for, even where a toolkit is installed; and then null.
extern const char *const vendor_headers[];
const char *vendor_header_text(const char *name); // Most are empty.

// What libclang is given for a file of that dialect, after the arguments for C.
StringList with_dialect(Context *context, StringList arguments, Dialect dialect);

Dialect cursor_dialect(CXCursor cursor);
bool cursor_is_cxx(CXCursor cursor); // It is in CUDA or HIP.

// `declarations`, with what namespaces and `extern "C"` hold in place of those.
CursorList flatten_scopes(Context *context, CursorList declarations);

bool is_kernel_declaration(Context *context, CXCursor declaration);
bool is_host_declaration(Context *context, CXCursor declaration); // Of CUDA or HIP.
bool is_shared_declaration(Context *context, CXCursor variable);
bool is_constant_declaration(Context *context, CXCursor variable); // Of CUDA or HIP.
bool is_managed_declaration(Context *context, CXCursor variable);
bool is_constant_memory(CXType type);     // It is in OpenCL's `__constant` space.
bool points_to_local_memory(CXType type); // It is OpenCL's `__local T *`.

// ---- bounds.c ----

// From `__launch_bounds__` or `reqd_work_group_size`.
BlockBounds read_block_bounds(Context *context, Unit *unit, CXCursor kernel);

// ---- templates.c ----

bool has_kernel_template(Context *context, const Unit *unit);
// The text to read in place of one of the unit's files, or null if it can stay as it is.
const char *with_instances_shown(Context *context, const Unit *unit, CXFile file);
// The user's template whose body the function has, or else a null cursor.
CXCursor template_of(CXCursor function);
CXCursor instance_definition(CXCursor function); // One with errors has no body, and gives itself.
// The definitions of the instances that the unit's code leads to, if it has a kernel template.
CursorList find_instances(Context *context, const Unit *unit);
CursorList instances_of(Context *context, CursorList instances, CXCursor pattern);
const char *instance_name(Context *context, CXCursor instance); // Such as `scale_float_256`.

// ---- tables.c ----

void mark_hosts_table(Module *module, const Global *global); // It is `__constant__` memory.
// Makes each of those a last parameter of the functions that read it, and of their callers.
void pass_hosts_tables(Module *module);

// ---- builtins.c ----

Refusal unsupported_builtin(Context *context, const char *name); // It has no location yet.

// ---- faults.c: errors in host code count only if that code is needed ----

// Whether the error has to stop the whole file from being read.
bool is_fatal_error(Context *context, const Unit *unit, CXDiagnostic error);

// Whether code that adc does not lower, such as the host's, names the variable.
bool is_named_out_of_sight(Context *context, const Unit *unit, CXCursor variable);

// Fills `unit->faults`.
void find_faults(FileTable *files, Unit *unit);

#endif
