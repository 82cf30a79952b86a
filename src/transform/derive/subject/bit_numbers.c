// bit_numbers.c: finds where a number is taken for the bits of a float, or those bits for a number.
//
// These tricks estimate exp2 and log2. Activity ends at a conversion between a float and an
// integer, so their derivative would be zero. That is right only if the number is in the exponent.
//
// Two *trails* are followed through arithmetic, calls and memory: that of a number which is rounded
// from a varied float, and that of such a float's bits. Each value on a trail has a *fineness*,
// which shifts change. The trail ends where none is left, as only the exponent is then concerned.
#include "analysis/calls/model.h"
#include "transform/derive/subject/workspace.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    FINEST = 64,     // Of a number: less one for each place that it is shifted to the left.
    TABLE_BITS = 12, // How much of the fraction an index into a table of powers may take.
    FLAG_BITS = 3,   // A mask of so few bits takes a sign or a quadrant from a number.
    BIAS_DEPTH = 6,
    CHOICE_DEPTH = 3,
};

// Which objects may be used for integers in earnest, as a tagged union or an arena is.
typedef struct {
    BitSet read, written;
} IntegerUses;

// What has been stored in one member of an object, or anywhere in it if `member` is null.
typedef struct {
    const Field *member;
    bool is_float;
    int fineness;
} TrailCell;
typedef ARRAY(TrailCell) TrailCells;

typedef struct BitTrail {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    const Activity *activity;
    const IntegerUses *uses;
    const struct BitTrail *bits; // The other trail, in that of numbers; or else null.
    int *values;                 // Each one's fineness, or 0 if it is off the trail.
    TrailCells *cells;           // By object.
    bool has_grown;
} BitTrail;

static const BitSet *objects_at(const Activity *activity, const Op *op, int position) {
    return pointees(activity->points_to, op_operand(op, position));
}

static bool is_of_bits(const BitTrail *trail) { return !trail->bits; }
static int finer(int x, int y) { return x > y ? x : y; }

// A word of 32 bits may be the upper half of a double.
static int fraction_width(const Type *type) {
    return DBL_MANT_DIG - 1 - (type_size(type) < (int64_t)sizeof(double) ? 32 : 0);
}

// ---- The uses of objects ----

static bool is_cast_to_bits(const Value *real) {
    FOR_EACH_USE (use, real)
        if (use->user->code == OP_BITCAST)
            return true;
    return false;
}

static void note_integer_use(const Activity *activity, const Op *op, IntegerUses *uses) {
    Context *context = context_of(activity);
    if (op->code == OP_LOAD && (is_integer(op_result(op)->type) || is_cast_to_bits(op_result(op))))
        bitset_unite(context, &uses->read, objects_at(activity, op, 0));
    if (op->code == OP_STORE && is_integer(op_operand(op, 1)->type))
        bitset_unite(context, &uses->written, objects_at(activity, op, 0));
    for (int i = 1; is_opaque_call(op) && !call_is_intrinsic(op) && i < op->operands.count; i++) {
        bitset_unite(context, &uses->read, objects_at(activity, op, i));
        bitset_unite(context, &uses->written, objects_at(activity, op, i));
    }
}

static bool spread_by_copy(const Activity *activity, const Op *copy, IntegerUses *uses) {
    Context *context = context_of(activity);
    const BitSet *to = objects_at(activity, copy, 0), *from = objects_at(activity, copy, 1);
    bool has_grown = bitset_intersects(to, &uses->read) && bitset_unite(context, &uses->read, from);
    return (bitset_intersects(from, &uses->written) && bitset_unite(context, &uses->written, to)) ||
           has_grown;
}

// The caller may do anything with memory of its own, unless that is declared as floats.
static IntegerUses find_integer_uses(const Activity *activity) {
    IntegerUses uses = {0};
    for (int i = 0; i < object_count(activity->points_to); i++) {
        const Object *object = object_at(activity->points_to, i);
        if (object->allocation || (object->type && is_float(innermost_type(object->type))))
            continue;
        bitset_add(context_of(activity), &uses.read, i);
        bitset_add(context_of(activity), &uses.written, i);
    }
    FOR_EACH (Op *const, op, activity->program->ops)
        note_integer_use(activity, *op, &uses);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (Op *const, op, activity->program->ops)
            has_grown |= (*op)->code == OP_COPY && spread_by_copy(activity, *op, &uses);
    }
    return uses;
}

// ---- Values ----

static int fineness_of(const BitTrail *trail, const Value *value) {
    if (ir_is_constant(value))
        return 0;
    bool starts = trail->bits && is_float(value->type) && is_varied(trail->activity->graph, value);
    return starts ? FINEST : trail->values[value->index];
}

static void reach(BitTrail *trail, const Value *value, int fineness) {
    if (is_float(value->type) ? is_of_bits(trail)
                              : !is_integer(value->type) || value->type->kind == TYPE_BOOL)
        return;
    // Bits end where only a low word is kept, and a number where it has reached the exponent.
    bool ends = is_of_bits(trail)
                    ? fineness > type_size(value->type) * CHAR_BIT
                    : is_integer(value->type) && FINEST - fineness >= fraction_width(value->type);
    fineness = fineness < FINEST ? fineness : FINEST;
    if (ends || fineness <= fineness_of(trail, value))
        return;
    trail->values[value->index] = fineness;
    trail->has_grown = true;
}

static void follow_flow(FlowVisitor *visitor, Value *from, Value *to) {
    reach((BitTrail *)visitor, to, fineness_of((BitTrail *)visitor, from));
}

static long double size_of_constant(const Value *value) {
    if (value->kind == VALUE_INTEGER)
        return fabsl((long double)value->integer);
    return ir_is_finite_nonzero(value) ? fabsl(value->real) : 0;
}

// By about how many places the op moves one operand to the left, given the other.
static int places_moved(const Op *op, const Value *other) {
    long double size = size_of_constant(other);
    if (op->code == OP_SHL || op->code == OP_SHR)
        return (int)fminl(size, FINEST) * (op->code == OP_SHL ? 1 : -1);
    if (size > 0 && (op->code == OP_MUL || op->code == OP_DIV))
        return ilogbl(size) * (op->code == OP_MUL ? 1 : -1);
    return 0;
}

static bool is_table_entry(const Value *value) {
    const Op *cast = ir_defined_by(value, OP_BITCAST);
    const Value *address =
        ir_operand_of(ir_before_casts(cast ? op_operand(cast, 0) : value), OP_LOAD);
    const Op *subscript = address ? ir_defined_by(ir_before_casts(address), OP_INDEX) : NULL;
    return subscript && !ir_is_constant(op_operand(subscript, 1));
}

// As `h ^ h >> 13` does in a hash.
static bool scrambles(const Op *op) {
    for (int i = 0; op->code == OP_XOR && i < 2; i++)
        if (ir_operand_of(op_operand(op, i), OP_SHR) == op_operand(op, 1 - i) ||
            ir_operand_of(op_operand(op, i), OP_SHL) == op_operand(op, 1 - i))
            return true;
    return false;
}

static int number_after(const Op *op, const Value *other, int fineness) {
    const Type *type = op_result(op)->type;
    bool takes_flags = op->code == OP_AND && other->kind == VALUE_INTEGER &&
                       __builtin_popcountll((uint64_t)other->integer) <= FLAG_BITS;
    bool takes_sign = op->code == OP_SHR && ir_is_integer(other, type_size(type) * CHAR_BIT - 1);
    bool completes_table = op->code == OP_ADD && is_table_entry(other) &&
                           FINEST - fineness >= fraction_width(type) - TABLE_BITS;
    bool moves_any_way = op->code == OP_SHL && !ir_is_constant(other);
    if (takes_flags || takes_sign || completes_table || moves_any_way)
        return 0;
    return fineness - places_moved(op, other);
}

// The fineness of bits is the count of those that lie below the exponent.
static int bits_after(const Op *op, const Value *other, int fineness) {
    bool drops_fraction = op->code == OP_AND && other->kind == VALUE_INTEGER &&
                          !((uint64_t)other->integer >> (fineness - 1) & 1);
    bool moves_any_way = op->code == OP_SHR && !ir_is_constant(other);
    return drops_fraction || moves_any_way ? 0 : fineness + places_moved(op, other);
}

// Whether it is computed with a constant near the bits of 1.0, as these tricks are.
static bool has_exponent_bias(const Value *value, int depth) {
    long double size = size_of_constant(value), word = size > 0x1p32L ? size / 0x1p32L : size;
    if (word >= 0x3F000000 && word <= 0x3FF80000)
        return true;
    const Op *op = value->kind == VALUE_RESULT && depth ? value->op : NULL;
    for (int i = 0;
         op && op_class(op) <= CLASS_LIBM && op->code != OP_AND && i < op->operands.count; i++)
        if (has_exponent_bias(op_operand(op, i), depth - 1))
            return true;
    return false;
}

static bool makes_number_of_bits(const BitTrail *bits, const Op *op) {
    if (op->code != OP_CONVERT || !is_float(op_result(op)->type))
        return false;
    const Value *word = op_operand(op, 0);
    return is_integer(word->type) && is_varied(bits->activity->graph, word) &&
           (fineness_of(bits, word) || has_exponent_bias(word, BIAS_DEPTH));
}

static void follow_arithmetic(BitTrail *trail, const Op *op) {
    const Value *first = op_operand(op, 0);
    if (op->code == OP_BITCAST && is_float(first->type) != is_float(op_result(op)->type)) {
        if (is_of_bits(trail) && is_varied(trail->activity->graph, first))
            reach(trail, op_result(op), fraction_width(first->type));
        return;
    }
    // An estimate of pow makes a number of the bits, and bits of that number again.
    if (trail->bits && makes_number_of_bits(trail->bits, op))
        reach(trail, op_result(op), FINEST);
    int count = op->code == OP_SHL || op->code == OP_SHR ? 1 : op->operands.count;
    for (int i = 0; i < count && !scrambles(op); i++) {
        int fineness = fineness_of(trail, op_operand(op, i));
        if (fineness && op->operands.count == 2)
            fineness = (is_of_bits(trail) ? bits_after : number_after)(op, op_operand(op, 1 - i),
                                                                       fineness);
        reach(trail, op_result(op), fineness);
    }
}

// ---- Memory ----

static TrailCell cell_at(const Value *address, const Type *type, int fineness) {
    while (ir_defined_by(address, OP_INDEX) || ir_defined_by(address, OP_CONVERT))
        address = op_operand(address->op, 0);
    const Op *member = ir_defined_by(address, OP_FIELD);
    bool is_apart =
        member && !member->field->record->is_union && !type_holds_float(member->field->declared);
    return (TrailCell){is_apart ? member->field : NULL, type && is_float(type), fineness};
}

static int read_cells(const BitTrail *trail, const BitSet *objects, TrailCell wanted) {
    int fineness = 0;
    FOR_EACH_BIT (object, objects)
        FOR_EACH (const TrailCell, cell, trail->cells[object])
            if (cell->is_float == wanted.is_float &&
                (!cell->member || !wanted.member || cell->member == wanted.member))
                fineness = finer(fineness, cell->fineness);
    return fineness;
}

static bool has_cell(TrailCells cells, TrailCell wanted) {
    FOR_EACH (const TrailCell, cell, cells)
        if (cell->member == wanted.member && cell->is_float == wanted.is_float &&
            cell->fineness >= wanted.fineness)
            return true;
    return false;
}

static void write_cells(BitTrail *trail, const BitSet *objects, TrailCell cell) {
    if (!cell.fineness)
        return;
    FOR_EACH_BIT (object, objects)
        if (!has_cell(trail->cells[object], cell)) {
            PUSH(context_of(trail->activity), trail->cells[object], cell);
            trail->has_grown = true;
        }
}

static void follow_load(BitTrail *trail, const Op *load) {
    const Value *loaded = op_result(load);
    const BitSet *objects = objects_at(trail->activity, load, 0);
    reach(trail, loaded, read_cells(trail, objects, cell_at(op_operand(load, 0), loaded->type, 0)));
    if (is_of_bits(trail) && is_varied(trail->activity->graph, loaded) &&
        !bitset_intersects(objects, &trail->uses->written))
        reach(trail, loaded, fraction_width(loaded->type));
}

static void follow_store(BitTrail *trail, const Op *store) {
    const Value *stored = op_operand(store, 1);
    if (!ir_is_constant(stored))
        write_cells(trail, objects_at(trail->activity, store, 0),
                    cell_at(op_operand(store, 0), stored->type, trail->values[stored->index]));
}

static void follow_copy(BitTrail *trail, const Value *to, const Value *from) {
    const PointsTo *points_to = trail->activity->points_to;
    FOR_EACH_BIT (object, pointees(points_to, from))
        for (int i = 0; i < trail->cells[object].count; i++)
            write_cells(trail, pointees(points_to, to), trail->cells[object].items[i]);
}

// A comparison gives a mask, which is no number.
static bool compares(const Op *intrinsic) {
    const char *name = op_callee(intrinsic)->name;
    static const char *const stems[] = {"_cmp", "_test", "vceq", "vcg", "vcle", "vclt", "vtst"};
    for (int i = 0; i < COUNT_OF(stems); i++)
        if (strstr(name, stems[i]))
            return true;
    return false;
}

// It may pass on any integer that it is given. An intrinsic's vectors lie in memory.
static void follow_opaque_call(BitTrail *trail, const Op *call) {
    bool is_intrinsic = call_is_intrinsic(call);
    if (is_intrinsic && compares(call))
        return;
    int fineness = 0;
    for (int i = 1; i < call->operands.count; i++)
        if (is_integer(op_operand(call, i)->type))
            fineness = finer(fineness, fineness_of(trail, op_operand(call, i)));
        else if (is_intrinsic)
            fineness = finer(
                fineness, read_cells(trail, objects_at(trail->activity, call, i), (TrailCell){0}));
    if (call->results.count && is_integer(op_result(call)->type))
        reach(trail, op_result(call), fineness);
    for (int i = 1; is_intrinsic && i < call->operands.count; i++)
        if (call_may_write(call, i))
            write_cells(trail, objects_at(trail->activity, call, i),
                        (TrailCell){.fineness = fineness});
}

// ---- Trails ----

static void follow_op(BitTrail *trail, const Op *op) {
    if (op->code == OP_LOAD)
        follow_load(trail, op);
    else if (op->code == OP_STORE)
        follow_store(trail, op);
    else if (op->code == OP_COPY)
        follow_copy(trail, op_operand(op, 0), op_operand(op, 1));
    else if (op->code == OP_REALLOC)
        follow_copy(trail, op_result(op), op_operand(op, 0));
    else if (op_class(op) <= CLASS_LIBM && op->code != OP_SELECT && op->operands.count)
        follow_arithmetic(trail, op);
    else if (is_constant_call(op))
        return;
    else if (is_opaque_call(op))
        follow_opaque_call(trail, op);
    else
        visit_flows(op, &trail->visitor);
}

static BitTrail follow_trail(const Activity *activity, const IntegerUses *uses,
                             const BitTrail *bits) {
    Context *context = context_of(activity);
    const Program *program = activity->program;
    BitTrail trail = {{follow_flow},
                      activity,
                      uses,
                      bits,
                      NEW_ARRAY(context, int, program->values.count),
                      NEW_ARRAY(context, TrailCells, object_count(activity->points_to)),
                      .has_grown = true};
    while (trail.has_grown) {
        trail.has_grown = false;
        FOR_EACH (Op *const, op, program->ops)
            if (program->owners[(*op)->index]->derivation != DERIVE_AS_CONSTANT)
                follow_op(&trail, *op);
    }
    return trail;
}

// An index may be stored among floats, to be read back as an integer.
static bool stores_integer_in_earnest(const BitTrail *trail, const Op *op, const Value *number) {
    return op->code == OP_STORE && !has_exponent_bias(number, BIAS_DEPTH) &&
           bitset_intersects(objects_at(trail->activity, op, 0), &trail->uses->read);
}

static bool is_only_stored(const BitTrail *trail, const Value *real, const Value *number,
                           int depth) {
    FOR_EACH_USE (use, real) {
        Destinations choices = use_destinations(use);
        if (!(choices.count && depth) && !stores_integer_in_earnest(trail, use->user, number))
            return false;
        for (int i = 0; i < choices.count; i++)
            if (!is_only_stored(trail, choices.items[i], number, depth - 1))
                return false;
    }
    return true;
}

static bool makes_float_of_number(const BitTrail *numbers, const Op *op) {
    const Activity *activity = numbers->activity;
    const Value *number = op_operand(op, op->code == OP_STORE);
    if (!is_integer(number->type) || !fineness_of(numbers, number))
        return false;
    if (op->code == OP_STORE)
        return may_pun(activity->views, op_operand(op, 0), CELL_FLOAT) &&
               has_useful_floats(activity->graph, objects_at(activity, op, 0)) &&
               !stores_integer_in_earnest(numbers, op, number);
    return is_float(op_result(op)->type) && is_useful(activity->graph, op_result(op)) &&
           !is_only_stored(numbers, op_result(op), number, CHOICE_DEPTH);
}

// Most programs never see a float as an integer, and need no trails.
static bool may_see_bits(const Activity *activity) {
    FOR_EACH (Op *const, op, activity->program->ops)
        if ((*op)->code == OP_BITCAST)
            return true;
    for (int i = 0; i < object_count(activity->points_to); i++)
        if (activity->views->objects[i].is_reinterpreted)
            return true;
    return false;
}

ProblemList find_bits_used_as_numbers(const Activity *activity) {
    ProblemList problems = {0};
    if (!may_see_bits(activity))
        return problems;
    IntegerUses uses = find_integer_uses(activity);
    BitTrail bits = follow_trail(activity, &uses, NULL);
    BitTrail numbers = follow_trail(activity, &uses, &bits);
    FOR_EACH (Op *const, op, activity->program->ops) {
        Opcode code = (*op)->code;
        if (((code == OP_BITCAST || code == OP_STORE) && makes_float_of_number(&numbers, *op)) ||
            (makes_number_of_bits(&bits, *op) && is_useful(activity->graph, op_result(*op))))
            PUSH(context_of(activity), problems,
                 ((Problem){*op, (*op)->location,
                            "cannot differentiate the use of a floating value's bits as a number",
                            .advice = "if this estimates a function, give it that one's derivative "
                                      "with --rule like:ESTIMATE=EXACT; or use frexp and ldexp"}));
    }
    return problems;
}
