// formula.c: the arithmetic and the spelling of formulas.
#include "schedule/tapes/formula.h"

#include "support/text.h"

#include <math.h>
#include <string.h>

// Beyond these, the terms that weigh least and the further factors are dropped.
enum { MOST_TERMS = 40, MOST_FACTORS = 12, MOST_SHOWN = 4 };

#define LARGE 100.0

static double weight_of(const Monomial *term) {
    return term->coefficient * pow(LARGE, term->factors.count);
}

static bool are_alike(const Monomial *first, const Monomial *second) {
    for (int i = 0; i < first->factors.count && i < second->factors.count; i++)
        if (first->factors.items[i] != second->factors.items[i])
            return false;
    return first->factors.count == second->factors.count;
}

static void add_term(Context *context, Formula *formula, Monomial term) {
    Monomial *lightest = formula->items;
    FOR_EACH (Monomial, other, *formula) {
        if (are_alike(other, &term)) {
            other->coefficient += term.coefficient;
            if (fabs(other->coefficient) <= 1e-9 * fabs(term.coefficient))
                *other = POP(*formula);
            return;
        }
        lightest = fabs(weight_of(other)) < fabs(weight_of(lightest)) ? other : lightest;
    }
    if (formula->count < MOST_TERMS && term.coefficient != 0)
        PUSH(context, *formula, term);
    else if (lightest && fabs(weight_of(&term)) > fabs(weight_of(lightest)))
        *lightest = term;
}

// ---- Arithmetic ----

Formula formula_number(Context *context, double number) {
    Formula formula = {0};
    add_term(context, &formula, (Monomial){.coefficient = number});
    return formula;
}

Formula formula_quantity(Context *context, const Quantity *quantity) {
    Formula formula = {0};
    PUSH(context, formula, ((Monomial){.coefficient = 1}));
    PUSH(context, LAST(formula).factors, quantity);
    return formula;
}

Formula formula_add(Context *context, Formula first, double scale, Formula second) {
    Formula sum = {0};
    FOR_EACH (const Monomial, term, first)
        PUSH(context, sum, *term);
    FOR_EACH (const Monomial, term, second)
        add_term(context, &sum, (Monomial){scale * term->coefficient, term->factors});
    return sum;
}

static Monomial product_of(Context *context, const Monomial *first, const Monomial *second) {
    Monomial product = {.coefficient = first->coefficient * second->coefficient};
    QuantityList x = first->factors, y = second->factors;
    for (int i = 0, k = 0; i + k < x.count + y.count && i + k < MOST_FACTORS;) {
        bool is_first =
            k == y.count || (i < x.count && strcmp(x.items[i]->name, y.items[k]->name) <= 0);
        PUSH(context, product.factors, is_first ? x.items[i++] : y.items[k++]);
    }
    return product;
}

Formula formula_multiply(Context *context, Formula first, Formula second) {
    Formula product = {0};
    FOR_EACH (const Monomial, x, first)
        FOR_EACH (const Monomial, y, second)
            add_term(context, &product, product_of(context, x, y));
    return product;
}

static Formula power_of(Context *context, Formula base, int exponent) {
    Formula power = formula_number(context, 1);
    for (int i = 0; i < exponent; i++)
        power = formula_multiply(context, power, base);
    return power;
}

// Gives the term without that factor, and how often it had it.
static Formula without_factor(Context *context, const Monomial *term, const Quantity *factor,
                              int *exponent) {
    Formula rest = formula_number(context, term->coefficient);
    *exponent = 0;
    FOR_EACH (const Quantity *const, other, term->factors)
        if (*other == factor)
            ++*exponent;
        else
            rest = formula_multiply(context, rest, formula_quantity(context, *other));
    return rest;
}

Formula formula_replace(Context *context, Formula formula, const Quantity *old, Formula by) {
    Formula result = {0};
    FOR_EACH (const Monomial, term, formula) {
        int exponent = 0;
        Formula rest = without_factor(context, term, old, &exponent);
        Formula power = power_of(context, by, exponent);
        result = formula_add(context, result, 1, formula_multiply(context, rest, power));
    }
    return result;
}

// By the midpoint rule, the sum is about the integral from lower - 1/2 to upper - 1/2.
Formula formula_sum(Context *context, Formula formula, const Quantity *counter, Formula lower,
                    Formula upper) {
    Formula half = formula_number(context, 0.5), sum = {0};
    lower = formula_add(context, lower, -1, half);
    upper = formula_add(context, upper, -1, half);
    FOR_EACH (const Monomial, term, formula) {
        int exponent = 0;
        Formula rest = without_factor(context, term, counter, &exponent);
        Formula high = power_of(context, upper, exponent + 1);
        Formula span = formula_add(context, high, -1, power_of(context, lower, exponent + 1));
        sum =
            formula_add(context, sum, 1.0 / (exponent + 1), formula_multiply(context, rest, span));
    }
    return sum;
}

// ---- Reading ----

bool formula_as_number(Formula formula, double *number) {
    *number = formula_weight(formula);
    return formula.count == 0 || (formula.count == 1 && !formula.items[0].factors.count);
}

double formula_weight(Formula formula) {
    double weight = 0;
    FOR_EACH (const Monomial, term, formula)
        weight += weight_of(term);
    return weight;
}

// Whether the other term has all of its factors and more, and so outgrows it for any sizes.
static bool is_outgrown_by(const Monomial *term, const Monomial *other) {
    int matched = 0;
    FOR_EACH (const Quantity *const, factor, other->factors)
        matched += matched < term->factors.count && term->factors.items[matched] == *factor;
    return matched == term->factors.count && other->factors.count > matched;
}

static bool is_negligible(Formula shown, const Monomial *term) {
    FOR_EACH (const Monomial, other, shown)
        if (is_outgrown_by(term, other) && fabs(weight_of(term)) < 0.1 * weight_of(other))
            return true;
    return false;
}

Formula leading_terms(Context *context, Formula formula) {
    Formula rest = formula_add(context, formula, 0, (Formula){0}), shown = {0};
    while (rest.count && shown.count < MOST_SHOWN) {
        Monomial *heaviest = rest.items;
        FOR_EACH (Monomial, term, rest)
            heaviest = fabs(weight_of(term)) > fabs(weight_of(heaviest)) ? term : heaviest;
        if (!is_negligible(shown, heaviest))
            PUSH(context, shown, *heaviest);
        *heaviest = POP(rest);
    }
    return shown;
}

static void append_term(Text *text, const Monomial *term) {
    double size = fabs(term->coefficient);
    QuantityList factors = term->factors;
    bool has_number = size != 1 || !factors.count;
    if (has_number)
        text_format(text, size < 100 ? "%.3g" : "%.0f", size);
    for (int i = 0, next = 0; i < factors.count; i = next) {
        while (next < factors.count && factors.items[next] == factors.items[i])
            next++;
        text_format(text, "%s%s", i || has_number ? "*" : "", factors.items[i]->name);
        if (next - i > 1)
            text_format(text, "^%d", next - i);
    }
}

const char *formula_text(Context *context, Formula formula) {
    Text text = {.context = context};
    FOR_EACH (const Monomial, term, formula) {
        if (term != formula.items || term->coefficient < 0)
            text_append(&text, term->coefficient < 0 ? " - " : " + ");
        append_term(&text, term);
    }
    return formula.count ? text_string(&text) : "0";
}
