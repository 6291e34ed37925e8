/* Names a program's variables, such as its global locks. */
#include <limits.h>

#include "elf_file.h"

static int by_address_and_name(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->address != b->address ? WF_COMPARE(a->address, b->address)
					: WF_COMPARE(a->name, b->name);
}

static bool is_writable(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr section;

	return symbol->st_shndx < SHN_LORESERVE &&
	       gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
	       (section.sh_flags & SHF_WRITE);
}

static void list_variables(struct wf_binary *binary)
{
	Elf *elf = binary->symbol_section ? wf_elf_begin(binary) : NULL;
	Elf_Data *data = elf ? elf_getdata(elf_getscn(elf, binary->symbol_section), NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && i < INT_MAX && gelf_getsym(data, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size &&
		    symbol.st_size <= INT32_MAX && symbol.st_name < binary->strings.size &&
		    is_writable(elf, &symbol))
			wf_vec_push(&binary->variables,
				    (struct function){ symbol.st_value, (uint32_t)symbol.st_size,
						       .name = symbol.st_name });
	elf_end(elf);
	wf_vec_sort(&binary->variables, by_address_and_name);
	binary->variables_listed = true;
}

bool wf_binary_variable(struct wf_binary *binary, uint64_t address, struct wf_function_name *name,
			uint64_t *offset)
{
	if (address >= binary->image_end)
		return false;
	if (!binary->variables_listed)
		list_variables(binary);

	const struct function *all = binary->variables.items;
	size_t after = WF_FIRST_WHERE(binary->variables.count, i, all[i].address > address);

	if (!after || address - all[after - 1].address >= all[after - 1].size ||
	    !wf_elf_read_name(binary, binary->strings.offset + all[after - 1].name, name))
		return false;
	*offset = address - all[after - 1].address;
	name->text[strcspn(name->text, "@")] = '\0';
	return *name->text;
}
