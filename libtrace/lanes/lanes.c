#include "lanes.h"

static enum wf_lane_role role_of_waker(const struct wf_thread *thread)
{
	return !thread ? WF_LANE_STAND_IN : thread->disk ? WF_LANE_DISK : WF_LANE_WAKER;
}

static void reach_wakers(struct wf_lanes *lanes, uint32_t first)
{
	struct wf_store *store = lanes->store;
	WF_VEC(uint32_t) pending = { 0 };

	for (wf_vec_push(&pending, first); pending.count;) {
		uint32_t thread = pending.items[--pending.count];

		for (struct wf_stretch span = { .end = lanes->from }; span.end < lanes->to;) {
			span = wf_store_span_at(store, thread, span.end);

			const struct wf_state *state = wf_store_state(store, span.value);
			const struct wf_hop *hop =
				state->kind == WF_BLOCKED ? wf_state_hop(store, state) : NULL;
			struct wf_lane *lane = hop && hop->key.thread ? wf_vec_slot(&lanes->threads,
										    hop->key.thread)
								      : NULL;

			if (!lane || lane->role || !wf_vec_push(&pending, hop->key.thread))
				continue;
			lane->role = role_of_waker(store->histories.items[hop->key.thread].thread);
			lane->name = hop->name;
		}
	}
	wf_vec_free(&pending);
}

void wf_lanes_choose(struct wf_lanes *lanes, uint32_t thread)
{
	struct wf_lane *lane = wf_vec_slot(&lanes->threads, thread);
	bool is_new = lane && !lane->role;

	if (lane)
		lane->role = WF_LANE_CHOSEN;
	if (is_new)
		reach_wakers(lanes, thread);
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

			if (wf_vec_slot(&lane->is_exact, span.index))
				lane->is_exact.items[span.index] = true;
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
	struct wf_lane *lane = wf_vec_slot(&lanes->threads, leg->thread);

	if (count && lanes->critical_path.items[count - 1].thread == leg->thread)
		lanes->critical_path.items[count - 1].from = leg->from;
	else
		wf_vec_push(&lanes->critical_path, *leg);
	if (lane && !lane->role) {
		lane->role = WF_LANE_WAKER;
		reach_wakers(lanes, leg->thread);
	}
}

void wf_lanes_free(struct wf_lanes *lanes)
{
	wf_vec_for_each(lane, &lanes->threads)
		wf_vec_free(&lane->is_exact);
	wf_vec_for_each(lane, &lanes->of_host)
		wf_track_free(&lane->states);
	wf_vec_free(&lanes->threads);
	wf_vec_free(&lanes->of_host);
	wf_vec_free(&lanes->critical_path);
}
