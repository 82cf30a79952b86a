// alias.h: whether two accesses in one function may touch the same memory. Unsure means yes.
//
// A value that both addresses are computed from is taken to be the same in both, so compare
// accesses of different iterations only if one address does not vary with the loop.
#ifndef ADC_ANALYSIS_MEMORY_ALIAS_H
#define ADC_ANALYSIS_MEMORY_ALIAS_H

#include "ir/ir.h"

typedef struct EscapeEntry EscapeEntry;
typedef struct MemoryEffect MemoryEffect;
typedef ARRAY(MemoryEffect) MemoryEffectList;

// Start one as `Aliases aliases = {.context = context}`. It holds until a pointer gets a new way
// out of the function.
typedef struct {
    Context *context;
    EscapeEntry *escapes;
    MemoryEffectList gathered;
} Aliases;

enum { MOST_ORIGINS = 4 };

// The bytes at base + index * scale + offset.
typedef struct {
    Value *base, *index; // The index may be null.
    int64_t scale, offset;
    int64_t size;       // 0 if it is not known.
    const Type *type;   // Of the scalar there, or null if the access is not to one scalar.
    const Field *field; // The struct member that it is, or null.
    bool is_punned;     // It is reached through a union or a cast between unlike types.
    // The allocations, globals, arguments and loaded pointers that it may be derived from.
    Value *origins[MOST_ORIGINS];
    int origin_count; // More than MOST_ORIGINS if they are not known.
} Place;

Place place_at(Value *pointer);    // Of a load or store through `pointer`.
Place whole_place(Value *pointer); // Any byte of what `pointer` points into.
bool is_same_place(const Place *x, const Place *y);
bool accesses_place(const Op *access, const Place *place); // Of a load, store or accumulation.
bool is_constant_place(const Place *place);                // It lies in a constant global.
// Whether all that it may be in is allocated within `owner`; or if that is null, in its function.
bool is_allocated_within(const Place *place, const Op *owner);
bool holds_kept_values(const Place *place); // It is known to be what one sweep keeps for another.
bool may_alias(Aliases *aliases, const Place *x, const Place *y);

// Whether a pointer to the object may be stored, passed to a call, or made an integer.
bool address_escapes(Aliases *aliases, const Value *object);

// What one op does to memory, apart from the ops within it.
struct MemoryEffect {
    const Op *op;
    Place read, written;
    bool reads, writes;               // Whether those places are set.
    bool reads_shared, writes_shared; // Any memory that code elsewhere can reach.
    bool is_barrier;                  // It may read and write anything.
};

bool touches_memory(const Op *op);
MemoryEffect memory_effect(const Op *op);

// Whether the effect may change what a load from `place` gives, or end the life of its memory.
bool effect_may_write(Aliases *aliases, const MemoryEffect *effect, const Place *place);
// Whether the effect may see what a store to `place` left.
bool effect_may_read(Aliases *aliases, const MemoryEffect *effect, const Place *place);
// As `effect_may_write`, but a store of another type counts too, so a load cannot move past it.
bool effect_may_overwrite(Aliases *aliases, const MemoryEffect *effect, const Place *place);
// Whether it may read or overwrite the place, so that a store cannot move past it.
bool effect_may_touch(Aliases *aliases, const MemoryEffect *effect, const Place *place);

// Its own too. The list is good until the next call with these aliases.
MemoryEffectList effects_within(Aliases *aliases, const Op *op);
bool effects_may_write(Aliases *aliases, MemoryEffectList effects, const Place *place);

#endif
