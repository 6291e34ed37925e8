/* Gives each CPU the rings that the recording needs. */
#include <errno.h>
#include <poll.h>
#include <sys/resource.h>

#include "perf.h"

#define SMALLEST_RING (128 << 10)

static const unsigned int size_divisors[RINGS] = {
	[RING_STACKS] = 1,
	[RING_CHANGES] = 16,
	[RING_SAMPLES] = 4,
	[RING_SWITCHES] = 2,
};

static bool needs_ring(const struct perf *perf, int cpu, enum ring_use use)
{
	if (use == RING_SAMPLES)
		return perf->setup.options->frequency ||
		       (perf->sample_period && wf_machine_cpu_is_tickless(cpu));
	return use != RING_SWITCHES || perf->switches_since;
}

struct wf_error *wf_perf_add_rings_of(struct perf *perf, int cpu)
{
	for (enum ring_use use = 0; use < RINGS; use++) {
		struct ring *ring = &perf->cpus.items[cpu].rings[use];

		if (ring->control || !needs_ring(perf, cpu, use))
			continue;
		WF_TRY(wf_ring_open(ring, cpu,
				    WF_MAX(perf->ring_size / size_divisors[use], SMALLEST_RING),
				    use == RING_CHANGES));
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

static struct wf_error *add_all_rings(struct perf *perf)
{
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
