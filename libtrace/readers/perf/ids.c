#include "events.h"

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

static int32_t host_id(const struct perf_ids *ids, int32_t own)
{
	const struct id_pair *pair = wf_table_get(&ids->host_of_own, &own);

	return pair ? pair->other : 0;
}

bool perf_ids_translate(const struct perf_ids *ids, struct wf_event *event, int32_t running)
{
	bool describes = event->type == WF_EVENT_THREAD || event->type == WF_EVENT_TARGET;

	if (!ids->host_of_own.count || !(describes || (event->flags & PERF_OWN_TID)))
		return true;

	int32_t tid = host_id(ids, event->tid);

	if (describes || (event->flags & PERF_SIDE_BAND)) {
		bool is_known = tid || !event->tid;

		event->other = event->other > 0 ? host_id(ids, event->other) : event->other;
		event->tid = tid;
		return is_known;
	}
	if (!tid && !wf_table_get(&ids->own_of_host, &running)) {
		tid = running;
		event->name = 0;
	}
	event->tid = tid;
	return true;
}

void perf_ids_free(struct perf_ids *ids)
{
	wf_table_free(&ids->host_of_own);
	wf_table_free(&ids->own_of_host);
}
