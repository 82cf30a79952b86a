/* The checked forms that fortified headers expand the block and string functions to. */
// at: 0.3 0.7
#define ROOM(p) __builtin_object_size(p, 0)

double f(const double *x) {
    double a[2], b[3];
    char name[8];
    __builtin___memcpy_chk(a, x, sizeof a, ROOM(a));
    __builtin___memset_chk(b, 0, sizeof b, ROOM(b));
    __builtin___memmove_chk(b + 1, a, sizeof a, __builtin_dynamic_object_size(b + 1, 0));
    __builtin___memset_chk(a, 0, sizeof a[0], ROOM(a));
    __builtin___snprintf_chk(name, sizeof name, 0, ROOM(name), "%d", 12);
    return b[0] + b[1] * b[2] + a[0] + a[1] * name[1];
}
