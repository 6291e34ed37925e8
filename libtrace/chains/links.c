#include "links.h"

struct wf_links wf_links_make(struct wf_store *store, const struct wf_labeller *labeller)
{
	struct wf_links links = { store,
				  wf_alloc(store->states.count + 1, sizeof(struct wf_link)) };

	for (uint32_t id = 0; links.by_state && id <= store->states.count; id++) {
		const struct wf_state *state = wf_store_state(store, id);
		struct wf_link *link = &links.by_state[id];

		link->doing = state->doing && labeller->doing
				      ? labeller->doing(labeller->context, state)
				      : state->doing;
		if (!state->hop)
			continue;

		const struct wf_hop *hop = wf_store_hop(store, state->hop);

		link->hop = labeller->hop ? labeller->hop(labeller->context, hop) : hop->key.path;
		link->thread = hop->key.thread;
	}
	return links;
}

void wf_links_free(struct wf_links *links)
{
	free(links->by_state);
	links->by_state = NULL;
}
