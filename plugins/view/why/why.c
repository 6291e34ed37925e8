/* Gathers what the diagnosis needs. */
#include "why.h"

uint64_t pairs_sum(const struct pairs *pairs, wf_name first, wf_name second)
{
	struct pair_key key = { first, second };
	const struct pair *pair = wf_table_get(&pairs->table, &key);

	return pair ? pair->sum : 0;
}

static void pairs_add(struct pairs *pairs, struct pair_key key, uint64_t amount)
{
	struct pair *pair = wf_table_put(&pairs->table, &key);

	if (pair)
		pair->sum += amount;
}

void why_add_finding(struct why *why, struct finding_key key, uint64_t ns)
{
	struct finding *finding = wf_table_put(&why->findings, &key);

	if (finding)
		finding->ns += ns;
}

static void why_begin(struct wf_host *host, void *state)
{
	struct why *why = state;

	why->host = host;
	chains_begin(&why->chains, host);
}

static struct call_row *learn_call(struct why *why, wf_path path, const struct wf_wait *wait)
{
	struct call_row *row = wf_table_put(&why->calls, &path);

	if (row && !row->call.name)
		row->call = why_describe_call(wf_host_trace(why->host), wait);
	return row;
}

static void learn_block(struct why *why, const struct wf_span *span)
{
	const struct wf_wait *wait = span->wait;
	wf_path path = wf_path_wait(why->host, 0, wait);
	struct call_row *row = learn_call(why, path, wait);

	if (row && !row->times_out)
		row->times_out = why_is_timer(wf_host_trace(why->host), &wait->waker);
	if (wait->waker.name)
		pairs_add(&why->wakings, (struct pair_key){ wait->waker.name, span->name }, 1);
	else if ((row = learn_call(why, wf_path_join(why->host, path, why->chains.no_waker), wait)))
		row->no_waker = true;
}

static void learn_holders(struct why *why, const struct wf_span *span)
{
	struct holder_walk walk = { &why->holders, span->cpu, span->start, span->end, 0 };

	for (struct tenure part; holders_next(&walk, &part);)
		pairs_add(&why->held_by, (struct pair_key){ span->name, part.idle ? 0 : part.name },
			  part.end - part.start);
}

static void show_runnable(struct why *why, struct shown_wait *shown, bool is_most_of_wait)
{
	const struct wf_slice *slice = &shown->slice;
	struct holder_walk walk = { &why->holders, slice->cpu, slice->start, slice->end, 0 };
	uint64_t largest = 0;

	for (struct tenure part; holders_next(&walk, &part);) {
		wf_name sentence = why_cpu_sentence(why, &part);

		why_add_finding(why, (struct finding_key){ slice->name, sentence, FINDING_HELD },
				part.end - part.start);
		if (part.end - part.start > largest) {
			largest = part.end - part.start;
			shown->cpu_sentence = sentence;
		}
	}
	if (is_most_of_wait && shown->cpu_sentence)
		wf_vec_push(&why->waits, *shown);
}

static void count_time(struct why *why, const struct wf_span *span, const struct wf_slice *slice)
{
	uint64_t *by_name = wf_vec_slot(&why->time_by_name, slice->name);
	bool is_first_thread = span->thread == wf_host_summary(why->host)->target;

	why->times.of_kind[span->kind] += slice->weight;
	if (is_first_thread)
		why->first_thread_times.of_kind[span->kind] += slice->weight;
	if (by_name)
		*by_name += slice->weight;
	if (span->kind == WF_RUNNING)
		steal_add_running(&why->steal, slice, is_first_thread);
}

static void show(struct why *why, const struct wf_span *span, struct wf_slice slice)
{
	struct shown_wait shown = { .slice = slice,
				    .start = span->start,
				    .length = span->end - span->start,
				    .target = span->target };

	shown.slice.path = chains_start(&why->chains, span, &shown.hop);
	if (span->kind == WF_BLOCKED) {
		shown.timed_out = why_is_timer(wf_host_trace(why->host), &span->wait->waker);
		shown.start = span->wait->start;
		shown.length = span->wait->end - span->wait->start;
		shown.ranks = span->end - span->start >= shown.length / 2;
		wf_vec_push(&why->waits, shown);
	} else if (span->kind == WF_RUNNABLE && wf_host_keeps_line(why->host, &shown.slice)) {
		show_runnable(why, &shown,
			      !span->wait ||
				      shown.length > (span->wait->end - span->wait->start) / 2);
	}
}

static void why_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct why *why = state;
	uint64_t *lifetime = wf_vec_slot(&why->lifetimes, span->thread->id);
	struct wf_slice slice;

	if (lifetime)
		*lifetime += span->end - span->start;
	chains_remember(&why->chains, span);
	holders_remember(&why->holders, span);
	if (span->kind == WF_BLOCKED)
		learn_block(why, span);
	else if (span->kind == WF_RUNNABLE)
		learn_holders(why, span);
	else if (span->kind == WF_RUNNING && span->thread->idle)
		steal_add_idle(&why->steal, span);

	enum wf_showing showing = wf_host_judge_span(host, span, &slice);

	if (showing != WF_OUT_OF_SCOPE)
		count_time(why, span, &slice);
	if (showing == WF_SHOWN)
		show(why, span, slice);
}

static void why_event(struct wf_host *host, void *state, const struct wf_event *event)
{
	if (event->type == WF_EVENT_STEAL)
		steal_add_event(&((struct why *)state)->steal, event, wf_host_summary(host)->start);
}

static void find_steal(struct why *why)
{
	wf_name sentence =
		wf_trace_name(wf_host_trace(why->host),
			      "for the hypervisor, which ran something else (steal, estimated)");

	wf_vec_for_each(exposure, &why->steal.exposures) {
		uint64_t stolen = steal_share(&why->steal, exposure);

		why->times.stolen += stolen;
		why->first_thread_times.stolen += exposure->key.is_first_thread ? stolen : 0;
		if (stolen)
			why_add_finding(
				why,
				(struct finding_key){ exposure->key.name, sentence, FINDING_HELD },
				stolen);
	}
}

static struct wf_error *why_end(struct wf_host *host, void *state)
{
	WF_TRY(wf_memory_check());
	find_steal(state);
	why_find_causes(state);
	return NULL;
}

static void why_destroy(void *state)
{
	struct why *why = state;

	chains_free(&why->chains);
	holders_free(&why->holders);
	wf_table_free(&why->calls);
	wf_table_free(&why->wakings.table);
	wf_table_free(&why->held_by.table);
	wf_table_free(&why->findings);
	wf_vec_free(&why->lifetimes);
	wf_vec_free(&why->time_by_name);
	steal_free(&why->steal);
	wf_vec_free(&why->waits);
	wf_vec_free(&why->main_holders);
	wf_vec_free(&why->cpu_sentences);
	wf_vec_free(&why->verdicts);
}

const struct wf_view wf_view_why = {
	.name = "why",
	.summary = "a diagnosis: where the time went, and what it waited for",
	.unit = WF_UNIT_NS,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.state_size = sizeof(struct why),
	.begin = why_begin,
	.span = why_span,
	.event = why_event,
	.end = why_end,
	.write_text = why_write,
	.destroy = why_destroy,
};
