#include <wakeflame/series.h>

/* Six doublings make a millisecond. */
#define FIRST_WIDTH 15625
#define MOST_BUCKETS 160
#define FEWEST_BUCKETS 16
/* Past this many cells in one series, time gets coarser instead. */
#define MANY_CELLS 400000

uint32_t wf_length_class(uint64_t wait_ns)
{
	uint32_t class = wait_ns != 0;

	for (uint64_t edge = 10 * WF_US; wait_ns >= edge && class < WF_SERIES_LENGTHS - 1; class ++)
		edge = class % 2 ? edge * 3 : edge / 3 * 10;
	return class;
}

void wf_timescale_reach(struct wf_timescale *scale, uint64_t origin, uint64_t time)
{
	if (!scale->width) {
		scale->origin = scale->end = origin;
		scale->width = FIRST_WIDTH;
	}
	scale->end = WF_MAX(scale->end, time);
	while ((time - WF_MIN(time, scale->origin)) / scale->width >= MOST_BUCKETS)
		scale->width *= 2;
}

static void add_cell(struct wf_series *series, struct wf_cell_key key, uint64_t value)
{
	struct wf_cell *cell = value ? wf_table_put(&series->cells, &key) : NULL;

	if (cell)
		cell->value += value;
}

void wf_series_rescale(struct wf_series *series)
{
	struct wf_series old = *series;

	if (series->width == series->scale->width)
		return;
	memset(&series->cells, 0, sizeof(series->cells));
	series->width = series->scale->width;
	wf_vec_for_each(cell, &old.cells) {
		cell->key.bucket = (uint32_t)(cell->key.bucket / (series->width / old.width));
		add_cell(series, cell->key, cell->value);
	}
	wf_series_free(&old);
}

void wf_series_add(struct wf_series *series, struct wf_cell_key key, uint64_t start, uint64_t end,
		   uint64_t value)
{
	struct wf_timescale *scale = series->scale;
	uint64_t from = start - WF_MIN(start, scale->origin), length = end - start, given = 0;

	if (series->cells.count > MANY_CELLS && series->width == scale->width &&
	    from / scale->width >= 2 * FEWEST_BUCKETS)
		scale->width *= 2;
	wf_series_rescale(series);
	key.bucket = (uint32_t)(from / scale->width);
	for (uint64_t done = scale->width - from % scale->width; done < length;
	     done += WF_MIN(scale->width, length - done)) {
		uint64_t so_far = wf_scale(value, done, length);

		add_cell(series, key, so_far - given);
		given = so_far;
		key.bucket++;
	}
	add_cell(series, key, value - given);
}

void wf_series_free(struct wf_series *series)
{
	wf_table_free(&series->cells);
}
