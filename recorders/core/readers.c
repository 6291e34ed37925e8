/* Non-blocking access to each CPU's ring buffer. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "core.h"

void wf_raise_limit(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}

static int open_buffer(const struct wf_instance *instance, const char *path)
{
	/* tracefs_cpu_open() would leave the file open in the command, and so pin the instance. */
	const int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
	int fd = tracefs_instance_file_open(instance->handle, path, flags);

	if (fd >= 0 || errno != EMFILE)
		return fd;
	wf_raise_limit(RLIMIT_NOFILE);
	return tracefs_instance_file_open(instance->handle, path, flags);
}

/* There is a directory for every possible CPU, so one that comes online later is covered. */
struct wf_error *wf_readers_open(struct wf_capture *capture, const struct wf_instance *instance)
{
	for (int cpu = 0; cpu < WF_MAX_CPUS; cpu++) {
		struct reader reader = { .capture = capture,
					 .instance = instance,
					 .stream.cpu = cpu };
		char path[64];

		snprintf(path, sizeof(path), "per_cpu/cpu%d/trace_pipe_raw", cpu);
		if (!tracefs_file_exists(instance->handle, path)) {
			if (cpu >= sysconf(_SC_NPROCESSORS_CONF))
				break;
			continue;
		}
		reader.fd = open_buffer(instance, path);
		if (reader.fd < 0)
			return wf_fail(WF_ERR_OS, "cannot open tracefs's %s: %m", path);
		reader.cpu = tracefs_cpu_alloc_fd(reader.fd,
						  (int)wf_ftrace_page_size(capture->ftrace), true);
		if (!reader.cpu || !wf_vec_push(&capture->readers, reader)) {
			tracefs_cpu_free_fd(reader.cpu);
			close(reader.fd);
			return wf_out_of_memory();
		}
	}
	return NULL;
}

void wf_readers_close(struct wf_capture *capture)
{
	wf_vec_for_each(reader, &capture->readers) {
		tracefs_cpu_free_fd(reader->cpu);
		close(reader->fd);
		wf_ftrace_stream_free(&reader->stream);
	}
	wf_vec_free(&capture->readers);
}

void wf_reader_restart(struct reader *reader, struct wf_event_sink sink)
{
	wf_ftrace_stream_free(&reader->stream);
	reader->stream = (struct wf_ftrace_stream){ .ftrace = reader->capture->ftrace,
						    .cpu = reader->stream.cpu,
						    .pairing.sink = sink };
	reader->stream.pairing.no_stacks =
		reader->instance != &reader->capture->instances[INSTANCE_MAIN];
	reader->stream.gives_process = reader->capture->ftrace_takes_user_stacks;
	reader->stream.pairing.user_stacks = reader->stream.gives_process &&
					     reader->capture->stacks_by_option &&
					     !reader->stream.pairing.no_stacks;
}

struct wf_error *wf_reader_next_page(struct reader *reader, bool *got_page)
{
	struct wf_capture *capture = reader->capture;
	/* Decoding one instance's page can lead to reading the other's. */
	uint8_t *page = capture->page + (reader->instance - capture->instances) *
						wf_ftrace_page_size(capture->ftrace);
	int size = (int)TEMP_FAILURE_RETRY(tracefs_cpu_read(reader->cpu, page, true));

	*got_page = size > 0;
	/* A CPU that has never been online has no buffer yet. */
	if (size < 0 && errno != EAGAIN && errno != ENODEV)
		return wf_fail(WF_ERR_OS, "cannot read the ring buffer of CPU %d: %m",
			       reader->stream.cpu);

	/* Times on another clock would put the whole trace out of order. */
	bool is_usable = size > 0 && !(capture->interference.changed &&
				       capture->interference.changed->kind == WF_SETTING_CLOCK);
	struct wf_error *error = is_usable ? wf_ftrace_decode(&reader->stream, page, size) : NULL;

	if (!error || error->code != WF_ERR_DAMAGED)
		return error;
	wf_notes_add(&capture->trace.warnings, "a page of CPU %d counts as lost: %s",
		     reader->stream.cpu, error->message);
	wf_error_free(error);
	return NULL;
}
