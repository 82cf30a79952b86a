#ifndef STATE_H
#define STATE_H

#define SQUARE(v) ((v) * (v))

typedef struct {
    double position, speed;
} State;

double energy(const State *state);
int spring_calls(void), damper_calls(void);

#endif
