/* One process's mappings over time, on top of those that it inherited. */
#include "spaces.h"

/* A lookup goes through this many parents at most; a child of the last gets copies instead. */
#define MOST_BASES 16

struct wf_space *wf_space_new(struct wf_spaces *spaces, int32_t pid, uint64_t time)
{
	struct wf_space *space = wf_alloc(1, sizeof(*space));

	if (space)
		*space = (struct wf_space){
			.pid = pid, .since = time, .serial = ++spaces->last_serial, .holders = 1
		};
	return space;
}

/* How many of its own mappings belong to a view. */
static size_t count_in_view(const struct wf_space *space, uint32_t view)
{
	return WF_FIRST_WHERE(space->mappings.count, i, space->mappings.items[i].serial > view);
}

static struct wf_mapping *last_in_view(const struct wf_space *space, uint32_t view)
{
	size_t count = count_in_view(space, view);

	return count && space->mappings.items[count - 1].serial == view
		       ? &space->mappings.items[count - 1]
		       : NULL;
}

void wf_space_release(struct wf_space *space)
{
	for (struct wf_space *base; space && !--space->holders; space = base) {
		struct wf_mapping *last =
			(base = space->base) ? last_in_view(base, space->base_view) : NULL;

		if (last)
			last->heirs--;
		wf_vec_free(&space->mappings);
		wf_range_index_free(&space->index);
		/* A child cannot start to follow it, since the pid may be another's by then. */
		if (space->jit && !space->jit->is_followed)
			space->jit->is_closed = true;
		wf_jit_release(space->jit);
		wf_jit_release(space->parents_jit);
		free(space);
	}
}

void wf_space_append(struct wf_spaces *spaces, struct wf_space *space, struct wf_mapping mapping)
{
	size_t count = space->mappings.count;

	if (count)
		mapping.since = WF_MAX(mapping.since, space->mappings.items[count - 1].since);
	mapping.serial = ++spaces->last_serial;
	mapping.heirs = 0;
	if (wf_vec_push(&space->mappings, mapping))
		wf_range_index_cover(&space->index, mapping.start, mapping.end, (uint32_t)count);
}

void wf_space_reindex(struct wf_space *space)
{
	wf_range_index_free(&space->index);
	for (uint32_t i = 0; i < space->mappings.count; i++)
		wf_range_index_cover(&space->index, space->mappings.items[i].start,
				     space->mappings.items[i].end, i);
}

uint32_t wf_space_view(const struct wf_space *space, uint64_t time)
{
	size_t count =
		WF_FIRST_WHERE(space->mappings.count, i, space->mappings.items[i].since > time);

	return count ? space->mappings.items[count - 1].serial : space->serial;
}

struct wf_mapping *wf_space_mapping(const struct wf_space *space, uint32_t view, uint64_t address)
{
	for (; space; view = space->base_view, space = space->base) {
		const struct layer *layer = wf_range_index_top(&space->index, address, address + 1);

		for (; layer; layer = wf_range_index_under(&space->index, layer)) {
			struct wf_mapping *mapping = &space->mappings.items[layer->range];

			if (mapping->serial <= view)
				return mapping->kind == MAPPING_UNSURE ? NULL : mapping;
		}
	}
	return NULL;
}

static void copy_view(struct wf_spaces *spaces, struct wf_space *space, const struct wf_space *from,
		      uint32_t view)
{
	if (from->base)
		copy_view(spaces, space, from->base, from->base_view);
	for (size_t i = 0, count = count_in_view(from, view); i < count; i++)
		wf_space_append(spaces, space, from->mappings.items[i]);
}

void wf_space_inherit(struct wf_spaces *spaces, struct wf_space *space, struct wf_space *parent)
{
	uint32_t view = wf_space_view(parent, space->since);

	if (view == parent->serial) {
		view = parent->base_view;
		parent = parent->base;
	}

	struct wf_mapping *last = parent ? last_in_view(parent, view) : NULL;

	if (parent && parent->base_count == MOST_BASES) {
		copy_view(spaces, space, parent, view);
	} else if (parent) {
		space->base = parent;
		space->base_view = view;
		space->base_count = parent->base_count + 1;
		parent->holders++;
		if (last)
			last->heirs++;
	}
}

struct pruning {
	const struct wf_space *space;
	size_t settled; /* no stack that is still to come is earlier than this many mappings */
	uint32_t *heirs_before; /* by mapping: how many children's views end before it */
	bool *is_needed;
};

/* A covered mapping is needed if any view ends between it and the one that covers it. */
static void mark_needed(void *context, const struct layer *top)
{
	struct pruning *pruning = context;
	const struct range_index *index = &pruning->space->index;

	pruning->is_needed[top->range] = true;
	for (const struct layer *under; (under = wf_range_index_under(index, top)); top = under)
		pruning->is_needed[under->range] |=
			top->range >= pruning->settled ||
			pruning->heirs_before[top->range] > pruning->heirs_before[under->range];
}

void wf_space_prune(struct wf_space *space, uint64_t horizon)
{
	size_t count = space->mappings.count, kept = 0;

	if (count <= 2 * space->count_when_pruned)
		return;

	WF_SCOPED(wf_drop_memory) uint32_t *heirs_before = wf_alloc(count, sizeof(*heirs_before));
	WF_SCOPED(wf_drop_memory) bool *is_needed = wf_alloc(count, sizeof(*is_needed));

	if (!heirs_before || !is_needed)
		return;
	for (size_t i = 1; i < count; i++)
		heirs_before[i] = heirs_before[i - 1] + space->mappings.items[i - 1].heirs;
	wf_range_index_walk(&space->index, mark_needed,
			    &(struct pruning){ space,
					       count_in_view(space, wf_space_view(space, horizon)),
					       heirs_before, is_needed });
	for (size_t i = 0; i < count; i++)
		if (is_needed[i])
			space->mappings.items[kept++] = space->mappings.items[i];
	space->count_when_pruned = space->mappings.count = kept;
	if (kept < count)
		wf_space_reindex(space);
}
