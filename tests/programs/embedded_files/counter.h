#ifndef COUNTER_H
#define COUNTER_H

static int calls; // Each file has its own.
static void count(void) { calls += STEP; }

#endif
