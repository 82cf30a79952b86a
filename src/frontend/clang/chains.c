// chains.c: measures chains of `else if`s among a file's tokens.
//
// Clang looks each name up through every scope around it, so a chain costs it quadratic time. All
// other nesting takes brackets, whose depth it limits itself.
#include "frontend/clang/clang.h"

#include <stdio.h>

enum { LONGEST_CHAIN = 5000 };

bool may_have_overlong_chain(const char *path) {
    static const char word[] = "else";
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    int count = 0;
    for (int byte, matched = 0; count <= LONGEST_CHAIN && (byte = getc_unlocked(file)) != EOF;) {
        matched = byte == word[matched] ? matched + 1 : byte == word[0];
        if (!word[matched]) {
            count++;
            matched = 0;
        }
    }
    (void)fclose(file);
    return count > LONGEST_CHAIN;
}

// The `if` that makes a chain too long, or null.
static const Token *find_excess(Context *context, TokenList tokens) {
    IntList lengths = {0}; // Of the latest chain in each open block.
    PUSH(context, lengths, 0);
    for (int i = 1; i < tokens.count; i++) {
        if (is_token(tokens, i, "{"))
            PUSH(context, lengths, 0);
        else if (is_token(tokens, i, "}") && lengths.count > 1)
            lengths.count--;
        else if (is_token(tokens, i, "if"))
            LAST(lengths) = is_token(tokens, i - 1, "else") ? LAST(lengths) + 1 : 0;
        if (LAST(lengths) > LONGEST_CHAIN)
            return &tokens.items[i];
    }
    return NULL;
}

void refuse_overlong_chain(FileTable *files, CXTranslationUnit skimmed, const char *path) {
    Context *context = files->context;
    CXFile file = clang_getFile(skimmed, path);
    const Token *excess = find_excess(context, read_tokens(context, skimmed, file));
    if (!excess)
        return;
    file_table_add(files, skimmed);
    Location location = offset_location(files, skimmed, file, excess->span.start);
    fail_with_advice(context, location,
                     format(context, "more than %d 'else if's follow one another", LONGEST_CHAIN),
                     "use a table, or split the function");
}
