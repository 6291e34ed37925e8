/* Finds an address's entry in .eh_frame. libdw can too, but is too large for the static recorder.
 */
#include "cfi.h"
#include "elf_file.h"

#define MAX_COMMON_SIZE 256
#define MAX_DESCRIPTION_SIZE 16384
#define DESCRIPTION_HEAD_SIZE 32

#define ENCODING_SIGNED 0x08
#define ENCODING_SIZE_MASK 0x07
#define ENCODING_BASE_MASK 0x70
#define ENCODING_FROM_HERE 0x10

/* Version 1; a 32-bit pointer and count; 32-bit entries that count from the header. */
#define USUAL_HEADER "\x01\x1b\x03\x3b"
#define HEADER_SIZE 12

#define X86_64_FP 6
#define X86_64_SP 7
#define AARCH64_FP 29
#define AARCH64_SP 31

/* A CIE: what many functions' descriptions share. */
struct common {
	uint64_t address;
	uint8_t room[MAX_COMMON_SIZE];
	uint8_t encoding;
	bool has_extras;
	struct cfi_program program;
};

/* An FDE. */
struct description {
	uint64_t start, size;
	uint64_t next; /* address of the record after it; 0 at the end */
	struct wf_cursor instructions;
};

static uint64_t read_encoded(struct wf_cursor *in, uint8_t encoding)
{
	static const uint8_t sizes[ENCODING_SIZE_MASK + 1] = { 8, 0, 2, 4, 8 };
	size_t size = sizes[encoding & ENCODING_SIZE_MASK];

	if (!size)
		return encoding & ENCODING_SIGNED ? wf_cfi_signed(in) : wf_cursor_varint(in);

	uint64_t value = wf_cursor_uint(in, size), sign = UINT64_C(1) << (8 * size - 1);

	return encoding & ENCODING_SIGNED ? (value ^ sign) - sign : value;
}

static bool read_common(const struct wf_binary *binary, uint64_t address, struct common *common)
{
	if (common->address == address)
		return address;

	struct wf_cursor all =
		wf_elf_read_address(binary, address, common->room, sizeof(common->room));
	struct wf_cursor in = wf_cursor_slice(&all, wf_cursor_uint(&all, sizeof(uint32_t)));
	bool is_common = wf_cursor_uint(&in, sizeof(uint32_t)) == 0;
	uint64_t version = wf_cursor_uint(&in, 1);
	const char *extras = wf_cursor_string(&in);

	common->program.code_factor = wf_cursor_varint(&in);
	common->program.data_factor = wf_cfi_signed(&in);
	common->program.return_register =
		version == 1 ? wf_cursor_uint(&in, 1) : wf_cursor_varint(&in);
	common->has_extras = *extras == 'z';
	common->encoding = 0;

	struct wf_cursor data =
		common->has_extras ? wf_cursor_counted(&in) : wf_cursor_over(NULL, 0);

	for (const char *letter = extras; *letter; letter++) {
		uint8_t encoding = strchr("RPL", *letter) ? (uint8_t)wf_cursor_uint(&data, 1) : 0;

		if (*letter == 'R')
			common->encoding = encoding;
		else if (*letter == 'P')
			read_encoded(&data, encoding);
	}
	common->program.common = in;
	common->address =
		is_common && !in.overrun && (common->has_extras || !*extras) ? address : 0;
	return common->address;
}

/* `all` starts at `address`. The size is 0 if the record is a CIE or makes no sense. */
static struct description parse_description(const struct wf_binary *binary, uint64_t address,
					    struct common *common, struct wf_cursor all)
{
	uint64_t length = wf_cursor_uint(&all, sizeof(uint32_t));
	bool is_cut = length > wf_cursor_left(&all);
	struct wf_cursor in = wf_cursor_slice(&all, WF_MIN(length, wf_cursor_left(&all)));
	uint64_t back = wf_cursor_uint(&in, sizeof(uint32_t)), body = address + sizeof(uint32_t);
	struct description found = { .next = length ? body + length : 0 };

	if (!back || !read_common(binary, body - back, common))
		return found;
	found.start = read_encoded(&in, common->encoding);
	if ((common->encoding & ENCODING_BASE_MASK) == ENCODING_FROM_HERE)
		found.start += body + sizeof(uint32_t);
	found.size = read_encoded(&in, common->encoding);
	if (common->has_extras)
		wf_cursor_counted(&in);
	found.instructions = in;
	found.instructions.overrun |= is_cut;
	return found;
}

static int by_code(const void *left, const void *right)
{
	return WF_COMPARE(((const struct frame_entry *)left)->code,
			  ((const struct frame_entry *)right)->code);
}

/* A program linked with -static has no .eh_frame_hdr. */
static void list_frames(struct wf_binary *binary)
{
	uint64_t base = binary->eh_frame.address, size = WF_MIN(binary->eh_frame.size, INT32_MAX);
	uint8_t room[MAX_DESCRIPTION_SIZE];
	struct wf_cursor ahead = { 0 };
	struct common common = { 0 };

	for (uint64_t at = base; at && at - base < size;) {
		if (wf_cursor_left(&ahead) < DESCRIPTION_HEAD_SIZE)
			ahead = wf_elf_read_address(binary, at, room, sizeof(room));

		struct description found = parse_description(binary, at, &common, ahead);

		if (found.size)
			wf_vec_push(&binary->frames,
				    (struct frame_entry){ (int32_t)(found.start - base),
							  (int32_t)(at - base) });
		wf_cursor_take(&ahead, found.next - at);
		at = found.next > at ? found.next : 0;
	}
	wf_vec_sort(&binary->frames, by_code);
	binary->frames_listed = true;
}

/* Word 2i is where function i starts, and word 2i + 1 is where its description does. */
static uint64_t index_word(const struct wf_binary *binary, uint64_t word)
{
	const struct region *header = &binary->eh_frame_header;
	uint8_t room[sizeof(int32_t)];
	struct wf_cursor in = wf_elf_read(
		binary, header->offset + HEADER_SIZE + word * sizeof(room), room, sizeof(room));

	return header->address + (int32_t)wf_cursor_uint(&in, sizeof(room));
}

static uint64_t find_description(struct wf_binary *binary, uint64_t address)
{
	uint8_t room[HEADER_SIZE];
	struct wf_cursor header = wf_elf_read(binary, binary->eh_frame_header.offset, room,
					      WF_MIN(sizeof(room), binary->eh_frame_header.size));
	uint64_t base = binary->eh_frame.address, after;

	if (wf_cursor_starts_with(header, USUAL_HEADER)) {
		wf_cursor_take(&header, HEADER_SIZE - sizeof(uint32_t));

		uint64_t count = wf_cursor_uint(&header, sizeof(uint32_t));

		after = WF_FIRST_WHERE(count, i, index_word(binary, 2 * i) > address);
		return after ? index_word(binary, 2 * after - 1) : 0;
	}
	if (!binary->frames_listed)
		list_frames(binary);
	after = WF_FIRST_WHERE(binary->frames.count, i,
			       base + binary->frames.items[i].code > address);
	return after ? base + binary->frames.items[after - 1].description : 0;
}

struct wf_unwind_rule wf_binary_rule(struct wf_binary *binary, uint64_t address)
{
	const int64_t word = sizeof(uint64_t);
	bool x86 = binary->machine == EM_X86_64;
	struct wf_unwind_rule rule = { .base = WF_BASE_UNKNOWN, .keeps_fp = true };
	struct common common = { .program = { .sp_register = x86 ? X86_64_SP : AARCH64_SP,
					      .fp_register = x86 ? X86_64_FP : AARCH64_FP } };
	uint8_t room[MAX_DESCRIPTION_SIZE];

	if ((!x86 && binary->machine != EM_AARCH64) || wf_go_rule(binary, address, &rule))
		return rule;

	uint64_t at = find_description(binary, address);
	struct description found = parse_description(
		binary, at, &common, wf_elf_read_address(binary, at, room, at ? sizeof(room) : 0));

	if (address - found.start >= found.size)
		return rule;
	common.program.own = found.instructions;
	rule = wf_cfi_run(&common.program, address - found.start);
	/* arm64's frames are described from the stack pointer even when they are linked. */
	rule.keeps_fp = rule.fp_slot && rule.return_slot == rule.fp_slot + word &&
			(rule.base == WF_BASE_FP || !x86);
	return rule;
}
