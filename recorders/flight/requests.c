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

/* The part of the wait that --dump-on-wait counts, as it stood at `time`. */
static uint64_t length_at(const struct wf_dump_requests *requests, const struct wf_open_wait *wait,
			  uint64_t time)
{
	enum wf_wait_kind kind = requests->options->wait_kind;
	uint64_t from = kind == WF_WAIT_RUNNABLE ? wait->woken : wait->start;
	uint64_t to = kind == WF_WAIT_BLOCKED ? WF_MIN(wait->woken, time) : time;

	return to - WF_MIN(from, to);
}

static void request_for_wait(struct wf_dump_requests *requests, const struct wf_open_wait *wait,
			     uint64_t now, bool ended)
{
	static const char *const verbs[] = { "waited", "was blocked for", "waited for a CPU for" };
	const struct wf_flight_options *options = requests->options;
	const struct wf_thread *thread = wait->thread;
	char reason[sizeof(requests->reason)];

	if (requests->has_target ? !thread->target : thread->kernel)
		return;
	snprintf(reason, sizeof(reason), "%s (%d) %s %s%s",
		 wf_trace_text(requests->trace, thread->name), thread->tid,
		 verbs[options->wait_kind], wf_duration_text(length_at(requests, wait, now)).text,
		 ended ? "" : " so far");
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
				     whole ? whole->woken : span->start };

	if (ends_wait && length_at(requests, &wait, span->end) >= requests->options->wait)
		request_for_wait(requests, &wait, span->end, true);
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

	if (length_at(requests, wait, check->now) >= check->limit &&
	    length_at(requests, wait, requests->last_check) < check->limit)
		request_for_wait(requests, wait, check->now, false);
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

void wf_requests_note_marker(struct wf_dump_requests *requests, const struct wf_event *marker)
{
	const char *text = wf_trace_text(requests->trace, marker->other_name);
	char reason[sizeof(requests->reason)];

	snprintf(reason, sizeof(reason), "the marker '%.100s'", text);
	if (!requests->options->marker || wf_starts_with(text, requests->options->marker))
		request_automatically(requests, marker->time + 1, reason);
}

void wf_requests_clear(struct wf_dump_requests *requests, uint64_t now)
{
	requests->due = 0;
	requests->quiet_until = now + requests->options->span / 2;
}
