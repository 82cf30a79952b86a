// survey.h: what can be told of a model's choices before it runs.
#ifndef ADC_DRIVER_TRACE_SURVEY_H
#define ADC_DRIVER_TRACE_SURVEY_H

#include "adc/adc.h"
#include "transform/trace/sites.h"

typedef ARRAY(TraceSite) SiteList;

// The sites that the model may reach. Fails on one that no run could trace.
SiteList survey_model(Module *module, Function *model);

// Those of --wrt that are addresses of choices. Fails on a name that means nothing, or that no
// gradient can be had of.
StringList chosen_addresses(Module *module, Function *model, SiteList sites, AdcStrings inputs);

// Fails unless each choice is made of floating values alone.
void require_continuous(Context *context, SiteList sites);

#endif
