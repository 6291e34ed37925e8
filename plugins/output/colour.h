#ifndef WF_OUTPUT_COLOUR_H
#define WF_OUTPUT_COLOUR_H

#include <wakeflame/profile.h>

/* 0xRRGGBB. The hue says what the frame was doing, and the shade comes from its name alone. */
uint32_t frame_colour(const struct wf_profile *profile, uint32_t frame);

/* Red for more and blue for less than the base; the deeper, the larger a part has changed. */
uint32_t change_colour(const struct wf_node *node);

#endif
