// compile.h: carries out a request.
#ifndef ADC_DRIVER_COMPILE_H
#define ADC_DRIVER_COMPILE_H

#include "check/check.h"

typedef struct {
    const char *source;
    const char *header; // Null if none was asked for.
    FileList files;     // Of a check, in place of those.
    AdcStrings link_flags, own_link_flags;
    StringList files_read;
} Output;

// Fails if the request is wrong whatever its files hold.
void check_request(Context *context, const AdcRequest *request);

Output compile_request(Context *context, const AdcRequest *request);

#endif
