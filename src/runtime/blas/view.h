// view.h: a matrix or a vector in someone else's memory, whatever its layout.
//
// A transpose is the same memory in the other layout, so the rules have no cases for layouts,
// transposes, sides or triangles: each turns its operands into views of one standard problem.
// adc inlines every function that passes a view, so output has no trace of them. The long loops
// are in functions that take plain arguments, and that output keeps as they are.

#define SHARED static __attribute__((noinline))

enum { WHOLE, LOWER, UPPER };

typedef struct PASTE(blas_, LETTER, view, ) {
    real *data; // The element with the lowest address.
    integer rows, columns;
    integer stride; // From one column to the next, or one row.
    bool is_by_rows;
    int part;            // The cells that belong to the view: WHOLE, LOWER or UPPER.
    bool lacks_diagonal; // The diagonal is not stored: it is 1 in a primal, and 0 in a shadow.
    bool is_vector;      // It is one column, by rows, and its stride may be 0 or negative.
} View;

// ---- Shapes: views that have no memory yet ----

// The shape, in the array that a rule is given under this name.
#define IN(shape, array) located(shape, array, array##_stride)

static View located(View shape, const real *array, integer stride) {
    shape.data = (real *)array;
    shape.stride = stride;
    return shape;
}

static View transposed(View a) {
    int part = a.part == WHOLE ? WHOLE : LOWER + UPPER - a.part;
    return (View){a.data,        a.columns, a.rows,           a.stride,
                  !a.is_by_rows, part,      a.lacks_diagonal, false};
}

static View transposed_if(bool condition, View a) { return condition ? transposed(a) : a; }

// The same cells as a matrix in columns.
static View stored(View a) { return transposed_if(a.is_by_rows, a); }

static View vector(integer n) {
    return (View){.rows = n, .columns = 1, .is_by_rows = true, .is_vector = true};
}

static View matrix(int layout, integer rows, integer columns) {
    return (View){.rows = rows, .columns = columns, .is_by_rows = layout == ROW_MAJOR};
}

// A matrix that has this size once `trans` is applied to it.
static View operand(int layout, int trans, integer rows, integer columns) {
    bool is_by_rows = (layout == ROW_MAJOR) != is_transposed(trans);
    return (View){.rows = rows, .columns = columns, .is_by_rows = is_by_rows};
}

static View part_of(View a, int part, bool lacks_diagonal) {
    a.part = part;
    a.lacks_diagonal = lacks_diagonal;
    return a;
}

static View triangle(int layout, int uplo, integer n) {
    return part_of(matrix(layout, n, n), is_upper(uplo) ? UPPER : LOWER, false);
}

static View triangular_operand(int layout, int uplo, int trans, int diag, integer n) {
    View a = triangle(layout, uplo, n);
    return transposed_if(is_transposed(trans), part_of(a, a.part, is_unit(diag)));
}

// B A is the transpose of A' B', so a matrix on the right is one on the left of the transposes.
// These give that B and that A.
static View beside(int layout, int side, integer m, integer n) {
    return transposed_if(!is_left(side), matrix(layout, m, n));
}

static View left_factor(int layout, int side, int uplo, int trans, int diag, View b) {
    return transposed_if(!is_left(side), triangular_operand(layout, uplo, trans, diag, b.rows));
}

// Tells adc which memory a core's argument covers.
#define COVERS(array, layout, rows, columns, stride)                                               \
    adc_array(array, (layout) == ROW_MAJOR ? (rows) : (columns),                                   \
              (layout) == ROW_MAJOR ? (columns) : (rows), stride)
#define COVERS_OPERAND(array, layout, trans, rows, columns, stride)                                \
    COVERS(array, ((layout) == ROW_MAJOR) != is_transposed(trans) ? ROW_MAJOR : COLUMN_MAJOR,      \
           rows, columns, stride)

// ---- Pieces ----

// BLAS runs through a vector with a negative stride from its far end.
static bool runs_backward(View x) { return x.is_vector && x.stride < 0; }

static real *cell(View a, integer i, integer j) {
    if (runs_backward(a))
        i -= a.rows - 1;
    return a.data + (ptrdiff_t)(a.is_by_rows ? i : j) * a.stride + (a.is_by_rows ? j : i);
}

static View block(View a, integer i, integer j, integer rows, integer columns) {
    real *data = cell(a, runs_backward(a) ? i + rows - 1 : i, j);
    return (View){data, rows, columns, a.stride, a.is_by_rows, WHOLE, false, a.is_vector};
}

// A square on the diagonal, with the same triangle.
static View diagonal_block(View a, integer i, integer size) {
    return part_of(block(a, i, i, size, size), a.part, a.lacks_diagonal);
}

// The rows of column j that belong to the view run from `first_row` to just before `end_row`.
static integer first_row(View a, integer j) { return a.part == LOWER ? j + a.lacks_diagonal : 0; }
static integer end_row(View a, integer j) {
    return a.part == UPPER ? j + !a.lacks_diagonal : a.rows;
}

// The steps in memory from a cell to the one below it, and to the one on its right.
static integer down(View a) { return a.is_by_rows ? a.stride : 1; }
static integer along(View a) { return a.is_by_rows ? 1 : a.stride; }

// ---- Memory of the rules' own ----

static real *allocate_zeros(size_t count) {
    real *data = calloc(count, sizeof(real));
    if (!data)
        adc_fail("out of memory for the derivative of a BLAS or LAPACK routine");
    return data;
}

// Zeros in the shape of `a`. The caller frees their `data`.
static View zeros_like(View a) {
    integer rows = a.rows > 0 ? a.rows : 1, columns = a.columns > 0 ? a.columns : 1;
    return located(a, allocate_zeros((size_t)rows * columns), a.is_by_rows ? columns : rows);
}
