#include <ctype.h>

#include "holdups.h"
#include "libtrace/resources/resources.h"

#define LONGEST_NAME 256

/* The latest time that a thread was woken by a TCP segment. */
struct segment_waking {
	int32_t key;
	uint32_t ports;
	uint64_t time;
};

struct known_site {
	struct stack_pair {
		wf_stack kernel, user;
	} key;
	uint8_t purpose, hints;
	bool is_known;
};

void wf_holdups_note(struct wf_holdups *holdups, const struct wf_event *event)
{
	struct segment_waking *waking;

	if (event->type == WF_EVENT_LISTENER || event->type == WF_EVENT_TCP_LISTEN)
		wf_endpoints_listen(&holdups->endpoints, (uint16_t)event->other);
	else if (event->type == WF_EVENT_TCP_SEGMENT)
		holdups->segment = *event;
	/* The recorder gives a segment the time of the waking that it causes. */
	else if (event->type == WF_EVENT_WAKING && event->time == holdups->segment.time &&
		 event->cpu == holdups->segment.cpu &&
		 (waking = wf_table_put(&holdups->wakings, &event->other)))
		*waking = (struct segment_waking){ event->other, (uint32_t)holdups->segment.value,
						   event->time };
}

/*
 * The rules need only the scopes of a C++ or Rust name, which is not worth a demangler in the
 * static recorder: "_ZN13ObjectMonitor5enterEP10JavaThread" gives "ObjectMonitor::enter".
 */
static wf_name scoped_name(struct wf_trace *names, const char *symbol)
{
	char text[LONGEST_NAME] = "";
	const char *at = symbol;

	if (!wf_starts_with(symbol, "_Z"))
		return wf_trace_name(names, symbol);
	at += strlen("_Z");
	at += strspn(at, "NKL");
	if (wf_starts_with(at, "St")) {
		snprintf(text, sizeof(text), "std");
		at += strlen("St");
	}
	for (char *part; isdigit((unsigned char)*at);) {
		size_t length = strtoul(at, &part, 10), used = strlen(text);

		at = part + strnlen(part, length);
		/* Rust ends a name with a hash. */
		if (length != strlen("h0123456789abcdef") || *part != 'h' || *at != 'E')
			snprintf(text + used, sizeof(text) - used, "%s%.*s", used ? "::" : "",
				 (int)(at - part), part);
	}
	return wf_trace_name(names, *text ? text : symbol);
}

/* It recurses once for each frame. */
static wf_path add_frames(struct wf_holdups *holdups, const struct wf_trace *trace, wf_path path,
			  wf_stack stack, enum wf_frame_kind kind)
{
	if (!stack)
		return path;
	path = add_frames(holdups, trace, path, wf_stack_caller(trace, stack), kind);

	const struct wf_location *location = &wf_stack_top(trace, stack)->key;
	const char *module = wf_trace_text(trace, location->module);
	wf_name name =
		location->function
			? scoped_name(&holdups->names, wf_trace_text(trace, location->function))
			: wf_trace_format_name(&holdups->names, "[%s]", basename(module));
	struct wf_name_origin *origin = wf_vec_slot(&holdups->paths.origins, name);

	if (origin && location->function)
		origin->module = wf_trace_name(&holdups->names, module);
	return wf_paths_frame(&holdups->paths, path, name, kind, WF_ACTIVITY_BLOCKED);
}

static struct known_site site_of(struct wf_holdups *holdups, const struct wf_trace *trace,
				 const struct wf_wait *wait)
{
	struct stack_pair key = { wait->stack, wait->user_stack };
	struct known_site *known = wf_table_put(&holdups->sites, &key);

	if (!known || known->is_known)
		return known ? *known : (struct known_site){ 0 };
	holdups->paths.trace = &holdups->names;
	holdups->frames.paths = &holdups->paths;

	wf_path user = add_frames(holdups, trace, 0, key.user, WF_FRAME_USER);
	struct wf_site_source source = { .stacks = add_frames(holdups, trace, user, key.kernel,
							      WF_FRAME_KERNEL) };
	struct wf_site site = wf_read_site(&holdups->frames, &source);

	return *known = (struct known_site){ key, (uint8_t)site.words.purpose, site.hints, true };
}

static bool awaits_reply(const struct wf_holdups *holdups, const struct wf_thread *thread,
			 const struct wf_wait *wait)
{
	const struct segment_waking *waking = wf_table_get(&holdups->wakings, &thread->tid);
	struct wf_object object = *wf_thread_object(thread);

	if (waking && waking->time >= wait->start)
		object = (struct wf_object){ WF_RESOURCE_TCP, .number = waking->ports };
	return wf_object_end(&holdups->endpoints, &object) == WF_END_ASKS;
}

bool wf_is_holdup(struct wf_holdups *holdups, const struct wf_trace *trace,
		  const struct wf_thread *thread, const struct wf_wait *wait)
{
	/* Only a busy thread loses its stacks to the budget, and a long wait of that is news. */
	if (!wait->stack)
		return true;

	struct known_site site = site_of(holdups, trace, wait);

	if (wf_purpose_holds(site.purpose) || (wait->state == 'D' && site.purpose != WF_FOR_CHILD))
		return true;
	if (site.purpose == WF_FOR_DATA || site.purpose == WF_FOR_EVENTS)
		return awaits_reply(holdups, thread, wait);
	return site.purpose == WF_FOR_ANYTHING &&
	       (site.hints & (WF_MEANS_RESULT | WF_MEANS_WORK)) == WF_MEANS_RESULT;
}

void wf_holdups_forget(struct wf_holdups *holdups)
{
	wf_table_free(&holdups->wakings);
	wf_table_free(&holdups->sites);
	wf_frames_free(&holdups->frames);
	wf_paths_free(&holdups->paths);
	wf_trace_free(&holdups->names);
}
