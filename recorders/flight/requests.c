#include <wakeflame/text.h>

#include "requests.h"

/* What a thread does just after its wait is often of interest. */
#define TIME_AFTER_WAIT (100 * WF_MS)
/* A wait that has ended shows its waker, so an open one gets this much longer to end. */
#define LONGEST_GRACE WF_SECOND

static void request(struct wf_dump_requests *requests, uint64_t due, const char *reason)
{
	if (requests->due && requests->due <= due)
		return;
	requests->due = due;
	snprintf(requests->reason, sizeof(requests->reason), "%s", reason);
}

static void request_automatically(struct wf_dump_requests *requests, uint64_t due,
				  const char *reason)
{
	if (!requests->due && requests->automatic_dumps++ >= requests->options->most_dumps) {
		wf_notes_add(&requests->trace->warnings,
			     "markers and waits have caused all the dumps that --max-dumps allows");
		return;
	}
	request(requests, due, reason);
}

void wf_requests_force(struct wf_dump_requests *requests, uint64_t due, const char *reason)
{
	requests->due = 0;
	request(requests, due, reason);
}

/* That part of the wait, as it stood at `time`. */
static uint64_t length_at(enum wf_wait_kind kind, const struct wf_open_wait *wait, uint64_t time)
{
	uint64_t from = kind == WF_WAIT_RUNNABLE ? wait->woken : wait->start;
	uint64_t to = kind == WF_WAIT_BLOCKED ? WF_MIN(wait->woken, time) : time;

	return to - WF_MIN(from, to);
}

static bool is_watched(const struct wf_dump_requests *requests, const struct wf_thread *thread)
{
	const struct wf_pattern *names = &requests->options->threads;

	if (requests->has_target && !thread->target)
		return false;
	return names->text ? wf_pattern_matches(names, wf_trace_text(requests->trace, thread->name))
			   : requests->has_target || !thread->kernel;
}

/* Finds which part of the wait counts, if that has reached `limit` by `time`. */
static bool counts(struct wf_dump_requests *requests, const struct wf_open_wait *wait,
		   uint64_t time, uint64_t limit, enum wf_wait_kind *kind)
{
	*kind = requests->options->wait_kind;
	if (length_at(*kind, wait, time) < limit || !is_watched(requests, wait->thread))
		return false;
	if (*kind == WF_WAIT_ANY || *kind == WF_WAIT_RUNNABLE || wait->woken == wait->start ||
	    wf_is_holdup(&requests->holdups, requests->trace, wait->thread, wait->wait))
		return true;
	if (*kind == WF_WAIT_BLOCKED)
		return false;
	/* Once an idle thread has been woken, it has work to do. */
	*kind = WF_WAIT_RUNNABLE;
	return length_at(*kind, wait, time) >= limit;
}

static void request_for_wait(struct wf_dump_requests *requests, const struct wf_open_wait *wait,
			     enum wf_wait_kind kind, uint64_t now, bool ended)
{
	static const char *const verbs[] = { "waited", "was blocked for", "waited for a CPU for",
					     "waited" };
	const struct wf_flight_options *options = requests->options;
	const struct wf_thread *thread = wait->thread;
	char reason[sizeof(requests->reason)];

	snprintf(reason, sizeof(reason), "%s (%d) %s %s%s",
		 wf_trace_text(requests->trace, thread->name), thread->tid, verbs[kind],
		 wf_duration_text(length_at(kind, wait, now)).text, ended ? "" : " so far");
	/* Putting it off loses nothing, since the dump will still reach back this far. */
	request_automatically(
		requests,
		WF_MAX(now + WF_MIN(TIME_AFTER_WAIT, options->span / 4), requests->quiet_until),
		reason);
}

void wf_requests_note_span(void *context, const struct wf_span *span)
{
	struct wf_dump_requests *requests = context;
	const struct wf_wait *whole = span->wait;
	/* A new thread's first wait is just a runnable span. Others count at their last span. */
	bool ends_wait = whole ? whole->complete && span->end == whole->end
			       : span->kind == WF_RUNNABLE && span->cpu != WF_NO_CPU;
	struct wf_open_wait wait = { span->thread, whole ? whole->start : span->start,
				     whole ? whole->woken : span->start, whole };
	enum wf_wait_kind kind;

	if (ends_wait && counts(requests, &wait, span->end, requests->options->wait, &kind))
		request_for_wait(requests, &wait, kind, span->end, true);
}

struct check {
	struct wf_dump_requests *requests;
	uint64_t now, limit;
};

/* Only the check at which a wait passes the limit counts it. */
static void check_wait(void *context, const struct wf_open_wait *wait)
{
	const struct check *check = context;
	struct wf_dump_requests *requests = check->requests;
	enum wf_wait_kind kind = requests->options->wait_kind;
	bool is_old_news = wait->woken == UINT64_MAX &&
			   length_at(kind, wait, requests->last_check) >= check->limit;

	if (!is_old_news && counts(requests, wait, check->now, check->limit, &kind) &&
	    length_at(kind, wait, requests->last_check) < check->limit)
		request_for_wait(requests, wait, kind, check->now, false);
}

void wf_requests_check_open_waits(struct wf_dump_requests *requests,
				  const struct wf_timeline *timeline, uint64_t now)
{
	const struct wf_flight_options *options = requests->options;
	struct check check = { requests, now,
			       options->wait + WF_MIN(LONGEST_GRACE, options->span / 4) };

	wf_timeline_visit_open_waits(timeline, check_wait, &check);
	requests->last_check = now;
}

static void note_marker(struct wf_dump_requests *requests, const struct wf_event *marker)
{
	const char *text = wf_trace_text(requests->trace, marker->other_name);
	char reason[sizeof(requests->reason)];

	snprintf(reason, sizeof(reason), "the marker '%.100s'", text);
	if (!requests->options->marker || wf_starts_with(text, requests->options->marker))
		request_automatically(requests, marker->time + 1, reason);
}

void wf_requests_note_event(void *context, const struct wf_event *event)
{
	struct wf_dump_requests *requests = context;

	if (event->type == WF_EVENT_MARKER)
		note_marker(requests, event);
	else if (event->type == WF_EVENT_TARGET)
		requests->has_target = true;
	else if (requests->options->wait)
		wf_holdups_note(&requests->holdups, event);
}

void wf_requests_clear(struct wf_dump_requests *requests, uint64_t now)
{
	requests->due = 0;
	requests->quiet_until = now + requests->options->span / 2;
}
