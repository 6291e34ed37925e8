/* Full user stacks, mappings and samples at any rate, from perf_event_open. */
#ifndef WF_PERF_PERF_H
#define WF_PERF_PERF_H

#include "../core/core.h"
#include "records.h"
#include "ring.h"

enum ring_use {
	RING_STACKS,  /* one for each ftrace event that is followed */
	RING_CHANGES, /* mappings, forks and execs */
	RING_SAMPLES, /* with -F */
	RINGS,
};

/* Where one CPU's two sequences stand. All zeros is the start. */
struct join {
	uint64_t not_before;  /* an earlier stack belongs to an earlier event */
	uint64_t known_until; /* the ring's head was read after this time */
	bool after_loss;      /* of stacks */
	bool overflowed; /* the ring was full, and the kernel has not said since what it lost */
	unsigned int unanswered; /* switches since the last stack */
};

struct perf_cpu {
	struct ring rings[RINGS];
	struct join join;
};

/* One kind of event, opened on every CPU, and with --only for every thread. */
struct perf_stream {
	struct perf_event_attr attributes;
	enum ring_use ring;
	enum wf_sparing sparing;
	bool in_windows; /* it takes what the stream before it spares, and is on only in a window */
	char *filter;	 /* or NULL */
	WF_VEC(int) fds;
};

struct perf {
	struct wf_capture *capture;
	struct resolver resolver;
	int anchor;
	unsigned int max_depth;
	WF_VEC(struct perf_cpu) cpus;
	WF_VEC(struct perf_stream) streams;
	uint64_t changes_known_until;
	uint64_t lost;
	WF_VEC(struct pollfd) polled;
};

/* events.c */
WF_MUST_CHECK struct wf_error *wf_perf_try(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_add_changes(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_add_samples(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_add_tracepoint(struct perf *perf,
						      const struct wf_tracepoint *tracepoint);
void wf_perf_enable(struct perf *perf);
/* Replaces every event by a new one, with no moment in which neither is on. */
WF_MUST_CHECK struct wf_error *wf_perf_reopen(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_spare(void *perf, enum wf_sparing which, const char *filter);
void wf_perf_window(void *perf, enum wf_sparing which, bool open);
void wf_perf_close_events(struct perf *perf);

/* changes.c */
/* Brings the spaces up to the present. */
void wf_perf_read_changes(struct perf *perf);
/* Starts them again from what /proc shows. */
void wf_perf_look_at_all(struct perf *perf);
wf_stack wf_perf_user_stack(struct perf *perf, const struct raw_stack *raw);

/* join.c */
/* Consumes the stacks up to this event's own, and gives that unless a budget skipped it. */
bool wf_perf_join(struct perf *perf, struct perf_cpu *cpu, const struct wf_event *event,
		  struct perf_sample *sample);
/* Consumes the stacks before `time`. */
void wf_perf_skip(struct perf *perf, struct perf_cpu *cpu, uint64_t time);

#endif
