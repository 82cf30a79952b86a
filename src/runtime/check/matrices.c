// matrices.c: in a child, has a matrix filled in and multiplies a direction by it.
#include "calls.h"

#include <stdlib.h>
#include <string.h>

// How a generated pattern starts.
typedef struct {
    int rows, columns, nonzeros;
    int *row, *column;
} Pattern;

// For each row or column, its place among the inputs or the outputs.
typedef struct {
    size_t *places;
    size_t count;
} Side;

static Side side_of(Elements elements, const int *primals) {
    Side side = {adc_allocate(elements.count, sizeof *side.places), 0};
    for (; *primals >= 0; primals++)
        for (size_t i = 0; i < elements.count; i++)
            if (elements.items[i]->shape->primal == *primals)
                side.places[side.count++] = i;
    return side;
}

typedef struct {
    const Job *job;
    Side rows, columns;
    char *values;
    double *product;
} Product;

static void add_term(const Product *product, size_t row, size_t column, size_t entry) {
    const Direction *direction = product->job->direction;
    size_t input = product->columns.places[column];
    const Shape *type = &product->job->form->element;
    double value = adc_load(&(Element){.shape = type}, product->values + entry * type->size);
    if (input >= direction->first && input < direction->end)
        product->product[product->rows.places[row]] += value * direction->rates[input];
}

// A float whose bits are all set is NaN, so an entry that is not written stands out.
static char *unset_values(const Form *form, size_t count) {
    return memset(adc_allocate(count, form->element.size), 0xFF, count * form->element.size);
}

static void multiply_dense(const Arguments *arguments, Product *product) {
    const Form *form = product->job->form;
    size_t rows = product->rows.count, columns = product->columns.count;
    *adc_slot_of(arguments, SLOT_MATRIX) = product->values = unset_values(form, rows * columns);
    *adc_slot_of(arguments, SLOT_GRADIENT) = unset_values(form, columns);
    form->call(arguments->primals, arguments->shadows);
    for (size_t entry = 0; entry < rows * columns; entry++)
        add_term(product, entry / columns, entry % columns, entry);
}

static void sketch_pattern(Sketch *sketch, const Pattern *pattern) {
    size_t longer = (size_t)(pattern->rows > pattern->columns ? pattern->rows : pattern->columns);
    *sketch = (Sketch){(size_t)pattern->rows, (size_t)pattern->columns, (size_t)pattern->nonzeros,
                       .grain = (longer + SKETCH_CELLS - 1) / SKETCH_CELLS};
    for (int i = 0; i < pattern->nonzeros; i++)
        sketch->cells[pattern->row[i] / sketch->grain][pattern->column[i] / sketch->grain] = true;
}

static void multiply_sparse(const Caller *caller, Product *product) {
    const Arguments *arguments = &caller->arguments;
    const Form *form = product->job->form;
    form->make_pattern(arguments->primals, arguments->shadows);
    const Pattern *pattern = *adc_slot_of(arguments, SLOT_PATTERN);
    sketch_pattern(&caller->outcome->sketches[form->kind], pattern);
    *adc_slot_of(arguments, SLOT_MATRIX) = product->values =
        unset_values(form, (size_t)pattern->nonzeros);
    form->call(arguments->primals, arguments->shadows);
    for (size_t entry = 0; entry < (size_t)pattern->nonzeros; entry++) {
        size_t row = (size_t)pattern->row[entry], column = (size_t)pattern->column[entry];
        add_term(product, row, column, entry);
        if (form->kind == FORM_HESSIAN && row != column)
            add_term(product, column, row, entry); // NOLINT(readability-suspicious-call-argument)
    }
}

void adc_multiply_by_matrix(const Caller *caller, const Job *job) {
    const Arguments *arguments = &caller->arguments;
    const Form *form = job->form;
    Elements rows = form->kind == FORM_JACOBIAN ? arguments->outputs : arguments->inputs;
    Product product = {job, side_of(rows, form->rows), side_of(arguments->inputs, form->columns),
                       .product = caller->outcome->derivatives};
    memset(product.product, 0, rows.count * sizeof *product.product);
    if (form->make_pattern)
        multiply_sparse(caller, &product);
    else
        multiply_dense(arguments, &product);
    free(product.rows.places);
    free(product.columns.places);
}
