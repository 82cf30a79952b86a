// flags.h: reads the flags of BLAS and LAPACK, whether they are enumerators or letters.
//
// No enumerator has the value of a letter with another meaning, so one test serves both.

#define PASTE_NOW(a, b, c, d) a##b##c##d
#define PASTE(a, b, c, d) PASTE_NOW(a, b, c, d)

typedef adc_integer integer;

#define ROW_MAJOR 101
#define COLUMN_MAJOR 102

// A flag for the BLAS that the rules call.
#ifdef CBLAS
#define EITHER(enumerator, letter) enumerator
#else
#define EITHER(enumerator, letter) letter
#endif
#define NO_TRANSPOSE EITHER(111, 'N')
#define TRANSPOSE EITHER(112, 'T')
#define UPPER_TRIANGLE EITHER(121, 'U')
#define LOWER_TRIANGLE EITHER(122, 'L')
#define NON_UNIT EITHER(131, 'N')
#define UNIT EITHER(132, 'U')
#define LEFT EITHER(141, 'L')
#define RIGHT EITHER(142, 'R')

#define IS_LETTER(flag, capital) (((flag) | 32) == ((capital) | 32))

// OpenBLAS also has 114, or 'R', to conjugate without transposing.
static bool is_transposed(int trans) {
    return trans == 112 || trans == 113 || IS_LETTER(trans, 'T') || IS_LETTER(trans, 'C');
}

static bool is_upper(int uplo) { return uplo == 121 || IS_LETTER(uplo, 'U'); }
static bool is_unit(int diag) { return diag == 132 || IS_LETTER(diag, 'U'); }
static bool is_left(int side) { return side == 141 || IS_LETTER(side, 'L'); }
