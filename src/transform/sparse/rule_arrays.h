// rule_arrays.h: the arrays through which a call with a rule takes and gives derivatives.
#ifndef ADC_TRANSFORM_SPARSE_RULE_ARRAYS_H
#define ADC_TRANSFORM_SPARSE_RULE_ARRAYS_H

#include "transform/derive/sweeps/runs.h"
#include "transform/sparse/structure.h"

// Whether the operand is such an array, or says how long one is.
bool locates_rule_arrays(const Structure *structure, const Op *call, int position);
bool has_unsized_arrays(const Structure *structure, const Op *call);
// By position among the call's operands. One whose size is not known has no start.
ArrayRuns *rule_arrays(Logic *logic, Builder *b, const Op *call, ValueList arguments);

#endif
