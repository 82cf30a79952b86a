// min_cut.h: the cheapest set of edges that separates a source from a sink.
#ifndef ADC_SUPPORT_MIN_CUT_H
#define ADC_SUPPORT_MIN_CUT_H

#include "support/array.h"
#include "support/bitset.h"

enum { NETWORK_SOURCE, NETWORK_SINK };

#define UNCUTTABLE (INT64_MAX / 4)

typedef struct Network Network;

Network *network_new(Context *context); // It has the source and the sink.
int network_add_node(Network *network);
void network_add_edge(Network *network, int from, int to, int64_t capacity);

// The nodes on the source's side of a minimum cut: as few as can be.
BitSet network_source_side(Network *network);

#endif
