/*
 * A stage takes decoded events, and passes them to the next one, at once or later. A stage's own
 * state starts with this struct, and it knows the next stage only by this interface.
 */
#ifndef WF_PIPELINE_STAGE_H
#define WF_PIPELINE_STAGE_H

#include "libtrace/wft/run.h"
#include "recorders/common/clock.h"

/* A lane is a sequence of events of one CPU, or of none, in order of time. Different lanes are not
 * merged. */
enum wf_lane {
	WF_LANE_AT_START,
	WF_LANE_ANNOTATIONS,
	WF_LANE_INTERFERENCE,
	WF_LANE_OBJECTS,
	WF_LANE_FAULTS,
	WF_LANE_LIMITS,
	WF_LANE_DEVICES,
	WF_LANE_PACKETS,
	WF_LANE_FIRST_BUFFER, /* one for each of the tracer's buffers; a stage may add more */
};

/* What is known after every ring buffer has had a turn. */
struct wf_progress {
	/* The stage has been given every event before this time. If it holds any, it lowers it. */
	uint64_t horizon;
	/* Every buffer has been read up to a time after the previous progress that said so. */
	bool caught_up;
	/* The threads that existed at the start are still being described, at the start's time. */
	bool in_snapshot;
};

/* All functions but `take` may be NULL. */
struct wf_stage {
	void (*take)(struct wf_stage *stage, uint32_t lane, const struct wf_event *event);
	/* The fast way for a storm's events. It is used only if every stage has it. */
	void (*take_run)(struct wf_stage *stage, uint32_t lane, struct wf_run *run);
	struct wf_error *(*advance)(struct wf_stage *stage, struct wf_progress *progress);
	/* Between the pages of a drain, for what cannot wait until that is over. */
	void (*attend)(struct wf_stage *stage);
	/* The trace's names and stacks have moved to `old`, so ids must be moved or forgotten. */
	void (*renumber)(struct wf_stage *stage, const struct wf_trace *old);
	/* The bytes that renumbering would free. */
	size_t (*memory)(const struct wf_stage *stage);
	struct wf_stage *next;
};

/* The last stage, which encodes the events. */
struct wf_final_stage {
	struct wf_stage stage;
	struct wf_writer *writer;
	bool holds_events; /* the writer may lack some from before the horizon */
	/* Whether it is time to renumber, even if the tables are small. May be NULL. */
	bool (*has_stale_tables)(const struct wf_final_stage *stage);
	/* Tracing has stopped, and there are no more events. */
	struct wf_error *(*finish)(struct wf_final_stage *stage);
	/* Frees the writer too. */
	void (*destroy)(struct wf_final_stage *stage);
};

static inline void wf_stage_pass(struct wf_stage *stage, uint32_t lane,
				 const struct wf_event *event)
{
	stage->next->take(stage->next, lane, event);
}

/* For a stage that has no use for a storm's events. */
static inline void wf_stage_pass_run(struct wf_stage *stage, uint32_t lane, struct wf_run *run)
{
	stage->next->take_run(stage->next, lane, run);
}

/* Gives the stage an event of no CPU, stamped with the present time. */
static inline void wf_stage_annotate(struct wf_stage *stage, const struct wf_clock *clock,
				     struct wf_event event)
{
	event.time = wf_clock_end(clock);
	event.cpu = WF_NO_CPU;
	stage->take(stage, WF_LANE_ANNOTATIONS, &event);
}

#endif
