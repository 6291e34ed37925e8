#include "looks.h"
#include "recorders/proc/chore.h"

#define PATIENCE (100 * WF_MS)

struct batch {
	struct wf_chore chore;
	struct wf_clock clock;
	size_t count;
	struct wf_look looks[WF_LOOKS_AT_ONCE];
};

static void run(struct wf_chore *chore)
{
	struct batch *batch = (struct batch *)chore;

	for (struct wf_look *look = batch->looks; look < batch->looks + batch->count; look++) {
		__atomic_store_n(&chore->subject, (uint64_t)look->pid, __ATOMIC_RELAXED);
		look->began = wf_clock_now(&batch->clock);
		look->object = wf_proc_call_object(look->pid, look->tid, look->hint);
		look->ended = wf_clock_now(&batch->clock);
	}
}

static void discard(struct wf_chore *chore)
{
	struct batch *batch = (struct batch *)chore;

	for (size_t i = 0; i < batch->count; i++) {
		free(batch->looks[i].object.name);
		wf_buffer_free(&batch->looks[i].object.mappings);
	}
	free(batch);
}

bool wf_take_looks(struct wf_look *looks, size_t count, const struct wf_clock *clock)
{
	struct batch *batch = wf_alloc(1, sizeof(*batch));

	if (!batch)
		return false;
	*batch = (struct batch){ { run, discard, (uint64_t)looks->pid, PATIENCE },
				 *clock,
				 .count = count };
	memcpy(batch->looks, looks, count * sizeof(*looks));
	if (!wf_chore_run(&batch->chore))
		return false;
	memcpy(looks, batch->looks, count * sizeof(*looks));
	free(batch);
	return true;
}
