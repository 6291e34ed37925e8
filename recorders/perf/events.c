/* Opens perf's events. */
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#if defined(__x86_64__) || defined(__aarch64__)
#include <asm/perf_regs.h>
#endif

#include <wakeflame/text.h>

#include "perf.h"

/* libtrace/perf reads them in this order, which is that of their numbers. */
#if defined(__x86_64__)
#define USUAL_REGISTERS (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP)
#define RARE_REGISTERS (1ULL << PERF_REG_X86_BX | 1ULL << PERF_REG_X86_DI)
#define FIRST_ARGUMENT (1ULL << PERF_REG_X86_DI)
#elif defined(__aarch64__)
#define USUAL_REGISTERS \
	(1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP)
#define RARE_REGISTERS 0ULL
#define FIRST_ARGUMENT (1ULL << PERF_REG_ARM64_X0)
#else
#define USUAL_REGISTERS 0ULL
#define RARE_REGISTERS 0ULL
#define FIRST_ARGUMENT 0ULL
#endif

/* An interrupt's waking has no use for the stack of the thread that it landed on. */
#define NOT_IN_HARDIRQ "!(common_flags & 8)"

#define ALL_CPUS (-1)
/* Changes, the execs that give arguments, and two each for switches, wakings and ticks. */
#define USUAL_STREAMS 8
/* For the mapped files, and for threads that are started meanwhile. */
#define SPARE_DESCRIPTORS 256
/* The scheduler's clock may move only once in a jiffy. */
#define LONGEST_JIFFY_US 11000

static struct perf_event_attr with_stacks(uint32_t type, uint64_t config, uint32_t copy_size)
{
	struct perf_event_attr attributes = wf_perf_attributes(type, config);

	attributes.sample_period = 1;
	attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
	attributes.sample_id_all = 1;
	if (copy_size) {
		attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attributes.sample_regs_user = USUAL_REGISTERS | RARE_REGISTERS;
		attributes.sample_stack_user = copy_size;
	}
	return attributes;
}

static struct perf_event_attr tracepoint_attributes(const char *system, const char *event,
						    uint32_t copy_size)
{
	WF_SCOPED(wf_drop_memory)
	char *id = tracefs_event_file_read(NULL, system, event, "id", NULL);
	struct perf_event_attr attributes =
		with_stacks(PERF_TYPE_TRACEPOINT, id ? strtoull(id, NULL, 10) : 0, copy_size);

	attributes.sample_type |= PERF_SAMPLE_RAW;
	attributes.sample_regs_user = copy_size ? USUAL_REGISTERS | FIRST_ARGUMENT : 0;
	attributes.exclude_callchain_kernel = 1;
	return attributes;
}

/* This stays open, so that perf is hooked into sched_switch before ftrace is; join.c needs that. */
struct wf_error *wf_perf_try(struct perf *perf)
{
	const struct wf_capture_options *options = perf->setup.options;
	bool copies =
		WF_CAN_UNWIND && options->stack_copy && options->user_stacks != WF_USER_STACKS_NONE;
	struct perf_event_attr attributes =
		tracepoint_attributes("sched", "sched_switch", copies ? sizeof(uint64_t) : 0);

	perf->anchor = wf_perf_open(&attributes, 0, -1);
	return perf->anchor < 0 ? wf_perf_refusal() : NULL;
}

static struct wf_error *open_one(struct perf *perf, struct perf_stream *stream, int32_t tid,
				 int cpu)
{
	const struct ring *ring = &perf->cpus.items[cpu].rings[stream->ring];

	if (!ring->control)
		return NULL;

	int fd = wf_perf_open(&stream->attributes, tid, cpu);

	/* The CPU is offline, or the thread has ended. */
	if (fd < 0)
		return errno == ENODEV || errno == ESRCH ? NULL : wf_perf_refusal();
	if (!wf_vec_push(&stream->fds, (struct perf_fd){ fd, cpu })) {
		close(fd);
		return wf_memory_check();
	}
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0 ||
	    (stream->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, stream->filter) < 0))
		return wf_perf_refusal();
	return NULL;
}

/* Each thread needs events of its own; -1 stands for all threads. */
static void list_threads(const struct perf *perf, struct wf_pids *tids)
{
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };

	if (perf->setup.options->only)
		wf_target_traced_processes(perf->setup.target, &pids);
	else
		wf_vec_push(tids, -1);
	wf_vec_for_each(pid, &pids)
		wf_proc_threads(*pid, tids);
}

struct wf_error *wf_perf_check_descriptors(const struct perf *perf)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };
	/* A budget adds two streams for its windows, and one more while it replaces one. */
	uint64_t streams = USUAL_STREAMS + (perf->setup.options->budget.all ? 3 : 0);
	struct rlimit limit;

	list_threads(perf, &tids);

	uint64_t needed = (tids.count * streams + RINGS) * sysconf(_SC_NPROCESSORS_ONLN) +
			  perf->setup.tracer->buffers.count;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
	    needed + WF_MIN(limit.rlim_cur / 2, SPARE_DESCRIPTORS) <= limit.rlim_cur)
		return NULL;
	return wf_fail(WF_ERR_LIMIT, "perf would need %s descriptors; raise 'ulimit -n'%s",
		       wf_count_text(needed + SPARE_DESCRIPTORS).text,
		       perf->setup.options->only ? ", or record without --only" : "");
}

static struct wf_error *open_stream(struct perf *perf, struct perf_stream *stream, int only_cpu)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };

	if (stream->is_unused || stream->is_replaced)
		return NULL;
	stream->attributes.inherit = perf->setup.options->only;
	list_threads(perf, &tids);
	wf_vec_for_each(tid, &tids)
		for (int cpu = 0; cpu < (int)perf->cpus.count; cpu++)
			if ((only_cpu == ALL_CPUS || cpu == only_cpu) &&
			    !(stream->is_spare && wf_is_spared(&perf->spared, *tid)))
				WF_TRY(open_one(perf, stream, *tid, cpu));
	return wf_memory_check();
}

static struct wf_error *add_stream(struct perf *perf, struct perf_stream stream)
{
	if (wf_vec_push(&perf->streams, stream))
		return open_stream(perf, &perf->streams.items[perf->streams.count - 1], ALL_CPUS);
	free(stream.filter);
	return wf_memory_check();
}

struct wf_error *wf_perf_add_changes(struct perf *perf)
{
	struct perf_event_attr attributes =
		wf_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attributes.sample_id_all = 1;
	attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	/* No build ids: asking for them makes Linux 5.12 and on mislabel other tracers' records. */
	attributes.mmap = attributes.mmap2 = 1;
	attributes.comm = attributes.comm_exec = attributes.task = 1;
	return add_stream(perf, (struct perf_stream){ attributes, .ring = RING_CHANGES });
}

struct wf_error *wf_perf_add_samples(struct perf *perf)
{
	struct perf_event_attr attributes =
		with_stacks(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, perf->sample_copy);

	attributes.sample_period = perf->sample_period;
	return add_stream(perf, (struct perf_stream){ attributes, .ring = RING_SAMPLES });
}

/* The same event again, with a large copy. */
static struct wf_error *add_deep_stream(struct perf *perf, struct perf_event_attr attributes,
					enum ring_use ring, const char *filter)
{
	attributes.sample_type &= ~PERF_SAMPLE_RAW;
	attributes.sample_regs_user = USUAL_REGISTERS | RARE_REGISTERS;
	attributes.sample_stack_user = ring == RING_DEEP ? perf->deep.copy_size : perf->tick_copy;
	if (!attributes.sample_stack_user)
		return NULL;

	struct perf_stream stream = { attributes, .ring = ring };

	/* The recorder's own stacks are not unwound, so copying them would only fill the ring. */
	if (attributes.type == PERF_TYPE_TRACEPOINT && perf->setup.target->kernel_ids &&
	    !perf->setup.options->only)
		stream.filter =
			wf_format("common_pid != %d%s%s", getpid(), *filter ? " && " : "", filter);
	else if (*filter)
		stream.filter = wf_strdup(filter);
	return add_stream(perf, stream);
}

struct wf_error *wf_perf_add_tracepoint(struct perf *perf, const struct wf_tracepoint *tracepoint)
{
	bool is_scheduling = strcmp(tracepoint->system, "sched") == 0;
	struct perf_stream stream = {
		tracepoint_attributes(tracepoint->system, tracepoint->event, perf->small_copy),
		.ring = RING_STACKS, .sparing = tracepoint->sparing,
		.filter = *tracepoint->filter ? wf_strdup(tracepoint->filter) : NULL
	};

	snprintf(stream.tracepoint, sizeof(stream.tracepoint), "%s", tracepoint->event);
	WF_TRY(add_stream(perf, stream));
	/*
	 * Where the tick is one interrupt line among all, a device could cause a storm of copies.
	 */
	if (strcmp(tracepoint->system, "irq") != 0)
		WF_TRY(add_deep_stream(
			perf, stream.attributes, is_scheduling ? RING_DEEP : RING_DEEP_TICKS,
			tracepoint->sparing == WF_SPARE_WAKING ? NOT_IN_HARDIRQ
							       : tracepoint->filter));
	stream.is_spare = stream.is_unused = true;
	stream.filter = NULL;
	return stream.sparing ? add_stream(perf, stream) : NULL;
}

void wf_perf_turn(const struct perf_stream *stream, bool on)
{
	wf_vec_for_each(event, &stream->fds)
		ioctl(event->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void close_stream(struct perf_stream *stream)
{
	wf_vec_for_each(event, &stream->fds)
		close(event->fd);
	wf_vec_free(&stream->fds);
}

static bool should_be_on(const struct perf *perf, const struct perf_stream *stream)
{
	return stream->ring == RING_DEEP ? perf->deep.is_on : !stream->in_windows;
}

void wf_perf_enable(struct perf *perf)
{
	wf_vec_for_each(stream, &perf->streams)
		wf_perf_turn(stream, should_be_on(perf, stream));
}

void wf_perf_turn_deep(struct perf *perf, bool on)
{
	perf->deep.is_on = on;
	wf_vec_for_each(stream, &perf->streams)
		if (stream->ring == RING_DEEP)
			wf_perf_turn(stream, on);
}

struct wf_error *wf_perf_add_switches(struct perf *perf)
{
	struct perf_event_attr attributes =
		with_stacks(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, perf->small_copy);

	attributes.exclude_callchain_kernel = attributes.exclude_idle = 1;
	WF_TRY(add_stream(perf, (struct perf_stream){ attributes, .ring = RING_SWITCHES }));
	wf_perf_turn(&perf->streams.items[perf->streams.count - 1], true);
	wf_vec_for_each(stream, &perf->streams) {
		stream->is_replaced = stream->sparing == WF_SPARE_SWITCH;
		if (stream->is_replaced)
			close_stream(stream);
	}
	WF_TRY(add_deep_stream(perf, attributes, RING_DEEP, ""));
	wf_perf_turn_deep(perf, perf->deep.is_on);
	return NULL;
}

/* The new events are turned on before the old ones are closed, so that no stack is missed. */
struct wf_error *wf_perf_reopen_stream(struct perf *perf, struct perf_stream *stream)
{
	struct perf_stream old = *stream;

	memset(&stream->fds, 0, sizeof(stream->fds));

	struct wf_error *error = open_stream(perf, stream, ALL_CPUS);

	if (!error)
		wf_perf_turn(stream, should_be_on(perf, stream));
	close_stream(&old);
	return error;
}

struct wf_error *wf_perf_reopen_cpu(struct perf *perf, int cpu)
{
	wf_vec_for_each(stream, &perf->streams) {
		size_t kept = 0;

		wf_vec_for_each(event, &stream->fds) {
			if (event->cpu == cpu)
				close(event->fd);
			else
				stream->fds.items[kept++] = *event;
		}
		stream->fds.count = kept;
		WF_TRY(open_stream(perf, stream, cpu));
		if (should_be_on(perf, stream))
			wf_perf_turn(stream, true);
	}
	return NULL;
}

/* An event hangs up once its thread and all that inherited it are gone. */
static void close_unused(struct perf_stream *stream)
{
	size_t kept = 0;

	wf_vec_for_each(event, &stream->fds) {
		struct pollfd request = { .fd = event->fd };

		if (poll(&request, 1, 0) > 0 && (request.revents & POLLHUP))
			close(event->fd);
		else
			stream->fds.items[kept++] = *event;
	}
	stream->fds.count = kept;
}

struct wf_error *wf_perf_add_threads(struct perf *perf, const struct wf_pids *tids)
{
	wf_vec_for_each(stream, &perf->streams) {
		if (stream->is_unused || stream->is_replaced)
			continue;
		wf_vec_for_each(tid, tids)
			for (int cpu = 0; cpu < (int)perf->cpus.count; cpu++)
				WF_TRY(open_one(perf, stream, *tid, cpu));
		if (should_be_on(perf, stream))
			wf_perf_turn(stream, true);
	}
	wf_vec_for_each(stream, &perf->streams)
		close_unused(stream);
	return NULL;
}

static uint64_t time_enabled(int fd)
{
	struct {
		uint64_t count, time_enabled;
	} values;

	return read(fd, &values, sizeof(values)) == sizeof(values) ? values.time_enabled : 0;
}

/* The first stream is that of the changes. Its enabled time stops when the kernel ends it. */
bool wf_perf_cpu_has_events(const struct perf *perf, int cpu)
{
	wf_vec_for_each(event, &perf->streams.items->fds) {
		if (event->cpu != cpu)
			continue;

		uint64_t before = time_enabled(event->fd);

		if (time_enabled(event->fd) == before)
			usleep(LONGEST_JIFFY_US);
		return time_enabled(event->fd) != before;
	}
	return false;
}

bool wf_perf_has_bpf_program(const struct perf_stream *stream)
{
	struct perf_event_query_bpf query = { 0 };

	if (stream->fds.count)
		ioctl(stream->fds.items->fd, PERF_EVENT_IOC_QUERY_BPF, &query);
	return query.prog_cnt;
}

void wf_perf_close_events(struct perf *perf)
{
	wf_vec_for_each(stream, &perf->streams) {
		close_stream(stream);
		free(stream->filter);
	}
	wf_vec_free(&perf->streams);
	wf_drop_fd(&perf->anchor);
}
