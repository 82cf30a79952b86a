// What written.cl and its host share.
#ifndef WRITTEN_H
#define WRITTEN_H

typedef struct {
    float gain;
    int power;
} Settings;

#endif
