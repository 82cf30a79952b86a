// route.c: spells the ways into a variable.
#include "support/route.h"

#include "support/text.h"

#include <string.h>

const char *canonical_route(Context *context, const char *text, size_t length) {
    Text route = {.context = context};
    for (const char *at = text; at < text + length; at++) {
        if (strncmp(at, "->", 2) == 0) {
            text_append(&route, ".");
            at++;
        } else if (*at == '[' && strspn(at + strspn(at, "[]"), ".-") > 0) {
            at += strspn(at, "[]") - 1;
        } else if (*at != ' ') {
            text_append_bytes(&route, at, 1);
        }
    }
    return text_string(&route);
}

const char *route_start(Context *context, const char *route) {
    return text_before(context, route, "-.[ ");
}
