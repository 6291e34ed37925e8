/* Opens a mapped file through /proc, so that containers and replaced files get their own. */
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "live_code.h"
#include "recorders/proc/chore.h"
#include "recorders/proc/procfs.h"

/* A cold disk is slow, but a file system that takes longer than this is taken to hang. */
#define OPENING_PATIENCE WF_SECOND
/* Keeps the subjects of these chores apart from pids. */
#define DEVICE_SUBJECT (UINT64_C(1) << 63)
#define LARGEST_VDSO (1 << 16)
#define VDSO_32_NAME "linux-gate.so"

struct opening {
	struct wf_chore chore;
	char *path;
	uint64_t inode;
	uint64_t age; /* 0 for the mapping itself, which keeps its inode from being reused */
	bool found;
	struct wf_binary *binary;
};

/* Overlays and subvolumes give stat() another device, and a new file can reuse an inode. */
static bool is_same_file(int fd, const struct opening *opening, struct timespec now)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_ino == opening->inode &&
	       (!opening->age ||
		status.st_ctim.tv_sec * WF_SECOND + status.st_ctim.tv_nsec + opening->age <=
			now.tv_sec * WF_SECOND + now.tv_nsec);
}

static void open_binary(struct wf_chore *chore)
{
	struct opening *opening = (struct opening *)chore;
	int fd = wf_open_regular(opening->path, 0);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	opening->found = fd >= 0 && is_same_file(fd, opening, now);
	if (opening->found)
		wf_error_free(wf_binary_open(fd, &opening->binary));
	else
		wf_drop_fd(&fd);
}

static void discard_opening(struct wf_chore *chore)
{
	struct opening *opening = (struct opening *)chore;

	wf_binary_free(opening->binary);
	free(opening->path);
	free(opening);
}

/* Takes over `path`. Returns whether that is the file, even if it is no binary. */
static bool try_path(struct wf_mapped_file *file, char *path, uint64_t age, uint64_t subject)
{
	struct opening *opening = path ? wf_alloc(1, sizeof(*opening)) : NULL;

	if (!opening) {
		free(path);
		return false;
	}
	*opening = (struct opening){ { open_binary, discard_opening, subject, OPENING_PATIENCE },
				     path,
				     file->identity.inode,
				     age,
				     false,
				     NULL };
	if (!wf_chore_run(&opening->chore))
		return false;

	bool found = opening->found;

	file->binary = opening->binary;
	opening->binary = NULL;
	discard_opening(&opening->chore);
	return found;
}

static void copy_32_bit_vdso(struct wf_mapped_file *file, const struct wf_file_sighting *sighting,
			     int32_t pid)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer image = { 0 };

	/* By now the process may have something else there. */
	if (!wf_proc_memory(pid, pid, sighting->start,
			    WF_MIN(sighting->end - sighting->start, LARGEST_VDSO), &image) ||
	    !memmem(image.items, image.count, VDSO_32_NAME, strlen(VDSO_32_NAME)))
		return;

	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, image.items, image.count) == (ssize_t)image.count)
		wf_error_free(wf_binary_open(fd, &file->binary));
	else
		wf_drop_fd(&fd);
}

/* Every process of our own word size has the same image as we do. */
static bool open_vdso(struct wf_mapped_file *file, const struct wf_file_sighting *sighting,
		      int32_t pid)
{
	const void *own = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT: it is an address */

	if (sighting->start <= UINT32_MAX)
		copy_32_bit_vdso(file, sighting, pid);
	else if (own && sizeof(own) == sizeof(uint64_t))
		wf_error_free(
			wf_binary_open_image(own, sighting->end - sighting->start, &file->binary));
	return file->binary;
}

bool wf_live_open_file(struct wf_code_provider *provider, struct wf_mapped_file *file,
		       const struct wf_file_sighting *sighting, int32_t pid)
{
	int32_t relative = pid ? pid : getpid();
	uint64_t device = file->identity.device | DEVICE_SUBJECT;

	if (file->binary)
		return true;
	if (*file->path != '/')
		return strcmp(file->path, "[vdso]") == 0 && open_vdso(file, sighting, relative);
	file->is_missing = wf_chore_is_stuck(device) ||
			   (!try_path(file,
				      wf_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, relative,
						sighting->start, sighting->end),
				      0, (uint64_t)relative) &&
			    !try_path(file, wf_format("/proc/%d/root%s", relative, file->path),
				      WF_MAX(sighting->age, 1), device));
	return !file->is_missing;
}
