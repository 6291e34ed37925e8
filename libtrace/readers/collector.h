/*
 * Gathers all the events of an input before it sends any. Other tools' files tell of a loss, or of
 * a thread's name, only after later events of other CPUs.
 */
#ifndef WF_READERS_COLLECTOR_H
#define WF_READERS_COLLECTOR_H

#include "libtrace/ftrace/ftrace.h"
#include "sorter.h"

/* No thread has it, and it is not the idle task's. */
#define UNKNOWN_TID INT32_MAX

/* Stands for whoever is on that CPU, where the input does not say. */
static inline int32_t unknown_tid_on(int32_t cpu)
{
	return UNKNOWN_TID - 1 - cpu;
}

struct collected_cpu {
	struct wf_pairing pairing;
	uint64_t last_time, last_paired;
	uint64_t lost;
	bool has_records, has_gap;
};

struct known_thread {
	int32_t key, pid, parent;
	wf_name name;
	bool is_described; /* it gets a THREAD event at the start */
	bool has_whole_name, is_exiting, is_target;
};

/* Set `trace` and `stacks_follow`, and leave the rest zero. */
struct collector {
	struct wf_trace *trace;
	/* As records of their own, so a CPU's order counts more than its times. */
	bool stacks_follow;
	struct sorter sorter;
	WF_VEC(struct collected_cpu) cpus; /* the first is for records that name none */
	WF_TABLE(struct known_thread) threads;
	uint64_t records, first_time, last_time, clamped;
	bool has_samples;
};

void collector_free(struct collector *collector);
/* A thread's first name and process, or 0. The scheduler's names win. NULL for the idle task. */
struct known_thread *collector_describe(struct collector *collector, int32_t tid, const char *name,
					size_t length, int32_t pid);
WF_MUST_CHECK struct wf_error *collector_event(struct collector *collector, struct wf_event *event);
WF_MUST_CHECK struct wf_error *collector_stack(struct collector *collector,
					       const struct wf_event *record);
/* Records were lost before this CPU's next. `count` is 0 if it is not known. */
void collector_gap(struct collector *collector, int32_t cpu, uint64_t count);
/* Lost records that no gap has counted. */
WF_MUST_CHECK struct wf_error *collector_loss(struct collector *collector, uint64_t count);
WF_MUST_CHECK struct wf_error *collector_send(struct collector *collector,
					      const struct wf_event_sink *sink);

#endif
