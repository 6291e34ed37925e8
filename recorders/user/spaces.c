#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "recorders/core/procfs.h"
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

/* What /proc showed after an exec was taken for the old program's. */
static void hand_over(struct spaces *spaces, struct space *old, struct space *space)
{
	size_t kept = 0;

	if (old->last_look < space->since)
		return;
	wf_vec_for_each(mapping, &old->mappings) {
		struct mapping moved = *mapping;

		moved.since = space->since;
		if (mapping->seen < space->since)
			old->mappings.items[kept++] = *mapping;
		else if (mapping->kind != MAPPING_UNSURE)
			wf_space_append(spaces, space, moved);
	}
	old->mappings.count = kept;
	wf_space_reindex(old);
}

struct space *wf_spaces_begin(struct spaces *spaces, int32_t pid, uint64_t time)
{
	struct process *process = wf_table_put(&spaces->processes, &pid);
	struct space *space =
		process ? wf_space_new(spaces, pid, WF_MAX(time, spaces->known_since)) : NULL;

	if (!space)
		return NULL;

	struct space **link = &process->newest;

	while (*link && (*link)->since > space->since)
		link = &(*link)->older;
	space->older = *link;
	*link = space;
	if (space->older) {
		space->parent = space->older->parent;
		hand_over(spaces, space->older, space);
	}
	return space;
}

void wf_spaces_fork(struct spaces *spaces, int32_t parent, int32_t child, uint64_t time)
{
	struct space *from = wf_spaces_find(spaces, parent, time);
	struct space *space = wf_spaces_begin(spaces, child, time);

	if (!space)
		return;
	space->parent = parent;
	/* If /proc has shown the child already, that is all of it. */
	if (from && !space->mappings.count)
		wf_space_inherit(spaces, space, from);
}

static const struct mapping *last_overlap(const struct space *space, const struct mapping *added)
{
	const struct layer *top = wf_range_index_top(&space->index, added->start, added->end);

	return top ? &space->mappings.items[top->range] : NULL;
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

/* A file that was not found gets a new entry each time, though /proc still shows the same mapping.
 */
static bool is_same_file(const struct mapping *old, const struct mapping *new)
{
	return old->file == new->file ||
	       (new->seen && old->file &&new->file &&
		old->file->is_missing &&strcmp(old->file->key, new->file->key) == 0);
}

void wf_spaces_map(struct spaces *spaces, struct space *space, struct mapping mapping,
		   const struct file_identity *identity)
{
	mapping.kind = is_anonymous(identity->path) ? MAPPING_ANONYMOUS : MAPPING_FILE;
	if (mapping.kind == MAPPING_FILE &&
	    !(mapping.file = wf_files_get(&spaces->files, identity)))
		return;

	const struct mapping *old = last_overlap(space, &mapping);
	bool alike = old && old->kind == mapping.kind && is_same_file(old, &mapping) &&
		     (!old->file || old->start - old->offset == mapping.start - mapping.offset);

	if (alike && covers(old, &mapping))
		return;
	if (old && !alike && mapping.seen) {
		struct mapping unsure = mapping;

		unsure.kind = MAPPING_UNSURE;
		wf_space_append(spaces, space, unsure);
		mapping.since = mapping.seen;
	}
	wf_space_append(spaces, space, mapping);
}

void wf_spaces_open(struct spaces *spaces, const struct space *space, struct mapping *mapping)
{
	if (mapping->tried || !mapping->file || mapping->file->binary)
		return;
	mapping->tried = true;

	uint64_t now = wf_spaces_now(spaces),
		 known = mapping->seen ? mapping->seen : mapping->since;
	struct file_sighting sighting = { mapping->start, mapping->end, now - WF_MIN(now, known) };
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

/* A JIT compiler may have thousands side by side, and nothing tells them apart. */
static void map_all(struct spaces *spaces, struct space *space, char *text, uint64_t now)
{
	const struct file_identity no_file = { .path = "" };
	const struct mapping blank = { .since = WF_MAX(space->since, space->last_look),
				       .seen = now };
	struct mapping anonymous = blank;

	for (char *line; (line = strsep(&text, "\n")) && *line;) {
		struct file_identity identity = { 0 };
		struct mapping mapping = blank;

		if (!wf_parse_mapping(line, &mapping, &identity))
			continue;
		if (is_anonymous(identity.path) && anonymous.end &&
		    anonymous.end == mapping.start) {
			anonymous.end = mapping.end;
		} else if (is_anonymous(identity.path)) {
			if (anonymous.end)
				wf_spaces_map(spaces, space, anonymous, &no_file);
			anonymous = mapping;
		} else {
			wf_spaces_map(spaces, space, mapping, &identity);
		}
	}
	if (anonymous.end)
		wf_spaces_map(spaces, space, anonymous, &no_file);
}

static void remember_stuck(struct spaces *spaces, int32_t pid)
{
	wf_vec_for_each(known, &spaces->stuck)
		if (*known == pid)
			return;
	wf_vec_push(&spaces->stuck, pid);
}

void wf_spaces_look(struct spaces *spaces, int32_t pid)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer text = { 0 };
	struct wf_proc_thread process;

	if (!wf_proc_mappings(pid, &text, &process)) {
		if (wf_proc_is_stuck(pid))
			remember_stuck(spaces, pid);
		return;
	}

	uint64_t now = wf_spaces_now(spaces);
	struct space *space = wf_spaces_find(spaces, pid, UINT64_MAX);

	if (!space && !(space = wf_spaces_begin(spaces, pid, 0)))
		return;
	space->parent = process.parent;
	map_all(spaces, space, (char *)text.items, now);
	space->last_look = now;
}

void wf_spaces_look_again(struct spaces *spaces)
{
	for (size_t i = spaces->stuck.count; i-- > 0;) {
		int32_t pid = spaces->stuck.items[i];

		if (wf_proc_is_stuck(pid))
			continue;
		spaces->stuck.items[i] = spaces->stuck.items[--spaces->stuck.count];
		/* What it did since it came free is not known, so the look counts only from now. */
		if (!wf_spaces_find(spaces, pid, UINT64_MAX))
			wf_spaces_begin(spaces, pid, wf_spaces_now(spaces));
		wf_spaces_look(spaces, pid);
	}
}

static void free_history(struct space *space)
{
	for (struct space *older; space; space = older) {
		older = space->older;
		wf_space_release(space);
	}
}

static void keep_files(struct spaces *spaces, struct space *space)
{
	for (; space && space->last_collection != spaces->collections; space = space->base) {
		space->last_collection = spaces->collections;
		wf_vec_for_each(mapping, &space->mappings)
			if (mapping->file)
				mapping->file->in_use = true;
	}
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
		wf_space_prune(space, horizon);
		keep_files(spaces, space);
	}
	return true;
}

void wf_spaces_collect(struct spaces *spaces, uint64_t horizon)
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
	wf_vec_free(&spaces->stuck);
	wf_files_free(&spaces->files);
}
