#include "callers.h"

/* A recursion can come back to the same depth within a page. */
#define MOST_FRAMES 512

void wf_callers_learn(struct wf_callers *callers, const struct view *view,
		      const struct wf_resolved *resolved)
{
	const struct wf_resolver *resolver = view->resolver;
	struct placed_frame caller = { 0 };

	if (!resolved->is_fresh || !resolved->is_whole ||
	    resolver->walk.count != resolver->depths.count + 1)
		return;
	/* The innermost frame is at an instruction that will hardly be seen again. */
	for (size_t i = resolver->depths.count;
	     i-- > 1 && resolver->depths.items[i] != WF_NO_DEPTH;) {
		struct placed_frame frame = { resolver->walk.items[i + 1], view->space->serial,
					      resolver->depths.items[i] };
		struct known_caller *known = wf_table_put(&callers->by_callee, &frame);

		if (!known)
			return;
		if (known->sightings && !known->is_ambiguous &&
		    memcmp(&known->caller, &caller, sizeof(caller)) != 0) {
			known->is_ambiguous = true;
			callers->version++;
		}
		if (known->sightings < WF_SIGHTINGS_TO_TRUST)
			callers->version += ++known->sightings == WF_SIGHTINGS_TO_TRUST;
		known->caller = caller;
		caller = frame;
	}
}

wf_stack wf_callers_complete(struct wf_callers *callers, const struct view *view,
			     const struct wf_resolved *part)
{
	struct wf_cursor known_part = wf_resolver_walk(view->resolver, part->walk);
	/* Its last word is the mark of the cut. */
	size_t count = wf_cursor_left(&known_part) / sizeof(uint64_t) - 1;

	if (!count || part->last_depth == WF_NO_DEPTH ||
	    !wf_vec_reserve(&callers->walk, count + MOST_FRAMES))
		return 0;

	uint64_t *words = memcpy(callers->walk.items, known_part.at, count * sizeof(*words));
	struct placed_frame frame = { words[count - 1], view->space->serial, part->last_depth };

	for (size_t most = count + MOST_FRAMES; count < most; words[count++] = frame.word) {
		const struct known_caller *known = wf_table_get(&callers->by_callee, &frame);

		if (!known || known->is_ambiguous || known->sightings < WF_SIGHTINGS_TO_TRUST)
			break;
		frame = known->caller;
		if (!frame.word)
			return wf_view_stack(view, wf_cursor_over(words, count * sizeof(*words)));
	}
	return 0;
}

void wf_callers_free(struct wf_callers *callers)
{
	wf_table_free(&callers->by_callee);
	wf_vec_free(&callers->walk);
	callers->version++;
}
