#include "colour.h"

struct palette {
	uint32_t from, to;
};

static const struct palette by_activity[] = {
	[WF_ACTIVITY_RUNNING] = { 0xf0603a, 0xf8cb4a },
	[WF_ACTIVITY_RUNNABLE] = { 0x8fcb5a, 0xb9de78 },
	[WF_ACTIVITY_BLOCKED] = { 0x7f93ee, 0xaebdfb },
	[WF_ACTIVITY_WAKING] = { 0x4fc9c2, 0x93e6df },
	[WF_ACTIVITY_UNKNOWN] = { 0xd9d2c5, 0xe4ded3 },
};

static const struct palette interrupt = { 0xee62c8, 0xf68ad9 };

#define HOP_GREY 0xa8a8a8
#define ROOT_GREY 0xd4d7dd
#define SHADES 255

/* FNV-1a: unlike the tables' hash, it is the same on every machine and in every release. */
static uint32_t shade_of(const char *name)
{
	uint32_t hash = 2166136261U;

	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * 16777619U;
	return (hash ^ hash >> 16) % (SHADES + 1);
}

static uint32_t blend(struct palette palette, uint32_t shade)
{
	uint32_t colour = 0;

	for (int shift = 0; shift < 24; shift += 8) {
		uint32_t from = palette.from >> shift & 0xff, to = palette.to >> shift & 0xff;

		colour |= (from * (SHADES - shade) + to * shade) / SHADES << shift;
	}
	return colour;
}

uint32_t frame_colour(const struct wf_profile *profile, uint32_t id)
{
	if (!id)
		return ROOT_GREY;

	const struct wf_frame *frame = wf_profile_frame_at(profile, id);

	if (frame->kind == WF_FRAME_HOP)
		return HOP_GREY;
	return blend(frame->kind == WF_FRAME_INTERRUPT ? interrupt : by_activity[frame->activity],
		     shade_of(wf_profile_name(profile, id)));
}

uint32_t change_colour(const struct wf_node *node)
{
	static const struct palette grown = { 0xe9e7e7, 0xf4503f }, shrunk = { 0xe7e7e9, 0x4f86f7 };
	uint64_t value = node->total[WF_VALUE], base = node->total[WF_BASE],
		 larger = WF_MAX(value, base);

	return blend(value > base ? grown : shrunk,
		     (uint32_t)wf_scale(larger - WF_MIN(value, base), SHADES, WF_MAX(larger, 1)));
}
