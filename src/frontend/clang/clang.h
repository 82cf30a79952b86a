// clang.h: the entry points of this folder's small files, which each ask Clang one thing.
#ifndef ADC_FRONTEND_CLANG_CLANG_H
#define ADC_FRONTEND_CLANG_CLANG_H

#include "frontend/clang/unit.h"

// ---- assumptions.c ----

// Gives the set of Assumption that a function makes about the machine, erring towards more.
unsigned function_assumptions(CXCursor definition);
// The same for the `sizeof`s in the user's types, enumerators and initialisers.
unsigned file_scope_assumptions(CursorList declarations);

// ---- chains.c ----

// Whether a chain of `else if`s could be too long for Clang, going by a count of the word `else`.
bool may_have_overlong_chain(const char *path);

// Fails if there is such a chain. `skimmed` has been parsed without its functions' bodies.
void refuse_overlong_chain(FileTable *files, CXTranslationUnit skimmed, const char *path);

// ---- compiler_macros.c ----

// Warns where an #if picks a formula by who compiles it: once for each place, however many of the
// units include it.
void warn_of_compiler_choices(FileTable *files, UnitList units);

// ---- deep_stack.c ----

// Runs `action(state)` on a stack that is deep enough for Clang's recursion and our own. Unwinds if
// the action does.
void run_on_deep_stack(Context *context, void (*action)(void *state), void *state);

// Runs `work(state)` here and on up to `count - 1` more such stacks, as processors allow, and waits
// for them all. It must not touch the context.
void run_on_several_threads(Context *context, void (*work)(void *state), void *state, int count);

// ---- folders.c ----

// These take units that are not finished yet.
// Leaves out the files that only serve to be included by the others, and lists their paths.
UnitList without_fragments(Context *context, UnitList units, StringList *fragments);
// Where several units define `main`, fills the `private_names` of those.
void tell_programs_apart(Context *context, UnitList units);

// ---- intrinsics.c ----

// The name by which the user called the function, if it is a vector intrinsic; or else null.
const char *intrinsic_name(Context *context, const char *name, CXCursor definition);
// Has the unit's next parse read the intrinsics that are macros as calls. False if it has none.
bool rewrite_intrinsic_macros(Context *context, Unit *unit);
// What a `target` attribute or pragma asks for, such as `avx2,fma`; or null.
const char *cpu_features_of(Context *context, const Unit *unit, CXCursor function);

// ---- linking.c ----

// The name from `__asm__` or `#pragma redefine_extname`, or null. A system header's is left to that
// header, which output includes.
const char *asm_label(Context *context, CXCursor declaration);
// The name in a variable's `alias` attribute, or null.
const char *alias_target(Context *context, CXCursor declaration);

// Whether an attribute makes it weak, or a `#pragma weak` anywhere in the unit's own files.
bool is_weak(Context *context, const Unit *unit, CXCursor declaration);
StringList names_made_weak(Context *context, const Unit *unit); // By that pragma.

// ---- machine.c ----

// Learns which machine the unit is read for, and fails if adc cannot write for it. The unit may
// have errors, as from missing headers.
Machine read_machine(Context *context, const Unit *unit);
// Fails if the two units are compiled for machines that differ.
void require_same_machine(Context *context, const Unit *first, const Unit *other);

#endif
