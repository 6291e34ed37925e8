library-y := $(wildcard $(addprefix libtrace/,$(addsuffix /*.c, \
	analysis base events ftrace machines paths profile resources symbols timeline wft))) \
	libtrace/chains/store.c libtrace/chains/track.c \
	libtrace/debuginfo/symbolizer.c libtrace/debuginfo/demangle.c

library-$(CONFIG_LIBELF) += $(wildcard libtrace/elf/*.c)
library-$(CONFIG_LIBDW) += $(addprefix libtrace/debuginfo/,dwarf.c mini_debuginfo.c modules.c \
	search.c sections.c server.c)

chains := $(filter-out $(library-y),$(wildcard libtrace/chains/*.c))
sites := $(wildcard libtrace/sites/*.c)
collector := libtrace/readers/collector.c libtrace/readers/sorter.c
perf-events := $(collector) $(wildcard libtrace/readers/perf/*.c)
text-reader := $(collector) $(addprefix libtrace/readers/text/,match.c stacks.c tracepoints.c)
analyzer-$(CONFIG_INPUT_TRACEDAT) += libtrace/readers/formats.c $(wildcard libtrace/readers/tracedat/*.c)
analyzer-$(CONFIG_INPUT_PERFDATA) += libtrace/readers/formats.c $(perf-events) \
	$(wildcard libtrace/readers/perfdata/*.c)
library-$(CONFIG_INPUT_PERFDATA) += $(wildcard libtrace/unwind/*.c)
analyzer-$(CONFIG_INPUT_PERFETTO) += $(collector) libtrace/readers/perfetto/trace.pb-c.c \
	$(wildcard libtrace/readers/perfetto/*.c) libtrace/views/perfetto/stacks.pb-c.c \
	$(wildcard libtrace/views/perfetto/*.c)
analyzer-$(CONFIG_INPUT_FTRACE) += $(text-reader) $(addprefix libtrace/readers/text/,ftrace.c \
	ftrace_lines.c named_values.c systrace.c)
analyzer-$(CONFIG_INPUT_PERF) += $(text-reader) $(perf-events) $(wildcard libtrace/readers/text/perf*.c)
analyzer-$(CONFIG_VIEW_CHAIN) += libtrace/views/chain.c libtrace/views/chain_graph.c $(chains) $(sites)
analyzer-$(CONFIG_VIEW_CRITICAL) += libtrace/views/critical.c $(chains)
analyzer-$(CONFIG_VIEW_RUNQ) += libtrace/views/runq.c
analyzer-$(CONFIG_VIEW_WHY) += libtrace/views/why.c $(chains) $(sites) $(wildcard libtrace/diagnosis/*.c) \
	$(wildcard libtrace/lanes/*.c)
analyzer-$(CONFIG_OUTPUT_HTML) += $(addprefix libtrace/diagnosis/,advice.c changes.c findings.c \
	lengths.c sketch.c text.c wording.c)
