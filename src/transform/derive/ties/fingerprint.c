// fingerprint.c: runs a function on random residues, with hashing in place of what is no
// polynomial.
//
// Ops that are spelled alike therefore get the same numbers. A loop's counter stands for that of
// any loop as deep, which lets one loop's `z[i]` match another's, and a load match the store before
// it.
#include "transform/derive/ties/fingerprint.h"

#include "support/memo.h"

#include <math.h>

#define PRIME UINT64_C(4294967291)

static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent; exponent /= 2, base = base * base % PRIME)
        if (exponent % 2)
            result = result * base % PRIME;
    return result;
}

static uint64_t inverse(uint64_t residue) { return power(residue, PRIME - 2); }

// A float is a whole number times a power of two, so it has a residue of its own.
static uint64_t residue_of(long double number) {
    enum { BITS = 64 };
    if (!isfinite(number) || number == 0)
        return number != 0;
    int exponent = 0;
    uint64_t whole = (uint64_t)ldexpl(fabsl(frexpl(number, &exponent)), BITS) % PRIME;
    uint64_t scale = power(2, (uint64_t)((int64_t)PRIME - 1 + exponent - BITS));
    return (number < 0 ? PRIME - whole : whole) * scale % PRIME;
}

Fingerprint number_fingerprint(long double number) {
    uint64_t residue = residue_of(number);
    return (Fingerprint){{residue, residue}, isfinite((double)number) ? (double)number : 1, 0};
}

static Fingerprint times(Fingerprint fingerprint, uint64_t residue, long double factor) {
    for (int i = 0; i < COUNT_OF(fingerprint.samples); i++)
        fingerprint.samples[i] = fingerprint.samples[i] * residue % PRIME;
    fingerprint.real = (double)(fingerprint.real * factor);
    fingerprint.drift = (double)(fingerprint.drift * factor);
    return fingerprint;
}

Fingerprint add_fingerprints(Fingerprint first, long double scale, Fingerprint second) {
    second = times(second, residue_of(scale), scale);
    for (int i = 0; i < COUNT_OF(first.samples); i++)
        first.samples[i] = (first.samples[i] + second.samples[i]) % PRIME;
    first.real += second.real;
    first.drift += second.drift;
    return first;
}

static Fingerprint multiply(Fingerprint first, Fingerprint second) {
    for (int i = 0; i < COUNT_OF(first.samples); i++)
        first.samples[i] = first.samples[i] * second.samples[i] % PRIME;
    first.drift = first.drift * second.real + first.real * second.drift;
    first.real *= second.real;
    return first;
}

Fingerprint divide_fingerprint(Fingerprint fingerprint, long double divisor) {
    return times(fingerprint, inverse(residue_of(divisor)), 1 / divisor);
}

bool are_same_sum(Fingerprint first, Fingerprint second) {
    return first.samples[0] == second.samples[0] && first.samples[1] == second.samples[1];
}

uint64_t zero_set_of(Fingerprint fingerprint) {
    return fingerprint.samples[0] * inverse(fingerprint.samples[1]) % PRIME;
}

// ---- Values ----

// The last varied float that was stored at one address.
typedef struct {
    bool is_set;
    Fingerprint value;
} LastStore;

typedef struct {
    const Activity *activity;
    Fingerprint *table;
    Memo *stores; // By the fingerprint of the address.
} Sampler;

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 29);
}

static uint64_t word_of(Fingerprint fingerprint) {
    return fingerprint.samples[0] * PRIME + fingerprint.samples[1];
}

static Fingerprint random_fingerprint(uint64_t seed, bool is_varied) {
    uint64_t first = mix(seed, 1), second = mix(first, 2), third = mix(second, 3);
    return (Fingerprint){{first % PRIME, second % PRIME},
                         1 + (double)(second % PRIME) / (double)PRIME,
                         is_varied ? 1 + (double)(third % PRIME) / (double)PRIME : 0};
}

Fingerprint fingerprint_of(const Fingerprint *table, const Value *value) {
    if (!ir_is_constant(value))
        return table[value->index];
    if (value->kind == VALUE_FLOAT || value->kind == VALUE_INTEGER)
        return number_fingerprint(value->kind == VALUE_FLOAT ? value->real
                                                             : (long double)value->integer);
    uint64_t seed = 0;
    for (const char *name = value->kind == VALUE_GLOBAL ? value->global->name : ""; *name; name++)
        seed = mix(seed, (unsigned char)*name);
    return random_fingerprint(seed, false);
}

static uint64_t hash_of(const Sampler *sampler, const Op *op) {
    bool commutes = op->code == OP_FMAX || op->code == OP_FMIN;
    uint64_t sum = op->field ? (uint64_t)op->field->offset : 0;
    for (int i = 0; i < op->operands.count; i++)
        sum += mix(commutes ? 1 : (uint64_t)i + 1,
                   word_of(fingerprint_of(sampler->table, op_operand(op, i))));
    return mix(sum, op->code);
}

static bool sample_polynomial(const Sampler *sampler, const Op *op, Fingerprint *result) {
    const Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1);
    Fingerprint left = fingerprint_of(sampler->table, x), zero = {0};
    Fingerprint right = fingerprint_of(sampler->table, y);
    if (op->code == OP_ADD || op->code == OP_SUB)
        *result = add_fingerprints(left, op->code == OP_ADD ? 1 : -1, right);
    else if (op->code == OP_NEG)
        *result = add_fingerprints(zero, -1, left);
    else if (op->code == OP_CONVERT && is_float(x->type) == is_float(op_result(op)->type))
        *result = left;
    else if (op->code == OP_MUL)
        *result = multiply(left, right);
    else if (op->code == OP_DIV && ir_is_finite_nonzero(y))
        *result = divide_fingerprint(left, y->real);
    else
        return false;
    return true;
}

static LastStore *last_store(const Sampler *sampler, const Op *access) {
    static const MemoTable stores = {sizeof(LastStore)};
    uint64_t address = word_of(fingerprint_of(sampler->table, op_operand(access, 0)));
    return memo_record(sampler->stores, &stores, MEMO_KEY(address));
}

static Fingerprint sample(Sampler *sampler, const Value *value) {
    const Op *op = value->op;
    bool moves = is_varied(sampler->activity->graph, value);
    if (!op || !(op_is_pure(op) || op->code == OP_LOAD) || op->results.count > 1)
        return random_fingerprint((uint64_t)value->index, moves);
    Fingerprint polynomial;
    if (sample_polynomial(sampler, op, &polynomial))
        return polynomial;
    const LastStore *store = op->code == OP_LOAD ? last_store(sampler, op) : NULL;
    return store && store->is_set ? store->value : random_fingerprint(hash_of(sampler, op), moves);
}

static void sample_region(Sampler *sampler, const Region *region, int depth) {
    FOR_EACH (Value *const, argument, region->arguments) {
        bool is_counter = region->owner && is_integer((*argument)->type);
        sampler->table[(*argument)->index] =
            is_counter ? random_fingerprint(~(uint64_t)depth, false) : sample(sampler, *argument);
    }
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            sample_region(sampler, op->regions[i], depth + op_is_loop(op));
        FOR_EACH (Value *const, result, op->results)
            sampler->table[(*result)->index] = sample(sampler, *result);
        if (op->code == OP_STORE && is_varied(sampler->activity->graph, op_operand(op, 1)))
            *last_store(sampler, op) =
                (LastStore){true, fingerprint_of(sampler->table, op_operand(op, 1))};
    }
}

void take_fingerprints(const Activity *activity, const Function *function, Fingerprint *table) {
    Sampler sampler = {activity, table, memo_new(context_of(activity))};
    sample_region(&sampler, function->body, 0);
}
