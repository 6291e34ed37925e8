#include <errno.h>
#include <fcntl.h>

#include "instance.h"
#include "kprobe.h"

#define NAME_PREFIX "wakeflame-"
#define COMPANION_SUFFIX "-plain"
#define CREATE_ATTEMPTS 10
#define REMOVE_ATTEMPTS 50
#define REMOVE_PAUSE_US 20000

struct wf_instance_name wf_instance_new_name(void)
{
	struct wf_instance_name name;

	snprintf(name.text, sizeof(name.text), NAME_PREFIX "%d-%08x", getpid(),
		 (unsigned int)wf_monotonic_time());
	return name;
}

struct wf_instance_name wf_instance_companion_name(struct wf_instance_name name)
{
	size_t length = strlen(name.text);

	snprintf(name.text + length, sizeof(name.text) - length, COMPANION_SUFFIX);
	return name;
}

static bool is_our_kind_of_name(const char *name)
{
	if (!wf_starts_with(name, NAME_PREFIX))
		return false;
	name += strlen(NAME_PREFIX);

	size_t digits = strspn(name, "0123456789");

	if (!digits || name[digits] != '-' || strspn(name + digits + 1, "0123456789abcdef") != 8)
		return false;
	name += digits + 1 + 8;
	return !*name || strcmp(name, COMPANION_SUFFIX) == 0;
}

uint32_t wf_instance_number(const char *name)
{
	return (uint32_t)strtoul(strchr(name + strlen(NAME_PREFIX), '-') + 1, NULL, 16);
}

/* A name's lock is on one byte of the folder of instances, chosen by the name's number. */
static int lock_byte(uint32_t number, int command, struct flock *lock)
{
	WF_SCOPED(wf_drop_memory) char *folder = wf_format("%s/instances", tracefs_tracing_dir());
	int fd = folder ? open(folder, O_RDONLY | O_CLOEXEC) : -1;

	lock->l_start = (off_t)number;
	lock->l_len = 1;
	if (fd >= 0 && fcntl(fd, command, lock) < 0)
		wf_drop_fd(&fd);
	return fd;
}

int wf_instance_lock_name(struct wf_instance_name name)
{
	return lock_byte(wf_instance_number(name.text), F_OFD_SETLK,
			 &(struct flock){ .l_type = F_RDLCK });
}

static bool is_locked(uint32_t number)
{
	struct flock lock = { .l_type = F_WRLCK };
	WF_SCOPED(wf_drop_fd) int fd = lock_byte(number, F_OFD_GETLK, &lock);

	return fd >= 0 && lock.l_type != F_UNLCK;
}

int wf_instance_remove(const char *name)
{
	if (!tracefs_instance_exists(name))
		return 0;

	struct tracefs_instance *handle = tracefs_instance_alloc(NULL, name);
	int result = handle ? tracefs_instance_destroy(handle) : -1, cause = errno;

	tracefs_instance_free(handle);
	if (result < 0 && !tracefs_instance_exists(name))
		return 0;
	errno = cause;
	return result < 0 ? -1 : 1;
}

static void remove_probe_if_stale(void *removed, uint32_t recorder)
{
	if (!is_locked(recorder) && wf_steal_probe_remove(recorder))
		wf_notes_add(removed, "removed a kprobe, which a killed recorder left");
}

/* The kernel refuses to remove an instance that has an open file, so live ones are safe. */
struct wf_error *wf_instances_remove_stale(struct wf_notes *removed)
{
	char **names = tracefs_instances(NULL);
	struct wf_error *error = NULL;

	for (char **name = names; name && *name; name++) {
		int result = is_our_kind_of_name(*name) && !is_locked(wf_instance_number(*name))
				     ? wf_instance_remove(*name)
				     : 0;

		if (result > 0)
			wf_notes_add(removed,
				     "removed the instance %s, which a killed recorder left",
				     *name);
		else if (result < 0 && errno != EBUSY && !error)
			error = wf_fail(WF_ERR_OS, "cannot remove the instance %s: %m", *name);
	}
	tracefs_list_free(names);
	wf_steal_probes_walk(remove_probe_if_stale, removed);
	return error;
}

struct wf_error *wf_instances_mark(const char *text)
{
	char **names = tracefs_instances(NULL);
	bool marked = false;

	for (char **name = names; name && *name; name++) {
		struct tracefs_instance *handle =
			is_our_kind_of_name(*name) && !wf_ends_with(*name, COMPANION_SUFFIX)
				? tracefs_instance_alloc(NULL, *name)
				: NULL;

		/* One that has stopped refuses. */
		marked |= handle && tracefs_instance_file_append(handle, "trace_marker", text) > 0;
		tracefs_instance_free(handle);
	}
	tracefs_list_free(names);
	return marked ? NULL : wf_fail(WF_ERR_NO_DATA, "no recording is running");
}

struct wf_error *wf_instance_write(const struct wf_instance *instance, const char *file,
				   const char *text)
{
	errno = 0;
	if (tracefs_instance_file_append(instance->handle, file, text) >= 0)
		return NULL;

	int cause = errno;
	WF_SCOPED(wf_drop_memory)
	char *log = cause == EINVAL ? tracefs_error_last(instance->handle) : NULL;

	errno = cause;
	return wf_fail(WF_ERR_OS, "cannot write '%.80s' to tracefs's %s: %m%s%.*s", text, file,
		       log ? "; the kernel says " : "", log ? (int)strcspn(log, "\n") : 0,
		       log ? log : "");
}

struct wf_error *wf_instance_write_event(const struct wf_instance *instance, const char *system,
					 const char *event, const char *file, const char *text)
{
	WF_SCOPED(wf_drop_memory) char *path = wf_format("events/%s/%s/%s", system, event, file);

	return path ? wf_instance_write(instance, path, text) : wf_memory_check();
}

/* A new instance inherits the top level's options, which someone may have changed. */
static struct wf_error *set_options(const struct wf_instance *instance)
{
	static const struct {
		const char *file, *value;
	} settings[] = {
		{ "tracing_on", "0" },
		/* Only overwriting marks where events were lost. */
		{ "options/overwrite", "1" },
		{ "options/disable_on_free", "1" },
		{ "options/markers", "1" },
		{ "options/stacktrace", "0" },
		{ "options/userstacktrace", "0" },
		{ "options/event-fork", "0" },
	};

	for (size_t i = 0; i < WF_COUNT(settings); i++)
		if (tracefs_file_exists(instance->handle, settings[i].file))
			WF_TRY(wf_instance_write(instance, settings[i].file, settings[i].value));
	return wf_instance_write(instance, "trace_clock", "mono");
}

struct wf_error *wf_instance_create(struct wf_instance *instance, const char *name)
{
	/* On a kernel without file locks, another recorder may take it for stale until it is
	 * claimed. */
	for (int attempt = 1;; attempt++) {
		instance->handle = tracefs_instance_create(name);
		instance->claim =
			instance->handle
				? tracefs_instance_file_open(instance->handle, "free_buffer",
							     O_WRONLY | O_CLOEXEC)
				: -1;
		if (instance->claim >= 0)
			return set_options(instance);
		if (!instance->handle || attempt == CREATE_ATTEMPTS ||
		    (errno != ENOENT && errno != ENODEV))
			return wf_fail(WF_ERR_OS, "cannot create a tracefs instance: %m%s",
				       errno == EPERM ? "; the kernel may be locked down" : "");
		tracefs_instance_free(instance->handle);
	}
}

struct wf_error *wf_instance_destroy(struct wf_instance *instance)
{
	struct wf_error *error = NULL;

	if (!instance->handle)
		return NULL;
	wf_drop_fd(&instance->claim);

	const char *name = tracefs_instance_get_name(instance->handle);

	/* Someone may be reading one of its files just now. */
	for (int attempt = 1; !error && wf_instance_remove(name) < 0; attempt++) {
		if (errno != EBUSY || attempt == REMOVE_ATTEMPTS)
			error = wf_fail(WF_ERR_OS,
					"cannot remove the tracefs instance %s: %m; run "
					"'wakeflame reset' later",
					name);
		else
			usleep(REMOVE_PAUSE_US);
	}
	tracefs_instance_free(instance->handle);
	instance->handle = NULL;
	return error;
}
