#include "results.h"

wf_name wf_results_pool(const struct wf_results *results, wf_name name)
{
	return results->job->options.grouping == WF_BY_POOL ? wf_pool_of(results->pools, name)
							    : name;
}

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
	enum wf_grouping grouping = results->job->options.grouping;
	uint32_t *known = slice->thread && (grouping == WF_BY_NAME || grouping == WF_BY_POOL)
				  ? wf_vec_slot(&results->group_by_name, slice->name)
				  : NULL;

	if (known && !*known)
		*known = look_up_group(results, slice);
	return known ? *known : look_up_group(results, slice);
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
						    slice->tid, share, 0,
						    wf_length_class(slice->wait_ns) },
			      slice->start, slice->end, slice->weight);
}

uint32_t wf_results_joint(struct wf_results *results, uint32_t before, wf_path frames)
{
	return wf_vec_push(&results->joints, (struct wf_joint){ before, frames, 0 })
		       ? (uint32_t)results->joints.count
		       : 0;
}

void wf_results_finish_series(struct wf_results *results)
{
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
	wf_vec_free(&results->joints);
}
