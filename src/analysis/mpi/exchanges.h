// exchanges.h: the MPI calls that pass derivatives between ranks.
#ifndef ADC_ANALYSIS_MPI_EXCHANGES_H
#define ADC_ANALYSIS_MPI_EXCHANGES_H

#include "analysis/activity/graph.h"

typedef struct {
    // By index: those calls, and the ops and the functions that may make one. Another rank counts
    // on each, so its derivative runs exactly once and in its turn, whatever this rank needs.
    BitSet ops;
    bool needs_mailbox; // Some are from one rank to another, or a communicator has to last.
    bool has_requests;  // Some are receives that do not block.
} Exchanges;

Exchanges find_exchanges(const Channels *channels, const ActivityGraph *graph,
                         const PointsTo *points_to, Direction direction);

static inline bool exchanges_derivatives(const Exchanges *exchanges, const Op *op) {
    return bitset_has(&exchanges->ops, op->index);
}

#endif
