#include "guest.h"

static void add_to_burst(struct wf_guest *guest, int32_t vcpu, uint64_t time)
{
	size_t *latest = wf_vec_slot(&guest->latest, (size_t)vcpu);

	if (!latest)
		return;

	uint64_t silence = *latest ? time - guest->bursts.items[*latest - 1].end : 0;

	if (*latest && silence < WF_SHORTEST_BREAK)
		guest->bursts.items[*latest - 1].end = time;
	else if (wf_vec_push(&guest->bursts, (struct wf_burst){ time, time, silence, vcpu }))
		*latest = guest->bursts.count;
}

struct wf_error *wf_guest_take(void *context, const struct wf_event *event)
{
	struct wf_guest *guest = context;

	if (!guest->disks.trace) {
		guest->disks.trace = &guest->trace;
		guest->requests.first_event = WF_EVENT_BLOCK_ISSUE;
		guest->start = event->time;
	}
	guest->end = WF_MAX(guest->end, event->time);
	if (wf_event_is_record(event) && event->cpu >= 0)
		add_to_burst(guest, event->cpu, guest->end);
	if (event->type == WF_EVENT_DEVICE)
		wf_disks_name_device(&guest->disks, event);
	/* A guest that is a host too remaps its bios, but its disks see only the result. */
	if (event->type != WF_EVENT_BLOCK_REMAP)
		wf_request_log_follow(&guest->requests, event);
	return NULL;
}

void wf_guest_free(struct wf_guest *guest)
{
	wf_vec_free(&guest->bursts);
	wf_vec_free(&guest->latest);
	wf_request_log_free(&guest->requests);
	wf_disks_free(&guest->disks);
	wf_trace_free(&guest->trace);
}
