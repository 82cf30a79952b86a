// An OpenCL kernel can take neither a size_t nor a bool, even within a struct.
#ifndef WAVES_H
#define WAVES_H

#include <stdbool.h>
#include <stddef.h>

struct options {
    size_t extra;
    double gain;
    bool is_squared;
};

#endif
