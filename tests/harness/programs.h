// programs.h: the seeds that random_driver.c checks. A run puts its own list ahead of this one.
PROGRAM(0)
