// blocks.c: searches a block's history, and through copies those of other blocks.
#include "analysis/flats/blocks.h"

const Write *history_of(const TrialBlock *block, int trial) {
    return block->newest[trial] ? block->newest[trial] : block->newest[PREFIX];
}

void add_write(Context *context, Write write) {
    TrialBlock *block = write.address.block;
    write.older = history_of(block, write.trial);
    if (write.kind == WRITE_COPY)
        write.source = history_of(write.datum.block, write.trial);
    Write *kept = NEW(context, Write);
    *kept = write;
    block->newest[write.trial] = kept;
}

static bool covers(const Write *write, int64_t offset) {
    return (uint64_t)offset - (uint64_t)write->address.integer < (uint64_t)write->size;
}

Source find_source(Datum address, int trial) {
    Source source = {history_of(address.block, trial), address, {0}};
    for (;;) {
        while (source.write && !covers(source.write, source.address.integer))
            source.write = source.write->older;
        const Write *write = source.write;
        if (!source.start.block && (!write || write->trial == PREFIX))
            source.start = source.address;
        if (!write || write->kind != WRITE_COPY)
            return source;
        source.address.block = write->datum.block;
        source.address.integer += write->datum.integer - write->address.integer;
        source.write = write->source;
    }
}

static const Value *constant_within(const Initializer *initializer, const Type *type,
                                    int64_t offset) {
    if (!initializer || initializer->value)
        return initializer ? initializer->value : NULL;
    for (int i = 0; i < initializer->parts.count; i++) {
        const Field *field = type->record ? type->record->fields.items[i] : NULL;
        const Type *part = (field ? field->declared : type->element)->plain;
        int64_t start = field ? field->offset : i * type_size(part);
        if (start <= offset && offset < start + type_size(part))
            return constant_within(initializer->parts.items[i], part, offset - start);
    }
    return NULL;
}

const Value *initial_constant(const Global *global, int64_t offset) {
    return constant_within(global->initializer, global->declared->plain, offset);
}
