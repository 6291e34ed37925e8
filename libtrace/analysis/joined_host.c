#include <sys/stat.h>

#include "analysis.h"
#include "joined_host.h"
#include "libtrace/machines/xen_schedule.h"

static void close_source(struct wf_source **source)
{
	wf_source_close(*source);
}

static struct wf_error *read_trace(const struct wf_plugins *plugins, const char *path,
				   struct wf_trace *trace, struct wf_event_sink sink)
{
	WF_SCOPED(close_source) struct wf_source *source = NULL;
	const struct wf_input *input;

	WF_TRY(wf_source_open(path, &source));
	WF_TRY(wf_find_input(plugins, source, &input));
	return wf_read_events(input, source, &(struct wf_input_options){ 0 }, trace, &sink);
}

static struct wf_error *read_host(const struct wf_plugins *plugins, const char *path,
				  struct wf_host_machine *host)
{
	WF_TRY(read_trace(plugins, path, &host->trace,
			  (struct wf_event_sink){ wf_host_machine_take, host }));
	return wf_host_machine_finish(host);
}

static struct wf_error *read_xentrace(const char *path, struct wf_host_machine *host)
{
	WF_SCOPED(close_source) struct wf_source *source = NULL;
	WF_SCOPED(wf_xentrace_free) struct wf_xentrace xentrace = { 0 };

	WF_TRY(wf_source_open(path, &source));
	WF_TRY(wf_xentrace_read(source, &xentrace));
	return wf_add_xen_schedule(host, &xentrace);
}

static struct wf_error *join_guest(const struct wf_plugins *plugins, const char *path,
				   const char *domain, struct wf_pair *pair)
{
	WF_SCOPED(wf_guest_free) struct wf_guest guest = { 0 };

	WF_TRY(read_trace(plugins, path, &guest.trace,
			  (struct wf_event_sink){ wf_guest_take, &guest }));
	return wf_pair_join(pair, &guest, domain);
}

struct wf_error *wf_joined_host_open(const struct wf_plugins *plugins,
				     const struct wf_host_files *files, const char *path,
				     struct wf_joined_host **result)
{
	struct stat status;

	if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
		return wf_fail(WF_ERR_USAGE,
			       "with --host the guest's trace is read twice, so it must be a file");

	struct wf_joined_host *host = *result = wf_alloc(1, sizeof(*host));

	if (!host)
		return wf_memory_check();
	host->pair.neighbours.host = &host->machine;
	WF_TRY(wf_error_in(read_host(plugins, files->recording, &host->machine), files->recording));
	if (files->xentrace)
		WF_TRY(wf_error_in(read_xentrace(files->xentrace, &host->machine),
				   files->xentrace));
	return wf_error_in(join_guest(plugins, path, files->domain, &host->pair), path);
}

void wf_joined_host_close(struct wf_joined_host *host)
{
	if (!host)
		return;
	wf_pair_free(&host->pair);
	wf_host_machine_free(&host->machine);
	free(host);
}
