// paths.h: reads paths such as `p->a.b` and `p[].a` against a parameter's type.
#ifndef ADC_DRIVER_MEMBERS_PATHS_H
#define ADC_DRIVER_MEMBERS_PATHS_H

#include "transform/derive/signature.h"

bool is_path(const char *text); // It is more than a name.

// Notes an --as. The first parameter of `witness` points to the type, if its file can see that.
void set_pointer_type(Module *module, const Function *function, const char *path, const char *name,
                      Function *witness);

// The tree for a parameter, with the paths of --as in it. Fails if one of those is wrong.
Member *parameter_member(Module *module, const Function *function, const Primal *parameter);
// Adds the members of a path that starts at the root, and gives the last. Fails, quoting the
// option, if the types have no such path.
Member *follow_path(Module *module, const Function *function, Member *root, const char *option,
                    const char *path);
Function *member_length(const Module *module, const Function *function, const Member *member);
// The last member's name, or the whole path as one word.
const char *name_for_shadows(Context *context, const Member *member, bool is_whole);

#endif
