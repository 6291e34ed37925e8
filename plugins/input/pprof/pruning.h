/* A profile's drop_frames and keep_frames: functions to leave out, with all that they call. */
#ifndef WF_PPROF_PRUNING_H
#define WF_PPROF_PRUNING_H

#include <wakeflame/profile.h>

/* All zeros drops nothing. */
struct pruning {
	char *texts[2];
	struct wf_pattern drop, keep;
	/* By frame: 0 if it has not been tested, 1 if it is kept, 2 if it is dropped. */
	WF_VEC(uint8_t) verdicts;
};

/* A pattern that cannot be used gives the profile a warning. */
void pruning_set(struct pruning *pruning, const char *drop, const char *keep,
		 struct wf_profile *profile);
/* How many of a sample's frames, which come outermost first, are left. */
size_t pruning_depth(struct pruning *pruning, const struct wf_profile *profile,
		     const uint32_t *frames, size_t count);
void pruning_free(struct pruning *pruning);

#endif
