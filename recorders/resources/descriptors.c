#include "descriptors.h"
#include "closes.h"
#include "faults.h"
#include "libtrace/resources/traits.h"
#include "waiters.h"

#define SHORTEST_WAIT (2 * WF_MS)
#define CLOSES_AT_START WF_SECOND
#define LONG_WAIT (100 * WF_MS)

/* What it costs to wake the recorder, whose switches are traced too. */
#define SYSTEM_CALLS_IN_A_WAKING 150
#define TIME_SHARE_DIVISOR 10
#define MOST_TIME_SAVED (50 * WF_MS)
/* The ring buffers are not drained meanwhile. */
#define LONGEST_TURN (10 * WF_MS)

#define WORTH_A_LOOK (WF_TRAIT_DESCRIPTOR | WF_TRAIT_POLL | WF_TRAIT_FUTEX | WF_TRAIT_FILE_FAULT)
#define NAMED_BY_STACK (WF_TRAIT_PIPE | WF_TRAIT_NAMELESS)

struct descriptors {
	struct wf_stage stage;
	struct wf_wait_watcher watcher;
	struct wf_stage scout; /* if it has a `next`, it sees the switches in place of `stage` */
	struct wf_descriptors_setup setup;
	struct wf_trait_cache traits;
	struct wf_waiters waiters;
	struct wf_closes closes;
	struct wf_faults faults;
	WF_VEC(struct wf_look) found; /* held until the drains have shown all closes before them */
	int32_t own_pid;
	uint64_t last_turn, price_of_waking;
	int64_t time_left;
};

#define owner_of(member) \
	((struct descriptors *)((char *)(member)-offsetof(struct descriptors, member)))

/* 0 if a look could tell nothing new. */
static inline uint32_t traits_for_look(struct descriptors *descriptors,
				       const struct wf_event *event)
{
	uint32_t traits =
		wf_stack_traits(&descriptors->traits, descriptors->setup.trace, event->stack);

	return (traits & WORTH_A_LOOK) && !(traits & NAMED_BY_STACK) && event->detail != 'R'
		       ? traits
		       : 0;
}

/* The segment that ends such a wait has its addresses in an event. */
static inline bool is_named_by_segment(const struct descriptors *descriptors, uint32_t traits)
{
	return descriptors->setup.sees_all_segments &&
	       (traits & (WF_TRAIT_TCP | WF_TRAIT_AWAITS_HANDSHAKE)) == WF_TRAIT_TCP;
}

static inline void note_switch(struct descriptors *descriptors, const struct wf_event *event)
{
	bool has_futex = event->value && !descriptors->scout.next;
	uint32_t traits = has_futex ? 0 : traits_for_look(descriptors, event);
	struct wf_waiter *next = wf_table_get(&descriptors->waiters.rows, &event->other);

	if (next)
		wf_waiters_in(&descriptors->waiters, next, event->time);
	if (next && descriptors->faults.open.count)
		wf_faults_note_run(&descriptors->faults, event->other, event->time);
	if (traits &&
	    wf_closes_process_of(&descriptors->closes, event->tid) != descriptors->own_pid)
		wf_waiters_out(&descriptors->waiters, event->tid, event->time, traits,
			       !is_named_by_segment(descriptors, traits));
}

static void note_other_event(struct descriptors *descriptors, const struct wf_event *event)
{
	struct wf_waiter *waiter;
	uint32_t traits;

	wf_closes_note(&descriptors->closes, event);
	if ((event->type == WF_EVENT_THREAD || event->type == WF_EVENT_SLEEPER) &&
	    (traits = traits_for_look(descriptors, event)))
		wf_waiters_found_asleep(&descriptors->waiters, event->tid, event->time, traits);
	else if (event->type == WF_EVENT_RESOURCE &&
		 (waiter = wf_table_get(&descriptors->waiters.rows, &event->tid)) &&
		 waiter->drained_since == event->time)
		wf_waiter_is_known(waiter);
}

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	struct descriptors *descriptors = (struct descriptors *)stage;

	if (!wf_event_is_scheduling(event))
		note_other_event(descriptors, event);
	else if (event->type == WF_EVENT_SWITCH && !descriptors->scout.next)
		note_switch(descriptors, event);
	if (event->type != WF_EVENT_CLOSE)
		wf_stage_pass(stage, lane, event);
}

static void scout_take(struct wf_stage *scout, uint32_t lane, const struct wf_event *event)
{
	if (event->type == WF_EVENT_SWITCH)
		note_switch(owner_of(scout), event);
	wf_stage_pass(scout, lane, event);
}

static void note_switches(struct descriptors *descriptors, struct wf_run *run)
{
	bool matters = false;

	for (const struct wf_event *kind = run->kinds; kind < run->kinds + run->kind_count; kind++)
		matters |= kind->type == WF_EVENT_SWITCH &&
			   (traits_for_look(descriptors, kind) ||
			    wf_table_get(&descriptors->waiters.rows, &kind->other));
	for (size_t i = 0; matters && i < run->count; i++) {
		struct wf_event *event = wf_run_event(run, i);

		if (event->type == WF_EVENT_SWITCH)
			note_switch(descriptors, event);
	}
}

/* The idle task's switches have no stack, so even a quiet thread's waits can end in a run. */
static void take_run(struct wf_stage *stage, uint32_t lane, struct wf_run *run)
{
	if (!((struct descriptors *)stage)->scout.next)
		note_switches((struct descriptors *)stage, run);
	wf_stage_pass_run(stage, lane, run);
}

static void scout_take_run(struct wf_stage *scout, uint32_t lane, struct wf_run *run)
{
	note_switches(owner_of(scout), run);
	wf_stage_pass_run(scout, lane, run);
}

static void peek_at_switch(struct wf_wait_watcher *watcher, const struct wf_event *event,
			   int32_t pid)
{
	struct descriptors *descriptors = owner_of(watcher);

	wf_waiters_peek_in(&descriptors->waiters, event->other, event->time);
	if (pid && pid != descriptors->own_pid)
		wf_waiters_peek_out(&descriptors->waiters, event->tid, pid, event->time);
}

/* Without a command the machine may be idle, and a cron job is no reason to wake up often. */
static void note_new_thread(struct wf_wait_watcher *watcher, uint64_t time)
{
	struct descriptors *descriptors = owner_of(watcher);

	if (descriptors->setup.target->command)
		wf_pace_note_new_thread(&descriptors->waiters.pace, time);
}

static struct wf_look plan_look(const struct descriptors *descriptors,
				const struct wf_waiter *waiter)
{
	struct wf_look look = { waiter->pid
					?: wf_closes_process_of(&descriptors->closes, waiter->key),
				waiter->key, .since = waiter->since };

	if (wf_waiter_has_stack(waiter) && (waiter->traits & WF_TRAIT_DESCRIPTOR))
		look.hint = WF_HINT_DESCRIPTOR;
	else if (wf_waiter_has_stack(waiter) && wf_traits_are_of_futex(waiter->traits))
		look.hint = WF_HINT_FUTEX;
	return look;
}

/*
 * A wait that began while closes were not traced cannot be checked. A short one is not worth that
 * risk. A long one may be the hang that the user is looking for, so it gets another look.
 */
static bool must_wait_for_closes(struct descriptors *descriptors, struct wf_waiter *waiter,
				 const struct wf_look *look)
{
	struct wf_closes *closes = &descriptors->closes;

	if (waiter->is_unseen || !wf_closes_can_affect(closes, look->pid, look->tid))
		return false;
	closes->are_needed = true;
	wf_closes_trace(closes, true, descriptors->setup.clock);
	if (look->since >= closes->traced_since || look->began - look->since >= LONG_WAIT)
		return false;
	wf_waiters_put_off(&descriptors->waiters, waiter, look->since + LONG_WAIT);
	return true;
}

static void keep(struct descriptors *descriptors, struct wf_look look)
{
	struct wf_waiter *waiter = wf_table_get(&descriptors->waiters.rows, &look.tid);
	const struct wf_call_object *object = &look.object;
	/* perf's registers give every futex, so those are no reason to go on looking. */
	bool has_helped = object->is_in_fault ||
			  (object->kind && (object->kind != WF_RESOURCE_FUTEX || !waiter->pid));

	wf_waiter_note_look(waiter, look.began, object->was_asleep, has_helped);
	if (object->is_in_fault)
		wf_faults_follow(&descriptors->faults, &look);
	wf_buffer_free(&look.object.mappings);
	if (object->kind && object->descriptor >= 0) {
		if (must_wait_for_closes(descriptors, waiter, &look))
			look.object.kind = WF_RESOURCE_NONE;
		look.is_stale =
			wf_closes_latest(&descriptors->closes,
					 (struct wf_close_key){ look.pid, object->descriptor }) >=
			look.since;
		look.left_call = waiter->last_close;
	}
	if (!object->kind || !wf_vec_push(&descriptors->found, look))
		free(object->name);
}

/* Returns whether there may be more. */
static bool look_at_some(struct descriptors *descriptors, uint64_t now)
{
	int32_t tids[WF_LOOKS_AT_ONCE];
	struct wf_look looks[WF_LOOKS_AT_ONCE];
	size_t due = wf_waiters_take_due(&descriptors->waiters, now - SHORTEST_WAIT, tids,
					 WF_COUNT(tids)),
	       count = 0;

	for (size_t i = 0; i < due; i++) {
		const struct wf_waiter *waiter = wf_table_get(&descriptors->waiters.rows, &tids[i]);

		looks[count] = plan_look(descriptors, waiter);

		int32_t pid = looks[count].pid;

		/* Only perf gives a waiter's pid, and it follows none but the traced threads. */
		count += pid != descriptors->own_pid && !wf_proc_is_stuck(pid) &&
			 (waiter->pid ||
			  wf_target_traces(descriptors->setup.target, waiter->key, waiter->since));
	}
	if (count && wf_take_looks(looks, count, descriptors->setup.clock))
		for (size_t i = 0; i < count; i++)
			keep(descriptors, looks[i]);
	return due == WF_COUNT(tids);
}

static int64_t time_left_at(const struct descriptors *descriptors, uint64_t now)
{
	uint64_t earned =
		WF_MIN((now - descriptors->last_turn) / TIME_SHARE_DIVISOR, 2 * MOST_TIME_SAVED);

	return WF_MIN(descriptors->time_left + (int64_t)earned, (int64_t)MOST_TIME_SAVED);
}

static void take_turn(struct wf_wait_watcher *watcher)
{
	struct descriptors *descriptors = owner_of(watcher);
	const struct wf_clock *clock = descriptors->setup.clock;
	uint64_t start = wf_clock_now(clock), now = start;
	int64_t allowed = time_left_at(descriptors, start);

	for (bool has_more = true;
	     has_more && (int64_t)(now - start) < WF_MIN(allowed, (int64_t)LONGEST_TURN);
	     now = wf_clock_now(clock))
		has_more = look_at_some(descriptors, now);
	descriptors->time_left = allowed - (int64_t)WF_MIN(now - start, LONGEST_TURN) -
				 (int64_t)descriptors->price_of_waking;
	descriptors->last_turn = start;
}

static uint64_t time_to_next_look(struct wf_wait_watcher *watcher)
{
	const struct descriptors *descriptors = owner_of(watcher);
	uint64_t now = wf_clock_now(descriptors->setup.clock);
	uint64_t interval = wf_pace_interval(&descriptors->waiters.pace, now);
	uint64_t debt = (uint64_t)-WF_MIN(descriptors->time_left, 0);

	if (interval == UINT64_MAX)
		return interval;
	/*
	 * Looks that are a little rarer still meet every wait, which the pauses of a debt do not.
	 */
	if (descriptors->time_left < (int64_t)MOST_TIME_SAVED / 2)
		interval += interval / 2;

	uint64_t next =
		descriptors->last_turn + WF_MAX(interval, debt * TIME_SHARE_DIVISOR + WF_US);

	return next - WF_MIN(next, now);
}

static void check_against_close(void *context, const struct wf_close *close)
{
	struct descriptors *descriptors = context;
	struct wf_waiter *closer = wf_table_get(&descriptors->waiters.rows, &close->tid);

	if (closer)
		closer->last_close = WF_MAX(closer->last_close, close->time);
	wf_vec_for_each(look, &descriptors->found) {
		if (look->pid != close->key.pid || close->time > look->ended)
			continue;
		if (look->tid == close->tid)
			look->left_call = WF_MAX(look->left_call, close->time);
		else if (look->object.descriptor == close->key.descriptor)
			look->is_stale |= close->time >= look->since;
	}
}

/* A call whose descriptor was replaced may have more waits, and all are on the old file. */
static bool is_believable(struct descriptors *descriptors, const struct wf_look *look)
{
	struct wf_waiter *waiter = wf_table_get(&descriptors->waiters.rows, &look->tid);

	if (!waiter)
		return !look->is_stale;
	if (look->is_stale) {
		waiter->replaced_descriptor = look->object.descriptor;
		waiter->replaced = look->ended;
	} else if (waiter->replaced_descriptor != look->object.descriptor ||
		   look->left_call > waiter->replaced) {
		waiter->replaced = 0;
	}
	return !waiter->replaced;
}

static void tell(struct descriptors *descriptors, const struct wf_look *look)
{
	const struct wf_call_object *object = &look->object;
	struct wf_trace *trace = descriptors->setup.trace;
	/* A hint is about one wait. Without any, a look is right for whichever it fell into. */
	struct wf_event event = {
		.type = WF_EVENT_RESOURCE,
		.time = look->ended,
		.cpu = WF_NO_CPU,
		.tid = look->tid,
		.detail = object->kind,
		.name = wf_trace_name(trace, object->local),
		.other_name = object->name ? wf_trace_name(trace, object->name) : 0,
		.value = object->number,
		.more = { look->ended - (look->hint ? look->since : look->began) }
	};

#ifdef CONFIG_USER_STACKS
	if (object->kind == WF_RESOURCE_FUTEX && descriptors->setup.resolver) {
		struct wf_variable variable = wf_resolver_variable(
			descriptors->setup.resolver, look->pid, look->ended, object->number);

		event.other_name = variable.name;
		event.value = variable.name ? variable.offset : event.value;
	}
#endif
	wf_stage_pass(&descriptors->stage, WF_LANE_OBJECTS, &event);
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct descriptors *descriptors = (struct descriptors *)stage;
	const struct wf_clock *clock = descriptors->setup.clock;
	size_t kept = 0;

	wf_closes_settle(&descriptors->closes, check_against_close, descriptors);
	if (!clock->stop && !descriptors->closes.are_needed &&
	    progress->horizon > clock->start + CLOSES_AT_START)
		wf_closes_trace(&descriptors->closes, false, clock);
	if (!descriptors->last_turn)
		wf_pace_start(&descriptors->waiters.pace, wf_clock_now(clock),
			      descriptors->setup.target->command != NULL);
	if (progress->caught_up && !clock->stop)
		take_turn(&descriptors->watcher);
	wf_vec_for_each(look, &descriptors->found) {
		if (look->ended >= progress->horizon) {
			descriptors->found.items[kept++] = *look;
			continue;
		}
		if (is_believable(descriptors, look))
			tell(descriptors, look);
		free(look->object.name);
	}
	descriptors->found.count = kept;
	wf_faults_advance(&descriptors->faults, progress, stage->next);
	wf_waiters_sweep(&descriptors->waiters, progress->horizon);
	return NULL;
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	wf_trait_cache_free(&((struct descriptors *)stage)->traits);
}

struct wf_stage *wf_descriptors_new(const struct wf_descriptors_setup *setup)
{
	struct descriptors *descriptors = wf_alloc(1, sizeof(*descriptors));

	if (!descriptors)
		return NULL;
	*descriptors = (struct descriptors){
		{ take, take_run, advance, .renumber = renumber },
		{ time_to_next_look, peek_at_switch, take_turn, note_new_thread },
		{ scout_take, .take_run = scout_take_run },
		*setup,
		.closes.tracer = setup->tracer,
		.faults = { setup->trace, .clock = setup->clock },
		.own_pid = getpid(),
		.price_of_waking = SYSTEM_CALLS_IN_A_WAKING * wf_machine_system_call_time()
	};
	return &descriptors->stage;
}

void wf_descriptors_start(struct wf_stage *stage)
{
	struct descriptors *descriptors = (struct descriptors *)stage;

	wf_closes_trace(&descriptors->closes, true, descriptors->setup.clock);
}

struct wf_stage *wf_descriptors_scout(struct wf_stage *stage)
{
	return &((struct descriptors *)stage)->scout;
}

struct wf_wait_watcher *wf_descriptors_watcher(struct wf_stage *stage)
{
	return &((struct descriptors *)stage)->watcher;
}

void wf_descriptors_free(struct wf_stage *stage)
{
	struct descriptors *descriptors = (struct descriptors *)stage;

	if (!descriptors)
		return;
	wf_vec_for_each(look, &descriptors->found)
		free(look->object.name);
	wf_vec_free(&descriptors->found);
	wf_trait_cache_free(&descriptors->traits);
	wf_waiters_free(&descriptors->waiters);
	wf_closes_free(&descriptors->closes);
	wf_faults_free(&descriptors->faults);
	free(descriptors);
}
