/* Finds, on this machine, the programs and the perf maps that a recording refers to. */
#include <fcntl.h>
#include <link.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "libtrace/base/decoder.h"
#include "perfdata.h"

/* Later than any time in a recording, so every map is read just once. */
#define LONG_AFTER (UINT64_MAX / 2)
#define FILES_NAMED 4

static bool is_fact(const struct wf_trace *trace, const char *key, const char *value)
{
	return strcmp(wf_trace_fact(trace, key) ?: "", value) == 0;
}

bool data_has_own_release(const struct wf_trace *trace)
{
	struct utsname own;

	return uname(&own) == 0 && is_fact(trace, "kernel", own.release) &&
	       is_fact(trace, "arch", own.machine);
}

/* Only a few are named, so a list needs just one more than that. */
static void note_path(struct data_files *files, struct data_paths *list,
		      const struct wf_mapped_file *file)
{
	wf_name name = wf_trace_name(files->trace, basename(file->path));

	wf_vec_for_each(known, list)
		if (*known == name)
			return;
	if (list->count <= FILES_NAMED)
		wf_vec_push(list, name);
}

static void take_program(struct wf_mapped_file *file, int fd)
{
	if (fd >= 0)
		wf_error_free(wf_binary_open(fd, &file->binary));
}

static void try_own_vdso(const struct data_files *files, struct wf_mapped_file *file,
			 const struct wf_file_sighting *sighting)
{
	const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT: an address */
	const char *id = file->identity.build_id;

	if (!own || (!id && (!data_has_own_release(files->trace) ||
			     (sighting->start > UINT32_MAX) != (sizeof(own) == sizeof(uint64_t)))))
		return;
	wf_error_free(wf_binary_open_image(
		own, own->e_shoff + (size_t)own->e_shnum * own->e_shentsize, &file->binary));
	if (file->binary && id && strcmp(id, wf_binary_id(file->binary)) != 0) {
		wf_binary_free(file->binary);
		file->binary = NULL;
	}
}

/* A linker often gets the inode of the file that it replaces, but with a new generation. */
static bool is_same_inode(const struct data_files *files, const struct wf_file_identity *recorded,
			  int fd)
{
	struct stat status;
	long generation = 0;
	uint32_t low_half;

	if (fstat(fd, &status) < 0 || status.st_ino != recorded->inode ||
	    (files->written && wf_modified_time(&status) > files->written))
		return false;
	if (!recorded->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0)
		return true;
	memcpy(&low_half, &generation, sizeof(low_half));
	return low_half == (uint32_t)recorded->generation;
}

/* Takes over `path`. */
static int open_if_none(int fd, char *path, int flags)
{
	fd = fd < 0 && path ? wf_open_regular(path, flags) : fd;
	free(path);
	return fd;
}

/* Where the user has said that the recorded machine's files are. */
static int open_pointed_at(const struct wf_symbol_options *options, const char *path)
{
	int fd = -1;

	for (size_t i = 0; i < options->folder_count; i++)
		fd = open_if_none(fd, wf_format("%s/%s", options->folders[i], basename(path)), 0);
	return options->sysroot ? open_if_none(fd, wf_format("%s%s", options->sysroot, path), 0)
				: fd;
}

static void find_without_build_id(struct data_files *files, struct wf_mapped_file *file)
{
	int fd = wf_open_regular(file->path, 0);

	if (fd >= 0 && !is_same_inode(files, &file->identity, fd))
		wf_drop_fd(&fd);
	take_program(file, fd);
	if (file->binary)
		return;
	take_program(file, open_pointed_at(wf_symbolizer_options(files->symbolizer), file->path));
	if (file->binary)
		note_path(files, &files->unchecked, file);
}

static bool open_file(struct wf_code_provider *provider, struct wf_mapped_file *file,
		      const struct wf_file_sighting *sighting, int32_t pid)
{
	struct data_files *files = (struct data_files *)provider;

	if (file->is_missing)
		return true;
	if (files->symbolizer && file->identity.build_id)
		take_program(file, wf_symbolizer_open_program(files->symbolizer, file->path,
							      file->identity.build_id));
	else if (files->symbolizer && *file->path == '/')
		find_without_build_id(files, file);
	if (!file->binary && strcmp(file->path, "[vdso]") == 0)
		try_own_vdso(files, file, sighting);
	file->is_missing = !file->binary;
	if (file->is_missing && *file->path == '/' && !wf_path_is_shared_memory(file->path))
		note_path(files, file->identity.build_id ? &files->missing : &files->unidentified,
			  file);
	return true;
}

static bool find_jit_home(struct wf_code_provider *provider, struct wf_jit_home *home)
{
	return true;
}

/* Anyone can write to /tmp, so a map there counts only if it is root's or the user's own. */
static int open_own_map(const struct data_files *files, const char *folder, int32_t pid)
{
	struct utsname own;
	struct stat status;

	if (!folder || uname(&own) < 0 || !is_fact(files->trace, "host", own.nodename))
		return -1;

	int fd = open_if_none(-1, wf_format("%s/perf-%d.map", folder, pid), O_NOFOLLOW);

	if (fd >= 0 &&
	    (fstat(fd, &status) < 0 || (status.st_uid && geteuid() && status.st_uid != geteuid())))
		wf_drop_fd(&fd);
	return fd;
}

static int open_jit_map(struct wf_code_provider *provider, const struct wf_jit_home *home)
{
	const struct data_files *files = (struct data_files *)provider;
	WF_SCOPED(wf_drop_memory) char *path = wf_format("/tmp/perf-%d.map", home->pid);

	if (!files->symbolizer || !path)
		return -1;

	const struct wf_symbol_options *options = wf_symbolizer_options(files->symbolizer);
	int fd = open_pointed_at(options, path);

	return fd >= 0 ? fd : open_own_map(files, options->own.perf_maps, home->pid);
}

static bool has_ended(struct wf_code_provider *provider, int32_t pid)
{
	return false;
}

static uint64_t now(struct wf_code_provider *provider)
{
	return LONG_AFTER;
}

static bool has_bytes(struct wf_code_provider *provider, int32_t pid, uint64_t address,
		      const void *bytes, size_t size)
{
	return false;
}

void data_files_start(struct data_files *files, struct wf_source *source, struct wf_trace *trace,
		      struct wf_symbolizer *symbolizer)
{
	*files = (struct data_files){
		.provider = { open_file, find_jit_home, open_jit_map, has_ended, now, has_bytes },
		.trace = trace,
		.symbolizer = symbolizer,
		.written = wf_source_modified(source),
	};
}

static void warn_of(struct wf_trace *trace, const struct data_paths *list, const char *before,
		    const char *after)
{
	char names[512] = "";

	for (size_t i = 0; i < list->count; i++)
		snprintf(names + strlen(names), sizeof(names) - strlen(names), "%s%.64s",
			 i == FILES_NAMED ? " and "
			 : i		  ? ", "
					  : "",
			 i == FILES_NAMED ? "others" : wf_trace_text(trace, list->items[i]));
	if (list->count)
		wf_notes_add(&trace->warnings, "%s%s%s", before, names, after);
}

void data_files_report(const struct data_files *files)
{
	warn_of(files->trace, &files->missing, "frames in ",
		" have no names, since those builds were not found; give --sysroot or --symbols, "
		"or unpack the result of 'perf archive' in ~/.debug");
	warn_of(files->trace, &files->unidentified, "frames in ",
		" have no names, since nothing shows which builds those were; record with "
		"--buildid-mmap, or vouch for the files with --sysroot or --symbols");
	warn_of(files->trace, &files->unchecked, "it has no build id for ",
		", so what --sysroot or --symbols gave is used unchecked");
}

void data_files_free(struct data_files *files)
{
	wf_vec_free(&files->missing);
	wf_vec_free(&files->unidentified);
	wf_vec_free(&files->unchecked);
}
