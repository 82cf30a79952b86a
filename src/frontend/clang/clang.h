// clang.h: the single questions and checks that the files of this folder put to Clang.
#ifndef ADC_FRONTEND_CLANG_CLANG_H
#define ADC_FRONTEND_CLANG_CLANG_H

#include "frontend/clang/unit.h"

// ---- assumptions.c ----

// Each gives a set of Assumption, and errs towards more.
unsigned function_assumptions(CXCursor definition);
// Those of the sizes that the user's types, enumerators and initialisers are computed from.
unsigned file_scope_assumptions(CursorList declarations);

// ---- chains.c ----

// A quick look at the file's bytes.
bool may_have_overlong_chain(const char *path);

// `skimmed` has been parsed without its functions' bodies.
void refuse_overlong_chain(FileTable *files, CXTranslationUnit skimmed, const char *path);

// ---- compiler_macros.c ----

// Once for each place, however many of the units include it.
void warn_of_compiler_choices(FileTable *files, UnitList units);

// ---- deep_stack.c ----

// Unwinds if `action(state)` does.
void run_on_deep_stack(Context *context, void (*action)(void *state), void *state);

// Runs `work(state)` here and on up to `count - 1` more such stacks, as processors allow, and waits
// for them all. It must not touch the context.
void run_on_several_threads(Context *context, void (*work)(void *state), void *state, int count);

// ---- linking.c ----

// The name from `__asm__` or `#pragma redefine_extname`, or null. A system header's is left to that
// header, which output includes.
const char *asm_label(Context *context, CXCursor declaration);
// The name in a variable's `alias` attribute, or null.
const char *alias_target(Context *context, CXCursor declaration);

// By an attribute, or by `#pragma weak` anywhere in the unit's own files.
bool is_weak(Context *context, const Unit *unit, CXCursor declaration);
StringList names_made_weak(Context *context, const Unit *unit); // By that pragma.

// ---- machine.c ----

// Fails if adc cannot write for that machine. The unit may have errors, as from missing headers.
Machine read_machine(Context *context, const Unit *unit);
// Fails if the two cannot be parts of one program.
void require_same_machine(Context *context, const Unit *first, const Unit *other);

#endif
