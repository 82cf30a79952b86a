// enzyme.h: declarations of the kind that Enzyme's users write.
extern int enzyme_const, enzyme_out, enzyme_dup, enzyme_dupnoneed, enzyme_dupv, enzyme_dupnoneedv;
extern int enzyme_width, enzyme_primal_return, enzyme_const_return, enzyme_active_return;
extern int enzyme_dup_return, enzyme_noret, enzyme_allocated, enzyme_tape, enzyme_nofree;
extern int enzyme_not_overwritten, enzyme_byref, enzyme_runtime_activity, enzyme_strong_zero;
extern int enzyme_interleave, enzyme_scalar, enzyme_vector, enzyme_buffer;

typedef struct {
    double a, b;
} Two;

struct three {
    double a, b, c;
};

struct four {
    double v[4];
};

double __enzyme_autodiff(void *, ...);
Two __enzyme_autodiff2(void *, ...);
struct three __enzyme_autodiff3(void *, ...);
struct four __enzyme_autodiff4(void *, ...);
double __enzyme_fwddiff(void *, ...);
Two __enzyme_fwddiff2(void *, ...);
struct three __enzyme_fwddiff3(void *, ...);

// Files that are expanded together share one copy of these.
static inline double fourth(double x) { return x * x * x * x; }
static inline double fourth_slope(double x) { return __enzyme_autodiff(fourth, x); }
