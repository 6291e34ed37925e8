/* Go's own table of functions, which stripping leaves in place. This is its form since Go 1.18. */
#include "elf_file.h"

#define ENTRY_SIZE 8
#define USUAL_SIZES_TABLE 64
#define MAX_SIZES_TABLE 8192
#define FLAG_WRITES_SP 2

/* The 32-bit fields that a function's description starts with. */
enum function_field {
	FIELD_NAME = 1,
	FIELD_FRAME_SIZES = 4,
};

struct go_function {
	uint64_t start;
	uint64_t description; /* offset in the table */
};

static uint64_t read_number(const struct wf_binary *binary, uint64_t offset, size_t size)
{
	uint8_t room[sizeof(uint32_t)];
	struct wf_cursor bytes = wf_elf_read(binary, binary->go_table.offset + offset, room,
					     offset < binary->go_table.size ? size : 0);

	return wf_cursor_uint(&bytes, size);
}

static uint64_t read_u32(const struct wf_binary *binary, uint64_t offset)
{
	return read_number(binary, offset, sizeof(uint32_t));
}

static bool find(struct wf_binary *binary, uint64_t address, struct go_function *found)
{
	if (!wf_go_find_table(binary) || address - binary->go.text >= binary->go.text_size)
		return false;

	uint64_t text = binary->go.text, entries = binary->go.functions;
	uint64_t after =
		WF_FIRST_WHERE(binary->go.function_count, i,
			       read_u32(binary, entries + i * ENTRY_SIZE) > address - text);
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

bool wf_go_function(struct wf_binary *binary, uint64_t address, struct wf_function_name *name)
{
	struct go_function found;

	return find(binary, address, &found) &&
	       wf_elf_read_name(binary,
				binary->go_table.offset + binary->go.names +
					field(binary, &found, FIELD_NAME),
				name);
}

/* The table is pairs of varints: a zigzag change of the value, and how long that holds. */
static int32_t size_within(const struct wf_binary *binary, const struct go_function *found,
			   uint64_t address, size_t bytes)
{
	uint8_t room[MAX_SIZES_TABLE];
	uint64_t table = field(binary, found, FIELD_FRAME_SIZES), pc = found->start;
	struct wf_cursor pairs =
		wf_elf_read(binary, binary->go_table.offset + binary->go.value_tables + table, room,
			    table ? bytes : 0);
	uint32_t size = UINT32_MAX;

	for (uint32_t change; (change = (uint32_t)wf_cursor_varint(&pairs));) {
		size += change >> 1 ^ (0 - (change & 1));
		pc += wf_cursor_varint(&pairs) * binary->go.instruction_size;
		if (address < pc && !pairs.overrun)
			return size < INT32_MAX / 2 ? (int32_t)size : -1;
	}
	return -1;
}

static int32_t frame_size(const struct wf_binary *binary, const struct go_function *found,
			  uint64_t address)
{
	int32_t size = size_within(binary, found, address, USUAL_SIZES_TABLE);

	return size >= 0 ? size : size_within(binary, found, address, MAX_SIZES_TABLE);
}

/* Such a function moves to the thread's own stack, as for a call of the vDSO or of C code. */
static bool writes_sp(const struct wf_binary *binary, const struct go_function *found)
{
	return read_number(binary, found->description + binary->go.flags_offset, 1) &
	       FLAG_WRITES_SP;
}

/* Go keeps frame pointers, but a function that needs no frame has none. */
bool wf_go_rule(struct wf_binary *binary, uint64_t address, struct wf_unwind_rule *rule)
{
	const int32_t word = sizeof(uint64_t);
	struct go_function found;
	int32_t size = find(binary, address, &found) ? frame_size(binary, &found, address) : -1;

	if (size >= 0 && writes_sp(binary, &found))
		*rule = (struct wf_unwind_rule){ .base = size ? WF_BASE_UNKNOWN : WF_BASE_ELSEWHERE,
						 .keeps_fp = size > 0,
						 .changes_stack = true };
	else if (binary->machine == EM_X86_64 && size >= 0)
		*rule = (struct wf_unwind_rule){ .base = WF_BASE_SP,
						 .size = size + word,
						 .return_slot = -word,
						 .fp_slot = size ? -2 * word : 0,
						 .keeps_fp = size > 0,
						 .saves_fp_late = true };
	else if (binary->machine == EM_AARCH64 && !size)
		*rule = (struct wf_unwind_rule){ .base = WF_BASE_SP };
	else if (size >= 0)
		*rule = (struct wf_unwind_rule){ .base = WF_BASE_UNKNOWN, .keeps_fp = true };
	return size >= 0;
}

/*
 * These run the scheduler on the thread's own stack. Older releases leave the frame pointer in the
 * goroutine that stopped, or that started the thread, and which by now may be running elsewhere.
 */
bool wf_go_leaves_goroutine(const char *function)
{
	return strcmp(function, "runtime.mcall") == 0 ||
	       strcmp(function, "runtime.morestack") == 0 ||
	       strcmp(function, "runtime.mstart") == 0;
}
