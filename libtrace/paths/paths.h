/* Sequences of frames, each kept once. All views of a trace build their lines from these. */
#ifndef WF_PATHS_H
#define WF_PATHS_H

#include <wakeflame/view.h>

#include "libtrace/debuginfo/symbolizer.h"

/* After the kinds of enum wf_frame_kind: a resource's note, which not every result shows. */
#define WF_FRAME_LABEL (WF_FRAME_NOTE + 1)

#define WF_STEAL_LABEL "[steal]"

/* A path is its last frame, and the path before that. */
struct wf_path_row {
	struct wf_path_key {
		wf_path before;
		wf_name name;
		uint16_t kind, activity;
	} key;
};

/* A remembered result of extending a path; `how` says with what. */
struct wf_extension {
	struct wf_extension_key {
		uint64_t path_and_how, with[2]; /* in pairs, as the hash reads them */
	} key;
	wf_path result;
};

/* Where the functions of one name come from, as far as they all agree. */
struct wf_name_origin {
	wf_name module, build_id, file;
	uint32_t line;
	bool seen;
};

/* Set the first two members, and leave the rest zero. */
struct wf_paths {
	struct wf_trace *trace;
	struct wf_symbolizer *symbolizer;

	bool has_labels; /* a wait's path ends in those of its resources */
	WF_TABLE(struct wf_path_row) rows;
	WF_TABLE(struct wf_extension) extensions;
	WF_VEC(struct wf_name_origin) origins; /* by name */
	WF_TABLE(struct wf_call_row) inlined_calls;
	WF_VEC(uint32_t) scratch;
};

void wf_paths_free(struct wf_paths *paths);

static inline struct wf_path_key wf_paths_last(const struct wf_paths *paths, wf_path path)
{
	return paths->rows.items[path - 1].key;
}

/* <wakeflame/view.h> describes these, as wf_path_frame() and so on. */
wf_path wf_paths_frame(struct wf_paths *paths, wf_path path, wf_name name, enum wf_frame_kind kind,
		       enum wf_activity activity);
wf_path wf_paths_note(struct wf_paths *paths, wf_path path, const char *text,
		      enum wf_activity activity);
wf_path wf_paths_join(struct wf_paths *paths, wf_path path, wf_path tail);
wf_path wf_paths_stacks(struct wf_paths *paths, wf_path path, wf_stack user_stack, wf_stack stack,
			wf_stack beyond, enum wf_activity activity);
wf_path wf_paths_wait(struct wf_paths *paths, wf_path path, const struct wf_wait *wait);
/* Its two parts. */
wf_path wf_paths_resources(struct wf_paths *paths, wf_path path, const struct wf_wait *wait);
wf_path wf_paths_wait_stacks(struct wf_paths *paths, wf_path path, const struct wf_wait *wait);
wf_path wf_paths_hop(struct wf_paths *paths, wf_path path, const struct wf_waker *waker);
wf_path wf_paths_sample(struct wf_paths *paths, wf_path path, const struct wf_sample *sample);
/* `in_host` may be NULL. */
wf_path wf_paths_steal(struct wf_paths *paths, wf_path path, const struct wf_in_host *in_host);
/* Such as "--;[host];[disk vda];hog". */
wf_path wf_paths_into_host(struct wf_paths *paths, wf_path path, const struct wf_in_host *in_host);

static inline wf_path wf_paths_throttle(struct wf_paths *paths, wf_path path, wf_name label)
{
	return wf_paths_frame(paths, path, label, WF_FRAME_NOTE, WF_ACTIVITY_RUNNABLE);
}

#endif
