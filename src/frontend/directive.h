// directive.h: what the user says about the program, in an option or in an annotation.
#ifndef ADC_FRONTEND_DIRECTIVE_H
#define ADC_FRONTEND_DIRECTIVE_H

#include "ir/module.h"
#include "support/route.h"

typedef enum {
    DIRECTIVE_CONST,
    DIRECTIVE_JVP,
    DIRECTIVE_VJP,
    DIRECTIVE_SPLIT,
    DIRECTIVE_LIKE,
    DIRECTIVE_IMPLICIT,
    DIRECTIVE_LINEAR, // The linear solver for an implicit rule.
    DIRECTIVE_SIZE,
    DIRECTIVE_SCRATCH,
    DIRECTIVE_TYPE,
    DIRECTIVE_ROOT, // The size of an implicit rule's root.
} DirectiveKind;

typedef struct Directive {
    DirectiveKind kind;
    const char *subject;  // A function, global or `type.member`; or else a parameter.
    const char *argument; // The name of a rule or model, the expression of a size, or a type.
    const char *spelling; // How a message quotes it.
    Location location;    // Nowhere for an option.
    // What one that is about a parameter names: as it was written, and as `canonical_route` spells
    // it.
    const char *path, *route;
    const struct Directive *root; // Of an implicit rule whose root is an array; else null.
} Directive;

typedef ARRAY(Directive) DirectiveList;

// A directive, and one of the things that it is about.
typedef struct {
    Directive directive;
    Function *function;
    Global *global;
    const Field *member;
    // A rule, a model, the length of a ParameterSize, or a function that takes a pointer to a type.
    // Null for a model that no file declares.
    Function *argument;
    SplitRule split; // In place of `argument`, for a kind that has parts.
} BoundDirective;

typedef ARRAY(BoundDirective) BoundDirectiveList;

typedef struct {
    DirectiveList options;
    StringList entries; // The functions whose parameters options mean; if none, the external ones.
    BoundDirectiveList bindings; // Filled in by reading. Options precede annotations.
    struct EnzymeUses *enzyme;   // Filled in by reading, unless it is null.
    // The integer type that --index-type spells, or null; and that type, once the files are read.
    const char *index_spelling;
    const Type *index_type;
} Directives;

static inline bool is_annotation(const Directive *directive) { return directive->location.file; }

static inline bool is_rule(const Directive *directive) {
    return directive->kind >= DIRECTIVE_JVP && directive->kind <= DIRECTIVE_SPLIT;
}

// A split rule and a linear solver each have three functions. This gives what follows the rule's
// name in theirs, in the order of SplitRule; or null for another kind.
enum { SPLIT_PART_COUNT = 3 };
const char *const *part_suffixes(DirectiveKind kind);

static inline bool is_about_parameter(const Directive *directive) {
    return directive->kind >= DIRECTIVE_SIZE;
}

// Takes the subject and the argument from `name[length]`. Fails unless the length is safe to write
// between parentheses as one expression.
void parse_size(Context *context, Directive *directive, const char *text);
// The same from `name=type`. Fails unless the type is made of words and stars.
void parse_type(Context *context, Directive *directive, const char *text);
// Takes an implicit rule's subject and root from `solver` or `solver(name[length])`.
void parse_solver(Context *context, Directive *directive, const char *text);
// Takes the subject from a name or a path.
void set_path(Context *context, Directive *directive, const char *path);

#endif
