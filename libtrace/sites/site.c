#include "site.h"

/* A program's own functions for waiting are at most this many frames deep. */
#define MOST_HELPERS 8

struct reading {
	struct wf_frames *frames;
	struct wf_trace *trace;
	wf_path at; /* the frames that are still to be read, from the innermost on */
	struct wf_site site;
	const struct wf_rule *rule; /* that says most so far, or NULL */
};

static bool is_at(const struct reading *reading, enum wf_frame_kind kind)
{
	return reading->at && wf_paths_last(reading->frames->paths, reading->at).kind == kind;
}

static wf_name name_at(const struct reading *reading)
{
	return wf_paths_last(reading->frames->paths, reading->at).name;
}

static void step(struct reading *reading)
{
	reading->at = wf_paths_last(reading->frames->paths, reading->at).before;
}

static enum wf_purpose purpose_of(const struct wf_rule *rule)
{
	return rule ? rule->purpose : WF_FOR_ANYTHING;
}

static void read_notes(struct reading *reading)
{
	for (; is_at(reading, WF_FRAME_NOTE); step(reading)) {
		const char *note = wf_trace_text(reading->trace, name_at(reading));

		reading->site.is_tracing |= strcmp(note, "[tracing]") == 0;
		reading->site.is_from_before |= strcmp(note, "[before trace]") == 0;
	}
}

/* A wait for a bit sleeps as its caller tells it to. */
static bool waits_for_bit(const char *function)
{
	return wf_starts_with(function, "out_of_line_wait_on_bit") ||
	       wf_starts_with(function, "__wait_on_bit");
}

/* The innermost rule says most: a write may be waiting for a page fault. */
static void read_kernel(struct reading *reading)
{
	struct wf_site *site = &reading->site;
	const char *named_by_rule = NULL;
	wf_name innermost = 0;

	for (bool is_last = true; is_at(reading, WF_FRAME_KERNEL); step(reading)) {
		struct wf_kernel_frame frame = wf_kernel_frame(reading->frames, name_at(reading));
		unsigned int flags = wf_rule_flags(frame.rule);

		site->flags |= flags;
		site->is_disk |=
			flags & (is_last ? WF_RULE_DISK | WF_RULE_DISK_IF_LAST : WF_RULE_DISK);
		is_last &= waits_for_bit(wf_trace_text(reading->trace, name_at(reading)));
		if (!innermost && !(flags & WF_RULE_ONLY_SLEEPS))
			innermost = name_at(reading);
		if (!named_by_rule && (flags & WF_RULE_NAMES_CALL))
			named_by_rule = frame.rule->noun;
		if (!purpose_of(reading->rule))
			reading->rule = frame.rule;
		site->words.call = frame.call ?: site->words.call;
	}
	if (named_by_rule && (!site->words.call || purpose_of(reading->rule) == WF_FOR_TIME))
		site->words.call = wf_trace_name(reading->trace, named_by_rule);
	if (!site->words.call)
		site->words.call =
			innermost ?: wf_trace_name(reading->trace, "a call with no stack");
}

/*
 * Whether the rule of an outer wrapper says more than the one so far. A sleep can end at a
 * safepoint, and taking the GIL uses a condition variable; but a runtime's idle thread stays idle.
 */
static bool overrules(const struct wf_rule *outer, const struct wf_rule *inner)
{
	enum wf_purpose purpose = purpose_of(outer), known = purpose_of(inner);

	if (!outer || (!purpose && !outer->noun))
		return false;
	if (inner && inner->subject != WF_ON_FUNCTION &&
	    (wf_purpose_holds(known) || known == WF_FOR_CALLER))
		return false;
	if (wf_purpose_holds(purpose) || purpose == WF_FOR_WORK)
		return true;
	return purpose ? !wf_purpose_holds(known) : !known;
}

static void read_wrappers(struct reading *reading)
{
	for (; is_at(reading, WF_FRAME_USER); step(reading)) {
		struct wf_user_frame frame = wf_user_frame(reading->frames, name_at(reading));

		if (frame.code != WF_CODE_WRAPPER)
			return;
		reading->site.wrappers++;
		reading->site.flags |= wf_rule_flags(frame.rule);
		if (overrules(frame.rule, reading->rule))
			reading->rule = frame.rule;
	}
}

static void read_label(struct reading *reading, wf_name label)
{
	const struct wf_rule *rule =
		label ? wf_find_rule(WF_ON_LABEL, wf_trace_text(reading->trace, label)) : NULL;

	if (rule && (rule->noun || !wf_purpose_holds(purpose_of(reading->rule))))
		reading->rule = rule;
}

/*
 * Steps over the program's own functions for waiting, and returns what their names mean. Whatever
 * waits inside one of those is a part of it.
 */
static unsigned int skip_helpers(struct reading *reading)
{
	struct reading ahead = *reading;
	unsigned int meanings = 0;

	for (int i = 0; i < MOST_HELPERS && is_at(&ahead, WF_FRAME_USER); i++) {
		wf_name name = name_at(&ahead);
		struct wf_user_frame frame = wf_user_frame(ahead.frames, name);

		if (frame.code != WF_CODE_STRIPPED && !(frame.meanings & WF_MEANS_WAITING))
			break;
		step(&ahead);
		if (!(frame.meanings & WF_MEANS_ONLY_WAITING) ||
		    (meanings & WF_MEANS_LOCK & ~frame.meanings))
			continue;
		meanings |= frame.meanings;
		reading->site.words.helper = name;
		reading->at = ahead.at;
	}
	return meanings;
}

static void read_function(struct reading *reading)
{
	for (; is_at(reading, WF_FRAME_USER) && !reading->site.words.function; step(reading)) {
		struct wf_user_frame frame = wf_user_frame(reading->frames, name_at(reading));

		if (frame.code == WF_CODE_MISSING)
			return;
		if (frame.code == WF_CODE_NAMED) {
			reading->site.words.function = name_at(reading);
			reading->site.hints = frame.meanings;
		}
	}
}

static void measure_program(struct reading *reading)
{
	struct wf_site *site = &reading->site;
	uint32_t so_far = 0;

	site->program = is_at(reading, WF_FRAME_USER) ? reading->at : 0;
	for (; is_at(reading, WF_FRAME_USER); step(reading)) {
		uint32_t link[] = { so_far, name_at(reading) };
		enum wf_frame_code code = wf_user_frame(reading->frames, link[1]).code;

		site->is_truncated |= code == WF_CODE_MISSING;
		site->is_interpreted |= code == WF_CODE_INTERPRETED;
		site->depth += code != WF_CODE_WRAPPER;
		so_far = wf_hash(link, sizeof(link));
		/* A stack cut in a thread's start-up code is at the same place as a whole one. */
		if (!site->place || (code != WF_CODE_WRAPPER && code != WF_CODE_MISSING))
			site->place = so_far;
	}
	if (site->is_truncated || site->is_interpreted)
		site->depth = 0;
}

static void weigh_names(struct wf_site *site, unsigned int of_helpers)
{
	enum wf_purpose purpose = site->words.purpose;
	unsigned int all = of_helpers | site->hints;

	if (purpose == WF_FOR_TIME && (site->hints & WF_MEANS_RETRY))
		site->words.purpose = WF_FOR_RESULT;
	if (purpose != WF_FOR_ANYTHING && purpose != WF_FOR_EVENTS)
		return;
	if (all & WF_MEANS_LOCK) {
		site->words.purpose = WF_FOR_LOCK;
		site->words.noun = 0;
		site->is_guess = !(of_helpers & WF_MEANS_LOCK);
		site->flags |= WF_RULE_OWN_WORD;
	} else if (all & WF_MEANS_SLEEP) {
		site->hints |= WF_MEANS_WORK;
	}
}

struct wf_site wf_read_site(struct wf_frames *frames, const struct wf_site_source *source)
{
	struct reading reading = { frames, frames->paths->trace, .at = source->stacks };
	struct wf_site *site = &reading.site;

	read_notes(&reading);
	read_kernel(&reading);
	read_label(&reading, source->stall);

	bool has_user_stack = is_at(&reading, WF_FRAME_USER);
	bool is_kernels = source->is_uninterruptible && purpose_of(reading.rule) != WF_FOR_CHILD;

	read_wrappers(&reading);
	read_label(&reading, source->resource);
	site->words.purpose = is_kernels ? WF_FOR_KERNEL : purpose_of(reading.rule);
	if (!is_kernels && reading.rule && reading.rule->noun &&
	    !(reading.rule->flags & WF_RULE_NAMES_CALL))
		site->words.noun = wf_trace_name(reading.trace, reading.rule->noun);

	wf_path program = reading.at;
	unsigned int of_helpers = skip_helpers(&reading);

	read_function(&reading);
	reading.at = program;
	measure_program(&reading);
	read_notes(&reading);
	site->is_runtimes = has_user_stack && !site->program;
	weigh_names(site, of_helpers);
	return *site;
}
