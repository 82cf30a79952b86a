// teams.h: puts together again the vectors that the source was written in.
//
// The frontend gives each lane of an intrinsic or a GNU vector its own scalar ops, and notes the
// lane in their location. Derivatives inherit locations. So the ops of one region that have one
// place in the source, one opcode and a lane each, form a *team*, and one vector op can stand for
// them:
//
//     d_x[i + 1] += d_p_1 * y_1
//     d_x[i + 0] += d_p_0 * y_0        =>        d_x[i ..] += d_p * y
//
// The vector op takes the place of the team's last member. It packs the members' operands, and its
// lanes replace their results. Folding then cancels the packs, or leaves them as shuffles. Any
// choice of teams is thus correct, and the primal keeps every bit.
#ifndef ADC_SCHEDULE_VECTORS_TEAMS_H
#define ADC_SCHEDULE_VECTORS_TEAMS_H

#include "analysis/memory/alias.h"
#include "ir/clone.h"

enum { LARGEST_TEAM = 16 };

typedef struct {
    Op *members[LARGEST_TEAM]; // By lane.
    int count;
    Op *last; // In program order.
    bool is_disbanded;
} LaneTeam;

// What is known of one function, whose ops are numbered.
typedef struct {
    Module *module;
    Context *context;
    Aliases aliases;
    LaneTeam **teams;     // By op.
    const Op **sum_roots; // By op: the last addition of the sum across lanes that it is part of.
    int op_count;
} Teams;

// ---- flatten.c ----

bool flatten_lane_branches(Module *module, Region *region); // Returns whether it changed anything.

// ---- teams.c ----

Teams find_teams(Module *module, Context *scratch, Function *function);
LaneTeam *team_of(const Teams *teams, const Op *op); // Null if it stays a scalar op.

// ---- sums.c ----

void find_sums_across_lanes(Teams *teams, const Region *body);
// Adds whole vectors first, and their lanes last. The terms have been replaced by lanes.
void rebuild_sum(const Teams *teams, Op *root);

#endif
