// logger.h: the state that is shared while a copy of the entry is given its tangents and its log.
//
// The copy's own ops and values keep the indices of the entry's, which is how they find their
// facts.
#ifndef ADC_TRANSFORM_BLOCKS_LOGGER_H
#define ADC_TRANSFORM_BLOCKS_LOGGER_H

#include "analysis/loops/polynomial.h"
#include "transform/blocks/flows.h"

// The part of a row's or a column's number that is only known at run time. Accesses whose addresses
// differ by a constant share one.
typedef struct {
    const BlockSide *side;
    const Value *base;    // Null if the subscript counts from the side's start.
    Polynomial subscript; // In floats, with no constant term.
    Value *value;         // Set if it has had to be computed in an arm of a branch.
} BlockKey;

// A row, a column or a cell.
typedef struct {
    BlockKey *key;
    int64_t offset;
} BlockLine;

// What a value may have a slope by: an input, or one read of a cell.
typedef struct {
    BlockLine line;
    int read; // That read's name, or NO_READ.
} BlockColumn;

enum { NO_READ = -1 };

typedef struct {
    int column; // Among the logger's.
    Value *tangent;
} ColumnSlope;

typedef ARRAY(ColumnSlope) SlopeList; // By ascending column. The other slopes are zero.

typedef struct {
    Module *module;
    Context *context;
    const BlockFlows *flows;
    Value **copies;    // Of the entry's values, by index.
    SlopeList *slopes; // Of each closed value, by index.
    Value *log;
    ValueList firsts;       // The first row or column of each side.
    ARRAY(BlockKey *) keys; // Those that may be used here.
    ARRAY(BlockColumn) columns;
    int tangent_count, name_count;
} Logger;

static inline const Op *source_op(const Logger *logger, const Op *op) {
    return logger->flows->activity->program->ops.items[op->index];
}

static inline const Value *source_value(const Logger *logger, const Value *value) {
    return ir_is_constant(value) ? value
                                 : logger->flows->activity->program->values.items[value->index];
}

// ---- keys.c ----

// Of a pointer into the side; or for a null pointer, of the side's start.
BlockLine line_at(Logger *logger, const BlockSide *side, const Value *pointer);
Value *key_value(const Logger *logger, Builder *b, const BlockKey *key); // A size_t.
// A key of its own with that value, which no other access shares.
BlockKey *private_key(Logger *logger, const BlockSide *side, Value *value);
// Lets the keys from that position on be used after the branch, once one of its arms is done.
void export_keys(Logger *logger, Op *branch, int arm, int first);
bool is_above_diagonal(BlockLine row, BlockLine column); // False if that is not known.

// ---- slopes.c ----

void seed_value(Logger *logger, const Value *value, BlockColumn column);
void propagate_slopes(Logger *logger, Op *op); // Through arithmetic or a branch.
// The contribution's slopes as its write gets them, in the type of the log's terms.
SlopeList scaled_slopes(Logger *logger, Builder *b, const Contribution *contribution,
                        const Op *user);
Value *export_from_arm(Module *module, Op *branch, int arm, Value *value, Value *otherwise);

#endif
