// spelling.c: guesses which name a mistyped one was meant to be.
#include "support/spelling.h"

#include "support/text.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

enum { LONGEST_NAME = 64, LETTERS_PER_MISTAKE = 3, SHORTEST_STEM = 3 };

static int least(int x, int y) { return x < y ? x : y; }

static bool is_alike(char x, char y) {
    return tolower((unsigned char)x) == tolower((unsigned char)y);
}

// How many letters must be added, dropped, changed or swapped with the next. Case does not count.
static int edit_distance(const char *x, int x_length, const char *y, int y_length) {
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= x_length; i++) {
        for (int j = 0; j <= y_length; j++) {
            int best = i + j;
            if (i > 0 && j > 0)
                best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + !is_alike(x[i - 1], y[j - 1]));
            if (i > 1 && j > 1 && is_alike(x[i - 1], y[j - 2]) && is_alike(x[i - 2], y[j - 1]))
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[x_length][y_length];
}

// INT_MAX unless there are few mistakes, or one name starts with the other.
static int remoteness(const char *typed, const char *name) {
    int typed_length = (int)strnlen(typed, LONGEST_NAME);
    int name_length = (int)strnlen(name, LONGEST_NAME);
    int distance = edit_distance(typed, typed_length, name, name_length);
    int shorter = least(typed_length, name_length), dashes = (int)strspn(name, "-");
    bool is_stem = shorter - dashes >= SHORTEST_STEM && strncmp(typed, name, (size_t)shorter) == 0;
    return is_stem || distance * LETTERS_PER_MISTAKE <= name_length - dashes ? distance : INT_MAX;
}

const char *did_you_mean(Context *context, const char *typed, StringList names) {
    const char *closest = NULL;
    int best = INT_MAX;
    FOR_EACH (const char *, name, names) {
        int distance = remoteness(typed, *name);
        if (distance < best && strcmp(typed, *name) != 0) {
            closest = *name;
            best = distance;
        }
    }
    return closest ? format(context, "; did you mean '%s'?", closest) : "";
}
