/* Escapes, wide strings and __func__ give the weights. */
// at: 0.5 1.25
#include <stddef.h>

double f(const double *x) {
    const char narrow[] = "a\"\\\n\0011\xfe"
                          "f?"
                          "?/é";
    const wchar_t *wide = L"\x1234"
                          L"5é\U0001F600";
    const unsigned short pairs[] = u"\U0001F600z";
    const unsigned *full = U"\U0001F600";
    char padded[8] = "ab";
    double sum = 0;
    for (size_t i = 0; i < sizeof narrow; i++)
        sum = 0.5 * sum + (unsigned char)narrow[i] * x[0];
    for (int i = 0; i < 4; i++)
        sum = 0.5 * sum + (wide[i] % 101 + pairs[i] % 103 + padded[2 * i]) * x[1];
    return sum * x[0] * (full[0] % 7 + __func__[0] + sizeof __func__);
}
