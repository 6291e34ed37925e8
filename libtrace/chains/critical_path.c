#include "critical_path.h"
#include "lineage.h"

struct standing {
	uint64_t left_at; /* when the walk last moved on from this thread */
	bool is_member;	  /* the path may stay on it */
};

/* The path has gone from `thread` to its descendants, and is still among them. */
struct descent {
	uint32_t thread, hop;
	uint64_t time;
};

struct walk {
	struct wf_store *store;
	const struct wf_path_query *query;
	struct wf_family *families;
	struct standing *standings; /* by thread id */
	WF_VEC(struct descent) descents;
};

static void free_walk(struct walk *walk)
{
	free(walk->families);
	free(walk->standings);
	wf_vec_free(&walk->descents);
}

/* For a thread that is not in a target, its process and all that it started stand in for one. */
static void find_members(struct walk *walk)
{
	const struct wf_thread *followed = walk->query->followed;
	size_t count = walk->store->histories.count;
	WF_SCOPED(wf_drop_memory) uint32_t *in_order = wf_alloc(count, sizeof(*in_order));
	uint32_t members_end = 0;

	for (uint32_t id = 0; in_order && id < count; id++)
		in_order[walk->families[id].first] = id;
	for (uint32_t number = 1; in_order && number < count; number++) {
		const struct wf_thread *thread =
			walk->store->histories.items[in_order[number]].thread;

		if (!thread)
			continue;
		if (thread->leader == followed->leader)
			members_end = WF_MAX(members_end, walk->families[thread->id].end);
		walk->standings[thread->id].is_member =
			followed->target ? thread->target : number < members_end;
	}
}

static void add_detours(struct walk *walk, struct descent descent, uint64_t from)
{
	struct wf_store *store = walk->store;

	for (struct wf_stretch span = { .end = from }; span.end < descent.time;) {
		span = wf_store_span_at(store, descent.thread, span.end);

		struct wf_state state = *wf_store_state(store, span.value);
		uint32_t waker = state.hop ? wf_store_hop(store, state.hop)->key.thread : 0;
		/* A waker that the path went through was waited for in earnest. */
		uint64_t left_at = walk->standings[waker].left_at;

		if (state.kind != WF_BLOCKED || (state.flags & WF_STATE_UNINTERRUPTIBLE) ||
		    span.end >= descent.time ||
		    !wf_descends(walk->families, waker, descent.thread) ||
		    (left_at >= from && left_at <= descent.time) ||
		    !wf_store_is_ending(store, waker, span.end))
			continue;
		state.hop = descent.hop;
		wf_vec_push(walk->query->detours,
			    (struct wf_detour){ descent.thread, span.index,
						wf_store_intern_state(store, &state) });
	}
}

/* The path has come to `thread`; or it is over, if that is 0. */
static void end_descents(struct walk *walk, uint32_t thread, uint64_t time)
{
	while (walk->descents.count) {
		struct descent last = walk->descents.items[walk->descents.count - 1];

		if (wf_descends(walk->families, thread, last.thread))
			break;
		add_detours(walk, last, time);
		walk->descents.count--;
	}
}

/* Where the path goes from a span; 0 if it stays. */
static uint32_t next_thread(const struct walk *walk, uint32_t thread, struct wf_stretch span)
{
	const struct wf_state *state = wf_store_state(walk->store, span.value);
	uint32_t followed = walk->query->followed->id;
	uint32_t behind = state->hop ? wf_store_hop(walk->store, state->hop)->key.thread : 0;

	/* Whoever held a lock of the kernel delayed the thread by that wait, and by no more. */
	if (walk->standings[behind].is_member && !(state->flags & WF_STATE_UNINTERRUPTIBLE))
		return behind;

	bool is_before_history = !span.index && (state->kind == WF_UNBORN || !span.value);

	return is_before_history && thread != followed ? followed : 0;
}

void wf_walk_critical_path(struct wf_store *store, const struct wf_path_query *query)
{
	WF_SCOPED(free_walk)
	struct walk walk = { store, query, wf_find_families(store),
			     .standings =
				     wf_alloc(store->histories.count, sizeof(struct standing)) };
	uint32_t thread = query->followed->id;

	if (!walk.families || !walk.standings || thread >= store->histories.count)
		return;
	find_members(&walk);
	for (uint64_t time = query->to; time > query->from;) {
		struct wf_stretch span = wf_store_span_at(store, thread, time - 1);
		uint32_t next = next_thread(&walk, thread, span);

		/*
		 * To come back to a thread at the same time is a circle, so then the span counts.
		 */
		if (!next || walk.standings[thread].left_at == time) {
			struct wf_leg leg = { thread, span.value, WF_MAX(span.start, query->from),
					      time };

			query->visit(query->context, &leg);
			time = leg.from;
			continue;
		}

		uint32_t hop = wf_store_state(store, span.value)->hop;

		walk.standings[thread].left_at = time;
		end_descents(&walk, next, time);
		if (query->detours && hop && wf_descends(walk.families, next, thread))
			wf_vec_push(&walk.descents, (struct descent){ thread, hop, time });
		thread = next;
	}
	walk.standings[thread].left_at = query->from;
	end_descents(&walk, 0, query->from);
}

void wf_detours_swap(struct wf_store *store, struct wf_detours *detours)
{
	wf_vec_for_each(detour, detours) {
		struct wf_track *states = &store->histories.items[detour->thread].states;
		uint32_t replaced = states->marks.items[detour->index].value;

		states->marks.items[detour->index].value = detour->state;
		detour->state = replaced;
	}
}

wf_name wf_naming_detail(const struct wf_trace *trace, const struct wf_naming *naming,
			 bool with_arguments)
{
	if (with_arguments || !naming->subject)
		return with_arguments ? naming->arguments : 0;

	/* A script that is run by its own name is its interpreter's file too. */
	bool is_script = strncmp(wf_trace_text(trace, naming->name),
				 basename(wf_trace_text(trace, naming->subject)),
				 WF_LONGEST_THREAD_NAME) == 0;

	return is_script ? 0 : naming->subject;
}
