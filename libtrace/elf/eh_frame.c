/*
 * Finds an address's entry in .eh_frame or .debug_frame. libdw can too, but is too large for the
 * static recorder.
 */
#include "cfi.h"
#include "elf_file.h"

#define MAX_COMMON_SIZE 256
#define MAX_DESCRIPTION_SIZE 65536
#define USUAL_DESCRIPTION_SIZE 512
#define DESCRIPTION_HEAD_SIZE 32
#define LONGEST_ARM64_PROLOGUE 1024

#define ENCODING_SIGNED 0x08
#define ENCODING_SIZE_MASK 0x07
#define ENCODING_BASE_MASK 0x70
#define ENCODING_FROM_HERE 0x10

/* Version 1; a 32-bit pointer and count; 32-bit entries that count from the header. */
#define USUAL_HEADER "\x01\x1b\x03\x3b"
#define HEADER_SIZE 12

/* .debug_frame is not loaded, so its records are found by their offsets in the file instead. */
struct table {
	struct wf_binary *binary;
	bool is_debug;
};

/* A CIE: what many functions' descriptions share. */
struct common {
	uint64_t place;
	uint8_t room[MAX_COMMON_SIZE];
	uint8_t encoding;
	bool has_extras, is_signal;
	struct cfi_program program;
};

/* An FDE. */
struct description {
	uint64_t start, size;
	uint64_t next; /* the place of the record after it; 0 at the end */
	struct wf_cursor instructions;
};

static struct wf_cursor read_at(struct table table, uint64_t place, void *room, size_t size)
{
	return (table.is_debug ? wf_elf_read : wf_elf_read_address)(table.binary, place, room,
								    size);
}

static uint64_t read_encoded(struct table table, struct wf_cursor *in, uint8_t encoding)
{
	const uint8_t sizes[ENCODING_SIZE_MASK + 1] = { table.binary->machine == EM_386 ? 4 : 8, 0,
							2, 4, 8 };
	size_t size = sizes[encoding & ENCODING_SIZE_MASK];

	if (!size)
		return encoding & ENCODING_SIGNED ? wf_cfi_signed(in) : wf_cursor_varint(in);

	uint64_t value = wf_cursor_uint(in, size), sign = UINT64_C(1) << (8 * size - 1);

	return encoding & ENCODING_SIGNED ? (value ^ sign) - sign : value;
}

static bool read_common(struct table table, uint64_t place, struct common *common)
{
	if (common->place == place)
		return place;

	struct wf_cursor all = read_at(table, place, common->room, sizeof(common->room));
	struct wf_cursor in = wf_cursor_slice(&all, wf_cursor_uint(&all, sizeof(uint32_t)));
	bool is_common = wf_cursor_uint(&in, sizeof(uint32_t)) == (table.is_debug ? UINT32_MAX : 0);
	uint64_t version = wf_cursor_uint(&in, 1);
	const char *extras = wf_cursor_string(&in);

	/* The sizes of an address and of a segment. */
	wf_cursor_take(&in, version >= 4 ? 2 : 0);
	common->program.code_factor = wf_cursor_varint(&in);
	common->program.data_factor = wf_cfi_signed(&in);
	common->program.return_register =
		version == 1 ? wf_cursor_uint(&in, 1) : wf_cursor_varint(&in);
	common->has_extras = *extras == 'z';
	common->is_signal = strchr(extras, 'S');
	common->encoding = 0;

	struct wf_cursor data =
		common->has_extras ? wf_cursor_counted(&in) : wf_cursor_over(NULL, 0);

	for (const char *letter = extras; *letter; letter++) {
		uint8_t encoding = strchr("RPL", *letter) ? (uint8_t)wf_cursor_uint(&data, 1) : 0;

		if (*letter == 'R')
			common->encoding = encoding;
		else if (*letter == 'P')
			read_encoded(table, &data, encoding);
	}
	common->program.common = in;
	common->place = is_common && !in.overrun && (common->has_extras || !*extras) ? place : 0;
	return common->place;
}

/* `all` starts at `place`. The size is 0 if the record is a CIE or makes no sense. */
static struct description parse_description(struct table table, uint64_t place,
					    struct common *common, struct wf_cursor all)
{
	uint64_t length = wf_cursor_uint(&all, sizeof(uint32_t));
	bool is_cut = length > wf_cursor_left(&all);
	struct wf_cursor in = wf_cursor_slice(&all, WF_MIN(length, wf_cursor_left(&all)));
	uint64_t link = wf_cursor_uint(&in, sizeof(uint32_t)), body = place + sizeof(uint32_t);
	struct description found = { .next = length ? body + length : 0 };

	if (!length || link == (table.is_debug ? UINT32_MAX : 0) ||
	    !read_common(table,
			 table.is_debug ? table.binary->debug_frame.offset + link : body - link,
			 common))
		return found;
	found.start = read_encoded(table, &in, common->encoding);
	if ((common->encoding & ENCODING_BASE_MASK) == ENCODING_FROM_HERE)
		found.start += body + sizeof(uint32_t);
	found.size = read_encoded(table, &in, common->encoding);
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

static void list_frames(struct table table, struct frame_index *index)
{
	const struct wf_binary *binary = table.binary;
	struct region region = table.is_debug ? binary->debug_frame : binary->eh_frame;
	uint64_t base = table.is_debug ? region.offset : region.address;
	uint8_t room[MAX_DESCRIPTION_SIZE];
	struct wf_cursor ahead = { 0 };
	struct common common = { 0 };

	index->code_base = binary->text.address;
	index->description_base = base;
	for (uint64_t at = base; at && at - base < WF_MIN(region.size, INT32_MAX);) {
		if (wf_cursor_left(&ahead) < DESCRIPTION_HEAD_SIZE)
			ahead = read_at(table, at, room, sizeof(room));

		struct description found = parse_description(table, at, &common, ahead);

		if (found.size && found.start)
			wf_vec_push(&index->entries,
				    (struct frame_entry){ (int32_t)(found.start - index->code_base),
							  (int32_t)(at - base) });
		wf_cursor_take(&ahead, found.next - at);
		at = found.next > at ? found.next : 0;
	}
	wf_vec_sort(&index->entries, by_code);
}

/* It is read whole, since a search in the file would take a system call for each step. */
static bool read_header(struct wf_binary *binary, struct frame_index *index)
{
	const struct region *region = &binary->eh_frame_header;
	uint8_t room[HEADER_SIZE];
	struct wf_cursor header =
		wf_elf_read(binary, region->offset, room, WF_MIN(sizeof(room), region->size));

	if (!wf_cursor_starts_with(header, USUAL_HEADER))
		return false;
	wf_cursor_take(&header, HEADER_SIZE - sizeof(uint32_t));

	uint64_t count = wf_cursor_uint(&header, sizeof(uint32_t));

	count = WF_MIN(count, WF_MIN(region->size, binary->size) / sizeof(struct frame_entry));
	if (!count || !wf_vec_reserve(&index->entries, count))
		return true;

	struct wf_cursor in = wf_elf_read(binary, region->offset + HEADER_SIZE,
					  index->entries.items, count * sizeof(struct frame_entry));

	index->code_base = index->description_base = region->address;
	index->entries.count = wf_cursor_left(&in) / sizeof(struct frame_entry);
	for (size_t i = 0; binary->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) &&
			   i < index->entries.count;
	     i++) {
		struct frame_entry *entry = &index->entries.items[i];

		entry->code = (int32_t)__builtin_bswap32(entry->code);
		entry->description = (int32_t)__builtin_bswap32(entry->description);
	}
	return true;
}

/* `room` has MAX_DESCRIPTION_SIZE bytes. */
static bool find_in(struct table table, uint64_t address, struct common *common, uint8_t *room,
		    struct description *found)
{
	struct frame_index *index = &table.binary->frames[table.is_debug];

	/* A program linked with -static has no .eh_frame_hdr. */
	if (!index->is_listed && (table.is_debug || !read_header(table.binary, index)))
		list_frames(table, index);
	index->is_listed = true;

	size_t after = WF_FIRST_WHERE(index->entries.count, i,
				      index->code_base + index->entries.items[i].code > address);

	if (!after)
		return false;

	uint64_t at = index->description_base + index->entries.items[after - 1].description;

	common->place = 0;
	*found = parse_description(table, at, common,
				   read_at(table, at, room, USUAL_DESCRIPTION_SIZE));
	if (found->instructions.overrun)
		*found = parse_description(
			table, at, common,
			read_at(table, at, room, WF_MIN(found->next - at, MAX_DESCRIPTION_SIZE)));
	return address - found->start < found->size;
}

static bool find(struct wf_binary *binary, uint64_t address, struct common *common, uint8_t *room,
		 struct description *found)
{
	return find_in((struct table){ binary, false }, address, common, room, found) ||
	       find_in((struct table){ binary, true }, address, common, room, found);
}

/*
 * Whether `add x29, sp, #N` comes before the address. Code that omits it may save x29 all the same.
 */
static bool sets_arm64_fp(const struct wf_binary *binary, uint64_t start, uint64_t address)
{
	uint8_t room[LONGEST_ARM64_PROLOGUE];
	struct wf_cursor code =
		wf_elf_read_address(binary, start, room, WF_MIN(address - start, sizeof(room)));

	while (wf_cursor_left(&code) >= sizeof(uint32_t))
		if ((wf_load(wf_cursor_take(&code, sizeof(uint32_t)), sizeof(uint32_t), false) &
		     0xffc003ff) == 0x910003fd)
			return true;
	return false;
}

bool wf_elf_table_rule(struct wf_binary *binary, uint64_t address, struct wf_unwind_rule *rule)
{
	static const struct cfi_registers x86_64 = { .sp = 7,
						     .fp = 6,
						     .bx = 3,
						     .link = 5,
						     .ip = 16 },
					  x86_32 = { 4, 5, 3, CFI_NO_REGISTER, 8 },
					  arm64 = { 31, 29, CFI_NO_REGISTER, 30, 32 };
	const int32_t word = binary->machine == EM_386 ? 4 : 8;
	uint8_t room[MAX_DESCRIPTION_SIZE];
	struct common common = { 0 };
	struct description found;

	if (!find(binary, address, &common, room, &found))
		return false;
	common.program.registers = binary->machine == EM_386 ? x86_32
				   : wf_elf_is_x86(binary)   ? x86_64
							     : arm64;
	common.program.own = found.instructions;
	*rule = wf_cfi_run(&common.program, found.start, address - found.start);
	rule->is_signal = common.is_signal;
	rule->is_entry = address == found.start;
	/* arm64's frames are described from the stack pointer even when they are linked. */
	rule->keeps_fp =
		rule->fp_anchor == WF_FROM_FP ||
		(rule->fp_anchor == WF_FROM_TOP && rule->fp_slot &&
		 rule->return_slot == (int64_t)rule->fp_slot + word &&
		 (rule->base == WF_BASE_FP ||
		  (!wf_elf_is_x86(binary) && sets_arm64_fp(binary, found.start, address))));
	return true;
}

bool wf_elf_described_range(struct wf_binary *binary, uint64_t address, struct region *range)
{
	uint8_t room[MAX_DESCRIPTION_SIZE];
	struct common common = { 0 };
	struct description found;

	if (!find(binary, address, &common, room, &found))
		return false;
	*range = (struct region){ found.start, .size = found.size };
	return true;
}
