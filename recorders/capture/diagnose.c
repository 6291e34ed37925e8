#include "diagnose.h"

static void diagnose_symbols(const struct wf_kallsyms *kallsyms, const struct wf_checkup *checkup)
{
	if (kallsyms->symbols.count)
		wf_report(checkup, "symbols", true, "%zu kernel functions",
			  kallsyms->symbols.count);
	else if (kallsyms->hidden)
		wf_report(checkup, "symbols", false,
			  "their addresses are hidden; needs CAP_SYSLOG and 'sysctl "
			  "kernel.kptr_restrict=1'");
	else
		wf_report(checkup, "symbols", false,
			  "there is no /proc/kallsyms; needs CONFIG_KALLSYMS");
}

void wf_diagnose_kernel(const struct wf_tracer *tracer, const struct wf_kallsyms *kallsyms,
			const struct wf_user_choice *user, bool kernel_ids,
			const struct wf_checkup *checkup)
{
	char text[64], user_text[640];
	bool can_follow = wf_tracer_has_file(tracer, "options/event-fork");
	bool has_stacks = wf_read_text(text, sizeof(text), "/proc/self/stack");

	wf_report(checkup, "tracefs", true, "%s, with instances and the mono clock",
		  tracefs_tracing_dir());
	wf_report(checkup, "stacks", true, "%s",
		  tracer->stacks_by_option ? "by options/stacktrace, since this kernel's triggers "
					     "write to the top-level buffer"
					   : "by triggers");
	diagnose_symbols(kallsyms, checkup);
	wf_user_choice_describe(user, user_text, sizeof(user_text));
	wf_report(checkup, "user", user->stage && !*user->refusals, "stacks: %s", user_text);
	wf_report(checkup, "--only", can_follow, "%s",
		  can_follow ? "by set_event_pid"
			     : "there is no event-fork option; needs Linux 4.7");
	wf_report(checkup, "-p", kernel_ids, "%s",
		  kernel_ids ? "thread ids in /proc are the kernel's"
			     : "this is a pid namespace; run wakeflame on the host");
	wf_report(checkup, "sleepers", has_stacks && kernel_ids, "%s",
		  has_stacks && kernel_ids
			  ? "threads asleep at the start get their stacks from /proc"
			  : "no /proc/PID/stack; needs CAP_SYS_ADMIN, outside any pid namespace");
}
