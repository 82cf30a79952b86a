// launch.h: code that is lowered for a GPU, and what the host needs to start it.
#ifndef ADC_IR_LAUNCH_H
#define ADC_IR_LAUNCH_H

#include "ir/module.h"
#include "support/bitset.h"

enum { BATCH_BLOCK_SIZE = 128 };

// A launcher takes `grid`, `block` and `shared_bytes`, unless it is a batch's; then the kernel's
// own parameters; then `workspace` and `stream`. After its own, the kernel takes `workspace`; then
// `shared_bytes`, if it reads that; then, in OpenCL, its dynamic shared memory, if it has any.
typedef struct {
    Function *kernel;
    Function *launcher;       // Its body holds only its parameters.
    Function *workspace_size; // Takes the launcher's parameters at the `sizing` positions.
    Function *shared_size;    // So does this, which is null without dynamic shared memory.
    Function *wave_size;      // And this, the blocks to launch, if a batch may run in waves.
    BitSet sizing;
    BitSet strides;       // Their positions.
    BitSet moving;        // Those of them that may not be zero.
    unsigned single_axes; // As Axes: the launch must have size 1 along these.
    bool is_batch, reads_shared_bytes, uses_workspace;
} Launch;

enum { GRID_POSITION, BLOCK_POSITION, SHARED_BYTES_POSITION, GEOMETRY_COUNT };

typedef struct {
    FunctionList device, host; // The roots of each side's code.
    ARRAY(Launch) launches;
} DeviceProgram;

#endif
