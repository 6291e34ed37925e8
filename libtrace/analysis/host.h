#ifndef WF_HOST_HOST_H
#define WF_HOST_HOST_H

#include "analysis.h"

struct path_row {
	struct path_key {
		wf_path before;
		wf_name name;
		uint16_t kind, activity;
	} key;
	uint32_t frame; /* in the profile, once it is there */
};

/* A remembered result of extending a path; `how` says with what. */
struct extension {
	struct extension_key {
		uint64_t path_and_how, with[2]; /* in pairs, as the hash reads them */
	} key;
	wf_path result;
};

struct line_total {
	struct line_key {
		uint32_t group;
		wf_path path;
	} key;
	uint64_t weight;
	uint32_t branch; /* in the profile, once it is there */
};

struct group {
	struct group_key {
		uint32_t thread;
		wf_name name;
		int32_t cpu;
	} key;
	const struct wf_thread *thread; /* NULL for time that is no thread's */
};

struct origin {
	wf_name module, build_id, file;
	uint32_t line;
	uint32_t frame; /* the latest of the profile's that has this name */
	bool seen;
};

struct stack_weight {
	uint64_t of_kind[2]; /* waits, samples */
};

enum name_verdict {
	NAME_DIFFERS = 1,
	NAME_MATCHES,
};

struct wf_window {
	uint64_t from, to;
};

struct wf_host {
	struct wf_job job;
	const struct wf_filter *filter;
	struct wf_trace *trace;
	const struct wf_summary *summary;
	void *state;

	WF_TABLE(struct path_row) paths;
	WF_TABLE(struct extension) extensions;
	WF_VEC(uint32_t) scratch;
	WF_TABLE(struct line_total) totals;

	struct wf_symbolizer *symbolizer;
	WF_VEC(struct origin) origins; /* by name */
	WF_TABLE(struct wf_call_row) inlined_calls;
	WF_VEC(struct stack_weight) user_stack_weights; /* by stack */

	WF_TABLE(struct group) groups;
	WF_VEC(uint32_t) group_by_name; /* spares the usual grouping a lookup */
	struct wf_notes warnings;

	WF_VEC(uint8_t) name_verdicts; /* by name; 0 until it has been tried */
	bool picked_any, showed_thread;
	struct wf_window marked; /* when the window's markers came; 0 until then */
	WF_VEC(wf_name) markers; /* the first few, for a message */
	uint64_t unknown_ns, waited_ns, estimated_ns; /* of the threads shown */
	bool left_out_idle_waits, stopped_early;
};

/* filter.c */
struct wf_window wf_host_window(const struct wf_host *host);
void wf_host_note_marker(struct wf_host *host, const struct wf_event *marker);
void wf_host_count_unknown(struct wf_host *host, const struct wf_span *span);
/* A thread that exists is a match, even if the view has no use for its spans. */
void wf_host_try_match(struct wf_host *host, const struct wf_span *span);

bool wf_host_shows_state(struct wf_host *host, const struct wf_thread *thread, char state);
bool wf_host_would_show(struct wf_host *host, const struct wf_thread *thread);

/* enough.c: whether the rest of the trace can change nothing */
bool wf_host_has_enough(struct wf_host *host, const struct wf_timeline *timeline);

/* no_match.c */
WF_MUST_CHECK struct wf_error *wf_host_check_matches(const struct wf_host *host);

/* origins.c */
/* Appends to `scratch` the names of the frames up to `beyond`, innermost first. */
void wf_host_list_frames(struct wf_host *host, wf_stack stack, wf_stack beyond,
			 enum wf_frame_side side);
void wf_host_pass_origin(struct wf_host *host, const struct path_row *row);
void wf_host_pass_inlined_calls(struct wf_host *host);
void wf_host_weigh_user_stack(struct wf_host *host, wf_stack stack, bool sampled, uint64_t weight);
void wf_host_warn_of_short_stacks(struct wf_host *host);

/* results.c */
/* `share` is as in a struct wf_cell. */
void wf_host_emit_share(struct wf_host *host, const struct wf_slice *slice, uint32_t share);
void wf_host_fill_profile(struct wf_host *host);

/* notes.c */
WF_MUST_CHECK struct wf_error *wf_host_check_needs(const struct wf_host *host);
void wf_host_add_notes(struct wf_host *host);
void wf_note_trace_traits(struct wf_trace *trace);

#endif
