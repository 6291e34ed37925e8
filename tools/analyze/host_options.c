/* --host, and the options that go with it. */
#include "analyzer.h"

#define AT(member) offsetof(struct reading_settings, member)

const struct cli_option host_options[] = {
	{ "host", 0, "FILE",
	  "follow steal and disk waits into this recording of dom0 or a KVM host", cli_set_text,
	  AT(host.recording) },
	{ "xentrace", 0, "FILE", "and into Xen's scheduler, by this file of xentrace", cli_set_text,
	  AT(host.xentrace) },
	{ "guest", 0, "NAME", "the guest's domain, where the recordings leave a doubt",
	  cli_set_text, AT(host.domain) },
	{ 0 },
};

void host_options_check(const struct cli_command *command, const struct reading_settings *settings,
			int guests)
{
	if (!settings->host.recording && (settings->host.xentrace || settings->host.domain))
		cli_usage_error(command, "--xentrace and --guest need --host");
	if (settings->host.recording && guests != 1)
		cli_usage_error(command, "--host goes with one file of the guest's, and no other");
}
