// A sparse matrix, as a list of its entries.
typedef struct {
    int n, count;
    int *row, *column;
    double *value;
} Matrix;

void solve(const Matrix *a, const double *b, double *u);
void solve_floats(const Matrix *a, const float *b, float *u);
void solve_diagonal(const Matrix *a, const double *b, double *u);
