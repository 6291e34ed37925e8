#include "revision.h"

void wf_revision_patch(struct wf_revision *revision, uint32_t thread, uint64_t from, uint64_t to,
		       const struct wf_state *state)
{
	if (from < to)
		wf_vec_push(&revision->patches,
			    (struct wf_patch){ from, to, thread,
					       wf_store_intern_state(revision->store, state) });
}

void wf_revision_redirect(struct wf_revision *revision, uint32_t thread, uint64_t from, uint64_t to,
			  uint32_t hop)
{
	struct wf_state state = *wf_store_state_at(revision->store, thread, from);

	state.hop = hop;
	wf_revision_patch(revision, thread, from, to, &state);
}

static int by_thread_and_time(const void *left, const void *right)
{
	const struct wf_patch *a = left, *b = right;

	return a->thread != b->thread ? WF_COMPARE(a->thread, b->thread)
				      : WF_COMPARE(a->from, b->from);
}

/* Adds to `track` the time from its end until `to`, as a part of `span`. */
static void add_part(struct wf_store *store, struct wf_track *track, struct wf_stretch span,
		     uint64_t to, uint32_t id)
{
	uint64_t from = wf_track_end(track);

	if (from > span.start && from < to) {
		struct wf_state state = *wf_store_state(store, id);

		state.flags |= WF_STATE_GOES_ON;
		id = wf_store_intern_state(store, &state);
	}
	wf_track_add(track, from, to, id);
}

/* Returns the first patch that is for another thread. */
static const struct wf_patch *patch_thread(struct wf_revision *revision,
					   const struct wf_patch *patch, const struct wf_patch *end)
{
	struct wf_store *store = revision->store;
	uint32_t thread = patch->thread;
	struct wf_track *states = &store->histories.items[thread].states, patched = { 0 };

	for (struct wf_stretch span = { 0 }; span.end < wf_track_end(states);) {
		span = wf_track_find(states, span.end);
		for (; patch < end && patch->thread == thread && patch->from < span.end; patch++) {
			add_part(store, &patched, span, patch->from, span.value);
			add_part(store, &patched, span, patch->to, patch->state);
		}
		add_part(store, &patched, span, span.end, span.value);
	}

	struct wf_original *original = wf_table_put(&revision->originals, &thread);

	if (!original) {
		wf_track_free(&patched);
		return end;
	}
	if (original->states.marks.count)
		wf_track_free(states);
	else
		original->states = *states;
	*states = patched;
	return patch;
}

void wf_revision_apply(struct wf_revision *revision)
{
	const struct wf_patch *patch = revision->patches.items;

	wf_vec_sort(&revision->patches, by_thread_and_time);
	while (patch && patch < revision->patches.items + revision->patches.count)
		patch = patch_thread(revision, patch,
				     revision->patches.items + revision->patches.count);
	wf_vec_free(&revision->patches);
}

void wf_revision_undo(struct wf_revision *revision)
{
	wf_vec_for_each(original, &revision->originals) {
		struct wf_track *states = &revision->store->histories.items[original->key].states;

		wf_track_free(states);
		*states = original->states;
	}
	wf_table_free(&revision->originals);
	wf_vec_free(&revision->patches);
}
