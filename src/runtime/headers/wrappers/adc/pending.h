// pending.h: is read in place of a generated header that has yet to be written.
#pragma clang diagnostic ignored "-Wimplicit-function-declaration"
