// mentions.h: what a piece of code does with each variable that it names.
#ifndef ADC_FRONTEND_CLANG_MENTIONS_H
#define ADC_FRONTEND_CLANG_MENTIONS_H

#include "frontend/clang/cursor.h"

// Each is a bit, so that a set of them is an unsigned.
typedef enum {
    MENTION_READ = 1,          // Or any use that is not below.
    MENTION_TESTED = 2,        // Compared, negated or freed.
    MENTION_ADDRESSED = 4,     // &v
    MENTION_ASSIGNED = 8,      // v = ..., v++
    MENTION_SUMMED = 16,       // A FloatSum into v, as a statement
    MENTION_WRITTEN_INTO = 32, // v[i] = ..., v->m++
    MENTION_SUMMED_INTO = 64,  // v[i] += ..., as for SUMMED
} MentionKind;

enum {
    MENTION_CHANGES = MENTION_ASSIGNED | MENTION_SUMMED,
    MENTION_WRITES_INTO = MENTION_WRITTEN_INTO | MENTION_SUMMED_INTO,
    MENTION_SUMS = MENTION_SUMMED | MENTION_SUMMED_INTO,
};

typedef struct {
    CXCursor variable; // Null for a write through an address that is computed.
    MentionKind kind;
    int offset; // In the file.
} Mention;

typedef ARRAY(Mention) MentionList;

MentionList find_mentions(Context *context, CXCursor statement);
// The variables that are mentioned, each once, in the order of their first mentions.
CursorList mentioned_variables(Context *context, MentionList mentions);
CursorList variables_in(Context *context, CXCursor code);

// These give a set of MentionKind. The first counts only the mentions within the span, or only
// those outside it.
unsigned mention_kinds(MentionList mentions, CXCursor variable, Span span, bool is_within);
unsigned all_mention_kinds(MentionList mentions, CXCursor variable);
unsigned kinds_in(Context *context, CXCursor code, CXCursor variable);

// Looks through parentheses and implicit conversions.
CXCursor without_wrappers(Context *context, CXCursor expression);
// Whether they compute the same value, and have no side effects.
bool are_same_expression(Context *context, CXCursor first, CXCursor second);
// Whether the child at that position, among `count`, stands as a statement, so that its value is
// dropped.
bool is_statement_of(CXCursor whole, int position, int count);

// `place += term` or `place = place + term` on a real float, or the same with a minus.
typedef struct {
    CXCursor place, term;
    bool is_subtracted;
} FloatSum;

bool find_float_sum(Context *context, CXCursor expression, FloatSum *sum);

#endif
