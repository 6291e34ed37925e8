/* Sums what a view emits, and moves the sums into its profile. */
#include "host.h"

int32_t wf_host_cpu_group(const struct wf_host *host, int32_t cpu)
{
	return WF_NO_CPU;
}

static wf_path root_of(struct wf_host *host, const struct wf_slice *slice)
{
	if (!slice->thread)
		return 0;
	return wf_path_frame(host, 0, slice->name, WF_FRAME_THREAD, host->job.view->activity);
}

void wf_host_emit(struct wf_host *host, const struct wf_slice *slice)
{
	if (!slice->weight)
		return;

	struct line_key key = { root_of(host, slice), slice->path };
	struct line_total *total = wf_table_put(&host->totals, &key);

	if (total)
		total->weight += slice->weight;
}

static void push_frames_innermost_first(struct wf_host *host, wf_path path)
{
	while (path) {
		struct path_row *row = &host->paths.items[path - 1];

		if (!row->frame)
			row->frame = wf_profile_frame(host->job.profile,
						      wf_trace_text(host->trace, row->key.name),
						      row->key.kind, row->key.activity);
		wf_vec_push(&host->scratch, row->frame);
		path = row->key.before;
	}
}

void wf_host_fill_profile(struct wf_host *host)
{
	wf_vec_for_each(total, &host->totals) {
		host->scratch.count = 0;
		push_frames_innermost_first(host, total->key.path);
		push_frames_innermost_first(host, total->key.root);
		wf_reverse_frames(host->scratch.items, host->scratch.count);
		wf_profile_add(host->job.profile, host->scratch.items, host->scratch.count,
			       WF_VALUE, total->weight);
	}
}
