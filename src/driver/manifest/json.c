// json.c: builds a document with json-c, and unwinds if memory runs out.
#include "driver/manifest/writer.h"

#include <json-c/json.h>

static void require_memory(Context *context, bool has_it) {
    if (has_it)
        return;
    context->out_of_memory = true;
    context_unwind(context);
}

static void release_document(void *document) { json_object_put(document); }

JsonPlace json_document(Context *context) {
    Json *document = json_object_new_object();
    require_memory(context, document);
    context_defer(context, release_document, document);
    return (JsonPlace){context, .parent = document};
}

const char *json_text(JsonPlace document) {
    const char *text = json_object_to_json_string_ext(
        document.parent,
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
    require_memory(document.context, text);
    return format(document.context, "%s\n", text);
}

JsonPlace json_at(JsonPlace object, const char *key) {
    object.key = key;
    return object;
}

static void attach(JsonPlace place, Json *value) {
    int status = place.key ? json_object_object_add(place.parent, place.key, value)
                           : json_object_array_add(place.parent, value);
    if (status != 0)
        json_object_put(value);
    require_memory(place.context, status == 0);
}

static JsonPlace put_new(JsonPlace place, Json *value) {
    require_memory(place.context, value);
    attach(place, value);
    return (JsonPlace){place.context, .parent = value};
}

JsonPlace put_object(JsonPlace place) { return put_new(place, json_object_new_object()); }

JsonPlace put_array(JsonPlace place) { return put_new(place, json_object_new_array()); }

void put_string(JsonPlace place, const char *string) {
    if (string)
        put_new(place, json_object_new_string(string));
    else
        attach(place, NULL);
}

void put_integer(JsonPlace place, int64_t integer) {
    put_new(place, json_object_new_int64(integer));
}

void put_real(JsonPlace place, double real) { put_new(place, json_object_new_double(real)); }

void put_bool(JsonPlace place, bool truth) { put_new(place, json_object_new_boolean(truth)); }
