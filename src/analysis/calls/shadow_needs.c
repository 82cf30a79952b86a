// shadow_needs.c: the side table of those needs.
#include "analysis/calls/shadow_needs.h"

ShadowNeed *shadow_need(const Module *module, const Function *function, Direction direction,
                        int position) {
    static const MemoTable needs = {sizeof(ShadowNeed)};
    return memo_record(module->side_tables, &needs,
                       MEMO_KEY((uintptr_t)function->rules, direction, (uint64_t)position));
}
