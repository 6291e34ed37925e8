#include "chosen_event.h"
#include "libtrace/events/kinds.h"
#include "libtrace/ftrace/tracepoints.h"

static void start(struct wf_chosen_event *chosen)
{
	const char *fact = wf_trace_fact(chosen->trace, "sampled_event");
	const char *colon = strchr(chosen->name, ':'), *name = colon ? colon + 1 : chosen->name;
	const struct wf_decoder *decoder = wf_decoder_of(NULL, name);

	chosen->has_started = true;
	chosen->is_inputs_choice = fact && strcmp(fact, chosen->name) == 0;
	/* Each of these is the only source of its kind of event. */
	if (decoder && strcmp(decoder->name, name) == 0 && decoder->type != WF_EVENT_SAMPLE &&
	    (wf_event_kind(decoder->type)->traits & WF_KIND_HAS_STACK))
		chosen->decoder = decoder;
	wf_trace_set_fact(chosen->trace, "sampled_event", chosen->name);
}

static bool is_of_chosen_kind(const struct wf_chosen_event *chosen, const struct wf_event *event)
{
	const struct wf_event_kind *kind = wf_event_kind(event->type);
	const struct wf_decoder *decoder = chosen->decoder;

	if (event->type == WF_EVENT_OTHER)
		return wf_is_same_tracepoint(wf_trace_text(chosen->trace, event->other_name),
					     chosen->name);
	if (decoder && event->type == decoder->type)
		return !(kind->traits & WF_KIND_IS_HANDLER) || event->detail == decoder->detail;
	return kind->name && strcmp(kind->name, chosen->name) == 0;
}

struct wf_error *wf_chosen_event_take(void *context, const struct wf_event *given)
{
	struct wf_chosen_event *chosen = context;
	struct wf_event event = *given;

	if (!chosen->has_started)
		start(chosen);
	if (!wf_event_is_record(&event))
		return chosen->sink.event(chosen->sink.context, &event);

	bool is_chosen = chosen->is_inputs_choice ? event.flags & WF_FLAG_CHOSEN
						  : is_of_chosen_kind(chosen, &event);

	if (event.type == WF_EVENT_SAMPLE) {
		if (!is_chosen && (!chosen->is_inputs_choice || (event.flags & WF_FLAG_TICK)))
			return NULL;
		/* The timer's own tracepoint is shown with the interrupt that it is in. */
		event.flags &= chosen->is_inputs_choice ? 0 : WF_FLAG_TICK;
		chosen->samples++;
	} else if (is_chosen) {
		struct wf_event sample = wf_sample_of(&event);

		chosen->samples++;
		WF_TRY(chosen->sink.event(chosen->sink.context, &sample));
	}
	event.flags &= ~(WF_FLAG_CHOSEN | (event.type == WF_EVENT_IRQ_ENTRY ? WF_FLAG_TICK : 0));
	return chosen->sink.event(chosen->sink.context, &event);
}

struct wf_error *wf_chosen_event_check(const struct wf_chosen_event *chosen)
{
	if (chosen->samples)
		return NULL;
	return wf_fail(WF_ERR_NO_DATA, "it has no event '%s'; 'wakeflame dump' shows what it has",
		       chosen->name);
}
