#include <sys/stat.h>

#include <wakeflame/table.h>

#include "perf_map.h"

#define READ_SIZE 65536
#define MAX_FILE_SIZE UINT32_MAX
/* A line is cut to this length, which leaves room for any name. */
#define LONGEST_LINE (sizeof(struct wf_function_name) - 1)
/* Of a file that has grown, this many lines are compared with what was read. */
#define LINES_COMPARED 8

/*
 * A line is filed under the block in which its code starts, at the smallest size of block that is
 * as large as the code. So at each size, only two blocks can have lines that hold an address.
 */
#define SMALLEST_BLOCK_BITS 9
#define BLOCK_BITS_STEP 3

struct line {
	uint64_t start;
	uint32_t size, name_hash;
	uint32_t offset; /* in the file */
	uint32_t older;	 /* the previous line of its block, counting from 1; or 0 */
	uint32_t length; /* with its newline, unless it was cut */
};

struct block {
	uint64_t key;
	uint32_t newest;
};

/* The lines that one update has read. */
struct batch {
	uint64_t after, by;
	uint32_t lines_before;
};

struct wf_perf_map {
	int fd;
	uint64_t offset;
	bool in_long_line;
	struct stat compared; /* the file, when it was last found not to be rewritten */
	WF_VEC(struct line) lines;
	WF_VEC(struct batch) batches;
	WF_TABLE(struct block) blocks;
	uint64_t block_sizes; /* those in use, each as its own bit */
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
	wf_vec_free(&map->lines);
	wf_vec_free(&map->batches);
	wf_table_free(&map->blocks);
	free(map);
}

int wf_perf_map_fd(const struct wf_perf_map *map)
{
	return map->fd;
}

/* Returns the name, which it ends in place; or NULL. */
static const char *parse_line(char *text, struct line *line)
{
	char *after_start, *after_size;
	uint64_t start = strtoull(text, &after_start, 16);
	uint64_t size = strtoull(after_start, &after_size, 16);

	if (*after_start != ' ' || *after_size != ' ' || !size || size > UINT32_MAX)
		return NULL;

	char *name = after_size + 1;
	size_t length = strcspn(name, "\r\n");

	name[length] = '\0';
	line->start = start;
	line->size = (uint32_t)size;
	line->name_hash = wf_hash(name, length);
	return name;
}

static uint64_t block_key(uint64_t address, unsigned int bits)
{
	return address >> bits << SMALLEST_BLOCK_BITS | bits;
}

static void add_line(struct wf_perf_map *map, char *text)
{
	struct line line = { .offset = (uint32_t)map->offset,
			     .length = (uint32_t)WF_MIN(strlen(text) + 1, LONGEST_LINE) };
	unsigned int bits = SMALLEST_BLOCK_BITS;

	if (map->offset > MAX_FILE_SIZE || !parse_line(text, &line))
		return;
	while (line.size > UINT64_C(1) << bits)
		bits += BLOCK_BITS_STEP;

	uint64_t key = block_key(line.start, bits);
	struct block *block = wf_table_put(&map->blocks, &key);

	line.older = block ? block->newest : 0;
	if (block && wf_vec_push(&map->lines, line))
		block->newest = (uint32_t)map->lines.count;
	map->block_sizes |= UINT64_C(1) << bits;
}

bool wf_perf_map_update(struct wf_perf_map *map)
{
	uint32_t known = (uint32_t)map->lines.count;
	char text[READ_SIZE];

	for (ssize_t size = READ_SIZE; size == READ_SIZE && map->offset < MAX_FILE_SIZE;) {
		char *line = text;

		size = pread(map->fd, text, READ_SIZE, (off_t)map->offset);
		for (char *end; size > 0 && (end = memchr(line, '\n', text + size - line));
		     line = end + 1) {
			line[WF_MIN((size_t)(end - line), LONGEST_LINE)] = '\0';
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
	return map->lines.count > known &&
	       wf_vec_push(&map->batches, (struct batch){ 0, UINT64_MAX, known });
}

bool wf_perf_map_gained_one_line(const struct wf_perf_map *map, uint64_t size)
{
	const struct line *line =
		&map->lines.items[map->batches.items[map->batches.count - 1].lines_before];

	return (uint64_t)line->offset + line->length == size;
}

void wf_perf_map_date(struct wf_perf_map *map, uint64_t after, uint64_t by)
{
	struct batch *batch = &map->batches.items[map->batches.count - 1];

	/* Searches need both times in order. */
	batch->after = after;
	batch->by = WF_MAX(by, map->batches.count > 1 ? batch[-1].by : 0);
}

static bool read_again(const struct wf_perf_map *map, const struct line *known,
		       struct wf_function_name *name)
{
	ssize_t size = pread(map->fd, name->text, known->length, known->offset);
	struct line line;

	name->text[WF_MAX(size, 0)] = '\0';

	const char *text = parse_line(name->text, &line);

	if (!text || line.start != known->start || line.size != known->size ||
	    line.name_hash != known->name_hash)
		return false;
	memmove(name->text, text, strlen(text) + 1);
	return true;
}

bool wf_perf_map_is_rewritten(struct wf_perf_map *map)
{
	struct stat before = map->compared, *now = &map->compared;
	struct wf_function_name name;
	size_t count = map->lines.count;

	if (fstat(map->fd, now) < 0 ||
	    (now->st_size == before.st_size && now->st_mtim.tv_sec == before.st_mtim.tv_sec &&
	     now->st_mtim.tv_nsec == before.st_mtim.tv_nsec))
		return false;
	if ((uint64_t)now->st_size < map->offset)
		return true;

	/* A log grows all the time, and comparing all of it each time would cost too much. */
	size_t step = now->st_size > before.st_size ? 1 + count / LINES_COMPARED : 1;

	for (size_t i = 0; i < count; i += step)
		if (!read_again(map, &map->lines.items[count - 1 - i], &name))
			return true;
	return false;
}

static size_t batches_surely_by(const struct wf_perf_map *map, uint64_t time)
{
	return WF_FIRST_WHERE(map->batches.count, i, map->batches.items[i].by > time);
}

static size_t batches_perhaps_by(const struct wf_perf_map *map, uint64_t time)
{
	return WF_FIRST_WHERE(map->batches.count, i, map->batches.items[i].after > time);
}

uint32_t wf_perf_map_version(const struct wf_perf_map *map, uint64_t time)
{
	return (uint32_t)(batches_surely_by(map, time) + batches_perhaps_by(map, time));
}

static uint32_t lines_in(const struct wf_perf_map *map, size_t batches)
{
	return batches < map->batches.count ? map->batches.items[batches].lines_before
					    : (uint32_t)map->lines.count;
}

struct search {
	uint64_t address;
	uint32_t sure, possible; /* this many lines were written by then, and this many perhaps */
	uint32_t last_sure;	 /* of the lines that hold the address */
	struct wf_map_answer then, later;
};

static void add_candidate(const struct wf_perf_map *map, struct wf_map_answer *answer,
			  uint32_t number)
{
	uint32_t hash = map->lines.items[number - 1].name_hash;

	if (answer->kind == WF_MAP_SILENT)
		*answer = (struct wf_map_answer){ WF_MAP_NAMES, number, hash };
	else if (answer->name_hash != hash)
		answer->kind = WF_MAP_UNSURE;
}

static void search_block(const struct wf_perf_map *map, uint64_t key, struct search *search)
{
	const struct block *block = wf_table_get(&map->blocks, &key);

	for (uint32_t number = block ? block->newest : 0; number > search->last_sure;
	     number = map->lines.items[number - 1].older) {
		const struct line *line = &map->lines.items[number - 1];

		if (search->address - line->start >= line->size)
			continue;
		if (number <= search->sure)
			search->last_sure = number;
		else
			add_candidate(map,
				      number <= search->possible ? &search->then : &search->later,
				      number);
	}
}

struct wf_map_answer wf_perf_map_find(const struct wf_perf_map *map, uint64_t address,
				      uint64_t time)
{
	struct search search = { .address = address,
				 .sure = lines_in(map, batches_surely_by(map, time)),
				 .possible = lines_in(map, batches_perhaps_by(map, time)) };

	for (uint64_t sizes = map->block_sizes; sizes; sizes &= sizes - 1) {
		unsigned int bits = __builtin_ctzll(sizes);

		search_block(map, block_key(address, bits), &search);
		search_block(map, block_key(address - (UINT64_C(1) << bits), bits), &search);
	}
	if (search.last_sure)
		add_candidate(map, &search.then, search.last_sure);
	/* Some writers name code only after it has run. */
	return search.then.kind != WF_MAP_SILENT ? search.then : search.later;
}

bool wf_perf_map_name(const struct wf_perf_map *map, struct wf_map_answer answer,
		      struct wf_function_name *name)
{
	return answer.kind == WF_MAP_NAMES &&
	       read_again(map, &map->lines.items[answer.line - 1], name) && *name->text;
}

bool wf_perf_map_function(const struct wf_perf_map *map, uint64_t address,
			  struct wf_function_name *name)
{
	return wf_perf_map_name(map, wf_perf_map_find(map, address, 0), name);
}
