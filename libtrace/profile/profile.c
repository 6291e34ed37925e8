#include <inttypes.h>

#include "branches.h"

static const struct {
	const char *name;
	uint64_t size;
} units[] = {
	[WF_UNIT_DEFAULT] = { "", 1 },	[WF_UNIT_SAMPLES] = { "samples", 1 },
	[WF_UNIT_NS] = { "ns", 1 },	[WF_UNIT_US] = { "us", WF_US },
	[WF_UNIT_MS] = { "ms", WF_MS },
};

const char *wf_unit_name(enum wf_unit unit)
{
	return units[unit].name;
}

uint64_t wf_unit_size(enum wf_unit unit)
{
	return units[unit].size;
}

void wf_profile_free(struct wf_profile *profile)
{
	wf_notes_free(&profile->remarks);
	wf_notes_free(&profile->warnings);
	wf_pool_free(&profile->names);
	wf_pool_free(&profile->origin_texts);
	wf_table_free(&profile->frames);
	wf_table_free(&profile->branches);
	wf_table_free(&profile->inlined_calls);
	wf_vec_free(&profile->nodes);
}

void wf_profile_set_unit(struct wf_profile *profile, const char *unit)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(unit);
	const size_t longest_character = 4;

	if (clean)
		snprintf(profile->unit, sizeof(profile->unit), "%.*s",
			 (int)wf_text_prefix(
				 clean, strlen(clean) < sizeof(profile->unit)
						? SIZE_MAX
						: sizeof(profile->unit) / longest_character - 1),
			 clean);
}

uint64_t wf_profile_scale(const struct wf_profile *profile)
{
	uint64_t scale = 1;

	for (unsigned int i = 0; i < profile->decimals; i++)
		scale *= 10;
	return scale;
}

struct wf_short_text wf_profile_value_text(const struct wf_profile *profile, uint64_t value,
					   bool grouped)
{
	uint64_t scale = wf_profile_scale(profile), fraction = value % scale;
	struct wf_short_text result = { 0 };
	int decimals = (int)profile->decimals;

	if (grouped)
		result = wf_count_text(value / scale);
	else
		snprintf(result.text, sizeof(result.text), "%" PRIu64, value / scale);
	for (; fraction && fraction % 10 == 0; fraction /= 10)
		decimals--;

	size_t length = strlen(result.text);

	if (fraction)
		snprintf(result.text + length, sizeof(result.text) - length, ".%0*" PRIu64,
			 decimals, fraction);
	return result;
}

void wf_reverse_frames(uint32_t *frames, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		uint32_t frame = frames[i];

		frames[i] = frames[count - 1 - i];
		frames[count - 1 - i] = frame;
	}
}

uint32_t wf_profile_frame(struct wf_profile *profile, const char *name, enum wf_frame_kind kind,
			  enum wf_activity activity)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(*name ? name : "[no name]");
	const struct wf_frame_filter *filter = profile->filter;
	size_t known = profile->frames.count;

	if (!clean)
		return 0;

	struct wf_frame frame = { wf_pool_intern(&profile->names, clean, strlen(clean)), kind,
				  activity };
	struct wf_frame_row *row = wf_table_put(&profile->frames, &frame);

	if (row && filter && profile->frames.count > known)
		row->matches =
			(wf_pattern_matches(&filter->focus, clean) ? WF_MATCHES_FOCUS : 0) |
			(wf_pattern_matches(&filter->ignore, clean) ? WF_MATCHES_IGNORE : 0) |
			(wf_pattern_matches(&filter->hide, clean) ? WF_MATCHES_HIDE : 0);
	return wf_table_id(&profile->frames, row);
}

void wf_profile_set_origin(struct wf_profile *profile, uint32_t frame,
			   const struct wf_origin_text *text)
{
	struct wf_pool *pool = &profile->origin_texts;
	struct wf_origin origin = { wf_pool_intern(pool, text->module, strlen(text->module)),
				    wf_pool_intern(pool, text->build_id, strlen(text->build_id)),
				    wf_pool_intern(pool, text->file, strlen(text->file)),
				    text->line };

	if (!frame)
		return;

	struct wf_frame_row *row = &profile->frames.items[frame - 1];

	if (row->has_origin && memcmp(&row->origin, &origin, sizeof(origin)) != 0)
		origin = (struct wf_origin){ .module = origin.module == row->origin.module
							       ? origin.module
							       : 0 };
	row->origin = origin;
	row->has_origin = true;
}

void wf_profile_mark_inlined(struct wf_profile *profile, uint32_t caller, uint32_t callee)
{
	if (!caller || !callee)
		return;

	struct wf_call call = {
		wf_profile_frame_at(profile, profile->reversed ? callee : caller)->name,
		wf_profile_frame_at(profile, profile->reversed ? caller : callee)->name
	};

	wf_table_put(&profile->inlined_calls, &call);
}

static uint8_t matches_of(const struct wf_profile *profile, uint32_t frame)
{
	return frame ? profile->frames.items[frame - 1].matches : 0;
}

unsigned int wf_profile_matches(const struct wf_profile *profile, const uint32_t *frames,
				size_t count)
{
	unsigned int matches = 0;

	for (size_t i = 0; i < count; i++)
		matches |= matches_of(profile, frames[i]);
	return matches & (WF_MATCHES_FOCUS | WF_MATCHES_IGNORE);
}

bool wf_profile_keeps_matches(struct wf_profile *profile, unsigned int matches)
{
	bool in_focus =
		(matches & WF_MATCHES_FOCUS) || !profile->filter || !profile->filter->focus.text;

	profile->focus_found |= in_focus;
	return in_focus && !(matches & WF_MATCHES_IGNORE);
}

bool wf_profile_keeps(struct wf_profile *profile, const uint32_t *frames, size_t count)
{
	return wf_profile_keeps_matches(profile, wf_profile_matches(profile, frames, count));
}

static uint32_t grow(struct wf_profile *profile, uint32_t parent, uint32_t frame)
{
	struct wf_branch_key key = { parent, frame };
	struct wf_branch *branch = frame ? wf_tree_put(&profile->branches, parent, &key) : NULL;

	return wf_table_id(&profile->branches, branch);
}

uint32_t wf_profile_descend(struct wf_profile *profile, uint32_t branch, const uint32_t *frames,
			    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t frame = frames[profile->reversed ? count - 1 - i : i];

		if (!(matches_of(profile, frame) & WF_MATCHES_HIDE))
			branch = grow(profile, branch, frame);
	}
	return branch;
}

uint32_t wf_profile_add_at(struct wf_profile *profile, uint32_t branch, enum wf_column column,
			   uint64_t value)
{
	if (!branch)
		branch = grow(
			profile, 0,
			wf_profile_frame(profile, "[hidden]", WF_FRAME_NOTE, WF_ACTIVITY_UNKNOWN));
	if (branch) {
		uint64_t *sum = &profile->branches.items[branch - 1].self[column];

		profile->overflowed |= __builtin_add_overflow(*sum, value, sum);
	}
	return branch;
}

uint32_t wf_profile_add(struct wf_profile *profile, const uint32_t *frames, size_t count,
			enum wf_column column, uint64_t value)
{
	if (!value || !wf_profile_keeps(profile, frames, count))
		return 0;
	return wf_profile_add_at(profile, wf_profile_descend(profile, 0, frames, count), column,
				 value);
}
