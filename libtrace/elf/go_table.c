/* Go's own table of functions, which stripping leaves in place. This is its form since Go 1.18. */
#include "elf_file.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define HEADER_WORDS 8
#define ENTRY_SIZE 8
#define TEXT_PADDING 64
#define MAX_SIZES_TABLE 8192

enum header_word {
	WORD_FUNCTION_COUNT = 0,
	WORD_TEXT = 2,
	WORD_NAMES = 3,
	WORD_VALUE_TABLES = 6,
	WORD_FUNCTIONS = 7,
};

/* The 32-bit fields that a function's description starts with. */
enum function_field {
	FIELD_NAME = 1,
	FIELD_FRAME_SIZES = 4,
};

struct go_function {
	uint64_t words[HEADER_WORDS];
	uint64_t instruction_size;
	uint64_t start;
	uint64_t description; /* offset in the table */
};

static uint64_t read_u32(const struct wf_binary *binary, uint64_t offset)
{
	uint8_t room[sizeof(uint32_t)];
	struct wf_cursor bytes = wf_elf_read(binary, binary->go_table.offset + offset, room,
					     offset < binary->go_table.size ? sizeof(room) : 0);

	return wf_cursor_uint(&bytes, sizeof(room));
}

static bool read_header(const struct wf_binary *binary, struct go_function *found)
{
	uint8_t room[(HEADER_WORDS + 1) * sizeof(uint64_t)];
	struct wf_cursor header = wf_elf_read(binary, binary->go_table.offset, room,
					      WF_MIN(sizeof(room), binary->go_table.size));
	uint64_t magic = wf_cursor_uint(&header, sizeof(uint32_t));

	wf_cursor_take(&header, 2);
	found->instruction_size = wf_cursor_uint(&header, 1);

	size_t word_size = wf_cursor_uint(&header, 1);

	for (int i = 0; i < HEADER_WORDS; i++)
		found->words[i] = wf_cursor_uint(&header, word_size);
	return !header.overrun && (magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
	       found->words[WORD_FUNCTION_COUNT] < binary->go_table.size / ENTRY_SIZE;
}

static bool find(const struct wf_binary *binary, uint64_t address, struct go_function *found)
{
	if (!read_header(binary, found))
		return false;

	uint64_t count = found->words[WORD_FUNCTION_COUNT], entries = found->words[WORD_FUNCTIONS];
	uint64_t text = found->words[WORD_TEXT],
		 end = read_u32(binary, entries + count * ENTRY_SIZE);

	/* Left for the loader to fill in. It is the section's start if no C code shares that. */
	if (!text && binary->text.size - end < TEXT_PADDING)
		text = binary->text.address;
	if (!text || address - text >= end)
		return false;

	uint64_t after = WF_FIRST_WHERE(
		count, i, read_u32(binary, entries + i * ENTRY_SIZE) > address - text);
	uint64_t entry = entries + (after - 1) * ENTRY_SIZE;

	found->start = text + read_u32(binary, entry);
	found->description = entries + read_u32(binary, entry + sizeof(uint32_t));
	/* The description repeats the start, which exposes a damaged table. */
	return after && text + read_u32(binary, found->description) == found->start;
}

static uint64_t field(const struct wf_binary *binary, const struct go_function *found,
		      enum function_field which)
{
	return read_u32(binary, found->description + which * sizeof(uint32_t));
}

bool wf_go_function(const struct wf_binary *binary, uint64_t address, struct wf_function_name *name)
{
	struct go_function found;

	return find(binary, address, &found) &&
	       wf_elf_read_name(binary,
				binary->go_table.offset + found.words[WORD_NAMES] +
					field(binary, &found, FIELD_NAME),
				name);
}

/* The table is pairs of varints: a zigzag change of the value, and how long that holds. */
static int32_t frame_size(const struct wf_binary *binary, const struct go_function *found,
			  uint64_t address)
{
	uint8_t room[MAX_SIZES_TABLE];
	uint64_t table = field(binary, found, FIELD_FRAME_SIZES), pc = found->start;
	struct wf_cursor pairs = wf_elf_read(
		binary, binary->go_table.offset + found->words[WORD_VALUE_TABLES] + table, room,
		table ? sizeof(room) : 0);
	uint32_t size = UINT32_MAX;

	for (uint32_t change; (change = (uint32_t)wf_cursor_varint(&pairs));) {
		size += change >> 1 ^ (0 - (change & 1));
		pc += wf_cursor_varint(&pairs) * found->instruction_size;
		if (address < pc)
			return size < INT32_MAX / 2 ? (int32_t)size : -1;
	}
	return -1;
}

/* Go keeps frame pointers, but a function that needs no frame has none. */
bool wf_go_rule(const struct wf_binary *binary, uint64_t address, struct wf_unwind_rule *rule)
{
	const int32_t word = sizeof(uint64_t);
	struct go_function found;
	int32_t size = find(binary, address, &found) ? frame_size(binary, &found, address) : -1;

	if (binary->machine == EM_X86_64 && size >= 0)
		*rule = (struct wf_unwind_rule){ .base = WF_BASE_SP,
						 .size = size + word,
						 .return_slot = -word,
						 .fp_slot = size ? -2 * word : 0,
						 .keeps_fp = size > 0,
						 .saves_fp_late = true };
	else if (binary->machine == EM_AARCH64 && !size)
		*rule = (struct wf_unwind_rule){ .base = WF_BASE_SP };
	else
		return false;
	return true;
}
