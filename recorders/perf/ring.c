#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <wakeflame/text.h>

#include "ring.h"

struct perf_event_attr wf_perf_attributes(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .type = type,
					 .config = config,
					 .disabled = 1,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC };
}

int wf_perf_open(struct perf_event_attr *attributes, int32_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

struct wf_error *wf_perf_refusal(void)
{
	const char *remedy = "";

	if (errno == ENOSYS)
		remedy = "; it needs CONFIG_PERF_EVENTS, and no seccomp rule against it";
	else if (errno == EACCES || errno == EPERM)
		remedy = "; it needs CAP_PERFMON or CAP_SYS_ADMIN, and no seccomp rule against it";
	else if (errno == EMFILE)
		remedy = "; raise 'ulimit -n', or record without --only";
	return wf_fail(WF_ERR_OS, "perf_event_open fails: %m%s", remedy);
}

static uint64_t ring_size(uint64_t room)
{
	uint64_t size = sysconf(_SC_PAGESIZE);

	while (2 * size <= room)
		size *= 2;
	return size;
}

struct wf_error *wf_ring_open(struct ring *ring, int cpu, uint64_t size, unsigned int traits)
{
	/* An event of our own that never fires holds the ring, so that it outlasts all others. */
	struct perf_event_attr holder = wf_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	holder.watermark = 1;
	holder.wakeup_watermark = traits & RING_IS_URGENT ? 1 : (uint32_t)(ring_size(size) / 4);
	return wf_ring_map(ring, wf_perf_open(&holder, 0, cpu), size, traits);
}

struct wf_error *wf_ring_map(struct ring *ring, int fd, uint64_t size, unsigned int traits)
{
	size_t page = sysconf(_SC_PAGESIZE);

	*ring = (struct ring){ fd, .size = ring_size(size) };

	int flags = MAP_SHARED | (traits & RING_IS_READ_WHOLE ? MAP_POPULATE : 0);
	void *area = ring->fd < 0 ? MAP_FAILED
				  : mmap(NULL, page + ring->size, PROT_READ | PROT_WRITE, flags,
					 ring->fd, 0);

	if (area == MAP_FAILED) {
		struct wf_error *error = wf_fail(
			WF_ERR_OS, "perf gives no buffer of %s: %m%s",
			wf_size_text(ring->size).text,
			errno == EPERM ? "; it needs CAP_IPC_LOCK, or a higher 'ulimit -l'" : "");

		wf_drop_fd(&ring->fd);
		return error;
	}
	ring->control = area;
	ring->data = (const uint8_t *)area + page;
	return NULL;
}

void wf_ring_close(struct ring *ring)
{
	if (ring->control) {
		munmap(ring->control, sysconf(_SC_PAGESIZE) + ring->size);
		close(ring->fd);
	}
	wf_vec_free(&ring->unwrapped);
	*ring = (struct ring){ 0 };
}

const struct perf_event_header *wf_ring_unwrap(struct ring *ring, uint64_t position)
{
	uint64_t offset = position & (ring->size - 1), first = ring->size - offset;
	size_t size = ((const struct perf_event_header *)(ring->data + offset))->size;

	ring->unwrapped.count = 0;
	wf_buffer_add(&ring->unwrapped, ring->data + offset, first);
	wf_buffer_add(&ring->unwrapped, ring->data, size - first);
	return ring->unwrapped.count == size ? (const void *)ring->unwrapped.items : NULL;
}
