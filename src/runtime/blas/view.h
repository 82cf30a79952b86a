// view.h: a matrix or a vector in someone else's memory, whatever its layout.
//
// A transpose is the same memory in the other layout, so the rules have no cases for layouts,
// transposes, sides or triangles: each turns its operands into views of one standard problem.

enum { WHOLE, LOWER, UPPER };

typedef struct PASTE(blas_, LETTER, view, ) {
    real *data; // The element (0, 0).
    integer rows, columns;
    integer stride; // From one column to the next, or one row. Only a vector's can be below 1.
    bool is_by_rows;
    int part;            // The cells that belong to the view: WHOLE, LOWER or UPPER.
    bool lacks_diagonal; // The diagonal is not stored: it is 1 in a primal, and 0 in a shadow.
} View;

// ---- Shapes: views that have no memory yet ----

// The shape, in the array that a rule is given under this name.
#define IN(shape, array) located(shape, array, array##_stride)

// BLAS runs through a vector with a negative stride from its far end.
static View located(View shape, const real *array, integer stride) {
    ptrdiff_t start = stride < 0 && shape.rows > 0 ? (ptrdiff_t)(1 - shape.rows) * stride : 0;
    shape.data = (real *)array + start;
    shape.stride = stride;
    return shape;
}

static View transposed(View a) {
    int part = a.part == WHOLE ? WHOLE : LOWER + UPPER - a.part;
    return (View){a.data, a.columns, a.rows, a.stride, !a.is_by_rows, part, a.lacks_diagonal};
}

static View transposed_if(bool condition, View a) { return condition ? transposed(a) : a; }

static View vector(integer n) { return (View){.rows = n, .columns = 1, .is_by_rows = true}; }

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

// Tells adc which memory a core's argument covers.
#define COVERS(array, layout, rows, columns, stride)                                               \
    adc_array(array, (layout) == ROW_MAJOR ? (rows) : (columns),                                   \
              (layout) == ROW_MAJOR ? (columns) : (rows), stride)
#define COVERS_OPERAND(array, layout, trans, rows, columns, stride)                                \
    COVERS(array, ((layout) == ROW_MAJOR) != is_transposed(trans) ? ROW_MAJOR : COLUMN_MAJOR,      \
           rows, columns, stride)

// ---- Pieces ----

static real *cell(View a, integer i, integer j) {
    return a.data + (a.is_by_rows ? (ptrdiff_t)i * a.stride + j : (ptrdiff_t)j * a.stride + i);
}

static View block(View a, integer i, integer j, integer rows, integer columns) {
    return (View){cell(a, i, j), rows, columns, a.stride, a.is_by_rows, WHOLE, false};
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

// The pointer and the increment by which BLAS knows a view of one column.
static integer increment(View x) { return x.is_by_rows ? x.stride : 1; }
static real *lowest(View x) {
    return increment(x) < 0 && x.rows > 0 ? cell(x, x.rows - 1, 0) : x.data;
}

// ---- Memory of the rules' own ----

// Zeros in the shape of `a`. The caller frees their `data`.
static View zeros_like(View a) {
    size_t rows = a.rows > 0 ? a.rows : 1, columns = a.columns > 0 ? a.columns : 1;
    real *data = calloc(rows * columns, sizeof(real));
    if (!data)
        adc_fail("out of memory for the derivative of a BLAS or LAPACK routine");
    integer stride = a.is_by_rows ? columns : rows;
    return (View){data, a.rows, a.columns, stride, a.is_by_rows, a.part, a.lacks_diagonal};
}
