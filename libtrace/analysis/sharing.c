/* Guests lose ticks, so a thread's samples share its measured running time. */
#include "host.h"

#define FEW_ROWS 4096

static void add_to_rows(struct wf_host *host, struct wf_sharing *sharing, struct wf_slice rest,
			wf_path path)
{
	struct wf_sharing_key key = {
		rest.thread->id, wf_host_cpu_group(host, rest.cpu),	  path,
		rest.name,	 sharing->by_exec ? rest.thread->run : 0, 0
	};

	for (struct wf_slice part; rest.weight;) {
		key.stretch = wf_host_cut(host, &rest, &part);

		struct wf_sharing_row *row = wf_table_put(&sharing->rows, &key);

		if (row && !row->slice.thread) {
			row->slice = part;
		} else if (row) {
			row->slice.start = WF_MIN(row->slice.start, part.start);
			row->slice.end = WF_MAX(row->slice.end, part.end);
			row->slice.weight += part.weight;
		}
	}
}

void wf_sharing_add_time(struct wf_host *host, struct wf_sharing *sharing,
			 const struct wf_slice *slice)
{
	add_to_rows(host, sharing, *slice, 0);
}

void wf_sharing_add_sample(struct wf_host *host, struct wf_sharing *sharing,
			   const struct wf_slice *slice)
{
	add_to_rows(host, sharing, *slice, slice->path);
}

/* By owner, with its time (no path) before its samples, and otherwise in order of arrival. */
static int by_owner(const void *left, const void *right)
{
	const struct wf_sharing_row *a = left, *b = right;

	if (a->key.thread != b->key.thread)
		return WF_COMPARE(a->key.thread, b->key.thread);
	if (a->key.run != b->key.run)
		return WF_COMPARE(a->key.run, b->key.run);
	if (a->key.cpu != b->key.cpu)
		return WF_COMPARE(a->key.cpu, b->key.cpu);
	if (!a->key.path != !b->key.path)
		return a->key.path ? 1 : -1;
	return WF_COMPARE(a->slice.start, b->slice.start);
}

/* A report's reader picks the range later, so its page does the sharing and gets both sides. */
static void emit_unshared(struct wf_host *host, const struct wf_sharing_row *rows, size_t count,
			  wf_path prefix)
{
	uint32_t share = 2 * ++wf_host_job(host)->series->shares;

	for (size_t i = 0; i < count; i++) {
		struct wf_slice slice = rows[i].slice;

		slice.path = rows[i].key.path ? wf_path_join(host, prefix, slice.path)
					      : wf_path_note(host, prefix, "[no samples]",
							     WF_ACTIVITY_RUNNING);
		wf_host_emit_share(host, &slice, share + !!rows[i].key.path);
	}
}

static void emit_owner(struct wf_host *host, const struct wf_sharing_row *rows, size_t count,
		       wf_path prefix)
{
	WF_SCOPED(wf_drop_memory) struct wf_portion *portions = wf_alloc(count, sizeof(*portions));
	uint64_t time = 0, samples = 0;
	size_t lines = 0;

	for (size_t i = 0; portions && i < count; i++) {
		*(rows[i].key.path ? &samples : &time) += rows[i].slice.weight;
		if (rows[i].key.path)
			portions[lines++] =
				(struct wf_portion){ .weight = rows[i].slice.weight, .id = i };
	}
	if (samples)
		wf_apportion(portions, lines, time, time, samples);
	for (size_t i = 0; i < (samples ? lines : count); i++) {
		struct wf_slice slice = rows[samples ? portions[i].id : i].slice;

		if (samples) {
			slice.path = wf_path_join(host, prefix, slice.path);
			slice.weight = portions[i].value;
		} else {
			slice.path =
				wf_path_note(host, prefix, "[no samples]", WF_ACTIVITY_RUNNING);
		}
		wf_host_emit(host, &slice);
	}
}

void wf_sharing_emit(struct wf_host *host, struct wf_sharing *sharing, wf_path prefix)
{
	const struct wf_sharing_row *rows = sharing->rows.items;
	size_t first = 0;

	wf_vec_sort(&sharing->rows, by_owner);
	for (size_t i = 1; i <= sharing->rows.count; i++) {
		if (i < sharing->rows.count && rows[i].key.thread == rows[first].key.thread &&
		    rows[i].key.run == rows[first].key.run &&
		    rows[i].key.cpu == rows[first].key.cpu)
			continue;
		(wf_host_job(host)->series ? emit_unshared : emit_owner)(host, rows + first,
									 i - first, prefix);
		first = i;
	}
	wf_sharing_free(sharing);
}

void wf_sharing_emit_ended(struct wf_host *host, struct wf_sharing *sharing, wf_path prefix)
{
	struct wf_sharing living = { .by_exec = sharing->by_exec };
	size_t ended = 0;

	if (sharing->rows.count < 2 * sharing->rows_of_living + FEW_ROWS)
		return;
	wf_vec_for_each(row, &sharing->rows) {
		struct wf_sharing_row *kept = row->slice.thread->ended
						      ? &sharing->rows.items[ended++]
						      : wf_table_put(&living.rows, &row->key);

		if (kept)
			*kept = *row;
	}
	sharing->rows.count = ended;
	wf_sharing_emit(host, sharing, prefix);
	living.rows_of_living = living.rows.count;
	*sharing = living;
}

void wf_sharing_free(struct wf_sharing *sharing)
{
	wf_table_free(&sharing->rows);
}
