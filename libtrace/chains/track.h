/* A value for each stretch of time. Long traces have many millions, so each takes just 8 bytes. */
#ifndef WF_TRACK_H
#define WF_TRACK_H

#include <wakeflame/memory.h>

/* The stretches of a track tile all time. Those that were never added have the value 0. */
struct wf_stretch {
	uint64_t start, end;
	uint32_t value;
	uint32_t index;
};

struct wf_track_mark {
	uint32_t end_low; /* the lower half of the stretch's end */
	uint32_t value;
};

/* Consecutive stretches whose ends have the same upper half. */
struct wf_track_era {
	uint64_t end; /* of the last */
	uint32_t first;
};

/* All zeros is empty. */
struct wf_track {
	WF_VEC(struct wf_track_mark) marks;
	WF_VEC(struct wf_track_era) eras;
	uint32_t last_mark, last_era; /* the next search most likely ends near these */
};

void wf_track_free(struct wf_track *track);

/* Time that has a value already keeps it. Adding anywhere but near the end is slow. */
void wf_track_add(struct wf_track *track, uint64_t start, uint64_t end, uint32_t value);
/* The same, but if the last stretch has this value, it grows instead. */
void wf_track_extend(struct wf_track *track, uint64_t start, uint64_t end, uint32_t value);

/* The stretch that holds `time`. */
struct wf_stretch wf_track_find(struct wf_track *track, uint64_t time);
uint64_t wf_track_end_of(const struct wf_track *track, uint32_t index);

/* The end of all that was added. */
static inline uint64_t wf_track_end(const struct wf_track *track)
{
	return track->eras.count ? track->eras.items[track->eras.count - 1].end : 0;
}

#endif
