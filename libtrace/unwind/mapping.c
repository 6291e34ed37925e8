/* Adds a mapping to a space, unless it says nothing new. */
#include "spaces.h"

static const struct wf_mapping *last_overlap(const struct wf_space *space,
					     const struct wf_mapping *added)
{
	const struct layer *top = wf_range_index_top(&space->index, added->start, added->end);

	return top ? &space->mappings.items[top->range] : NULL;
}

static bool covers(const struct wf_mapping *outer, const struct wf_mapping *inner)
{
	return outer->start <= inner->start && inner->end <= outer->end;
}

bool wf_path_is_anonymous(const char *path)
{
	if (*path == '[')
		return strcmp(path, "[vdso]") != 0 && strcmp(path, "[vsyscall]") != 0;
	return !*path || wf_starts_with(path, "//") || wf_starts_with(path, "/dev/zero") ||
	       wf_starts_with(path, "/anon_hugepage");
}

/* A missing file gets a new entry at each listing, though its mapping has not changed. */
static bool is_same_file(const struct wf_mapping *old, const struct wf_mapping *added)
{
	return old->file == added->file ||
	       (added->seen && old->file && added->file && old->file->is_missing &&
		strcmp(old->file->key, added->file->key) == 0);
}

void wf_spaces_map(struct wf_spaces *spaces, struct wf_space *space, struct wf_mapping mapping,
		   const struct wf_file_identity *identity)
{
	struct wf_file_identity file = *identity;

	/* The kernel has one image for each word size, under the same name. */
	if (strcmp(file.path, "[vdso]") == 0)
		file.inode = mapping.start <= UINT32_MAX;
	mapping.kind = wf_path_is_anonymous(file.path) ? MAPPING_ANONYMOUS : MAPPING_FILE;
	if (mapping.kind == MAPPING_FILE && !(mapping.file = wf_files_get(&spaces->files, &file)))
		return;
	wf_mapping_unmask(spaces, space, &mapping);

	const struct wf_mapping *old = last_overlap(space, &mapping);
	bool alike = old && old->kind == mapping.kind && is_same_file(old, &mapping) &&
		     (!old->file || old->start - old->offset == mapping.start - mapping.offset);

	if (alike && covers(old, &mapping))
		return;
	if (old && !alike && mapping.seen) {
		struct wf_mapping unsure = mapping;

		unsure.kind = MAPPING_UNSURE;
		wf_space_append(spaces, space, unsure);
		mapping.since = mapping.seen;
	}
	wf_space_append(spaces, space, mapping);
}
