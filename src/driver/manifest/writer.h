// writer.h: what the files that write the manifest share.
#ifndef ADC_DRIVER_MANIFEST_WRITER_H
#define ADC_DRIVER_MANIFEST_WRITER_H

#include "driver/driver.h"

typedef struct json_object Json;

typedef struct {
    const Compilation *compilation;
    Context *context;
    ARRAY(const Record *) records; // Those that types have mentioned so far, by their index.
} ManifestWriter;

// ---- json.c ----

// Where a value goes: under a key of an object, or with no key at the end of an array. A value
// belongs to the document from the start, so unwinding loses none.
typedef struct {
    Context *context;
    Json *parent;
    const char *key;
} JsonPlace;

JsonPlace json_document(Context *context); // An empty object.
const char *json_text(JsonPlace document);
JsonPlace json_at(JsonPlace object, const char *key);
JsonPlace put_object(JsonPlace place); // These two give the place within the new value.
JsonPlace put_array(JsonPlace place);
void put_string(JsonPlace place, const char *string); // Null gives null.
void put_integer(JsonPlace place, int64_t integer);
void put_real(JsonPlace place, double real);
void put_bool(JsonPlace place, bool truth);

// ---- types.c ----

void put_type(ManifestWriter *writer, JsonPlace place, const Type *type);
void put_records(ManifestWriter *writer, JsonPlace place); // Once all types have been put.

// ---- formulas.c ----

void put_formula(Logic *logic, JsonPlace place, Function *length);

// ---- state.c ----

// Lists the variables that may change, and that the roots can reach.
void put_state(const Compilation *compilation, JsonPlace place, FunctionList roots);

// ---- accesses.c ----

// Adds to the object what the user's function does with memory.
void put_accesses(Logic *logic, JsonPlace object, Function *entry);

#endif
