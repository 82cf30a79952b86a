// annotate_header.h: the text of include/adc/annotate.h, which the build turns into an array.
#ifndef ADC_FRONTEND_ANNOTATE_HEADER_H
#define ADC_FRONTEND_ANNOTATE_HEADER_H

extern const char annotate_header[];

#endif
