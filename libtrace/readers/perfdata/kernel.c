/* Finds the names of the kernel that was recorded, and moves them to where it lay then. */
#include <gelf.h>
#include <inttypes.h>

#include "perfdata.h"

#define KERNEL_MAPPING "[kernel.kallsyms]"
#define NOTES_ROOM 4096

static void add_line(struct wf_buffer *text, char *line)
{
	if (line)
		wf_buffer_add(text, line, strlen(line));
	free(line);
}

void data_note_kernel_mapping(struct data_file *file, const struct data_change *mapping)
{
	struct data_kernel *kernel = &file->kernel;
	const char *path = wf_trace_text(file->trace, mapping->name);

	/* In place of an offset it has the address of the symbol that ends its name. */
	if (wf_starts_with(path, KERNEL_MAPPING)) {
		kernel->anchor = wf_trace_name(file->trace, path + strlen(KERNEL_MAPPING));
		kernel->anchor_address = mapping->offset;
		kernel->build_id = mapping->build_id ?: kernel->build_id;
		return;
	}

	const char *module = *path == '[' ? path + 1 : basename(path);
	char *line = wf_format("%" PRIx64 "\t%.*s\n", mapping->start, (int)strcspn(module, ".]\n"),
			       module);

	for (char *dash = line; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	add_line(&kernel->modules, line);
	kernel->module_count++;
}

/* Code that the kernel made while it ran, such as a BPF program. */
void data_note_kernel_symbol(struct data_file *file, struct wf_cursor body)
{
	uint64_t start = data_word(&body), end = start + data_half_word(&body);

	data_half_word(&body);

	const char *name = wf_cursor_string(&body);

	if (end > start)
		add_line(&file->kernel.other_symbols,
			 wf_format("%" PRIx64 " t %.*s\t[made]\n%" PRIx64 " t _etext\t[made]\n",
				   start, (int)strcspn(name, "\n"), name, end));
}

static void list_code_symbols(Elf *elf, Elf_Scn *table, size_t names, struct wf_buffer *text)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Shdr home;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, names, symbol.st_name);

		if (name && gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) &&
		    (home.sh_flags & SHF_EXECINSTR))
			add_line(text, wf_format("%" PRIx64 " t %s\n", symbol.st_value, name));
	}
}

static void load_vmlinux(struct data_file *file, const char *path)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer text = { 0 };
	const char *id = wf_trace_text(file->trace, file->kernel.build_id);
	struct wf_binary *binary = NULL;
	int fd = wf_open_regular(path, 0);
	GElf_Shdr header;

	wf_error_free(fd < 0 ? NULL : wf_binary_open(fd, &binary));
	/* The symbolizer says why it refuses another build. */
	if (binary && (!*id || strcmp(id, wf_binary_id(binary)) == 0)) {
		Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

		for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
			if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
				list_code_symbols(elf, section, header.sh_link, &text);
		elf_end(elf);
	}
	if (text.count)
		wf_kallsyms_parse(&file->kernel.symbols, (const char *)text.items, text.count);
	if (text.count && !*id)
		wf_notes_add(&file->trace->warnings,
			     "it has no build id for its kernel, so %s is used unchecked", path);
	wf_binary_free(binary);
}

static uint64_t anchor_in(const struct data_file *file, const struct wf_kallsyms *symbols)
{
	return wf_kallsyms_find(symbols, wf_trace_text(file->trace, file->kernel.anchor));
}

/* Takes over `path`. */
static void load_if_none(struct data_file *file, char *path)
{
	struct wf_kallsyms *symbols = &file->kernel.symbols;

	if (path && !symbols->symbols.count)
		wf_error_free(wf_kallsyms_load(symbols, path));
	if (!anchor_in(file, symbols))
		wf_kallsyms_free(symbols);
	free(path);
}

static bool is_running(const char *id, const struct wf_own_machine *own)
{
	WF_SCOPED(wf_drop_stream) FILE *notes = fopen(own->kernel_notes, "re");
	uint8_t bytes[NOTES_ROOM];
	struct wf_cursor in =
		wf_cursor_over(bytes, notes ? fread(bytes, 1, sizeof(bytes), notes) : 0);

	in.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	return strcmp(wf_build_id_in_notes(in).text, id) == 0;
}

static void try_running_kernel(struct data_file *file, const struct wf_own_machine *own)
{
	struct data_kernel *kernel = &file->kernel;
	const char *id = wf_trace_text(file->trace, kernel->build_id);

	if (!own->kallsyms || !(*id ? is_running(id, own) : data_has_own_release(file->trace)))
		return;

	struct wf_kallsyms copied = kernel->symbols;

	kernel->symbols = (struct wf_kallsyms){ 0 };
	load_if_none(file, wf_strdup(own->kallsyms));
	/* With no build id, only a kernel that lies at the same place is the same one. */
	if (kernel->symbols.symbols.count &&
	    (*id || anchor_in(file, &kernel->symbols) == kernel->anchor_address)) {
		wf_kallsyms_free(&copied);
	} else {
		wf_kallsyms_free(&kernel->symbols);
		kernel->symbols = copied;
	}
}

static bool has_all_modules(const struct data_kernel *kernel)
{
	size_t found = 0;

	wf_vec_for_each(module, &kernel->symbols.modules.blobs) {
		WF_SCOPED(wf_drop_memory) char *line_end = wf_format("\t%s\n", module->data);

		found += line_end && kernel->modules.count &&
			 memmem(kernel->modules.items, kernel->modules.count, line_end,
				strlen(line_end));
	}
	return kernel->symbols.symbols.count && found >= kernel->module_count;
}

/* perf's copy is quicker to read than the kernel's list, but may be older than a module. */
static void search(struct data_file *file, const struct wf_symbol_options *options)
{
	struct data_kernel *kernel = &file->kernel;
	const char *id = wf_trace_text(file->trace, kernel->build_id);

	for (size_t i = 0; *id && i <= options->folder_count; i++) {
		const char *cache =
			i < options->folder_count ? options->folders[i] : options->own.perf_cache;

		if (cache)
			load_if_none(file,
				     wf_format("%s/" KERNEL_MAPPING "/%s/kallsyms", cache, id));
	}
	if (!has_all_modules(kernel))
		try_running_kernel(file, &options->own);
	if (options->vmlinux && !kernel->symbols.symbols.count)
		load_vmlinux(file, options->vmlinux);
}

static void move_symbols(struct data_file *file)
{
	struct data_kernel *kernel = &file->kernel;

	add_line(&kernel->modules, wf_format("%" PRIx64 "\t[kernel]\n", kernel->anchor_address));
	wf_buffer_add(&kernel->modules, "", 1);
	if (kernel->modules.count && !kernel->modules.items[kernel->modules.count - 1])
		wf_kallsyms_rebase(&kernel->symbols, wf_trace_text(file->trace, kernel->anchor),
				   (const char *)kernel->modules.items);
	if (kernel->symbols.symbols.count && kernel->other_symbols.count)
		wf_kallsyms_parse(&kernel->symbols, (const char *)kernel->other_symbols.items,
				  kernel->other_symbols.count);
}

struct wf_error *data_find_kernel_names(struct data_file *file)
{
	struct data_kernel *kernel = &file->kernel;
	struct wf_trace *trace = file->trace;

	if (kernel->build_id)
		wf_trace_set_fact(trace, "kernel_build_id", wf_trace_text(trace, kernel->build_id));
	if (trace->kallsyms) {
		uint64_t anchor = anchor_in(file, trace->kallsyms);

		return anchor && kernel->anchor_address && anchor != kernel->anchor_address
			       ? wf_fail(WF_ERR_UNSUPPORTED, WF_OTHER_BOOT_ERROR)
			       : NULL;
	}
	if (kernel->is_needed && kernel->anchor_address && file->files.symbolizer) {
		search(file, wf_symbolizer_options(file->files.symbolizer));
		move_symbols(file);
	}

	uint64_t text = wf_kallsyms_find(&kernel->symbols, "_stext");

	if (text)
		wf_trace_set_number(trace, "kernel_text", text);
	return wf_memory_check();
}

void data_kernel_free(struct data_kernel *kernel)
{
	wf_buffer_free(&kernel->modules);
	wf_buffer_free(&kernel->other_symbols);
	wf_kallsyms_free(&kernel->symbols);
	wf_pool_free(&kernel->stacks);
}
