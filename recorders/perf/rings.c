/* Gives each CPU the rings that the recording needs. */
#include <errno.h>
#include <poll.h>
#include <sys/resource.h>

#include "perf.h"

#define SMALLEST_RING (128 << 10)
/* A record, with its chain, must stay under 64 KiB. */
#define LARGEST_COPY (60 << 10)
#define COPIES_IN_A_RING 32
#define LARGEST_DEEP_RING (8 << 20)

static const unsigned int size_divisors[RINGS] = {
	[RING_STACKS] = 1,   [RING_CHANGES] = 16, [RING_SAMPLES] = 1,
	[RING_SWITCHES] = 2, [RING_DEEP] = 2,	  [RING_DEEP_TICKS] = 2,
};

static const unsigned int traits[RINGS] = {
	[RING_STACKS] = RING_IS_READ_WHOLE,
	[RING_CHANGES] = RING_IS_URGENT,
};

static uint64_t size_of(const struct perf *perf, enum ring_use use)
{
	uint64_t size = WF_MAX(perf->ring_size / size_divisors[use], SMALLEST_RING);
	bool is_deep = use == RING_DEEP || use == RING_DEEP_TICKS;

	return is_deep && perf->ring_size >= LARGEST_DEEP_RING ? LARGEST_DEEP_RING : size;
}

static bool needs_ring(const struct perf *perf, int cpu, enum ring_use use)
{
	if (use == RING_SAMPLES)
		return perf->setup.options->frequency ||
		       (perf->sample_period && wf_machine_cpu_is_tickless(cpu));
	if (use == RING_DEEP || use == RING_DEEP_TICKS)
		return use == RING_DEEP ? perf->deep.copy_size : perf->tick_copy;
	return use != RING_SWITCHES || perf->switches_since;
}

struct wf_error *wf_perf_add_rings_of(struct perf *perf, int cpu)
{
	for (enum ring_use use = 0; use < RINGS; use++) {
		struct ring *ring = &perf->cpus.items[cpu].rings[use];

		if (ring->control || !needs_ring(perf, cpu, use))
			continue;
		WF_TRY(wf_ring_open(ring, cpu, size_of(perf, use), traits[use]));
	}
	return NULL;
}

void wf_perf_close_rings(struct perf *perf)
{
	wf_vec_for_each(cpu, &perf->cpus)
		for (int use = 0; use < RINGS; use++)
			wf_ring_close(&cpu->rings[use]);
	wf_vec_free(&perf->polled);
}

static uint32_t copy_size(uint64_t room)
{
	return (uint32_t)WF_MIN(room, LARGEST_COPY) & ~7U;
}

/* The kernel copies only as much as the stack has, but takes all the room that is asked for. */
static void size_copies(struct perf *perf)
{
	const struct wf_capture_options *options = perf->setup.options;
	uint32_t large = copy_size(size_of(perf, RING_DEEP) / COPIES_IN_A_RING);

	if (!WF_CAN_UNWIND || options->user_stacks == WF_USER_STACKS_NONE || !options->stack_copy)
		return;
	perf->small_copy = (uint32_t)options->stack_copy & ~7U;
	/* Where locked memory is that scarce, two more rings could cost perf altogether. */
	large = large > perf->small_copy && perf->ring_size > SMALLEST_RING ? large : 0;
	perf->deep.copy_size = perf->setup.has_sched ? large : 0;
	perf->tick_copy = perf->setup.has_tick && !options->frequency ? large : 0;
	/*
	 * perf's own samples have no small copy to fall back on, so their ring must last a second.
	 */
	perf->sample_copy = WF_MAX(
		perf->small_copy,
		copy_size(wf_scale(size_of(perf, RING_SAMPLES), perf->sample_period, WF_SECOND)));
}

static struct wf_error *add_all_rings(struct perf *perf)
{
	size_copies(perf);
	wf_vec_for_each(buffer, &perf->setup.tracer->buffers) {
		if (!wf_vec_slot(&perf->cpus, (size_t)buffer->cpu))
			return wf_memory_check();
		if (wf_machine_cpu_is_online(buffer->cpu))
			WF_TRY(wf_perf_add_rings_of(perf, buffer->cpu));
	}
	return NULL;
}

/* Without CAP_IPC_LOCK, the rings count against the limit on locked memory. */
struct wf_error *wf_perf_open_rings(struct perf *perf)
{
	wf_raise_limit(RLIMIT_MEMLOCK);
	for (perf->ring_size = perf->setup.tracer->buffer_size;; perf->ring_size /= 2) {
		struct wf_error *error = add_all_rings(perf);

		if (!error || perf->ring_size <= SMALLEST_RING ||
		    (error->os_errno != EPERM && error->os_errno != ENOMEM))
			return error;
		wf_error_free(error);
		wf_perf_close_rings(perf);
	}
}
