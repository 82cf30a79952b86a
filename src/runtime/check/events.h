// events.h: what the rounding of a line may do that no adjoint can weigh. adc includes it too.
#ifndef ADC_CHECK_EVENTS_H
#define ADC_CHECK_EVENTS_H

enum {
    EVENT_OVERFLOW = 1,  // A finite value was beyond the format's largest.
    EVENT_UNDERFLOW = 2, // A value became zero.
};

#endif
