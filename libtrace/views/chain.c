#include "libtrace/analysis/host.h"
#include "libtrace/chains/divide.h"

/* A blocked time to divide at the end, when its waker's history is whole. */
struct blocked {
	struct wf_slice slice;
	uint32_t hop;
};

struct chain_view {
	struct wf_chains chains;
	WF_VEC(struct blocked) blocked;
};

static void chain_begin(struct wf_host *host, void *state)
{
	struct wf_chains *chains = &((struct chain_view *)state)->chains;

	chains->store = wf_host_store(host, WF_STORE_HISTORIES);
	chains->depth = wf_host_options(host)->depth;
}

static void chain_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct chain_view *view = state;
	struct wf_slice slice;
	uint32_t hop;

	if (!span->wait || !wf_host_shows_span(host, span, &slice))
		return;
	slice.path = wf_store_line_start(view->chains.store, span, &hop);
	if (hop)
		wf_vec_push(&view->blocked, (struct blocked){ slice, hop });
	else
		wf_host_emit(host, &slice);
}

static struct wf_error *chain_end(struct wf_host *host, void *state)
{
	struct chain_view *view = state;
	struct wf_chain_shares shares = { 0 };

	wf_vec_for_each(blocked, &view->blocked) {
		for (struct wf_slice rest = blocked->slice, part; rest.weight;) {
			wf_host_cut(host, &rest, &part);
			shares.count = 0;
			wf_chains_divide(&view->chains, part.path, blocked->hop, part.start,
					 part.end, &shares);
			wf_vec_for_each(share, &shares) {
				part.path = wf_chains_path(&view->chains, share->line);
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

	wf_chains_free(&view->chains);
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
