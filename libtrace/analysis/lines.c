#include "lines.h"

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

/* A function's name nearly always comes again as the same kind of frame. */
static uint32_t latest_frame(const struct wf_results *results, struct wf_path_key key)
{
	uint32_t id = key.kind == WF_FRAME_KERNEL || key.kind == WF_FRAME_USER
			      ? frame_named(results, key.name)
			      : 0;
	const struct wf_frame *frame = id ? wf_profile_frame_at(results->job->profile, id) : NULL;

	return frame && frame->kind == key.kind && frame->activity == key.activity ? id : 0;
}

static void push_frames(struct wf_results *results, wf_path path)
{
	size_t first = results->line.count;

	for (uint32_t *frame; path && (frame = wf_vec_slot(&results->frame_by_path, path));) {
		struct wf_path_key key = wf_paths_last(results->paths, path);

		if (!*frame && !(*frame = latest_frame(results, key))) {
			wf_name name = key.kind == WF_FRAME_THREAD
					       ? wf_results_pool(results, key.name)
					       : key.name;

			bool is_label = key.kind == WF_FRAME_LABEL;

			*frame = wf_profile_frame(
				results->job->profile, wf_trace_text(results->paths->trace, name),
				is_label ? WF_FRAME_NOTE : key.kind, key.activity);
			/* It is there only for --focus and --ignore to match. */
			if (*frame && is_label && !results->job->options.shows_resources)
				results->job->profile->frames.items[*frame - 1].matches |=
					WF_MATCHES_HIDE;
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

bool wf_lines_have_patterns(const struct wf_results *results)
{
	const struct wf_frame_filter *filter = &results->scope->filter->frames;

	return filter->focus.text || filter->ignore.text;
}

unsigned int wf_lines_path_matches(struct wf_results *results, wf_path path)
{
	if (!wf_lines_have_patterns(results))
		return 0;
	results->line.count = 0;
	push_frames(results, path);
	return wf_profile_matches(results->job->profile, results->line.items, results->line.count);
}

unsigned int wf_lines_slice_matches(struct wf_results *results, const struct wf_slice *slice)
{
	uint32_t group = wf_lines_have_patterns(results) ? wf_results_group(results, slice) : 0;

	if (!group)
		return 0;
	build_line(results, (struct wf_line_key){ group, slice->path });
	return wf_profile_matches(results->job->profile, results->line.items, results->line.count);
}

uint64_t wf_lines_weight(struct wf_results *results)
{
	uint64_t weight = 0;

	wf_vec_for_each(total, &results->totals) {
		if (!(total->key.path & WF_JOINTED) && wf_lines_have_patterns(results)) {
			build_line(results, total->key);
			if (!wf_profile_keeps(results->job->profile, results->line.items,
					      results->line.count))
				continue;
		}
		weight += total->weight;
	}
	return weight;
}

/* These two recurse once for each joint, of which a chain has two for each hop. */
static void build_jointed_line(struct wf_results *results, uint32_t group, uint32_t id)
{
	struct wf_joint joint = results->joints.items[id - 1];

	if (joint.before) {
		build_jointed_line(results, group, joint.before);
		push_frames(results, joint.frames);
	} else {
		build_line(results, (struct wf_line_key){ group, joint.frames });
	}
}

static uint32_t branch_at_joint(struct wf_results *results, uint32_t group, uint32_t id)
{
	struct wf_joint *joint = &results->joints.items[id - 1];
	uint32_t from = 0;

	if (joint->branch)
		return joint->branch;
	/* Reversed lines share their ends, so each is built whole. */
	if (joint->before && !results->job->profile->reversed) {
		from = branch_at_joint(results, group, joint->before);
		results->line.count = 0;
		push_frames(results, joint->frames);
	} else {
		build_jointed_line(results, group, id);
	}
	return joint->branch = wf_profile_descend(results->job->profile, from, results->line.items,
						  results->line.count);
}

static uint32_t add_total(struct wf_results *results, const struct wf_line_total *total)
{
	const struct wf_job *job = results->job;

	if (total->key.path & WF_JOINTED)
		return wf_profile_add_at(
			job->profile,
			branch_at_joint(results, total->key.group, total->key.path & ~WF_JOINTED),
			job->column, total->weight);
	build_line(results, total->key);
	return wf_profile_add(job->profile, results->line.items, results->line.count, job->column,
			      total->weight);
}

void wf_lines_fill_profile(struct wf_results *results)
{
	wf_vec_for_each(total, &results->totals)
		total->branch = add_total(results, total);
	wf_vec_for_each(call, &results->paths->inlined_calls)
		wf_profile_mark_inlined(results->job->profile,
					frame_named(results, call->key.caller),
					frame_named(results, call->key.callee));
}
