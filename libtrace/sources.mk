library-y := $(wildcard $(addprefix libtrace/,$(addsuffix /*.c, \
	analysis base events ftrace machines paths profile resources symbols timeline wft))) \
	libtrace/chains/store.c libtrace/chains/track.c \
	libtrace/debuginfo/symbolizer.c libtrace/debuginfo/demangle.c

library-$(CONFIG_LIBELF) += $(wildcard libtrace/elf/*.c)
library-$(CONFIG_LIBDW) += $(addprefix libtrace/debuginfo/,dwarf.c mini_debuginfo.c modules.c \
	search.c sections.c server.c)

chains := $(filter-out $(library-y),$(wildcard libtrace/chains/*.c))
sites := $(wildcard libtrace/sites/*.c)
text-reader := $(addprefix libtrace/readers/text/,collector.c match.c perf_ids.c tracepoints.c)
analyzer-$(CONFIG_INPUT_TRACEDAT) += $(wildcard libtrace/readers/tracedat/*.c)
analyzer-$(CONFIG_INPUT_FTRACE) += $(text-reader) libtrace/readers/text/ftrace.c
analyzer-$(CONFIG_INPUT_PERF) += $(text-reader) $(wildcard libtrace/readers/text/perf*.c)
analyzer-$(CONFIG_VIEW_CHAIN) += libtrace/views/chain.c libtrace/views/chain_graph.c $(chains) $(sites)
analyzer-$(CONFIG_VIEW_CRITICAL) += libtrace/views/critical.c $(chains)
analyzer-$(CONFIG_VIEW_RUNQ) += libtrace/views/runq.c
analyzer-$(CONFIG_VIEW_WHY) += libtrace/views/why.c $(chains) $(sites) $(wildcard libtrace/diagnosis/*.c)
analyzer-$(CONFIG_OUTPUT_HTML) += $(addprefix libtrace/diagnosis/,advice.c changes.c findings.c \
	lengths.c text.c wording.c)
