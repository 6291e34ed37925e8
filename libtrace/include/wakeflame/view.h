/* What the host offers a view: filters, paths of frames, and a place to put its results. */
#ifndef WAKEFLAME_VIEW_H
#define WAKEFLAME_VIEW_H

#include <wakeflame/profile.h>
#include <wakeflame/timeline.h>

/* One view's connection to the host, for one trace. */
struct wf_host;

#define WF_DEFAULT_CHAIN_DEPTH 16
#define WF_MAX_CHAIN_DEPTH 1000
#define WF_DEFAULT_CHAIN_LINES 100000

enum wf_grouping {
	WF_BY_NAME,
	WF_BY_THREAD,
	WF_BY_PROCESS,
	WF_BY_CPU, /* and within each, by name */
	WF_BY_EXECUTABLE,
	WF_BY_POOL, /* by name, until the trace has ended; see wf_host_pool() */
};

struct wf_view_options {
	enum wf_unit unit;	/* never WF_UNIT_DEFAULT when a view sees it */
	unsigned int depth;	/* the most hops in a chain */
	unsigned int max_lines; /* of a chain; 0 for all */
	enum wf_grouping grouping;
	bool json;
	bool weighs_samples;   /* by their periods, where those differ, instead of counting them */
	bool shows_arguments;  /* of the recorded command */
	bool shows_resources;  /* their labels follow a waiting stack */
	bool follows_requests; /* a chain goes through an event loop to the request's errand */
};

struct wf_trace *wf_host_trace(struct wf_host *host);
const struct wf_summary *wf_host_summary(const struct wf_host *host);
const struct wf_view_options *wf_host_options(const struct wf_host *host);
struct wf_notes *wf_host_warnings(struct wf_host *host);

/* For a view that writes text: what is shown, and the warnings. */
void wf_host_write_notes(struct wf_host *host, FILE *out);

/* A sequence of frames, outermost first. Equal sequences have equal ids; 0 is the empty one. */
typedef uint32_t wf_path;

/* Each of these returns `path` with more frames after it. */
wf_path wf_path_frame(struct wf_host *host, wf_path path, wf_name name, enum wf_frame_kind kind,
		      enum wf_activity activity);
wf_path wf_path_note(struct wf_host *host, wf_path path, const char *text,
		     enum wf_activity activity);
wf_path wf_path_join(struct wf_host *host, wf_path path, wf_path tail);
/* The user frames, then the kernel frames without their outer part `beyond`. */
wf_path wf_path_stacks(struct wf_host *host, wf_path path, wf_stack user_stack, wf_stack stack,
		       wf_stack beyond, enum wf_activity activity);
/* Where a thread waited, and the labels of its resources if they are wanted. */
wf_path wf_path_wait(struct wf_host *host, wf_path path, const struct wf_wait *wait);
/* Those labels alone. */
wf_path wf_path_resources(struct wf_host *host, wf_path path, const struct wf_wait *wait);
/* As wf_path_wait() for a span's wait, if any, and then any quota or steal that held it back. */
wf_path wf_path_span(struct wf_host *host, wf_path path, const struct wf_span *span);
/* For a stolen span: [steal], and who had the CPU if the host's recording shows that. */
wf_path wf_path_steal(struct wf_host *host, wf_path path, const struct wf_span *span);
/* "--", the waker's frames innermost first, and its name. */
wf_path wf_path_hop(struct wf_host *host, wf_path path, const struct wf_waker *waker);
/* Where a thread was running. */
wf_path wf_path_sample(struct wf_host *host, wf_path path, const struct wf_sample *sample);

/* A piece of a view's result. The host puts the thread's name, or its group, before the path. */
struct wf_slice {
	wf_path path;
	const struct wf_thread *thread; /* NULL: the path is the whole line */
	wf_name name;
	int32_t cpu;
	int32_t tid; /* that --tid would choose it by, or 0 */
	uint64_t start, end;
	uint64_t weight;  /* nanoseconds, or samples */
	uint64_t wait_ns; /* that --min-wait would choose it by, or 0 */
};

/*
 * Views see everything, since a waker's history matters whoever is shown. These apply the user's
 * filters: they return false for what is not shown, and otherwise fill in all of `slice` but its
 * path, clipped to the window.
 */
bool wf_host_shows_span(struct wf_host *host, const struct wf_span *span, struct wf_slice *slice);
bool wf_host_shows_sample(struct wf_host *host, const struct wf_sample *sample,
			  struct wf_slice *slice);
bool wf_host_shows_handler(struct wf_host *host, const struct wf_handler *handler,
			   struct wf_slice *slice);
/* For time that is a CPU's and no thread's: `weight` is spread evenly from `start` to `end`. */
bool wf_host_shows_time(struct wf_host *host, int32_t cpu, uint64_t start, uint64_t end,
			uint64_t weight, struct wf_slice *slice);

enum wf_showing {
	WF_OUT_OF_SCOPE, /* another thread's, or outside the window */
	WF_ON_OTHER_CPU, /* than those of --cpu */
	WF_FILTERED_OUT, /* by a filter on waits */
	WF_SHOWN,
};

/*
 * As wf_host_shows_span(), but says why a span is not shown. Unless it is out of scope, `slice` is
 * filled in all the same: a share of a thread's time must count what the filters leave out.
 */
enum wf_showing wf_host_judge_span(struct wf_host *host, const struct wf_span *span,
				   struct wf_slice *slice);
/* The filters that are in use, as wf_filter_text() gives them. */
char *wf_host_filters(const struct wf_host *host);

/* Whether the user has named threads, by id or by name. */
bool wf_host_picks_threads(const struct wf_host *host);
/* For a view that does not emit: whether --focus and --ignore let the slice's line in. */
bool wf_host_keeps_line(struct wf_host *host, const struct wf_slice *slice);

/* The id, from 1, of the group that the slice is summed in. */
uint32_t wf_host_group(struct wf_host *host, const struct wf_slice *slice);
/*
 * From `end` on: the name of the pool that threads of this name are in, if the grouping is by pool.
 * Otherwise `name` itself. The host does this for every thread's frame that is emitted.
 */
wf_name wf_host_pool(const struct wf_host *host, wf_name name);
/* The CPU, if results are kept apart by CPU; otherwise WF_NO_CPU. */
int32_t wf_host_cpu_group(const struct wf_host *host, int32_t cpu);

/* Where the host keeps time apart, it takes the weight to be spread evenly over the slice. */
void wf_host_emit(struct wf_host *host, const struct wf_slice *slice);

/*
 * For a view that knows better, or that sums slices itself: cuts off the part of `rest` that lies
 * in one of the host's stretches of time, and gives when that stretch starts. Where time is not
 * kept apart, that is all of it, and 0. Call it until `rest` has no weight.
 */
uint64_t wf_host_cut(struct wf_host *host, struct wf_slice *rest, struct wf_slice *part);

struct wf_sharing_row {
	struct wf_sharing_key {
		uint32_t thread;
		int32_t cpu;
		wf_path path;
		wf_name name;
		uint64_t run, stretch;
	} key;
	struct wf_slice slice;
};

/* Shares each thread's running time among its samples. All zeros is empty. */
struct wf_sharing {
	WF_TABLE(struct wf_sharing_row) rows;
	size_t rows_of_living; /* when those of ended threads were last emitted */
	bool by_exec;	       /* and only among those of the same exec */
};

void wf_sharing_add_time(struct wf_host *host, struct wf_sharing *sharing,
			 const struct wf_slice *slice);
void wf_sharing_add_sample(struct wf_host *host, struct wf_sharing *sharing,
			   const struct wf_slice *slice);
/* Emits each sample's path after `prefix`, or [no samples], and leaves `sharing` empty. */
void wf_sharing_emit(struct wf_host *host, struct wf_sharing *sharing, wf_path prefix);
/* Now and then does that for the threads that have ended, which keeps memory flat. */
void wf_sharing_emit_ended(struct wf_host *host, struct wf_sharing *sharing, wf_path prefix);
void wf_sharing_free(struct wf_sharing *sharing);

#endif
