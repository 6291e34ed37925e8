#include "perf_map.h"

#define READ_SIZE 65536
#define MAX_FILE_SIZE UINT32_MAX
#define MAX_UNSORTED 512
/* Code that has been freed leaves old lines that start inside a newer function. */
#define NEIGHBOURS_SEARCHED 32

struct entry {
	uint64_t start;
	uint32_t size;
	uint32_t name; /* offset in the file, so a later line has a larger one */
};

struct wf_perf_map {
	int fd;
	uint64_t offset;
	bool in_long_line;
	WF_VEC(struct entry) entries;
	size_t sorted;
};

struct wf_perf_map *wf_perf_map_new(int fd)
{
	struct wf_perf_map *map = wf_alloc(1, sizeof(*map));

	if (map)
		map->fd = fd;
	else
		close(fd);
	return map;
}

void wf_perf_map_free(struct wf_perf_map *map)
{
	if (!map)
		return;
	close(map->fd);
	wf_vec_free(&map->entries);
	free(map);
}

static void add_line(struct wf_perf_map *map, const char *line)
{
	char *after_start, *after_size;
	uint64_t start = strtoull(line, &after_start, 16);
	uint64_t size = strtoull(after_start, &after_size, 16);
	uint64_t name = map->offset + (after_size + 1 - line);

	if (*after_start == ' ' && *after_size == ' ' && size && size <= UINT32_MAX &&
	    name <= MAX_FILE_SIZE)
		wf_vec_push(&map->entries, (struct entry){ start, (uint32_t)size, (uint32_t)name });
}

static int by_start(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->start != b->start ? WF_COMPARE(a->start, b->start) : WF_COMPARE(a->name, b->name);
}

bool wf_perf_map_update(struct wf_perf_map *map)
{
	size_t known = map->entries.count;
	char text[READ_SIZE];

	for (ssize_t size = READ_SIZE; size == READ_SIZE && map->offset < MAX_FILE_SIZE;) {
		char *line = text;

		size = pread(map->fd, text, READ_SIZE, (off_t)map->offset);
		for (char *end; size > 0 && (end = memchr(line, '\n', text + size - line));
		     line = end + 1) {
			*end = '\0';
			if (!map->in_long_line)
				add_line(map, line);
			map->in_long_line = false;
			map->offset += end + 1 - line;
		}
		if (line == text && size == READ_SIZE) {
			map->in_long_line = true;
			map->offset += READ_SIZE;
		}
	}
	if (map->entries.count - map->sorted > MAX_UNSORTED) {
		wf_vec_sort(&map->entries, by_start);
		map->sorted = map->entries.count;
	}
	return map->entries.count > known;
}

static const struct entry *newest_holder(const struct wf_perf_map *map, size_t first, size_t end,
					 uint64_t address)
{
	const struct entry *newest = NULL;

	for (size_t i = first; i < end; i++) {
		const struct entry *entry = &map->entries.items[i];

		if (address - entry->start < entry->size && (!newest || entry->name > newest->name))
			newest = entry;
	}
	return newest;
}

bool wf_perf_map_function(const struct wf_perf_map *map, uint64_t address,
			  struct wf_function_name *name)
{
	const struct entry *entry = newest_holder(map, map->sorted, map->entries.count, address);
	size_t after = WF_FIRST_WHERE(map->sorted, i, map->entries.items[i].start > address);

	if (!entry)
		entry = newest_holder(map, after - WF_MIN(after, NEIGHBOURS_SEARCHED), after,
				      address);

	ssize_t size = entry ? pread(map->fd, name->text, sizeof(name->text) - 1, entry->name) : 0;

	name->text[WF_MAX(size, 0)] = '\0';
	name->text[strcspn(name->text, "\r\n")] = '\0';
	return *name->text;
}
