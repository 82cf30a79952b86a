#include "body.h"

double weight(Body body) { return body.mass * body.position; }
