// subsets.h: finds the least sets of integers that satisfy constraints of two kinds.
//
// An *edge* says that one set includes another. A *watcher* is told of each member of a set once,
// and may add sets, members, edges and watchers in turn.
#ifndef ADC_ANALYSIS_MEMORY_SOLVER_SUBSETS_H
#define ADC_ANALYSIS_MEMORY_SOLVER_SUBSETS_H

#include "support/bitset.h"

typedef struct SubsetGraph SubsetGraph;
typedef int SetId;

typedef struct Watcher Watcher;
struct Watcher {
    void (*notice)(Watcher *watcher, int member);
    BitSet noticed;
};

SubsetGraph *subset_graph_new(Context *context, int64_t budget); // The budget is in steps.
SetId new_set(SubsetGraph *graph);
void add_member(SubsetGraph *graph, SetId set, int member);
void add_subset(SubsetGraph *graph, SetId part, SetId whole);
void watch_set(SubsetGraph *graph, SetId set, Watcher *watcher);
void spend_steps(SubsetGraph *graph, int steps); // For a watcher's own work.

bool solve_subsets(SubsetGraph *graph); // Returns false if the budget runs out.

int set_count(const SubsetGraph *graph);
// Sets on a cycle of edges are equal, and may have one representative.
SetId representative(const SubsetGraph *graph, SetId set);
const BitSet *members_of(const SubsetGraph *graph, SetId set);

#endif
