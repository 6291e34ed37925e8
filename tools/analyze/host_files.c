/* --host and what goes with it: reads the host's files, and joins a guest's trace to them. */
#include <sys/stat.h>

#include "analyzer.h"
#include "libtrace/machines/xen_schedule.h"

#define AT(member) offsetof(struct reading_settings, member)

const struct cli_option host_options[] = {
	{ "host", 0, "FILE",
	  "follow steal and disk waits into this recording of dom0 or a KVM host", cli_set_text,
	  AT(host) },
	{ "xentrace", 0, "FILE", "and into Xen's scheduler, by this file of xentrace", cli_set_text,
	  AT(xentrace) },
	{ "guest", 0, "NAME", "the guest's domain, where the recordings leave a doubt",
	  cli_set_text, AT(guest) },
	{ 0 },
};

void host_options_check(const struct cli_command *command, const struct reading_settings *settings,
			int guests)
{
	if (!settings->host && (settings->xentrace || settings->guest))
		cli_usage_error(command, "--xentrace and --guest need --host");
	if (settings->host && guests != 1)
		cli_usage_error(command, "--host goes with one file of the guest's, and no other");
}

static void close_source(struct wf_source **source)
{
	wf_source_close(*source);
}

static struct wf_error *read_trace(const char *path, struct wf_trace *trace,
				   struct wf_event_sink sink)
{
	WF_SCOPED(close_source) struct wf_source *source = NULL;
	const struct wf_input *input;

	WF_TRY(wf_source_open(path, &source));
	WF_TRY(wf_find_input(&all_plugins, source, &input));
	return wf_read_events(input, source, &(struct wf_input_options){ 0 }, trace, &sink);
}

static struct wf_error *read_host(const char *path, struct wf_host_machine *host)
{
	WF_TRY(read_trace(path, &host->trace,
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

static struct wf_error *join_guest(const char *path, const char *domain, struct wf_pair *pair)
{
	WF_SCOPED(wf_guest_free) struct wf_guest guest = { 0 };

	WF_TRY(read_trace(path, &guest.trace, (struct wf_event_sink){ wf_guest_take, &guest }));
	return wf_pair_join(pair, &guest, domain);
}

struct wf_error *joined_host_open(const struct reading_settings *settings, const char *path,
				  struct joined_host **result)
{
	struct stat status;

	if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
		return wf_fail(WF_ERR_USAGE,
			       "with --host the guest's trace is read twice, so it must be a file");

	struct joined_host *host = *result = wf_alloc(1, sizeof(*host));

	if (!host)
		return wf_memory_check();
	host->pair.neighbours.host = &host->machine;
	WF_TRY(wf_error_in(read_host(settings->host, &host->machine), settings->host));
	if (settings->xentrace)
		WF_TRY(wf_error_in(read_xentrace(settings->xentrace, &host->machine),
				   settings->xentrace));
	return wf_error_in(join_guest(path, settings->guest, &host->pair), path);
}

void joined_host_close(struct joined_host *host)
{
	if (!host)
		return;
	wf_pair_free(&host->pair);
	wf_host_machine_free(&host->machine);
	free(host);
}
