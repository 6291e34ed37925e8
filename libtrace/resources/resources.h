/* Joins a trace's events into what each wait was for. The timeline tells it who is who. */
#ifndef WF_RESOURCES_RESOURCES_H
#define WF_RESOURCES_RESOURCES_H

#include "disks.h"
#include "network.h"
#include "quotas.h"
#include "traits.h"
#include "work.h"

/* What the recorder found the call of a wait to be on, as in a RESOURCE event. */
struct wf_object {
	uint8_t kind;
	wf_name name, local;
	uint64_t number;
};

/* What a thread has done that bears on its next wait. */
struct wf_conduct {
	const struct wf_thread *disk; /* of the requests that it has submitted just now */
	bool used_several_disks, is_paused, reclaims;
};

/* What the code that runs in one context of a CPU is dealing with. */
struct wf_in_hand {
	const struct wf_thread *disk;
	struct wf_connection connection;
	struct wf_packet packet;
};

struct cpu_hands {
	struct wf_in_hand of[WF_CONTEXT_UNKNOWN + 1];
	bool are_full;
};

struct label_row {
	struct label_key {
		uint64_t number;
		const char *word;
		size_t name;
	} key;
	wf_name label;
};

/* Set the `trace` of it and of its parts, and leave the rest zero. */
struct wf_resources {
	struct wf_trace *trace;
	const struct wf_observer *observer;
	const struct wf_summary *summary;
	struct wf_disks disks;
	struct wf_work work;
	struct wf_quotas quotas;
	struct wf_endpoints endpoints;
	struct wf_packets packets;
	struct wf_trait_cache traits;
	WF_VEC(struct cpu_hands) cpus;
	WF_TABLE(struct label_row) labels;
};

/* The thread on the CPU at an event. */
struct wf_actor {
	const struct wf_thread *thread;
	wf_name name;
	struct wf_conduct *conduct;
	const struct wf_wait *last_wait;
	bool in_interrupt;
};

/* resources.c */
/* The observer and the summary must outlive it. Disks take their ids from `last_thread_id`. */
struct wf_resources *wf_resources_new(struct wf_trace *trace, const struct wf_observer *observer,
				      const struct wf_summary *summary, uint32_t *last_thread_id);
void wf_resources_free(struct wf_resources *resources);
void wf_resources_record(struct wf_resources *resources, const struct wf_event *event,
			 const struct wf_actor *actor);
void wf_resources_annotation(struct wf_resources *resources, const struct wf_event *event);
/* Says what a waking came through. Returns its loopback packet, whose sender may be 0. */
struct wf_packet wf_resources_explain(struct wf_resources *resources, const struct wf_event *waking,
				      struct wf_waker *waker);
void wf_resources_empty_hands(struct wf_resources *resources, const struct wf_event *event);

/* For a switch, and for a handler's entry or exit. */
static inline void wf_resources_note_edge(struct wf_resources *resources,
					  const struct wf_event *event)
{
	if ((size_t)event->cpu < resources->cpus.count &&
	    resources->cpus.items[event->cpu].are_full)
		wf_resources_empty_hands(resources, event);
}

/* labels.c */
/* Once a wait has ended. It may also find that the waker's resource is not the wait's. */
void wf_resources_label(struct wf_resources *resources, const struct wf_thread *thread,
			const struct wf_object *object, struct wf_conduct *conduct,
			struct wf_wait *wait);

/* Which end of its connection a socket is. */
enum wf_connection_end wf_object_end(const struct wf_endpoints *endpoints,
				     const struct wf_object *object);

#endif
