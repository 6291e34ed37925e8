#include <stdarg.h>

#include <wakeflame/text.h>

#include "wording.h"

#define ARROW " \u2190 "
#define LONGEST_DETAIL 400
#define LONGEST_LABEL 200

static WF_PRINTF(2, 3) void append(struct wf_sentence *sentence, const char *format, ...)
{
	size_t length = strlen(sentence->text);
	va_list args;

	va_start(args, format);
	vsnprintf(sentence->text + length, sizeof(sentence->text) - length, format, args);
	va_end(args);
}

static void append_label(struct wf_sentence *sentence, const struct wf_trace *trace,
			 const char *before, wf_name label)
{
	const char *text = wf_trace_text(trace, label);

	if (label)
		append(sentence, "%s%.*s%s", before, LONGEST_LABEL, text,
		       strlen(text) > LONGEST_LABEL ? "...]" : "");
}

/* 0 for a label that only says what kind of thing it is, such as [pipe]. */
static wf_name with_name(const struct wf_trace *trace, wf_name label)
{
	return strchr(wf_trace_text(trace, label), ' ') ? label : 0;
}

static void append_call(struct wf_sentence *sentence, const struct wf_trace *trace,
			const struct wf_cause *cause, const struct wf_labels *labels)
{
	wf_name resource = with_name(trace, labels->at[WF_END_RESOURCE]),
		stall = labels->at[WF_END_STALL];

	append(sentence, "%s%s", wf_trace_text(trace, cause->call),
	       cause->is_disk ? " (disk I/O)" : "");
	append_label(sentence, trace, " on ", resource);
	append_label(sentence, trace, resource ? " and " : " on ",
		     stall == cause->stall || stall == resource ? 0 : stall);
	append_label(sentence, trace, ", behind the requests of ", cause->holder);
	append_label(sentence, trace, " on ", cause->stall);
	if (cause->lacks_waker)
		append(sentence, " (no waker seen)");
}

struct wf_sentence wf_cause_text(const struct wf_diagnosis *diagnosis, wf_name waiter, uint32_t id,
				 const struct wf_labels *labels)
{
	const struct wf_trace *trace = diagnosis->trace;
	const struct wf_cause *cause = wf_cause_at(diagnosis, id);
	const char *holder = wf_trace_text(trace, cause->holder);
	struct wf_names via = wf_cause_via(diagnosis, cause);
	struct wf_sentence sentence = { "" };
	bool is_anonymous = cause->left_out == WF_LEAVES_OUT_ALL;

	if (is_anonymous && cause->kind != WF_CAUSE_BUSY_CPU)
		append(&sentence, "for other threads");
	for (size_t i = 0; i < via.count; i++)
		append(&sentence, "%s%s%s%s", i ? ARROW : "for ",
		       i == 1 && cause->left_out ? "..." ARROW : "",
		       wf_names_at(via, i) == waiter ? "another " : "",
		       wf_trace_text(trace, wf_names_at(via, i)));
	switch ((enum wf_cause_kind)cause->kind) {
	case WF_CAUSE_CALL:
		append(&sentence, via.count || is_anonymous ? ARROW : "in ");
		append_call(&sentence, trace, cause, labels);
		break;
	case WF_CAUSE_THROTTLED:
		append(&sentence, via.count || is_anonymous ? ARROW : "for ");
		append_label(&sentence, trace, "a CPU quota that was spent, ", cause->stall);
		break;
	case WF_CAUSE_RUNNING:
		append(&sentence, is_anonymous ? ", which were running" : ", which was running");
		break;
	case WF_CAUSE_RUNNABLE:
		append(&sentence, ARROW "a CPU%s%s", cause->holder ? ", mostly held by " : "",
		       holder);
		break;
	case WF_CAUSE_UNKNOWN:
		append(&sentence, ", whose time is unknown");
		break;
	case WF_CAUSE_BUSY_CPU:
		append(&sentence, "for a CPU%s%s", cause->holder || is_anonymous ? " held by " : "",
		       is_anonymous ? "other threads" : holder);
		break;
	case WF_CAUSE_IDLE_CPU:
		append(&sentence, "for an idle CPU to start it (wake-up latency or steal)");
		break;
	case WF_CAUSE_STEAL:
		append(&sentence,
		       "for the hypervisor, which ran something else (steal, estimated)");
		break;
	case WF_CAUSE_TRACING:
		append(&sentence, "for a fork or exit that perf's events held up");
		break;
	}
	if (via.count || is_anonymous)
		append_label(&sentence, trace, "; its own wait was on ",
			     with_name(trace, labels->at[WF_OWN_RESOURCE]));
	return sentence;
}

struct wf_sentence wf_finding_text(const struct wf_diagnosis *diagnosis,
				   const struct wf_finding *finding)
{
	wf_name group = finding->key.group;
	double percent = wf_percent(finding->ns, diagnosis->groups.items[group].ns);
	struct wf_sentence sentence = { "" };

	append(&sentence, "%s waited %.*f%% of its time %s", wf_trace_text(diagnosis->trace, group),
	       percent < 1, percent,
	       wf_cause_text(diagnosis, group, finding->key.cause, &finding->labels).text);
	if (finding->estimated &&
	    wf_cause_at(diagnosis, finding->key.cause)->kind != WF_CAUSE_STEAL)
		append(&sentence, " (estimated)");
	return sentence;
}

struct wf_sentence wf_step_text(const struct wf_diagnosis *diagnosis,
				const struct wf_path_part *part)
{
	struct wf_sentence sentence = { "" };

	append(&sentence, "%s", wf_trace_text(diagnosis->trace, part->key.name));
	if (part->key.detail)
		append(&sentence, " %.*s", LONGEST_DETAIL,
		       wf_trace_text(diagnosis->trace, part->key.detail));
	return sentence;
}

struct wf_sentence wf_part_text(const struct wf_diagnosis *diagnosis,
				const struct wf_path_part *part)
{
	static const char *const doings[] = { [WF_RUNNING] = "running",
					      [WF_RUNNABLE] = "waiting for a CPU",
					      [WF_BLOCKED] = "waiting in ",
					      [WF_UNKNOWN] = "whose time is unknown" };
	struct wf_sentence sentence = wf_step_text(diagnosis, part);

	append(&sentence, ", %s%s", doings[part->key.kind],
	       wf_trace_text(diagnosis->trace, part->key.call));
	append_label(&sentence, diagnosis->trace, " quota, ", part->key.throttle);
	if (part->key.waker)
		append(&sentence, " for %s", wf_trace_text(diagnosis->trace, part->key.waker));
	return sentence;
}
