// simulated_hip.hpp: adds HIP's functions and AMD's builtins to simulated_gpu.hpp, for warps of 64.
#define WARP_THREADS 64
#include "simulated_gpu.hpp"

#define __builtin_amdgcn_workitem_id_x() threadIdx.x
#define __builtin_amdgcn_workgroup_id_x() blockIdx.x
#define __builtin_amdgcn_workgroup_size_x() blockDim.x
#define __builtin_amdgcn_workgroup_size_y() blockDim.y
#define __builtin_amdgcn_workgroup_size_z() blockDim.z
#define __builtin_amdgcn_grid_size_x() (gridDim.x * blockDim.x)
#define __builtin_amdgcn_grid_size_y() (gridDim.y * blockDim.y)
#define __builtin_amdgcn_grid_size_z() (gridDim.z * blockDim.z)
#define __builtin_amdgcn_wavefrontsize() WARP_THREADS
#define __builtin_amdgcn_mbcnt_lo(mask, count) ((count) + std::min(own_rank(), 32))
#define __builtin_amdgcn_mbcnt_hi(mask, count) ((count) + std::max(own_rank() - 32, 0))
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_amdgcn_s_barrier __syncthreads
#define __hip_atomic_fetch_add(cell, term, order, scope) atomicAdd(cell, term)

// A wavefront knows which of its threads are running. Here, threads.py passes each mask through
// `among`, which the next builtins go by.
static Mask running_masks[MOST_THREADS];

UNWATCHED static Mask among(Mask mask) { return running_masks[own_fiber - fibers] = mask; }
UNWATCHED static Mask running() { return running_masks[own_fiber - fibers]; }

#define __builtin_amdgcn_ds_bpermute(address, word) __shfl_sync(running(), word, (address) / 4)
#define __builtin_amdgcn_uicmp(x, y, not_equal) __ballot_sync(running(), (x) != (y))
#define __builtin_amdgcn_wave_barrier() __syncwarp(running())

#define __shfl(...) __shfl_sync(~0ULL, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0ULL, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0ULL, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0ULL, __VA_ARGS__)
#define __ballot(vote) __ballot_sync(~0ULL, vote)
#define __popcll __builtin_popcountll
#define __clzll __builtin_clzll
