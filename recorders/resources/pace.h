/*
 * Decides how often waits are looked at. Each look wakes the recorder, which costs time and fills
 * the trace. So they come only as often as is needed to see most of each thread's waiting.
 */
#ifndef WF_RESOURCES_PACE_H
#define WF_RESOURCES_PACE_H

#include <wakeflame/base.h>

/* Waits are classed by their length, from 8 ms on, and each class is twice as long as the last. */
#define WF_WAIT_CLASSES 5

/* One thread's recent waits of one kind. All zeros is none. */
struct wf_wait_history {
	uint32_t kind;
	uint64_t total, of_class[WF_WAIT_CLASSES];
};

/* All zeros needs no looks but those at the drains. */
struct wf_pace {
	uint64_t last_need[WF_WAIT_CLASSES], needed_until[WF_WAIT_CLASSES];
	uint64_t repaid_at; /* when the looks for new threads so far are within their share */
};

/* A command's first waits have nothing before them to go by. */
void wf_pace_start(struct wf_pace *pace, uint64_t now, bool expects_waits);
/* Nor have those of any other new thread or program. */
void wf_pace_note_new_thread(struct wf_pace *pace, uint64_t time);
/* Returns whether waits like this one need looks between the drains. */
bool wf_pace_note_wait(struct wf_pace *pace, struct wf_wait_history *history, uint32_t kind,
		       uint64_t start, uint64_t end);
/* UINT64_MAX if the drains are enough. */
uint64_t wf_pace_interval(const struct wf_pace *pace, uint64_t now);
void wf_wait_history_fade(struct wf_wait_history *history);

#endif
