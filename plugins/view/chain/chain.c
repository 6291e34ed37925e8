#include "chains.h"

/* A blocked time to divide at the end, when its waker's history is whole. */
struct blocked {
	struct wf_slice slice;
	uint32_t hop;
};

struct chain_view {
	struct chains chains;
	WF_VEC(struct blocked) blocked;
};

static void chain_begin(struct wf_host *host, void *state)
{
	chains_begin(&((struct chain_view *)state)->chains, host);
}

static void chain_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct chain_view *view = state;
	struct chains *chains = &view->chains;
	struct wf_slice slice;
	uint32_t hop;

	chains_remember(chains, span);
	if (!span->wait || !wf_host_shows_span(host, span, &slice))
		return;
	slice.path = chains_start(chains, span, &hop);
	if (hop)
		wf_vec_push(&view->blocked, (struct blocked){ slice, hop });
	else
		wf_host_emit(host, &slice);
}

static struct wf_error *chain_end(struct wf_host *host, void *state)
{
	struct chain_view *view = state;
	struct shares shares = { 0 };

	wf_vec_for_each(blocked, &view->blocked) {
		for (struct wf_slice rest = blocked->slice, part; rest.weight;) {
			wf_host_cut(host, &rest, &part);
			shares.count = 0;
			chains_divide(&view->chains, part.path, blocked->hop, part.start, part.end,
				      &shares);
			wf_vec_for_each(share, &shares) {
				part.path = chains_path(&view->chains, share->line);
				part.weight = share->ns;
				wf_host_emit(host, &part);
			}
		}
	}
	wf_vec_free(&shares);
	return NULL;
}

static void chain_destroy(void *state)
{
	struct chain_view *view = state;

	chains_free(&view->chains);
	wf_vec_free(&view->blocked);
}

const struct wf_view wf_view_chain = {
	.name = "chain",
	.summary = "what each wait was waiting for, down to its root cause",
	.title = "Wakeup chains",
	.unit = WF_UNIT_US,
	.activity = WF_ACTIVITY_BLOCKED,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.reach = WF_REACH_WAITS,
	.state_size = sizeof(struct chain_view),
	.begin = chain_begin,
	.span = chain_span,
	.end = chain_end,
	.destroy = chain_destroy,
};
