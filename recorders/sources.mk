recorder-y := $(wildcard $(addprefix recorders/,$(addsuffix /*.c, \
	budget capture common flight pipeline proc tracefs))) \
	recorders/sources/handlers.c recorders/sources/optional.c recorders/sources/recorders.c \
	$(addprefix recorders/resources/,own_segments.c thinning.c) \
	$(addprefix libtrace/sites/,frames.c rules.c site.c words.c)
recorder-$(CONFIG_RECORDER_SCHED) += recorders/sources/sched.c
recorder-$(CONFIG_RECORDER_TICK) += recorders/sources/tick.c
recorder-$(CONFIG_RECORDER_IRQ) += recorders/sources/irq.c
recorder-$(CONFIG_RECORDER_XEN) += recorders/sources/xen.c
recorder-$(CONFIG_RECORDER_STEAL) += recorders/sources/steal.c
recorder-$(CONFIG_RECORDER_HOST) += recorders/sources/host.c
recorder-$(CONFIG_RECORDER_BLOCK) += recorders/sources/block.c
recorder-$(CONFIG_RECORDER_WORK) += recorders/sources/work.c
recorder-$(CONFIG_RECORDER_STALLS) += recorders/sources/stalls.c
recorder-$(CONFIG_RECORDER_TCP) += recorders/sources/tcp.c
recorder-$(CONFIG_RECORDER_CGROUPS) += $(addprefix recorders/resources/,limits.c membership.c)
recorder-$(CONFIG_RECORDER_DESCRIPTORS) += $(addprefix recorders/resources/,closes.c descriptors.c \
	faults.c looks.c pace.c waiters.c)
recorder-$(CONFIG_USER_STACKS) += $(wildcard recorders/user/*.c)
recorder-$(CONFIG_RECORDER_PERF) += $(wildcard recorders/perf/*.c)
recorder-$(CONFIG_RECORDER_ARGUMENTS) += $(wildcard recorders/arguments/*.c)

# So far only the recorder uses these parts of the library.
library-$(CONFIG_USER_STACKS) += $(wildcard libtrace/unwind/*.c)
library-$(CONFIG_RECORDER_PERF) += $(wildcard libtrace/perf/*.c)

# What the unit tests and the fuzzers link, to unwind their own stacks and to parse /proc.
unwinder := $(wildcard recorders/proc/*.c) $(filter-out %/by_ftrace.c,$(wildcard recorders/user/*.c)) \
	$(addprefix recorders/common/,lineage.c target.c)
fuzzed-recorder := $(unwinder) recorders/arguments/subject.c
