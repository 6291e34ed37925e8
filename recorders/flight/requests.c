/* Decides when a dump is due. */
#include <wakeflame/text.h>

#include "flight.h"

/* What a thread does just after its wait is often of interest. */
#define TIME_AFTER_WAIT (100 * WF_MS)
/* A wait that ends shows its waker, so an open one is given this long to. */
#define LONGEST_GRACE WF_SECOND

static void request(struct flight *flight, uint64_t due, const char *reason)
{
	if (flight->request.due && flight->request.due <= due)
		return;
	flight->request.due = due;
	snprintf(flight->request.reason, sizeof(flight->request.reason), "%s", reason);
}

static void request_automatically(struct flight *flight, uint64_t due, const char *reason)
{
	if (!flight->request.due && flight->automatic_dumps++ >= flight->options.most_dumps) {
		wf_notes_add(&flight->capture->trace.warnings,
			     "markers and waits have caused all the dumps that --max-dumps allows");
		return;
	}
	request(flight, due, reason);
}

void wf_flight_note_wait(struct flight *flight, struct flight_thread *thread, uint64_t now,
			 bool ended)
{
	static const char *const verbs[] = { "waited", "was blocked for", "waited for a CPU for" };
	const struct wf_flight_options *options = &flight->options;
	uint64_t woken = thread->woken ? thread->woken : now;
	uint64_t lengths[] = { now - thread->since, woken - thread->since, now - woken };
	uint64_t length = lengths[options->wait_kind];
	char reason[sizeof(flight->request.reason)];

	if (length < options->wait + (ended ? 0 : WF_MIN(LONGEST_GRACE, options->span / 4)) ||
	    (flight->first_target && !thread->target) || (!flight->first_target && thread->kernel))
		return;
	thread->reported = true;
	snprintf(reason, sizeof(reason), "%s (%d) %s %s%s",
		 wf_trace_text(&flight->capture->trace, thread->name), thread->key,
		 verbs[options->wait_kind], wf_duration_text(length).text, ended ? "" : " so far");
	/* Putting it off loses nothing, since the dump will still reach back this far. */
	request_automatically(
		flight,
		WF_MAX(now + WF_MIN(TIME_AFTER_WAIT, options->span / 4), flight->quiet_until),
		reason);
}

void wf_flight_note_marker(struct flight *flight, const struct wf_event *marker)
{
	const char *text = wf_trace_text(&flight->capture->trace, marker->other_name);
	char reason[sizeof(flight->request.reason)];

	snprintf(reason, sizeof(reason), "the marker '%.100s'", text);
	if (!flight->options.marker || wf_starts_with(text, flight->options.marker))
		request_automatically(flight, marker->time + 1, reason);
}

void wf_capture_request_dump(struct wf_capture *capture, const char *reason)
{
	capture->flight->request.due = 0;
	request(capture->flight, wf_capture_now(capture), reason);
}

bool wf_capture_dump_is_due(const struct wf_capture *capture)
{
	const struct flight *flight = capture->flight;

	return flight && flight->request.due && flight->request.due <= flight->now;
}
