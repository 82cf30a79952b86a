// min_cut.c: Dinic's maximum flow. Edges come in pairs: edge e ^ 1 is the way back along e.
#include "support/min_cut.h"

enum { UNREACHED = -1 };

typedef struct {
    int to;
    int64_t spare;
} NetworkEdge;

typedef struct {
    IntList edges;
    int level; // Its distance from the source along edges with capacity to spare.
    int tried; // How many of its edges are known to lead nowhere in this phase.
} NetworkNode;

struct Network {
    Context *context;
    ARRAY(NetworkNode) nodes;
    ARRAY(NetworkEdge) edges;
};

Network *network_new(Context *context) {
    Network *network = NEW(context, Network);
    network->context = context;
    network_add_node(network);
    network_add_node(network);
    return network;
}

int network_add_node(Network *network) {
    PUSH(network->context, network->nodes, (NetworkNode){0});
    return network->nodes.count - 1;
}

static void add_one_way(Network *network, int from, int to, int64_t capacity) {
    PUSH(network->context, network->nodes.items[from].edges, network->edges.count);
    PUSH(network->context, network->edges, ((NetworkEdge){to, capacity}));
}

void network_add_edge(Network *network, int from, int to, int64_t capacity) {
    add_one_way(network, from, to, capacity);
    add_one_way(network, to, from, 0);
}

static bool find_levels(Network *network, int *queue) {
    NetworkNode *nodes = network->nodes.items;
    for (int i = 0; i < network->nodes.count; i++)
        nodes[i] = (NetworkNode){nodes[i].edges, i == NETWORK_SOURCE ? 0 : UNREACHED, 0};
    int count = 0;
    queue[count++] = NETWORK_SOURCE;
    for (int next = 0; next < count; next++) {
        const NetworkNode *node = &nodes[queue[next]];
        FOR_EACH (const int, index, node->edges) {
            const NetworkEdge *edge = &network->edges.items[*index];
            if (edge->spare > 0 && nodes[edge->to].level == UNREACHED) {
                nodes[edge->to].level = node->level + 1;
                queue[count++] = edge->to;
            }
        }
    }
    return nodes[NETWORK_SINK].level != UNREACHED;
}

static int64_t augment(Network *network, int from, int64_t limit) {
    if (from == NETWORK_SINK)
        return limit;
    NetworkNode *node = &network->nodes.items[from];
    for (; node->tried < node->edges.count; node->tried++) {
        int index = node->edges.items[node->tried];
        NetworkEdge *edge = &network->edges.items[index];
        if (edge->spare == 0 || network->nodes.items[edge->to].level != node->level + 1)
            continue;
        int64_t flow = augment(network, edge->to, limit < edge->spare ? limit : edge->spare);
        edge->spare -= flow;
        network->edges.items[index ^ 1].spare += flow;
        if (flow > 0)
            return flow;
    }
    return 0;
}

BitSet network_source_side(Network *network) {
    int *queue = NEW_ARRAY(network->context, int, network->nodes.count);
    while (find_levels(network, queue))
        while (augment(network, NETWORK_SOURCE, UNCUTTABLE) > 0)
            continue;
    BitSet side = {0};
    for (int i = network->nodes.count - 1; i >= 0; i--)
        if (network->nodes.items[i].level != UNREACHED)
            bitset_add(network->context, &side, i);
    return side;
}
