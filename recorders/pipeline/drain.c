#include "drain.h"

#define LONGEST_PAUSE (100 * WF_MS)
#define SHORTEST_PAUSE (2 * WF_MS)
/* The part of a ring buffer that should fill between two drains. */
#define TARGET_FILL_DIVISOR 8

/* The CPUs take turns, so that later stages need hold little while they wait for the slowest. */
#define PAGES_IN_A_TURN 64
#define PAGES_BETWEEN_HOOKS 8

struct position {
	uint64_t reached; /* as the sink last said */
	uint64_t read_until;
	uint64_t pages; /* read in this drain */
};

struct wf_drain {
	const struct wf_tracer *tracer;
	const struct wf_clock *clock;
	struct wf_page_sink sink;
	size_t page_size;
	uint8_t *pages; /* one for each instance, since decoding one's can lead to reading the
			   other's */
	uint64_t pause;
	bool is_discarding;
	size_t count;
	struct position positions[]; /* by buffer */
};

struct wf_drain *wf_drain_new(const struct wf_tracer *tracer, const struct wf_clock *clock,
			      struct wf_page_sink sink)
{
	size_t count = tracer->buffers.count, page_size = wf_ftrace_page_size(tracer->decoder);
	struct wf_drain *drain = wf_alloc(1, sizeof(*drain) + count * sizeof(struct position));
	uint8_t *pages = drain ? wf_alloc(WF_INSTANCES, page_size) : NULL;

	if (!pages) {
		free(drain);
		return NULL;
	}
	*drain = (struct wf_drain){ .tracer = tracer,
				    .clock = clock,
				    .sink = sink,
				    .page_size = page_size,
				    .pages = pages,
				    .pause = SHORTEST_PAUSE,
				    .count = count };
	return drain;
}

void wf_drain_free(struct wf_drain *drain)
{
	if (drain)
		free(drain->pages);
	free(drain);
}

static struct wf_error *next_page(struct wf_drain *drain, size_t number, bool *got_page)
{
	const struct wf_cpu_buffer *buffer = &drain->tracer->buffers.items[number];
	uint8_t *page = drain->pages + buffer->use * drain->page_size;
	size_t size;

	WF_TRY(wf_cpu_buffer_read(buffer, page, &size));
	*got_page = size;
	if (!size || drain->is_discarding)
		return NULL;
	return drain->sink.page(drain->sink.context, number, page, size,
				&drain->positions[number].reached);
}

/* A busy CPU may never run dry, so it is read only as far as `now`. */
static struct wf_error *take_turn(struct wf_drain *drain, size_t buffer, uint64_t now,
				  const struct wf_drain_hooks *hooks)
{
	struct position *at = &drain->positions[buffer];
	bool got_page = true;

	for (int pages = 0; got_page && (drain->clock->stop || at->reached <= now); pages++) {
		if (pages == PAGES_IN_A_TURN)
			return NULL;
		WF_TRY(next_page(drain, buffer, &got_page));
		if (!got_page || at->pages++ % PAGES_BETWEEN_HOOKS == 0)
			WF_TRY(hooks->between_pages(hooks->context));
	}
	at->read_until = now;
	return drain->sink.emptied(drain->sink.context, buffer, now);
}

struct wf_error *wf_drain_all(struct wf_drain *drain, uint64_t now,
			      const struct wf_drain_hooks *hooks)
{
	for (size_t i = 0; i < drain->count; i++)
		drain->positions[i].pages = drain->positions[i].read_until = 0;
	for (bool caught_up = false; !caught_up;) {
		caught_up = true;
		for (size_t i = 0; i < drain->count; i++) {
			if (drain->positions[i].read_until < now)
				WF_TRY(take_turn(drain, i, now, hooks));
			caught_up &= drain->positions[i].read_until >= now;
		}
		WF_TRY(hooks->after_round(hooks->context, now, caught_up));
	}
	return NULL;
}

struct wf_error *wf_drain_past(struct wf_drain *drain, size_t buffer, uint64_t time)
{
	struct position *at = &drain->positions[buffer];

	for (bool got_page = true; got_page && at->read_until <= time;) {
		uint64_t now = wf_clock_now(drain->clock);

		WF_TRY(next_page(drain, buffer, &got_page));
		/* On a coarse clock, more can still come with the present time. */
		at->read_until = got_page ? at->reached : WF_MAX(now, time);
	}
	return NULL;
}

uint64_t wf_drain_read_until(const struct wf_drain *drain, size_t buffer)
{
	return drain->positions[buffer].read_until;
}

void wf_drain_set_discarding(struct wf_drain *drain, bool on)
{
	drain->is_discarding = on;
}

uint64_t wf_drain_bytes(const struct wf_drain *drain)
{
	uint64_t pages = 0;

	for (size_t i = 0; i < drain->count; i++)
		pages += drain->positions[i].pages;
	return pages * drain->page_size;
}

uint64_t wf_drain_next_pause(struct wf_drain *drain)
{
	uint64_t most = 1;

	for (size_t i = 0; i < drain->count; i++)
		most = WF_MAX(most, drain->positions[i].pages * drain->page_size);

	uint64_t fitting =
		wf_scale(drain->pause, drain->tracer->buffer_size / TARGET_FILL_DIVISOR, most);

	drain->pause =
		WF_MAX(WF_MIN(fitting, WF_MIN(2 * drain->pause, LONGEST_PAUSE)), SHORTEST_PAUSE);
	return drain->pause;
}
