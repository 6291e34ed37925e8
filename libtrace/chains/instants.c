#include "instants.h"

#define MEMORY_BITS 18
#define EFFORT_AT_ONE_SPACING 4000000

/* What was found behind one thread at one instant. A newer entry may replace it. */
struct wf_remembered {
	uint64_t time;
	uint32_t thread, found;
};

struct wf_passed {
	uint32_t thread;
	struct wf_step step;
};

static uint64_t scramble(uint64_t number)
{
	for (int round = 0; round < 2; round++)
		number = (number ^ number >> 31) * UINT64_C(0x9e3779b97f4a7c15);
	return number ^ number >> 32;
}

uint64_t wf_instants_spacing(uint64_t ns, uint64_t wanted)
{
	return UINT64_C(1) << (63 - __builtin_clzll((ns / wanted) | 1));
}

/*
 * Each cell of a grid has one instant. It is scattered, or a periodic program could hide from it.
 */
void wf_instants_within(struct wf_instants *instants, uint64_t spacing, uint64_t from, uint64_t to)
{
	instants->count = 0;
	for (uint64_t cell = from & -spacing, left = (to - 1 - cell) / spacing + 1; left;
	     left--, cell += spacing) {
		uint64_t time = cell + (scramble(cell + spacing / 2) & (spacing - 1));

		if (time >= from && time < to)
			wf_vec_push(instants, (struct wf_instant){ time, spacing });
	}
}

static bool is_in_whole_cell(uint64_t time, uint64_t spacing, uint64_t from, uint64_t to)
{
	return (time & -spacing) >= from && (time | (spacing - 1)) < to;
}

/* Each is as likely to be the one as its share of the time. */
static void keep_one(struct wf_instants *instants, uint64_t from, uint64_t to)
{
	uint64_t chosen = scramble(to) % (to - from);

	wf_vec_for_each(instant, instants) {
		if (chosen < instant->ns) {
			instants->items[0] = (struct wf_instant){ instant->time, to - from };
			instants->count = 1;
			return;
		}
		chosen -= instant->ns;
	}
}

/*
 * A cell that the time covers in part is hit just as often as it is covered, so on average its full
 * weight is right. Only the whole cells are scaled to fit; scaling all would favour the middle.
 */
void wf_instants_cover(struct wf_instants *instants, uint64_t spacing, uint64_t from, uint64_t to)
{
	uint64_t left = to - from, whole_cells = 0;
	bool is_light = left < spacing;

	spacing = WF_MIN(spacing, wf_instants_spacing(to - from, 2));
	wf_instants_within(instants, spacing, from, to);
	wf_vec_for_each(instant, instants) {
		if (is_in_whole_cell(instant->time, spacing, from, to))
			whole_cells++;
		else
			left -= spacing;
	}
	wf_vec_for_each(instant, instants) {
		if (whole_cells && is_in_whole_cell(instant->time, spacing, from, to)) {
			instant->ns = left / whole_cells--;
			left -= instant->ns;
		}
	}
	if (is_light)
		keep_one(instants, from, to);
}

struct wf_follower wf_follower_for(const struct wf_links *links, uint64_t ns, uint64_t wanted)
{
	return (struct wf_follower){ links, .spacing = wf_instants_spacing(ns, wanted) };
}

uint64_t wf_follower_spacing(struct wf_follower *follower)
{
	if (follower->effort > EFFORT_AT_ONE_SPACING + follower->links->store->spans &&
	    follower->spacing < UINT64_MAX / 2) {
		follower->spacing *= 2;
		follower->effort = 0;
	}
	return follower->spacing;
}

void wf_follower_free(struct wf_follower *follower)
{
	free(follower->memory);
	follower->memory = NULL;
	wf_vec_free(&follower->passed);
}

static bool has_memory(struct wf_follower *follower)
{
	if (!follower->memory)
		follower->memory = wf_alloc(1 << MEMORY_BITS, sizeof(*follower->memory));
	return follower->memory;
}

static struct wf_remembered *place_of(struct wf_follower *follower, uint32_t thread, uint64_t time)
{
	return &follower->memory[(scramble(time) + thread) & ((1 << MEMORY_BITS) - 1)];
}

static bool recall(struct wf_follower *follower, uint32_t thread, uint64_t time, uint32_t *found)
{
	const struct wf_remembered *entry = place_of(follower, thread, time);

	if (entry->thread != thread || entry->time != time)
		return false;
	*found = entry->found;
	return true;
}

static void remember(struct wf_follower *follower, uint32_t thread, uint64_t time, uint32_t found)
{
	*place_of(follower, thread, time) = (struct wf_remembered){ time, thread, found };
}

/* Without a thread there is no history, and the chain ends. */
static struct wf_link look_at(struct wf_follower *follower, uint32_t thread, uint64_t time,
			      size_t passed)
{
	follower->effort++;
	if (!thread)
		return (struct wf_link){ 0 };
	return wf_links_circle(follower->links, passed) ? follower->links->by_state[0]
							: wf_link_at(follower->links, thread, time);
}

/* The thread that is behind the last of those who wait just as `thread` does, as in a convoy. */
static uint32_t skip_equals(struct wf_follower *follower, uint32_t thread, struct wf_link link,
			    uint64_t time)
{
	uint32_t behind = link.thread;

	follower->passed.count = 0;
	while (!recall(follower, thread, time, &behind) &&
	       wf_vec_push(&follower->passed, (struct wf_passed){ .thread = thread })) {
		struct wf_link next = look_at(follower, behind, time, follower->passed.count);

		if (next.hop != link.hop || next.doing != link.doing)
			break;
		thread = behind;
		behind = next.thread;
	}
	wf_vec_for_each(passed, &follower->passed)
		remember(follower, passed->thread, time, behind);
	return behind;
}

bool wf_descent_next(struct wf_follower *follower, struct wf_descent *descent, struct wf_step *step)
{
	while (descent->link.hop && has_memory(follower)) {
		uint32_t thread = descent->link.thread;
		struct wf_link link = look_at(follower, thread, descent->time, descent->steps++);

		*step = (struct wf_step){ descent->link.hop, link.doing };
		if (link.hop == step->hop && link.thread)
			link.thread = skip_equals(follower, thread, link, descent->time);
		descent->link = link;
		if (step->hop != descent->last.hop || step->doing != descent->last.doing) {
			descent->last = *step;
			return true;
		}
	}
	return false;
}

uint32_t wf_follower_summarize(struct wf_follower *follower, struct wf_link link, uint64_t time,
			       const struct wf_summarizer *summarizer)
{
	uint32_t summary = 0;

	follower->passed.count = 0;
	while (link.hop && has_memory(follower)) {
		struct wf_link next = look_at(follower, link.thread, time, follower->passed.count);
		uint32_t waiting = next.thread ? link.thread : 0;

		wf_vec_push(&follower->passed,
			    (struct wf_passed){ waiting, { link.hop, next.doing } });
		if (waiting && recall(follower, waiting, time, &summary))
			break;
		link = next;
	}
	for (size_t i = follower->passed.count; i-- > 0;) {
		const struct wf_passed *passed = &follower->passed.items[i];

		if (passed->thread)
			remember(follower, passed->thread, time, summary);
		summary = summarizer->prepend(summarizer->context, passed->step, summary);
	}
	return summary;
}
