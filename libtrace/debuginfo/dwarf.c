/* Inlined calls and lines, by libdw. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "debuginfo.h"

#define MAX_NESTING 256

struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct debug_data {
	Elf *elf;
	Dwarf *dwarf;
	WF_VEC(struct unit_range) ranges;
};

/* The functions that hold an address, outermost first. */
struct scopes {
	Dwarf_Die items[MAX_NESTING];
	size_t count;
};

static int by_start(const void *left, const void *right)
{
	return WF_COMPARE(((const struct unit_range *)left)->start,
			  ((const struct unit_range *)right)->start);
}

/* Go and clang write no .debug_aranges, which libdw's own lookup relies on. */
static void list_ranges(struct debug_data *data)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL;
	     dwarf_get_units(data->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
			if (start && start < end)
				wf_vec_push(&data->ranges, (struct unit_range){ start, end, unit });
	wf_vec_sort(&data->ranges, by_start);
}

struct debug_data *wf_dwarf_open(int fd)
{
	struct debug_data *data = wf_alloc(1, sizeof(*data));

	if (!data)
		return NULL;
	data->elf = elf_begin(fd, ELF_C_READ, NULL);
	data->dwarf = data->elf ? dwarf_begin_elf(data->elf, DWARF_C_READ, NULL) : NULL;
	if (data->dwarf)
		list_ranges(data);
	return data;
}

void wf_dwarf_free(struct debug_data *data)
{
	if (!data)
		return;
	dwarf_end(data->dwarf);
	elf_end(data->elf);
	wf_vec_free(&data->ranges);
	free(data);
}

static bool descend(Dwarf_Die *parent, uint64_t address, struct scopes *scopes, int depth)
{
	Dwarf_Die child;

	if (depth == MAX_NESTING || dwarf_child(parent, &child) != 0)
		return false;
	do {
		int tag = dwarf_tag(&child);
		bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if ((is_function || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&child, address) > 0) {
			if (is_function)
				scopes->items[scopes->count++] = child;
			descend(&child, address, scopes, depth + 1);
			return true;
		}
		if ((tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
		     tag == DW_TAG_class_type || tag == DW_TAG_module) &&
		    descend(&child, address, scopes, depth + 1))
			return true;
	} while (dwarf_siblingof(&child, &child) == 0);
	return false;
}

static const char *text_of(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

static uint64_t number_of(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, attribute, &found), &value);
	return value;
}

/* A mangled name has the namespace and the class; in C, a linkage name is an internal alias. */
static const char *name_of(Dwarf_Die *function)
{
	const char *linked = text_of(function, DW_AT_linkage_name),
		   *plain = text_of(function, DW_AT_name);

	return linked && (wf_starts_with(linked, "_Z") || wf_starts_with(linked, "_R")) ? linked
											: plain;
}

void wf_dwarf_frames(struct debug_data *data, uint64_t address, struct wf_trace *trace,
		     struct frame_list *frames)
{
	size_t after = WF_FIRST_WHERE(data->ranges.count, i, data->ranges.items[i].start > address);

	if (!after || address >= data->ranges.items[after - 1].end)
		return;

	Dwarf_Die *unit = &data->ranges.items[after - 1].unit;
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	struct scopes scopes = { .count = 0 };
	Dwarf_Files *files = NULL;
	int line = 0;

	dwarf_lineno(row, &line);
	dwarf_getsrcfiles(unit, &files, NULL);
	descend(unit, address, &scopes, 0);
	while (scopes.count) {
		Dwarf_Die *function = &scopes.items[--scopes.count];
		const char *name = name_of(function);
		bool inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;

		if (name || !inlined)
			wf_vec_push(frames, (struct wf_source_frame){
						    wf_trace_name(trace, name ? name : ""),
						    wf_trace_name(trace, file ? file : ""),
						    (uint32_t)line });
		if (!inlined)
			return;
		file = dwarf_filesrc(files, number_of(function, DW_AT_call_file), NULL, NULL);
		line = (int)number_of(function, DW_AT_call_line);
	}
}
