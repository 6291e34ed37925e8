#include "track.h"

static uint64_t upper_half(uint64_t time)
{
	return time & ~(uint64_t)UINT32_MAX;
}

void wf_track_free(struct wf_track *track)
{
	wf_vec_free(&track->marks);
	wf_vec_free(&track->eras);
}

static void append(struct wf_track *track, uint64_t end, uint32_t value)
{
	uint32_t index = (uint32_t)track->marks.count;

	if (!wf_vec_reserve(&track->eras, track->eras.count + 1) ||
	    !wf_vec_push(&track->marks, (struct wf_track_mark){ (uint32_t)end, value }))
		return;
	if (!index || upper_half(end) != upper_half(wf_track_end(track)))
		track->eras.items[track->eras.count++].first = index;
	track->eras.items[track->eras.count - 1].end = end;
}

static void drop_last(struct wf_track *track)
{
	struct wf_track_era *era = &track->eras.items[track->eras.count - 1];

	if (--track->marks.count == era->first)
		track->eras.count--;
	else
		era->end =
			upper_half(era->end) | track->marks.items[track->marks.count - 1].end_low;
	track->last_era = 0;
}

static void fill_gap(struct wf_track *track, struct wf_stretch gap, struct wf_stretch added)
{
	WF_VEC(struct wf_stretch) later = { 0 };

	while (track->marks.count > gap.index) {
		wf_vec_push(&later, wf_track_find(track, wf_track_end(track) - 1));
		drop_last(track);
	}
	if (added.start > gap.start)
		append(track, added.start, 0);
	append(track, WF_MIN(added.end, gap.end), added.value);
	for (size_t i = later.count; i-- > 0;)
		if (later.items[i].end > wf_track_end(track))
			append(track, later.items[i].end, later.items[i].value);
	wf_vec_free(&later);
}

void wf_track_add(struct wf_track *track, uint64_t start, uint64_t end, uint32_t value)
{
	if (start >= end)
		return;
	if (start > wf_track_end(track)) {
		append(track, start, 0);
	} else if (start < wf_track_end(track)) {
		struct wf_stretch there = wf_track_find(track, start);

		if (!there.value)
			fill_gap(track, there, (struct wf_stretch){ start, end, value, 0 });
	}
	if (end > wf_track_end(track))
		append(track, end, value);
}

void wf_track_extend(struct wf_track *track, uint64_t start, uint64_t end, uint32_t value)
{
	if (!track->marks.count || start < wf_track_end(track) ||
	    track->marks.items[track->marks.count - 1].value != value) {
		wf_track_add(track, start, end, value);
		return;
	}
	drop_last(track);
	append(track, end, value);
}

struct wf_stretch wf_track_find(struct wf_track *track, uint64_t time)
{
	const struct wf_track_era *eras = track->eras.items;
	const struct wf_track_mark *marks = track->marks.items;
	uint32_t era = track->last_era, count = (uint32_t)track->marks.count;

	if (!count || time >= wf_track_end(track))
		return (struct wf_stretch){ wf_track_end(track), UINT64_MAX, 0, count };
	if (time >= eras[era].end || (era && time < eras[era - 1].end))
		era = (uint32_t)WF_FIRST_WHERE(track->eras.count, i, eras[i].end > time);

	uint64_t upper = upper_half(eras[era].end);
	uint32_t first = eras[era].first;
	uint32_t last = (era + 1 < track->eras.count ? eras[era + 1].first : count) - 1;
	uint32_t low = WF_MIN(WF_MAX(track->last_mark, first), last), high = low;

	/* Most searches go through a track in order. */
	low = high += high < last && (upper | marks[high].end_low) <= time;
	for (uint32_t step = 1; low > first && (upper | marks[low - 1].end_low) > time; step *= 2)
		low -= WF_MIN(step, low - first);
	for (uint32_t step = 1; (upper | marks[high].end_low) <= time; step *= 2)
		high += WF_MIN(step, last - high);
	if (low < high)
		low += (uint32_t)WF_FIRST_WHERE(high - low, i,
						(upper | marks[low + i].end_low) > time);
	track->last_era = era;
	track->last_mark = low;

	uint64_t era_start = era ? eras[era - 1].end : 0;

	return (struct wf_stretch){ low > first ? upper | marks[low - 1].end_low : era_start,
				    upper | marks[low].end_low, marks[low].value, low };
}

uint64_t wf_track_end_of(const struct wf_track *track, uint32_t index)
{
	const struct wf_track_era *eras = track->eras.items;
	size_t later = WF_FIRST_WHERE(track->eras.count, i, eras[i].first > index);

	return upper_half(eras[later - 1].end) | track->marks.items[index].end_low;
}
