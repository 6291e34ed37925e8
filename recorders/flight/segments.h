/*
 * The chunks that the flight recorder keeps. They form segments, each of which starts with empty
 * tables and the state of every thread, so that a file can start at any of them.
 */
#ifndef WF_FLIGHT_SEGMENTS_H
#define WF_FLIGHT_SEGMENTS_H

#include <wakeflame/wft.h>

/* All zeros is empty, and keeps nothing until the first segment starts. */
struct wf_segments {
	WF_VEC(struct kept_chunk) chunks;
	uint64_t bytes;
	uint64_t newest_start, newest_bytes;
};

/* Takes a writer's chunks, one in each write. */
struct wf_byte_sink wf_segments_sink(struct wf_segments *segments);
void wf_segments_start(struct wf_segments *segments, uint64_t time);
/* Drops the oldest while the rest still reach back `span` from `now`, or all exceed `memory`. */
void wf_segments_trim(struct wf_segments *segments, uint64_t now, uint64_t span, uint64_t memory);
uint64_t wf_segments_oldest_start(const struct wf_segments *segments);
WF_MUST_CHECK struct wf_error *wf_segments_write(const struct wf_segments *segments,
						 struct wf_byte_sink out);
void wf_segments_free(struct wf_segments *segments);

#endif
