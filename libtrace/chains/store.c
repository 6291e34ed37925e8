#include "store.h"

/* In a CPU's track, in place of a holder's name. */
#define IDLE_HOLDER UINT32_MAX

uint32_t wf_store_intern_state(struct wf_store *store, const struct wf_state *state)
{
	struct wf_state_row *row = wf_table_put(&store->states, state);

	return wf_table_id(&store->states, row);
}

void wf_store_keep(struct wf_store *store, unsigned int parts)
{
	struct wf_paths *paths = store->paths;

	store->parts |= parts;
	store->running = wf_paths_note(paths, 0, "[running]", WF_ACTIVITY_RUNNING);
	store->runqueue = wf_paths_note(paths, 0, "[runqueue]", WF_ACTIVITY_RUNNABLE);
	store->unknown.doing = wf_paths_note(paths, 0, "[unknown]", WF_ACTIVITY_UNKNOWN);
	store->unknown.kind = WF_UNKNOWN;
	store->no_waker = wf_paths_note(paths, 0, "[no waker]", WF_ACTIVITY_UNKNOWN);
	store->depth_limit = wf_paths_note(paths, 0, "[depth limit]", WF_ACTIVITY_UNKNOWN);
	store->running_state = wf_store_intern_state(
		store, &(struct wf_state){ .doing = store->running, .kind = WF_RUNNING });
}

void wf_store_free(struct wf_store *store)
{
	wf_vec_for_each(history, &store->histories) {
		wf_track_free(&history->states);
		wf_vec_free(&history->namings);
	}
	wf_vec_for_each(samples, &store->samples)
		wf_vec_free(samples);
	wf_vec_for_each(holders, &store->cpus)
		wf_track_free(holders);
	wf_vec_free(&store->histories);
	wf_vec_free(&store->samples);
	wf_vec_free(&store->cpus);
	wf_vec_free(&store->program_names);
	wf_table_free(&store->services);
	wf_table_free(&store->hops);
	wf_table_free(&store->states);
}

static struct wf_history *history_of(struct wf_store *store, const struct wf_thread *thread)
{
	struct wf_history *history = wf_vec_slot(&store->histories, thread->id);

	if (history)
		history->thread = thread;
	return history;
}

uint32_t wf_store_intern_hop(struct wf_store *store, const struct wf_hop *wanted)
{
	struct wf_hop *hop = wf_table_put(&store->hops, &wanted->key);

	if (hop)
		*hop = *wanted;
	return wf_table_id(&store->hops, hop);
}

/* The chain goes on with the history of `next`, if that is not NULL. */
static uint32_t intern_hop(struct wf_store *store, struct wf_hop wanted,
			   const struct wf_thread *next)
{
	wanted.key.thread = next && !next->idle && history_of(store, next) ? next->id : 0;
	return wf_store_intern_hop(store, &wanted);
}

static wf_path add_dashes(struct wf_paths *paths, wf_path path)
{
	return wf_paths_frame(paths, path, wf_trace_name(paths->trace, "--"), WF_FRAME_HOP,
			      WF_ACTIVITY_WAKING);
}

static wf_path add_thread(struct wf_paths *paths, wf_path path, wf_name name)
{
	return wf_paths_frame(paths, path, name, WF_FRAME_THREAD, WF_ACTIVITY_WAKING);
}

/* Such as "[work wb_workfn];--;hog". Either name may be 0. */
static wf_path add_principal(struct wf_paths *paths, wf_path path, wf_name work, wf_name principal)
{
	if (work)
		path = wf_paths_frame(paths, path, work, WF_FRAME_NOTE, WF_ACTIVITY_WAKING);
	return principal ? add_thread(paths, add_dashes(paths, path), principal) : path;
}

static uint32_t state_before_fork(struct wf_store *store, const struct wf_thread *child)
{
	struct wf_paths *paths = store->paths;
	wf_path path = wf_paths_note(paths, add_dashes(paths, 0), "[fork]", WF_ACTIVITY_WAKING);
	struct wf_hop hop = { .key.path = add_thread(paths, path, child->parent_name),
			      .name = child->parent_name,
			      child->parent };

	return wf_store_intern_state(
		store, &(struct wf_state){ .hop = intern_hop(store, hop, child->parent),
					   .kind = WF_UNBORN });
}

static uint32_t state_of_deputy(struct wf_store *store, const struct wf_deputy *deputy)
{
	struct wf_hop hop = { .key.path = add_principal(store->paths, 0, deputy->work,
							deputy->principal_name),
			      .name = deputy->principal_name,
			      deputy->principal };

	return wf_store_intern_state(store, &(struct wf_state){ store->running,
								intern_hop(store, hop, NULL),
								.kind = WF_RUNNING });
}

static uint32_t hop_of(struct wf_store *store, const struct wf_span *span)
{
	const struct wf_waker *waker = &span->wait->waker;
	struct wf_hop hop = { .key.path = wf_paths_hop(store->paths, 0, waker),
			      .name = waker->name,
			      waker->thread };
	bool is_packet = waker->origin == waker->thread;

	if (!waker->origin || (span->end > waker->handed_over && !is_packet))
		return intern_hop(store, hop, waker->thread);
	/* What its sender did after that held nothing up. */
	if (span->end > waker->handed_over) {
		hop.key.path = wf_paths_note(store->paths, hop.key.path, "[packet queued]",
					     WF_ACTIVITY_RUNNABLE);
		return intern_hop(store, hop, NULL);
	}
	if (waker->resource_kind == WF_RESOURCE_WORK && !is_packet) {
		hop.key.path = add_principal(store->paths, hop.key.path, waker->resource,
					     waker->origin_name);
		hop.name = waker->origin_name;
	}
	hop.thread = waker->origin;
	return intern_hop(store, hop, waker->origin);
}

static struct wf_state stolen_state(struct wf_store *store, const struct wf_span *span)
{
	store->has_estimated_steal |= span->steal == WF_STEAL_ESTIMATED;
	return (struct wf_state){ wf_paths_steal(store->paths, 0, span->in_host),
				  .kind = span->kind,
				  WF_STATE_STOLEN | (span->in_host ? WF_STATE_IN_HOST : 0),
				  span->in_host ? span->in_host->holder : 0 };
}

static uint32_t running_state(struct wf_store *store, const struct wf_span *span)
{
	if (span->steal) {
		struct wf_state state = stolen_state(store, span);

		return wf_store_intern_state(store, &state);
	}
	return span->deputy && span->deputy->principal ? state_of_deputy(store, span->deputy)
						       : store->running_state;
}

static uint32_t runnable_state(struct wf_store *store, const struct wf_span *span)
{
	const struct wf_wait *wait = span->wait;
	struct wf_state state = { store->runqueue, .cpu = span->cpu, WF_RUNNABLE,
				  .stall = span->throttle };

	if (span->throttle)
		state.doing = wf_paths_throttle(store->paths, 0, span->throttle);
	if (span->steal)
		state = stolen_state(store, span);
	if (span->cut_before || (wait && span->start > wait->woken))
		state.flags |= WF_STATE_GOES_ON;
	else if (wait && wait->woken > wait->start)
		state.flags |= WF_STATE_AFTER_BLOCK;
	return wf_store_intern_state(store, &state);
}

static uint32_t blocked_state(struct wf_store *store, const struct wf_span *span)
{
	const struct wf_wait *wait = span->wait;
	struct wf_paths *paths = store->paths;
	struct wf_state state = { wf_paths_wait(paths, 0, wait), .kind = WF_BLOCKED };

	state.stacks = paths->has_labels ? wf_paths_wait_stacks(paths, 0, wait) : state.doing;
	state.flags = (wait->state == 'D' ? WF_STATE_UNINTERRUPTIBLE : 0) |
		      (wait->estimated ? WF_STATE_ESTIMATED : 0) |
		      (span->start > wait->start ? WF_STATE_GOES_ON : 0);
	if (store->parts & WF_STORE_RESOURCES) {
		state.resource = wait->resource;
		state.stall = wait->stall;
		state.flags |= (wait->connection_end == WF_END_SERVES ? WF_STATE_SERVES : 0) |
			       (wait->connection_end == WF_END_ASKS ? WF_STATE_ASKS : 0);
	}
	if (wait->waker.name) {
		state.hop = hop_of(store, span);
	} else {
		state.doing = wf_paths_join(paths, state.doing, store->no_waker);
		state.stacks = wf_paths_join(paths, state.stacks, store->no_waker);
	}
	return wf_store_intern_state(store, &state);
}

static uint32_t state_of(struct wf_store *store, const struct wf_span *span)
{
	switch (span->kind) {
	case WF_RUNNING:
		return running_state(store, span);
	case WF_RUNNABLE:
		return runnable_state(store, span);
	case WF_BLOCKED:
		return blocked_state(store, span);
	default:
		return 0;
	}
}

static uint32_t state_of_service(struct wf_store *store, const struct wf_service *service)
{
	const struct wf_deputy *deputy = &service->deputy;
	struct wf_paths *paths = store->paths;
	struct wf_state state = { .kind = WF_BLOCKED, .stall = service->disk->name };

	state.doing =
		wf_paths_frame(paths, 0, service->disk->name, WF_FRAME_NOTE, WF_ACTIVITY_WAKING);
	if (service->in_host)
		state.doing = wf_paths_into_host(paths, state.doing, service->in_host);
	if (service->in_host && service->in_host->is_neighbour) {
		state.flags = WF_STATE_IN_HOST;
		state.resource = service->in_host->holder;
		state.stall = service->in_host->place;
		return wf_store_intern_state(store, &state);
	}
	if (!service->submitter) {
		state.doing = wf_paths_join(paths, state.doing, store->unknown.doing);
		return wf_store_intern_state(store, &state);
	}

	wf_path path = add_thread(paths, add_dashes(paths, 0), service->name);

	state.hop = intern_hop(
		store,
		(struct wf_hop){ .key.path = add_principal(paths, path, deputy->work,
							   deputy->principal_name),
				 .name = deputy->principal ? deputy->principal_name : service->name,
				 deputy->principal ? deputy->principal : service->submitter,
				 .is_submitter = true },
		NULL);
	return wf_store_intern_state(store, &state);
}

void wf_store_add_service(struct wf_store *store, const struct wf_service *service)
{
	struct wf_service_key key = { service->disk->name, service->name, service->deputy.work,
				      service->deputy.principal_name,
				      service->in_host ? *service->in_host
						       : (struct wf_in_host){ 0 } };
	struct wf_service_row *row =
		store->parts & WF_STORE_HISTORIES ? wf_table_put(&store->services, &key) : NULL;

	if (row && !row->state)
		row->state = state_of_service(store, service);

	struct wf_history *history = row ? history_of(store, service->disk) : NULL;

	if (history)
		wf_track_extend(&history->states, service->start, service->end, row->state);
}

bool wf_store_is_ending(struct wf_store *store, uint32_t thread, uint64_t time)
{
	for (struct wf_stretch span = { .end = time }; span.end < UINT64_MAX;) {
		span = wf_store_span_at(store, thread, span.end);

		const struct wf_state *state = wf_store_state(store, span.value);

		if (state->kind == WF_BLOCKED && !(state->flags & WF_STATE_UNINTERRUPTIBLE))
			return false;
	}
	return true;
}

wf_path wf_store_line_start(struct wf_store *store, const struct wf_span *span)
{
	wf_path doing = wf_store_state(store, store->newest)->doing;

	if (span->kind != WF_RUNNABLE || !span->wait)
		return doing;
	return wf_paths_join(store->paths, wf_paths_wait(store->paths, 0, span->wait), doing);
}

/*
 * Arguments belong to the name that their exec gave. A thread with a name of its own has no use for
 * them, and during the next exec they would be the wrong program's.
 */
static bool has_name_of_program(struct wf_store *store, const struct wf_span *span)
{
	wf_name *given = wf_vec_slot(&store->program_names, span->thread->run);

	if (given && !*given && span->thread == span->thread->leader)
		*given = span->name;
	return given && *given == span->name;
}

static void add_naming(struct wf_store *store, struct wf_history *history,
		       const struct wf_span *span)
{
	struct wf_naming naming = { .since = span->start, .name = span->name };
	size_t count = history->namings.count;
	struct wf_naming last = count ? history->namings.items[count - 1] : naming;

	if ((span->thread->subject || span->thread->arguments) &&
	    has_name_of_program(store, span)) {
		naming.subject = span->thread->subject;
		naming.arguments = span->thread->arguments;
	}
	if (!count || (last.since <= naming.since &&
		       (last.name != naming.name || last.subject != naming.subject ||
			last.arguments != naming.arguments)))
		wf_vec_push(&history->namings, naming);
}

struct wf_naming wf_store_naming(const struct wf_store *store, uint32_t thread, uint64_t time)
{
	const struct wf_history *history = &store->histories.items[thread];
	const struct wf_naming *all = history->namings.items;

	if (!history->namings.count)
		return (struct wf_naming){ .name = history->thread->name };
	return all[WF_FIRST_WHERE(history->namings.count - 1, i, all[i + 1].since > time)];
}

static void add_to_history(struct wf_store *store, const struct wf_span *span)
{
	const struct wf_thread *thread = span->thread;

	store->newest = state_of(store, span);
	if (thread->idle || !history_of(store, thread))
		return;

	bool learns_fork = thread->parent && !store->histories.items[thread->id].has_fork;
	uint32_t unborn = learns_fork ? state_before_fork(store, thread) : 0;
	struct wf_history *history = &store->histories.items[thread->id];

	if (learns_fork) {
		history->has_fork = true;
		wf_track_add(&history->states, 0, WF_MIN(thread->born, span->start), unborn);
	}
	add_naming(store, history, span);
	if (store->newest)
		wf_track_add(&history->states, span->start, span->end, store->newest);
	store->spans++;
}

static void add_tenure(struct wf_store *store, const struct wf_span *span)
{
	struct wf_track *holders = wf_vec_slot(&store->cpus, (size_t)span->cpu);

	if (holders)
		wf_track_add(holders, span->start, span->end,
			     span->thread->idle ? IDLE_HOLDER : span->name);
}

void wf_store_add_span(struct wf_store *store, const struct wf_span *span)
{
	if (store->parts & WF_STORE_HISTORIES)
		add_to_history(store, span);
	if ((store->parts & WF_STORE_HOLDERS) && span->kind == WF_RUNNING && span->cpu >= 0)
		add_tenure(store, span);
}

void wf_store_add_sample(struct wf_store *store, const struct wf_sample *sample)
{
	if (!(store->parts & WF_STORE_SAMPLES) || !sample->in_running_span || sample->thread->idle)
		return;

	struct wf_timed_samples *list = wf_vec_slot(&store->samples, sample->thread->id);

	if (list)
		wf_vec_push(list,
			    (struct wf_timed_sample){ sample->time, sample->weight,
						      wf_paths_sample(store->paths, 0, sample) });
}

struct wf_timed_samples wf_store_samples(const struct wf_store *store, uint32_t thread,
					 uint64_t from, uint64_t to)
{
	if (thread >= store->samples.count || !store->samples.items[thread].count)
		return (struct wf_timed_samples){ 0 };

	const struct wf_timed_samples *all = &store->samples.items[thread];
	size_t first = WF_FIRST_WHERE(all->count, i, all->items[i].time >= from), end = first;

	while (end < all->count && all->items[end].time < to)
		end++;
	return (struct wf_timed_samples){ all->items + first, end - first, 0 };
}

const struct wf_timed_sample *wf_store_sample_near(const struct wf_store *store, uint32_t thread,
						   uint64_t from, uint64_t to, uint64_t time)
{
	if (thread >= store->samples.count)
		return NULL;

	const struct wf_timed_samples *all = &store->samples.items[thread];
	size_t next = WF_FIRST_WHERE(all->count, i, all->items[i].time >= time);

	if (next < all->count && all->items[next].time < to)
		return &all->items[next];
	return next && all->items[next - 1].time >= from ? &all->items[next - 1] : NULL;
}

static struct wf_stretch tenure_at(struct wf_store *store, int32_t cpu, uint64_t time)
{
	if (cpu < 0 || (size_t)cpu >= store->cpus.count)
		return (struct wf_stretch){ .end = UINT64_MAX };
	return wf_track_find(&store->cpus.items[cpu], time);
}

struct wf_tenure wf_store_holder(struct wf_store *store, int32_t cpu, uint64_t from, uint64_t to)
{
	struct wf_stretch found = tenure_at(store, cpu, from);
	bool idle = found.value == IDLE_HOLDER;

	return (struct wf_tenure){ from, WF_MIN(found.end, to), idle ? 0 : found.value, idle };
}

uint32_t wf_store_count_holders(struct wf_store *store, int32_t cpu, uint64_t from, uint64_t to)
{
	uint32_t last = tenure_at(store, cpu, to - 1).index;

	return last - tenure_at(store, cpu, from).index + 1;
}
