# make && make check
ADC ?= adc
CPPFLAGS += -Iinclude -DLINKS=3
CFLAGS += -O2 -MMD -MP
LDLIBS += -lm

springs: main.o spring.o spring_grad.o
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

main.o: spring_grad.h

# One run makes both targets of a pattern rule.
%_grad.c %_grad.h: %.c
	$(ADC) grad $< -o $*_grad.c --header $*_grad.h --depfile $*_grad.c.d -- $(CPPFLAGS)

check:
	$(ADC) check spring.c -- $(CPPFLAGS)

.PHONY: check
.SECONDARY: spring_grad.c
-include $(wildcard *.d)
