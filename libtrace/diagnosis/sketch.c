#include <wakeflame/text.h>

#include "wording.h"
#include "writers.h"

#define MOST_CHARACTERS 30

static void add_step(struct wf_sketch *sketch, const char *role, const char *text)
{
	struct wf_sketch_step *step = &sketch->steps[sketch->count];
	size_t size = wf_text_prefix(text, MOST_CHARACTERS);

	if (!*text || sketch->count == WF_COUNT(sketch->steps))
		return;
	snprintf(step->text, sizeof(step->text), "%.*s%s", (int)size, text,
		 text[size] ? "\u2026" : "");
	step->role = role;
	sketch->count++;
}

static void add_obstacle(struct wf_sketch *sketch, const struct wf_trace *trace,
			 const struct wf_site_words *words)
{
	if (wf_is_obstacle(words))
		add_step(sketch, "blocked",
			 words->noun ? wf_trace_text(trace, words->noun) : "a lock");
}

static void add_cause(struct wf_sketch *sketch, const struct wf_trace *trace,
		      const struct wf_story *story, const struct wf_cause *cause)
{
	wf_name holder = cause->holder ?: story->holder;

	switch ((enum wf_cause_kind)cause->kind) {
	case WF_CAUSE_CALL:
	case WF_CAUSE_RESTING:
		add_step(sketch, "blocked", wf_site_text(trace, &story->route.end).text);
		add_step(sketch, "blocked",
			 wf_trace_text(trace, cause->stall ?: story->labels[WF_END_STALL].name));
		break;
	case WF_CAUSE_RUNNING:
		add_step(sketch, "running",
			 story->code.innermost ? wf_trace_text(trace, story->code.innermost)
					       : "running");
		break;
	case WF_CAUSE_RUNNABLE:
	case WF_CAUSE_BUSY_CPU:
	case WF_CAUSE_IDLE_CPU:
		add_step(sketch, "runnable",
			 cause->kind == WF_CAUSE_IDLE_CPU ? "an idle CPU" : "a CPU");
		break;
	case WF_CAUSE_THROTTLED:
		add_step(sketch, "runnable", wf_trace_text(trace, cause->stall));
		break;
	case WF_CAUSE_STEAL:
		add_step(sketch, "steal", "steal");
		break;
	case WF_CAUSE_DEADLOCK:
		add_step(sketch, "blocked", "probably a deadlock");
		break;
	default:
		add_step(sketch, "unknown", "unknown");
	}
	add_step(sketch, "thread", wf_trace_text(trace, holder));
}

struct wf_sketch wf_sketch_finding(const struct wf_diagnosis *diagnosis,
				   const struct wf_finding *finding)
{
	const struct wf_trace *trace = diagnosis->trace;
	const struct wf_route *route = &finding->story.route;
	const struct wf_cause *cause = wf_cause_at(diagnosis, finding->key.cause);
	struct wf_names via =
		wf_names_of(diagnosis, cause->kind < WF_CAUSE_BUSY_CPU ? route->via : 0);
	struct wf_sketch sketch = { 0 };

	add_step(&sketch, "thread", wf_trace_text(trace, finding->key.group));
	if (via.count)
		add_obstacle(&sketch, trace, &route->own);
	if (via.count && route->held && !wf_names_include(via, route->held)) {
		add_step(&sketch, "thread", wf_trace_text(trace, route->held));
		add_obstacle(&sketch, trace, &route->hold);
	}
	for (size_t i = 0; i < via.count; i++) {
		const char *name = wf_trace_text(trace, wf_names_at(via, i));

		add_step(&sketch, "thread", name);
		if (wf_names_at(via, i) != route->held)
			continue;
		add_obstacle(&sketch, trace, &route->hold);
		if (i + 1 == via.count)
			add_step(&sketch, "thread", name);
	}
	add_cause(&sketch, trace, &finding->story, cause);
	return sketch;
}
