/* Finds Go's table of functions in a file, and the address that its entries count from. */
#include "elf_file.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define FLAGS_OFFSET_1_18 37
#define FLAGS_OFFSET_1_20 41
#define ENTRY_SIZE 8
#define SEARCH_BLOCK_SIZE 16384
/* Bounds the work on a damaged file, since each attempt searches it again. */
#define MAX_ATTEMPTS 8

enum header_word {
	HEADER_FUNCTION_COUNT = 0,
	HEADER_TEXT = 2,
	HEADER_NAMES = 3,
	HEADER_VALUE_TABLES = 6,
	HEADER_FUNCTIONS = 7,
	HEADER_WORDS,
};

/* The words of the runtime's `moduledata`, its description of the file. */
enum module_word {
	MODULE_TABLE = 0,
	MODULE_ENTRY_CAPACITY = 18,
	MODULE_TEXT = 22,
};

struct word_search {
	struct region left;
	uint64_t low, high; /* the values wanted */
	size_t size;
	uint64_t address; /* of the last match */
};

static bool next_match(const struct wf_binary *binary, struct word_search *search)
{
	uint8_t room[SEARCH_BLOCK_SIZE];
	struct wf_cursor block = wf_cursor_over(NULL, 0);
	struct region *left = &search->left;

	while (left->size >= search->size) {
		if (!wf_cursor_left(&block))
			block = wf_elf_read(binary, left->offset, room, sizeof(room));

		uint64_t value = wf_cursor_uint(&block, search->size);

		if (block.overrun)
			break;
		search->address = left->address;
		*left = (struct region){ left->address + search->size, left->offset + search->size,
					 left->size - search->size };
		if (value >= search->low && value <= search->high)
			return true;
	}
	return false;
}

static bool read_header(const struct wf_binary *binary, struct region table, struct go_header *go)
{
	uint8_t room[(HEADER_WORDS + 1) * sizeof(uint64_t)];
	struct wf_cursor in =
		wf_elf_read(binary, table.offset, room, WF_MIN(sizeof(room), table.size));
	uint64_t magic = wf_cursor_uint(&in, sizeof(uint32_t)), padding = wf_cursor_uint(&in, 2);
	uint64_t instruction_size = wf_cursor_uint(&in, 1), word_size = wf_cursor_uint(&in, 1);
	uint64_t words[HEADER_WORDS];

	for (int i = 0; i < HEADER_WORDS; i++)
		words[i] = wf_cursor_uint(&in, binary->word_size);
	if (in.overrun || (magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding ||
	    word_size != binary->word_size || words[HEADER_FUNCTIONS] >= table.size ||
	    words[HEADER_FUNCTION_COUNT] >= (table.size - words[HEADER_FUNCTIONS]) / ENTRY_SIZE)
		return false;
	*go = (struct go_header){
		.function_count = words[HEADER_FUNCTION_COUNT],
		.text = words[HEADER_TEXT],
		.names = words[HEADER_NAMES],
		.value_tables = words[HEADER_VALUE_TABLES],
		.functions = words[HEADER_FUNCTIONS],
		.instruction_size = (uint8_t)instruction_size,
		.flags_offset = magic == MAGIC_1_18 ? FLAGS_OFFSET_1_18 : FLAGS_OFFSET_1_20,
	};
	/* One more entry marks the end of the last function. */
	in = wf_elf_read(binary, table.offset + go->functions + go->function_count * ENTRY_SIZE,
			 room, sizeof(uint32_t));
	go->text_size = wf_cursor_uint(&in, sizeof(uint32_t));
	return true;
}

/*
 * The module has no symbol in a stripped file, but it counts the entries and points to the table.
 */
static uint64_t text_of_module(const struct wf_binary *binary, struct region table,
			       uint64_t entries)
{
	const uint64_t word = binary->word_size;

	wf_vec_for_each(section, &binary->sections) {
		struct word_search search = { section->region, entries, entries, word, 0 };

		if (section->kind != SECTION_GO_MODULE)
			continue;
		for (int i = 0; i < MAX_ATTEMPTS && next_match(binary, &search); i++) {
			uint64_t module = search.address - MODULE_ENTRY_CAPACITY * word;

			if (wf_elf_pointer(binary, module + MODULE_TABLE * word) == table.address)
				return wf_elf_pointer(binary, module + MODULE_TEXT * word);
		}
	}
	return 0;
}

static bool use_table(struct wf_binary *binary, struct region table, struct go_header go)
{
	/* The header has no address since Go 1.26. Before that, it may be left to the loader. */
	if (!go.text)
		go.text = text_of_module(binary, table, go.function_count + 1);
	if (go.text) {
		binary->go_table = table;
		binary->go = go;
	}
	return go.text;
}

/* With cgo, the system's linker merges the table of a position-independent file into other data. */
static void search_constants(struct wf_binary *binary)
{
	const struct region all = binary->relocated_constants;
	struct word_search search = { all, MAGIC_1_18, MAGIC_1_20, sizeof(uint32_t), 0 };
	struct go_header go;

	for (int attempts = 0; attempts < MAX_ATTEMPTS && next_match(binary, &search);) {
		uint64_t skipped = search.address - all.address;
		struct region table = { search.address, all.offset + skipped, all.size - skipped };

		if (!read_header(binary, table, &go))
			continue;
		if (use_table(binary, table, go))
			return;
		attempts++;
	}
}

bool wf_go_find_table(struct wf_binary *binary)
{
	struct go_header go;

	if (!binary->go_searched && read_header(binary, binary->go_table, &go))
		use_table(binary, binary->go_table, go);
	else if (!binary->go_searched && binary->is_go)
		search_constants(binary);
	binary->go_searched = true;
	return binary->go.function_count;
}
