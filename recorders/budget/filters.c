#include "filters.h"

/* Of common_flags. */
#define IN_HARDIRQ "common_flags&8"
#define IN_SOFTIRQ "common_flags&16"

#define DRAIN_INTERVAL (10 * WF_MS)

static void add_text(struct wf_buffer *filter, const char *text)
{
	wf_buffer_add(filter, text, strlen(text));
}

static void add_none_is_spared(struct wf_buffer *filter, const struct wf_stack_filters *filters,
			       const char *field)
{
	char term[80];

	for (size_t i = 0; i < filters->spared.count; i++) {
		struct wf_range tids = filters->spared.tids[i];

		if (tids.first == tids.last)
			snprintf(term, sizeof(term), "%s!=%d", field, tids.first);
		else
			snprintf(term, sizeof(term), "(%s<%d||%s>%d)", field, tids.first, field,
				 tids.last);
		add_text(filter, i ? "&&" : "");
		add_text(filter, term);
	}
}

/* Which events get a stack. The idle task's switches never need one. */
static char *filter_for(const struct wf_stack_filters *filters, enum wf_sparing sparing,
			bool in_window)
{
	struct wf_buffer filter = { 0 };

	if (in_window || !filters->spared.count)
		return wf_strdup(sparing == WF_SPARE_SWITCH ? "common_pid!=0" : "common_pid>=0");
	if (sparing == WF_SPARE_WAKING) {
		add_text(&filter, "(");
		add_none_is_spared(&filter, filters, "pid");
		add_text(&filter, filters->keeps_softirqs ? ")||((" IN_SOFTIRQ "||("
							  : ")||((common_pid!=0&&(");
		add_none_is_spared(&filter, filters, "common_pid");
		add_text(&filter, "))&&!(" IN_HARDIRQ "))");
	} else {
		add_none_is_spared(&filter, filters, "common_pid");
		add_text(&filter, "&&common_pid!=0");
	}
	if (!wf_vec_push(&filter, '\0'))
		wf_vec_free(&filter);
	return (char *)filter.items;
}

/* It may wait for an RCU grace period, so its callers drain the buffers between two of these. */
static struct wf_error *set_filter(struct wf_stack_filters *filters,
				   const struct wf_tracepoint *event, bool in_window)
{
	WF_SCOPED(wf_drop_memory) char *filter = filter_for(filters, event->sparing, in_window);

	if (!filter)
		return wf_memory_check();
	return wf_instance_write_event(filters->instance, event->system, event->event, "filter",
				       filter);
}

struct wf_error *wf_stack_filters_add(struct wf_stack_filters *filters,
				      const struct wf_tracepoint *tracepoint)
{
	wf_vec_push(&filters->events, *tracepoint);
	return tracepoint->sparing == WF_SPARE_SWITCH ? set_filter(filters, tracepoint, false)
						      : wf_memory_check();
}

struct wf_error *wf_stack_filters_spare(struct wf_stack_filters *filters,
					const struct wf_spared *spared, bool keeps_softirqs)
{
	struct wf_user_stage *user = filters->user;

	filters->spared = *spared;
	filters->keeps_softirqs = keeps_softirqs;
	wf_vec_for_each(event, &filters->events) {
		WF_SCOPED(wf_drop_memory)
		char *filter = spared->count ? filter_for(filters, event->sparing, false) : NULL;

		WF_TRY(set_filter(filters, event, false));
		if (user && user->method->spare && event->sparing != WF_SPARE_HANDLER)
			WF_TRY(user->method->spare(user, event->sparing, filter, spared));
		WF_TRY(filters->drain(filters->context));
	}
	return NULL;
}

static struct wf_error *set_window(struct wf_stack_filters *filters, bool open)
{
	struct wf_user_stage *user = filters->user;
	bool has_window = user && user->method->window;

	wf_vec_for_each(event, &filters->events) {
		if (event->sparing == WF_SPARE_HANDLER)
			continue;
		if (has_window && open)
			user->method->window(user, event->sparing, true);
		WF_TRY(set_filter(filters, event, open));
		if (has_window && !open)
			user->method->window(user, event->sparing, false);
		WF_TRY(filters->drain(filters->context));
	}
	return NULL;
}

struct wf_error *wf_stack_filters_open_window(struct wf_stack_filters *filters, uint64_t ns)
{
	uint64_t end = wf_monotonic_time() + ns;

	WF_TRY(set_window(filters, true));
	for (uint64_t now; (now = wf_monotonic_time()) < end;) {
		wf_user_stage_sleep(filters->user, WF_MIN(end - now, DRAIN_INTERVAL));
		WF_TRY(filters->drain(filters->context));
	}
	return set_window(filters, false);
}

void wf_stack_filters_free(struct wf_stack_filters *filters)
{
	wf_vec_free(&filters->events);
}
