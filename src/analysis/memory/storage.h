// storage.h: objects whose type gives them size and alignment, and does not say what they hold.
#ifndef ADC_ANALYSIS_MEMORY_STORAGE_H
#define ADC_ANALYSIS_MEMORY_STORAGE_H

#include "analysis/memory/views.h"

// The objects that copies pass through and that nothing else touches, as in a generic swap.
BitSet find_buffers(const Program *program, const PointsTo *points_to);

// The objects that values of different alignments are packed into with no padding between them, and
// those that their bytes are copied to.
BitSet find_streams(const Program *program, const Views *views);

// Whether the copy brings a float or a pointer to where its destination's type has none like it.
bool misplaces_cells(const Views *views, const Op *copy);

#endif
