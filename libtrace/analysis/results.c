#include "results.h"

int32_t wf_results_cpu_group(const struct wf_results *results, int32_t cpu)
{
	return results->job->options.grouping == WF_BY_CPU ? cpu : WF_NO_CPU;
}

static uint32_t look_up_group(struct wf_results *results, const struct wf_slice *slice)
{
	enum wf_grouping grouping = results->job->options.grouping;
	const struct wf_thread *thread = slice->thread;
	struct wf_group_key key = { .cpu = wf_results_cpu_group(results, slice->cpu) };

	if (thread && (grouping == WF_BY_THREAD || grouping == WF_BY_PROCESS)) {
		thread = grouping == WF_BY_PROCESS ? thread->leader : thread;
		key.thread = thread->id;
	} else if (thread) {
		key.name = grouping == WF_BY_EXECUTABLE && thread->executable ? thread->executable
									      : slice->name;
	}

	struct wf_group *group = wf_table_put(&results->groups, &key);

	if (group)
		group->thread = thread;
	return wf_table_id(&results->groups, group);
}

uint32_t wf_results_group(struct wf_results *results, const struct wf_slice *slice)
{
	uint32_t *known = slice->thread && results->job->options.grouping == WF_BY_NAME
				  ? wf_vec_slot(&results->group_by_name, slice->name)
				  : NULL;

	if (known && !*known)
		*known = look_up_group(results, slice);
	return known ? *known : look_up_group(results, slice);
}

static wf_name thread_label(struct wf_results *results, const struct wf_group *group)
{
	if (!group->key.thread)
		return group->key.name;
	return wf_trace_format_name(results->paths->trace, "%s-%d",
				    wf_trace_text(results->paths->trace, group->thread->name),
				    group->thread->tid);
}

static wf_name cpu_label(struct wf_results *results, int32_t cpu)
{
	return cpu == WF_NO_CPU ? wf_trace_name(results->paths->trace, "[no cpu]")
				: wf_trace_format_name(results->paths->trace, "cpu%d", cpu);
}

static struct wf_timescale *timescale(struct wf_results *results)
{
	struct wf_window window = wf_scope_window(results->scope);

	wf_timescale_reach(results->job->series->scale,
			   WF_MAX(window.from, results->scope->summary->start),
			   WF_MIN(window.to, results->scope->summary->end));
	return results->job->series->scale;
}

uint64_t wf_results_cut(struct wf_results *results, struct wf_slice *rest, struct wf_slice *part)
{
	const struct wf_timescale *scale = results->job->series ? timescale(results) : NULL;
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

void wf_results_add(struct wf_results *results, const struct wf_slice *slice, uint32_t share)
{
	if (!slice->weight)
		return;

	struct wf_line_key key = { wf_results_group(results, slice), slice->path };
	struct wf_line_total *total = key.group ? wf_table_put(&results->totals, &key) : NULL;

	if (!total)
		return;
	total->weight += slice->weight;
	if (results->job->series && timescale(results))
		wf_series_add(results->job->series,
			      (struct wf_cell_key){ wf_table_id(&results->totals, total),
						    slice->tid, share, 0 },
			      slice->start, slice->end, slice->weight);
}

static void pass_origin(struct wf_results *results, struct wf_path_key key, uint32_t frame)
{
	const struct wf_paths *paths = results->paths;
	const struct wf_trace *trace = paths->trace;

	if (key.name >= paths->origins.count || key.kind > WF_FRAME_USER)
		return;

	const struct wf_name_origin *origin = &paths->origins.items[key.name];
	uint32_t *latest = origin->seen ? wf_vec_slot(&results->frame_by_name, key.name) : NULL;

	if (!latest || *latest == frame)
		return;
	*latest = frame;
	wf_profile_set_origin(
		results->job->profile, frame,
		&(struct wf_origin_text){ !origin->module && key.kind == WF_FRAME_KERNEL
						  ? "[kernel]"
						  : wf_trace_text(trace, origin->module),
					  wf_trace_text(trace, origin->build_id),
					  wf_trace_text(trace, origin->file), origin->line });
}

static uint32_t frame_named(const struct wf_results *results, wf_name name)
{
	return name < results->frame_by_name.count ? results->frame_by_name.items[name] : 0;
}

static void push_frames(struct wf_results *results, wf_path path)
{
	size_t first = results->line.count;

	for (uint32_t *frame; path && (frame = wf_vec_slot(&results->frame_by_path, path));) {
		struct wf_path_key key = wf_paths_last(results->paths, path);

		if (!*frame) {
			*frame = wf_profile_frame(results->job->profile,
						  wf_trace_text(results->paths->trace, key.name),
						  key.kind, key.activity);
			pass_origin(results, key, *frame);
		}
		wf_vec_push(&results->line, *frame);
		path = key.before;
	}
	if (results->line.count > first)
		wf_reverse_frames(results->line.items + first, results->line.count - first);
}

/* Leaves the line's frames in `line`. */
static void build_line(struct wf_results *results, struct wf_line_key line)
{
	const struct wf_view *view = results->job->view;
	const struct wf_group *group = &results->groups.items[line.group - 1];
	wf_path root = 0, thread = 0;

	if (results->job->root)
		root = wf_paths_note(results->paths, root, results->job->root, WF_ACTIVITY_UNKNOWN);
	if (results->job->options.grouping == WF_BY_CPU)
		root = wf_paths_frame(results->paths, root, cpu_label(results, group->key.cpu),
				      WF_FRAME_NOTE, WF_ACTIVITY_UNKNOWN);
	if (group->thread)
		thread = wf_paths_frame(results->paths, 0, thread_label(results, group),
					WF_FRAME_THREAD, view->activity);
	results->line.count = 0;
	push_frames(results, root);
	push_frames(results, view->thread_last ? line.path : thread);
	push_frames(results, view->thread_last ? thread : line.path);
}

bool wf_results_keeps_line(struct wf_results *results, const struct wf_slice *slice)
{
	const struct wf_frame_filter *filter = &results->scope->filter->frames;
	struct wf_line_key line = { 0, slice->path };

	if (!filter->focus.text && !filter->ignore.text)
		return true;
	line.group = wf_results_group(results, slice);
	if (!line.group)
		return false;
	build_line(results, line);
	return wf_profile_keeps(results->job->profile, results->line.items, results->line.count);
}

void wf_results_fill_profile(struct wf_results *results)
{
	wf_vec_for_each(total, &results->totals) {
		build_line(results, total->key);
		total->branch =
			wf_profile_add(results->job->profile, results->line.items,
				       results->line.count, results->job->column, total->weight);
	}
	wf_vec_for_each(call, &results->paths->inlined_calls)
		wf_profile_mark_inlined(results->job->profile,
					frame_named(results, call->key.caller),
					frame_named(results, call->key.callee));
	if (!results->job->series || !timescale(results))
		return;
	wf_vec_for_each(cell, &results->job->series->cells)
		cell->key.branch = results->totals.items[cell->key.branch - 1].branch;
}

void wf_results_free(struct wf_results *results)
{
	wf_table_free(&results->groups);
	wf_vec_free(&results->group_by_name);
	wf_table_free(&results->totals);
	wf_vec_free(&results->frame_by_path);
	wf_vec_free(&results->frame_by_name);
	wf_vec_free(&results->line);
}
