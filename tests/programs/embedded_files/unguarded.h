#define UNIT 1

struct gain {
    double factor;
};

enum { FEW = 1, MANY = 10 };

static inline double amplify(struct gain gain, double v) { return gain.factor * v * UNIT; }
