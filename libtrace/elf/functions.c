/* Names functions from the symbol table. The names stay in the file until they are asked for. */
#include <limits.h>

#include "elf_file.h"

#define MAX_ALIASES 16
#define DIGIT_BITS 9

static int by_address(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->address != b->address)
		return WF_COMPARE(a->address, b->address);
	return a->is_unsized != b->is_unsized ? a->is_unsized - b->is_unsized
					      : WF_COMPARE(a->name, b->name);
}

static void sort_by_digit(const struct function *from, struct function *to, size_t count, int shift)
{
	size_t places[1 << DIGIT_BITS] = { 0 }, before = 0;

	for (size_t i = 0; i < count; i++)
		places[(from[i].address >> shift) % WF_COUNT(places)]++;
	for (size_t digit = 0; digit < WF_COUNT(places); digit++) {
		before += places[digit];
		places[digit] = before - places[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].address >> shift) % WF_COUNT(places)]++] = from[i];
}

/* Recording stalls meanwhile, and qsort() alone takes several times as long for a large program. */
static void sort_functions(struct wf_binary *binary)
{
	size_t count = binary->functions.count;
	struct function *all = binary->functions.items, *spare = wf_alloc(count, sizeof(*all));
	uint64_t varying = 0;

	for (size_t i = 0; i < count; i++)
		varying |= all[i].address ^ all->address;
	for (int shift = 0; spare && shift < 64 && varying >> shift; shift += DIGIT_BITS) {
		struct function *sorted = spare;

		sort_by_digit(all, sorted, count, shift);
		spare = all;
		all = sorted;
	}
	binary->functions.items = all;
	binary->functions.capacity = binary->functions.count = spare ? count : 0;
	free(spare);
	for (size_t first = 0, end = 1; end <= binary->functions.count; end++) {
		if (end < count && all[end].address == all[first].address)
			continue;
		if (end - first > 1)
			qsort(all + first, end - first, sizeof(*all), by_address);
		first = end;
	}
}

/* The bytes from the symbol to the end of its section, if that holds code. */
static uint64_t code_after(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr section;

	if (symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - section.sh_addr >= section.sh_size)
		return 0;
	return section.sh_size - (symbol->st_value - section.sh_addr);
}

static void add_symbol(struct wf_binary *binary, Elf *elf, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	uint64_t thumb_bit = binary->machine == EM_ARM, size = symbol->st_size;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    symbol->st_shndx == SHN_UNDEF || symbol->st_name >= binary->strings.size ||
	    (type == STT_NOTYPE && !code_after(elf, symbol)))
		return;
	/* Assembly often gives no size. In a stripped file, nothing shows where such code ends. */
	if (!size && binary->has_all_symbols)
		size = code_after(elf, symbol);
	if (size && size <= INT32_MAX)
		wf_vec_push(&binary->functions,
			    (struct function){ .address = symbol->st_value & ~thumb_bit,
					       .size = (uint32_t)size,
					       .is_unsized = !symbol->st_size,
					       .name = symbol->st_name });
}

/* A symbol without a size is only a label if it lies inside a function that has one. */
static void drop_labels(struct wf_binary *binary)
{
	uint64_t covered = 0;
	size_t kept = 0;

	wf_vec_for_each(function, &binary->functions) {
		if (!function->is_unsized)
			covered = WF_MAX(covered, function->address + function->size);
		if (!function->is_unsized || function->address >= covered)
			binary->functions.items[kept++] = *function;
	}
	binary->functions.count = kept;
}

static void list_functions(struct wf_binary *binary)
{
	Elf *elf = binary->symbol_section ? wf_elf_begin(binary) : NULL;
	Elf_Data *data = elf ? elf_getdata(elf_getscn(elf, binary->symbol_section), NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && i < INT_MAX && gelf_getsym(data, i, &symbol); i++)
		add_symbol(binary, elf, &symbol);
	elf_end(elf);
	sort_functions(binary);
	drop_labels(binary);
	binary->functions_listed = true;
}

/* Of `read`, `__read` and `__libc_read`, a programmer knows the first. */
static bool is_plainer(const char *a, const char *b)
{
	size_t hidden_a = strspn(a, "_"), hidden_b = strspn(b, "_");

	return hidden_a != hidden_b ? hidden_a < hidden_b : strlen(a) < strlen(b);
}

static bool has_rule(struct wf_binary *binary, uint64_t address)
{
	return wf_elf_described_range(binary, address, &(struct region){ 0 });
}

/* Where unwinding rules begin, so does another function, though its symbol may be gone. */
static bool holds(struct wf_binary *binary, const struct function *function, uint64_t address)
{
	return address - function->address < function->size &&
	       (!function->is_unsized || has_rule(binary, function->address) ||
		!has_rule(binary, address));
}

static size_t count_up_to(struct wf_binary *binary, uint64_t address)
{
	if (!binary->functions_listed)
		list_functions(binary);
	return WF_FIRST_WHERE(binary->functions.count, i,
			      binary->functions.items[i].address > address);
}

bool wf_elf_symbol_range(struct wf_binary *binary, uint64_t address, struct region *range)
{
	size_t after = count_up_to(binary, address);
	const struct function *last = after ? &binary->functions.items[after - 1] : NULL;

	if (last)
		*range = (struct region){ last->address, .size = last->size };
	return last && !last->is_unsized && address - last->address < last->size;
}

static bool name_by_symbol(struct wf_binary *binary, uint64_t address,
			   struct wf_function_name *name)
{
	struct wf_function_name alias;
	size_t after = count_up_to(binary, address);
	const struct function *all = binary->functions.items;

	*name->text = '\0';
	for (size_t i = after; i-- > 0 && after - i <= MAX_ALIASES;) {
		if (all[i].address != all[after - 1].address)
			break;
		if (!holds(binary, &all[i], address) ||
		    !wf_elf_read_name(binary, binary->strings.offset + all[i].name, &alias))
			continue;
		/* Tools leave marks in code, such as ARM's "$x" and ".annobin_main.c". */
		if (all[i].is_unsized && strchr("$.", *alias.text))
			continue;
		alias.text[strcspn(alias.text, "@")] = '\0';
		if (!*name->text || is_plainer(alias.text, name->text))
			memcpy(name->text, alias.text, strlen(alias.text) + 1);
	}
	return *name->text;
}

static bool name_dynamic_symbol(const struct wf_binary *binary, uint64_t number,
				struct wf_function_name *name)
{
	uint64_t at = number * (binary->word_size == 4 ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym));
	uint8_t room[sizeof(uint32_t)];
	struct wf_cursor symbol = wf_elf_read(binary, binary->dynamic_symbols.offset + at, room,
					      at < binary->dynamic_symbols.size ? sizeof(room) : 0);
	uint64_t offset = wf_cursor_uint(&symbol, sizeof(room));

	return !symbol.overrun && offset < binary->dynamic_strings.size &&
	       wf_elf_read_name(binary, binary->dynamic_strings.offset + offset, name);
}

/* Without a symbol, the target is chosen at start-up by a function that has the wanted name. */
static bool name_stub(struct wf_binary *binary, const struct relocation *target,
		      struct wf_function_name *name)
{
	if (target->symbol ? !name_dynamic_symbol(binary, target->symbol, name)
			   : !name_by_symbol(binary, target->addend, name))
		return false;

	size_t length = strlen(name->text);

	snprintf(name->text + length, sizeof(name->text) - length, WF_STUB_SUFFIX);
	return true;
}

bool wf_binary_function(struct wf_binary *binary, uint64_t address, struct wf_function_name *name)
{
	struct relocation target;

	if (wf_elf_stub_target(binary, address, &target))
		return name_stub(binary, &target, name);
	return wf_go_function(binary, address, name) || name_by_symbol(binary, address, name);
}
