/*
 * Finds when the hypervisor took each CPU. A trace says only how much it took between two readings.
 * But a CPU that is away has no events, not even its tick, so the silences show when.
 */
#ifndef WF_STEAL_H
#define WF_STEAL_H

#include <wakeflame/timeline.h>

/* Unless the trace says otherwise. */
#define WF_USUAL_TICK (4 * WF_MS)

struct wf_stolen {
	uint64_t start, end;
	uint64_t before; /* the sum of the CPU's earlier ones */
	struct wf_in_host in_host;
	bool is_estimated;
};

struct wf_stolen_list {
	struct wf_stolen *items;
	size_t count, capacity;
};

struct wf_steal_cpu {
	struct wf_stolen_list stolen;

	WF_VEC(struct wf_silence) silences; /* since the last reading */
	uint64_t last_event, last_reading;
	int32_t thread; /* that the last event left on it */
	uint64_t clock; /* the hypervisor's count, at the last reading */
	uint64_t owed;	/* too little to be placed so far */
	bool has_clock, in_gap;
};

/* Replaces `parts` by those of `stolen`, each with who had the physical CPU. */
struct wf_thief_finder {
	void (*divide)(void *context, int32_t cpu, struct wf_stolen stolen,
		       struct wf_stolen_list *parts);
	void *context;
};

/* Set the first member, and the second if there is a host. Leave the rest zero. */
struct wf_steal {
	const struct wf_trace *trace;
	struct wf_thief_finder thieves;

	uint64_t start, tick;
	uint64_t settled; /* time before this can get no more */
	bool has_started, has_ticks, is_target_only;
	WF_VEC(struct wf_steal_cpu) cpus;
	WF_TABLE(struct wf_traced_row) traced; /* under --only */
	struct wf_stolen_list parts;
};

/* steal.c */
void wf_steal_add_event(struct wf_steal *steal, const struct wf_event *event);
void wf_steal_free(struct wf_steal *steal);

/* stolen_spans.c: gives `visit` the parts of a span, or the span itself if it lost nothing. */
void wf_steal_cut(struct wf_steal *steal, const struct wf_span *span,
		  void (*visit)(void *context, const struct wf_span *part), void *context);

#endif
