// members.h: the members behind a parameter, and the role of each object that they lead to.
//
// A parameter that is named through paths, as in `--wrt r->source`, has no shadow struct from the
// caller. The wrapper makes a *hidden* one, and the objects behind it get roles of their own:
//
//   r->source   is named, so the caller gives its shadow
//   r->work     is not, so it has a hidden shadow if derivatives pass through it, and else none
//   r->tail     is a *view*: it may lead into a named array, which only the running program can
//   tell
#ifndef ADC_ANALYSIS_ACTIVITY_MEMBERS_H
#define ADC_ANALYSIS_ACTIVITY_MEMBERS_H

#include "analysis/activity/graph.h"
#include "support/pointer_map.h"

typedef ARRAY(Member *) MemberList;

// A parameter, a member of a struct, or every element of an array of pointers or of arrays. The
// paths of the options make a tree of these, and `resolve_members` adds the rest to a copy.
struct Member {
    Member *parent;      // Null for a parameter.
    const Field *field;  // Null for a parameter, and for elements.
    const Type *type;    // A struct that is passed by value has a pointer's, as in the IR.
    const Type *element; // What it points to or is an array of; or else its own type.
    const char *path;    // As an option spells it.
    MemberList children;
    Function *length; // Of a pointer that has a size.
    Role role;        // Constant unless an option names it.
    bool is_output;   // The caller is taken to want the derivatives of what is written there.
    bool is_each;     // Its elements are written `p[].a`.
    bool is_single;   // A path has it as `p->a`.
    bool is_retyped;  // Its element is from --as.
    bool is_by_value; // These two are of a parameter.
    bool is_whole;    // It has its one role for all that lies behind it.

    // These are set in the copy.
    const Member *original; // Null unless it lies on a path.
    int index;
    BitSet objects;      // Those that it points to, or else lies in.
    bool is_touched;     // The program reads or writes those, and not only through views.
    bool is_subscripted; // It does so beyond their first element.
    bool is_cycle;       // It leads to the objects of an earlier member, as in a list.
    bool is_view;
};

typedef struct {
    Role role;
    bool is_hidden;        // The caller never sees its shadow.
    bool is_uncertain;     // It may turn out to be its own shadow.
    bool has_null_shadows; // It is hidden, and has a union that lays a pointer over a float.
} MemberRole;

// The child for that field, or for the elements if it is null. It is added if it is new.
Member *child_member(Module *module, Member *parent, const Field *field);
Member *find_child(const Member *parent, const Field *field); // Null if either is missing.
const char *member_prefix(Context *context,
                          const Member *member); // As `p->`, for a field to follow.
const Member *holder_of(const Member *member); // The pointer that leads to where it lies, or null.
const Member *root_member(const Member *member);
bool has_elements(const Member *member); // There may be several, as far as paths can say.
bool is_repeated(const Member *member);  // It lies within such elements, at any distance.
bool is_callers_member(
    const Member *member);                 // It, or one that it lies in, has the caller's shadow.
bool leads_to_named(const Member *member); // It is named, or one behind it is.
bool may_lead_into(const Member *view, const Member *array);

// The objects within which the program steps from one value of a type to another.
typedef struct {
    PointerMap *by_type;
    BitSet untyped; // It steps by bytes from a void pointer.
} Subscripts;

Subscripts find_subscripts(const Program *program, const PointsTo *points_to);
bool is_subscripted(Subscripts subscripts, const BitSet *objects, const Type *element);

// A copy of the question in which the members are resolved. It is the same if there are none.
const Question *resolve_members(const Program *program, const Views *views,
                                const EffectTable *effects, const Question *question);
MemberList resolved_members(const Question *question); // Each comes after its parent.
const Member *resolved_member(const Question *question, const Member *original); // Or null.
// Null if the object has the role of its argument or global.
const MemberRole *member_role(const Question *question, const Object *object);
// Whether the address is that of a field which no path names and no store changes.
bool is_constant_field(const Question *question, const PointsTo *points_to, const Value *address);

static inline bool has_hidden_shadow(const Question *question, const Object *object) {
    return member_role(question, object) && member_role(question, object)->is_hidden;
}

#endif
