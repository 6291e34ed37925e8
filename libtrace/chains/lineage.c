#include "lineage.h"

struct relatives {
	uint32_t parent, unvisited_child, sibling;
};

/* Thread 0 does not exist, and stands as the parent of all that have none. */
struct wf_family *wf_find_families(const struct wf_store *store)
{
	size_t count = store->histories.count;
	struct wf_family *families = wf_alloc(count, sizeof(*families));
	WF_SCOPED(wf_drop_memory) struct relatives *of = wf_alloc(count, sizeof(*of));
	uint32_t number = 0;

	if (!families || !of) {
		free(families);
		return NULL;
	}
	for (uint32_t id = 1; id < count; id++) {
		const struct wf_thread *thread = store->histories.items[id].thread;
		uint32_t parent = thread && thread->parent ? thread->parent->id : 0;

		of[id].parent = parent < count ? parent : 0;
		of[id].sibling = of[of[id].parent].unvisited_child;
		of[of[id].parent].unvisited_child = id;
	}
	for (uint32_t at = 0; at || of[0].unvisited_child;) {
		uint32_t child = of[at].unvisited_child;

		if (child) {
			of[at].unvisited_child = of[child].sibling;
			families[child].first = ++number;
			at = child;
		} else {
			families[at].end = number + 1;
			at = of[at].parent;
		}
	}
	return families;
}
