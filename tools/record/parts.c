/* Names the files of a rotating recording, and deletes the old ones. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>

#include <wakeflame/text.h>

#include "recording.h"

/* So that "*.wft" is just the whole files, and `ls` has them in order. */
#define UNFINISHED ".part"
#define NAME_FORMAT "%.*s-%06" PRIu64 ".wft%s"

static char *path_of(const struct recording *recording, uint64_t number, const char *suffix)
{
	return wf_format(NAME_FORMAT, stem_length(recording->path), recording->path, number,
			 suffix);
}

/* Of an earlier recording's files, which are left alone. */
static uint64_t highest_number(const char *path)
{
	const char *name = basename(path);
	WF_SCOPED(wf_drop_memory) char *folder = wf_format("%.*s.", (int)(name - path), path);
	DIR *listing = folder ? opendir(folder) : NULL;
	size_t stem = stem_length(name);
	uint64_t highest = 0;

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (strncmp(entry->d_name, name, stem) != 0 || entry->d_name[stem] != '-')
			continue;

		char *rest;
		uint64_t number = strtoull(entry->d_name + stem + 1, &rest, 10);

		if (number < INT64_MAX &&
		    (strcmp(rest, ".wft") == 0 || strcmp(rest, ".wft" UNFINISHED) == 0))
			highest = WF_MAX(highest, number);
	}
	if (listing)
		closedir(listing);
	return highest;
}

struct wf_error *parts_open(struct recording *recording)
{
	struct parts *parts = &recording->parts;

	parts->first = parts->first ?: highest_number(recording->path) + 1;
	wf_outfile_drop(&recording->out);
	free(parts->path);
	parts->path = path_of(recording, parts->first + parts->finished, UNFINISHED);
	return parts->path ? wf_outfile_open(&recording->out, parts->path, WF_OUTFILE_PRIVATE)
			   : wf_memory_check();
}

struct wf_error *parts_finish(struct recording *recording)
{
	struct parts *parts = &recording->parts;
	uint64_t number = parts->first + parts->finished++;
	WF_SCOPED(wf_drop_memory) char *whole = path_of(recording, number, "");
	WF_SCOPED(wf_drop_memory) char *oldest = path_of(recording, number - parts->keep, "");

	WF_TRY(wf_memory_check());
	WF_TRY(wf_outfile_commit(&recording->out));
	if (rename(parts->path, whole) < 0)
		return wf_fail(WF_ERR_OS, "cannot rename %s: %m", parts->path);
	/* Whoever collects the files may have taken it away. */
	if (parts->keep && parts->finished > parts->keep && unlink(oldest) < 0 && errno != ENOENT)
		cli_say("wakeflame: warning: cannot delete %s: %s", oldest, strerror(errno));
	return NULL;
}

struct wf_error *parts_start_next(void *context)
{
	struct recording *recording = context;

	WF_TRY(parts_finish(recording));
	WF_TRY(parts_open(recording));
	return wf_outfile_publish(&recording->out);
}

char *parts_pattern(const struct recording *recording, const char *quote)
{
	return wf_format("%s%.*s%s-*.wft", quote, stem_length(recording->path), recording->path,
			 quote);
}
