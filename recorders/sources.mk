recorder-y := $(wildcard recorders/core/*.c recorders/budget/*.c recorders/flight/*.c)
recorder-$(CONFIG_RECORDER_SCHED) += recorders/sched.c
recorder-$(CONFIG_RECORDER_TICK) += recorders/tick.c
recorder-$(CONFIG_RECORDER_IRQ) += recorders/irq.c
recorder-$(CONFIG_RECORDER_XEN) += recorders/xen.c
recorder-$(CONFIG_RECORDER_STEAL) += recorders/steal.c
recorder-$(CONFIG_USER_STACKS) += $(wildcard recorders/user/*.c)
recorder-$(CONFIG_RECORDER_PERF) += $(wildcard recorders/perf/*.c)

# What the unit tests and the fuzzers link of these.
unwinder := recorders/core/errand.c $(wildcard recorders/core/proc*.c) \
	$(filter-out %/by_ftrace.c,$(wildcard recorders/user/*.c))
fuzzed-recorder := $(unwinder) recorders/core/interrupt_table.c recorders/perf/records.c
