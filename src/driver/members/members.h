// members.h: derivatives by members, for which the caller builds no shadow struct.
//
//   loss_grad(Rod *r, double *d_kappa, double *d_source)
//       Rod d_r = {.source = d_source, .work = zeroed memory};
//       ...the derivative, with d_r as the shadow of r...
//       *d_kappa += d_r.kappa;
//
// `paths.c` and `named.c` read the options into trees of members, and analysis/activity/members.h
// gives their objects roles. `plan.c` then decides where each shadow comes from, and the rest build
// the code.
#ifndef ADC_DRIVER_MEMBERS_MEMBERS_H
#define ADC_DRIVER_MEMBERS_MEMBERS_H

#include "driver/slips/slips.h"

// ---- plan.c ----

typedef struct {
    const Member *member;
    Function *length;   // Its size, or null.
    ArrayBounds bounds; // Of a pointer with no size.
    ByteSpan span;      // What is surely touched of such a pointer.
    // A pointer that `may_be_new` keeps the caller's value unless one of these is taken. The
    // entry's own path, which is null, is always taken.
    ARRAY(const OpPath *) renewals;
    const OpPath *guard; // An unnamed struct may be invalid unless this is taken.
    bool is_hidden;      // The wrapper allocates a shadow for what it points to.
    bool is_counted;     // The wrapper can tell how many elements it has.
    bool is_reached;     // The wrapper can tell where it is.
    bool is_never_null;
    bool is_read, is_written;
    bool gets_derivatives; // Values that depend on the inputs are stored there.
    bool gets_shadows;     // So are pointers that have shadows.
    bool has_pointers_read;
    bool may_be_new;   // The function may allocate it, so it may hold anything beforehand.
    bool may_be_moved; // The function may assign to it, and leaves its struct there.
} MemberPlan;

struct ShadowPlan {
    const Forecast *forecast;
    ARRAY(MemberPlan) members; // By index. It is empty if there is nothing to build.
};

// Fails, and names the options to add, if a shadow is needed whose size is not known.
ShadowPlan plan_shadows(Wrapper *wrapper);
// Whether nobody would free the shadow of a new block, as the function leaves it in a hidden
// struct, or frees it where it might free a work array.
bool leaves_new_blocks(const Activity *activity);

// ---- study.c ----

bool is_one_struct(const MemberPlan *plan);  // Of a pointer.
bool has_sure_count(const MemberPlan *plan); // It has all the elements that are counted.

// ---- unfollowed.c ----

// Refuses, or warns of, the pointers that may lead to named members and that no wrapper can reach.
void check_unfollowed_pointers(const ShadowPlan *plan);
// `pointers` names, for the warning, some that are taken not to lead into the array.
void warn_of_missed_array(const ShadowPlan *plan, const char *pointers, const Member *array);
// Fails if the members hold pointers, and the analysis has had to merge all that those lead to.
void require_members_apart(const Forecast *forecast, MemberList members);
// `why` is followed by the path of the link.
_Noreturn void fail_for_list(const Forecast *forecast, const char *why, const Member *link);

// ---- instances.c: code that visits a member, in each element that has one ----

// The first element of a member that lies in no array, or of the parameter that leads to it. It
// tests no pointer for null.
Value *start_of_member(Builder *b, const Member *member, Value *argument);

// What the wrapper has for one member. The sizes are in elements.
typedef struct {
    const Primal *primal; // Null unless the caller gives its shadow.
    Value *given;
    Value *argument, *shadow; // Of a parameter.
    Value *is_followed;       // Null, or whether the plan's guard is taken.
    Value *is_kept;           // Null, or whether none of the plan's renewals is.
    Value *count;             // In each instance.
    Value *start, *end;       // Of the bytes that it is known to have.
    Value *first, *total;     // Of its hidden shadows, which lie one after another.
    Value *front;             // How much more there is before those.
    Value *stride;            // From one of those to the next.
    Value *before;            // Holds each pointer as the caller left it.
} MemberValues;

struct MemberShadows {
    Wrapper *wrapper;
    const ShadowPlan *plan;
    Forecast forecast;    // The plan's, for this wrapper's arguments.
    MemberValues *values; // By index.
};

typedef struct {
    Builder b;     // Within the loops and the tests for null that lead to it.
    Value *primal; // Null where only the shadows are visited.
    Value *shadow; // Null if it has none.
    Value *number; // Among all the instances.
} Instance;

// These follow the caller's pointers. The first gives the member's address, and the second that of
// its first element, which for a pointer is its value.
Instance each_address(const MemberShadows *shadows, Builder *b, const Member *member);
Instance each_start(const MemberShadows *shadows, Builder *b, const Member *member);
Instance each_element(const MemberShadows *shadows, Instance start, const Member *member);
// Where the function may follow the member, whose value is `pointer`.
Builder where_followed(const MemberShadows *shadows, Builder *b, const Member *member,
                       Value *pointer);
// The address of a member that is no pointer, in the hidden shadows alone.
Instance each_hidden(const MemberShadows *shadows, Builder *b, const Member *member);

Value *instance_count(const MemberShadows *shadows, Builder *b, const Member *member);

// ---- shadows.c: the steps of a wrapper. Each does nothing if it has no members. ----

// Gives its shadow to each slot that is named through paths, once the others have theirs.
void build_member_shadows(Wrapper *wrapper, Value *tape);
void seed_members(Wrapper *wrapper);
void deliver_members(Wrapper *wrapper);

bool is_view_of(const MemberShadows *shadows, const Member *view, const MemberPlan *array);
Value *distance_between_pointers(Builder *b, Value *from, Value *to); // In bytes, as a size_t.

typedef ARRAY(Value **) ValueSlotList;

ValueSlotList members_for_second_pass(const Wrapper *wrapper); // The values that it needs.

// ---- overlaps.c ----

// Fails where two members share memory and no shadow, or a named one is its own shadow.
void test_members_for_slips(const MemberShadows *shadows, Value *tape);
// Where the known bytes of the two, from those pointers, have one in common.
Builder where_bytes_meet(Builder *b, Value *x, const MemberValues *of_x, Value *y,
                         const MemberValues *of_y);
// After the call. Fails if an output is no longer the array that its shadow was given for.
void require_outputs_in_place(const Wrapper *wrapper);

// ---- globals.c ----

// Fails where the function reads the named member through a global that has no shadow.
void require_globals_apart(const MemberShadows *shadows, const Member *named);

#endif
