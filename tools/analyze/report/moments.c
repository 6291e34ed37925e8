#include "report.h"

#define MOST_MARKERS 1000
#define MOST_GAPS 10000
#define STILL_OPEN UINT64_MAX

static void follow_gap(struct moments *moments, const struct wf_event *event)
{
	struct html_page *page = moments->page;
	size_t *place = wf_vec_slot(&moments->last_gap, (size_t)event->cpu + 1);
	struct html_gap *last = place && *place ? &page->gaps.items[*place - 1] : NULL;
	bool is_open = last && last->end == STILL_OPEN;

	if (event->type == WF_EVENT_GAP_END && is_open)
		last->end = event->time;
	if (event->type == WF_EVENT_GAP_END || is_open || !place)
		return;
	if (last && page->gaps.count >= MOST_GAPS) {
		moments->joins_gaps = true;
		last->end = STILL_OPEN;
	} else if ((last = wf_vec_slot(&page->gaps, page->gaps.count))) {
		*last = (struct html_gap){ event->time, STILL_OPEN, event->cpu };
		*place = page->gaps.count;
	}
}

struct wf_error *moments_take(void *context, const struct wf_event *event)
{
	struct moments *moments = context;

	if (event->type == WF_EVENT_MARKER && moments->markers++ < MOST_MARKERS)
		wf_vec_push(&moments->page->markers,
			    (struct html_marker){ event->time, wf_trace_text(moments->trace,
									     event->other_name) });
	else if (event->type == WF_EVENT_GAP_START || event->type == WF_EVENT_GAP_END)
		follow_gap(moments, event);
	return NULL;
}

void moments_finish(struct moments *moments, uint64_t end, struct wf_notes *remarks)
{
	wf_vec_for_each(gap, &moments->page->gaps)
		gap->end = WF_MIN(gap->end, end);
	if (moments->joins_gaps)
		wf_notes_add(remarks, "After the first %s gaps, each CPU's are drawn as one.",
			     wf_count_text(MOST_GAPS).text);
	if (moments->markers <= MOST_MARKERS)
		return;
	moments->page->markers.count = 0;
	wf_notes_add(remarks, "Its %s markers are too many to draw; 'wakeflame dump' lists them.",
		     wf_count_text(moments->markers).text);
}

void moments_free(struct moments *moments)
{
	wf_vec_free(&moments->last_gap);
	wf_vec_free(&moments->page->markers);
	wf_vec_free(&moments->page->gaps);
}
