#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "../core/procfs.h"
#include "spaces.h"

#define ANCESTORS_TRIED 8

struct space *wf_spaces_find(const struct spaces *spaces, int32_t pid, uint64_t time)
{
	const struct process *process = wf_table_get(&spaces->processes, &pid);
	struct space *space = process ? process->newest : NULL;

	while (space && space->since > time)
		space = space->older;
	return space;
}

static void append(struct spaces *spaces, struct space *space, struct mapping mapping)
{
	if (space->mappings.count)
		mapping.since = WF_MAX(mapping.since,
				       space->mappings.items[space->mappings.count - 1].since);
	mapping.serial = ++spaces->last_serial;
	wf_vec_push(&space->mappings, mapping);
}

/* What /proc showed after an exec was taken for the old program's. */
static void hand_over(struct spaces *spaces, struct space *old, struct space *space)
{
	size_t kept = 0;

	wf_vec_for_each(mapping, &old->mappings) {
		struct mapping moved = *mapping;

		moved.since = space->since;
		if (mapping->seen < space->since)
			old->mappings.items[kept++] = *mapping;
		else if (mapping->kind != MAPPING_UNSURE)
			append(spaces, space, moved);
	}
	old->mappings.count = kept;
}

struct space *wf_spaces_begin(struct spaces *spaces, int32_t pid, uint64_t time)
{
	struct process *process = wf_table_put(&spaces->processes, &pid);
	struct space *space = process ? wf_alloc(1, sizeof(*space)) : NULL;

	if (!space)
		return NULL;

	struct space **link = &process->newest;

	time = WF_MAX(time, spaces->known_since);
	while (*link && (*link)->since > time)
		link = &(*link)->older;
	*space = (struct space){ .pid = pid, .since = time, .older = *link };
	*link = space;
	if (space->older) {
		space->parent = space->older->parent;
		hand_over(spaces, space->older, space);
	}
	return space;
}

void wf_spaces_fork(struct spaces *spaces, int32_t parent, int32_t child, uint64_t time)
{
	const struct space *from = wf_spaces_find(spaces, parent, time);
	struct space *space = wf_spaces_begin(spaces, child, time);

	if (!space)
		return;
	space->parent = parent;
	/* If /proc has shown the child already, a copy would cover what is newer. */
	if (!from || space->mappings.count)
		return;
	for (size_t i = 0, view = wf_space_view(from, time); i < view; i++) {
		struct mapping copy = from->mappings.items[i];

		copy.tried = false;
		append(spaces, space, copy);
	}
}

static const struct mapping *last_overlap(const struct space *space, const struct mapping *added)
{
	for (size_t i = space->mappings.count; i-- > 0;)
		if (space->mappings.items[i].start < added->end &&
		    added->start < space->mappings.items[i].end)
			return &space->mappings.items[i];
	return NULL;
}

static bool covers(const struct mapping *outer, const struct mapping *inner)
{
	return outer->start <= inner->start && inner->end <= outer->end;
}

static bool is_anonymous(const char *path)
{
	if (*path == '[')
		return strcmp(path, "[vdso]") != 0 && strcmp(path, "[vsyscall]") != 0;
	return !*path || wf_starts_with(path, "//") || wf_starts_with(path, "/memfd:") ||
	       wf_starts_with(path, "/dev/zero") || wf_starts_with(path, "/anon_hugepage");
}

void wf_spaces_map(struct spaces *spaces, struct space *space, struct mapping mapping,
		   const struct file_identity *identity)
{
	mapping.kind = is_anonymous(identity->path) ? MAPPING_ANONYMOUS : MAPPING_FILE;
	if (mapping.kind == MAPPING_FILE &&
	    !(mapping.file = wf_files_get(&spaces->files, identity)))
		return;

	const struct mapping *old = last_overlap(space, &mapping);
	bool alike = old && old->kind == mapping.kind && old->file == mapping.file &&
		     (!old->file || old->start - old->offset == mapping.start - mapping.offset);

	if (alike && covers(old, &mapping))
		return;
	if (old && !alike && mapping.seen) {
		struct mapping unsure = mapping;

		unsure.kind = MAPPING_UNSURE;
		append(spaces, space, unsure);
		mapping.since = mapping.seen;
	}
	append(spaces, space, mapping);
}

void wf_spaces_open(struct spaces *spaces, const struct space *space, struct mapping *mapping)
{
	if (mapping->tried || !mapping->file || mapping->file->binary)
		return;
	mapping->tried = true;

	uint64_t now = wf_spaces_now(spaces),
		 known = mapping->seen ? mapping->seen : mapping->since;
	struct file_sighting sighting = { space->pid, mapping->start, mapping->end,
					  now - WF_MIN(now, known) };
	int32_t relative = space->pid;

	/* A process that has ended has no root any more, but its parent is likely to share it. */
	for (int i = 0; relative && i < ANCESTORS_TRIED; i++) {
		if (wf_files_open(mapping->file, &sighting, relative))
			return;
		relative = space ? space->parent : 0;
		space = space ? wf_spaces_find(spaces, relative, UINT64_MAX) : NULL;
	}
	wf_files_open(mapping->file, &sighting, getpid());
}

void wf_spaces_look(struct spaces *spaces, int32_t pid)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer text = { 0 };
	struct wf_proc_thread process;

	if (!wf_proc_mappings(pid, &text, &process))
		return;

	uint64_t now = wf_spaces_now(spaces);
	struct space *space = wf_spaces_find(spaces, pid, UINT64_MAX);

	if (!space && !(space = wf_spaces_begin(spaces, pid, 0)))
		return;
	space->parent = process.parent;
	for (char *rest = (char *)text.items, *line; (line = strsep(&rest, "\n")) && *line;) {
		struct mapping mapping = { .since = WF_MAX(space->since, space->last_look),
					   .seen = now };
		struct file_identity identity = { 0 };

		if (wf_parse_mapping(line, &mapping, &identity))
			wf_spaces_map(spaces, space, mapping, &identity);
	}
	space->last_look = now;
}

static void free_history(struct space *space)
{
	for (struct space *older; space; space = older) {
		older = space->older;
		wf_vec_free(&space->mappings);
		wf_perf_map_free(space->jit_names);
		free(space);
	}
}

static void prune(struct space *space, uint64_t horizon)
{
	struct mapping *all = space->mappings.items;
	size_t kept = 0, settled = wf_space_view(space, horizon);

	if (space->mappings.count <= 2 * space->count_when_pruned)
		return;
	for (size_t i = 0; i < space->mappings.count; i++) {
		size_t later = i + 1;

		while (later < settled && !covers(&all[later], &all[i]))
			later++;
		if (later >= settled)
			all[kept++] = all[i];
	}
	space->count_when_pruned = space->mappings.count = kept;
}

static bool is_needed(struct spaces *spaces, struct space *newest, uint64_t horizon)
{
	if (!newest || (newest->gone && newest->gone < horizon))
		return false;
	if (!newest->gone && kill(newest->pid, 0) < 0 && errno == ESRCH)
		newest->gone = wf_spaces_now(spaces);
	for (struct space *space = newest; space; space = space->older) {
		if (space->since < horizon) {
			free_history(space->older);
			space->older = NULL;
		}
		prune(space, horizon);
		wf_vec_for_each(mapping, &space->mappings)
			if (mapping->file)
				mapping->file->in_use = true;
	}
	return true;
}

void wf_spaces_collect(struct spaces *spaces, uint64_t horizon)
{
	__typeof__(spaces->processes) old = spaces->processes;

	memset(&spaces->processes, 0, sizeof(old));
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
}

void wf_spaces_forget(struct spaces *spaces)
{
	wf_vec_for_each(process, &spaces->processes)
		free_history(process->newest);
	wf_table_free(&spaces->processes);
	spaces->known_since = wf_spaces_now(spaces);
}

void wf_spaces_free(struct spaces *spaces)
{
	wf_spaces_forget(spaces);
	wf_files_free(&spaces->files);
}
