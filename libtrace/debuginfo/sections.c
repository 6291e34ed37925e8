/*
 * Prepares a file's sections for libdw, which passes over those that it cannot unpack without an
 * error. libelf knows zstd only since elfutils 0.189, and only if it was built to.
 */
#include <gelf.h>
#include <zstd.h>

#include <wakeflame/source.h>

#include "debuginfo.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

static struct wf_error *libelf_error(void)
{
	return wf_fail(WF_ERR_DAMAGED, "%s", elf_errmsg(-1));
}

/* Makes it look as if the section had never been compressed, in both of libelf's views of it. */
static struct wf_error *replace_contents(Elf_Scn *section, void *bytes, size_t size)
{
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };
	GElf_Shdr header;

	if (!views[0] || !views[1] || !gelf_getshdr(section, &header))
		return libelf_error();
	for (size_t i = 0; i < WF_COUNT(views); i++) {
		views[i]->d_buf = bytes;
		views[i]->d_size = size;
		views[i]->d_type = ELF_T_BYTE;
	}
	header.sh_size = size;
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return gelf_update_shdr(section, &header) ? NULL : libelf_error();
}

static struct wf_error *unpack_zstd(Elf *elf, Elf_Scn *section, uint64_t size,
				    struct section_copies *copies)
{
	const Elf_Data *packed = elf_rawdata(section, NULL);
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);

	if (!packed || packed->d_size < skipped)
		return libelf_error();
	WF_TRY(wf_check_expansion(packed->d_size, size));

	void *bytes = size < SIZE_MAX ? wf_alloc(size + 1, 1) : NULL;

	if (!bytes || !wf_vec_push(copies, bytes)) {
		free(bytes);
		return wf_out_of_memory();
	}
	if (ZSTD_decompress(bytes, size, (const char *)packed->d_buf + skipped,
			    packed->d_size - skipped) != size)
		return wf_fail(WF_ERR_DAMAGED, "a section's zstd data is damaged");
	return replace_contents(section, bytes, size);
}

static struct wf_error *unpack(Elf *elf, Elf_Scn *section, struct section_copies *copies)
{
	GElf_Chdr packing;

	if (!gelf_getchdr(section, &packing))
		return NULL;
	if (packing.ch_type == ELFCOMPRESS_ZSTD)
		return unpack_zstd(elf, section, packing.ch_size, copies);
	return elf_compress(section, 0, 0) < 0 ? libelf_error() : NULL;
}

/* libdw 0.188 would read past the end of the section. */
static struct wf_error *check_last_string(Elf *elf, Elf_Scn *section)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0 || !gelf_getshdr(section, &header))
		return libelf_error();

	const char *name = elf_strptr(elf, names, header.sh_name);
	bool has_strings =
		name && (strcmp(name, ".debug_str") == 0 || strcmp(name, ".debug_line_str") == 0);
	const Elf_Data *data = has_strings ? elf_getdata(section, NULL) : NULL;

	if (data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
		return wf_fail(WF_ERR_DAMAGED, "the last string of %s has no end", name);
	return NULL;
}

struct wf_error *wf_prepare_sections(Elf *elf, struct section_copies *copies)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		WF_TRY(unpack(elf, section, copies));
		WF_TRY(check_last_string(elf, section));
	}
	return NULL;
}

void wf_section_copies_free(struct section_copies *copies)
{
	wf_vec_for_each(copy, copies)
		free(*copy);
	wf_vec_free(copies);
}
