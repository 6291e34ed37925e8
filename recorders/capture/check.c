/* Refuses options that cannot work, before anything is changed. */
#include "capture.h"
#include "recorders/sources/recorders.h"

struct wf_error *wf_capture_check(const struct wf_capture_options *options)
{
	WF_TRY(wf_recorders_check(options->without));
	if (options->frequency && options->user_stacks == WF_USER_STACKS_FTRACE)
		return wf_fail(WF_ERR_USAGE,
			       "-F needs perf, so it does not go with --user-stacks ftrace");
	if (options->pid && access("/proc/self", F_OK) < 0)
		return wf_fail(WF_ERR_OS, "-p needs /proc; mount it first");
	if ((options->pid || options->cgroup) && !wf_proc_has_kernel_ids())
		return wf_fail(
			WF_ERR_UNSUPPORTED,
			"%s does not work inside a pid namespace, since the kernel traces other "
			"ids; run wakeflame on the host, or give it the command to start",
			options->pid ? "-p" : "--cgroup");
	if (options->pid && !wf_proc_is_alive(options->pid))
		return wf_fail(WF_ERR_OS, "there is no process %d", options->pid);
	return NULL;
}
