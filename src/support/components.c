// components.c: Tarjan's algorithm.
#include "support/components.h"

#include <limits.h>

enum { UNSEEN = 0, FINISHED = INT_MAX };

typedef struct {
    Context *context;
    ComponentVisitor *visitor;
    IntList stack;
    int *low_links; // By node: the least height on the stack, from 1, that it is known to lead to.
} ComponentSearch;

static void search_from(ComponentSearch *search, int node) {
    PUSH(search->context, search->stack, node);
    int height = search->low_links[node] = search->stack.count;
    IntList successors = search->visitor->successors(search->visitor, node);
    FOR_EACH (const int, next, successors) {
        if (search->low_links[*next] == UNSEEN)
            search_from(search, *next);
        if (search->low_links[*next] < search->low_links[node])
            search->low_links[node] = search->low_links[*next];
    }
    if (search->low_links[node] < height)
        return;
    IntList members = {search->stack.items + height - 1, search->stack.count - height + 1, 0};
    FOR_EACH (const int, member, members)
        search->low_links[*member] = FINISHED;
    search->visitor->visit(search->visitor, members);
    search->stack.count = height - 1;
}

void visit_components(Context *context, ComponentVisitor *visitor, int root_count, int node_count) {
    ComponentSearch search = {context, visitor, .low_links = NEW_ARRAY(context, int, node_count)};
    for (int node = 0; node < root_count; node++)
        if (search.low_links[node] == UNSEEN)
            search_from(&search, node);
}
