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
    OBJECT_BEYOND,   // All that an argument's object or a global reached when the entry was called.
} ObjectKind;

enum { FOREIGN_OBJECT = 0 };

typedef struct {
    ObjectKind kind;
    const Op *allocation;  // Of a stack or heap object.
    const Value *argument; // Of an argument's object, and of what lies beyond it.
    Global *global;        // Of a global, and of what lies beyond it.
    Function *function;
    BitSet contents; // The objects that its pointers may point into.
} Object;

typedef struct PointsTo PointsTo;

// An indirect call is opaque unless `ignore_indirect_calls`, when it does nothing.
const PointsTo *analyze_points_to(const Program *program, bool ignore_indirect_calls);

int object_count(const PointsTo *points_to);
const Object *object_at(const PointsTo *points_to, int object);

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

// Such a pointer may point to any object whose address the program turns into an integer.
bool makes_pointer_from_integer(const Op *op);

// Adds to `objects` all that they reach through pointers.
void close_over_contents(const PointsTo *points_to, BitSet *objects);
BitSet reachable_objects(const PointsTo *points_to, const Value *value);
// What an opaque call can get at other than through its arguments.
BitSet ambient_objects(const PointsTo *points_to, const Op *call);

#endif
