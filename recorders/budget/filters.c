/* Tells the kernel whose stacks to take. */
#include "budget.h"

/* Of common_flags. A softirq's waking needs its stack, to tell loopback traffic. */
#define IN_HARDIRQ "common_flags&8"
#define IN_SOFTIRQ "common_flags&16"

#define DRAIN_INTERVAL (10 * WF_MS)

static void add_text(struct wf_buffer *filter, const char *text)
{
	wf_buffer_add(filter, text, strlen(text));
}

static void add_none_is_stormy(struct wf_buffer *filter, const struct budget *budget,
			       const char *field)
{
	char term[48];

	wf_vec_for_each(stormy, &budget->stormy) {
		snprintf(term, sizeof(term), "%s%s!=%d", stormy == budget->stormy.items ? "" : "&&",
			 field, stormy->tid);
		add_text(filter, term);
	}
}

/* Which events get a stack. The idle task's switches never need one. */
static char *filter_for(const struct budget *budget, enum wf_sparing sparing, bool in_window)
{
	struct wf_buffer filter = { 0 };

	if (in_window || !budget->stormy.count)
		return wf_strdup(sparing == WF_SPARE_SWITCH ? "common_pid!=0" : "common_pid>=0");
	if (sparing == WF_SPARE_WAKING) {
		add_text(&filter, "(");
		add_none_is_stormy(&filter, budget, "pid");
		add_text(&filter, ")||((" IN_SOFTIRQ "||(");
		add_none_is_stormy(&filter, budget, "common_pid");
		add_text(&filter, "))&&!(" IN_HARDIRQ "))");
	} else {
		add_none_is_stormy(&filter, budget, "common_pid");
		add_text(&filter, "&&common_pid!=0");
	}
	if (!wf_vec_push(&filter, '\0'))
		wf_vec_free(&filter);
	return (char *)filter.items;
}

static struct wf_error *set_filter(struct budget *budget, const struct budgeted_event *event,
				   bool in_window)
{
	WF_SCOPED(wf_drop_memory) char *filter = filter_for(budget, event->sparing, in_window);

	if (!filter)
		return wf_memory_check();
	return wf_instance_write_event(&budget->capture->instances[INSTANCE_MAIN], event->system,
				       event->event, "filter", filter);
}

struct wf_error *wf_budget_follow(struct budget *budget, const struct wf_tracepoint *tracepoint)
{
	struct budgeted_event event = { .sparing = tracepoint->sparing };

	snprintf(event.system, sizeof(event.system), "%s", tracepoint->system);
	snprintf(event.event, sizeof(event.event), "%s", tracepoint->event);
	wf_vec_push(&budget->events, event);
	return event.sparing == WF_SPARE_SWITCH ? set_filter(budget, &event, false)
						: wf_memory_check();
}

struct wf_error *wf_budget_apply(struct budget *budget)
{
	struct wf_capture *capture = budget->capture;

	wf_vec_for_each(event, &budget->events) {
		WF_SCOPED(wf_drop_memory)
		char *filter =
			budget->stormy.count ? filter_for(budget, event->sparing, false) : NULL;

		WF_TRY(set_filter(budget, event, false));
		if (capture->user.source && capture->user.source->spare &&
		    event->sparing != WF_SPARE_HANDLER)
			WF_TRY(capture->user.source->spare(capture->user.state, event->sparing,
							   filter));
	}
	return NULL;
}

/* Each write waits for a grace period, in which the buffers fill. */
static struct wf_error *set_window(struct budget *budget, bool open)
{
	struct wf_capture *capture = budget->capture;
	const struct wf_user_source *source = capture->user.source;
	bool has_window = source && source->window;

	wf_vec_for_each(event, &budget->events) {
		if (event->sparing == WF_SPARE_HANDLER)
			continue;
		if (has_window && open)
			source->window(capture->user.state, event->sparing, true);
		WF_TRY(set_filter(budget, event, open));
		if (has_window && !open)
			source->window(capture->user.state, event->sparing, false);
		WF_TRY(wf_drain_buffers(capture));
	}
	return NULL;
}

struct wf_error *wf_budget_open_window(struct budget *budget, uint64_t ns)
{
	uint64_t end = wf_monotonic_time() + ns;

	WF_TRY(set_window(budget, true));
	for (uint64_t now; (now = wf_monotonic_time()) < end;) {
		wf_capture_sleep(budget->capture, WF_MIN(end - now, DRAIN_INTERVAL));
		WF_TRY(wf_drain_buffers(budget->capture));
	}
	return set_window(budget, false);
}
