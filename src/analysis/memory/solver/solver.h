// solver.h: what the parts of the points-to analysis share.
//
// It is Andersen's analysis, blind to the order of ops. Its sets hold *referents*: an object with
// offsets into it. `constraints.c` reads the program, `cells.c` says what loads see of stores,
// `outside.c` supplies the memory that is older than the entry's call, and `subsets.c` solves.
#ifndef ADC_ANALYSIS_MEMORY_SOLVER_SOLVER_H
#define ADC_ANALYSIS_MEMORY_SOLVER_SOLVER_H

#include "analysis/memory/points_to.h"
#include "analysis/memory/solver/offsets.h"
#include "analysis/memory/solver/subsets.h"
#include "support/memo.h"
#include "support/pointer_map.h"

// What the analysis tells apart. If its budget runs out, it starts again at the next grain.
typedef enum {
    GRAIN_MEMBERS,
    GRAIN_OBJECTS, // Each object is one cell.
    GRAIN_MEMORY,  // All memory is one cell, which takes about linear time.
} Grain;

// Each referent of the set, moved by the offsets. So most pointers need no set of their own.
typedef struct {
    SetId set;
    Offsets moved;
} Targets;

typedef struct MemberShape MemberShape;

// Where and how a pointer is loaded or stored.
typedef struct {
    Offsets offsets;
    const Field *member;      // Null unless the access names a member of a struct.
    const Type *pointee;      // Null if a pointer of any type may be there.
    const MemberShape *shape; // What lies around it, or null.
    bool is_recast;           // A cast shows the member to stand for others, whatever their types.
} CellAccess;

// A load or a store through any pointer of the set.
typedef struct {
    SetId set;
    CellAccess access;
} SetAccess;

static inline CellAccess any_access(void) { return (CellAccess){.offsets = any_offset()}; }

// The pointers that are stored in one way.
typedef struct {
    CellAccess access;
    SetId contents;
} PointerCell;

typedef ARRAY(PointerCell) PointerCellList;

typedef struct BlockCopy BlockCopy;
typedef struct Overlay Overlay;

// A load into a set, or else a copy of a block, which sees the cells that it overlaps.
typedef struct {
    CellAccess access;
    SetId result;
    BlockCopy *copy;
    Overlay *overlay; // If this is set, the reader only passes each cell on to it.
} CellReader;

// Memory as loads and stores see it.
typedef struct {
    PointerCellList cells, views; // A view has what the loads of one kind see.
    ARRAY(CellReader) readers;
} CellTable;

typedef struct {
    Object object;
    int64_t size;              // Of each of its blocks, or UNKNOWN_SIZE.
    int start, referent_count; // The first is its referent at offset 0.
    CellTable table;
    bool is_collapsed; // Unseen code may move its pointers about, so one cell takes them all.
    // Of a root: how many objects lie beyond it, and what is stored in any of them or in it.
    int beyond_count;
    CellTable stored_beyond;
} SolverObject;

typedef struct {
    int object;
    Offsets offsets;
} Referent;

typedef struct {
    Context *context;
    const Program *program;
    Grain grain;
    int64_t pointer_size;
    SubsetGraph *graph;
    Memo *memo;
    ARRAY(SolverObject *) objects;
    ARRAY(Referent) referents;
    SetId nothing;                   // It is 0, so that zeroed Targets are empty.
    SetId foreign;                   // Just FOREIGN_OBJECT.
    SetId exposed;                   // What the pointers that are turned into integers point to.
    SetId all_memory;                // The one cell of GRAIN_MEMORY.
    Targets **values;                // By index; null for a value that is no pointer.
    PointerMap *addresses;           // From the address of a global or a function to its Targets.
    SetId globals, external_globals; // Those that can change.
    ValueList named;                 // Those addresses.
    ARRAY(SetAccess) member_accesses;
    PointerSet *recast; // The members that stand for others; see members.c.
    ARRAY(struct UnionWatcher *) link_loads;
    IntList kept_records; // The sets of records from which a kept pointer is loaded.
} PointerSolver;

static inline SolverObject *solver_object(const PointerSolver *solver, int object) {
    return solver->objects.items[object];
}

// ---- constraints.c ----

bool may_point_to_objects(const Value *value); // A library's handle does not.
// Returns null if the budget runs out, which at GRAIN_MEMORY it does not.
const PointerSolver *solve_points_to(Context *context, const Program *program,
                                     bool ignore_indirect_calls, Grain grain, int budget_divisor);

// ---- kept_pointers.c ----

void find_kept_pointers(PointerSolver *solver);
// After that, the one value that a load from the address can give. Null if it is not known.
Value *kept_pointer_at(const PointerSolver *solver, const Value *address);
// Once solved: whether such a load may be from a record that code outside the program has filled.
bool has_foreign_records(const PointerSolver *solver);

// ---- opaque_calls.c ----

// Whether the callee may run code of the program's if it finds a pointer to some; and even if not.
bool may_call_back(const Op *call);
bool runs_unseen_user_code(const Op *call);
// `arguments` are by operand. Returns the set that the result, if it is a pointer, points into.
SetId constrain_opaque_call(PointerSolver *solver, const Op *call, const Targets *arguments);

// ---- referents.c ----

bool is_inert(const Object *object); // It never holds a pointer, as a function or a string literal.
int add_object(PointerSolver *solver, Object object);
// Whether all the offsets lie beyond the object, so that no valid pointer has one.
bool is_past_end(const PointerSolver *solver, int object, Offsets offsets);
int referent_at(PointerSolver *solver, int object, Offsets offsets);
Targets targets_at(PointerSolver *solver, int object,
                   Offsets offsets); // A new set with that referent.
Targets move_targets(const PointerSolver *solver, Targets targets, Offsets offsets);
void add_targets(PointerSolver *solver, Targets targets, SetId set);

// Those of the elements of an array, from its start.
Offsets element_offsets(const Type *array, const Type *element);

// ---- cells.c ----

// Programs let one struct stand in for another, and one kind of float or of integer for another.
typedef enum {
    POINTEE_ANY,
    POINTEE_RECORD,
    POINTEE_FLOAT,
    POINTEE_INTEGER,
    POINTEE_FUNCTION
} PointeeClass;

PointeeClass pointee_class(const Type *pointee);
bool types_agree(CellAccess x, CellAccess y); // Whether one may see what the other stores.

// The set that takes what is stored there. It is for initialisers, so the object may be constant.
SetId cell_of(PointerSolver *solver, int object, CellAccess access);
// For these, the access's offsets are those of the address, which `set` is the start of.
SetId load_through(PointerSolver *solver, SetId set, CellAccess access);
SetId store_through(PointerSolver *solver, SetId set, CellAccess access); // Takes what is stored.
// Makes each object of the set one cell, into which any of its pointers is known to be stored.
void collapse_objects(PointerSolver *solver, SetId set);
// `type` is what the block is an array of, or null if that is not known.
void copy_block(PointerSolver *solver, Targets to, Targets from, int64_t size, const Type *type);

// ---- members.c ----

// Adds what is known of the pointer at `offset` in the type. A null shape agrees with any.
CellAccess with_shape(PointerSolver *solver, const Type *type, int64_t offset, CellAccess access);
bool shapes_agree(const MemberShape *x, const MemberShape *y);
// Takes note of what the cast lays over what. Call it for all casts before any access is made.
// `sources` has, by index, the pointers that are handed to each value.
void note_struct_cast(PointerSolver *solver, const Op *cast, const ValueList *sources);
// Once the sets are solved, finds the members that are recast through pointers kept in memory.
// Returns whether any is new, as the program must then be solved again.
bool note_stored_casts(PointerSolver *solver);
// Whether a variable that is declared with the type may be accessed so.
bool type_admits(PointerSolver *solver, const Type *type, CellAccess access);

// ---- unions.c ----

bool is_link(const Type *type); // It points to a struct that holds pointers.
// What a link that is loaded from a union may point to, of all that the union's pointers do.
SetId links_among(PointerSolver *solver, SetId loaded);
void note_cast_to_link(PointerSolver *solver, SetId set);
void note_numbers_from_union(PointerSolver *solver, SetId loaded);
// Once the sets are solved, lets links lead to the arrays that must be room for structs. Returns
// whether there are any, as the solving must then go on.
bool release_unread_arrays(PointerSolver *solver);

// ---- outside.c ----

void make_root(PointerSolver *solver,
               int object); // Of an argument or a global, if it may hold older pointers.
bool may_hold_older_pointers(const PointerSolver *solver, int holder); // Going by its type.
// What a pointer in the holder led to when the entry was called.
int object_beyond(PointerSolver *solver, int holder, CellAccess access);
int rest_beyond(PointerSolver *solver, int holder); // The same, if it is not known which pointer.

// What is stored in that member of any struct from outside.
typedef struct {
    SetId stored, stored_far; // The second leaves out the stores to a root's own cells.
    SetId near_view; // Those of `stored` that are variables, and the blocks of `stored_far`.
    SetId far_view;  // The variables and the blocks of `stored`.
} MemberStores;

MemberStores stores_to_member(PointerSolver *solver, const Field *member);

#endif
