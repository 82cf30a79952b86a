// planner.h: what the steps that plan the members' shadows share.
#ifndef ADC_DRIVER_MEMBERS_PLANNER_H
#define ADC_DRIVER_MEMBERS_PLANNER_H

#include "driver/members/members.h"

typedef struct {
    Context *context;
    const Derivative *derivative;
    const Activity *activity;
    ShadowPlan plan;
    StringList options, unknown; // To add, and the paths that they are for.
} MemberPlanner;

static inline MemberPlan *plan_of(const MemberPlanner *planner, const Member *member) {
    return &planner->plan.members.items[member->index];
}

static inline bool is_shadowed(const MemberPlanner *planner, const Member *member) {
    return bitset_intersects(&member->objects, &planner->activity->shadowed);
}

// ---- study.c ----

bool member_carries_derivatives(const MemberPlanner *planner, const Member *member);
bool member_gets_derivatives(const MemberPlanner *planner, const Member *member);
bool is_assignment_to(const Activity *activity, const Op *op, const Member *pointer);
// The blocks that the function allocates, and may find where it looks for the pointer.
BitSet new_blocks_at(const MemberPlanner *planner, const Member *pointer);
void study_member(const MemberPlanner *planner, MemberPlan *plan);
bool holds_callers_values(const Member *member);
// Whether the program may use more of each element than its type has.
bool lacks_type(const MemberPlanner *planner, const Member *pointer);
bool can_count_elements(const MemberPlanner *planner, const MemberPlan *plan);

// ---- missing.c ----

void ask_for_size(MemberPlanner *planner, const Member *pointer, bool as_scratch);
// Whether the function reaches this named array only through other pointers that lead into it.
bool is_block_for(const MemberPlanner *planner, const Member *array);
// For a pointer of unknown length that needs a hidden shadow: asks for a size, or does without.
void settle_uncounted(MemberPlanner *planner, const Member *pointer);
// A path for --out, if no output gets derivatives; or null. The options alone cannot tell that, as
// they count each input that can be written as an output.
const char *missing_output(const MemberPlanner *planner);
_Noreturn void fail_for_options(const MemberPlanner *planner);

#endif
