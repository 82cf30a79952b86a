// route.h: a *route* is the one spelling that all the paths to the same member share.
#ifndef ADC_SUPPORT_ROUTE_H
#define ADC_SUPPORT_ROUTE_H

#include "support/context.h"

// `p->k`, `p.k` and `p[].k` are all `p.k`.
const char *canonical_route(Context *context, const char *text, size_t length);
// The variable that a route, or a path, starts from.
const char *route_start(Context *context, const char *route);

#endif
