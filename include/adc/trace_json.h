/* trace_json.h: prints a trace of the ready-made store as JSON. */
#ifndef ADC_TRACE_JSON_H
#define ADC_TRACE_JSON_H

#ifdef __ADC__
#pragma GCC system_header
#endif

#include "trace_store.h"

#include <locale.h>

/* The length of the character that starts the text, or 0 if that is not UTF-8. */
static inline int adc_internal_character_length(const unsigned char *text) {
    static const unsigned long least[] = {0, 0, 0x80, 0x800, 0x10000};
    int length = 0;
    while (length < 5 && (text[0] << length & 0x80))
        length++;
    if (length < 2 || length > 4)
        return length == 0;
    unsigned long code = text[0] & 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code >= least[length] && code <= 0x10FFFF && code >> 11 != 0x1B ? length : 0;
}

/* Bytes that are not UTF-8 are taken for Latin-1. */
static inline void adc_internal_print_string(const char *text, FILE *file) {
    fputc('"', file);
    while (*text) {
        unsigned char byte = (unsigned char)*text;
        int length = adc_internal_character_length((const unsigned char *)text);
        if (byte == '"' || byte == '\\')
            fprintf(file, "\\%c", byte);
        else if (byte < ' ' || !length)
            fprintf(file, "\\u%04x", byte);
        else
            fwrite(text, 1, (size_t)length, file);
        text += length ? length : 1;
    }
    fputc('"', file);
}

/* JSON has no infinity, no NaN, and only one decimal point. */
static inline void adc_internal_print_number(const char *text, FILE *file) {
    const char *local_point = localeconv()->decimal_point, *point = strstr(text, local_point);
    if (strstr(text, "nan"))
        fputs("\"nan\"", file);
    else if (strstr(text, "inf"))
        fprintf(file, "\"%s\"", text);
    else if (point)
        fprintf(file, "%.*s.%s", (int)(point - text), text, point + strlen(local_point));
    else
        fputs(text, file);
}

/* Writes one of the value's scalars and gives their count, or gives 0 if it is only bytes. */
static inline size_t adc_internal_spell(AdcValue value, size_t index, char *text, size_t room) {
#define ADC_INTERNAL_SPELL(name, element, ...)                                                     \
    if (strcmp(value.type, name) == 0 && value.size >= sizeof(element)) {                          \
        element scalar;                                                                            \
        memcpy(&scalar, (const char *)value.data + index * sizeof scalar, sizeof scalar);          \
        snprintf(text, room, __VA_ARGS__);                                                         \
        return value.size / sizeof scalar;                                                         \
    }
#define ADC_INTERNAL_ROW(element, format, passed)                                                  \
    ADC_INTERNAL_SPELL(#element, element, format, (passed)scalar)
    ADC_INTERNAL_FLOATS(ADC_INTERNAL_ROW)
    ADC_INTERNAL_INTEGERS(ADC_INTERNAL_ROW)
    ADC_INTERNAL_SPELL("_Bool", bool, "%s", scalar ? "true" : "false")
    ADC_INTERNAL_SPELL("pointer", void *, "%s", scalar ? "\"pointer\"" : "null")
#undef ADC_INTERNAL_ROW
#undef ADC_INTERNAL_SPELL
    return 0;
}

static inline void adc_internal_print_value(AdcValue value, FILE *file) {
    char text[64];
    size_t count = adc_internal_spell(value, 0, text, sizeof text);
    if (count == 0) {
        fputc('"', file);
        for (size_t i = 0; i < value.size; i++)
            fprintf(file, "%02x", ((const unsigned char *)value.data)[i]);
        fputc('"', file);
    }
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            fputs(i ? ", " : "[", file);
        adc_internal_spell(value, i, text, sizeof text);
        adc_internal_print_number(text, file);
    }
    if (count > 1)
        fputc(']', file);
}

static inline void adc_internal_print_trace(const AdcTrace *trace, int indent, FILE *file);

static inline void adc_internal_print_choice(const AdcEntry *entry, FILE *file) {
    fputs("{\"value\": ", file);
    adc_internal_print_value(entry->value, file);
    fputs(", \"score\": ", file);
    adc_internal_print_value(adc_internal_value(&entry->score, sizeof(double), "double"), file);
    if (entry->gradient.data) {
        fputs(", \"gradient\": ", file);
        adc_internal_print_value(entry->gradient, file);
    }
    fputc('}', file);
}

static inline void adc_internal_print_group(const AdcStore *store, AdcRole role, const char *key,
                                            int indent, FILE *file) {
    bool is_empty = true;
    fprintf(file, ",\n%*s\"%s\": {", indent, "", key);
    for (size_t i = 0; i < store->count; i++) {
        const AdcEntry *entry = &store->entries[i];
        if (entry->role != role)
            continue;
        fprintf(file, "%s\n%*s", is_empty ? "" : ",", indent + 2, "");
        adc_internal_print_string(entry->address, file);
        fputs(": ", file);
        if (role == ADC_ROLE_CALL)
            adc_internal_print_trace(entry->trace, indent + 2, file);
        else if (role == ADC_ROLE_ARGUMENT)
            adc_internal_print_value(entry->value, file);
        else
            adc_internal_print_choice(entry, file);
        is_empty = false;
    }
    fprintf(file, "%s%*s}", is_empty ? "" : "\n", is_empty ? 0 : indent, "");
}

static inline void adc_internal_print_trace(const AdcTrace *trace, int indent, FILE *file) {
    const AdcStore *store = (const AdcStore *)trace;
    fprintf(file, "{\n%*s\"function\": ", indent + 2, "");
    adc_internal_print_string(store->function ? store->function : "", file);
    adc_internal_print_group(store, ADC_ROLE_ARGUMENT, "arguments", indent + 2, file);
    adc_internal_print_group(store, ADC_ROLE_CHOICE, "choices", indent + 2, file);
    adc_internal_print_group(store, ADC_ROLE_OBSERVATION, "observations", indent + 2, file);
    adc_internal_print_group(store, ADC_ROLE_CALL, "calls", indent + 2, file);
    for (size_t i = 0; i < store->count; i++) {
        if (store->entries[i].role != ADC_ROLE_RESULT)
            continue;
        fprintf(file, ",\n%*s\"result\": ", indent + 2, "");
        adc_internal_print_value(store->entries[i].value, file);
    }
    fprintf(file, "\n%*s}", indent, "");
}

/* Ends with a newline. `ferror` tells whether it was all written. */
static inline void adc_trace_print(const AdcTrace *trace, FILE *file) {
    adc_internal_print_trace(trace, 0, file);
    fputc('\n', file);
}

#endif
