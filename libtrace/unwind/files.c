#include <inttypes.h>
#include <sys/stat.h>

#include "files.h"

/* Tables that are in use may take this part of the machine's memory. */
#define TABLES_SHARE_DIVISOR 64
#define SWEEPS_UNTIL_IDLE 8
/* The next short-lived process is likely to need the same ones. */
#define FILES_KEPT_UNUSED 256

static struct wf_mapped_file **slot_for(struct wf_mapped_files *files, const char *key)
{
	return wf_vec_slot(&files->by_key, wf_pool_intern(&files->keys, key, strlen(key)));
}

static void free_file(struct wf_mapped_file *file)
{
	if (!file)
		return;
	wf_binary_free(file->binary);
	free(file->key);
	free(file->path);
	free(file);
}

struct wf_mapped_file *wf_files_get(struct wf_mapped_files *files,
				    const struct wf_file_identity *identity)
{
	WF_SCOPED(wf_drop_memory)
	char *key = wf_format("%" PRIx64 " %" PRIx64 " %" PRIx64 " %s %s", identity->device,
			      identity->inode, identity->generation, identity->build_id ?: "",
			      identity->path);
	struct wf_mapped_file **slot = key ? slot_for(files, key) : NULL;

	if (!slot)
		return NULL;
	if (*slot && !(*slot)->is_missing &&
	    !((*slot)->binary && wf_binary_has_changed((*slot)->binary)))
		return *slot;

	struct wf_mapped_file *file = wf_alloc(1, sizeof(*file));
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

static size_t table_memory(const struct wf_mapped_file *file)
{
	return file->binary ? wf_binary_memory(file->binary) : 0;
}

/*
 * Drops the tables that were read longest ago. The largest does not count, or a large program and
 * its libraries would push each other out at every stack.
 */
static void trim_tables(struct wf_mapped_files *files)
{
	if (!files->table_limit)
		files->table_limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) /
				     TABLES_SHARE_DIVISOR;
	for (;;) {
		struct wf_mapped_file *oldest = NULL;
		size_t memory = 0, largest = 0;

		wf_vec_for_each(each, &files->all) {
			size_t size = table_memory(*each);

			memory += size;
			largest = WF_MAX(largest, size);
			if (size && (!oldest || (*each)->last_read < oldest->last_read))
				oldest = *each;
		}
		if (!oldest || memory - largest <= files->table_limit)
			return;
		wf_binary_drop_tables(oldest->binary);
	}
}

static void drop_idle_tables(struct wf_mapped_files *files)
{
	wf_vec_for_each(file, &files->all)
		if ((*file)->last_read <= files->reads_at_trim && table_memory(*file))
			wf_binary_drop_tables((*file)->binary);
	files->reads_at_trim = files->reads;
}

struct wf_binary *wf_files_read(struct wf_mapped_files *files, struct wf_mapped_file *wanted)
{
	wanted->last_read = ++files->reads;
	/* Its tables are about to be built. */
	if (wanted->binary && !table_memory(wanted))
		trim_tables(files);
	if (wanted->binary && wanted->checked_after <= files->round) {
		wf_binary_use_cache(wanted->binary, &files->cache, wanted->id);
		wanted->has_changed = wf_binary_has_changed(wanted->binary);
		wanted->checked_after = files->round + 1;
	}
	return wanted->has_changed ? NULL : wanted->binary;
}

void wf_files_sweep(struct wf_mapped_files *files)
{
	size_t unused = 0, kept = 0;

	wf_vec_for_each(file, &files->all)
		unused += !(*file)->in_use;
	wf_pool_free(&files->keys);
	wf_vec_free(&files->by_key);
	wf_vec_for_each(each, &files->all) {
		struct wf_mapped_file *file = *each, **slot;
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
	if (++files->sweeps % SWEEPS_UNTIL_IDLE == 0)
		drop_idle_tables(files);
}

void wf_files_free(struct wf_mapped_files *files)
{
	wf_vec_for_each(file, &files->all)
		free_file(*file);
	wf_vec_free(&files->all);
	wf_vec_free(&files->by_key);
	wf_pool_free(&files->keys);
	free(files->cache.blocks);
	files->cache.blocks = NULL;
}
