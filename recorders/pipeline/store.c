#include "store.h"

struct store {
	struct wf_final_stage final;
	const struct wf_clock *clock;
};

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	wf_writer_add(((struct wf_final_stage *)stage)->writer, lane, event);
}

static void take_run(struct wf_stage *stage, uint32_t lane, struct wf_run *run)
{
	wf_writer_add_run(((struct wf_final_stage *)stage)->writer, lane, run);
}

static struct wf_error *finish(struct wf_final_stage *final)
{
	wf_stage_annotate(&final->stage, ((struct store *) final)->clock,
			  (struct wf_event){ .type = WF_EVENT_EDGE });
	return wf_writer_finish(final->writer);
}

static void destroy(struct wf_final_stage *final)
{
	wf_writer_free(final->writer);
	free(final);
}

struct wf_error *wf_store_open(const struct wf_trace *trace, const struct wf_clock *clock,
			       struct wf_byte_sink out, uint64_t max_size,
			       struct wf_final_stage **stage)
{
	struct store *store = wf_alloc(1, sizeof(*store));

	if (!store)
		return wf_out_of_memory();
	*store = (struct store){ .final = { .stage = { .take = take, .take_run = take_run },
					    .finish = finish,
					    .destroy = destroy },
				 .clock = clock };
	*stage = &store->final;
	WF_TRY(wf_writer_open(trace, out, &store->final.writer));
	wf_writer_set_limit(store->final.writer, max_size);
	return NULL;
}
