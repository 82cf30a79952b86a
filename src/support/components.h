// components.h: the strongly connected components of a graph whose nodes are numbered from 0.
#ifndef ADC_SUPPORT_COMPONENTS_H
#define ADC_SUPPORT_COMPONENTS_H

#include "support/array.h"

typedef struct ComponentVisitor ComponentVisitor;
struct ComponentVisitor {
    IntList (*successors)(ComponentVisitor *visitor, int node);
    // Gets each component after all those that it leads to. The list is good only until it returns.
    void (*visit)(ComponentVisitor *visitor, IntList members);
};

// Visits the components that the first `root_count` nodes lead to.
void visit_components(Context *context, ComponentVisitor *visitor, int root_count, int node_count);

#endif
