/* Full user stacks, mappings and samples at any rate, from perf_event_open. */
#ifndef WF_PERF_PERF_H
#define WF_PERF_PERF_H

#include "deep.h"
#include "libtrace/perf/records.h"
#include "libtrace/resources/traits.h"
#include "recorders/user/live_code.h"
#include "recorders/user/method.h"
#include "ring.h"

enum ring_use {
	RING_STACKS,	 /* one for each ftrace event that is followed */
	RING_CHANGES,	 /* mappings, forks and execs */
	RING_SAMPLES,	 /* with -F, and on nohz_full CPUs */
	RING_SWITCHES,	 /* stands in for sched_switch while a BPF program is attached to that */
	RING_DEEP,	 /* large copies of the stacks of switches and wakings */
	RING_DEEP_TICKS, /* and of the ticks' */
	RINGS,
};

/* How far one CPU's stacks have been matched with its events. All zeros is the start. */
struct join {
	uint64_t not_before;  /* an earlier stack belongs to an earlier event */
	uint64_t known_until; /* the ring's head was read after this time */
	bool after_loss;      /* of stacks */
	bool overflowed; /* the ring was full, and the kernel has not said since what it lost */
	uint64_t switches_from; /* in RING_SWITCHES, an earlier switch may have lost its stack */
};

struct perf_cpu {
	struct ring rings[RINGS];
	struct join join;
	uint64_t peeked; /* a position in RING_STACKS */
	struct deep_copies deep_copies;
	struct ring_mark deep_mark, ticks_mark;
	bool had_events;  /* of a kind that perf follows, since the last check of its events */
	bool is_given_up; /* it came online, and its events could not be opened */
	uint64_t written; /* to its rings, by that check */
};

struct perf_fd {
	int fd, cpu;
};

/* One kind of event, opened on every CPU, and with --only for every thread. */
struct perf_stream {
	struct perf_event_attr attributes;
	enum ring_use ring;
	enum wf_sparing sparing;
	bool is_spare;	     /* a second one of its kind, for a budget; see sparing.c */
	bool is_unused;	     /* so it has no events */
	bool in_windows;     /* on only in a budget's windows */
	bool has_bpf;	     /* a BPF program has been seen on its tracepoint */
	bool is_replaced;    /* by another stream, and so off */
	char tracepoint[48]; /* or empty */
	char *filter;	     /* or NULL */
	WF_VEC(struct perf_fd) fds;
};

struct perf_exit {
	int32_t pid;
	uint64_t time;
};

struct perf {
	struct wf_user_stage user;
	struct wf_user_setup setup;
	struct wf_live_code code;
	struct wf_resolver resolver;
	int anchor; /* see wf_perf_try() */
	unsigned int max_depth;
	uint64_t ring_size;  /* of RING_STACKS; that of ftrace's buffers, if allowed */
	uint32_t small_copy; /* of the stack, in RING_STACKS; or 0 */
	uint32_t tick_copy, sample_copy;
	struct deep deep;
	struct wf_trait_cache traits;
	uint64_t sample_period;	 /* or 0 */
	uint64_t switches_since; /* when RING_SWITCHES came on; or 0 */
	uint64_t last_check;
	struct wf_spared spared;
	uint64_t unsettled_at;	      /* 0 once wf_perf_settle() has acted on `spared` */
	uint64_t off_from, off_until; /* then the spared threads' events were off */
	bool has_missed_records;      /* since then, an event has had none of perf's */
	bool forgot_for_new_cpu; /* the mappings were last forgotten for that, not for a loss */
	char summary[160];
	WF_VEC(struct perf_cpu) cpus;
	WF_VEC(struct perf_stream) streams;
	uint64_t changes_known_until;
	uint64_t lost;
	WF_VEC(struct pollfd) polled;
	uint64_t exec_read_at;		/* the latest */
	WF_VEC(struct perf_exit) exits; /* reported, but perhaps only of perf's events */
};

/* events.c */
WF_MUST_CHECK struct wf_error *wf_perf_try(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_add_changes(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_add_samples(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_add_tracepoint(struct perf *perf,
						      const struct wf_tracepoint *tracepoint);
void wf_perf_enable(struct perf *perf);
void wf_perf_turn_deep(struct perf *perf, bool on);
WF_MUST_CHECK struct wf_error *wf_perf_add_switches(struct perf *perf);
/* Whether there are descriptors enough for all the events that will be opened. */
WF_MUST_CHECK struct wf_error *wf_perf_check_descriptors(const struct perf *perf);
/* Replaces one CPU's events by new ones. */
WF_MUST_CHECK struct wf_error *wf_perf_reopen_cpu(struct perf *perf, int cpu);
/* For threads that have no events. Also closes those of threads that are gone. */
WF_MUST_CHECK struct wf_error *wf_perf_add_threads(struct perf *perf, const struct wf_pids *tids);
/* False once the CPU has been offline, which ends the events that are not a thread's. */
bool wf_perf_cpu_has_events(const struct perf *perf, int cpu);
bool wf_perf_has_bpf_program(const struct perf_stream *stream);
void wf_perf_turn(const struct perf_stream *stream, bool on);
/* Replaces its events by ones that fit its filter and flags. */
WF_MUST_CHECK struct wf_error *wf_perf_reopen_stream(struct perf *perf, struct perf_stream *stream);
void wf_perf_close_events(struct perf *perf);

/* sparing.c */
WF_MUST_CHECK struct wf_error *wf_perf_spare(void *perf, enum wf_sparing which, const char *filter,
					     const struct wf_spared *spared);
void wf_perf_window(void *perf, enum wf_sparing which, bool open);
/*
 * With --only: every thread has its events on again, until the storm has been steady for a while.
 */
void wf_perf_unsettle(struct perf *perf);
void wf_perf_settle(struct perf *perf, uint64_t now);

/* rings.c */
/* For all online CPUs, and as large as the kernel allows. */
WF_MUST_CHECK struct wf_error *wf_perf_open_rings(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_add_rings_of(struct perf *perf, int cpu);
void wf_perf_close_rings(struct perf *perf);

/* upkeep.c: mends what a CPU's return or a BPF program has broken */
void wf_perf_keep_up(struct perf *perf);

/* dropped.c: set-id programs under --only */
void wf_perf_regain_dropped(struct perf *perf);
WF_MUST_CHECK struct wf_error *wf_perf_adopt(void *perf, int32_t pid);

/* sleep.c: false if a signal or a filling ring cut it short. */
bool wf_perf_sleeps_through(struct perf *perf, uint64_t ns);

/* peek.c: lets the watcher look if it is time to. Returns how long it is until the next. */
uint64_t wf_perf_serve_watcher(struct perf *perf);

/* samples.c */
void wf_perf_store_samples(struct perf *perf, int cpu);

/* changes.c */
/* Brings the mappings up to the present. */
void wf_perf_read_changes(struct perf *perf);
/* Adds the mappings that /proc shows of every traced process. */
void wf_perf_look_at_all(struct perf *perf);

static inline void wf_perf_know_changes_until(struct perf *perf, uint64_t time)
{
	if (time >= perf->changes_known_until)
		wf_perf_read_changes(perf);
}

static inline struct wf_resolved wf_perf_user_stack(struct perf *perf,
						    const struct wf_raw_stack *raw)
{
	wf_perf_know_changes_until(perf, raw->time);
	perf->lost += raw->depth && !perf->forgot_for_new_cpu &&
		      raw->time < perf->resolver.spaces.known_since;
	return wf_resolver_resolve(&perf->resolver, raw);
}

/* deep.c */
struct short_stack {
	const struct wf_perf_sample *sample;
	struct wf_resolved resolved;
	uint64_t not_before; /* the time of the CPU's previous event */
};

/* Replaces the event's user stack if it can. True if that is from a copy of its own. */
bool wf_perf_complete(struct perf *perf, struct perf_cpu *cpu, struct wf_event *event,
		      const struct short_stack *known);
/* For a tick, whose large copy is always taken. */
struct wf_resolved wf_perf_deep_tick(struct perf *perf, struct perf_cpu *cpu,
				     const struct wf_event *event, const struct short_stack *known);
/* Drops the large copies from before `horizon`, and those from before each CPU's last event. */
void wf_perf_skip_deep(struct perf *perf, uint64_t horizon);

/* deep_pace.c */
void wf_perf_start_deep(struct perf *perf);
void wf_perf_sleep(void *perf, uint64_t ns);

/* join.c */
/* Consumes the stacks up to this event's own, and gives that unless a budget skipped it. */
bool wf_perf_join(struct perf *perf, struct perf_cpu *cpu, const struct wf_event *event,
		  struct wf_perf_sample *sample);
/* The same for a switch, from RING_SWITCHES. */
bool wf_perf_join_switch(struct perf *perf, struct perf_cpu *cpu, const struct wf_event *event,
			 struct wf_perf_sample *sample);
/* Consumes the stacks before `time`. */
void wf_perf_skip(struct perf *perf, struct perf_cpu *cpu, uint64_t time);

#endif
