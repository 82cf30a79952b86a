// interface.h: what the two files share that give roles to parameters and to their members.
#ifndef ADC_DRIVER_INTERFACE_H
#define ADC_DRIVER_INTERFACE_H

#include "driver/driver.h"

typedef struct {
    Module *module;
    const AdcRequest *request;
    Function *function;
    StringList scratch;
    bool are_inputs_named;
    const Derivative *derivative;
} Asking;

// ---- interface.c ----

bool can_write_floats(Context *context, const Type *type, bool is_within_record);
// Whether the shadow of a library's vector, such as an N_Vector, is another such vector.
bool takes_shadow_vectors(const Derivative *derivative);
bool is_untyped(const Type *type); // It may lead to floats that its type does not show.
bool is_one_struct_in_matrix(const Asking *asking, const Primal *primal);
// Fails unless a value or an array of the type can have the directions that are asked for.
void check_width(const Asking *asking, const Type *type, const char *name);

// ---- members/named.c ----

// Returns false unless the options name the parameter through paths. Fails if one is wrong.
bool take_paths(const Asking *asking, Primal *parameter);
void name_members(Context *context, Derivative *derivative); // For their shadows.
// Gives trees to the parameters that no path names, if there are any members to be had.
void add_member_trees(Module *module, Derivative *derivative);

#endif
