/* The one table of the kinds of event. */
#ifndef WF_KINDS_H
#define WF_KINDS_H

#include <wakeflame/event.h>

enum wf_kind_trait {
	WF_KIND_HAS_STACK = 1 << 0,   /* ftrace may write a stack after it */
	WF_KIND_IS_HANDLER = 1 << 1,  /* `detail` is an enum wf_handler_kind, not a state */
	WF_KIND_ON_DEVICE = 1 << 2,   /* `other` is a device number of the kernel */
	WF_KIND_HAS_ADDRESS = 1 << 3, /* `value` is an address, or 0 if there is none */
	WF_KIND_OF_RESOURCE = 1 << 4, /* it only tells what a wait was for */
};

/* Each label is what `dump` calls that field of the event. NULL means that it has none. */
struct wf_event_kind {
	const char *name; /* NULL for a kind of a later release */
	uint32_t traits;
	const char *other, *other_name, *value;
	const char *more[WF_MORE_VALUES];
	const char *own_name; /* the label of `name`, if that is not the thread's */
};

extern const struct wf_event_kind wf_event_kinds[UINT8_MAX + 1];

static inline const struct wf_event_kind *wf_event_kind(uint8_t type)
{
	return &wf_event_kinds[type];
}

/* On a record, while an input is read: --event names its tracepoint. No kind has this bit. */
#define WF_FLAG_CHOSEN (1 << 6)

static inline bool wf_event_has_stack(const struct wf_event *event)
{
	return (wf_event_kind(event->type)->traits & WF_KIND_HAS_STACK) ||
	       ((event->flags & WF_FLAG_CHOSEN) && wf_event_is_record(event));
}

/* A sample of the code that made this record. */
static inline struct wf_event wf_sample_of(const struct wf_event *record)
{
	return (struct wf_event){ .type = WF_EVENT_SAMPLE,
				  .time = record->time,
				  .cpu = record->cpu,
				  .tid = record->tid,
				  .name = wf_event_kind(record->type)->own_name ? 0 : record->name,
				  .stack = record->stack,
				  .user_stack = record->user_stack,
				  .context = record->context };
}

/* Whether ftrace leaves its `value` free. Only perf gives a switch one. */
static inline bool wf_event_has_room_for_process(const struct wf_event *event)
{
	return !wf_event_kind(event->type)->value || event->type == WF_EVENT_SWITCH;
}

/* For qsort(). */
static inline int wf_events_by_time(const void *left, const void *right)
{
	return WF_COMPARE(((const struct wf_event *)left)->time,
			  ((const struct wf_event *)right)->time);
}

#define WF_MINOR_BITS 20

static inline unsigned int wf_device_major(int32_t device)
{
	return (uint32_t)device >> WF_MINOR_BITS;
}

static inline unsigned int wf_device_minor(int32_t device)
{
	return (uint32_t)device % (1U << WF_MINOR_BITS);
}

/* A connection's two ports share one value. */
static inline uint64_t wf_port_pair(uint16_t local, uint16_t peer)
{
	return (uint64_t)local << 16 | peer;
}

#endif
