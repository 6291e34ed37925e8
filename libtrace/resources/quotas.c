#include "quotas.h"
#include "cgroup_path.h"

/* An idle CPU starts a runnable thread sooner than this. */
#define WAKE_LATENCY WF_MS
/* The kernel's longest sleep for memory.high, which follows the count of it. */
#define LONGEST_PENALTY (2 * WF_SECOND)
#define DEEPEST_CGROUP 64
/* In place of a cgroup, where only the idleness of a CPU shows the throttling. */
#define UNNAMED 0

/* Its id. The root has no limits, and so no row. */
static uint32_t find_cgroup(struct wf_quotas *quotas, wf_name path, int depth_left)
{
	struct cgroup_row *row = wf_table_get(&quotas->cgroups, &path);
	const char *text = wf_trace_text(quotas->trace, path);

	if (row || !depth_left || strlen(text) < 2)
		return wf_table_id(&quotas->cgroups, row);

	uint32_t parent = find_cgroup(
		quotas, wf_trace_name_bytes(quotas->trace, text, wf_cgroup_parent_length(text)),
		depth_left - 1);

	if ((row = wf_table_put(&quotas->cgroups, &path)))
		row->parent = parent;
	return wf_table_id(&quotas->cgroups, row);
}

static struct cgroup_row *row_at(const struct wf_quotas *quotas, uint32_t id)
{
	return id ? &quotas->cgroups.items[id - 1] : NULL;
}

static struct cgroup_row *row_of(struct wf_quotas *quotas, wf_name path)
{
	return row_at(quotas, find_cgroup(quotas, path, DEEPEST_CGROUP));
}

#define for_each_ancestor(row, quotas, path) \
	for (struct cgroup_row *row = row_of(quotas, path); row; row = row_at(quotas, row->parent))

static void note_throttling(struct wf_quotas *quotas, struct cgroup_row *row,
			    const struct wf_event *event)
{
	quotas->is_active = quotas->has_counters = true;
	if (!row->label)
		row->label = wf_trace_format_name(quotas->trace, "[throttled %s]",
						  wf_trace_text(quotas->trace, row->key));
	if (event->time > row->throttled_until)
		row->throttled_from = event->time;
	row->throttled_until = event->time + event->value;
}

void wf_quotas_event(struct wf_quotas *quotas, const struct wf_event *event)
{
	struct cgroup_row *row = row_of(quotas, event->other_name);
	struct timer_row *timer;

	if (event->type == WF_EVENT_THROTTLED && row) {
		note_throttling(quotas, row, event);
	} else if (event->type == WF_EVENT_MEMORY_HIGH && row) {
		row->over_high_until = event->time + event->value;
	} else if (!event->other_name && (timer = wf_table_put(&quotas->timers, &event->value))) {
		quotas->is_active = true;
		timer->last_expiry = event->time;
		quotas->latest = *timer;
	}
}

static struct run_queue_key queue_key(const struct wf_quotas *quotas, const struct cgroup_row *row,
				      int32_t cpu)
{
	return (struct run_queue_key){ wf_table_id(&quotas->cgroups, row), cpu };
}

static struct run_queue_row *queue_of(struct wf_quotas *quotas, struct run_queue_key key)
{
	return wf_table_put(&quotas->queues, &key);
}

void wf_quotas_leave_cpu(struct wf_quotas *quotas, wf_name cgroup, int32_t cpu, uint64_t now)
{
	for_each_ancestor(row, quotas, cgroup) {
		struct run_queue_row *queue =
			row->label ? queue_of(quotas, queue_key(quotas, row, cpu)) : NULL;

		if (queue)
			queue->last_ran = now;
	}
}

static void add_stop(struct run_queue_row *queue, struct wf_stop stop)
{
	if (!queue || stop.start >= stop.end)
		return;
	memmove(queue->stops + 1, queue->stops, sizeof(queue->stops) - sizeof(*queue->stops));
	queue->stops[0] = stop;
}

static bool was_throttled_at(const struct cgroup_row *row, uint64_t time)
{
	return time + WF_REFILL_DELAY >= row->throttled_from && time <= row->throttled_until;
}

static void end_stop(struct wf_quotas *quotas, struct cgroup_row *row,
		     const struct wf_dispatch *dispatch)
{
	struct run_queue_row *queue = queue_of(quotas, queue_key(quotas, row, dispatch->cpu));
	uint64_t latest = quotas->latest.last_expiry;

	if (!queue || latest <= queue->last_ran)
		return;

	uint64_t held_since = WF_MAX(queue->last_ran, dispatch->runnable_since);

	/*
	 * Nothing names a timer's cgroup. Its own is the one that ends most of its runnable time.
	 */
	if (latest > held_since && was_throttled_at(row, latest))
		wf_majority_vote(&row->timer, quotas->latest.key, latest - held_since);

	const struct timer_row *own = wf_table_get(&quotas->timers, &row->timer.leader);

	if (own && was_throttled_at(row, own->last_expiry))
		add_stop(queue, (struct wf_stop){ queue->last_ran, own->last_expiry, row->label });
	queue->last_ran = dispatch->now;
}

void wf_quotas_take_cpu(struct wf_quotas *quotas, const struct wf_dispatch *dispatch)
{
	uint64_t refill = quotas->latest.last_expiry;

	for_each_ancestor(row, quotas, dispatch->cgroup)
		if (row->label)
			end_stop(quotas, row, dispatch);
	if (!quotas->has_counters && refill + WAKE_LATENCY > dispatch->now &&
	    refill > WF_MAX(dispatch->idle_since, dispatch->runnable_since) + WAKE_LATENCY)
		add_stop(queue_of(quotas, (struct run_queue_key){ UNNAMED, dispatch->cpu }),
			 (struct wf_stop){ dispatch->idle_since, refill,
					   wf_trace_name(quotas->trace, "[throttled]") });
}

static void find_earlier_stop(const struct wf_quotas *quotas, struct run_queue_key key,
			      uint64_t from, uint64_t to, struct wf_stop *first)
{
	const struct run_queue_row *queue = wf_table_get(&quotas->queues, &key);

	for (size_t i = 0; queue && i < WF_STOPS_KEPT && queue->stops[i].end > from; i++) {
		struct wf_stop stop = queue->stops[i];

		if (WF_MAX(stop.start, from) < first->start)
			*first = (struct wf_stop){ WF_MAX(stop.start, from), WF_MIN(stop.end, to),
						   stop.label };
	}
}

struct wf_stop wf_quotas_first_stop(struct wf_quotas *quotas, wf_name cgroup, int32_t cpu,
				    uint64_t from, uint64_t to)
{
	struct wf_stop first = { to, to, 0 };

	for_each_ancestor(row, quotas, cgroup)
		find_earlier_stop(quotas, queue_key(quotas, row, cpu), from, to, &first);
	find_earlier_stop(quotas, (struct run_queue_key){ UNNAMED, cpu }, from, to, &first);
	return first;
}

wf_name wf_quotas_memory_label(struct wf_quotas *quotas, wf_name cgroup, uint64_t since)
{
	const struct cgroup_row *latest = NULL;

	for_each_ancestor(row, quotas, cgroup)
		if (row->over_high_until && row->over_high_until + LONGEST_PENALTY >= since &&
		    (!latest || row->over_high_until > latest->over_high_until))
			latest = row;
	return latest ? wf_trace_format_name(quotas->trace, "[memory.high %s]",
					     wf_trace_text(quotas->trace, latest->key))
		      : wf_trace_name(quotas->trace, "[memory.high]");
}

void wf_quotas_free(struct wf_quotas *quotas)
{
	wf_table_free(&quotas->cgroups);
	wf_table_free(&quotas->timers);
	wf_table_free(&quotas->queues);
}
