#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "files.h"
#include "recorders/core/errand.h"

#define MAX_TABLES_MEMORY (1 << 20)
/* The next short-lived process is likely to need the same ones. */
#define FILES_KEPT_UNUSED 256
/* A cold disk is slow, but a file system that takes longer than this is taken to hang. */
#define OPENING_PATIENCE WF_SECOND
/* Keeps the subjects of these errands apart from pids. */
#define DEVICE_SUBJECT (UINT64_C(1) << 63)

static struct mapped_file **slot_for(struct mapped_files *files, const char *key)
{
	return wf_vec_slot(&files->by_key, wf_pool_intern(&files->keys, key, strlen(key)));
}

static void free_file(struct mapped_file *file)
{
	if (!file)
		return;
	wf_binary_free(file->binary);
	free(file->key);
	free(file->path);
	free(file);
}

struct mapped_file *wf_files_get(struct mapped_files *files, const struct file_identity *identity)
{
	WF_SCOPED(wf_drop_memory)
	char *key = wf_format("%" PRIx64 " %" PRIx64 " %s", identity->device, identity->inode,
			      identity->path);
	struct mapped_file **slot = key ? slot_for(files, key) : NULL;

	if (!slot)
		return NULL;
	if (*slot && !(*slot)->is_missing &&
	    !((*slot)->binary && wf_binary_has_changed((*slot)->binary)))
		return *slot;

	struct mapped_file *file = wf_alloc(1, sizeof(*file));
	size_t length = strlen(identity->path);

	if (wf_ends_with(identity->path, " (deleted)"))
		length -= strlen(" (deleted)");
	if (!file || !(file->key = wf_strdup(key)) ||
	    !(file->path = wf_format("%.*s", (int)length, identity->path)) ||
	    !wf_vec_push(&files->all, file)) {
		free_file(file);
		return NULL;
	}
	file->id = ++files->last_id;
	file->identity = *identity;
	file->identity.path = file->path;
	return *slot = file;
}

struct opening {
	struct wf_errand errand;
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

static void open_binary(struct wf_errand *errand)
{
	struct opening *opening = (struct opening *)errand;
	int fd = wf_open_regular(opening->path, 0);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	opening->found = fd >= 0 && is_same_file(fd, opening, now);
	if (opening->found)
		wf_error_free(wf_binary_open(fd, &opening->binary));
	else
		wf_drop_fd(&fd);
}

static void discard_opening(struct wf_errand *errand)
{
	struct opening *opening = (struct opening *)errand;

	wf_binary_free(opening->binary);
	free(opening->path);
	free(opening);
}

/* Takes over `path`. Returns whether that is the file, even if it is no binary. */
static bool try_path(struct mapped_file *file, char *path, uint64_t age, uint64_t subject)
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
	if (!wf_errand_run(&opening->errand))
		return false;

	bool found = opening->found;

	file->binary = opening->binary;
	opening->binary = NULL;
	discard_opening(&opening->errand);
	return found;
}

/* Every process of our own word size has the same image as we do. */
static bool open_vdso(struct mapped_file *file, const struct file_sighting *sighting)
{
	const void *own = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT: it is an address */

	if (own && sizeof(own) == sizeof(uint64_t) && sighting->start > UINT32_MAX)
		wf_error_free(
			wf_binary_open_image(own, sighting->end - sighting->start, &file->binary));
	return file->binary;
}

bool wf_files_open(struct mapped_file *file, const struct file_sighting *sighting, int32_t relative)
{
	uint64_t device = file->identity.device | DEVICE_SUBJECT;

	if (file->binary)
		return true;
	if (*file->path != '/')
		return strcmp(file->path, "[vdso]") == 0 && open_vdso(file, sighting);
	file->is_missing = wf_errand_is_stuck(device) ||
			   (!try_path(file,
				      wf_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, relative,
						sighting->start, sighting->end),
				      0, (uint64_t)relative) &&
			    !try_path(file, wf_format("/proc/%d/root%s", relative, file->path),
				      WF_MAX(sighting->age, 1), device));
	return !file->is_missing;
}

struct wf_binary *wf_files_read(struct mapped_files *files, struct mapped_file *wanted)
{
	struct mapped_file *oldest = NULL;
	size_t memory = 0;

	wanted->last_read = ++files->reads;
	wf_vec_for_each(each, &files->all) {
		struct mapped_file *file = *each;
		size_t size = file->binary && file != wanted ? wf_binary_memory(file->binary) : 0;

		memory += size;
		if (size && (!oldest || file->last_read < oldest->last_read))
			oldest = file;
	}
	if (oldest && memory > MAX_TABLES_MEMORY)
		wf_binary_drop_tables(oldest->binary);
	return wanted->binary && !wf_binary_has_changed(wanted->binary) ? wanted->binary : NULL;
}

void wf_files_sweep(struct mapped_files *files)
{
	size_t unused = 0, kept = 0;

	wf_vec_for_each(file, &files->all)
		unused += !(*file)->in_use;
	wf_pool_free(&files->keys);
	wf_vec_free(&files->by_key);
	wf_vec_for_each(each, &files->all) {
		struct mapped_file *file = *each, **slot;
		struct stat status;
		/* Held open, a deleted file would keep its space on the disk. */
		bool deleted = !file->in_use && file->binary &&
			       fstat(wf_binary_fd(file->binary), &status) == 0 && !status.st_nlink;

		if (deleted || (!file->in_use && unused > FILES_KEPT_UNUSED)) {
			free_file(file);
			continue;
		}
		file->in_use = false;
		files->all.items[kept++] = file;
		if ((slot = slot_for(files, file->key)))
			*slot = file;
	}
	files->all.count = kept;
}

void wf_files_free(struct mapped_files *files)
{
	wf_vec_for_each(file, &files->all)
		free_file(*file);
	wf_vec_free(&files->all);
	wf_vec_free(&files->by_key);
	wf_pool_free(&files->keys);
}
