#include <json-c/json.h>

#include <wakeflame/bytes.h>
#include <wakeflame/json.h>
#include <wakeflame/text.h>

#include "wording.h"
#include "writers.h"

static const char *text_or_null(const struct wf_diagnosis *diagnosis, wf_name name)
{
	return name ? wf_trace_text(diagnosis->trace, name) : NULL;
}

/* By nearest rank. Steal is time without waits, so it has none. */
static void set_percentile(struct json_object *object, const char *key,
			   const struct wf_finding *finding, unsigned int percent)
{
	if (finding->waits.count)
		wf_json_set(
			object, key,
			json_object_new_uint64(wf_lengths_percentile(&finding->waits, percent)));
	else
		wf_json_set_text(object, key, NULL);
}

/* `place` is that of a resource, and its stall's is the next. */
static void set_resource(struct json_object *object, const struct wf_diagnosis *diagnosis,
			 const struct wf_finding *finding, enum wf_label_place place)
{
	const struct wf_cause *cause = wf_cause_at(diagnosis, finding->key.cause);
	wf_name label = finding->labels.at[place] ?: finding->labels.at[place + 1];

	if (place == WF_END_RESOURCE && cause->stall)
		label = cause->stall;
	wf_json_set_text(object, "resource",
			 cause->kind == WF_CAUSE_STEAL ? "[steal]"
						       : text_or_null(diagnosis, label));
}

/* The last waker is the cause's group, and not a step on the way to it. */
static void set_cause(struct json_object *object, const struct wf_diagnosis *diagnosis,
		      const struct wf_finding *finding)
{
	const struct wf_cause *cause = wf_cause_at(diagnosis, finding->key.cause);
	bool ends_at_disk_user = cause->kind == WF_CAUSE_CALL && cause->holder;
	struct wf_names wakers = wf_cause_via(diagnosis, cause);
	struct json_object *via = json_object_new_array(), *end = json_object_new_object();
	wf_name group = wakers.count && !ends_at_disk_user ? wf_names_at(wakers, wakers.count - 1)
							   : cause->holder;

	for (size_t i = 0; i + !ends_at_disk_user < wakers.count; i++)
		wf_json_append(
			via, wf_json_text(wf_trace_text(diagnosis->trace, wf_names_at(wakers, i))));
	wf_json_set_text(end, "group", text_or_null(diagnosis, group));
	wf_json_set_text(end, "site", text_or_null(diagnosis, ends_at_disk_user ? 0 : cause->call));
	set_resource(end, diagnosis, finding, WF_END_RESOURCE);
	wf_json_set_text(end, "machine", NULL);
	wf_json_set(object, "via", via);
	wf_json_set(object, "cause", end);
}

static struct json_object *options_of(const struct wf_diagnosis *diagnosis,
				      const struct wf_finding *finding)
{
	WF_SCOPED(wf_drop_memory)
	char *name = wf_text_clean(wf_trace_text(diagnosis->trace, finding->key.group));
	WF_SCOPED(wf_buffer_free) struct wf_buffer pattern = { 0 };
	struct json_object *words = json_object_new_array();
	static const char any_number[] = "[0-9]+";

	wf_vec_push(&pattern, '^');
	for (const char *at = name; at && *at; at++) {
		if (*at == '*' && diagnosis->groups.items[finding->key.group].is_pool) {
			wf_buffer_add(&pattern, any_number, strlen(any_number));
			continue;
		}
		if (strchr("\\^$.[|()*+?{", *at))
			wf_vec_push(&pattern, '\\');
		wf_vec_push(&pattern, *at);
	}
	if (finding->outside_target)
		wf_json_append(words, wf_json_text("--all"));
	wf_json_append(words, wf_json_text("--comm"));
	if (wf_vec_push(&pattern, '$') && wf_vec_push(&pattern, '\0'))
		wf_json_append(words, wf_json_text((const char *)pattern.items));
	return words;
}

static struct json_object *describe(const struct wf_diagnosis *diagnosis,
				    const struct wf_finding *finding)
{
	const struct wf_group_totals *group = &diagnosis->groups.items[finding->key.group];
	struct json_object *object = json_object_new_object();

	wf_json_set_text(object, "class", finding->key.class == WF_FINDING_HELD ? "held" : "idle");
	wf_json_set_text(object, "group", wf_trace_text(diagnosis->trace, finding->key.group));
	wf_json_set(object, "threads", json_object_new_uint64(group->threads));
	wf_json_set(object, "ns", json_object_new_uint64(finding->ns));
	wf_json_set(object, "share",
		    json_object_new_double((double)finding->ns / (double)group->ns));
	wf_json_set(object, "waits", json_object_new_uint64(finding->waits.count));
	set_percentile(object, "median_ns", finding, 50);
	set_percentile(object, "p99_ns", finding, 99);
	set_percentile(object, "max_ns", finding, 100);
	wf_json_set_text(object, "site", text_or_null(diagnosis, finding->site));
	set_resource(object, diagnosis, finding, WF_OWN_RESOURCE);
	set_cause(object, diagnosis, finding);
	wf_json_set(object, "inferred", json_object_new_boolean(false));
	wf_json_set(object, "estimated", json_object_new_boolean(finding->estimated));
	wf_json_set_text(object, "text", wf_finding_text(diagnosis, finding).text);
	wf_json_set(object, "options", options_of(diagnosis, finding));
	return object;
}

static struct json_object *list_critical_parts(const struct wf_diagnosis *diagnosis)
{
	static const char *const states[WF_SPAN_KINDS] = { "running", "runnable", "blocked",
							   "unknown" };
	struct json_object *parts = json_object_new_array();

	wf_vec_for_each(part, &diagnosis->critical_path) {
		struct json_object *object = json_object_new_object();

		wf_json_set_text(object, "step", wf_step_text(diagnosis, part).text);
		wf_json_set_text(object, "state", states[part->key.kind]);
		wf_json_set_text(object, "site", text_or_null(diagnosis, part->key.call));
		wf_json_set(object, "ns", json_object_new_uint64(part->ns));
		wf_json_set(
			object, "share",
			json_object_new_double((double)part->ns / (double)diagnosis->critical_ns));
		wf_json_set_text(object, "text", wf_part_text(diagnosis, part).text);
		wf_json_append(parts, object);
	}
	return parts;
}

void wf_diagnosis_write_json(const struct wf_diagnosis *diagnosis, const struct wf_notes *warnings,
			     const char *filters, FILE *out)
{
	struct json_object *document = json_object_new_object(),
			   *findings = json_object_new_array();
	WF_SCOPED(wf_notes_free) struct wf_notes notes = { 0 };
	uint64_t tracing_ns = 0;

	wf_vec_for_each(finding, &diagnosis->findings) {
		if (finding->key.class == WF_FINDING_TRACING)
			tracing_ns += finding->ns;
		else
			wf_json_append(findings, describe(diagnosis, finding));
	}
	wf_notes_add_all(&notes, warnings, NULL);
	if (tracing_ns)
		wf_notes_add(&notes,
			     "%s of the waiting was tracing's own cost, and is in no finding",
			     wf_duration_text(tracing_ns).text);
	wf_json_set(document, "findings", findings);
	wf_json_set(document, "warnings", wf_json_texts(notes.items, notes.count));
	if (diagnosis->critical_ns)
		wf_json_set(document, "critical_path", list_critical_parts(diagnosis));
	if (filters && *filters)
		wf_json_set_text(document, "filters", filters);
	wf_json_write(out, document, true);
}
