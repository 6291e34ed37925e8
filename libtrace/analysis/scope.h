/* Decides whose time one view shows, by the user's filters. */
#ifndef WF_SCOPE_H
#define WF_SCOPE_H

#include <wakeflame/plugin.h>

enum wf_name_verdict {
	WF_NAME_DIFFERS = 1,
	WF_NAME_MATCHES,
};

struct wf_window {
	uint64_t from, to;
};

/* Set the first five members, and leave the rest zero. */
struct wf_scope {
	const struct wf_filter *filter;
	const struct wf_trace *trace;
	const struct wf_summary *summary;
	const struct wf_view *view;
	const struct wf_view_options *options;

	WF_VEC(uint8_t) name_verdicts; /* by name; 0 until --comm has been tried on it */
	struct wf_window marked;       /* when the window's markers came; 0 until then */
	WF_VEC(wf_name) markers;       /* the first few, for a message */
	bool picked_any;	       /* the filters on threads matched one, */
	bool showed_thread;	       /* and that one was in the target, if it had to be */
	bool found_cgroup;
	bool left_out_idle_waits;
};

/* scope.c */
void wf_scope_free(struct wf_scope *scope);
void wf_scope_note_marker(struct wf_scope *scope, const struct wf_event *marker);
struct wf_window wf_scope_window(const struct wf_scope *scope);
bool wf_scope_picks_threads(const struct wf_scope *scope);
bool wf_scope_shows_thread(struct wf_scope *scope, const struct wf_thread *thread, wf_name name,
			   bool target);
bool wf_scope_shows_state(struct wf_scope *scope, const struct wf_thread *thread, char state);

/* <wakeflame/view.h> describes these, as wf_host_judge_span() and so on. */
enum wf_showing wf_scope_judge_span(struct wf_scope *scope, const struct wf_span *span,
				    struct wf_slice *slice);
bool wf_scope_shows_sample(struct wf_scope *scope, const struct wf_sample *sample,
			   struct wf_slice *slice);
bool wf_scope_shows_handler(struct wf_scope *scope, const struct wf_handler *handler,
			    struct wf_slice *slice);
bool wf_scope_shows_time(struct wf_scope *scope, int32_t cpu, uint64_t start, uint64_t end,
			 uint64_t weight, struct wf_slice *slice);

/* enough.c: whether the rest of the trace can change nothing */
bool wf_scope_has_enough(struct wf_scope *scope, const struct wf_timeline *timeline);

/* no_match.c */
WF_MUST_CHECK struct wf_error *wf_scope_check_matches(const struct wf_scope *scope);

#endif
