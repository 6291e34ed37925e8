#include "completions.h"

struct wf_sighting wf_completions_learn(struct wf_completions *completions,
					struct wf_resolver *resolver,
					const struct wf_raw_stack *large, size_t small_size,
					uint8_t small_lacks)
{
	struct wf_raw_stack small = *large;

	small.lacks = small_lacks;
	small.memory = wf_cursor_over(large->memory.at,
				      WF_MIN(wf_cursor_left(&large->memory), small_size));

	struct wf_resolved part = wf_resolver_resolve(resolver, &small);
	struct wf_resolved all =
		part.ran_out ? wf_resolver_resolve(resolver, large) : (struct wf_resolved){ 0 };
	uint32_t walk = all.walk;
	struct view view;

	if (!walk || !wf_resolver_view(resolver, large->pid, large->time, &view))
		return (struct wf_sighting){ 0 };
	wf_callers_learn(&completions->callers, &view, &all);

	struct wf_cursor words = wf_resolver_walk(resolver, walk);

	walk = wf_pool_intern(&completions->walks, words.at, wf_cursor_left(&words));

	/* One that ran out says nothing of what is beyond, and would contradict a whole one. */
	struct completion *known =
		all.ran_out ? NULL : wf_table_put(&completions->by_hash, &part.hash);

	if (known) {
		known->is_ambiguous |= known->sightings && known->walk != walk;
		known->sightings += known->sightings < WF_SIGHTINGS_TO_TRUST;
		known->walk = walk;
		known->space = view.space->serial;
	}
	return (struct wf_sighting){ part.hash, all.ran_out, walk };
}

static wf_stack stack_of(const struct wf_completions *completions, const struct view *view,
			 uint32_t walk)
{
	const struct wf_blob *blob = walk ? &completions->walks.blobs.items[walk - 1] : NULL;

	return blob ? wf_view_stack(view, wf_cursor_over(blob->data, blob->size)) : 0;
}

wf_stack wf_completions_stack(const struct wf_completions *completions, const struct view *view,
			      struct wf_sighting sighting)
{
	return stack_of(completions, view, sighting.walk);
}

static wf_stack guess_by_callers(struct wf_completions *completions, const struct view *view,
				 const struct wf_resolved *part)
{
	struct recent_guess *recent = &completions->recent[part->hash % WF_RECENT_GUESSES];
	struct wf_callers *callers = &completions->callers;

	if (recent->hash != part->hash || recent->view != view->id ||
	    recent->version != callers->version)
		*recent = (struct recent_guess){ part->hash, view->id, callers->version,
						 wf_callers_complete(callers, view, part) };
	return recent->stack;
}

wf_stack wf_completions_guess(struct wf_completions *completions, const struct view *view,
			      const struct wf_resolved *part)
{
	struct completion *known = wf_table_get(&completions->by_hash, &part->hash);

	if (known && known->is_ambiguous)
		return 0;
	if (!known || known->sightings < WF_SIGHTINGS_TO_TRUST)
		return guess_by_callers(completions, view, part);
	if (!known->stack || known->view != view->id) {
		known->stack = stack_of(completions, view, known->walk);
		known->view = view->id;
	}
	return known->stack;
}

uint32_t wf_completions_adopt(struct wf_completions *completions, const struct wf_pool *old,
			      uint32_t walk)
{
	const struct wf_blob *blob = walk ? &old->blobs.items[walk - 1] : NULL;

	return blob ? wf_pool_intern(&completions->walks, blob->data, blob->size) : 0;
}

void wf_completions_collect(struct wf_completions *completions, const struct wf_spaces *spaces,
			    struct wf_pool *old)
{
	WF_TABLE(struct { uint32_t key; }) living = { 0 };
	struct wf_completions before = *completions;

	wf_vec_for_each(process, &spaces->processes)
		for (const struct wf_space *space = process->newest; space; space = space->older)
			wf_table_put(&living, &space->serial);
	*old = before.walks;
	*completions =
		(struct wf_completions){ .callers = { .version = before.callers.version + 1 } };
	wf_vec_for_each(known, &before.by_hash) {
		struct completion *kept = wf_table_get(&living, &known->space)
						  ? wf_table_put(&completions->by_hash, &known->key)
						  : NULL;

		if (!kept)
			continue;
		*kept = *known;
		kept->walk = wf_completions_adopt(completions, old, known->walk);
	}
	wf_vec_for_each(known, &before.callers.by_callee) {
		struct known_caller *kept =
			wf_table_get(&living, &known->key.space)
				? wf_table_put(&completions->callers.by_callee, &known->key)
				: NULL;

		if (kept)
			*kept = *known;
	}
	wf_table_free(&before.by_hash);
	wf_callers_free(&before.callers);
	wf_table_free(&living);
}

void wf_completions_forget_ids(struct wf_completions *completions)
{
	wf_vec_for_each(known, &completions->by_hash)
		known->stack = 0;
	completions->callers.version++;
}

size_t wf_completions_memory(const struct wf_completions *completions)
{
	return wf_pool_memory(&completions->walks) + wf_table_memory(&completions->by_hash) +
	       wf_table_memory(&completions->callers.by_callee);
}

void wf_completions_free(struct wf_completions *completions)
{
	wf_pool_free(&completions->walks);
	wf_table_free(&completions->by_hash);
	wf_callers_free(&completions->callers);
}
