#include "text.h"

void perf_ids_learn(struct perf_ids *ids, int32_t in_header, int32_t in_fields)
{
	/* A thread outside the namespace is 0 there, and one that is dying is -1. */
	if (in_header <= 0 || in_header == in_fields)
		return;

	struct id_pair *to_host = wf_table_put(&ids->host_of_own, &in_header);
	struct id_pair *to_own = wf_table_put(&ids->own_of_host, &in_fields);

	if (to_host && to_own) {
		to_host->other = in_fields;
		to_own->other = in_header;
	}
}

static bool has_tid_from_header(const struct wf_event *event)
{
	if (event->type == WF_EVENT_FORK)
		return !event->name;
	return event->type == WF_EVENT_THREAD ||
	       (wf_event_is_record(event) && event->type != WF_EVENT_SWITCH &&
		event->type != WF_EVENT_EXEC && event->type != WF_EVENT_EXIT);
}

static int32_t host_id(const struct perf_ids *ids, int32_t own)
{
	const struct id_pair *pair = wf_table_get(&ids->host_of_own, &own);

	return pair ? pair->other : 0;
}

void perf_ids_translate(const struct perf_ids *ids, struct wf_event *event, int32_t running)
{
	if (!ids->host_of_own.count || !has_tid_from_header(event))
		return;

	int32_t tid = host_id(ids, event->tid);

	if (event->type == WF_EVENT_THREAD) {
		event->other = host_id(ids, event->other);
	} else if (!tid && !wf_table_get(&ids->own_of_host, &running)) {
		tid = running;
		event->name = 0;
	}
	event->tid = tid;
}

void perf_ids_free(struct perf_ids *ids)
{
	wf_table_free(&ids->host_of_own);
	wf_table_free(&ids->own_of_host);
}
