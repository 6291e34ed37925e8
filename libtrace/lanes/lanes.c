#include "lanes.h"

#define MOST_HOPS 32

static enum wf_lane_role role_of_waker(const struct wf_thread *thread)
{
	return !thread ? WF_LANE_STAND_IN : thread->disk ? WF_LANE_DISK : WF_LANE_WAKER;
}

/* A time in which a thread is on a chain. */
struct visit {
	uint32_t thread, hops;
	uint64_t from, to;
};

struct visits {
	struct visit *items;
	size_t count, capacity;
};

static void mark(struct wf_lane *lane, uint32_t index, enum wf_span_mark bit)
{
	uint8_t *marks = wf_vec_slot(&lane->marks, index);

	if (marks)
		*marks |= bit;
}

/* So that many long waits for one busy waker do not each go through all of its spans. */
static uint32_t first_unfollowed(struct wf_lane *lane, uint32_t index)
{
	uint32_t *skips = lane->skips.items, found = index;

	while (found < lane->skips.count && skips[found])
		found = skips[found];
	for (uint32_t next; index != found; index = next) {
		next = skips[index];
		skips[index] = found;
	}
	return found;
}

static void plan_visit(struct wf_lanes *lanes, const struct wf_hop *hop, struct visit visit,
		       struct visits *pending)
{
	struct wf_lane *lane = &lanes->threads.items[visit.thread];

	if (lane->role == WF_LANE_CHOSEN || visit.hops > MOST_HOPS)
		return;
	lane->role = role_of_waker(lanes->store->histories.items[visit.thread].thread);
	lane->name = hop ? hop->name : lane->name;
	wf_vec_push(pending, visit);
}

static void follow(struct wf_lanes *lanes, struct visit visit, struct visits *pending)
{
	struct wf_lane *lane = &lanes->threads.items[visit.thread];
	struct wf_track *states = &lanes->store->histories.items[visit.thread].states;

	for (uint64_t time = visit.from; time < visit.to;) {
		struct wf_stretch span = wf_track_find(states, time);
		const struct wf_state *state = wf_store_state(lanes->store, span.value);
		const struct wf_hop *hop = wf_state_hop(lanes->store, state);
		uint32_t next = first_unfollowed(lane, span.index);

		if (next != span.index) {
			time = wf_track_end_of(states, next - 1);
			continue;
		}
		mark(lane, span.index, WF_SPAN_IS_SHOWN);
		if (visit.hops && span.start >= visit.from && span.end <= visit.to &&
		    wf_vec_slot(&lane->skips, span.index))
			lane->skips.items[span.index] = span.index + 1;
		if (state->kind == WF_BLOCKED && hop && hop->key.thread)
			plan_visit(lanes, hop,
				   (struct visit){ hop->key.thread, visit.hops + 1, time,
						   WF_MIN(span.end, visit.to) },
				   pending);
		time = span.end;
	}
}

void wf_lanes_choose(struct wf_lanes *lanes, uint32_t thread)
{
	if (wf_vec_slot(&lanes->threads, thread))
		lanes->threads.items[thread].role = WF_LANE_CHOSEN;
}

void wf_lanes_add_wakers(struct wf_lanes *lanes)
{
	struct visits pending = { 0 };
	size_t count = lanes->store->histories.count;

	if (!count || !wf_vec_slot(&lanes->threads, count - 1))
		return;
	for (uint32_t id = 0; id < count; id++)
		if (lanes->threads.items[id].role == WF_LANE_CHOSEN)
			wf_vec_push(&pending, (struct visit){ id, 0, lanes->from, lanes->to });
	wf_vec_for_each(leg, &lanes->critical_path)
		plan_visit(lanes, NULL, (struct visit){ leg->thread, 1, leg->from, leg->to },
			   &pending);
	while (pending.count) {
		struct visit next = pending.items[--pending.count];

		follow(lanes, next, &pending);
	}
	wf_vec_free(&pending);
}

void wf_lanes_keep(struct wf_lanes *lanes, struct wf_leg wait, int effort)
{
	WF_VEC(struct wf_leg) pending = { 0 };

	wf_vec_push(&pending, wait);
	for (size_t next = 0; next < pending.count && effort > 0; next++) {
		struct wf_leg leg = pending.items[next];
		struct wf_lane *lane = wf_vec_slot(&lanes->threads, leg.thread);

		while (lane && leg.from < leg.to && effort-- > 0) {
			struct wf_stretch span =
				wf_store_span_at(lanes->store, leg.thread, leg.from);
			const struct wf_state *state = wf_store_state(lanes->store, span.value);
			const struct wf_hop *hop = wf_state_hop(lanes->store, state);

			mark(lane, span.index, WF_SPAN_IS_EXACT);
			if (state->kind == WF_BLOCKED && hop && hop->key.thread)
				wf_vec_push(&pending, (struct wf_leg){ hop->key.thread, 0, leg.from,
								       WF_MIN(span.end, leg.to) });
			leg.from = span.end;
		}
	}
	wf_vec_free(&pending);
}

void wf_lanes_add_leg(struct wf_lanes *lanes, const struct wf_leg *leg)
{
	size_t count = lanes->critical_path.count;

	if (count && lanes->critical_path.items[count - 1].thread == leg->thread)
		lanes->critical_path.items[count - 1].from = leg->from;
	else
		wf_vec_push(&lanes->critical_path, *leg);
}

void wf_lanes_free(struct wf_lanes *lanes)
{
	wf_vec_for_each(lane, &lanes->threads) {
		wf_vec_free(&lane->marks);
		wf_vec_free(&lane->skips);
	}
	wf_vec_for_each(lane, &lanes->of_host)
		wf_track_free(&lane->states);
	wf_vec_free(&lanes->threads);
	wf_vec_free(&lanes->of_host);
	wf_vec_free(&lanes->critical_path);
}
