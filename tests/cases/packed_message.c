/* A message of floats, doubles and a struct grows by realloc, is copied to an inbox, and
 * is read there twice. */
// at: 0.5 -1.25 0.75
// tolerance: 2e-3
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *bytes;
    size_t length;
} Message;

typedef struct {
    int id;
    float mass;
    double place;
} Body;

int count = 3;

static void pack(Message *message, const void *value, size_t size) {
    message->bytes = realloc(message->bytes, message->length + size);
    memcpy(message->bytes + message->length, value, size);
    message->length += size;
}

static const char *unpack(const char *bytes, void *value, size_t size) {
    memcpy(value, bytes, size);
    return bytes + size;
}

static double receive(const char *bytes, double weight) {
    unsigned char length;
    float scale;
    double values[3];
    Body body;
    bytes = unpack(bytes, &length, 1);
    bytes = unpack(bytes, &scale, sizeof scale);
    bytes = unpack(bytes, values, length * sizeof *values);
    unpack(bytes, &body, sizeof body);
    double total = body.id * body.mass * body.place;
    for (int i = 0; i < length; i++)
        total = total * weight + scale * values[i];
    return total;
}

double f(const double *x) {
    Message message = {0};
    unsigned char length = (unsigned char)count;
    float scale = (float)x[0];
    Body body = {2, (float)x[1], x[0] * x[2]};
    pack(&message, &length, 1);
    pack(&message, &scale, sizeof scale);
    pack(&message, x, count * sizeof *x);
    pack(&message, &body, sizeof body);
    char *inbox = malloc(message.length);
    memcpy(inbox, message.bytes, message.length);
    free(message.bytes);
    double result = receive(inbox, x[1]) * receive(inbox, 0.5) + body.place * scale;
    free(inbox);
    return result;
}
