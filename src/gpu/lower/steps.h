// steps.h: the steps of lowering for a GPU, each of which changes one flattened function.
#ifndef ADC_GPU_LOWER_STEPS_H
#define ADC_GPU_LOWER_STEPS_H

#include "analysis/loops/variation.h"
#include "gpu/lower/device.h"
#include "gpu/lower/sizes.h"

enum { BUFFER_ALIGNMENT = 16 }; // In bytes: any array can start there.
enum { GROUP_SIZE = 32 };       // So many threads share a part of the workspace; see interleave.c.

static inline bool targets_opencl(const Module *module) {
    return module->target.dialect == DIALECT_OPENCL;
}

// ---- limits.c ----

const char *dialect_name(Dialect dialect); // As people write it.
// Fails at what the target lacks.
void check_limits(Module *module, Function *function);

// ---- legalize.c ----

// Calls that never return become FAILs, without the messages that they were to print first.
void replace_exits(Module *module, Function *function);
// Where adc's own output is read again, has its scalar loops do all the work.
void skip_vector_code(Module *module, Function *function);
// Zeroes a seed only where it is not zero already.
void clear_after_loading(Module *module, Function *function);
// Leaves no op that computes in f16. Folding would undo that.
void legalize_arithmetic(Module *module, Function *function);
// Follows each loop or branch whose barriers may be skipped with one more barrier.
void rejoin_after_barriers(Module *module, Function *kernel);

// ---- block_moves.c ----

// Leaves no FILL, and no COPY but the assignment of a record.
void expand_block_moves(Module *module, Function *function);
// `bytes / size` as a size_t, if it is plain to see that this leaves no remainder; else null.
Value *whole_count(Builder *b, Value *bytes, int64_t size);

// ---- sites.c ----

// An op that takes from a tape or the heap, or makes a variable-length array.
typedef struct {
    Op *op;
    const Type *element;
    Value *count; // A size_t, in front of the op.
    Value *first; // What the op gives, as a pointer to an element.
    // All that it gave is dead by the time that this region starts again, or this tape is cleared.
    Region *scope;
    const Value *tape;
    ConstOpList repeats; // The loops that may run it again before then.
    int64_t local_count; // Of the array that is its buffer; 0 if that is in the workspace.
    bool is_interleaved; // `element` then has room for a whole group.
} BufferSite;

typedef ARRAY(BufferSite) BufferSiteList;

// Fails at memory that cannot have a buffer, such as what the caller is to free.
BufferSiteList find_sites(Module *module, Function *function);

// ---- buffers.c: each allocation gets a buffer of its own, since a GPU has no heap ----

// Decides which buffers are local arrays. In OpenCL, it may add variables that must be global.
void choose_buffers(Device *device, Function *function, BufferSiteList *sites, bool has_workspace);
// The bytes of that many elements as a size_t, rounded up so that any array can follow.
Value *aligned_bytes(Builder *b, const Type *element, Value *count);
// Has ops of their own zero what the sites give zeroed, and sets each site's `first`.
void separate_zeroing(Module *module, BufferSiteList *sites);
// The bytes of workspace for a group of that many threads, as a size_t.
Value *workspace_bytes(Sizer *sizer, BufferSiteList sites, int group_size);
// Replaces the allocations. `workspace` is for all threads along that many axes, which may be 0.
void move_into_buffers(Device *device, Function *function, BufferSiteList sites, Value *workspace,
                       int axes);
Value *lane_in_group(Builder *b, int axes); // Of this thread.

// ---- interleave.c ----

// Interleaves those of a kernel's buffers in the workspace whose every access is in plain sight.
void interleave_workspace(Module *module, Function *kernel, BufferSiteList *sites, int axes);

// ---- waves.c ----

// For a batch of `count` items, given what `workspace_bytes` says of a group.
Value *batch_workspace_bytes(Builder *b, Value *count, Value *group_bytes);
Value *blocks_in_wave(Builder *b, Value *count, Value *group_bytes);
// Has each block go on to the items of the blocks that the launch lacks. `indices` are the
// BLOCK_INDEX ops that choose items; any other stays the block's place in the workspace.
void run_in_waves(Module *module, Function *kernel, OpList indices);

// ---- shared.c ----

// The bytes of the shared arrays that the launch provides, as a size_t; null if there is none.
Value *dynamic_shared_bytes(Sizer *sizer, const Function *kernel);
// Computes each SHARED_COUNT from that size_t.
void replace_shared_counts(Module *module, Function *function, Value *shared_bytes);
// Lays those arrays out in the memory that the launch provides, and adds the parameters that this
// takes.
void place_shared_arrays(Device *device, Launch *launch);

// ---- spaces.c ----

// Adds to `global` the allocations that a pointer may lead to which may also lead to global memory.
// All others are taken to be private.
void spread_global_space(Module *module, Function *function, PointerSet **global);
// Gives each pointer its address space, given those of the parameters. No pass may follow.
void assign_spaces(Module *module, Function *function);

// ---- host.c ----

// Makes the launcher, and says which of its parameters give sizes.
void declare_launcher(Module *module, Launch *launch, const Strides *strides);
// A sizer at the start of the function itself.
Sizer sizer_within(const Device *device, Function *function);
// Sets the launch's size functions.
void build_launch_sizes(const Device *device, Launch *launch, BufferSiteList sites);
// The size function of a device function that takes a workspace.
Function *build_call_size(const Device *device, const Function *function, BufferSiteList sites);

#endif
