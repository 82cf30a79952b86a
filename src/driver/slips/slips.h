// slips.h: tests, at the start of a derivative, that its caller has kept the rules for shadows.
//
// A test never reads memory that the function might not, and stands ahead of all loops.
#ifndef ADC_DRIVER_SLIPS_SLIPS_H
#define ADC_DRIVER_SLIPS_SLIPS_H

#include "analysis/loops/polynomial.h"
#include "driver/modes/wrapper.h"
#include "support/pointer_map.h"

// ---- forecast.c: what can be told of a call from its arguments, before it runs ----

// An integer or a pointer is *foreseen* if it comes from the arguments by integer arithmetic, and
// by loads of cells that the function has not written yet. Within a loop, the value that is meant
// is that of the first iteration. A comparison of floating parameters is foreseen too.

// The last step on the way from the entry to an op. The entry's own ops have a null path.
typedef struct OpPath {
    const Op *op; // An IF, a loop or a call; or a SELECT that a bound has looked into.
    const struct OpPath *outer;
    int depth;
    bool truth;       // Of an IF's condition.
    bool is_foreseen; // Whether this step and those before it are taken.
} OpPath;

// A memory op, or a call without a body, as one chain of calls reaches it.
typedef struct {
    const Op *op;
    const OpPath *path;
} ReachedOp;

// The cells of one kind that have been written.
typedef struct {
    PointerSet *fields;
    BitSet holders; // The objects in which those members were written.
    BitSet objects; // The objects that were written other than by member.
} Rewrites;

typedef struct {
    Wrapper *wrapper;
    Context *context;
    const Activity *activity;
    ARRAY(ReachedOp) visits; // In program order.
    Rewrites integers, pointers;
    BitSet passed_on;   // The objects that pointers which the function stores may lead into.
    BitSet stale_loads; // By index: they may follow a write to their cell.
    int budget;         // Of ops to visit.
} Forecast;

Forecast *make_forecast(Wrapper *wrapper);

// One in which a write to a member may change that member of any struct, as two may be one.
Forecast with_structs_aliased(const Forecast *forecast);

// What a callee's parameter stands for along the path; any other value is itself.
Value *passed_value(const OpPath *path, const Value *value);
// The same, and for what a loop carries, its first value.
Value *first_value(const OpPath *path, const Value *value);
const Slot *slot_of(const Forecast *forecast, const Value *value); // Null unless an entry argument.

// With a loop, the value must also be the same in all of its iterations.
bool is_foreseen(const Forecast *forecast, const OpPath *path, const Value *value, const Op *loop);
// Adds the indices of the loads that a foreseen value is built from.
void add_foreseen_loads(const Forecast *forecast, const OpPath *path, const Value *value,
                        BitSet *loads);
bool is_step_foreseen(const Forecast *forecast, const OpPath *step, const Op *loop);
// Whether the step tests only if memory could be allocated. The caller must be ready for both ways.
bool is_left_to_chance(const OpPath *step);
static inline bool is_path_foreseen(const OpPath *path) { return !path || path->is_foreseen; }
// Whether a foreseen value can be built where only `guards`, a prefix of its path, is known to be
// taken. It then reads nothing that may be absent, and divides by no zero.
bool is_harmless_under(const Forecast *forecast, const OpPath *guards, const OpPath *path,
                       const Value *value);
// The same for what a load would give at entry, even if the function writes its cell first.
bool is_harmless_load(const Forecast *forecast, const OpPath *guards, const OpPath *path,
                      const Op *load);

static inline int depth_of(const OpPath *path) { return path ? path->depth : 0; }
const OpPath *innermost_call(const OpPath *path);            // Null in the entry itself.
bool is_prefix_of(const OpPath *prefix, const OpPath *path); // A path is its own.
const OpPath *extend_path(const Forecast *forecast, const OpPath *path, const Op *op, bool truth);

const OpPath *shared_path(const OpPath *x, const OpPath *y); // The steps that both start with.

// These two need a value or a path that is foreseen. A value may be built only where its path is
// taken.
Value *foresee(const Forecast *forecast, Builder *b, const OpPath *path, const Value *value);
Builder where_taken(const Forecast *forecast, Builder *b, const OpPath *path);

Builder where_step_taken(const Forecast *forecast, Builder *b, const OpPath *step); // It alone.

// Whether the function may assign to a pointer in the objects. The member may be null.
bool may_rewrite_pointer(const Forecast *forecast, const BitSet *objects, const Field *member);

// What the source would call a pointer that an argument or a global leads to, as in `m->rows[i]`.
const char *describe_pointer(const Forecast *forecast, const OpPath *path, const Value *pointer);
// The same for a pointer to a struct, with the `->` or `.` that a member follows.
const char *describe_members(const Forecast *forecast, const OpPath *path, const Value *pointer);

// ---- spans.c: the bytes of an array that a call surely touches ----

// A span has no holes, so arrays that are interleaved never seem to overlap.

// A read or a write of floats.
typedef struct {
    ReachedOp visit;
    const Value *pointer;
    ByteCount bytes;
    int time;       // Its place among the visits.
    const Op *nest; // The outermost loop or recursion on its path, or null.
    bool is_placed; // Its address is the array's plus an offset.
} FloatAccess;

typedef ARRAY(FloatAccess) FloatAccessList;

typedef struct {
    const OpPath *path;    // It holds where this is taken.
    Polynomial start, end; // In bytes from the array's pointer.
    bool is_known;
    bool is_whole;    // Nothing else is touched.
    bool is_one_pass; // No byte is touched twice.
} ByteSpan;

FloatAccess reached_access(const Forecast *forecast, const ReachedOp *visit, const Value *pointer,
                           ByteCount bytes);
bool may_follow(const FloatAccess *later, const FloatAccess *earlier);

// Followed through the calls on the path.
Address address_along(const OpPath *path, const Value *pointer);

ByteSpan span_of(const Forecast *forecast, const FloatAccess *touch);
// Some of the bytes that it may touch, from a `base`, if it runs at all. The span's path is then
// the guards under which the base and the offsets can be built, along the access's own path.
ByteSpan span_at_entry(const Forecast *forecast, const FloatAccess *touch, const Value **base);
ByteSpan span_of_all(const Forecast *forecast, FloatAccessList touches);
Value *foresee_offset(const Forecast *forecast, Builder *b, const OpPath *path, Polynomial offset);

// ---- bounds/: the bytes of an array that a call may touch ----

typedef struct {
    const OpPath *path;
    Polynomial offset;    // From the array's pointer, in foreseen values.
    bool is_end;          // Or else it is a start, which may be negative.
    bool is_sure;         // The call gets that far, whatever its data are.
    const Value *base;    // In a hull: the array's pointer, or null for a condition.
    const OpPath *guards; // In a hull: it counts only where this prefix of the path is taken.
} ByteBound;

typedef struct {
    ARRAY(ByteBound) all;
    FloatAccessList accesses;
    bool is_known;
    bool is_exact;        // The last element within them is touched.
    bool has_first;       // So is the one at the pointer.
    bool may_start_early; // Before the pointer.
} ArrayBounds;

ArrayBounds bounds_of_array(const Forecast *forecast, const BitSet *objects, int64_t element_size);
// A *hull* is tighter and is found more often, as it may rest on *conditions*: offsets that must
// not be negative, such as strides. It holds the bytes between its bounds and the array's pointer.
// `actions` is MEMORY_UPDATE for all accesses, or else MEMORY_WRITE.
ArrayBounds hull_of_array(const Forecast *forecast, int object, MemoryAction actions);
// Whether the object is all that a table of pointers leads to. Its hull's bounds are then from each
// row's pointer, and their base is the table's.
bool stands_for_rows(const PointsTo *points_to, int object);
bool counts_wherever(const ByteBound *wider, const ByteBound *other); // Of two bounds of hulls.
// Where the call may use the array's pointer, and a hull may read it. The base is null if nowhere,
// or if the object may stand for several arrays.
ByteBound start_of_array(const Forecast *forecast, int object);
// Whether the value is foreseen, and the same in all iterations of the loops on the path.
bool is_invariant_on(const Forecast *forecast, const OpPath *path, const Value *value);
// The longest prefix of the path that a test at entry can follow.
const OpPath *guards_of(const Forecast *forecast, const OpPath *path);
// How many elements may be touched from the pointer on, or else before it. Gives a size_t.
Value *foresee_elements(const Forecast *forecast, Builder *b, const ArrayBounds *bounds,
                        bool is_end, int64_t element_size);

// The longest path that every access to the objects lies on, and whose conditions never change.
const OpPath *path_to_all_accesses(const Forecast *forecast, const BitSet *objects);

// ---- lengths.c ----

// Call it before the wrapper's draft is begun. It does nothing unless a loop has a checkpoint.
void note_footprint_lengths(Wrapper *wrapper);

// ---- rivals.c: pointers and counts that are stored under one name and loaded under another ----

// Whether a test at entry can show that no write under another name changes the bounds.
bool can_test_counts(const Forecast *forecast, const ArrayBounds *bounds);
// That test. `array` is what an option would call the array.
void require_steady_counts(const Forecast *forecast, Builder *b, const ArrayBounds *bounds,
                           const char *array);
// Fails where a load would get a pointer that the analyses do not expect of it.
void require_pointers_apart(const Forecast *forecast);

// ---- own_shadows.c and overlaps.c ----

// These add to the wrapper's draft, once its shadows are made.

// Fails where a pointer that derivatives are written through is its own shadow.
void require_own_shadows(const Forecast *forecast);
// Fails where a value passes between two names for one array, and its derivative cannot follow.
void require_no_overlap(const Forecast *forecast);

#endif
