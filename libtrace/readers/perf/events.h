/* What perf's records mean, whether they come from perf.data or from the text of perf script. */
#ifndef WF_READERS_PERF_EVENTS_H
#define WF_READERS_PERF_EVENTS_H

#include "libtrace/events/kinds.h"
#include "libtrace/readers/collector.h"

#define PERF_WAITS_EVENT "offcpu-time"
/* The sums of 'perf record --off-cpu' are dated after this, only so that they come last. */
#define PERF_FIRST_MADE_UP_TIME (UINT64_MAX << 33)

/* Flags of records until they are sent. No kind of record has its own use for these bits. */
#define PERF_OWN_TID (1 << 3)	/* `tid` is as perf's pid namespace has it */
#define PERF_SIDE_BAND (1 << 4) /* it is no tracepoint's, so `other` is such an id too */

/* The `detail` of a side-band record of type WF_EVENT_OTHER. */
enum perf_notice {
	PERF_SWITCHED_IN,
	PERF_SWITCHED_OUT,
	PERF_PREEMPTED,
	PERF_STACK_OF_SWITCH,
};

/* As the `other` of those: perf followed threads, not CPUs, so it does not know the other one. */
#define PERF_NO_OTHER (-1)

/* What the samples of one of perf's events are good for. */
enum perf_use {
	PERF_USE_SAMPLES = 1 << 0,
	PERF_USE_WAITS = 1 << 1,
	PERF_USE_SWITCH_STACKS = 1 << 2,
};

struct id_pair {
	int32_t key, other;
};

/* perf in a pid namespace has that one's ids in a record's header, and the host's in its fields. */
struct perf_ids {
	WF_TABLE(struct id_pair) host_of_own, own_of_host;
};

struct perf_events {
	struct collector collector;
	const char *wanted; /* by --event; or NULL */
	char sampled[128];  /* the one kind of sample that counts */
	uint64_t first_period, last_real_time;
	bool has_real_time;
	bool has_periods; /* they differ, so samples keep them as their values */
	bool has_tracepoint[WF_EVENT_FIRST_ANNOTATION];
	bool has_switch_records, follows_threads, switches_lack_cpus;
	bool enters_idle, leaves_idle;
	struct perf_ids ids;
};

/* events.c */

void perf_events_start(struct perf_events *events, struct wf_trace *trace, const char *wanted);
void perf_events_free(struct perf_events *events);
/* Bits of enum perf_use, for an event that is no tracepoint. Without --event the first one wins. */
unsigned int perf_use_of_counter(struct perf_events *events, const char *name);
/* `is_tick` if its record has been found to be a sample of the timer's. */
unsigned int perf_use_of_tracepoint(struct perf_events *events, const char *name, bool is_tick);
/* A `cpu` may be WF_NO_CPU, and a `tid` -1. `record` is no sample, and gives one for its `uses`. */
WF_MUST_CHECK struct wf_error *perf_add_sample(struct perf_events *events,
					       const struct wf_event *record, uint64_t period,
					       unsigned int uses);
WF_MUST_CHECK struct wf_error *perf_add_tracepoint(struct perf_events *events,
						   struct wf_event *record, uint64_t period,
						   unsigned int uses);
WF_MUST_CHECK struct wf_error *perf_add_side_band(struct perf_events *events,
						  struct wf_event *record);
WF_MUST_CHECK struct wf_error *perf_events_send(struct perf_events *events,
						const struct wf_event_sink *sink);

/* settle.c: does to each event what only all of them, in order, can decide. */
WF_MUST_CHECK struct wf_error *perf_settle_and_send(struct perf_events *events,
						    const struct wf_event_sink *sink);

/* ids.c */

/* From a tracepoint, which has both. */
void perf_ids_learn(struct perf_ids *ids, int32_t in_header, int32_t in_fields);
/*
 * Gives an event the host's ids. `running` is whom its CPU's last switch brought in, or 0. False
 * if it is about a thread whose id there is not known.
 */
bool perf_ids_translate(const struct perf_ids *ids, struct wf_event *event, int32_t running);
void perf_ids_free(struct perf_ids *ids);

#endif
