/* Reads small pieces of a binary. */
#include <fcntl.h>

#include <wakeflame/table.h>

#include "elf_file.h"

#define USUAL_NAME_SIZE 512
#define USUAL_CACHED_BLOCKS 128

static size_t block_count(const struct wf_block_cache *cache)
{
	return (size_t)USUAL_CACHED_BLOCKS << cache->doublings;
}

void wf_binary_use_cache(struct wf_binary *binary, struct wf_block_cache *cache, uint32_t owner)
{
	/* The pieces lie far apart, so reading ahead would only load the disk. */
	if (!binary->cache && !binary->image)
		posix_fadvise(binary->fd, 0, 0, POSIX_FADV_RANDOM);
	if (!cache->blocks)
		cache->blocks = wf_alloc(block_count(cache), sizeof(*cache->blocks));
	binary->cache = cache->blocks ? cache : NULL;
	binary->cache_owner = owner;
}

/* From `offset` to the end of its block. */
static struct wf_cursor cached_bytes(const struct wf_binary *binary, uint64_t offset)
{
	uint64_t skipped = offset % WF_CACHED_BLOCK_SIZE, start = offset - skipped;
	uint64_t key = start + binary->cache_owner;
	size_t slot = wf_hash(&key, sizeof(key)) & (block_count(binary->cache) - 1);
	struct wf_cached_block *block = &binary->cache->blocks[slot];

	if (block->owner != binary->cache_owner || block->offset != start) {
		ssize_t got = pread(binary->fd, block->bytes, sizeof(block->bytes), (off_t)start);

		block->offset = start;
		block->owner = got > 0 ? binary->cache_owner : 0;
		block->size = (uint32_t)WF_MAX(got, 0);
	}
	return wf_cursor_over(block->bytes + skipped, block->size - WF_MIN(block->size, skipped));
}

static ssize_t read_file(const struct wf_binary *binary, uint64_t offset, uint8_t *room,
			 size_t size)
{
	size_t done = 0;

	if (!binary->cache || size > WF_CACHED_BLOCK_SIZE)
		return pread(binary->fd, room, size, (off_t)offset);
	for (size_t got = 1; got && done < size; done += got) {
		struct wf_cursor bytes = cached_bytes(binary, offset + done);

		got = WF_MIN(size - done, wf_cursor_left(&bytes));
		memcpy(room + done, bytes.at, got);
	}
	return (ssize_t)done;
}

struct wf_cursor wf_elf_read(const struct wf_binary *binary, uint64_t offset, void *room,
			     size_t size)
{
	uint64_t left = binary->size - WF_MIN(offset, binary->size);
	ssize_t got = (ssize_t)WF_MIN(size, left);

	if (got && binary->image)
		memcpy(room, binary->image + offset, got);
	else if (got)
		got = read_file(binary, offset, room, got);

	struct wf_cursor cursor = wf_cursor_over(room, WF_MAX(got, 0));

	cursor.big_endian = binary->big_endian;
	return cursor;
}

struct wf_cursor wf_elf_read_address(const struct wf_binary *binary, uint64_t address, void *room,
				     size_t size)
{
	wf_vec_for_each(segment, &binary->segments)
		if (address - segment->address < segment->size)
			return wf_elf_read(binary, segment->offset + (address - segment->address),
					   room, size);
	return wf_cursor_over(NULL, 0);
}

bool wf_elf_read_name(const struct wf_binary *binary, uint64_t offset,
		      struct wf_function_name *name)
{
	struct wf_cursor text = wf_elf_read(binary, offset, name->text, USUAL_NAME_SIZE);

	if (!memchr(text.at, '\0', wf_cursor_left(&text)))
		text = wf_elf_read(binary, offset, name->text, sizeof(name->text) - 1);
	name->text[wf_cursor_left(&text)] = '\0';
	return *name->text;
}
