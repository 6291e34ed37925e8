/* The plugins that the configuration selects. */
#include "analyzer.h"

extern const struct wf_input wf_input_wft, wf_input_tracedat, wf_input_perfdata, wf_input_perfetto,
	wf_input_pprof, wf_input_systrace, wf_input_ftrace, wf_input_perf, wf_input_bpftrace,
	wf_input_go, wf_input_perfreport, wf_input_bcc, wf_input_folded;
extern const struct wf_view wf_view_oncpu, wf_view_offcpu, wf_view_offwake, wf_view_chain,
	wf_view_irq, wf_view_xen, wf_view_critical, wf_view_wakeup, wf_view_runq, wf_view_wall,
	wf_view_why, wf_view_threads, wf_view_resources;
extern const struct wf_output wf_output_top, wf_output_tree, wf_output_folded, wf_output_svg,
	wf_output_dot, wf_output_callgraph, wf_output_pprof, wf_output_html;

/* The first that recognises a file reads it, so the least choosy come last. */
static const struct wf_input *const inputs[] = {
#ifdef CONFIG_INPUT_WFT
	&wf_input_wft,
#endif
#ifdef CONFIG_INPUT_TRACEDAT
	&wf_input_tracedat,
#endif
#ifdef CONFIG_INPUT_PERFDATA
	&wf_input_perfdata,
#endif
#ifdef CONFIG_INPUT_PERFETTO
	&wf_input_perfetto,
#endif
#ifdef CONFIG_INPUT_PPROF
	&wf_input_pprof,
#endif
#ifdef CONFIG_INPUT_FTRACE
	&wf_input_systrace,
	&wf_input_ftrace,
#endif
#ifdef CONFIG_INPUT_PRINTED
	&wf_input_bpftrace,
	&wf_input_go,
	&wf_input_perfreport,
	&wf_input_bcc,
#endif
#ifdef CONFIG_INPUT_PERF
	&wf_input_perf,
#endif
#ifdef CONFIG_INPUT_FOLDED
	&wf_input_folded,
#endif
	NULL,
};

static const struct wf_view *const views[] = {
#ifdef CONFIG_VIEW_WHY
	&wf_view_why,
#endif
#ifdef CONFIG_VIEW_THREADS
	&wf_view_threads,
#endif
#ifdef CONFIG_VIEW_RESOURCES
	&wf_view_resources,
#endif
#ifdef CONFIG_VIEW_ONCPU
	&wf_view_oncpu,
#endif
#ifdef CONFIG_VIEW_OFFCPU
	&wf_view_offcpu,
#endif
#ifdef CONFIG_VIEW_OFFWAKE
	&wf_view_offwake,
#endif
#ifdef CONFIG_VIEW_CHAIN
	&wf_view_chain,
#endif
#ifdef CONFIG_VIEW_CRITICAL
	&wf_view_critical,
#endif
#ifdef CONFIG_VIEW_WAKEUP
	&wf_view_wakeup,
#endif
#ifdef CONFIG_VIEW_RUNQ
	&wf_view_runq,
#endif
#ifdef CONFIG_VIEW_WALL
	&wf_view_wall,
#endif
#ifdef CONFIG_VIEW_IRQ
	&wf_view_irq,
#endif
#ifdef CONFIG_VIEW_XEN
	&wf_view_xen,
#endif
	NULL,
};

static const struct wf_output *const outputs[] = {
#ifdef CONFIG_OUTPUT_TOP
	&wf_output_top,
#endif
#ifdef CONFIG_OUTPUT_TREE
	&wf_output_tree,
#endif
#ifdef CONFIG_OUTPUT_FOLDED
	&wf_output_folded,
#endif
#ifdef CONFIG_OUTPUT_SVG
	&wf_output_svg,
#endif
#ifdef CONFIG_OUTPUT_HTML
	&wf_output_html,
#endif
#ifdef CONFIG_OUTPUT_DOT
	&wf_output_dot,
	&wf_output_callgraph,
#endif
#ifdef CONFIG_OUTPUT_PPROF
	&wf_output_pprof,
#endif
	NULL,
};

const struct wf_plugins builtin_plugins = { .inputs = inputs, .views = views, .outputs = outputs };
