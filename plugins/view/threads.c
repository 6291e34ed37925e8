/* A table of threads, or of their groups. */
#include <inttypes.h>
#include <json-c/json.h>

#include <wakeflame/json.h>
#include <wakeflame/plugin.h>

#define MEDIAN 50
#define TAIL 99

struct row {
	const struct wf_thread *thread; /* the latest of the group */
	wf_name name;
	int32_t cpu;
	uint64_t times[WF_SPAN_KINDS];
	uint64_t stolen[WF_RUNNABLE + 1]; /* parts of the first two */
	uint64_t throttled;		  /* a part of the runnable time */
	wf_name throttle;		  /* the quota that has the most of that */
	uint64_t throttle_ns;
	uint64_t switches, runs, threads;
	WF_VEC(uint64_t) delays;
	wf_name main_waker;
	uint64_t main_waker_ns;
};

/* A sum for one group: the time that a waker ended or a quota took, or the spans of one thread or
 * one run. */
struct tally {
	struct tally_key {
		uint32_t group;
		enum {
			TALLY_WAKER,
			TALLY_THROTTLE,
			TALLY_THREAD,
			TALLY_RUN
		} kind;
		uint32_t id;
	} key;
	uint64_t sum;
};

struct table {
	WF_VEC(struct row) rows; /* by group id */
	WF_TABLE(struct tally) tallies;
};

static uint64_t add_to_tally(struct table *table, struct tally_key key, uint64_t amount)
{
	struct tally *tally = wf_table_put(&table->tallies, &key);

	return tally ? tally->sum += amount : 0;
}

static void count_waker(struct table *table, uint32_t group, wf_name waker, uint64_t ns)
{
	struct row *row = &table->rows.items[group];
	uint64_t woken_ns =
		add_to_tally(table, (struct tally_key){ group, TALLY_WAKER, waker }, ns);

	if (woken_ns > row->main_waker_ns) {
		row->main_waker = waker;
		row->main_waker_ns = woken_ns;
	}
}

static void count_throttle(struct table *table, uint32_t group, wf_name throttle, uint64_t ns)
{
	struct row *row = &table->rows.items[group];
	uint64_t sum =
		add_to_tally(table, (struct tally_key){ group, TALLY_THROTTLE, throttle }, ns);

	row->throttled += ns;
	if (sum > row->throttle_ns) {
		row->throttle = throttle;
		row->throttle_ns = sum;
	}
}

static bool keeps(struct wf_host *host, const struct wf_span *span, struct wf_slice *slice)
{
	if (!wf_host_shows_span(host, span, slice))
		return false;
	slice->path = wf_path_span(host, 0, span);
	if (span->wait && span->wait->waker.name)
		slice->path = wf_path_hop(host, slice->path, &span->wait->waker);
	return wf_host_keeps_line(host, slice);
}

static void threads_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct table *table = state;
	const struct wf_thread *thread = span->thread;
	struct wf_slice slice;

	if (!keeps(host, span, &slice))
		return;

	uint32_t group = wf_host_group(host, &slice);
	struct row *row = wf_vec_slot(&table->rows, group);
	wf_name waker = span->wait ? span->wait->waker.name : 0;

	if (!row)
		return;
	row->thread = thread;
	row->name = wf_host_options(host)->grouping == WF_BY_EXECUTABLE && thread->executable
			    ? thread->executable
			    : span->name;
	row->cpu = span->cpu;
	row->times[span->kind] += slice.weight;
	if (span->steal)
		row->stolen[span->kind] += slice.weight;
	row->switches += span->switched_out && slice.end == span->end;
	row->threads +=
		add_to_tally(table, (struct tally_key){ group, TALLY_THREAD, thread->id }, 1) == 1;
	if (thread->run)
		row->runs +=
			add_to_tally(table, (struct tally_key){ group, TALLY_RUN, thread->run },
				     1) == 1;
	/* A delay counts whole, in the window where it ends, if both of its ends were seen. */
	if (span->kind == WF_RUNNABLE && !span->throttle && span->cpu != WF_NO_CPU &&
	    slice.end == span->end + span->cut_after &&
	    span->start - span->cut_before > wf_host_summary(host)->start)
		wf_vec_push(&row->delays, span->cut_before + span->end - span->start);
	if (span->throttle)
		count_throttle(table, group, span->throttle, slice.weight);
	if (waker)
		count_waker(table, group, waker, slice.weight);
}

static void threads_destroy(void *state)
{
	struct table *table = state;

	wf_vec_for_each(row, &table->rows)
		wf_vec_free(&row->delays);
	wf_vec_free(&table->rows);
	wf_table_free(&table->tallies);
}

static void add_row(struct row *sum, struct row *row)
{
	for (int kind = 0; kind < WF_SPAN_KINDS; kind++)
		sum->times[kind] += row->times[kind];
	for (int kind = 0; kind <= WF_RUNNABLE; kind++)
		sum->stolen[kind] += row->stolen[kind];
	sum->switches += row->switches;
	sum->thread = row->thread;
	wf_vec_for_each(delay, &row->delays)
		wf_vec_push(&sum->delays, *delay);
}

/* Which names make a pool is known only now, so the rows were kept by name. */
static struct wf_error *join_pools(struct wf_host *host, void *state)
{
	struct table *table = state, by_name = *table;

	if (wf_host_options(host)->grouping != WF_BY_POOL)
		return NULL;
	*table = (struct table){ 0 };
	wf_vec_for_each(tally, &by_name.tallies) {
		struct row *row = &by_name.rows.items[tally->key.group];
		struct wf_slice slice = { .thread = row->thread, wf_host_pool(host, row->name) };
		struct tally_key key = { wf_host_group(host, &slice), tally->key.kind,
					 tally->key.id };
		struct row *pool = wf_vec_slot(&table->rows, key.group);

		if (pool && row->threads) {
			pool->name = slice.name;
			add_row(pool, row);
			row->threads = 0; /* so that it is added once */
		}
		if (pool && key.kind == TALLY_THREAD)
			pool->threads += add_to_tally(table, key, 1) == 1;
		else if (pool && key.kind == TALLY_WAKER)
			count_waker(table, key.group, wf_host_pool(host, key.id), tally->sum);
		else if (pool && key.kind == TALLY_THROTTLE)
			count_throttle(table, key.group, key.id, tally->sum);
	}
	threads_destroy(&by_name);
	return NULL;
}

static int by_running_time(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (!a->thread || !b->thread)
		return !a->thread - !b->thread;
	if (a->times[WF_RUNNING] != b->times[WF_RUNNING])
		return WF_COMPARE(b->times[WF_RUNNING], a->times[WF_RUNNING]);
	return WF_COMPARE(a->thread->id, b->thread->id);
}

static int by_value(const void *left, const void *right)
{
	return WF_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The nearest-rank percentile. The delays must be sorted. */
static uint64_t percentile(const struct row *row, unsigned int percent)
{
	return row->delays.count ? row->delays.items[(row->delays.count * percent + 99) / 100 - 1]
				 : 0;
}

/* What a row starts with: a number that depends on the grouping, and a name. */
struct identity {
	const char *key; /* what `number` is called */
	int64_t number;
	wf_name name;
};

static struct identity identify(const struct row *row, enum wf_grouping grouping)
{
	const struct wf_thread *leader = row->thread->leader;

	switch (grouping) {
	case WF_BY_THREAD:
		return (struct identity){ "tid", row->thread->tid,
					  row->thread->name ? row->thread->name : row->name };
	case WF_BY_PROCESS:
		return (struct identity){ "pid", leader->pid,
					  leader->name ? leader->name : row->name };
	case WF_BY_CPU:
		return (struct identity){ "cpu", row->cpu, row->name };
	case WF_BY_EXECUTABLE:
		return (struct identity){ "runs", (int64_t)row->runs, row->name };
	default:
		return (struct identity){ "count", (int64_t)row->threads, row->name };
	}
}

static const char *const time_names[WF_SPAN_KINDS] = { "running", "runnable", "blocked",
						       "unknown" };

static const char *const time_keys[WF_SPAN_KINDS] = { "running_ns", "runnable_ns", "blocked_ns",
						      "unknown_ns" };

static struct json_object *json_row(struct wf_host *host, const struct row *row)
{
	const struct wf_trace *trace = wf_host_trace(host);
	enum wf_grouping grouping = wf_host_options(host)->grouping;
	struct identity identity = identify(row, grouping);
	struct json_object *json = json_object_new_object();

	wf_json_set_text(json, "name", wf_trace_text(trace, identity.name));
	wf_json_set(json, identity.key, json_object_new_int64(identity.number));
	if (grouping == WF_BY_THREAD)
		wf_json_set(json, "pid", json_object_new_int64(row->thread->pid));
	if (grouping == WF_BY_THREAD || grouping == WF_BY_PROCESS)
		wf_json_set_text(json, "cgroup",
				 row->thread->cgroup ? wf_trace_text(trace, row->thread->cgroup)
						     : NULL);
	for (int kind = 0; kind < WF_SPAN_KINDS; kind++)
		wf_json_set(json, time_keys[kind], json_object_new_uint64(row->times[kind]));
	wf_json_set(json, "running_steal_ns", json_object_new_uint64(row->stolen[WF_RUNNING]));
	wf_json_set(json, "runnable_steal_ns", json_object_new_uint64(row->stolen[WF_RUNNABLE]));
	wf_json_set(json, "throttled_ns", json_object_new_uint64(row->throttled));
	wf_json_set_text(json, "throttle",
			 row->throttle ? wf_trace_text(trace, row->throttle) : NULL);
	wf_json_set(json, "switches", json_object_new_uint64(row->switches));
	wf_json_set(json, "delay_median_ns", json_object_new_uint64(percentile(row, MEDIAN)));
	wf_json_set(json, "delay_p99_ns", json_object_new_uint64(percentile(row, TAIL)));
	wf_json_set(json, "delay_max_ns", json_object_new_uint64(percentile(row, 100)));
	wf_json_set_text(json, "main_waker",
			 row->main_waker ? wf_trace_text(trace, row->main_waker) : NULL);
	return json;
}

static void write_json(struct wf_host *host, const struct table *table, FILE *out)
{
	const struct wf_notes *warnings = wf_host_warnings(host);
	WF_SCOPED(wf_drop_memory) char *filters = wf_host_filters(host);
	struct json_object *json = json_object_new_object(), *threads = json_object_new_array();

	wf_vec_for_each(row, &table->rows)
		wf_json_append(threads, json_row(host, row));
	wf_json_set(json, "threads", threads);
	if (filters)
		wf_json_set_text(json, "filters", filters);
	wf_json_set(json, "warnings", wf_json_texts(warnings->items, warnings->count));
	wf_json_write(out, json, true);
}

static char *shown_name(struct wf_host *host, const struct row *row)
{
	wf_name name = identify(row, wf_host_options(host)->grouping).name;

	return wf_text_clean(wf_trace_text(wf_host_trace(host), name));
}

static void write_time(uint64_t ns, FILE *out)
{
	fprintf(out, " %9s", ns ? wf_duration_text(ns).text : "-");
}

static void write_table(struct wf_host *host, const struct table *table, FILE *out)
{
	const struct wf_trace *trace = wf_host_trace(host);
	enum wf_grouping grouping = wf_host_options(host)->grouping;
	size_t width = strlen("name");

	if (!table->rows.count)
		return;
	wf_vec_for_each(row, &table->rows) {
		WF_SCOPED(wf_drop_memory) char *name = shown_name(host, row);

		width = WF_MAX(width, name ? wf_text_columns(name) : 0);
	}
	fprintf(out, "\n%7s %-*s", identify(table->rows.items, grouping).key, (int)width, "name");
	for (int kind = 0; kind < WF_SPAN_KINDS; kind++)
		fprintf(out, " %9s", time_names[kind]);
	fprintf(out, " %9s %9s %9s %9s  main waker\n", "switches", "delay 50%", "delay 99%",
		"delay max");
	wf_vec_for_each(row, &table->rows) {
		WF_SCOPED(wf_drop_memory) char *name = shown_name(host, row);

		if (!name)
			return;
		fprintf(out, "%7" PRId64 " %s%*s", identify(row, grouping).number, name,
			(int)(width - WF_MIN(width, wf_text_columns(name))), "");
		for (int kind = 0; kind < WF_SPAN_KINDS; kind++)
			write_time(row->times[kind], out);
		fprintf(out, " %9s", wf_count_text(row->switches).text);
		write_time(percentile(row, MEDIAN), out);
		write_time(percentile(row, TAIL), out);
		write_time(percentile(row, 100), out);
		fputs("  ", out);
		wf_write_text(out, row->main_waker ? wf_trace_text(trace, row->main_waker) : "-");
		fputc('\n', out);
	}
}

/* Apart from the table, so that its columns are the same for every trace. */
static void write_throttles(struct wf_host *host, const struct table *table, FILE *out)
{
	enum wf_grouping grouping = wf_host_options(host)->grouping;
	bool has_heading = false;

	wf_vec_for_each(row, &table->rows) {
		WF_SCOPED(wf_drop_memory)
		char *name = row->throttled ? shown_name(host, row) : NULL;

		if (!name)
			continue;
		if (!has_heading)
			fputs("\nOf the runnable time, a CPU quota took:\n", out);
		has_heading = true;
		fprintf(out, "%7" PRId64 " %s: %s, ", identify(row, grouping).number, name,
			wf_duration_text(row->throttled).text);
		wf_write_text(out, wf_trace_text(wf_host_trace(host), row->throttle));
		fputc('\n', out);
	}
}

static void write_steal(struct wf_host *host, const struct table *table, FILE *out)
{
	enum wf_grouping grouping = wf_host_options(host)->grouping;
	bool has_heading = false;

	wf_vec_for_each(row, &table->rows) {
		WF_SCOPED(wf_drop_memory)
		char *name = row->stolen[WF_RUNNING] || row->stolen[WF_RUNNABLE]
				     ? shown_name(host, row)
				     : NULL;

		if (!name)
			continue;
		if (!has_heading)
			fputs("\nOf the running and the runnable time, the hypervisor took "
			      "(steal):\n",
			      out);
		has_heading = true;
		fprintf(out, "%7" PRId64 " %s: %s running, %s runnable\n",
			identify(row, grouping).number, name,
			wf_duration_text(row->stolen[WF_RUNNING]).text,
			wf_duration_text(row->stolen[WF_RUNNABLE]).text);
	}
}

static void threads_write(struct wf_host *host, void *state, FILE *out)
{
	struct table *table = state;

	wf_vec_sort(&table->rows, by_running_time);
	while (table->rows.count && !table->rows.items[table->rows.count - 1].thread)
		table->rows.count--;
	wf_vec_for_each(row, &table->rows)
		wf_vec_sort(&row->delays, by_value);
	if (!table->rows.count)
		wf_notes_add(wf_host_warnings(host),
			     "there is nothing to show: the filters leave no time");
	if (wf_host_options(host)->json) {
		write_json(host, table, out);
		return;
	}
	wf_host_write_notes(host, out);
	write_table(host, table, out);
	write_throttles(host, table, out);
	write_steal(host, table, out);
}

const struct wf_view wf_view_threads = {
	.name = "threads",
	.summary = "a table of each thread's time, run-queue delay and main waker",
	.unit = WF_UNIT_NS,
	.grouping = WF_BY_THREAD,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.shows_idle_waits = true,
	.has_json = true,
	.shows_steal = true,
	.state_size = sizeof(struct table),
	.span = threads_span,
	.end = join_pools,
	.write_text = threads_write,
	.destroy = threads_destroy,
};
