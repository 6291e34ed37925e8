#include "rotation.h"
#include "cutter.h"
#include "libtrace/wft/parts.h"
#include "recorders/proc/procfs.h"

struct rotation {
	struct wf_cutter cutter;
	struct wf_files out;
	struct wf_part part;
	uint64_t span;
};

static uint64_t next_cut(const struct rotation *rotation)
{
	return rotation->cutter.clock->start + rotation->part.number * rotation->span;
}

static struct wf_error *end_part(struct wf_cutter *cutter, uint64_t time)
{
	wf_cutter_write_edge(cutter, time);
	return wf_writer_finish(cutter->final.writer);
}

static struct wf_error *start_part(struct rotation *rotation)
{
	struct wf_cutter *cutter = &rotation->cutter;
	struct wf_writer *writer = cutter->final.writer;

	wf_machine_set_date(cutter->trace, wf_clock_now(cutter->clock), cutter->now);
	wf_trace_set_number(cutter->trace, "threads_seen_by", cutter->now);
	wf_trace_set_number(cutter->trace, "lost_user_stacks_before",
			    wf_trace_number(cutter->trace, "lost_user_stacks"));
	rotation->part.number++;
	WF_TRY(rotation->out.start_next(rotation->out.bytes.context));
	WF_TRY(wf_writer_start_again(writer));
	WF_TRY(wf_writer_mark_part(writer, rotation->part));
	wf_cutter_restate(cutter);
	WF_TRY(wf_writer_flush(writer, cutter->now));
	return wf_writer_reset(writer);
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct rotation *rotation = (struct rotation *)stage;
	struct wf_cutter *cutter = &rotation->cutter;

	if (progress->in_snapshot)
		return NULL;
	while (next_cut(rotation) < progress->horizon) {
		WF_TRY(wf_cutter_write_until(cutter, next_cut(rotation)));
		WF_TRY(end_part(cutter, cutter->now));
		WF_TRY(start_part(rotation));
	}
	return wf_cutter_write_until(cutter, progress->horizon);
}

static struct wf_error *finish(struct wf_final_stage *stage)
{
	struct wf_cutter *cutter = (struct wf_cutter *)stage;

	WF_TRY(wf_cutter_write_until(cutter, UINT64_MAX));
	return end_part(cutter, cutter->clock->stop);
}

static void destroy(struct wf_final_stage *stage)
{
	wf_cutter_free((struct wf_cutter *)stage);
	free(stage);
}

struct wf_error *wf_rotation_open(struct wf_trace *trace, const struct wf_clock *clock,
				  uint64_t span, struct wf_files out, struct wf_final_stage **stage)
{
	struct rotation *rotation = wf_alloc(1, sizeof(*rotation));

	if (!rotation)
		return wf_out_of_memory();
	*rotation = (struct rotation){
		.cutter.final = { .stage = { .advance = advance, .renumber = wf_cutter_renumber },
				  .finish = finish,
				  .destroy = destroy },
		.out = out,
		.part = { wf_real_time(), 1 },
		.span = span,
	};
	*stage = &rotation->cutter.final;
	WF_TRY(wf_cutter_open(&rotation->cutter, trace, clock, &(struct wf_observer){ 0 },
			      out.bytes));
	return wf_writer_mark_part(rotation->cutter.final.writer, rotation->part);
}
