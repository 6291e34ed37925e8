/* Non-blocking access to each CPU's ring buffer. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "recorders/proc/procfs.h"
#include "tracer.h"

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
struct wf_error *wf_tracer_open_buffers(struct wf_tracer *tracer, enum wf_instance_use use)
{
	const struct wf_instance *instance = &tracer->instances[use];

	for (int cpu = 0; cpu < WF_MAX_CPUS; cpu++) {
		struct wf_cpu_buffer buffer = { .use = use, .cpu = cpu };
		char path[64];

		snprintf(path, sizeof(path), "per_cpu/cpu%d/trace_pipe_raw", cpu);
		if (!tracefs_file_exists(instance->handle, path)) {
			if (cpu >= sysconf(_SC_NPROCESSORS_CONF))
				break;
			continue;
		}
		buffer.fd = open_buffer(instance, path);
		if (buffer.fd < 0)
			return wf_fail(WF_ERR_OS, "cannot open tracefs's %s: %m", path);
		buffer.reader = tracefs_cpu_alloc_fd(
			buffer.fd, (int)wf_ftrace_page_size(tracer->decoder), true);
		if (!buffer.reader || !wf_vec_push(&tracer->buffers, buffer)) {
			tracefs_cpu_free_fd(buffer.reader);
			close(buffer.fd);
			return wf_out_of_memory();
		}
	}
	return NULL;
}

void wf_tracer_close_buffers(struct wf_tracer *tracer)
{
	wf_vec_for_each(buffer, &tracer->buffers) {
		tracefs_cpu_free_fd(buffer->reader);
		close(buffer->fd);
	}
	wf_vec_free(&tracer->buffers);
}

struct wf_error *wf_cpu_buffer_read(const struct wf_cpu_buffer *buffer, void *page, size_t *size)
{
	int got = (int)TEMP_FAILURE_RETRY(tracefs_cpu_read(buffer->reader, page, true));

	*size = WF_MAX(got, 0);
	/* A CPU that has never been online has no buffer yet. */
	if (got < 0 && errno != EAGAIN && errno != ENODEV)
		return wf_fail(WF_ERR_OS, "cannot read the ring buffer of CPU %d: %m", buffer->cpu);
	return NULL;
}

char *wf_tracer_buffer_stats(const struct wf_tracer *tracer, size_t number)
{
	const struct wf_cpu_buffer *buffer = &tracer->buffers.items[number];
	char path[64];

	snprintf(path, sizeof(path), "per_cpu/cpu%d/stats", buffer->cpu);
	return tracefs_instance_file_read(tracer->instances[buffer->use].handle, path, NULL);
}

struct wf_ftrace_stream wf_tracer_stream(const struct wf_tracer *tracer,
					 const struct wf_cpu_buffer *buffer,
					 struct wf_event_sink sink)
{
	bool has_stacks = buffer->use == WF_INSTANCE_MAIN;

	return (struct wf_ftrace_stream){
		.ftrace = tracer->decoder,
		.cpu = buffer->cpu,
		.gives_process = tracer->takes_user_stacks,
		.pairing = { .sink = sink,
			     .no_stacks = !has_stacks,
			     .user_stacks = has_stacks && tracer->takes_user_stacks &&
					    tracer->stacks_by_option },
	};
}

struct wf_error *wf_tracer_decode(struct wf_ftrace_stream *stream, const void *page, size_t size,
				  struct wf_notes *warnings)
{
	struct wf_error *error = wf_ftrace_decode(stream, page, size);

	if (!error || error->code != WF_ERR_DAMAGED)
		return error;
	wf_notes_add(warnings, "a page of CPU %d counts as lost: %s", stream->cpu, error->message);
	wf_error_free(error);
	return NULL;
}
