// public_headers.h: the text of the headers that users' code includes from include/adc/, which the
// build turns into arrays.
#ifndef ADC_FRONTEND_PUBLIC_HEADERS_H
#define ADC_FRONTEND_PUBLIC_HEADERS_H

typedef struct {
    const char *name, *text; // The name is as in an #include.
} PublicHeader;

extern const PublicHeader public_headers[]; // The last has no name.

#endif
