/*
 * The flight recorder keeps the newest chunks in memory. They form segments, each of which starts
 * with empty tables and the state of every thread, so a file can start at any of them.
 */
#ifndef WF_FLIGHT_H
#define WF_FLIGHT_H

#include "libtrace/events/merge.h"

#include "recorders/core/core.h"

struct flight_thread {
	int32_t key, pid;
	wf_name name;
	wf_stack stack, user_stack;
	uint64_t since, woken; /* of its wait; `since` is 0 if it runs or its wait is not known */
	char state;	       /* 0 if not known */
	bool kernel, target, seen, dead, reported;
};

struct kept_chunk {
	void *bytes;
	size_t size;
	uint64_t segment_start; /* 0 unless it is a segment's first */
};

struct flight {
	struct wf_capture *capture;
	struct wf_flight_options options;
	struct wf_merge merge;
	uint64_t now;	     /* all earlier events have been written */
	WF_VEC(bool) in_gap; /* by CPU plus one; the first is for a gap of them all */
	unsigned int open_gaps;

	WF_TABLE(struct flight_thread) threads;
	WF_VEC(struct wf_event) channels;
	int32_t first_target;

	WF_VEC(struct kept_chunk) chunks;
	uint64_t bytes, segment_start, segment_bytes;
	bool starts_segment; /* the next chunk does */
	uint64_t tables_since;

	struct {
		uint64_t due; /* 0 if none is wanted */
		char reason[160];
	} request;
	uint64_t quiet_until; /* no wait causes a dump before this */
	unsigned int automatic_dumps;
};

/* threads.c */
void wf_flight_follow(struct flight *flight, const struct wf_event *event);
/* Writes what a file that starts now needs to know, and forgets dead threads. */
void wf_flight_describe_threads(struct flight *flight);
void wf_flight_check_open_waits(struct flight *flight);

/* requests.c */
void wf_flight_note_wait(struct flight *flight, struct flight_thread *thread, uint64_t now,
			 bool ended);
void wf_flight_note_marker(struct flight *flight, const struct wf_event *marker);

#endif
