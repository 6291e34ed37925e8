/* Keeps what each thread was doing when. */
#include "chains.h"

void chains_begin(struct chains *chains, struct wf_host *host)
{
	chains->host = host;
	chains->running = wf_path_note(host, 0, "[running]", WF_ACTIVITY_RUNNING);
	chains->runqueue = wf_path_note(host, 0, "[runqueue]", WF_ACTIVITY_RUNNABLE);
	chains->unknown = wf_path_note(host, 0, "[unknown]", WF_ACTIVITY_UNKNOWN);
	chains->no_waker = wf_path_note(host, 0, "[no waker]", WF_ACTIVITY_UNKNOWN);
	chains->depth_limit = wf_path_note(host, 0, "[depth limit]", WF_ACTIVITY_UNKNOWN);
}

void chains_free(struct chains *chains)
{
	wf_vec_for_each(history, &chains->histories)
		wf_vec_free(&history->pieces);
	wf_vec_for_each(block, &chains->blocks)
		wf_vec_free(&block->shares);
	wf_vec_free(&chains->histories);
	wf_table_free(&chains->blocks);
	wf_table_free(&chains->lines);
	wf_table_free(&chains->hops);
	wf_vec_free(&chains->hop_by_path);
}

static uint32_t intern_hop(struct chains *chains, wf_path path, const struct wf_thread *thread,
			   wf_name name)
{
	struct hop_key key = { path, thread && !thread->idle ? thread->id : 0 };
	struct hop *hop = wf_table_put(&chains->hops, &key);
	uint32_t *by_path = wf_vec_slot(&chains->hop_by_path, path);

	if (!hop || !by_path)
		return 0;
	hop->name = name;
	hop->thread = thread;
	return *by_path = wf_table_id(&chains->hops, hop);
}

const struct hop *chains_hop_with(const struct chains *chains, wf_path path)
{
	return &chains->hops.items[chains->hop_by_path.items[path] - 1];
}

static uint32_t fork_hop(struct chains *chains, const struct wf_thread *child)
{
	const enum wf_activity waking = WF_ACTIVITY_WAKING;
	struct wf_host *host = chains->host;
	wf_name dashes = wf_trace_name(wf_host_trace(host), "--");
	wf_path path = wf_path_frame(host, 0, dashes, WF_FRAME_HOP, waking);

	path = wf_path_note(host, path, "[fork]", waking);
	path = wf_path_frame(host, path, child->parent_name, WF_FRAME_THREAD, waking);
	return intern_hop(chains, path, child->parent, child->parent_name);
}

static struct piece piece_of(struct chains *chains, const struct wf_span *span)
{
	const wf_path plain[] = { [WF_RUNNING] = chains->running,
				  [WF_RUNNABLE] = chains->runqueue,
				  [WF_UNKNOWN] = chains->unknown };
	struct piece piece = { span->start, span->end, plain[span->kind], 0 };

	if (span->kind != WF_BLOCKED)
		return piece;
	if (chains->latest_thread == span->thread->id && chains->latest.start == span->start &&
	    chains->latest.end == span->end)
		return chains->latest;

	const struct wf_waker *waker = &span->wait->waker;

	piece.doing = wf_path_wait(chains->host, 0, span->wait);
	if (waker->name)
		piece.hop = intern_hop(chains, wf_path_hop(chains->host, 0, waker), waker->thread,
				       waker->name);
	else
		piece.doing = wf_path_join(chains->host, piece.doing, chains->no_waker);
	chains->latest_thread = span->thread->id;
	return chains->latest = piece;
}

wf_path chains_start(struct chains *chains, const struct wf_span *span, uint32_t *hop)
{
	struct piece piece = piece_of(chains, span);

	*hop = piece.hop;
	if (span->kind != WF_RUNNABLE || !span->wait)
		return piece.doing;
	return wf_path_join(chains->host, wf_path_wait(chains->host, 0, span->wait), piece.doing);
}

void chains_remember(struct chains *chains, const struct wf_span *span)
{
	struct history *history = wf_vec_slot(&chains->histories, span->thread->id);

	if (!history)
		return;
	if (span->thread->parent && !history->fork_hop) {
		history->born = span->thread->born;
		history->fork_hop = fork_hop(chains, span->thread);
	}
	/* Whatever the history does not cover is unknown. */
	if (span->kind == WF_UNKNOWN || span->thread->idle || span->start == span->end)
		return;

	struct piece piece = piece_of(chains, span);

	if (!wf_vec_push(&history->pieces, piece))
		return;

	/* A wait from before the trace comes late. */
	struct piece *at = &history->pieces.items[history->pieces.count - 1];

	for (; at > history->pieces.items && at[-1].start > piece.start; at--)
		at[0] = at[-1];
	*at = piece;
}
