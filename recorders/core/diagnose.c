/* Tries this kernel as a recording would, and reports what works. */
#include <stdarg.h>

#include "core.h"

void wf_report(const struct wf_findings *findings, const char *topic, bool works,
	       const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	findings->report(findings->context, &(struct wf_finding){ topic, works, text });
}

static void diagnose_symbols(const struct wf_capture *capture, const struct wf_findings *findings)
{
	if (capture->kallsyms.symbols.count)
		wf_report(findings, "symbols", true, "%zu kernel functions",
			  capture->kallsyms.symbols.count);
	else if (capture->kallsyms.hidden)
		wf_report(findings, "symbols", false,
			  "their addresses are hidden; needs CAP_SYSLOG and 'sysctl "
			  "kernel.kptr_restrict=1'");
	else
		wf_report(findings, "symbols", false,
			  "there is no /proc/kallsyms; needs CONFIG_KALLSYMS");
}

static void diagnose_core(const struct wf_capture *capture, const struct wf_findings *findings)
{
	struct wf_user_stacks_report user = wf_capture_user_stacks(capture);
	char text[64];
	bool can_follow =
		tracefs_file_exists(capture->instances[INSTANCE_MAIN].handle, "options/event-fork");
	bool has_stacks = wf_read_text(text, sizeof(text), "/proc/self/stack");

	wf_report(findings, "tracefs", true, "%s, with instances and the mono clock",
		  tracefs_tracing_dir());
	wf_report(findings, "stacks", true, "%s",
		  capture->stacks_by_option ? "by options/stacktrace, since this kernel's triggers "
					      "write to the top-level buffer"
					    : "by triggers");
	diagnose_symbols(capture, findings);
	wf_report(findings, "user", user.taken && !*capture->user.refusals, "stacks: %s",
		  user.text);
	wf_report(findings, "--only", can_follow, "%s",
		  can_follow ? "by set_event_pid"
			     : "there is no event-fork option; needs Linux 4.7");
	wf_report(findings, "-p", capture->kernel_ids, "%s",
		  capture->kernel_ids ? "thread ids in /proc are the kernel's"
				      : "this is a pid namespace; run wakeflame on the host");
	wf_report(findings, "sleepers", has_stacks && capture->kernel_ids, "%s",
		  has_stacks && capture->kernel_ids
			  ? "threads asleep at the start get their stacks from /proc"
			  : "no /proc/PID/stack; needs CAP_SYS_ADMIN, outside any pid namespace");
}

struct wf_error *wf_capture_diagnose(const struct wf_findings *findings)
{
	struct wf_capture *capture =
		wf_capture_new(&(struct wf_capture_options){ .stack_copy = WF_DEFAULT_STACK_COPY });

	if (!capture)
		return wf_memory_check();

	struct wf_error *error = wf_capture_prepare(capture);

	if (!error)
		error = wf_user_stacks_arm(capture);
	if (!error)
		diagnose_core(capture, findings);
	for (const struct wf_recorder *const *recorder = wf_recorders; !error && *recorder;
	     recorder++)
		(*recorder)->diagnose(capture, findings);
	return wf_error_first(error, wf_capture_close(capture));
}
