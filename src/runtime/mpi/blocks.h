// blocks.h: moves derivatives between shadows and the blocks that travel. A null shadow reads as
// zeros, and drops what is written to it.
//
// This file and those after it are read once for each precision, which defines `real`, `REAL` and
// `REAL_INT` for its types, and `TYPED` to give a name its suffix.

static real *TYPED(mpi_zeros)(size_t length) {
    real *block = calloc(length ? length : 1, sizeof *block);
    if (!block)
        ADC_FAIL("out of memory for the derivatives of messages; send smaller ones");
    return block;
}

static real *TYPED(mpi_part)(real *shadow, ptrdiff_t offset) {
    return shadow ? shadow + offset : NULL;
}

static real *TYPED(mpi_copy)(const real *shadow, size_t length) {
    real *block = TYPED(mpi_zeros)(length);
    if (shadow)
        for (size_t i = 0; i < length; i++)
            block[i] = shadow[i];
    return block;
}

/// Moves adjoints to a new block, and leaves zeros.
static real *TYPED(mpi_take)(real *shadow, size_t length) {
    real *block = TYPED(mpi_copy)(shadow, length);
    if (shadow)
        for (size_t i = 0; i < length; i++)
            shadow[i] = 0;
    return block;
}

/// Stores tangents, and frees their block.
static void TYPED(mpi_put)(real *shadow, real *block, size_t length) {
    if (shadow)
        for (size_t i = 0; i < length; i++)
            shadow[i] = block[i];
    free(block);
}

/// Adds adjoints, and frees their block.
static void TYPED(mpi_add)(real *shadow, real *block, size_t length) {
    if (shadow)
        for (size_t i = 0; i < length; i++)
            shadow[i] += block[i];
    free(block);
}
