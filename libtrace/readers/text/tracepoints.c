/*
 * The fields of tracepoints, as the kernel prints them and as the plugins of trace-cmd and perf do.
 * A thread's name can imitate a separator, so each search is for more text than a name can hold,
 * or from the end that no name follows.
 */
#include <ctype.h>
#include <sched.h>

#include <wakeflame/kernel.h>

#include "libtrace/ftrace/tracepoints.h"
#include "libtrace/symbols/kallsyms.h"
#include "text.h"

struct fields {
	struct wf_trace *trace;
	const char *text;
	struct wf_event *event;
	struct match match;
};

static wf_name name_between(struct fields *fields, const char *start, const char *end)
{
	return wf_trace_name_bytes(fields->trace, start, WF_MAX(end - start, 0));
}

/* Moves past `prefix`, if the text starts with it. */
static bool take(struct fields *fields, const char *prefix)
{
	if (!wf_starts_with(fields->text, prefix))
		return false;
	fields->text += strlen(prefix);
	return true;
}

/* The name before the last match of `pattern`, and the tid in it. */
static bool take_other(struct fields *fields, const char *pattern)
{
	if (!match_last(fields->text, pattern, &fields->match))
		return false;
	fields->event->other = (int32_t)fields->match.numbers[0];
	fields->event->other_name = name_between(fields, fields->text, fields->match.start);
	return true;
}

/*
 * Numbers, and the plugins' letters, are raw bits whose meaning has changed. A lone 128, which they
 * print as W or K, is I since Linux 4.14. A lone 64, or x, was dead and is now parked.
 */
static char state_letter(const char *word, size_t length)
{
	static const char old_letters[] = "SDTtZXxKW\0N";
	char flags[16] = "";

	if (isdigit((uint8_t)*word)) {
		uint64_t bits = strtoull(word, NULL, 0);

		for (size_t bit = 0, count = 0; bit < sizeof(old_letters) - 1; bit++)
			if (bits >> bit & 1 && old_letters[bit])
				flags[count++] = old_letters[bit];
		if (!(bits & 0xff))
			return 'R';
	} else {
		memcpy(flags, word, WF_MIN(length, sizeof(flags) - 1));
	}
	if (strcmp(flags, "W") == 0 || strcmp(flags, "K") == 0)
		return 'I';
	return strcmp(flags, "x") == 0 ? 'x' : wf_kernel_state_letter(flags);
}

static bool parse_switch(struct fields *fields)
{
	static const char short_form[] = ":%d [%d] %w ==> ";
	struct wf_event *event = fields->event;
	struct match *match = &fields->match, later;
	bool labelled = take(fields, "prev_comm=");

	if (!match_first(fields->text,
			 labelled ? " prev_pid=%d prev_prio=%d prev_state=%w " : short_form, match))
		return false;
	/* This form is short enough to fit in a name, so the line's own tid decides. */
	if (!labelled && match->numbers[0] != event->tid &&
	    match_first(match->start + 1, short_form, &later) && later.numbers[0] == event->tid)
		*match = later;
	event->tid = (int32_t)match->numbers[0];
	event->name = name_between(fields, fields->text, match->start);
	event->detail = state_letter(match->word, match->word_length);
	fields->text = match->end;
	if (!labelled)
		return take_other(fields, ":%d [%d]");
	take(fields, "==> ");
	return take(fields, "next_comm=") && take_other(fields, " next_pid=%d next_prio=%d");
}

static bool parse_woken(struct fields *fields)
{
	if (take(fields, "comm=") && take_other(fields, " pid=%d prio=%d"))
		return true;
	take(fields, "task ");
	return take_other(fields, ":%d [%d]");
}

static bool parse_fork(struct fields *fields)
{
	struct match *match = &fields->match;

	take(fields, "parent_");
	if (!take(fields, "comm=") ||
	    (!match_first(fields->text, " pid=%d child_comm=", match) &&
	     !match_first(fields->text, " parent_pid=%d child_comm=", match)))
		return false;
	fields->event->tid = (int32_t)match->numbers[0];
	fields->event->name = name_between(fields, fields->text, match->start);
	fields->text = match->end;
	return take_other(fields, " child_pid=%d");
}

static bool parse_new_task(struct fields *fields)
{
	struct match child;

	if (!match_at(fields->text, "pid=%d comm=", &child))
		return false;
	fields->text = child.end;
	if (!take_other(fields, " clone_flags=%x"))
		return false;
	fields->event->other = (int32_t)child.numbers[0];
	fields->event->flags = fields->match.numbers[0] & CLONE_THREAD ? WF_FLAG_SAME_PROCESS : 0;
	return true;
}

static bool parse_rename(struct fields *fields)
{
	struct match renamed;
	bool has_tid = match_at(fields->text, "pid=%d ", &renamed);

	if (!match_first(fields->text, " newcomm=", &fields->match))
		return false;
	fields->text = fields->match.end;
	if (!take_other(fields, " oom_score_adj=%d"))
		return false;
	fields->event->other = has_tid ? (int32_t)renamed.numbers[0] : 0;
	return true;
}

static bool parse_exec(struct fields *fields)
{
	if (!take(fields, "filename=") || !take_other(fields, " pid=%d old_pid=%d"))
		return false;
	fields->event->tid = (int32_t)fields->match.numbers[0];
	fields->event->other = (int32_t)fields->match.numbers[1];
	return true;
}

static bool parse_exit(struct fields *fields)
{
	struct wf_event *event = fields->event;

	if (!parse_woken(fields))
		return false;
	event->tid = event->other;
	event->name = event->other_name;
	event->other = 0;
	event->other_name = 0;
	return true;
}

static bool parse_hrtimer(struct fields *fields)
{
	struct match *match = &fields->match;

	if (!match_first(fields->text, "function=%w", match))
		return true;

	size_t length = strcspn(match->word, " /+.");

	if (wf_kernel_is_quota_timer(match->word)) {
		const char *timer = strstr(fields->text, "hrtimer=");

		fields->event->type = WF_EVENT_QUOTA_TIMER;
		fields->event->value = timer ? strtoull(timer + strlen("hrtimer="), NULL, 16) : 0;
	}
	for (const char *const *tick = wf_kernel_tick_functions; *tick; tick++) {
		if (strlen(*tick) == length && wf_starts_with(match->word, *tick)) {
			fields->event->type = WF_EVENT_SAMPLE;
			fields->event->flags = WF_FLAG_TICK;
		}
	}
	return true;
}

static bool parse_attach(struct fields *fields)
{
	const char *path = strstr(fields->text, " dst_path=");

	if (!path)
		return false;
	fields->text = path + strlen(" dst_path=");
	return take_other(fields, " pid=%d comm=");
}

static bool parse_marker(struct fields *fields)
{
	take(fields, "tracing_mark_write: ");
	fields->event->other_name = wf_trace_name(fields->trace, fields->text);
	return true;
}

/* Those whose text has dialects. The others are read as libtrace/ftrace/tracepoints.c describes. */
static const struct {
	const char *name;
	enum wf_event_type type;
	bool (*parse)(struct fields *fields);
} tracepoints[] = {
	{ "sched_switch", WF_EVENT_SWITCH, parse_switch },
	{ "sched_waking", WF_EVENT_WAKING, parse_woken },
	{ "sched_wakeup", WF_EVENT_WAKEUP, parse_woken },
	{ "sched_wakeup_new", WF_EVENT_FORK, parse_woken },
	{ "sched_process_fork", WF_EVENT_FORK, parse_fork },
	{ "task_newtask", WF_EVENT_FORK, parse_new_task },
	{ "task_rename", WF_EVENT_RENAME, parse_rename },
	{ "sched_process_exec", WF_EVENT_EXEC, parse_exec },
	{ "sched_process_exit", WF_EVENT_EXIT, parse_exit },
	{ "hrtimer_expire_entry", WF_EVENT_OTHER, parse_hrtimer },
	{ "cgroup_attach_task", WF_EVENT_CGROUP_ATTACH, parse_attach },
	{ "tracing_mark_write", WF_EVENT_MARKER, parse_marker },
	{ "print", WF_EVENT_MARKER, parse_marker },
};

static size_t find_tracepoint(const char *name)
{
	size_t i = 0;

	while (i < WF_COUNT(tracepoints) && strcmp(name, tracepoints[i].name) != 0)
		i++;
	return i;
}

bool is_tracepoint_name(const char *name)
{
	const struct wf_decoder *decoder = wf_decoder_of(NULL, name);

	return wf_starts_with(name, "sched_") || find_tracepoint(name) < WF_COUNT(tracepoints) ||
	       (decoder && decoder->name[0] != '_');
}

bool parse_tracepoint(struct wf_trace *trace, const char *name, const char *text,
		      struct wf_event *event)
{
	struct fields fields = { .trace = trace, .text = text, .event = event };
	size_t i = find_tracepoint(name);

	if (i == WF_COUNT(tracepoints)) {
		const struct wf_decoder *decoder = wf_decoder_of(NULL, name);
		struct wf_fields values = { .trace = trace, .tracepoint = name };

		if (decoder && decoder->printed && match_fields(text, decoder->printed, &values))
			wf_decode(decoder, &values, event);
		/* Other systems' tracepoints have the same suffixes as the vectors'. */
		else if (decoder && decoder->printed && decoder->name[0] != '_')
			return false;
	} else {
		event->type = tracepoints[i].type;
		if (!tracepoints[i].parse(&fields))
			return false;
	}
	if (event->type == WF_EVENT_OTHER)
		event->other_name = wf_trace_name(trace, name);
	return true;
}
