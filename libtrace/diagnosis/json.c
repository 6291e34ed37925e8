#include <json-c/json.h>

#include <wakeflame/json.h>
#include <wakeflame/text.h>

#include "advice.h"
#include "changes.h"
#include "libtrace/paths/paths.h"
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
	const struct wf_label *labels = &finding->story.labels[place];
	wf_name label = labels[0].name && !labels[0].is_example ? labels[0].name
			: labels[1].is_example			? 0
								: labels[1].name;

	if (place == WF_END_RESOURCE && cause->stall)
		label = cause->stall;
	/* Through a waker, the group's own wait has a resource of its own. */
	if (cause->kind == WF_CAUSE_STEAL &&
	    (place == WF_END_RESOURCE || !finding->story.route.own.call))
		wf_json_set_text(object, "resource", WF_STEAL_LABEL);
	else
		wf_json_set_text(object, "resource", text_or_null(diagnosis, label));
}

static void set_site(struct json_object *object, const struct wf_diagnosis *diagnosis,
		     const struct wf_site_words *words)
{
	wf_json_set_text(object, "site",
			 words->call ? wf_site_text(diagnosis->trace, words).text : NULL);
}

/* The last waker is the cause's group, and not a step on the way to it. */
static void set_cause(struct json_object *object, const struct wf_diagnosis *diagnosis,
		      const struct wf_finding *finding)
{
	const struct wf_story *story = &finding->story;
	const struct wf_cause *cause = wf_cause_at(diagnosis, finding->key.cause);
	wf_name holder = cause->holder ?: story->holder;
	struct wf_names wakers = wf_names_of(diagnosis, cause->group ? story->route.via : 0);
	struct json_object *via = json_object_new_array(), *end = json_object_new_object();

	for (size_t i = 0; i < wakers.count; i++)
		if (i + 1 < wakers.count || holder || wf_names_at(wakers, i) == story->route.held)
			wf_json_append(via, wf_json_text(wf_trace_text(diagnosis->trace,
								       wf_names_at(wakers, i))));
	wf_json_set_text(end, "group",
			 text_or_null(diagnosis, holder
							 ?: wakers.count ? cause->group
									 : 0));
	if (cause->kind == WF_CAUSE_RUNNING)
		wf_json_set_text(
			end, "site",
			text_or_null(diagnosis, story->code.function ?: story->code.innermost));
	else
		set_site(end, diagnosis, holder ? &(struct wf_site_words){ 0 } : &story->route.end);
	set_resource(end, diagnosis, finding, WF_END_RESOURCE);
	wf_json_set_text(end, "machine", cause->is_in_host ? "host" : NULL);
	wf_json_set(object, "via", via);
	wf_json_set(object, "cause", end);
}

static struct json_object *describe(const struct wf_diagnosis *diagnosis,
				    const struct wf_finding *finding)
{
	const struct wf_group_totals *group = &diagnosis->groups.items[finding->key.group];
	struct json_object *object = json_object_new_object();
	WF_SCOPED(wf_words_free) struct wf_words options = wf_finding_options(diagnosis, finding);

	wf_json_set_text(object, "class", finding->key.class == WF_FINDING_HELD ? "held" : "idle");
	wf_json_set_text(object, "group", wf_trace_text(diagnosis->trace, finding->key.group));
	wf_json_set(object, "threads", json_object_new_uint64(group->threads));
	wf_json_set(object, "ns", json_object_new_uint64(finding->ns));
	wf_json_set(object, "share", json_object_new_double(wf_finding_share(diagnosis, finding)));
	wf_json_set(object, "waits", json_object_new_uint64(finding->waits.count));
	set_percentile(object, "median_ns", finding, 50);
	set_percentile(object, "p99_ns", finding, 99);
	set_percentile(object, "max_ns", finding, 100);
	set_site(object, diagnosis, &finding->story.route.own);
	set_resource(object, diagnosis, finding, WF_OWN_RESOURCE);
	set_cause(object, diagnosis, finding);
	wf_json_set(object, "inferred",
		    json_object_new_boolean(wf_finding_doubts(finding, WF_DOUBT_INFERRED)));
	wf_json_set(object, "estimated", json_object_new_boolean(finding->estimated));
	wf_json_set_text(object, "text", wf_finding_text(diagnosis, finding).text);
	wf_json_set(object, "options", wf_json_texts(options.items, options.count));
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
		wf_json_set_text(object, "site",
				 part->key.is_stolen ? WF_STEAL_LABEL
						     : text_or_null(diagnosis, part->key.call));
		wf_json_set(object, "ns", json_object_new_uint64(part->ns));
		wf_json_set(
			object, "share",
			json_object_new_double((double)part->ns / (double)diagnosis->critical_ns));
		wf_json_set_text(object, "text", wf_part_text(diagnosis, part).text);
		wf_json_append(parts, object);
	}
	return parts;
}

static struct json_object *list_interrupted(const struct wf_diagnosis *diagnosis)
{
	struct json_object *list = json_object_new_array();

	wf_vec_for_each(group, &diagnosis->interrupted) {
		struct json_object *object = json_object_new_object();

		wf_json_set_text(object, "group", wf_trace_text(diagnosis->trace, group->key));
		wf_json_set(object, "ns", json_object_new_uint64(group->ns));
		wf_json_set(object, "share", json_object_new_double(group->share));
		wf_json_set_text(object, "handler",
				 wf_trace_text(diagnosis->trace, group->handler));
		wf_json_set_text(object, "text", wf_interrupted_text(diagnosis, group).text);
		wf_json_append(list, object);
	}
	return list;
}

static struct json_object *describe_changes(const struct wf_diagnosis *diagnosis)
{
	WF_SCOPED(wf_changes_free) struct wf_changes changes = wf_find_changes(diagnosis);
	struct json_object *object = json_object_new_object(), *list = json_object_new_array();

	wf_vec_for_each(change, &changes.list) {
		struct json_object *row = json_object_new_object();

		wf_json_set_text(
			row, "group",
			wf_trace_text(change->diagnosis->trace, change->finding->key.group));
		wf_json_set(row, "ns", json_object_new_uint64(change->ns));
		wf_json_set(row, "base_ns", json_object_new_uint64(change->base_ns));
		wf_json_set_text(row, "text",
				 wf_finding_text(change->diagnosis, change->finding).text);
		wf_json_append(list, row);
	}
	wf_json_set(object, "held_ns", json_object_new_uint64(changes.held_ns));
	wf_json_set(object, "base_held_ns", json_object_new_uint64(changes.base_held_ns));
	wf_json_set(object, "growth_percent", json_object_new_double(wf_growth_percent(&changes)));
	wf_json_set(object, "changes", list);
	return object;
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
		else if (finding->key.class != WF_FINDING_FOLDED)
			wf_json_append(findings, describe(diagnosis, finding));
	}
	wf_notes_add_all(&notes, warnings, NULL);
	if (tracing_ns)
		wf_notes_add(&notes,
			     "%s of the waiting was tracing's own cost, and is in no finding",
			     wf_duration_text(tracing_ns).text);
	if (wf_recording_advice(diagnosis))
		wf_notes_add(&notes, "%s", wf_recording_advice(diagnosis));
	wf_json_set(document, "findings", findings);
	wf_json_set(document, "warnings", wf_json_texts(notes.items, notes.count));
	if (diagnosis->critical_ns)
		wf_json_set(document, "critical_path", list_critical_parts(diagnosis));
	if (diagnosis->interrupted.count)
		wf_json_set(document, "interrupts", list_interrupted(diagnosis));
	if (diagnosis->base)
		wf_json_set(document, "base", describe_changes(diagnosis));
	if (filters && *filters)
		wf_json_set_text(document, "filters", filters);
	wf_json_write(out, document, true);
}
