// rooms.h: gives each allocation of a function a room of its own, since a GPU has no heap.
#ifndef ADC_GPU_LOWER_ROOMS_H
#define ADC_GPU_LOWER_ROOMS_H

#include "gpu/lower/device.h"
#include "gpu/lower/sizes.h"

// An op that takes from a tape or the heap, or makes a variable-length array.
typedef struct {
    Op *op;
    const Type *element;
    Value *count; // A size_t, in front of the op.
    // All that it gave is dead by the time that this region starts again, or this tape is cleared.
    Region *scope;
    const Value *tape;
    ConstOpList repeats; // The loops that may run it again before then.
    int64_t local_count; // Of the array that is its room; 0 if that is in the workspace.
} Site;

typedef ARRAY(Site) SiteList;

// ---- sites.c ----

// Fails at memory that cannot have a room, such as what the caller is to free.
SiteList find_sites(Module *module, Function *function);

// ---- rooms.c ----

// Decides which rooms are local arrays. In OpenCL, it may add variables that must be global.
void choose_rooms(Device *device, Function *function, SiteList *sites, bool has_workspace);
// The bytes of that many elements as a size_t, rounded up so that any array can follow.
Value *aligned_bytes(Builder *b, const Type *element, Value *count);
// The bytes of workspace that one thread needs, as a size_t.
Value *workspace_bytes(Sizer *sizer, SiteList sites);
// Replaces the allocations. `workspace` is for all threads along that many axes, which may be 0.
void move_into_rooms(Device *device, Function *function, SiteList sites, Value *workspace,
                     int axes);

// ---- shared.c ----

// The bytes of the shared arrays whose lengths are not constant, as a size_t; null if there is
// none.
Value *dynamic_shared_bytes(Sizer *sizer, const Function *kernel);
// Computes each SHARED_COUNT from that size_t.
void replace_shared_counts(Module *module, Function *function, Value *shared_bytes);
// Lays those arrays out in the memory that the launch provides, and adds the parameters that this
// takes.
void place_shared_arrays(Device *device, Launch *launch);

// ---- host.c ----

// A sizer at the start of the function itself.
Sizer sizer_within(const Device *device, Function *function);
// Sets the launch's two size functions.
void build_launch_sizes(const Device *device, Launch *launch, SiteList sites);
// The size function of a device function that takes a workspace.
Function *build_call_size(const Device *device, const Function *function, SiteList sites);

#endif
