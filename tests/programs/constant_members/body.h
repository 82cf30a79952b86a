#include <adc/annotate.h>

struct body {
    double position, mass;
    double *table;
    ADC_CONST double charge[2];
};

typedef struct body Body;
double weight(Body body);
double energy(Body *body);
