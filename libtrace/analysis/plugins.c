#include <strings.h>

#include "registry.h"

#define TAR_MAGIC_OFFSET 257

const struct wf_view *wf_find_view(const struct wf_plugins *plugins, const char *name)
{
	for (const struct wf_view *const *view = plugins->views; *view; view++)
		if (strcmp((*view)->name, name) == 0)
			return *view;
	return NULL;
}

const struct wf_output *wf_find_output(const struct wf_plugins *plugins, const char *name)
{
	for (const struct wf_output *const *output = plugins->outputs; *output; output++)
		if (strcmp((*output)->name, name) == 0)
			return *output;
	return NULL;
}

static bool lists_extension(const char *list, const char *path)
{
	for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' '))
		if (strlen(path) >= length &&
		    strncasecmp(path + strlen(path) - length, list, length) == 0)
			return true;
	return false;
}

const struct wf_output *wf_find_output_for(const struct wf_plugins *plugins, const char *path)
{
	for (const struct wf_output *const *output = plugins->outputs; *output; output++)
		if (lists_extension((*output)->extensions, path))
			return *output;
	return NULL;
}

static bool is_perf_data(struct wf_cursor head)
{
	return wf_cursor_starts_with(head, "PERFILE2") || wf_cursor_starts_with(head, "2ELIFREP");
}

/* Nothing but length-prefixed packets in field 1. pprof has other fields after a few of those. */
static bool is_perfetto(struct wf_cursor head)
{
	const uint64_t packet_tag = 1 << 3 | 2;
	bool is_whole_file = wf_cursor_left(&head) < WF_SOURCE_HEAD, is_binary = false;

	for (const uint8_t *at = head.at; at < head.end && !is_binary; at++)
		is_binary = *at < '\t';
	while (is_binary && wf_cursor_left(&head)) {
		if (wf_cursor_varint(&head) != packet_tag)
			return false;
		wf_cursor_counted(&head);
	}
	return is_binary && !(is_whole_file && head.overrun);
}

bool wf_is_unread_trace(struct wf_cursor head)
{
	return is_perf_data(head) || is_perfetto(head) || wf_cursor_starts_with(head, "TRACE:\n");
}

/* Files that are often tried, and what to do with them instead. */
static struct wf_error *explain_if_foreign(struct wf_cursor head)
{
	if (is_perf_data(head))
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"it is a perf.data file; on the machine that recorded it, run 'perf script "
			"--ns --show-lost-events -F +pid,+ip,+sym,+dso -i FILE > perf.txt' and use "
			"perf.txt");
	if (wf_cursor_starts_with(head, "\tfield: u64 timestamp;") ||
	    (wf_cursor_starts_with(head, "name: ") &&
	     memmem(head.at, wf_cursor_left(&head), "\nformat:", strlen("\nformat:"))))
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"it is one of tracefs's format files, which describe events but hold none");
	if (wf_cursor_take(&head, TAR_MAGIC_OFFSET) && wf_cursor_starts_with(head, "ustar"))
		return wf_fail(WF_ERR_UNSUPPORTED, "it is a tar archive; unpack it first");
	return NULL;
}

struct wf_error *wf_find_input(const struct wf_plugins *plugins, const struct wf_source *source,
			       const struct wf_input **input)
{
	struct wf_cursor head = wf_source_head(source);

	if (!wf_cursor_left(&head))
		return wf_error_first(wf_source_damage(source),
				      wf_fail(WF_ERR_NO_DATA, "it is empty"));
	for (size_t i = 0;; i++) {
		/* A loaded input may read what the built-in ones would only mistake. */
		if (i == plugins->loaded_inputs)
			WF_TRY(explain_if_foreign(head));
		if (!(*input = plugins->inputs[i]))
			break;
		if ((*input)->recognises(head))
			return NULL;
	}
	WF_TRY(wf_source_damage(source));
	return wf_fail(
		WF_ERR_UNSUPPORTED,
		"it is not a trace that wakeflame reads; 'wakeflame plugins' lists the kinds");
}
