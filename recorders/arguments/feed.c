#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "feed.h"

#if defined(__x86_64__) || defined(__i386__)
#include <asm/perf_regs.h>
#define STACK_POINTER (1ULL << PERF_REG_X86_SP)
#elif defined(__aarch64__)
#include <asm/perf_regs.h>
#define STACK_POINTER (1ULL << PERF_REG_ARM64_SP)
#else
#define STACK_POINTER 0
#endif

/* The gap before the strings takes up to half of it. */
#define STACK_COPY 16384
#define LARGEST_RECORD (STACK_COPY + PATH_MAX + 256)
#define RING_SIZE (16 * STACK_COPY)
#define SMALLEST_RING (4 * STACK_COPY)
#define ANY_FATE (WF_FATE_EXEC | WF_FATE_EXIT | WF_FATE_REUSE)
#define ALL_THREADS (-1)

static struct perf_event_attr exec_attributes(bool is_inherited)
{
	WF_SCOPED(wf_drop_memory)
	char *id = tracefs_event_file_read(NULL, "sched", "sched_process_exec", "id", NULL);
	struct perf_event_attr attributes =
		wf_perf_attributes(PERF_TYPE_TRACEPOINT, id ? strtoull(id, NULL, 10) : 0);

	attributes.sample_period = attributes.wakeup_events = 1;
	attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW |
				 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attributes.sample_regs_user = STACK_POINTER;
	attributes.sample_stack_user = STACK_COPY;
	attributes.sample_id_all = attributes.comm = attributes.comm_exec = attributes.task = 1;
	attributes.inherit = is_inherited;
	return attributes;
}

static struct wf_error *open_event(struct wf_exec_feed *feed, struct perf_event_attr *attributes,
				   int32_t tid, int cpu)
{
	int fd = wf_perf_open(attributes, tid, cpu);

	/* The CPU is offline, or the thread has ended. */
	if (fd < 0)
		return errno == ENODEV || errno == ESRCH ? NULL : wf_perf_refusal();
	if (!wf_vec_push(&feed->events, fd)) {
		close(fd);
		return wf_memory_check();
	}
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, feed->rings.items[cpu].fd) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return wf_perf_refusal();
	return NULL;
}

static void close_rings(struct wf_exec_feed *feed)
{
	wf_vec_for_each(ring, &feed->rings)
		wf_ring_close(ring);
	wf_vec_free(&feed->rings);
}

static struct wf_error *open_rings(struct wf_exec_feed *feed, const struct wf_tracer *tracer,
				   uint64_t size)
{
	wf_vec_for_each(buffer, &tracer->buffers) {
		struct ring *ring = wf_vec_slot(&feed->rings, (size_t)buffer->cpu);

		if (!ring)
			return wf_memory_check();
		if (!ring->control && wf_machine_cpu_is_online(buffer->cpu))
			WF_TRY(wf_ring_open(ring, buffer->cpu, size, 0));
	}
	return NULL;
}

/* Without CAP_IPC_LOCK, the rings count against the limit on locked memory. */
static struct wf_error *open_largest_rings(struct wf_exec_feed *feed,
					   const struct wf_tracer *tracer)
{
	wf_raise_limit(RLIMIT_MEMLOCK);
	for (uint64_t size = RING_SIZE;; size /= 2) {
		struct wf_error *error = open_rings(feed, tracer, size);

		if (!error || size == SMALLEST_RING)
			return error;
		wf_error_free(error);
		close_rings(feed);
	}
}

struct wf_error *wf_exec_feed_open(struct wf_exec_feed *feed, const struct wf_tracer *tracer,
				   const struct wf_target *followed)
{
	WF_SCOPED(wf_pids_free) struct wf_pids tids = { 0 };
	struct perf_event_attr attributes = exec_attributes(followed);

	if (STACK_POINTER == 0)
		return wf_fail(WF_ERR_UNSUPPORTED, "they are recorded only on x86 and arm64");

	/* This tells a refusal of perf from a lack of memory for its rings. */
	WF_SCOPED(wf_drop_fd) int trial = wf_perf_open(&attributes, 0, -1);

	if (trial < 0)
		return wf_perf_refusal();
	WF_TRY(open_largest_rings(feed, tracer));
	if (followed)
		wf_target_threads(followed, &tids);
	else
		wf_vec_push(&tids, ALL_THREADS);
	wf_vec_for_each(tid, &tids)
		for (int cpu = 0; cpu < (int)feed->rings.count; cpu++)
			if (feed->rings.items[cpu].control)
				WF_TRY(open_event(feed, &attributes, *tid, cpu));
	return wf_memory_check();
}

void wf_exec_feed_stop(struct wf_exec_feed *feed)
{
	__atomic_store_n(&feed->is_stopped, true, __ATOMIC_SEQ_CST);
	wf_vec_for_each(fd, &feed->events)
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

void wf_exec_feed_close(struct wf_exec_feed *feed)
{
	wf_vec_for_each(fd, &feed->events)
		close(*fd);
	wf_vec_free(&feed->events);
	close_rings(feed);
}

static void sync_all(struct wf_exec_feed *feed)
{
	wf_vec_for_each(ring, &feed->rings)
		wf_ring_sync(ring);
}

#define for_each_record(record, ring) \
	for (uint64_t at = (ring)->tail; ((record) = wf_ring_at(ring, at)); at += (record)->size)

/*
 * The rings are looked at one after another, so one may show a record whose cause another did not
 * show yet. A second look finds all that led to the records of the first.
 */
static void look_for_more(struct wf_exec_feed *feed)
{
	const struct perf_event_header *record;

	sync_all(feed);
	wf_vec_for_each(ring, &feed->rings)
		for_each_record(record, ring) feed->known_until =
			WF_MAX(feed->known_until, wf_perf_time(record));
	sync_all(feed);
}

static const struct perf_event_header *earliest_known(struct wf_exec_feed *feed, int32_t *cpu)
{
	const struct perf_event_header *earliest = NULL;

	wf_vec_for_each(ring, &feed->rings) {
		const struct perf_event_header *record = wf_ring_at(ring, ring->tail);

		if (record && (!earliest || wf_perf_time(record) < wf_perf_time(earliest))) {
			earliest = record;
			*cpu = (int32_t)(ring - feed->rings.items);
		}
	}
	return earliest && wf_perf_time(earliest) <= feed->known_until ? earliest : NULL;
}

const struct perf_event_header *wf_exec_feed_peek(struct wf_exec_feed *feed, int32_t *cpu)
{
	if (!earliest_known(feed, cpu))
		look_for_more(feed);
	return earliest_known(feed, cpu);
}

void wf_exec_feed_consume(struct wf_exec_feed *feed, int32_t cpu,
			  const struct perf_event_header *record)
{
	feed->rings.items[cpu].tail += record->size;
	wf_ring_sync(&feed->rings.items[cpu]);
}

static unsigned int fate_in(const struct perf_event_header *record, int32_t pid, uint64_t until)
{
	struct wf_perf_change change;

	/* It has the time at which the ring had room again, not that of what was lost. */
	if (wf_perf_lost(record))
		return ANY_FATE;
	if (wf_perf_time(record) > until)
		return 0;
	if (wf_perf_exited_thread(record) == pid)
		return WF_FATE_EXIT;
	if (!wf_perf_parse_change(record, &change) || change.pid != pid)
		return 0;
	return change.kind == WF_CHANGE_FORK ? WF_FATE_EXIT | WF_FATE_REUSE : WF_FATE_EXEC;
}

unsigned int wf_exec_feed_fate(struct wf_exec_feed *feed, const struct wf_perf_exec *exec,
			       uint64_t until)
{
	const struct perf_event_header *record;
	unsigned int fate = 0;

	if (__atomic_load_n(&feed->is_stopped, __ATOMIC_SEQ_CST))
		return ANY_FATE;
	sync_all(feed);
	wf_vec_for_each(ring, &feed->rings) {
		/* A full ring cannot say what it has lost. */
		if (ring->control && ring->size - (ring->head - ring->tail) < LARGEST_RECORD)
			feed->full_until = until;
		for_each_record(record, ring) fate |= fate_in(record, exec->pid, until);
	}
	return exec->time <= feed->full_until ? ANY_FATE : fate;
}
