/* Inlined calls and lines, by libdw. Not by libdwfl, which would use the network unasked. */
#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "debuginfo.h"

#define MAX_NESTING 256
#define OWN_DATA "its debug data"

/* Code that belongs to a unit or to a function. */
struct range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct ranges {
	struct range *items;
	size_t count, capacity;
};

struct unit {
	Dwarf_Off key;
	struct ranges functions;
};

struct debug_data {
	struct wf_trace *trace;
	const char *name;
	Elf *elf;
	Dwarf *dwarf;
	struct section_copies copies;
	struct debug_data *shared;
	struct ranges unit_ranges;
	WF_TABLE(struct unit) units; /* those that have been looked into */
	bool has_warned;
};

/* The functions that hold an address, outermost first. */
struct scopes {
	Dwarf_Die items[MAX_NESTING];
	size_t count;
};

static int by_start(const void *left, const void *right)
{
	return WF_COMPARE(((const struct range *)left)->start,
			  ((const struct range *)right)->start);
}

/* One fault tends to repeat in every unit, so only a file's first is told. */
static void warn(struct debug_data *data, const char *file, const char *fault)
{
	if (!data->has_warned)
		wf_notes_add(&data->trace->warnings,
			     "%s lacks inlined frames and lines, since %s cannot be read: %s",
			     data->name, file, fault);
	data->has_warned = true;
}

/* Passes on the result of a call of libdw, which is negative if the data is damaged. */
static ptrdiff_t checked(struct debug_data *data, ptrdiff_t result)
{
	if (result < 0)
		warn(data, OWN_DATA, dwarf_errmsg(-1));
	return result;
}

/* Code that the linker dropped is left at address 0. */
static void add_ranges(struct debug_data *data, struct ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0;
	     (next = checked(data, dwarf_ranges(die, next, &base, &start, &end))) > 0;)
		if (start && start < end)
			wf_vec_push(ranges, (struct range){ start, end, *die });
}

static Dwarf_Die *die_at(const struct ranges *ranges, uint64_t address)
{
	size_t after = WF_FIRST_WHERE(ranges->count, i, ranges->items[i].start > address);

	return after && address < ranges->items[after - 1].end ? &ranges->items[after - 1].die
							       : NULL;
}

/* Go and clang write no .debug_aranges, which libdw's own lookup relies on. */
static void list_units(struct debug_data *data)
{
	Dwarf_CU *at = NULL;
	Dwarf_Die unit;

	while (checked(data, dwarf_get_units(data->dwarf, at, &at, NULL, NULL, &unit, NULL)) == 0) {
		if (dwarf_tag(&unit) == DW_TAG_invalid)
			warn(data, OWN_DATA, "a unit is damaged");
		add_ranges(data, &data->unit_ranges, &unit);
	}
	wf_vec_sort(&data->unit_ranges, by_start);
}

static struct wf_error *load(struct debug_data *data, int fd)
{
	data->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!data->elf)
		return wf_fail(WF_ERR_DAMAGED, "%s", elf_errmsg(-1));
	WF_TRY(wf_prepare_sections(data->elf, &data->copies));
	data->dwarf = dwarf_begin_elf(data->elf, DWARF_C_READ, NULL);
	if (!data->dwarf)
		return wf_fail(WF_ERR_DAMAGED, "%s", dwarf_errmsg(-1));
	list_units(data);
	return NULL;
}

struct debug_data *wf_dwarf_open(int fd, const char *name, struct wf_trace *trace)
{
	struct debug_data *data = wf_alloc(1, sizeof(*data));

	if (!data)
		return NULL;
	*data = (struct debug_data){ .trace = trace, .name = name };

	struct wf_error *error = load(data, fd);

	if (!error)
		return data;
	warn(data, OWN_DATA, error->message);
	wf_error_free(error);
	wf_dwarf_free(data);
	return NULL;
}

void wf_dwarf_free(struct debug_data *data)
{
	if (!data)
		return;
	dwarf_end(data->dwarf);
	elf_end(data->elf);
	wf_dwarf_free(data->shared);
	wf_section_copies_free(&data->copies);
	wf_vec_for_each(unit, &data->units)
		wf_vec_free(&unit->functions);
	wf_table_free(&data->units);
	wf_vec_free(&data->unit_ranges);
	free(data);
}

const char *wf_dwarf_shared_file(struct debug_data *data, struct wf_build_id *id)
{
	const char *path;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(data->dwarf, &path, &bytes);

	if (size <= 0)
		return NULL;
	*id = wf_build_id_text(bytes, size);
	return path;
}

/* libdw follows a relative path from the debug file, but does not compare build ids. */
static bool finds_shared_file(struct debug_data *data, const struct wf_build_id *wanted)
{
	Dwarf *found = dwarf_getalt(data->dwarf);
	const void *bytes;
	ssize_t size = found ? dwelf_elf_gnu_build_id(dwarf_getelf(found), &bytes) : 0;

	/* Without any, the names that it holds are missing. With a wrong one, they are wrong. */
	if (size > 0 && strcmp(wf_build_id_text(bytes, size).text, wanted->text) == 0)
		return true;
	if (found)
		wf_vec_free(&data->unit_ranges);
	return false;
}

void wf_dwarf_set_shared(struct debug_data *data, struct debug_data *shared)
{
	struct wf_build_id id;
	const char *path = wf_dwarf_shared_file(data, &id);

	data->shared = shared;
	if (shared)
		dwarf_setalt(data->dwarf, shared->dwarf);
	else if (path && !finds_shared_file(data, &id))
		warn(data, path, "it is missing, or of another build");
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

/* A function's entry can lie anywhere: GCC puts a lambda's inside that of its parent. */
static void list_functions(struct debug_data *data, Dwarf_Die *parent, struct ranges *functions,
			   int depth)
{
	Dwarf_Die child;

	if (depth == MAX_NESTING || checked(data, dwarf_child(parent, &child)) != 0)
		return;
	do {
		if (dwarf_tag(&child) == DW_TAG_subprogram)
			add_ranges(data, functions, &child);
		list_functions(data, &child, functions, depth + 1);
	} while (checked(data, dwarf_siblingof(&child, &child)) == 0);
}

/* With -gsplit-dwarf the program has only a skeleton, and libdw opens the .dwo that this names. */
static bool find_entries(struct debug_data *data, Dwarf_Die *unit, Dwarf_Die *entries)
{
	uint8_t type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, entries, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		*entries = *unit;
	if (entries->addr)
		return true;

	const char *file = text_of(unit, DW_AT_dwo_name);

	file = file ? file : text_of(unit, DW_AT_GNU_dwo_name);
	warn(data, file ? file : "a .dwo file", "it is missing, damaged, or of another build");
	return false;
}

static Dwarf_Die *function_at(struct debug_data *data, Dwarf_Die *unit_die, uint64_t address)
{
	Dwarf_Off key = dwarf_dieoffset(unit_die);
	size_t known = data->units.count;
	struct unit *unit = wf_table_put(&data->units, &key);
	Dwarf_Die entries = { 0 };

	if (!unit)
		return NULL;
	if (data->units.count > known && find_entries(data, unit_die, &entries)) {
		list_functions(data, &entries, &unit->functions, 0);
		wf_vec_sort(&unit->functions, by_start);
	}
	return die_at(&unit->functions, address);
}

/* Moves `scope` to the block or the inlined call in it that holds the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	for (int status = dwarf_child(scope, scope); status == 0;
	     status = dwarf_siblingof(scope, scope)) {
		int tag = dwarf_tag(scope);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(scope, address) > 0)
			return true;
	}
	return false;
}

static void list_scopes(Dwarf_Die scope, uint64_t address, struct scopes *scopes)
{
	do {
		if (dwarf_tag(&scope) != DW_TAG_lexical_block)
			scopes->items[scopes->count++] = scope;
	} while (scopes->count < MAX_NESTING && enter_scope(&scope, address));
}

void wf_dwarf_frames(struct debug_data *data, uint64_t address, struct frame_list *frames)
{
	struct wf_trace *trace = data->trace;
	Dwarf_Die *unit = die_at(&data->unit_ranges, address);
	Dwarf_Die *outermost = unit ? function_at(data, unit, address) : NULL;

	if (!outermost)
		return;

	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	struct scopes scopes = { .count = 0 };
	Dwarf_Files *files = NULL;
	int line = 0;

	dwarf_lineno(row, &line);
	if (dwarf_hasattr(unit, DW_AT_stmt_list))
		checked(data, dwarf_getsrcfiles(unit, &files, NULL));
	list_scopes(*outermost, address, &scopes);
	while (scopes.count) {
		Dwarf_Die *function = &scopes.items[--scopes.count];
		const char *name = name_of(function);
		bool inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;

		if (!name && dwarf_hasattr_integrate(function, DW_AT_name))
			warn(data, OWN_DATA, "a function's name is damaged");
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
