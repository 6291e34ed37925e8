/* Opens an ELF file and finds its parts. */
#include "build_id.h"
#include "elf_file.h"

#define MAX_NOTES_SIZE 4096
#define HASH_BLOCK_SIZE 16384
#define MAX_LISTED_SECTIONS 32

Elf *wf_elf_begin(const struct wf_binary *binary)
{
	elf_version(EV_CURRENT);
	return binary->image ? elf_memory((char *)binary->image, binary->size)
			     : elf_begin(binary->fd, ELF_C_READ, NULL);
}

static void read_notes(struct wf_binary *binary, uint64_t offset, uint64_t size)
{
	uint8_t room[MAX_NOTES_SIZE];
	struct wf_build_id id =
		wf_build_id_in_notes(wf_elf_read(binary, offset, room, WF_MIN(size, sizeof(room))));

	if (*id.text && (!*binary->id.text || strchr(binary->id.text, '-')))
		binary->id = id;
}

static void read_segments(struct wf_binary *binary, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		struct region region = { header.p_vaddr, header.p_offset, header.p_filesz };

		if (header.p_type == PT_LOAD) {
			wf_vec_push(&binary->segments, region);
			if (header.p_flags & PF_X)
				binary->code = binary->code.size ? binary->code : region;
			binary->image_end =
				WF_MAX(binary->image_end, header.p_vaddr + header.p_memsz);
		} else if (header.p_type == PT_GNU_EH_FRAME) {
			binary->eh_frame_header = region;
		} else if (header.p_type == PT_NOTE) {
			read_notes(binary, region.offset, region.size);
		}
	}
}

static void choose_symbols(struct wf_binary *binary, Elf *elf, Elf_Scn *section,
			   const GElf_Shdr *header)
{
	GElf_Shdr strings;

	if (!gelf_getshdr(elf_getscn(elf, header->sh_link), &strings))
		return;

	struct region names = { 0, strings.sh_offset, strings.sh_size };

	if (header->sh_type == SHT_DYNSYM) {
		binary->dynamic_symbols = (struct region){ 0, header->sh_offset, header->sh_size };
		binary->dynamic_strings = names;
	}
	if (binary->has_all_symbols)
		return;
	binary->has_all_symbols = header->sh_type == SHT_SYMTAB;
	binary->symbol_section = elf_ndxscn(section);
	binary->strings = names;
}

static void add_section(struct wf_binary *binary, struct region region, enum section_kind kind)
{
	if (binary->sections.count < MAX_LISTED_SECTIONS)
		wf_vec_push(&binary->sections, (struct section){ region, kind });
}

/* Notes the sections that only naming needs. */
static void note_source_of_names(struct wf_binary *binary, const char *name,
				 const GElf_Shdr *header, struct region region)
{
	if ((header->sh_type == SHT_REL || header->sh_type == SHT_RELA) &&
	    (header->sh_flags & SHF_ALLOC))
		add_section(binary, region,
			    header->sh_type == SHT_REL ? SECTION_REL : SECTION_RELA);
	else if (wf_starts_with(name, ".plt") || strcmp(name, ".iplt") == 0)
		add_section(binary, region, SECTION_STUBS);
	else if (strcmp(name, ".go.module") == 0 || strcmp(name, ".noptrdata") == 0)
		add_section(binary, region, SECTION_GO_MODULE);
	else if (strcmp(name, ".go.buildinfo") == 0)
		binary->is_go = true;
	else if (strcmp(name, ".data.rel.ro") == 0)
		binary->relocated_constants = region;
	else if (strcmp(name, ".got.plt") == 0 ||
		 (strcmp(name, ".got") == 0 && !binary->stub_slots.size))
		binary->stub_slots = region;
	else if (strcmp(name, ".gnu_debuglink") == 0)
		binary->debug_link = region;
	else if (strcmp(name, ".gnu_debugdata") == 0)
		binary->packed_symbols = region;
}

static void read_sections(struct wf_binary *binary, Elf *elf)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (!name)
			continue;

		struct region region = { header.sh_addr, header.sh_offset,
					 header.sh_type == SHT_NOBITS ? 0 : header.sh_size };

		if (header.sh_type == SHT_NOTE)
			read_notes(binary, region.offset, region.size);
		else if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			choose_symbols(binary, elf, section, &header);
		else if (strcmp(name, ".text") == 0)
			binary->text = region;
		else if (strcmp(name, ".eh_frame") == 0)
			binary->eh_frame = region;
		else if (strcmp(name, ".debug_frame") == 0 && !(header.sh_flags & SHF_COMPRESSED))
			binary->debug_frame = region;
		else if (wf_ends_with(name, ".gopclntab"))
			binary->go_table = region;
		else if (wf_ends_with(name, "debug_info"))
			binary->has_dwarf = region.size;
		else
			note_source_of_names(binary, name, &header, region);
	}
}

static void hash_code(struct wf_binary *binary)
{
	uint8_t room[HASH_BLOCK_SIZE];
	uint64_t hash = EMPTY_HASH, done = 0;

	for (size_t got = 1; got && done < binary->text.size; done += got) {
		struct wf_cursor block =
			wf_elf_read(binary, binary->text.offset + done, room,
				    WF_MIN(sizeof(room), binary->text.size - done));

		got = wf_cursor_left(&block);
		hash = add_to_hash(hash, room, got);
	}
	if (done)
		binary->id = made_up_id("sum", hash);
}

static struct wf_error *load(struct wf_binary loading, struct wf_binary **result)
{
	struct wf_binary *binary = wf_alloc(1, sizeof(*binary));
	GElf_Ehdr header;

	*result = NULL;
	if (!binary) {
		wf_drop_fd(&loading.fd);
		return wf_out_of_memory();
	}
	*binary = loading;

	Elf *elf = wf_elf_begin(binary);

	if (!elf || !gelf_getehdr(elf, &header)) {
		elf_end(elf);
		wf_binary_free(binary);
		return wf_fail(WF_ERR_DAMAGED, "it is not a whole ELF file");
	}
	binary->entry = header.e_entry;
	binary->machine = header.e_machine;
	binary->word_size = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	binary->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	read_segments(binary, elf);
	read_sections(binary, elf);
	elf_end(elf);
	if (!*binary->id.text)
		hash_code(binary);
	*result = binary;
	return NULL;
}

struct wf_error *wf_binary_open(int fd, struct wf_binary **binary)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return load(
		(struct wf_binary){ .fd = fd, .size = status.st_size, .modified = status.st_mtim },
		binary);
}

struct wf_error *wf_binary_open_image(const void *image, size_t size, struct wf_binary **binary)
{
	return load((struct wf_binary){ .fd = -1, .image = image, .size = size }, binary);
}

void wf_binary_free(struct wf_binary *binary)
{
	if (!binary)
		return;
	wf_binary_drop_tables(binary);
	wf_vec_free(&binary->segments);
	wf_vec_free(&binary->sections);
	wf_drop_fd(&binary->fd);
	free(binary);
}

const char *wf_binary_id(const struct wf_binary *binary)
{
	return binary->id.text;
}

int wf_binary_fd(const struct wf_binary *binary)
{
	return binary->fd;
}

bool wf_binary_has_code(const struct wf_binary *binary)
{
	return binary->text.size;
}

bool wf_binary_has_dwarf(const struct wf_binary *binary)
{
	return binary->has_dwarf;
}

bool wf_binary_has_all_symbols(const struct wf_binary *binary)
{
	return binary->has_all_symbols;
}

uint64_t wf_binary_text_address(const struct wf_binary *binary)
{
	return binary->text.address;
}

bool wf_binary_has_changed(const struct wf_binary *binary)
{
	struct stat status;

	return !binary->image &&
	       (fstat(binary->fd, &status) < 0 || (uint64_t)status.st_size != binary->size ||
		status.st_mtim.tv_sec != binary->modified.tv_sec ||
		status.st_mtim.tv_nsec != binary->modified.tv_nsec);
}

bool wf_binary_address_at(const struct wf_binary *binary, uint64_t offset, uint64_t *address)
{
	wf_vec_for_each(segment, &binary->segments) {
		if (offset - segment->offset < segment->size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

bool wf_binary_code_address(const struct wf_binary *binary, uint64_t offset, uint64_t size,
			    uint64_t *address)
{
	const struct region *code = &binary->code;

	*address = code->address + (offset - code->offset);
	return code->offset < offset + size && offset < code->offset + code->size;
}

size_t wf_binary_memory(const struct wf_binary *binary)
{
	return (binary->functions.capacity + binary->variables.capacity) * sizeof(struct function) +
	       (binary->frames[0].entries.capacity + binary->frames[1].entries.capacity) *
		       sizeof(struct frame_entry);
}

void wf_binary_drop_tables(struct wf_binary *binary)
{
	wf_vec_free(&binary->functions);
	wf_vec_free(&binary->variables);
	binary->functions_listed = binary->variables_listed = false;
	for (size_t i = 0; i < WF_COUNT(binary->frames); i++) {
		wf_vec_free(&binary->frames[i].entries);
		binary->frames[i].is_listed = false;
	}
}
