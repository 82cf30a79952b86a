/* trace_store.h: a ready-made trace: a tree of entries in the order they were made, with a hash
 * table at each node.
 *
 * A path is the addresses of the calls that lead to an entry and then its own, joined by '/'. The
 * functions here take only traces of this store. */
#ifndef ADC_TRACE_STORE_H
#define ADC_TRACE_STORE_H

#ifdef __ADC__
#pragma GCC system_header
#endif

#include "trace_interface.h"

typedef struct {
    AdcRole role;
    char *address;
    AdcValue value;    /* A call has none. */
    AdcValue gradient; /* Of a choice that one was asked of. */
    double score;
    AdcTrace *trace; /* Of a call. */
} AdcEntry;

typedef struct {
    AdcTrace base;
    char *function; /* Null until a model begins to fill it. */
    AdcEntry *entries;
    size_t count, capacity;
    size_t *slots; /* Twice the capacity. Each is 0, or 1 more than an entry's index. */
} AdcStore;

/* ---- Entries ---- */

/* Arguments and the result have no address of their own to be found at. */
static inline bool adc_internal_is_addressed(AdcRole role) {
    return role != ADC_ROLE_ARGUMENT && role != ADC_ROLE_RESULT;
}

static inline size_t *adc_internal_slot(const AdcStore *store, const char *address, size_t length) {
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ hash >> 15 ^ (unsigned char)address[i]) * 2654435761U;
    for (hash ^= hash >> 15;; hash++) {
        size_t *slot = &store->slots[hash & (2 * store->capacity - 1)];
        const char *taken = *slot ? store->entries[*slot - 1].address : NULL;
        if (!taken || (strncmp(taken, address, length) == 0 && !taken[length]))
            return slot;
    }
}

static inline AdcEntry *adc_internal_entry(const AdcTrace *trace, const char *address,
                                           size_t length) {
    const AdcStore *store = (const AdcStore *)trace;
    size_t slot = store && store->count ? *adc_internal_slot(store, address, length) : 0;
    return slot ? &store->entries[slot - 1] : NULL;
}

static inline void adc_internal_index(AdcStore *store, size_t index) {
    const AdcEntry *entry = &store->entries[index];
    if (adc_internal_is_addressed(entry->role))
        *adc_internal_slot(store, entry->address, strlen(entry->address)) = index + 1;
}

static inline void adc_internal_grow(AdcStore *store) {
    size_t capacity = store->capacity ? 2 * store->capacity : 4;
    store->entries = (AdcEntry *)adc_internal_resize(store->entries, capacity * sizeof(AdcEntry));
    store->slots = (size_t *)adc_internal_resize(store->slots, 2 * capacity * sizeof(size_t));
    store->capacity = capacity;
    memset(store->slots, 0, 2 * capacity * sizeof(size_t));
    for (size_t i = 0; i < store->count; i++)
        adc_internal_index(store, i);
}

static inline AdcEntry *adc_internal_append(AdcTrace *trace, AdcRole role, const char *address,
                                            size_t length) {
    AdcStore *store = (AdcStore *)trace;
    if (memchr(address, '/', length))
        adc_internal_fail("the address '%s' holds a '/', which joins the parts of a path", address);
    if (adc_internal_is_addressed(role) && adc_internal_entry(trace, address, length))
        adc_internal_fail("the address '%s' is used twice in one call of '%s'; tell them apart "
                          "with ADC_AT",
                          address, store->function);
    if (store->count == store->capacity)
        adc_internal_grow(store);
    AdcEntry *entry = (AdcEntry *)memset(&store->entries[store->count], 0, sizeof *entry);
    entry->role = role;
    entry->address = (char *)adc_internal_copy(address, length + 1);
    entry->address[length] = '\0';
    adc_internal_index(store, store->count++);
    return entry;
}

static inline void adc_internal_assign(AdcValue *owned, AdcValue value) {
    value.data = adc_internal_copy(value.data, value.size);
    free((void *)owned->data);
    *owned = value;
}

/* ---- The table ---- */

static inline AdcTrace *adc_trace_new(void);

static inline void adc_internal_store_begin(AdcTrace *trace, const char *function) {
    AdcStore *store = (AdcStore *)trace;
    if (store->function || store->count)
        adc_internal_fail("the trace for '%s' to fill is not empty; call adc_trace_clear first",
                          function);
    store->function = adc_internal_copy_text(function);
}

static inline void adc_internal_store_add_value(AdcTrace *trace, AdcRole role, const char *address,
                                                AdcValue value, double score) {
    AdcEntry *entry = adc_internal_append(trace, role, address, strlen(address));
    adc_internal_assign(&entry->value, value);
    entry->score = score;
}

static inline AdcTrace *adc_internal_store_add_call(AdcTrace *trace, const char *address) {
    AdcEntry *entry = adc_internal_append(trace, ADC_ROLE_CALL, address, strlen(address));
    entry->trace = adc_trace_new();
    return entry->trace;
}

static inline void adc_internal_store_add_gradient(AdcTrace *trace, const char *address,
                                                   AdcValue gradient) {
    adc_internal_assign(&adc_internal_entry(trace, address, strlen(address))->gradient, gradient);
}

static inline AdcValue adc_internal_store_get_choice(const AdcTrace *trace, const char *address) {
    const AdcEntry *entry = adc_internal_entry(trace, address, strlen(address));
    return entry ? entry->value : adc_internal_value(NULL, 0, NULL);
}

static inline const AdcTrace *adc_internal_store_get_call(const AdcTrace *trace,
                                                          const char *address) {
    const AdcEntry *entry = adc_internal_entry(trace, address, strlen(address));
    return entry ? entry->trace : NULL;
}

/* ---- Making and freeing ---- */

static inline AdcTrace *adc_trace_new(void) {
    static const AdcTraceInterface functions = {
        adc_internal_store_begin,      adc_internal_store_add_value,
        adc_internal_store_add_call,   adc_internal_store_add_gradient,
        adc_internal_store_get_choice, adc_internal_store_get_call};
    const AdcStore empty = {{&functions}, NULL, NULL, 0, 0, NULL};
    return (AdcTrace *)adc_internal_copy(&empty, sizeof empty);
}

static inline void adc_trace_free(AdcTrace *trace);

/* Empties it, for another run. */
static inline void adc_trace_clear(AdcTrace *trace) {
    AdcStore *store = (AdcStore *)trace;
    for (size_t i = 0; i < store->count; i++) {
        free(store->entries[i].address);
        free((void *)store->entries[i].value.data);
        free((void *)store->entries[i].gradient.data);
        adc_trace_free(store->entries[i].trace);
    }
    free(store->function);
    free(store->entries);
    free(store->slots);
    const AdcStore empty = {store->base, NULL, NULL, 0, 0, NULL};
    *store = empty;
}

/* Frees it with its sub-traces. It may be null. */
static inline void adc_trace_free(AdcTrace *trace) {
    if (trace)
        adc_trace_clear(trace);
    free(trace);
}

/* ---- Reading and writing by path ---- */

/* Gives `*count` entries, in the order they were made. They move when another is added. */
static inline const AdcEntry *adc_trace_entries(const AdcTrace *trace, size_t *count) {
    *count = ((const AdcStore *)trace)->count;
    return ((const AdcStore *)trace)->entries;
}

/* The choice, observation or call at the path, or null. */
static inline const AdcEntry *adc_trace_find(const AdcTrace *trace, const char *path) {
    size_t length = strcspn(path, "/");
    const AdcEntry *entry = adc_internal_entry(trace, path, length);
    return entry && path[length] ? adc_trace_find(entry->trace, path + length + 1) : entry;
}

/* Puts a choice at the path, in place of any that is there. No score changes. */
static inline void adc_trace_set(AdcTrace *trace, const char *path, AdcValue value) {
    size_t length = strcspn(path, "/");
    bool is_call = path[length] != '\0';
    AdcEntry *entry = adc_internal_entry(trace, path, length);
    if (!entry) {
        entry = adc_internal_append(trace, is_call ? ADC_ROLE_CALL : ADC_ROLE_CHOICE, path, length);
        entry->trace = is_call ? adc_trace_new() : NULL;
    }
    if (is_call != (entry->role == ADC_ROLE_CALL))
        adc_internal_fail("cannot set '%s': '%s' is %s call", path, entry->address,
                          is_call ? "not a" : "a");
    if (is_call)
        adc_trace_set(entry->trace, path + length + 1, value);
    else
        adc_internal_assign(&entry->value, value);
}

/* The sum of its scores and those of its sub-traces. */
static inline double adc_trace_score(const AdcTrace *trace) {
    const AdcStore *store = (const AdcStore *)trace;
    double sum = 0;
    for (size_t i = 0; i < store->count; i++) {
        const AdcEntry *entry = &store->entries[i];
        sum += entry->trace ? adc_trace_score(entry->trace) : entry->score;
    }
    return sum;
}

/* An entry of `observations` that the run in `trace` had no use for, or null. */
static inline const AdcEntry *adc_trace_unused(const AdcTrace *observations,
                                               const AdcTrace *trace) {
    const AdcStore *store = (const AdcStore *)observations;
    for (size_t i = 0; i < store->count; i++) {
        const AdcEntry *entry = &store->entries[i], *unused = NULL;
        const AdcEntry *used = adc_internal_entry(trace, entry->address, strlen(entry->address));
        if (entry->role == ADC_ROLE_CALL)
            unused = adc_trace_unused(entry->trace, used ? used->trace : NULL);
        else if (entry->role == ADC_ROLE_CHOICE && (!used || used->role != ADC_ROLE_CHOICE))
            unused = entry;
        if (unused)
            return unused;
    }
    return NULL;
}

static inline const void *adc_internal_read(const AdcTrace *trace, const char *path,
                                            bool is_gradient, size_t size, const char *type) {
    const AdcEntry *entry = adc_trace_find(trace, path);
    if (!entry || !entry->value.data)
        adc_internal_fail("the trace has no value at '%s'", path);
    if (is_gradient && !entry->gradient.data)
        adc_internal_fail("the trace has no gradient at '%s': %s", path,
                          adc_internal_is_floating(entry->value.type)
                              ? "none was asked of that value"
                              : "the choice is discrete");
    adc_internal_check_value(path, entry->value, size, type);
    return is_gradient ? entry->gradient.data : entry->value.data;
}

/* ROW(type, the format that prints it, the type that this takes) */
#define ADC_INTERNAL_INTEGERS(ROW)                                                                 \
    ROW(char, "%d", int)                                                                           \
    ROW(signed char, "%d", int)                                                                    \
    ROW(unsigned char, "%d", int)                                                                  \
    ROW(short, "%d", int)                                                                          \
    ROW(unsigned short, "%d", int)                                                                 \
    ROW(int, "%d", int)                                                                            \
    ROW(unsigned, "%u", unsigned)                                                                  \
    ROW(long, "%ld", long)                                                                         \
    ROW(unsigned long, "%lu", unsigned long)                                                       \
    ROW(long long, "%lld", long long)                                                              \
    ROW(unsigned long long, "%llu", unsigned long long)
#define ADC_INTERNAL_FLOATS(ROW)                                                                   \
    ROW(float, "%.9g", double)                                                                     \
    ROW(double, "%.17g", double)                                                                   \
    ROW(long double, "%.21Lg", long double)

#define ADC_INTERNAL_NAME_ROW(type, format, passed) type * : #type,
#define ADC_INTERNAL_TYPE_NAME(type)                                                               \
    _Generic((type *)0,                                                                            \
        ADC_INTERNAL_INTEGERS(ADC_INTERNAL_NAME_ROW)                                               \
            ADC_INTERNAL_FLOATS(ADC_INTERNAL_NAME_ROW) bool *: "_Bool",                            \
        default: "bytes")

/* ADC_GET and ADC_GRADIENT fail if the path has no such value, or one of another type. */
#define ADC_SET(trace, path, type, ...)                                                            \
    adc_trace_set(                                                                                 \
        trace, path,                                                                               \
        adc_internal_value((type[1]){__VA_ARGS__}, sizeof(type), ADC_INTERNAL_TYPE_NAME(type)))
#define ADC_GET(trace, path, type)                                                                 \
    (*(const type *)adc_internal_read(trace, path, false, sizeof(type),                            \
                                      ADC_INTERNAL_TYPE_NAME(type)))
#define ADC_GRADIENT(trace, path, type)                                                            \
    (*(const type *)adc_internal_read(trace, path, true, sizeof(type),                             \
                                      ADC_INTERNAL_TYPE_NAME(type)))

#endif
