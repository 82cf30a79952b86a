// device.h: lowers finished functions to what a GPU can run.
#ifndef ADC_GPU_LOWER_DEVICE_H
#define ADC_GPU_LOWER_DEVICE_H

#include "ir/builder.h"
#include "ir/launch.h"
#include "support/pointer_map.h"
#include "transform/logic.h"

typedef struct {
    int assumed_bound;             // Of each size that only the GPU knows; 0 for none.
    bool takes_workspace;          // A device function does. A kernel always has one.
    StringList private_parameters; // In OpenCL, the pointers that lead to a thread's own memory.
} DeviceOptions;

typedef struct {
    Logic *logic;
    Module *module;
    DeviceOptions options;
    PointerMap *copies;   // From a function to the flattened copy of it.
    FunctionList callers; // Those whose copies are being made, outermost first.
    PointerSet *finished;
    DeviceProgram program;
} Device;

// Sets of positions among the parameters of a batch's kernel.
typedef struct {
    BitSet all;
    BitSet moving; // Items write through their pointers, so these may not be zero.
} Strides;

// Adds a lowered copy of the function to the program, with what the host needs to run it, and
// returns that copy.
// `strides` is null unless it is the kernel of a batch, whose name then goes to its launcher.
Function *lower_for_device(Device *device, Function *exported, const Strides *strides);

// ---- host.c ----

// The number of this thread, as a size_t, in a launch that extends along the first `axes`.
Value *launch_position(Builder *b, int axes);

// ---- flatten.c ----

// A copy that calls only functions which take and give numbers, and allocate nothing. Fails at
// recursion.
Function *flattened_copy(Device *device, Function *function);

#endif
