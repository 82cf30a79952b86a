// rewrite.h: has the user's text call adc's functions in place of Enzyme's entries.
#ifndef ADC_FRONTEND_ENZYME_REWRITE_H
#define ADC_FRONTEND_ENZYME_REWRITE_H

#include "frontend/embed/embed.h"
#include "frontend/enzyme/protocol.h"

// Gives the function of each site a name that the program does not have, and moves the structs
// that it takes or gives out of the caller.
void prepare_text_for_sites(Embedding *embedding, EnzymeSiteList sites);

// Edits the text that `join_sources` gave. There is a prototype for each site.
// Gives the functions that the text then calls: not so that of a header which is read only once.
FunctionList rewrite_sites(Embedding *embedding, EnzymeSiteList sites, StringList prototypes);

#endif
