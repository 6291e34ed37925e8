#include <stdarg.h>

#include <wakeflame/text.h>

#include "wording.h"

#define ARROW " \u2190 "
#define LONGEST_DETAIL 400
#define LONGEST_NAME 200
/* With fewer waits than this, the 99th percentile is the longest. */
#define WAITS_FOR_A_PERCENTILE 100

struct telling {
	struct wf_sentence sentence;
	const struct wf_trace *trace;
	const struct wf_story *story;
	const struct wf_cause *cause;
	wf_name waiter;
};

void wf_append(struct wf_sentence *sentence, const char *format, ...)
{
	size_t length = strlen(sentence->text);
	va_list args;

	va_start(args, format);
	vsnprintf(sentence->text + length, sizeof(sentence->text) - length, format, args);
	va_end(args);
}

/* Appends nothing for the name 0. */
static void append_name(struct wf_sentence *sentence, const struct wf_trace *trace,
			const char *before, wf_name name)
{
	const char *text = wf_trace_text(trace, name);

	if (name)
		wf_append(sentence, "%s%.*s%s", before, LONGEST_NAME, text,
			  strlen(text) <= LONGEST_NAME ? ""
			  : *text == '['	       ? "...]"
						       : "...");
}

bool wf_label_has_name(const struct wf_trace *trace, wf_name label)
{
	const char *text = wf_trace_text(trace, label);

	return strchr(text, ' ') && !wf_starts_with(text, "[futex 0x");
}

/* Returns whether it had anything to say. */
static bool append_label(struct wf_sentence *sentence, const struct wf_trace *trace,
			 const char *before, struct wf_label label)
{
	if (!wf_label_has_name(trace, label.name))
		return false;
	append_name(sentence, trace, before, label.name);
	wf_append(sentence, "%s", label.is_example ? " and others" : "");
	return true;
}

static void append_place(struct wf_sentence *sentence, const struct wf_trace *trace,
			 const struct wf_site_words *words)
{
	append_name(sentence, trace, " in ", words->function ?: words->helper);
}

static void append_lock(struct wf_sentence *sentence, const struct wf_trace *trace,
			const struct wf_site_words *words, struct wf_label label)
{
	bool is_on_file = wf_starts_with(wf_trace_text(trace, label.name), "[lock ");

	if (words->noun || is_on_file)
		append_name(sentence, trace, "", words->noun ?: words->call);
	else if (words->helper && words->function)
		wf_append(sentence, "a lock (%.*s)", LONGEST_NAME,
			  wf_trace_text(trace, words->helper));
	else
		wf_append(sentence, "a lock");
	/* The variable of a runtime's own lock is of no interest. */
	if (!label.is_example && !wf_starts_with(wf_trace_text(trace, words->noun), "the "))
		append_label(sentence, trace, is_on_file ? " on " : " ", label);
	append_place(sentence, trace, words);
}

struct wf_sentence wf_lock_text(const struct wf_trace *trace, const struct wf_site_words *words,
				wf_name label)
{
	struct wf_sentence sentence = { "" };

	append_lock(&sentence, trace, words, (struct wf_label){ .name = label });
	return sentence;
}

struct wf_sentence wf_site_text(const struct wf_trace *trace, const struct wf_site_words *words)
{
	struct wf_sentence sentence = { "" };

	append_name(&sentence, trace, "", words->function ?: words->helper);
	wf_append(&sentence, *sentence.text ? " (%s)" : "%s", wf_trace_text(trace, words->call));
	return sentence;
}

struct wf_sentence wf_code_text(const struct wf_trace *trace, const struct wf_hot_code *code)
{
	struct wf_sentence sentence = { "" };

	append_name(&sentence, trace, "", code->innermost);
	append_name(&sentence, trace, " under ", code->caller);
	return sentence;
}

static void append_obstacle(struct telling *telling, const struct wf_site_words *words,
			    enum wf_label_place place)
{
	struct wf_sentence *sentence = &telling->sentence;

	if (words->purpose == WF_FOR_LOCK) {
		append_lock(sentence, telling->trace, words, telling->story->labels[place]);
		return;
	}
	if (words->purpose == WF_FOR_ROOM)
		wf_append(sentence, "room for its %s in ",
			  wf_trace_text(telling->trace, words->call));
	append_name(sentence, telling->trace, "", words->noun);
	append_label(sentence, telling->trace, " ", telling->story->labels[place]);
	append_place(sentence, telling->trace, words);
}

/* A label, such as [domain web], says itself whose it is. */
static void append_neighbour(struct wf_sentence *sentence, const struct wf_trace *trace,
			     wf_name name)
{
	append_name(sentence, trace, *wf_trace_text(trace, name) == '[' ? "" : "the host's ", name);
}

static void append_thief(struct wf_sentence *sentence, const struct wf_trace *trace, wf_name thief)
{
	const char *text = wf_trace_text(trace, thief);

	wf_append(sentence, "the hypervisor, which ");
	if (!thief || strcmp(text, "[unknown]") == 0) {
		wf_append(sentence, "ran something else");
	} else if (strcmp(text, "[idle]") == 0) {
		wf_append(sentence, "left the CPU idle");
	} else if (wf_starts_with(text, "[throttled ")) {
		append_name(sentence, trace, "held the guest to its quota, ", thief);
	} else {
		wf_append(sentence, "ran ");
		append_neighbour(sentence, trace, thief);
	}
}

static void append_disk_user(struct telling *telling)
{
	const struct wf_cause *cause = telling->cause;
	struct wf_sentence *sentence = &telling->sentence;
	bool is_backend = strcmp(wf_trace_text(telling->trace, cause->stall), "[runqueue]") == 0;

	if (!cause->is_in_host) {
		append_name(sentence, telling->trace, ", behind the requests of ", cause->holder);
		append_name(sentence, telling->trace, " on ", cause->stall);
		return;
	}
	wf_append(sentence, is_backend ? ", whose backend waited for a CPU behind "
				       : ", behind the requests of ");
	append_neighbour(sentence, telling->trace, cause->holder);
	append_name(sentence, telling->trace,
		    *wf_trace_text(telling->trace, cause->holder) == '[' ? " on the host's "
									 : " on its ",
		    is_backend ? 0 : cause->stall);
}

static void append_call(struct telling *telling)
{
	const struct wf_route *route = &telling->story->route;
	const struct wf_cause *cause = telling->cause;
	const struct wf_label *labels = telling->story->labels;
	struct wf_sentence *sentence = &telling->sentence;
	wf_name stall = labels[WF_END_STALL].name;

	append_name(sentence, telling->trace, "",
		    route->end.purpose == WF_FOR_TIME && route->end.noun ? route->end.noun
									 : route->end.call);
	append_name(sentence, telling->trace, " on ",
		    route->end.purpose == WF_FOR_ANYTHING ? route->end.noun : 0);
	wf_append(sentence, "%s", route->is_disk || cause->holder ? " (disk I/O)" : "");

	bool has_resource = append_label(
		sentence, telling->trace,
		route->end.purpose == WF_FOR_ANYTHING && route->end.noun ? " " : " on ",
		labels[WF_END_RESOURCE]);

	if ((stall != cause->stall || cause->is_in_host) && stall != labels[WF_END_RESOURCE].name)
		append_name(sentence, telling->trace, has_resource ? " and " : " on ", stall);
	append_place(sentence, telling->trace, &route->end);
	append_disk_user(telling);
}

/* Returns what is to stand before the next part. */
static const char *append_link(struct telling *telling, const char *before,
			       const struct wf_site_words *words, enum wf_label_place place)
{
	wf_append(&telling->sentence, "%s", before);
	append_obstacle(telling, words, place);
	return words->purpose == WF_FOR_LOCK ? ", held by " : ARROW;
}

static const char *append_group(struct telling *telling, const char *before, wf_name group,
				bool is_another)
{
	wf_append(&telling->sentence, "%s%s%s", before, is_another ? "another " : "",
		  wf_trace_text(telling->trace, group));
	return ARROW;
}

static void append_route(struct telling *telling, struct wf_names via)
{
	const struct wf_route *route = &telling->story->route;
	const char *before = "for ";

	if (wf_is_obstacle(&route->own))
		before = append_link(telling, before, &route->own, WF_OWN_RESOURCE);
	if (!telling->cause->group) {
		wf_append(&telling->sentence, "%sother threads", before);
		return;
	}
	for (size_t i = 0; i < via.count; i++) {
		wf_name group = wf_names_at(via, i);
		bool is_last = i + 1 == via.count;

		if (!i && route->held && !wf_names_include(via, route->held)) {
			before = append_group(telling, before, route->held,
					      route->held == telling->waiter);
			before = append_link(telling, before, &route->hold, WF_HOLD_RESOURCE);
		}
		before = append_group(telling,
				      i == 1 && route->left_out ? ARROW "..." ARROW : before, group,
				      group == telling->waiter);
		if (group == route->held)
			before = append_link(telling, before, &route->hold, WF_HOLD_RESOURCE);
		if (group == route->held && is_last)
			append_group(telling, before, group, true);
	}
}

static void append_end(struct telling *telling, bool has_route)
{
	const struct wf_story *story = telling->story;
	const struct wf_cause *cause = telling->cause;
	struct wf_sentence *sentence = &telling->sentence;
	const char *was = cause->group ? "was" : "were";

	switch ((enum wf_cause_kind)cause->kind) {
	case WF_CAUSE_CALL:
		wf_append(sentence, has_route				? ARROW
				    : wf_is_obstacle(&story->route.end) ? "for "
									: "in ");
		if (wf_is_obstacle(&story->route.end))
			append_obstacle(telling, &story->route.end, WF_END_RESOURCE);
		else
			append_call(telling);
		wf_append(sentence, "%s",
			  story->route.timed_out ? ", until its timeout"
			  : cause->lacks_waker	 ? " (no waker seen)"
						 : "");
		break;
	case WF_CAUSE_RESTING:
		wf_append(sentence, ", which %s idle in %s", was,
			  wf_trace_text(telling->trace, cause->call));
		break;
	case WF_CAUSE_THROTTLED:
		wf_append(sentence, has_route ? ARROW : "for ");
		append_name(sentence, telling->trace, "a CPU quota that was spent, ", cause->stall);
		break;
	case WF_CAUSE_RUNNING:
		wf_append(sentence, ", which %s running%s%s", was, story->code.innermost ? " " : "",
			  wf_code_text(telling->trace, &story->code).text);
		break;
	case WF_CAUSE_RUNNABLE:
		wf_append(sentence, ARROW "a CPU");
		append_name(sentence, telling->trace, ", mostly held by ", story->holder);
		break;
	case WF_CAUSE_UNKNOWN:
		wf_append(sentence, ", whose time is unknown");
		break;
	case WF_CAUSE_BUSY_CPU:
		wf_append(sentence, "for a CPU%s",
			  !cause->group	  ? " held by other threads"
			  : cause->holder ? ""
					  : ", whose holder is unknown");
		append_name(sentence, telling->trace, " held by ", cause->holder);
		break;
	case WF_CAUSE_IDLE_CPU:
		wf_append(sentence, "for an idle CPU to start it (wake-up latency or steal)");
		break;
	case WF_CAUSE_STEAL:
		wf_append(sentence, has_route ? ARROW : "for ");
		append_thief(sentence, telling->trace, cause->holder);
		wf_append(sentence, " (steal)");
		break;
	case WF_CAUSE_TRACING:
		wf_append(sentence, "for a fork or exit that perf's events held up");
		break;
	case WF_CAUSE_RECORDER:
		wf_append(sentence, "for the recorder");
		break;
	case WF_CAUSE_DEADLOCK:
		wf_append(sentence, "for locks that nothing let go of, probably a deadlock: %s",
			  wf_trace_text(telling->trace, cause->function));
		break;
	}
}

static void append_own_wait(struct telling *telling)
{
	const struct wf_site_words *own = &telling->story->route.own;
	struct wf_sentence *sentence = &telling->sentence;

	if (wf_is_obstacle(own) ||
	    (!own->function &&
	     !wf_label_has_name(telling->trace, telling->story->labels[WF_OWN_RESOURCE].name)))
		return;
	wf_append(sentence, "; its own wait was");
	append_label(sentence, telling->trace, " on ", telling->story->labels[WF_OWN_RESOURCE]);
	if (own->function)
		wf_append(sentence, " in %.*s", LONGEST_NAME,
			  wf_site_text(telling->trace, own).text);
}

struct wf_sentence wf_story_text(const struct wf_diagnosis *diagnosis, wf_name waiter,
				 const struct wf_story *story)
{
	struct telling telling = {
		{ "" }, diagnosis->trace, story, wf_cause_at(diagnosis, story->cause), waiter
	};
	struct wf_names via = wf_names_of(diagnosis, story->route.via);
	bool has_route =
		telling.cause->kind < WF_CAUSE_BUSY_CPU && (via.count || !telling.cause->group);

	if (has_route)
		append_route(&telling, via);
	append_end(&telling, has_route);
	if (has_route)
		append_own_wait(&telling);
	return telling.sentence;
}

static void append_lengths(struct wf_sentence *sentence, const struct wf_finding *finding)
{
	const struct wf_lengths *waits = &finding->waits;

	if (!waits->count || finding->key.class != WF_FINDING_HELD || finding->never_ends)
		return;
	wf_append(sentence, "; %s%s wait%s", finding->is_rare ? "rare but long, " : "",
		  wf_count_text(waits->count).text, waits->count > 1 ? "s" : "");
	if (waits->count == 1)
		return;
	wf_append(sentence, ", median %s", wf_duration_text(wf_lengths_percentile(waits, 50)).text);
	if (waits->count >= WAITS_FOR_A_PERCENTILE)
		wf_append(sentence, ", p99 %s",
			  wf_duration_text(wf_lengths_percentile(waits, 99)).text);
	wf_append(sentence, ", longest %s", wf_duration_text(waits->longest).text);
}

struct wf_sentence wf_finding_text(const struct wf_diagnosis *diagnosis,
				   const struct wf_finding *finding)
{
	static const char *const doubts[] = { [WF_DOUBT_TRUNCATED] = "has a truncated stack",
					      [WF_DOUBT_BEFORE_TRACE] =
						      "is in waits that began before the trace" };
	const struct wf_cause *cause = wf_cause_at(diagnosis, finding->key.cause);
	wf_name group = finding->key.group;
	double percent = 100 * wf_finding_share(diagnosis, finding);
	struct wf_sentence sentence = { "" };

	wf_append(&sentence, "%s waited %.*f%% of %s time %s",
		  wf_trace_text(diagnosis->trace, group),
		  percent<1, percent,
			  wf_names_of(diagnosis, diagnosis->groups.items[group].names).count> 1
			  ? "their"
			  : "its",
		  wf_story_text(diagnosis, group, &finding->story).text);
	if (finding->never_ends && finding->key.class == WF_FINDING_HELD &&
	    cause->kind != WF_CAUSE_DEADLOCK)
		wf_append(&sentence, "; it is stuck there");
	if (wf_finding_doubts(finding, WF_DOUBT_INFERRED))
		wf_append(&sentence, " (inferred)");
	if (finding->estimated)
		wf_append(&sentence, " (estimated)");
	append_lengths(&sentence, finding);
	for (enum wf_doubt doubt = 0;
	     doubt < WF_COUNT(doubts) && finding->key.class == WF_FINDING_HELD; doubt++)
		if (wf_finding_doubts(finding, doubt))
			wf_append(&sentence, "; %.0f%% of it %s",
				  wf_percent(finding->doubts[doubt], finding->ns), doubts[doubt]);
	return sentence;
}

struct wf_sentence wf_step_text(const struct wf_diagnosis *diagnosis,
				const struct wf_path_part *part)
{
	struct wf_sentence sentence = { "" };

	wf_append(&sentence, "%s", wf_trace_text(diagnosis->trace, part->key.name));
	if (part->key.detail)
		wf_append(&sentence, " %.*s", LONGEST_DETAIL,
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

	if (part->key.is_stolen) {
		wf_append(&sentence, ", waiting for ");
		append_thief(&sentence, diagnosis->trace, part->key.thief);
		wf_append(&sentence, " (steal)");
		return sentence;
	}
	wf_append(&sentence, ", %s%s", doings[part->key.kind],
		  wf_trace_text(diagnosis->trace, part->key.call));
	append_name(&sentence, diagnosis->trace, " quota, ", part->key.throttle);
	if (part->key.waker)
		wf_append(&sentence, " for %s", wf_trace_text(diagnosis->trace, part->key.waker));
	return sentence;
}

struct wf_sentence wf_interrupted_text(const struct wf_diagnosis *diagnosis,
				       const struct wf_interrupted *group)
{
	struct wf_sentence sentence = { "" };

	wf_append(&sentence, "Interrupts took %.0f%% of the running time", 100 * group->share);
	append_name(&sentence, diagnosis->trace, " of ", group->key);
	append_name(&sentence, diagnosis->trace,
		    group->handler_ns > group->ns / 2 ? ", mostly " : ", above all ",
		    group->handler);
	return sentence;
}
