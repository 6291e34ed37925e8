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
}

static uint32_t intern_hop(struct chains *chains, wf_path path, const struct wf_thread *thread)
{
	struct hop_key key = { path, thread && !thread->idle ? thread->id : 0 };
	struct hop *hop = wf_table_put(&chains->hops, &key);

	return wf_table_id(&chains->hops, hop);
}

uint32_t chains_hop(struct chains *chains, const struct wf_wait *wait)
{
	if (!wait->waker.name)
		return 0;
	return intern_hop(chains, wf_path_hop(chains->host, 0, &wait->waker), wait->waker.thread);
}

static uint32_t fork_hop(struct chains *chains, const struct wf_thread *child)
{
	const enum wf_activity waking = WF_ACTIVITY_WAKING;
	struct wf_host *host = chains->host;
	wf_name dashes = wf_trace_name(wf_host_trace(host), "--");
	wf_path path = wf_path_frame(host, 0, dashes, WF_FRAME_HOP, waking);

	path = wf_path_note(host, path, "[fork]", waking);
	path = wf_path_frame(host, path, child->parent_name, WF_FRAME_THREAD, waking);
	return intern_hop(chains, path, child->parent);
}

static struct piece piece_of(struct chains *chains, const struct wf_span *span)
{
	struct piece piece = { span->start, span->end, chains->running, 0 };

	if (span->kind == WF_RUNNABLE) {
		piece.doing = chains->runqueue;
	} else if (span->kind == WF_BLOCKED) {
		piece.doing = wf_path_wait(chains->host, 0, span->wait);
		piece.hop = chains_hop(chains, span->wait);
		if (!piece.hop)
			piece.doing = wf_path_join(chains->host, piece.doing, chains->no_waker);
	}
	return piece;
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
