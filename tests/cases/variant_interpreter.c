/* A stack machine's values are numbers, strings, boxes on the heap or native functions. They come
 * from a constant table and are duplicated and exchanged on a stack that realloc grows. */
// at: 0.7 1.3
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    enum { NUMBER, STRING, BOX, NATIVE } tag;
    union {
        double number;
        const char *string;
        struct Box *box;
        double (*native)(double);
    } as;
} Value;

typedef struct Box {
    float weight;
    Value content;
} Box;

typedef struct {
    Value *items;
    int count, capacity;
} Stack;

static const Value constants[] = {
    {NUMBER, {0.25}}, {STRING, {.string = "abc"}}, {NATIVE, {.native = cos}}};
const char *script = "xyd*w0+b1+s2cd*+";

static void push(Stack *stack, Value value) {
    if (stack->count == stack->capacity) {
        stack->capacity = 2 * stack->capacity + 1;
        stack->items = realloc(stack->items, stack->capacity * sizeof(Value));
    }
    stack->items[stack->count++] = value;
}

static Value pop(Stack *stack) { return stack->items[--stack->count]; }

static double number_of(Value value) {
    if (value.tag == BOX)
        return value.as.box->weight * number_of(value.as.box->content);
    return value.tag == STRING ? (double)strlen(value.as.string) : value.as.number;
}

static void combine(Stack *stack, char code) {
    Value right = pop(stack), left = pop(stack);
    double a = number_of(left);
    if (code == 's')
        push(stack, right), push(stack, left);
    else if (code == 'c')
        push(stack, (Value){NUMBER, {right.as.native(a)}});
    else
        push(stack, (Value){NUMBER, {code == '+' ? a + number_of(right) : a * number_of(right)}});
}

double f(const double *x) {
    Stack stack = {0};
    Box boxes[2];
    for (const char *code = script; *code; code++) {
        if (*code == 'x' || *code == 'y') {
            push(&stack, (Value){NUMBER, {x[*code - 'x']}});
        } else if (*code >= '0' && *code <= '9') {
            push(&stack, constants[*code - '0']);
        } else if (*code == 'd') {
            push(&stack, stack.items[stack.count - 1]);
        } else if (*code == 'b' || *code == 'w') {
            Box *box = &boxes[*code == 'b'];
            *box = (Box){0.5F, pop(&stack)};
            push(&stack, (Value){BOX, {.box = box}});
        } else {
            combine(&stack, *code);
        }
    }
    double result = number_of(pop(&stack));
    free(stack.items);
    return result;
}
