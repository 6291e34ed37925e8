/* One of perf's ring buffers, for one CPU. Any number of events write into it. */
#ifndef WF_PERF_RING_H
#define WF_PERF_RING_H

#include <linux/perf_event.h>

#include <wakeflame/bytes.h>

/* All zeros is none. */
struct ring {
	int fd;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	uint64_t size, head, tail;
	struct wf_buffer unwrapped;
};

/* An event that is off, on the monotonic clock. */
struct perf_event_attr wf_perf_attributes(uint32_t type, uint64_t config);
/* A file descriptor, or -1. */
int wf_perf_open(struct perf_event_attr *attributes, int32_t tid, int cpu);
/* Explains the errno of that. */
WF_MUST_CHECK struct wf_error *wf_perf_refusal(void);

enum ring_trait {
	/* Its file is readable at each record, instead of once it is a quarter full. */
	RING_IS_URGENT = 1,
	/* Every page will be read. Mapping them all at once is cheaper than a fault for each. */
	RING_IS_READ_WHOLE = 2,
};

/* As large as `size` allows. */
WF_MUST_CHECK struct wf_error *wf_ring_open(struct ring *ring, int cpu, uint64_t size,
					    unsigned int traits);
/* The same for an event's own ring. Takes over `fd`, which is -1 if the event was refused. */
WF_MUST_CHECK struct wf_error *wf_ring_map(struct ring *ring, int fd, uint64_t size,
					   unsigned int traits);
void wf_ring_close(struct ring *ring);
const struct perf_event_header *wf_ring_unwrap(struct ring *ring, uint64_t position);

static inline void wf_ring_learn_head(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* Gives what was consumed back to the kernel, and learns what is new. */
static inline void wf_ring_sync(struct ring *ring)
{
	if (!ring->control)
		return;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	wf_ring_learn_head(ring);
}

/* The record at a position from `tail` on, or NULL. It holds until the next call. */
static inline const struct perf_event_header *wf_ring_at(struct ring *ring, uint64_t position)
{
	if (position == ring->head)
		return NULL;

	uint64_t offset = position & (ring->size - 1);
	const struct perf_event_header *header = (const void *)(ring->data + offset);

	return offset + header->size <= ring->size ? header : wf_ring_unwrap(ring, position);
}

#endif
