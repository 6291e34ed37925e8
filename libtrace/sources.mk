library-y := $(wildcard $(addprefix libtrace/,$(addsuffix /*.c, \
	analysis base chains diagnosis events ftrace paths profile symbols timeline wft))) \
	libtrace/debuginfo/symbolizer.c libtrace/debuginfo/demangle.c

library-$(CONFIG_LIBELF) += $(wildcard libtrace/elf/*.c)
library-$(CONFIG_LIBDW) += libtrace/debuginfo/dwarf.c libtrace/debuginfo/modules.c

text-reader := $(addprefix libtrace/readers/text/,collector.c match.c perf_ids.c tracepoints.c)
analyzer-$(CONFIG_INPUT_TRACEDAT) += $(wildcard libtrace/readers/tracedat/*.c)
analyzer-$(CONFIG_INPUT_FTRACE) += $(text-reader) libtrace/readers/text/ftrace.c
analyzer-$(CONFIG_INPUT_PERF) += $(text-reader) $(wildcard libtrace/readers/text/perf*.c)
analyzer-$(CONFIG_VIEW_CHAIN) += libtrace/views/chain.c
analyzer-$(CONFIG_VIEW_CRITICAL) += libtrace/views/critical.c
analyzer-$(CONFIG_VIEW_RUNQ) += libtrace/views/runq.c
analyzer-$(CONFIG_VIEW_WHY) += libtrace/views/why.c
