/* A table of what threads waited for, with who waited and who woke them. */
#include <json-c/json.h>

#include <wakeflame/json.h>
#include <wakeflame/plugin.h>

#define MOST_ROWS_SHOWN 40
#define MOST_NAMES_SHOWN 3

enum role {
	WAITER,
	WAKER,
	ROLES,
};

struct party {
	struct party_key {
		uint32_t resource, role;
		wf_name name;
	} key;
	uint64_t ns;
};

struct parties {
	WF_TABLE(struct party) table;
};

struct resource {
	struct resource_key {
		wf_name label;
		int32_t pid; /* of a futex, whose address means something else in each process */
	} key;
	uint64_t ns, waits, longest;
	size_t first[ROLES], count[ROLES]; /* in the sorted parties */
};

struct view {
	WF_TABLE(struct resource) resources;
	struct parties parties;
	uint64_t unlabelled_ns;
};

static void add_party(struct parties *parties, struct party_key key, uint64_t ns)
{
	struct party *party = key.name ? wf_table_put(&parties->table, &key) : NULL;

	if (party)
		party->ns += ns;
}

static void add(struct wf_host *host, struct view *view, const struct wf_span *span, wf_name label,
		uint64_t ns)
{
	bool is_futex = wf_starts_with(wf_trace_text(wf_host_trace(host), label), "[futex ");
	struct resource_key key = { label, is_futex ? span->thread->pid : 0 };
	struct resource *resource = label ? wf_table_put(&view->resources, &key) : NULL;
	uint32_t id = wf_table_id(&view->resources, resource);
	const struct wf_wait *wait = span->throttle ? NULL : span->wait;

	if (!resource)
		return;
	resource->ns += ns;
	/*
	 * A wait that comes in two spans counts with the first, unless the window has cut that off.
	 */
	resource->waits += !wait || span->start == wait->start || !resource->waits;
	resource->longest = WF_MAX(resource->longest,
				   wait ? wait->woken - wait->start : span->end - span->start);
	add_party(&view->parties, (struct party_key){ id, WAITER, span->name }, ns);
	add_party(&view->parties, (struct party_key){ id, WAKER, wait ? wait->waker.name : 0 }, ns);
}

static void resources_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct view *view = state;
	struct wf_slice slice;

	if ((span->kind != WF_BLOCKED && !span->throttle) ||
	    !wf_host_shows_span(host, span, &slice))
		return;
	slice.path = wf_path_span(host, 0, span);
	if (!span->throttle && span->wait->waker.name)
		slice.path = wf_path_hop(host, slice.path, &span->wait->waker);
	if (!wf_host_keeps_line(host, &slice))
		return;
	if (span->throttle) {
		add(host, view, span, span->throttle, slice.weight);
		return;
	}
	add(host, view, span, span->wait->resource, slice.weight);
	if (span->wait->stall != span->wait->resource)
		add(host, view, span, span->wait->stall, slice.weight);
	view->unlabelled_ns += span->wait->resource || span->wait->stall ? 0 : slice.weight;
}

static int by_owner_and_time(const void *left, const void *right)
{
	const struct party *a = left, *b = right;

	if (a->key.resource != b->key.resource)
		return WF_COMPARE(a->key.resource, b->key.resource);
	if (a->key.role != b->key.role)
		return WF_COMPARE(a->key.role, b->key.role);
	return a->ns != b->ns ? WF_COMPARE(b->ns, a->ns) : WF_COMPARE(a->key.name, b->key.name);
}

static int by_time(const void *left, const void *right)
{
	const struct resource *a = left, *b = right;

	return a->ns != b->ns ? WF_COMPARE(b->ns, a->ns)
			      : WF_COMPARE(a->first[WAITER], b->first[WAITER]);
}

/* Which names make a pool is known only now. */
static struct wf_error *resources_end(struct wf_host *host, void *state)
{
	struct view *view = state;
	struct parties by_name = view->parties;

	view->parties = (struct parties){ 0 };
	wf_vec_for_each(party, &by_name.table) {
		party->key.name = wf_host_pool(host, party->key.name);
		add_party(&view->parties, party->key, party->ns);
	}
	wf_table_free(&by_name.table);
	wf_vec_sort(&view->parties.table, by_owner_and_time);
	wf_vec_for_each(party, &view->parties.table) {
		struct resource *resource = &view->resources.items[party->key.resource - 1];

		if (!resource->count[party->key.role]++)
			resource->first[party->key.role] = party - view->parties.table.items;
	}
	wf_vec_sort(&view->resources, by_time);
	return NULL;
}

static const struct party *party_at(const struct view *view, const struct resource *resource,
				    enum role role, size_t index)
{
	return &view->parties.table.items[resource->first[role] + index];
}

static struct json_object *json_row(const struct wf_trace *trace, const struct view *view,
				    const struct resource *resource)
{
	static const char *const keys[ROLES] = { "waiters", "wakers" };
	struct json_object *json = json_object_new_object();

	wf_json_set_text(json, "resource", wf_trace_text(trace, resource->key.label));
	if (resource->key.pid)
		wf_json_set(json, "pid", json_object_new_int64(resource->key.pid));
	wf_json_set(json, "ns", json_object_new_uint64(resource->ns));
	wf_json_set(json, "waits", json_object_new_uint64(resource->waits));
	wf_json_set(json, "max_ns", json_object_new_uint64(resource->longest));
	for (enum role role = 0; role < ROLES; role++) {
		struct json_object *list = json_object_new_array();

		for (size_t i = 0; i < resource->count[role]; i++) {
			const struct party *party = party_at(view, resource, role, i);
			struct json_object *item = json_object_new_object();

			wf_json_set_text(item, "name", wf_trace_text(trace, party->key.name));
			wf_json_set(item, "ns", json_object_new_uint64(party->ns));
			wf_json_append(list, item);
		}
		wf_json_set(json, keys[role], list);
	}
	return json;
}

static void write_json(struct wf_host *host, const struct view *view, FILE *out)
{
	const struct wf_notes *warnings = wf_host_warnings(host);
	WF_SCOPED(wf_drop_memory) char *filters = wf_host_filters(host);
	struct json_object *json = json_object_new_object(), *rows = json_object_new_array();

	wf_vec_for_each(resource, &view->resources)
		wf_json_append(rows, json_row(wf_host_trace(host), view, resource));
	wf_json_set(json, "resources", rows);
	wf_json_set(json, "unlabelled_ns", json_object_new_uint64(view->unlabelled_ns));
	if (filters)
		wf_json_set_text(json, "filters", filters);
	wf_json_set(json, "warnings", wf_json_texts(warnings->items, warnings->count));
	wf_json_write(out, json, true);
}

static void write_parties(const struct wf_trace *trace, const struct view *view,
			  const struct resource *resource, enum role role, FILE *out)
{
	size_t count = resource->count[role], shown = WF_MIN(count, MOST_NAMES_SHOWN);

	for (size_t i = 0; i < shown; i++) {
		const struct party *party = party_at(view, resource, role, i);

		fputs(i ? ", " : role == WAITER ? "  waiters: " : "; wakers: ", out);
		wf_write_text(out, wf_trace_text(trace, party->key.name));
		if (party->ns < resource->ns)
			fprintf(out, " %.0f%%", wf_percent(party->ns, resource->ns));
	}
	if (count > shown)
		fprintf(out, " and %zu more", count - shown);
}

static void write_table(const struct wf_trace *trace, const struct view *view, FILE *out)
{
	size_t shown = WF_MIN(view->resources.count, MOST_ROWS_SHOWN);

	if (shown)
		fprintf(out, "\n%9s %9s %9s  resource\n", "waited", "waits", "longest");
	for (const struct resource *resource = view->resources.items;
	     shown && resource < view->resources.items + shown; resource++) {
		fprintf(out, "%9s %9s %9s  ", wf_duration_text(resource->ns).text,
			wf_count_text(resource->waits).text,
			wf_duration_text(resource->longest).text);
		wf_write_text(out, wf_trace_text(trace, resource->key.label));
		if (resource->key.pid)
			fprintf(out, " in process %d", resource->key.pid);
		fprintf(out, "\n%31s", "");
		write_parties(trace, view, resource, WAITER, out);
		write_parties(trace, view, resource, WAKER, out);
		fputc('\n', out);
	}
	if (view->resources.count > shown)
		fprintf(out, "\n%s smaller ones are left out; --json has all.\n",
			wf_count_text(view->resources.count - shown).text);
	if (view->unlabelled_ns)
		fprintf(out,
			"\n%s of blocked time has no resource; 'wakeflame offcpu --resources' "
			"shows where.\n",
			wf_duration_text(view->unlabelled_ns).text);
}

static void resources_write(struct wf_host *host, void *state, FILE *out)
{
	const struct view *view = state;

	if (wf_host_options(host)->json) {
		write_json(host, view, out);
		return;
	}
	if (!view->resources.count)
		wf_notes_add(
			wf_host_warnings(host),
			"there is nothing to show: no wait that the filters leave has a resource");
	wf_host_write_notes(host, out);
	write_table(wf_host_trace(host), view, out);
}

static void resources_destroy(void *state)
{
	struct view *view = state;

	wf_table_free(&view->resources);
	wf_table_free(&view->parties.table);
}

const struct wf_view wf_view_resources = {
	.name = "resources",
	.summary = "waiting time by file, lock, peer, disk and quota",
	.unit = WF_UNIT_NS,
	.grouping = WF_BY_NAME,
	.needs = WF_NEEDS_SWITCHES,
	.reach = WF_REACH_WAITS,
	.has_json = true,
	.has_own_groups = true,
	.state_size = sizeof(struct view),
	.span = resources_span,
	.end = resources_end,
	.write_text = resources_write,
	.destroy = resources_destroy,
};
