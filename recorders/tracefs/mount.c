#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "instance.h"

#define USUAL_DIRECTORY "/sys/kernel/tracing"

static bool is_mounted(const char *directory, unsigned long magic)
{
	struct statfs status;

	return statfs(directory, &status) == 0 && (unsigned long)status.f_type == magic;
}

static bool mount_on(const char *directory, const char *type, struct wf_notes *mounted)
{
	if (mount(type, directory, type, MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		return false;
	wf_notes_add(mounted, "mounted %s on %s", type, directory);
	return true;
}

static struct wf_error *explain_mount_failure(void)
{
	if (errno == ENOENT || errno == ENODEV)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "there is no tracefs (" USUAL_DIRECTORY ": %m); the kernel needs "
			       "CONFIG_FTRACE, and CONFIG_ENABLE_DEFAULT_TRACERS or any tracer");
	return wf_fail(WF_ERR_OS, "tracefs is not mounted, and mounting it failed: %m; %s",
		       geteuid()
			       ? "run as root"
			       : "a container needs CAP_SYS_ADMIN, or the host's " USUAL_DIRECTORY);
}

static struct wf_error *find_or_mount(struct wf_notes *mounted)
{
	const char *elsewhere;

	if (is_mounted(USUAL_DIRECTORY, TRACEFS_MAGIC))
		return tracefs_set_tracing_dir(USUAL_DIRECTORY) ? wf_out_of_memory() : NULL;
	if (tracefs_tracing_dir_is_mounted(false, &elsewhere) == 1 &&
	    is_mounted(elsewhere, TRACEFS_MAGIC))
		return NULL;
	if (!mount_on(USUAL_DIRECTORY, "tracefs", mounted))
		return explain_mount_failure();
	return tracefs_set_tracing_dir(USUAL_DIRECTORY) ? wf_out_of_memory() : NULL;
}

struct wf_error *wf_tracefs_prepare(struct wf_notes *mounted)
{
	tracefs_set_loglevel(TEP_LOG_NONE);
	if (!is_mounted("/proc", PROC_SUPER_MAGIC) && !mount_on("/proc", "proc", mounted))
		return wf_fail(WF_ERR_OS, "/proc is not mounted, and mounting it failed: %m");
	if (access("/sys/kernel", F_OK) < 0)
		mount_on("/sys", "sysfs", mounted);
	WF_TRY(find_or_mount(mounted));

	const char *directory = tracefs_tracing_dir();
	WF_SCOPED(wf_drop_memory) char *instances = wf_format("%s/instances", directory);

	if (!instances)
		return wf_memory_check();
	if (faccessat(AT_FDCWD, instances, W_OK | X_OK, AT_EACCESS) == 0)
		return NULL;
	if (errno == ENOENT)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "%s has no instances; if the kernel is locked down, boot it without "
			       "lockdown=confidentiality",
			       directory);
	return wf_fail(WF_ERR_OS, "cannot use %s: %m; %s", directory,
		       errno == EROFS ? "remount it writable" : "run as root");
}
