/* A source of events, and what the capture core offers it. */
#ifndef WF_RECORDER_H
#define WF_RECORDER_H

#include "libtrace/ftrace/ftrace.h"

#include "capture.h"

struct wf_recorder {
	const char *name;
	/* The core allocates this much zeroed state for the calls, any of which may be NULL. */
	size_t state_size;
	/* Before tracing starts. A source that this kernel lacks warns and succeeds. */
	struct wf_error *(*arm)(struct wf_capture *capture, void *state);
	/* At the start, about twice a second, and at the end. */
	void (*poll)(struct wf_capture *capture, void *state);
	void (*diagnose)(struct wf_capture *capture, const struct wf_findings *findings);
	void (*destroy)(void *state);
};

extern const struct wf_recorder wf_recorder_sched, wf_recorder_tick, wf_recorder_irq,
	wf_recorder_xen, wf_recorder_steal;

/* Which of an event's stacks a budget may skip. */
enum wf_sparing {
	WF_SPARE_NONE,
	WF_SPARE_SWITCH,
	WF_SPARE_WAKING,
	WF_SPARE_HANDLER,
};

struct wf_tracepoint {
	const char *system, *event;
	const char *filter; /* or NULL */
	bool stack, user_stack;
	enum wf_sparing sparing;
};

bool wf_capture_has_event(const struct wf_capture *capture, const char *system, const char *event);
/* Enabling an event again does nothing. */
WF_MUST_CHECK struct wf_error *wf_capture_enable(struct wf_capture *capture,
						 const struct wf_tracepoint *tracepoint);
/* Enables STEM_entry, with stacks, and STEM_exit, if the kernel has them. */
WF_MUST_CHECK struct wf_error *wf_capture_enable_handler(struct wf_capture *capture,
							 const char *system, const char *stem);
/* Adds an event of no CPU, stamped with the present time. */
void wf_capture_annotate(struct wf_capture *capture, struct wf_event event);

const struct wf_capture_options *wf_capture_options(const struct wf_capture *capture);
/* Names may be renumbered between two calls of a recorder, so it must not keep their ids. */
struct wf_trace *wf_capture_trace(struct wf_capture *capture);
struct wf_ftrace *wf_capture_decoder(struct wf_capture *capture);
const struct wf_kallsyms *wf_capture_kallsyms(const struct wf_capture *capture);
/* Whether perf's clock stands in for the tick on nohz_full CPUs. */
bool wf_capture_samples_tickless_cpus(const struct wf_capture *capture);

void wf_report(const struct wf_findings *findings, const char *topic, bool works,
	       const char *format, ...) WF_PRINTF(4, 5);

#endif
