/*
 * A recorder is one source of events, as --without names it. It enables and stores nothing itself:
 * it lists the tracepoints that it wants, and the annotations that it has found by polling.
 */
#ifndef WF_SOURCES_RECORDER_H
#define WF_SOURCES_RECORDER_H

#include "recorders/common/checkup.h"
#include "recorders/common/clock.h"
#include "recorders/common/options.h"
#include "recorders/tracefs/tracer.h"

struct wf_recorder_setup {
	const struct wf_capture_options *options;
	const struct wf_clock *clock;
	const struct wf_tracer *tracer;
	const struct wf_kallsyms *kallsyms;
	/* For facts, warnings and names. Ids are renumbered between calls, so keep none. */
	struct wf_trace *trace;
	bool perf_samples_tickless_cpus;
	bool has_sched;
};

struct wf_tracepoints {
	struct wf_tracepoint *items;
	size_t count, capacity;
};

/* Events of no CPU. The caller stamps them with the present time. */
struct wf_annotations {
	struct wf_event *items;
	size_t count, capacity;
};

/* Tracepoints that say what waits are for. A kernel may lack any of them. */
struct wf_optional_events {
	const char *gives, *needs;	     /* for the doctor */
	struct wf_tracepoint tracepoints[4]; /* it takes all or none */
	bool is_of_kworkers; /* so they are of no use where only the target is traced */
};

struct wf_recorder {
	const char *name;
	const struct wf_optional_events *groups;
	size_t group_count;
	/* The calls get this much state, zeroed at first. Any of them may be NULL. */
	size_t state_size;
	/* Before tracing starts. A recorder that this kernel cannot serve warns and succeeds. */
	struct wf_error *(*arm)(const struct wf_recorder_setup *setup, void *state,
				struct wf_tracepoints *wanted);
	/* The moment before tracing starts. */
	void (*start)(void *state);
	/* Soon after that, about twice a second, and at the end. */
	void (*poll)(void *state, bool is_last, struct wf_annotations *found);
	void (*diagnose)(const struct wf_recorder_setup *setup, const struct wf_checkup *checkup);
	void (*destroy)(void *state);
};

extern const struct wf_recorder wf_recorder_sched, wf_recorder_tick, wf_recorder_irq,
	wf_recorder_xen, wf_recorder_steal, wf_recorder_block, wf_recorder_work, wf_recorder_stalls,
	wf_recorder_tcp, wf_recorder_host;

/* Adds STEM_entry, with stacks, and STEM_exit, if the kernel has them. */
void wf_want_handler(const struct wf_tracer *tracer, const char *system, const char *stem,
		     struct wf_tracepoints *wanted);

/* These deal with a recorder's `groups`. */
void wf_want_optional(const struct wf_recorder_setup *setup, const struct wf_recorder *recorder,
		      struct wf_tracepoints *wanted);
void wf_diagnose_optional(const struct wf_recorder_setup *setup, const struct wf_recorder *recorder,
			  const struct wf_checkup *checkup);

#endif
