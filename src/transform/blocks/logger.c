// logger.c: has a copy of the entry write its blocks to the log.
//
// A *block* is what one stretch of code contributes: the body of an innermost loop, or the code
// between two loops. Its *layout* is a table that tells the run-time helper which row and column
// each term has. An innermost FOR takes room for all its iterations before it starts.
#include "transform/blocks/logger.h"

#include "ir/clone.h"
#include "ir/helper.h"
#include "opt/fold.h"
#include "opt/passes.h"

// Beyond this the C compiler would take minutes, where colouring needs one tangent for each op.
enum { MOST_TANGENTS = 40000 };

typedef struct {
    EventKind kind;
    int name;          // Of the read; or of the write that it is or belongs to.
    BlockColumn place; // The cell that is read or written, or what a term is a slope by.
    Value *term;       // Of an entry or a link.
    bool keeps_cell;   // The term is 1 where its write does not run, and otherwise 0.
    BlockKey *length;  // Of a range that is cleared.
} BlockEvent;

typedef ARRAY(BlockEvent) LoggedBlock; // In the order of the program.

// ---- Gathering a block ----

static BlockLine written_line(Logger *logger, const CellWrite *write) {
    BlockLine line =
        line_at(logger, write->side, write->pointer ? logger->copies[write->pointer->index] : NULL);
    line.offset += write->carried;
    return line;
}

static bool is_unwanted(Logger *logger, const CellWrite *write, BlockColumn column) {
    if (!logger->flows->problem->is_hessian || write->side->space || column.read != NO_READ)
        return false;
    int key_count = logger->keys.count;
    BlockLine row = written_line(logger, write);
    logger->keys.count = key_count; // The write may lie further on, where its key is first known.
    return is_above_diagonal(row, column.line);
}

static void gather_terms(Logger *logger, LoggedBlock *block, Op *op) {
    Builder b = builder_before(logger->module, op);
    for (const Contribution *each = logger->flows->contributions[op->index]; each;
         each = each->next) {
        SlopeList slopes = scaled_slopes(logger, &b, each, source_op(logger, op));
        FOR_EACH (const ColumnSlope, slope, slopes) {
            BlockColumn column = logger->columns.items[slope->column];
            BlockEvent event = {column.read == NO_READ ? EVENT_ENTRY : EVENT_LINK,
                                each->write->name, column, .term = slope->tangent};
            if (!is_unwanted(logger, each->write, column))
                PUSH(logger->context, *block, event);
        }
    }
}

static BlockColumn gather_read(Logger *logger, LoggedBlock *block, BlockLine cell) {
    BlockColumn read = {cell, logger->name_count++};
    PUSH(logger->context, *block, ((BlockEvent){EVENT_READ, read.read, .place = read}));
    return read;
}

// A write in a branch must not replace its cell, or take a sum, where it does not run. It then has
// no cell. If the inputs decide that, the keys would keep changing, so it writes the old value
// back.
static void guard_write(Logger *logger, LoggedBlock *block, Builder *b, const CellWrite *write,
                        BlockLine *cell) {
    const Op *around = op_enclosing(write->op);
    if (!around || around->code != OP_IF || (write->kind == EVENT_ADD && !write->takes_earlier_sum))
        return;
    if (write->kind == EVENT_CLEAR || write->takes_earlier_sum || !write->pointer ||
        !is_decided_by_inputs(logger->flows->activity, write->op)) {
        cell->key = private_key(logger, write->side, key_value(logger, b, cell->key));
        return;
    }
    BlockEvent keeping = {EVENT_LINK, write->name, gather_read(logger, block, *cell),
                          ir_zero(b->module, ir_type(b, TYPE_DOUBLE)), .keeps_cell = true};
    PUSH(logger->context, *block, keeping);
}

static void gather_writes(Logger *logger, LoggedBlock *block, Op *op) {
    Builder b = builder_before(logger->module, op);
    for (const CellWrite *write = logger->flows->writes[op->index]; write; write = write->next) {
        if (write->kind == EVENT_ADD && !write->has_contributions)
            continue;
        BlockEvent event = {write->kind, write->name,
                            .place = {written_line(logger, write), NO_READ}};
        guard_write(logger, block, &b, write, &event.place.line);
        if (write->kind == EVENT_CLEAR) {
            Value *size = ir_size(b.module, type_size(write->side->scalar));
            size = folded_binary(&b, OP_DIV, op_operand(op, 2), size);
            event.length = private_key(logger, write->side, size);
        }
        PUSH(logger->context, *block, event);
    }
}

static void gather_load(Logger *logger, LoggedBlock *block, const Op *load) {
    const BlockFlows *flows = logger->flows;
    if (!value_set_has(&flows->needed, op_result(load)) ||
        value_set_has(&flows->open, op_result(load)))
        return;
    const BlockSide *side = side_at(flows, op_operand(source_op(logger, load), 0));
    BlockLine line = line_at(logger, side, op_operand(load, 0));
    seed_value(logger, op_result(load),
               side->is_output ? gather_read(logger, block, line) : (BlockColumn){line, NO_READ});
}

// Reads the cells of what the loop carries, for its arguments or else for its results.
static void gather_carried(Logger *logger, LoggedBlock *block, const Op *loop, bool is_within) {
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        if (!value_set_has(&logger->flows->cut, carried.result))
            continue;
        BlockLine cell = line_at(logger, logger->flows->carriers, NULL);
        cell.offset = carried.result->index;
        seed_value(logger, is_within ? carried.argument : carried.result,
                   gather_read(logger, block, cell));
    }
}

// ---- Writing a block ----

typedef struct {
    Logger *logger;
    Builder *b;
    PointerMap *positions; // From a key or a term to its position.
    ValueList keys, terms;
    IntList table;
} BlockLayout;

static int *position_of(BlockLayout *layout, const void *item, int next) {
    int *position = pointer_map_find(layout->positions, item);
    if (!position) {
        position = NEW(layout->logger->context, int);
        *position = next;
        pointer_map_set(layout->logger->context, &layout->positions, item, position);
    }
    return position;
}

static int key_position(BlockLayout *layout, const BlockKey *key) {
    int position = *position_of(layout, key, layout->keys.count);
    if (position == layout->keys.count)
        PUSH(layout->logger->context, layout->keys, key_value(layout->logger, layout->b, key));
    return position;
}

static int term_position(BlockLayout *layout, Value *term) {
    int position = *position_of(layout, term, layout->terms.count);
    if (position == layout->terms.count)
        PUSH(layout->logger->context, layout->terms, term);
    return position;
}

// runtime/helpers/blocks.c describes these five numbers.
static void add_event(BlockLayout *layout, const BlockEvent *event) {
    BlockLine line = event->place.line;
    int numbers[] = {(int)event->kind, event->name, event->place.read, 0, 0};
    if (event->kind != EVENT_LINK) {
        numbers[2] = key_position(layout, line.key);
        numbers[3] = (int)line.offset;
    }
    if (event->kind == EVENT_CLEAR)
        numbers[4] = key_position(layout, event->length) * layout->logger->flows->space_count;
    if (event->term)
        numbers[4] = ir_is_real(event->term, 1) ? -1 : term_position(layout, event->term);
    else
        numbers[4] += line.key->side->space;
    for (int i = 0; i < COUNT_OF(numbers); i++)
        PUSH(layout->logger->context, layout->table, numbers[i]);
}

static BlockLayout lay_out(Logger *logger, Builder *b, const LoggedBlock *block) {
    BlockLayout layout = {logger, b, .positions = NULL};
    for (int i = 0; i < 3; i++)
        PUSH(logger->context, layout.table, block->count);
    FOR_EACH (const BlockEvent, event, *block)
        add_event(&layout, event);
    layout.table.items[0] = layout.keys.count;
    layout.table.items[1] = layout.terms.count;
    return layout;
}

static Value *table_address(Builder *b, IntList numbers) {
    Module *module = b->module;
    const Type *type =
        type_sequence(module->types, TYPE_ARRAY, ir_type(b, TYPE_INT), numbers.count);
    Global *table = module_add_global(module, "block_layout", LINKAGE_INTERNAL, type);
    table->is_defined = table->is_constant = true;
    table->initializer = NEW(module->context, Initializer);
    FOR_EACH (const int, number, numbers) {
        Initializer *part = NEW(module->context, Initializer);
        part->value = ir_int(b, *number);
        PUSH(module->context, table->initializer->parts, part);
    }
    return ir_decay(b, ir_global_address(module, table));
}

// Nothing else leads to that room, which lets a loop that fills it run in lanes.
static Value *take_room(Builder *b, const char *name, TypeKind element, int count,
                        Value *const *arguments) {
    const char *helper = format(b->module->context, "adc_block_%s", name);
    Value *room = ir_call_helper(b, helper, ir_pointer_type(b, element), count, arguments);
    room->declared = type_qualified(b->module->types, room->type, QUALIFIER_RESTRICT);
    return ir_named(room, name);
}

static Value *iteration_number(Builder *b, const Op *loop) {
    Value *counter = ir_convert(b, loop_counter(loop), ir_type(b, TYPE_OFFSET));
    bool is_downward = loop->flags & OP_DOWNWARD;
    Value *start = folded_convert(b, op_operand(loop, is_downward), counter->type);
    return is_downward ? ir_sub(b, folded_offset(b, start, -1), counter)
                       : folded_binary(b, OP_SUB, counter, start);
}

// In a loop, a value is stored as soon as it is known, so that it need not stay in a register.
static void fill_room(Builder *end, const Op *loop, Value *room, ValueList values) {
    if (loop) {
        Builder b = builder_before(end->module, loop->regions[0]->first);
        Value *number = iteration_number(&b, loop);
        room = ir_index(&b, room, ir_mul(&b, number, ir_constant(&b, number, values.count)));
    }
    for (int i = 0; i < values.count; i++) {
        Op *op = values.items[i]->kind == VALUE_RESULT ? values.items[i]->op : NULL;
        Builder b = loop && op && op->parent == end->region ? builder_after(end->module, op) : *end;
        ir_store(&b, ir_index(&b, room, ir_int(&b, i)), values.items[i]);
    }
}

// Writes it before `next`, and empties it. `loop` is the FOR whose whole body it is, or null.
static void write_block(Logger *logger, LoggedBlock *block, Op *next, Op *loop) {
    if (!block->count)
        return;
    Builder b = builder_before(logger->module, next);
    BlockLayout layout = lay_out(logger, &b, block);
    Builder before = loop ? builder_before(b.module, loop) : b;
    Value *count =
        loop ? folded_trip_count(&before, op_operand(loop, 0), op_operand(loop, 1)) : ir_int(&b, 1);
    count = folded_convert(&before, count, ir_type(&b, TYPE_SIZE));
    Value *table = table_address(&before, layout.table);
    Value *keys = take_room(&before, "keys", TYPE_SIZE, ARGUMENTS(logger->log, table, count));
    if (layout.terms.count) {
        Value *each = ir_size(b.module, layout.terms.count);
        Value *terms =
            take_room(&before, "terms", TYPE_DOUBLE, ARGUMENTS(logger->log, count, each));
        fill_room(&b, loop, terms, layout.terms);
    }
    fill_room(&b, loop, keys, layout.keys);
    *block = (LoggedBlock){0};
}

// ---- The walk ----

static bool contributes(const BlockFlows *flows, const Op *outer) {
    for (int i = outer->index + 1; i <= outer->last_index; i++)
        if (flows->writes[i] || flows->contributions[i])
            return true;
    return false;
}

// Whether the entry's op is, or holds, a loop with blocks of its own.
static bool has_blocks(const BlockFlows *flows, const Op *outer) {
    FOR_EACH_OP_FROM (op, outer)
        if (op_is_loop(op) && contributes(flows, op))
            return true;
    return false;
}

static bool is_innermost(const BlockFlows *flows, const Op *loop) {
    FOR_EACH_OP (op, loop->regions[0])
        if (has_blocks(flows, op))
            return false;
    return loop->code == OP_FOR;
}

static void log_region(Logger *logger, LoggedBlock *block, const Region *region);

static void log_loop(Logger *logger, LoggedBlock *after, Op *loop) {
    int key_count = logger->keys.count;
    LoggedBlock block = {0};
    gather_carried(logger, &block, loop, true);
    log_region(logger, &block, loop->regions[0]);
    write_block(logger, &block, loop->regions[0]->last,
                is_innermost(logger->flows, source_op(logger, loop)) ? loop : NULL);
    logger->keys.count = key_count;
    gather_carried(logger, after, loop, false);
}

// Without a loop, the arm is part of the block around it, and its terms are zero if it is not
// taken.
static void log_arm(Logger *logger, LoggedBlock *block, Op *branch, int arm) {
    int first_key = logger->keys.count, first_event = block->count;
    log_region(logger, block, branch->regions[arm]);
    if (has_blocks(logger->flows, source_op(logger, branch)))
        write_block(logger, block, branch->regions[arm]->last, NULL);
    export_keys(logger, branch, arm, first_key);
    for (int i = first_event; i < block->count; i++) {
        BlockEvent *event = &block->items[i];
        if (event->term)
            event->term =
                export_from_arm(logger->module, branch, arm, event->term,
                                ir_real(logger->module, event->term->type, event->keeps_cell));
    }
}

static void log_op(Logger *logger, LoggedBlock *block, Op *op) {
    gather_terms(logger, block, op);
    gather_writes(logger, block, op);
    if (op->code == OP_LOAD)
        gather_load(logger, block, op);
    bool has_own = op->region_count && has_blocks(logger->flows, source_op(logger, op));
    if (has_own)
        write_block(logger, block, op, NULL);
    if (has_own && op_is_loop(op))
        log_loop(logger, block, op);
    for (int arm = 0; op->code == OP_IF && arm < 2; arm++)
        log_arm(logger, block, op, arm);
    propagate_slopes(logger, op);
    const CellWrite *write = logger->flows->writes[op->index];
    if (logger->flows->problem->is_hessian && write && !write->side->space)
        op_erase(op);
}

static void log_region(Logger *logger, LoggedBlock *block, const Region *region) {
    FOR_EACH_OP (op, region)
        if (logger->tangent_count <= MOST_TANGENTS)
            log_op(logger, block, op);
}

static void note_copies(Logger *logger, const Region *region, const Region *original) {
    const Op *source = original->first;
    FOR_EACH (Value *const, argument, region->arguments)
        logger->copies[(*argument)->index] = *argument;
    FOR_EACH_OP (op, region) {
        op->index = source->index;
        FOR_EACH (Value *const, result, op->results)
            logger->copies[(*result)->index] = *result;
        for (int i = 0; i < op->region_count; i++)
            note_copies(logger, op->regions[i], source->regions[i]);
        source = source->next;
    }
}

static void add_parameters(Logger *logger, Function *function) {
    Module *module = logger->module;
    const Type *address = type_pointer(module->types, type_basic(module->types, TYPE_VOID));
    logger->log = append_parameter(module, function, address, "blocks");
    FOR_EACH (const BlockSide, side, logger->flows->problem->sides) {
        Value *first = append_parameter(module, function, type_stddef(module->types, TYPE_SIZE),
                                        side->is_output ? "first_row" : "first_column");
        PUSH(logger->context, logger->firsts, first);
        if (side->start && side->object < 0)
            seed_value(logger, side->start, (BlockColumn){line_at(logger, side, NULL), NO_READ});
    }
}

BlockFunction build_block_function(Logic *logic, const BlockProblem *problem, const char *name) {
    Module *module = logic->module;
    BlockFlows flows = find_cells(problem);
    if (!flows.obstacle) {
        follow_sums(&flows);
        weigh_blocks(&flows);
    }
    if (flows.obstacle)
        return (BlockFunction){.obstacle = flows.obstacle};
    const Program *program = flows.activity->program;
    Function *function = clone_function(module, program->entry, name);
    function->signature = program->entry->signature;
    function->origin = ORIGIN_GENERATED;
    Logger logger = {module,
                     module->context,
                     &flows,
                     .copies = NEW_ARRAY(module->context, Value *, program->values.count),
                     .slopes = NEW_ARRAY(module->context, SlopeList, program->values.count),
                     .name_count = flows.write_count};
    note_copies(&logger, function->body, program->entry->body);
    add_parameters(&logger, function);
    LoggedBlock block = {0};
    log_region(&logger, &block, function->body);
    if (logger.tangent_count > MOST_TANGENTS)
        return (BlockFunction){.obstacle = "the code for its blocks would be too long"};
    write_block(&logger, &block, function->body->last, NULL);
    remove_grafts(module, function);
    simplify_function(module, function, logic->level);
    return (BlockFunction){function, flows.space_count, logger.name_count, NULL};
}
