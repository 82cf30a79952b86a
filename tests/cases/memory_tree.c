/* A search tree on the heap is built, folded and freed recursively. */
// at: 0.5 1.25 -0.75 0.9 0.1
// at: 2.0 0.1 0.3 -1.1 1.4
#include <math.h>
#include <stdlib.h>

typedef struct node {
    double key, load;
    struct node *child[2];
} node;

static node *insert(node *root, double key) {
    if (!root) {
        root = calloc(1, sizeof *root);
        root->key = key;
    } else {
        int side = key > root->key;
        root->child[side] = insert(root->child[side], key);
    }
    root->load += key * key;
    return root;
}

static double fold(const node *n) {
    if (!n)
        return 1.0;
    return sin(n->key) * fold(n->child[0]) + n->load / (1.0 + exp(-fold(n->child[1])));
}

static void destroy(node *n) {
    if (n) {
        destroy(n->child[0]);
        destroy(n->child[1]);
        free(n);
    }
}

double f(const double *x) {
    node *root = NULL;
    for (int i = 0; i < 5; i++)
        root = insert(root, x[i]);
    double value = fold(root);
    destroy(root);
    return value;
}
