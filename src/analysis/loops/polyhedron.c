// polyhedron.c: keeps linear constraints, and has isl maximise over them.
//
// isl allocates outside the arena, so nothing here may unwind while its objects are alive.
#include "analysis/loops/polyhedron.h"

#include <isl/aff.h>
#include <isl/ilp.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <math.h>
#include <string.h>

enum { MOST_OPERATIONS = 200000 }; // Of isl's, for one question.

// ---- Constraints ----

// The term's position in a LinearForm, or -1 if there is no space for it.
static int position_of(Polyhedron *set, const Term *term) {
    if (term->degree == 0)
        return 0;
    for (int i = 0; i < set->coordinate_count; i++)
        if (terms_are_alike(&set->coordinates[i], term))
            return 1 + i;
    if (set->coordinate_count == MOST_COORDINATES)
        return -1;
    set->coordinates[set->coordinate_count++] = *term;
    return set->coordinate_count;
}

static bool linearize(Polyhedron *set, const Polynomial *polynomial, LinearForm *form) {
    *form = (LinearForm){0};
    if (!polynomial_is_modest(*polynomial))
        return false;
    for (int i = 0; i < polynomial->term_count; i++) {
        int position = position_of(set, &polynomial->terms[i]);
        if (position < 0)
            return false;
        form->coefficients[position] = polynomial->terms[i].coefficient;
    }
    return true;
}

void constrain_at_most(Polyhedron *set, Polynomial lesser, Polynomial greater) {
    Polynomial slack = polynomial_subtract(greater, lesser);
    LinearForm form;
    if (set->constraint_count == MOST_CONSTRAINTS || !linearize(set, &slack, &form))
        return;
    for (int i = 0; i < set->constraint_count; i++)
        if (memcmp(&set->constraints[i], &form, sizeof form) == 0)
            return;
    set->constraints[set->constraint_count++] = form;
}

void constrain_to_zero(Polyhedron *set, Polynomial polynomial) {
    constrain_at_most(set, (Polynomial){0}, polynomial);
    constrain_at_most(set, polynomial, (Polynomial){0});
}

// ---- Questions ----

static isl_basic_set *as_isl_set(const Polyhedron *set, isl_space *space) {
    isl_ctx *isl = isl_space_get_ctx(space);
    int width = 1 + set->coordinate_count;
    isl_mat *rows = isl_mat_alloc(isl, set->constraint_count, width);
    for (int i = 0; i < set->constraint_count; i++)
        for (int k = 0; k < width; k++)
            rows = isl_mat_set_element_si(rows, i, k, (int)set->constraints[i].coefficients[k]);
    return isl_basic_set_from_constraint_matrices(space, isl_mat_alloc(isl, 0, width), rows,
                                                  isl_dim_cst, isl_dim_set, isl_dim_param,
                                                  isl_dim_div);
}

static isl_aff *as_isl_function(const LinearForm *form, int coordinate_count, isl_space *space) {
    isl_aff *function = isl_aff_zero_on_domain_space(space);
    for (int i = 0; i < coordinate_count; i++)
        function =
            isl_aff_set_coefficient_si(function, isl_dim_in, i, (int)form->coefficients[1 + i]);
    return isl_aff_set_constant_si(function, (int)form->coefficients[0]);
}

static long double as_number(isl_val *maximum) {
    if (isl_val_is_nan(maximum) == isl_bool_true)
        return -INFINITY;
    return isl_val_is_int(maximum) == isl_bool_true ? isl_val_get_d(maximum) : INFINITY;
}

long double greatest_in(Polyhedron *set, Polynomial polynomial) {
    LinearForm form;
    isl_ctx *isl = linearize(set, &polynomial, &form) ? isl_ctx_alloc() : NULL;
    if (!isl)
        return INFINITY;
    isl_options_set_on_error(isl, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(isl, MOST_OPERATIONS);
    isl_space *space = isl_space_set_alloc(isl, 0, set->coordinate_count);
    isl_aff *function = as_isl_function(&form, set->coordinate_count, isl_space_copy(space));
    isl_basic_set *points = as_isl_set(set, space);
    isl_val *maximum = isl_basic_set_max_val(points, function);
    long double greatest = as_number(maximum);
    isl_val_free(maximum);
    isl_basic_set_free(points);
    isl_aff_free(function);
    isl_ctx_free(isl);
    return greatest;
}

Range range_in(Polyhedron *set, Polynomial polynomial) {
    long double high = greatest_in(set, polynomial);
    return (Range){high == -INFINITY ? INFINITY : -greatest_in(set, polynomial_negate(polynomial)),
                   high};
}
