/* A program can look like JIT code, and JIT code like a file. This tells them apart by content. */
#include "spaces.h"

#define COMPARED_SIZE 256
/* A copy is mapped, filled and protected, and each step can leave a mapping of its own. */
#define LAYERS_SEARCHED 4
#define TIME_TO_COPY (20 * WF_MS)

bool wf_path_is_shared_memory(const char *path)
{
	return wf_starts_with(path, "/memfd:") || wf_starts_with(path, "/dev/shm/") ||
	       wf_starts_with(path, "/SYSV");
}

/* A compiler that must not write to executable memory maps one such file twice. */
static bool holds_jit_code(struct wf_spaces *spaces, const struct wf_space *space,
			   struct wf_mapping *mapping)
{
	struct wf_mapped_file *file = mapping->file;

	if (file->is_jit_memory || !wf_path_is_shared_memory(file->path))
		return file->is_jit_memory;
	wf_spaces_open(spaces, space, mapping);
	/* It may be mapped thousands of times, so it is not looked for again. */
	file->is_missing = false;
	return file->is_jit_memory = !file->binary;
}

/*
 * Compares the start, the middle and the end. Zeros prove nothing, as new memory is full of them.
 */
static bool is_copy(struct wf_spaces *spaces, const struct wf_space *space, struct wf_mapping *copy)
{
	static const uint8_t zeros[COMPARED_SIZE];
	uint64_t last = copy->end - copy->start - COMPARED_SIZE;
	const uint64_t places[] = { 0, last / 2, last };
	bool has_content = false;

	wf_spaces_open(spaces, space, copy);
	for (size_t i = 0; copy->file->binary && i < WF_COUNT(places); i++) {
		uint8_t bytes[COMPARED_SIZE] = { 0 };

		if (pread(wf_binary_fd(copy->file->binary), bytes, sizeof(bytes),
			  (off_t)(copy->offset + places[i])) <= 0 ||
		    !spaces->provider->has_bytes(spaces->provider, space->pid,
						 copy->start + places[i], bytes, sizeof(bytes)))
			return false;
		has_content |= memcmp(bytes, zeros, sizeof(bytes)) != 0;
	}
	return has_content;
}

static const struct wf_mapping *file_beneath(const struct wf_space *space, uint64_t address)
{
	const struct wf_mapping *found = wf_space_mapping(space, UINT32_MAX, address);

	for (int i = 0; found && !found->file && i < LAYERS_SEARCHED; i++)
		found = wf_space_mapping(space, found->serial - 1, address);
	return found && found->file ? found : NULL;
}

/* Unmapping is not reported, so the file that was here may just as well have been unloaded. */
static void recognise_copy(struct wf_spaces *spaces, struct wf_space *space,
			   struct wf_mapping *mapping)
{
	const struct wf_mapping *original = file_beneath(space, mapping->start);
	struct wf_mapping copy = *mapping;

	if (!original)
		return;
	copy.kind = MAPPING_FILE;
	copy.file = original->file;
	copy.offset = original->offset + (mapping->start - original->start);
	if (is_copy(spaces, space, &copy))
		*mapping = copy;
	else if (!mapping->seen)
		space->possible_copy = mapping->start;
}

void wf_space_check_possible_copy(struct wf_spaces *spaces, struct wf_space *space)
{
	const struct wf_mapping *found = wf_space_mapping(space, UINT32_MAX, space->possible_copy);

	if (found && wf_spaces_now(spaces) < found->since + TIME_TO_COPY)
		return;
	if (found && !found->file) {
		struct wf_mapping mapping = *found;

		recognise_copy(spaces, space, &mapping);
		if (mapping.file)
			wf_space_append(spaces, space, mapping);
	}
	space->possible_copy = 0;
}

void wf_mapping_unmask(struct wf_spaces *spaces, struct wf_space *space, struct wf_mapping *mapping)
{
	if (!mapping->file) {
		recognise_copy(spaces, space, mapping);
	} else if (holds_jit_code(spaces, space, mapping)) {
		mapping->kind = MAPPING_ANONYMOUS;
		mapping->file = NULL;
	}
}

bool wf_mapping_is_copy_of(struct wf_spaces *spaces, const struct wf_space *space,
			   struct wf_mapping mapping, const struct wf_file_identity *identity)
{
	mapping.file = wf_files_get(&spaces->files, identity);
	return mapping.file && is_copy(spaces, space, &mapping);
}
