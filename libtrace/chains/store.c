#include "store.h"

void wf_store_keep(struct wf_store *store, unsigned int parts)
{
	struct wf_paths *paths = store->paths;

	store->parts |= parts;
	store->running = wf_paths_note(paths, 0, "[running]", WF_ACTIVITY_RUNNING);
	store->runqueue = wf_paths_note(paths, 0, "[runqueue]", WF_ACTIVITY_RUNNABLE);
	store->unknown = wf_paths_note(paths, 0, "[unknown]", WF_ACTIVITY_UNKNOWN);
	store->no_waker = wf_paths_note(paths, 0, "[no waker]", WF_ACTIVITY_UNKNOWN);
	store->depth_limit = wf_paths_note(paths, 0, "[depth limit]", WF_ACTIVITY_UNKNOWN);
}

void wf_store_free(struct wf_store *store)
{
	wf_vec_for_each(history, &store->histories)
		wf_vec_free(&history->pieces);
	wf_vec_for_each(samples, &store->samples)
		wf_vec_free(samples);
	wf_vec_for_each(tenures, &store->cpus)
		wf_vec_free(tenures);
	wf_vec_free(&store->histories);
	wf_vec_free(&store->samples);
	wf_vec_free(&store->cpus);
	wf_table_free(&store->hops);
	wf_vec_free(&store->hop_by_path);
}

static uint32_t intern_hop(struct wf_store *store, wf_path path, const struct wf_thread *thread,
			   wf_name name)
{
	struct wf_hop_key key = { path, thread && !thread->idle ? thread->id : 0 };
	struct wf_hop *hop = wf_table_put(&store->hops, &key);
	uint32_t *by_path = wf_vec_slot(&store->hop_by_path, path);

	if (!hop || !by_path)
		return 0;
	hop->name = name;
	hop->thread = thread;
	return *by_path = wf_table_id(&store->hops, hop);
}

const struct wf_hop *wf_store_hop_with(const struct wf_store *store, wf_path path)
{
	return &store->hops.items[store->hop_by_path.items[path] - 1];
}

static uint32_t fork_hop(struct wf_store *store, const struct wf_thread *child)
{
	const enum wf_activity waking = WF_ACTIVITY_WAKING;
	struct wf_paths *paths = store->paths;
	wf_name dashes = wf_trace_name(paths->trace, "--");
	wf_path path = wf_paths_frame(paths, 0, dashes, WF_FRAME_HOP, waking);

	path = wf_paths_note(paths, path, "[fork]", waking);
	path = wf_paths_frame(paths, path, child->parent_name, WF_FRAME_THREAD, waking);
	return intern_hop(store, path, child->parent, child->parent_name);
}

static struct wf_piece piece_of(struct wf_store *store, const struct wf_span *span)
{
	const wf_path plain[] = { [WF_RUNNING] = store->running,
				  [WF_RUNNABLE] = store->runqueue,
				  [WF_UNKNOWN] = store->unknown };
	struct wf_piece piece = { span->start, span->end, plain[span->kind], 0 };

	if (span->kind != WF_BLOCKED)
		return piece;

	const struct wf_waker *waker = &span->wait->waker;

	piece.doing = wf_paths_wait(store->paths, 0, span->wait);
	if (waker->name)
		piece.hop = intern_hop(store, wf_paths_hop(store->paths, 0, waker), waker->thread,
				       waker->name);
	else
		piece.doing = wf_paths_join(store->paths, piece.doing, store->no_waker);
	return piece;
}

wf_path wf_store_line_start(struct wf_store *store, const struct wf_span *span, uint32_t *hop)
{
	struct wf_piece piece = store->newest;

	*hop = piece.hop;
	if (span->kind != WF_RUNNABLE || !span->wait)
		return piece.doing;
	return wf_paths_join(store->paths, wf_paths_wait(store->paths, 0, span->wait), piece.doing);
}

static void add_to_history(struct wf_store *store, const struct wf_span *span)
{
	struct wf_history *history = wf_vec_slot(&store->histories, span->thread->id);
	struct wf_piece piece = store->newest = piece_of(store, span);

	if (!history)
		return;
	if (span->thread->parent && !history->fork_hop) {
		history->born = span->thread->born;
		history->fork_hop = fork_hop(store, span->thread);
	}
	/* Whatever the history does not cover is unknown. */
	if (span->kind == WF_UNKNOWN || span->thread->idle || span->start == span->end)
		return;
	if (!wf_vec_push(&history->pieces, piece))
		return;

	/* A wait from before the trace comes late. */
	struct wf_piece *at = &history->pieces.items[history->pieces.count - 1];

	for (; at > history->pieces.items && at[-1].start > piece.start; at--)
		at[0] = at[-1];
	*at = piece;
}

static void add_tenure(struct wf_store *store, const struct wf_span *span)
{
	struct wf_tenures *cpu = wf_vec_slot(&store->cpus, (size_t)span->cpu);

	if (cpu)
		wf_vec_push(cpu, (struct wf_tenure){ span->start, span->end, span->name,
						     span->thread->idle });
}

void wf_store_add_span(struct wf_store *store, const struct wf_span *span)
{
	if (store->parts & WF_STORE_HISTORIES)
		add_to_history(store, span);
	if ((store->parts & WF_STORE_HOLDERS) && span->kind == WF_RUNNING && span->cpu >= 0 &&
	    span->start < span->end)
		add_tenure(store, span);
}

void wf_store_add_sample(struct wf_store *store, const struct wf_sample *sample)
{
	if (!(store->parts & WF_STORE_SAMPLES) || !sample->in_running_span || sample->thread->idle)
		return;

	struct wf_timed_samples *list = wf_vec_slot(&store->samples, sample->thread->id);

	if (list)
		wf_vec_push(list,
			    (struct wf_timed_sample){ sample->time, sample->weight,
						      wf_paths_sample(store->paths, 0, sample) });
}

size_t wf_history_seek(struct wf_history *history, uint64_t time)
{
	const struct wf_piece *pieces = history->pieces.items;
	size_t count = history->pieces.count, low = history->last_sought, high = low;

	for (size_t step = 1; low && pieces[low - 1].end > time; step *= 2)
		low -= WF_MIN(step, low);
	for (size_t step = 1; high < count && pieces[high].end <= time; step *= 2)
		high += WF_MIN(step, count - high);
	history->last_sought = low + WF_FIRST_WHERE(high - low, at, pieces[low + at].end > time);
	return history->last_sought;
}

struct wf_timed_samples wf_store_samples(const struct wf_store *store, uint32_t thread,
					 uint64_t from, uint64_t to)
{
	if (thread >= store->samples.count || !store->samples.items[thread].count)
		return (struct wf_timed_samples){ 0 };

	const struct wf_timed_samples *all = &store->samples.items[thread];
	size_t first = WF_FIRST_WHERE(all->count, i, all->items[i].time >= from), end = first;

	while (end < all->count && all->items[end].time < to)
		end++;
	return (struct wf_timed_samples){ all->items + first, end - first, 0 };
}

struct wf_holder_walk wf_store_holders(const struct wf_store *store, int32_t cpu, uint64_t from,
				       uint64_t to)
{
	if (cpu < 0 || (size_t)cpu >= store->cpus.count || !store->cpus.items[cpu].count)
		return (struct wf_holder_walk){ .from = from, .to = to };

	const struct wf_tenure *all = store->cpus.items[cpu].items;
	size_t count = store->cpus.items[cpu].count, low = count;

	/* The walk nearly always starts among the latest, so the search starts there. */
	for (size_t step = 1; low && all[low - 1].end > from; step *= 2)
		low -= WF_MIN(step, low);
	low += WF_FIRST_WHERE(count - low, i, all[low + i].end > from);
	return (struct wf_holder_walk){ all + low, all + count, from, to };
}

bool wf_holders_next(struct wf_holder_walk *walk, struct wf_tenure *part)
{
	if (walk->from >= walk->to)
		return false;
	if (walk->next == walk->end)
		*part = (struct wf_tenure){ .end = walk->to };
	else if (walk->next->start > walk->from)
		*part = (struct wf_tenure){ .end = walk->next->start };
	else
		*part = *walk->next++;
	part->start = walk->from;
	part->end = walk->from = WF_MAX(walk->from, WF_MIN(part->end, walk->to));
	return true;
}
