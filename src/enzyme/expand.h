// expand.h: defines the functions that take the place of Enzyme's entries.
#ifndef ADC_ENZYME_EXPAND_H
#define ADC_ENZYME_EXPAND_H

#include "adc/adc.h"
#include "frontend/embed/embed.h"
#include "frontend/enzyme/protocol.h"
#include "transform/logic.h"

// The functions that the sites are about.
FunctionList site_targets(Context *context, const EnzymeUses *uses);

// Turns the calls that sample and observe into the sites that `find_models` looks for.
void define_choices(Module *module, const EnzymeUses *uses);

// Gives the function of each site its name and its body, and lists them.
FunctionList expand_sites(Logic *logic, const AdcRequest *request, const EnzymeUses *uses,
                          Embedding *embedding);

// Has the text that `join_sources` gave declare and call them, and lists those that it calls.
FunctionList redirect_sites(Embedding *embedding, const EmbeddedSource *source,
                            const EnzymeUses *uses);

#endif
