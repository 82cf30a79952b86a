// identity.h: finds the static objects and functions that a program knows by their addresses.
//
// Output carries its own copy of a static function or of static data that never changes. The copy
// has another address, which shows if the program compares one that came from the original's file.
#ifndef ADC_DRIVER_IDENTITY_H
#define ADC_DRIVER_IDENTITY_H

#include "frontend/embed/embed.h"

typedef struct {
    Value *address;
    Location comparison;
    const Function *comparer;
} Identity;

typedef ARRAY(Identity) IdentityList;

// One for each function that may compare each such address. The module is as the frontend gave it.
IdentityList find_identities(Module *module);

// Fails if output for `entry` would use a copy's address for one of them. With `embedding`, which
// may be null, it has the original's.
void check_identities(Module *module, IdentityList identities, Function *entry,
                      Embedding *embedding);

#endif
