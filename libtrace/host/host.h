#ifndef WF_HOST_HOST_H
#define WF_HOST_HOST_H

#include <wakeflame/analysis.h>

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
		wf_path path;
		uint32_t how;
		uint32_t with[4];
	} key;
	wf_path result;
};

struct line_total {
	struct line_key {
		wf_path root, path;
	} key;
	uint64_t weight;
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

	uint64_t unknown_ns; /* of the threads shown */
	bool left_out_idle_waits;
};

/* filter.c */
void wf_host_count_unknown(struct wf_host *host, const struct wf_span *span);

/* results.c */
/* The CPU, if results are kept apart by CPU; otherwise WF_NO_CPU. */
int32_t wf_host_cpu_group(const struct wf_host *host, int32_t cpu);
void wf_host_fill_profile(struct wf_host *host);

/* notes.c */
WF_MUST_CHECK struct wf_error *wf_host_check_needs(const struct wf_host *host);
void wf_host_add_notes(struct wf_host *host);
void wf_note_trace_traits(struct wf_trace *trace);

#endif
