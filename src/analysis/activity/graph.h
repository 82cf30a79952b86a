// graph.h: what depends on the inputs (is varied), and what the outputs depend on (is useful).
#ifndef ADC_ANALYSIS_ACTIVITY_GRAPH_H
#define ADC_ANALYSIS_ACTIVITY_GRAPH_H

#include "analysis/memory/effects.h"
#include "analysis/mpi/channels.h"

typedef enum {
    ROLE_CONSTANT,
    ROLE_SHADOWED,  // The caller passes a shadow: it is an input, and an output if it is written.
    ROLE_DISCARDED, // The same, but the caller does not look at the primal afterwards.
    ROLE_SCRATCH,   // It has a shadow of adc's own, and is neither.
} Role;

typedef enum { DIRECTION_REVERSE, DIRECTION_FORWARD } Direction;

typedef struct Member Member;
typedef struct ResolvedMembers ResolvedMembers;

// What the entry is differentiated with respect to.
typedef struct {
    const Role *roles; // By argument.
    // By argument, or null if there are none: those with roles for their members; see members.h.
    const Member *const *members;
    const ResolvedMembers *resolved;         // In an Activity's question only.
    GlobalList input_globals, input_shadows; // In step.
    const Separation *separation; // The arrays that the caller has found to be apart, or null.
    // Whether a derivative passes from an operand of a pure op to its results.
    bool (*has_partial)(const Op *op, int operand);
    Direction direction;
    bool follows_enzyme;   // Kinks and sqrt(0) have the slopes that Enzyme gives them.
    bool seeds_result;     // Of a pointer: the caller gets its shadow.
    bool runtime_activity; // A caller may pass a pointer as its own shadow.
    bool hides_result;     // The caller never sees the shadow of an aggregate result.
    bool is_differentiated_again, is_of_gradient; // The two stages of a second derivative.
    bool is_within_matrix; // So another output would change its shape. Only messages depend on it.
    bool is_fallback;      // It is for rare calls, so its code should be short rather than fast.
    bool has_no_views;     // The caller has found that no member leads into another's array.
    bool keeps_ties; // The program is wanted as it was written, with no models of its shortcuts.
} Question;

// An object's floats, integers and characters are tracked apart. Integers matter when they hold
// the bits of a float, and text when it spells one.
typedef enum { PART_FLOATS, PART_INTEGERS, PART_TEXT, PART_COUNT } ObjectPart;

typedef struct ActivityGraph ActivityGraph;

const ActivityGraph *build_activity_graph(const Program *program, const Views *views,
                                          const Channels *channels, const Question *question);

// ROLE_DISCARDED is given as ROLE_SHADOWED; `is_discarded` tells them apart.
Role role_of_object(const Question *question, const Object *object);

bool is_discarded(const Question *question, const Object *object);

bool is_varied(const ActivityGraph *graph, const Value *value);
bool is_varied_part(const ActivityGraph *graph, int object, ObjectPart part);
bool is_useful(const ActivityGraph *graph, const Value *value);
bool is_useful_part(const ActivityGraph *graph, int object, ObjectPart part);
// Whether the floats of any of the objects are.
bool has_varied_floats(const ActivityGraph *graph, const BitSet *objects);
bool has_useful_floats(const ActivityGraph *graph, const BitSet *objects);
bool has_varied_operand(const ActivityGraph *graph, const Op *op);
// Each of these means both varied and useful.
bool is_active_value(const ActivityGraph *graph, const Value *value);
bool is_active_part(const ActivityGraph *graph, int object, ObjectPart part);
bool is_active_opaque_call(const ActivityGraph *graph, const Op *call);

// Whether the program stores varied floats in the object; and whether it also loads useful ones.
bool is_given_derivatives(const ActivityGraph *graph, int object);
bool carries_derivatives(const ActivityGraph *graph, int object);

// Whether some path leads from an input to an output through the entry's own work.
bool outputs_are_varied(const ActivityGraph *graph);

// ---- The graph. A value's node is its index, and the other nodes follow those. ----

int floats_node(const ActivityGraph *graph, int object);
int call_node(const ActivityGraph *graph, const Op *opaque_call);
int node_count(const ActivityGraph *graph);
// Those that derivatives flow to from the node, or else come from.
IntList neighbours_of(const ActivityGraph *graph, int node, bool forward);

#endif
