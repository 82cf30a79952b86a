/* The nodes of a tree hold a number, a pointer to a variable, or children, in one union. Constant
 * parts are folded by overwriting a node, and a whole tree is cloned. */
// at: 0.7 1.3
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Node {
    enum { NUMBER, VARIABLE, CALL, PRODUCT } kind;
    union {
        double number;
        const double *variable;
        struct {
            double (*function)(double);
            struct Node *argument;
        } call;
        struct {
            struct Node *left, *right;
        } pair;
    };
} Node;

static Node *copy_of(Node node) { return memcpy(malloc(sizeof node), &node, sizeof node); }

static Node *clone(const Node *node) {
    Node *copy = copy_of(*node);
    if (node->kind == CALL)
        copy->call.argument = clone(node->call.argument);
    if (node->kind == PRODUCT) {
        copy->pair.left = clone(node->pair.left);
        copy->pair.right = clone(node->pair.right);
    }
    return copy;
}

static double reduce(Node *node) {
    Node old = *node;
    if (old.kind == VARIABLE)
        *node = (Node){NUMBER, .number = *old.variable};
    if (old.kind == CALL) {
        *node = (Node){NUMBER, .number = old.call.function(reduce(old.call.argument))};
        free(old.call.argument);
    }
    if (old.kind == PRODUCT) {
        double left = reduce(old.pair.left);
        *node = (Node){NUMBER, .number = left * reduce(old.pair.right)};
        free(old.pair.left);
        free(old.pair.right);
    }
    return node->number;
}

double f(const double *x) {
    double scaled = 2 * x[1];
    Node *inner = copy_of((Node){PRODUCT, .pair = {copy_of((Node){VARIABLE, .variable = x}),
                                                   copy_of((Node){NUMBER, .number = x[1]})}});
    Node *call = copy_of((Node){CALL, .call = {sin, inner}});
    Node root = {PRODUCT, .pair = {call, copy_of((Node){VARIABLE, .variable = &scaled})}};
    Node *twin = clone(&root);
    double first = reduce(&root);
    scaled *= x[0];
    double second = reduce(twin);
    free(twin);
    return first * second;
}
