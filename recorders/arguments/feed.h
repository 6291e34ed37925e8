/* perf's records of execs, forks and exits: from all CPUs, in order of time, and without delay. */
#ifndef WF_ARGUMENTS_FEED_H
#define WF_ARGUMENTS_FEED_H

#include "libtrace/perf/execs.h"
#include "recorders/common/target.h"
#include "recorders/perf/ring.h"
#include "recorders/tracefs/tracer.h"

/* All zeros is closed. */
struct wf_exec_feed {
	WF_VEC(struct ring) rings; /* by CPU */
	WF_VEC(int) events;
	uint64_t known_until; /* the rings show every record up to this time */
	uint64_t full_until;  /* before this time, a full ring may have lost some */
	bool is_stopped;
};

/* With `followed`, it has just that target's records. Close it even if this fails. */
WF_MUST_CHECK struct wf_error *wf_exec_feed_open(struct wf_exec_feed *feed,
						 const struct wf_tracer *tracer,
						 const struct wf_target *followed);
/* No more records are added. Any thread may call it. */
void wf_exec_feed_stop(struct wf_exec_feed *feed);
void wf_exec_feed_close(struct wf_exec_feed *feed);

/* The earliest record and its CPU, or NULL. It stays the earliest until it is consumed. */
const struct perf_event_header *wf_exec_feed_peek(struct wf_exec_feed *feed, int32_t *cpu);
void wf_exec_feed_consume(struct wf_exec_feed *feed, int32_t cpu,
			  const struct perf_event_header *record);

enum wf_fate {
	WF_FATE_EXEC = 1 << 0,
	WF_FATE_EXIT = 1 << 1,
	WF_FATE_REUSE = 1 << 2, /* of its pid */
};

/*
 * What may have befallen an exec's process up to `until`, by the records that are not consumed yet.
 */
unsigned int wf_exec_feed_fate(struct wf_exec_feed *feed, const struct wf_perf_exec *exec,
			       uint64_t until);

#endif
