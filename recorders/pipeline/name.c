#include "name.h"
#include "recorders/proc/procfs.h"

/* Threads are renamed, and their ids are reused. */
#define NAME_LIFE (500 * WF_MS)

struct waker_name {
	int32_t key;
	wf_name name;
};

struct namer {
	struct wf_stage stage;
	struct wf_trace *trace;
	WF_TABLE(struct waker_name) names;
	uint64_t last_cleared;
};

static wf_name name_of(struct namer *namer, int32_t tid)
{
	struct waker_name *known = wf_table_get(&namer->names, &tid);
	struct wf_proc_thread thread;

	if (!known && (known = wf_table_put(&namer->names, &tid)) &&
	    wf_proc_thread(tid, tid, &thread))
		known->name = wf_trace_name(namer->trace, thread.name);
	return known ? known->name : 0;
}

static bool has_waker(const struct wf_event *event)
{
	return event->type == WF_EVENT_WAKING && event->tid && event->context < WF_CONTEXT_HARDIRQ;
}

static void take_run(struct wf_stage *stage, uint32_t lane, struct wf_run *run)
{
	for (struct wf_event *kind = run->kinds; kind < run->kinds + run->kind_count; kind++)
		if (has_waker(kind))
			kind->name = name_of((struct namer *)stage, kind->tid);
	wf_stage_pass_run(stage, lane, run);
}

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	if (!has_waker(event)) {
		wf_stage_pass(stage, lane, event);
		return;
	}

	struct wf_event named = *event;

	named.name = name_of((struct namer *)stage, event->tid);
	wf_stage_pass(stage, lane, &named);
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct namer *namer = (struct namer *)stage;

	if (progress->horizon >= namer->last_cleared + NAME_LIFE) {
		namer->last_cleared = progress->horizon;
		wf_table_free(&namer->names);
	}
	return NULL;
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	wf_table_free(&((struct namer *)stage)->names);
}

struct wf_stage *wf_name_stage_new(struct wf_trace *trace)
{
	struct namer *namer = wf_alloc(1, sizeof(*namer));

	if (!namer)
		return NULL;
	namer->stage = (struct wf_stage){
		.take = take, .take_run = take_run, .advance = advance, .renumber = renumber
	};
	namer->trace = trace;
	return &namer->stage;
}

void wf_name_stage_free(struct wf_stage *stage)
{
	if (stage)
		wf_table_free(&((struct namer *)stage)->names);
	free(stage);
}
