/* Groups and sums what a view emits, and moves the sums into its profile. */
#include "host.h"

int32_t wf_host_cpu_group(const struct wf_host *host, int32_t cpu)
{
	return host->job.options.grouping == WF_BY_CPU ? cpu : WF_NO_CPU;
}

static uint32_t look_up_group(struct wf_host *host, const struct wf_slice *slice)
{
	enum wf_grouping grouping = host->job.options.grouping;
	const struct wf_thread *thread = slice->thread;
	struct group_key key = { .cpu = wf_host_cpu_group(host, slice->cpu) };

	if (thread && (grouping == WF_BY_THREAD || grouping == WF_BY_PROCESS)) {
		thread = grouping == WF_BY_PROCESS ? thread->leader : thread;
		key.thread = thread->id;
	} else if (thread) {
		key.name = grouping == WF_BY_EXECUTABLE && thread->executable ? thread->executable
									      : slice->name;
	}

	struct group *group = wf_table_put(&host->groups, &key);

	if (group)
		group->thread = thread;
	return wf_table_id(&host->groups, group);
}

uint32_t wf_host_group(struct wf_host *host, const struct wf_slice *slice)
{
	uint32_t *known = slice->thread && host->job.options.grouping == WF_BY_NAME
				  ? wf_vec_slot(&host->group_by_name, slice->name)
				  : NULL;

	if (known && !*known)
		*known = look_up_group(host, slice);
	return known ? *known : look_up_group(host, slice);
}

static wf_name thread_label(struct wf_host *host, const struct group *group)
{
	if (!group->key.thread)
		return group->key.name;
	return wf_trace_format_name(host->trace, "%s-%d",
				    wf_trace_text(host->trace, group->thread->name),
				    group->thread->tid);
}

static wf_name cpu_label(struct wf_host *host, int32_t cpu)
{
	return cpu == WF_NO_CPU ? wf_trace_name(host->trace, "[no cpu]")
				: wf_trace_format_name(host->trace, "cpu%d", cpu);
}

static struct wf_timescale *timescale(struct wf_host *host)
{
	struct wf_window window = wf_host_window(host);

	wf_timescale_reach(host->job.series->scale, WF_MAX(window.from, host->summary->start),
			   WF_MIN(window.to, host->summary->end));
	return host->job.series->scale;
}

uint64_t wf_host_cut(struct wf_host *host, struct wf_slice *rest, struct wf_slice *part)
{
	const struct wf_timescale *scale = host->job.series ? timescale(host) : NULL;
	uint64_t stretch = scale ? rest->start - (rest->start - scale->origin) % scale->width : 0;

	*part = *rest;
	if (scale && rest->end - stretch > scale->width) {
		part->end = stretch + scale->width;
		part->weight =
			wf_scale(rest->weight, part->end - part->start, rest->end - rest->start);
	}
	rest->start = part->end;
	rest->weight -= part->weight;
	return stretch;
}

void wf_host_emit(struct wf_host *host, const struct wf_slice *slice)
{
	wf_host_emit_share(host, slice, 0);
}

void wf_host_emit_share(struct wf_host *host, const struct wf_slice *slice, uint32_t share)
{
	if (!slice->weight)
		return;

	struct line_key key = { wf_host_group(host, slice), slice->path };
	struct line_total *total = key.group ? wf_table_put(&host->totals, &key) : NULL;

	if (!total)
		return;
	total->weight += slice->weight;
	if (host->job.series && timescale(host))
		wf_series_add(host->job.series,
			      (struct wf_cell_key){ wf_table_id(&host->totals, total), slice->tid,
						    share, 0 },
			      slice->start, slice->end, slice->weight);
}

static void push_frames(struct wf_host *host, wf_path path)
{
	size_t first = host->scratch.count;

	while (path) {
		struct path_row *row = &host->paths.items[path - 1];

		if (!row->frame) {
			row->frame = wf_profile_frame(host->job.profile,
						      wf_trace_text(host->trace, row->key.name),
						      row->key.kind, row->key.activity);
			wf_host_pass_origin(host, row);
		}
		wf_vec_push(&host->scratch, row->frame);
		path = row->key.before;
	}
	if (host->scratch.count > first)
		wf_reverse_frames(host->scratch.items + first, host->scratch.count - first);
}

/* Leaves the line's frames in `scratch`. */
static void build_line(struct wf_host *host, struct line_key line)
{
	const struct wf_view *view = host->job.view;
	const struct group *group = &host->groups.items[line.group - 1];
	wf_path root = 0, thread = 0;

	if (host->job.root)
		root = wf_path_note(host, root, host->job.root, WF_ACTIVITY_UNKNOWN);
	if (host->job.options.grouping == WF_BY_CPU)
		root = wf_path_frame(host, root, cpu_label(host, group->key.cpu), WF_FRAME_NOTE,
				     WF_ACTIVITY_UNKNOWN);
	if (group->thread)
		thread = wf_path_frame(host, 0, thread_label(host, group), WF_FRAME_THREAD,
				       view->activity);
	host->scratch.count = 0;
	push_frames(host, root);
	push_frames(host, view->thread_last ? line.path : thread);
	push_frames(host, view->thread_last ? thread : line.path);
}

bool wf_host_keeps_line(struct wf_host *host, const struct wf_slice *slice)
{
	const struct wf_frame_filter *filter = &host->filter->frames;
	struct line_key line = { 0, slice->path };

	if (!filter->focus.text && !filter->ignore.text)
		return true;
	line.group = wf_host_group(host, slice);
	if (!line.group)
		return false;
	build_line(host, line);
	return wf_profile_keeps(host->job.profile, host->scratch.items, host->scratch.count);
}

void wf_host_fill_profile(struct wf_host *host)
{
	wf_vec_for_each(total, &host->totals) {
		build_line(host, total->key);
		total->branch =
			wf_profile_add(host->job.profile, host->scratch.items, host->scratch.count,
				       host->job.column, total->weight);
	}
	wf_host_pass_inlined_calls(host);
	if (!host->job.series || !timescale(host))
		return;
	wf_vec_for_each(cell, &host->job.series->cells)
		cell->key.branch = host->totals.items[cell->key.branch - 1].branch;
}
