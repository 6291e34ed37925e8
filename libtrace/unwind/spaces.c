#include "spaces.h"

#define ANCESTORS_TRIED 8

struct wf_space *wf_spaces_find(const struct wf_spaces *spaces, int32_t pid, uint64_t time)
{
	const struct process *process = wf_table_get(&spaces->processes, &pid);
	struct wf_space *space = process ? process->newest : NULL;

	while (space && space->since > time)
		space = space->older;
	return space;
}

/* An exec is learned of late: mappings listed since then belong to the new program. */
static void hand_over(struct wf_spaces *spaces, struct wf_space *old, struct wf_space *space)
{
	size_t kept = 0;

	if (old->last_look < space->since)
		return;
	wf_vec_for_each(mapping, &old->mappings) {
		struct wf_mapping moved = *mapping;

		moved.since = space->since;
		if (mapping->seen < space->since)
			old->mappings.items[kept++] = *mapping;
		else if (mapping->kind != MAPPING_UNSURE)
			wf_space_append(spaces, space, moved);
	}
	old->mappings.count = kept;
	wf_space_reindex(old);
}

struct wf_space *wf_spaces_begin(struct wf_spaces *spaces, int32_t pid, uint64_t time)
{
	struct process *process = wf_table_put(&spaces->processes, &pid);
	struct wf_space *space =
		process ? wf_space_new(spaces, pid, WF_MAX(time, spaces->known_since)) : NULL;

	if (!space)
		return NULL;

	struct wf_space **link = &process->newest;

	while (*link && (*link)->since > space->since)
		link = &(*link)->older;
	space->older = *link;
	space->is_replaced = link != &process->newest;
	*link = space;
	if (space->older) {
		space->older->is_replaced = true;
		if (space->older->jit)
			space->older->jit->is_closed = true;
		space->parent = space->older->parent;
		hand_over(spaces, space->older, space);
	}
	return space;
}

void wf_spaces_fork(struct wf_spaces *spaces, int32_t parent, int32_t child, uint64_t time)
{
	struct wf_space *from = wf_spaces_find(spaces, parent, time);
	struct wf_space *space = wf_spaces_begin(spaces, child, time);

	if (!space)
		return;
	space->parent = parent;
	if (from)
		wf_space_inherit_jit(space, from);
	/* A listing of the child, if there has been one, already has what it inherited. */
	if (from && !space->mappings.count)
		wf_space_inherit(spaces, space, from);
}

void wf_spaces_open(struct wf_spaces *spaces, const struct wf_space *space,
		    struct wf_mapping *mapping)
{
	if (mapping->tried || !mapping->file || mapping->file->binary)
		return;
	mapping->tried = true;

	uint64_t now = wf_spaces_now(spaces),
		 known = mapping->seen ? mapping->seen : mapping->since;
	struct wf_file_sighting sighting = { mapping->start, mapping->end,
					     now - WF_MIN(now, known) };
	int32_t relative = space->pid;

	/* A process that has ended has no root any more, but its parent is likely to share it. */
	for (int i = 0; relative && i < ANCESTORS_TRIED; i++) {
		if (spaces->provider->open_file(spaces->provider, mapping->file, &sighting,
						relative))
			return;
		relative = space ? space->parent : 0;
		space = space ? wf_spaces_find(spaces, relative, UINT64_MAX) : NULL;
	}
	spaces->provider->open_file(spaces->provider, mapping->file, &sighting, 0);
}

static void free_history(struct wf_space *space)
{
	for (struct wf_space *older; space; space = older) {
		older = space->older;
		wf_space_release(space);
	}
}

static void keep_files(struct wf_spaces *spaces, struct wf_space *space)
{
	for (; space && space->last_collection != spaces->collections; space = space->base) {
		space->last_collection = spaces->collections;
		wf_vec_for_each(mapping, &space->mappings)
			if (mapping->file)
				mapping->file->in_use = true;
	}
}

static bool is_needed(struct wf_spaces *spaces, struct wf_space *newest, uint64_t horizon)
{
	if (!newest || (newest->gone && newest->gone < horizon))
		return false;
	if (!newest->gone && spaces->provider->has_ended(spaces->provider, newest->pid))
		newest->gone = wf_spaces_now(spaces);
	for (struct wf_space *space = newest; space; space = space->older) {
		if (space->since < horizon) {
			free_history(space->older);
			space->older = NULL;
		}
		wf_space_prune(space, horizon);
		keep_files(spaces, space);
	}
	return true;
}

void wf_spaces_collect(struct wf_spaces *spaces, uint64_t horizon)
{
	__typeof__(spaces->processes) old = spaces->processes;

	memset(&spaces->processes, 0, sizeof(old));
	spaces->collections++;
	wf_vec_for_each(process, &old) {
		struct process *kept = is_needed(spaces, process->newest, horizon)
					       ? wf_table_put(&spaces->processes, &process->key)
					       : NULL;

		if (kept)
			kept->newest = process->newest;
		else
			free_history(process->newest);
	}
	wf_table_free(&old);
	wf_files_sweep(&spaces->files);
	wf_jits_collect(&spaces->jits);
}

void wf_spaces_forget(struct wf_spaces *spaces)
{
	wf_vec_for_each(process, &spaces->processes)
		free_history(process->newest);
	wf_table_free(&spaces->processes);
	spaces->known_since = wf_spaces_now(spaces);
}

void wf_spaces_free(struct wf_spaces *spaces)
{
	wf_spaces_forget(spaces);
	wf_files_free(&spaces->files);
	wf_jits_free(&spaces->jits);
}
