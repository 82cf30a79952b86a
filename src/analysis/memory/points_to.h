// points_to.h: the objects that each pointer of a program may point into.
//
// An object stands for all the memory from one source: every block of one `malloc`, say. Sets of
// objects are BitSets of their numbers.
#ifndef ADC_ANALYSIS_MEMORY_POINTS_TO_H
#define ADC_ANALYSIS_MEMORY_POINTS_TO_H

#include "analysis/program.h"
#include "support/bitset.h"

typedef enum {
    OBJECT_FOREIGN, // Belongs to code that adc cannot see. There is one, FOREIGN_OBJECT.
    OBJECT_STACK,
    OBJECT_HEAP,
    OBJECT_FUNCTION,
    OBJECT_GLOBAL,
    OBJECT_ARGUMENT, // What an argument of the entry points to.
    OBJECT_BEYOND,   // What one path from an argument or a global led to when the entry was called.
} ObjectKind;

enum { FOREIGN_OBJECT = 0 };

typedef struct {
    ObjectKind kind;
    const Op *allocation;  // Of a stack or heap object.
    const Value *argument; // Of an argument's object, and of what lies beyond it.
    Global *global;        // Of a global, and of what lies beyond it.
    Function *function;
    BitSet contents; // The objects that its pointers may point into.

    // The argument or global that it is or lies beyond, if that may hold pointers; otherwise 0.
    int root;
    const Type
        *type; // Of those: what the first pointer to it says lies there, or its declared type.
    // An object beyond is what the pointer at `offset` in the `holder` led to, in any of the
    // holder's elements. `member` is that pointer or an array of such, or null if none is named.
    int holder;
    int64_t offset;
    const Field *member;
    bool is_summary; // It stands for other paths too, as for all the nodes of a list.
} Object;

// The offset of the object that stands for all that a root's pointers at unknown offsets led to.
enum { ANYWHERE = -1 };

bool is_restrict_member(const Field *member); // It may be null.
// Whether the argument points to a struct that is passed or returned by value.
bool is_passed_by_value(const Function *entry, const Value *argument);

typedef struct PointsTo PointsTo;

// An indirect call is opaque unless `ignore_indirect_calls`, when it does nothing.
const PointsTo *analyze_points_to(const Program *program, bool ignore_indirect_calls);

bool tells_members_apart(const PointsTo *points_to); // It does unless its budget ran out.
int object_count(const PointsTo *points_to);
const Object *object_at(const PointsTo *points_to, int object);
const BitSet *all_objects(const PointsTo *points_to);
const BitSet *constant_objects(const PointsTo *points_to); // The globals that never change.

// Its name in quotes, or else where it comes from, for a message.
const char *describe_object(const PointsTo *points_to, int object);

// Empty for a value that is no pointer.
const BitSet *pointees(const PointsTo *points_to, const Value *value);
static inline bool may_point_into(const PointsTo *points_to, const Value *pointer,
                                  const BitSet *objects) {
    return bitset_intersects(pointees(points_to, pointer), objects);
}
static inline bool may_point_alike(const PointsTo *points_to, const Value *x, const Value *y) {
    return may_point_into(points_to, x, pointees(points_to, y));
}
// Whether the pointer surely points to the first byte of its object.
bool points_to_start(const PointsTo *points_to, const Value *pointer);

// As the user would write it, such as `w->in` or `rows[]`; or null if it has no such name.
const char *object_path(const PointsTo *points_to, int object);

// Such a pointer may point to any object whose address the program turns into an integer.
bool makes_pointer_from_integer(const Op *op);

// Adds to `objects` all that they reach through pointers.
void close_over_contents(const PointsTo *points_to, BitSet *objects);
BitSet reachable_objects(const PointsTo *points_to, const Value *value);
// What an opaque call can get at other than through its arguments.
BitSet ambient_objects(const PointsTo *points_to, const Op *call);

#endif
