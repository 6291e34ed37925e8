#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <wakeflame/source.h>

#include "files.h"

#define MAX_TABLES_MEMORY (1 << 20)
/* The next short-lived process is likely to need the same ones. */
#define FILES_KEPT_UNUSED 256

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
	char *key = wf_format("%s %" PRIx64 " %" PRIx64 " %s", identity->build_id.text,
			      identity->device, identity->inode, identity->path);
	struct mapped_file **slot = key ? slot_for(files, key) : NULL;

	if (!slot)
		return NULL;
	if (*slot && !((*slot)->binary && wf_binary_has_changed((*slot)->binary)))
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

/* Overlays and subvolumes give stat() another device, and a new file can reuse an inode. */
static bool is_same_inode(int fd, const struct mapped_file *file, uint64_t age)
{
	struct timespec now;
	struct stat status;

	clock_gettime(CLOCK_REALTIME, &now);
	return fstat(fd, &status) == 0 && status.st_ino == file->identity.inode &&
	       status.st_ctim.tv_sec * WF_SECOND + status.st_ctim.tv_nsec + age <=
		       now.tv_sec * WF_SECOND + now.tv_nsec;
}

static bool has_inode(int fd, const struct mapped_file *file)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_ino == file->identity.inode;
}

/* `age` is 0 for the mapping itself, which keeps its inode from being reused. */
static bool try_path(struct mapped_file *file, const char *path, uint64_t age)
{
	const char *wanted = file->identity.build_id.text;
	int fd = path ? wf_open_regular(path, 0) : -1;

	if (fd >= 0 && !*wanted && !(age ? is_same_inode(fd, file, age) : has_inode(fd, file)))
		wf_drop_fd(&fd);
	if (fd >= 0)
		wf_error_free(wf_binary_open(fd, &file->binary));
	if (file->binary && *wanted && strcmp(wanted, wf_binary_id(file->binary)) != 0) {
		wf_binary_free(file->binary);
		file->binary = NULL;
	}
	return file->binary;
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
	char mapping[96];

	if (file->binary)
		return true;
	if (*file->path != '/')
		return strcmp(file->path, "[vdso]") == 0 && open_vdso(file, sighting);
	snprintf(mapping, sizeof(mapping), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, sighting->pid,
		 sighting->start, sighting->end);

	WF_SCOPED(wf_drop_memory) char *path = wf_format("/proc/%d/root%s", relative, file->path);

	return (relative == sighting->pid && try_path(file, mapping, 0)) ||
	       try_path(file, path, WF_MAX(sighting->age, 1));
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
