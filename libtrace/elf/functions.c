/* Names functions from the symbol table. The names stay in the file until they are asked for. */
#include <limits.h>

#include "elf_file.h"

#define MAX_ALIASES 16

static int by_address(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->address != b->address ? WF_COMPARE(a->address, b->address)
					: WF_COMPARE(a->name, b->name);
}

static void list_functions(struct wf_binary *binary)
{
	Elf *elf = binary->symbol_section ? wf_elf_begin(binary) : NULL;
	Elf_Data *data = elf ? elf_getdata(elf_getscn(elf, binary->symbol_section), NULL) : NULL;
	uint64_t thumb_bit = binary->machine == EM_ARM;
	GElf_Sym symbol;

	for (int i = 0; data && i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);

		if (type == STT_FUNC && symbol.st_shndx != SHN_UNDEF && symbol.st_size &&
		    symbol.st_size <= UINT32_MAX && symbol.st_name < binary->strings.size)
			wf_vec_push(&binary->functions,
				    (struct function){ symbol.st_value & ~thumb_bit,
						       (uint32_t)symbol.st_size, symbol.st_name });
	}
	elf_end(elf);
	wf_vec_sort(&binary->functions, by_address);
	binary->functions_listed = true;
}

/* Of `read`, `__read` and `__libc_read`, a programmer knows the first. */
static bool is_plainer(const char *a, const char *b)
{
	size_t hidden_a = strspn(a, "_"), hidden_b = strspn(b, "_");

	return hidden_a != hidden_b ? hidden_a < hidden_b : strlen(a) < strlen(b);
}

bool wf_binary_function(struct wf_binary *binary, uint64_t address, struct wf_function_name *name)
{
	struct wf_function_name alias;

	if (wf_go_function(binary, address, name))
		return true;
	if (!binary->functions_listed)
		list_functions(binary);

	const struct function *all = binary->functions.items;
	size_t after = WF_FIRST_WHERE(binary->functions.count, i, all[i].address > address);

	*name->text = '\0';
	for (size_t i = after; i-- > 0 && after - i <= MAX_ALIASES;) {
		if (all[i].address != all[after - 1].address)
			break;
		if (address - all[i].address >= all[i].size ||
		    !wf_elf_read_name(binary, binary->strings.offset + all[i].name, &alias))
			continue;
		alias.text[strcspn(alias.text, "@")] = '\0';
		if (!*name->text || is_plainer(alias.text, name->text))
			memcpy(name->text, alias.text, strlen(alias.text) + 1);
	}
	return *name->text;
}
