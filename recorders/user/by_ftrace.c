/*
 * User stacks from ftrace's own option, with mappings from /proc. /proc shows the present, so an
 * event is held until its process has been looked at, and then until every CPU has been drained
 * again: only then is it sure that no exec came between the event and the look.
 */
#include "libtrace/events/kinds.h"
#include "libtrace/unwind/resolver.h"
#include "live_code.h"
#include "method.h"
#include "recorders/tracefs/probe.h"

#define FTRACE_USER_FRAMES 8
#define LOOK_INTERVAL (20 * WF_MS)
/* Looking at processes with many mappings may take no more than this part of the time. */
#define LOOK_SHARE_DIVISOR 16
#define MAX_HELD_EVENTS 32768

struct held_event {
	struct wf_event event; /* `value` is its process */
	uint32_t lane;
};

struct by_ftrace {
	struct wf_user_stage user;
	struct wf_user_setup setup;
	struct wf_live_code code;
	struct wf_resolver resolver;
	WF_VEC(struct held_event) held;
	size_t looked_at; /* this many of them are due at the next drain */
	uint64_t next_look, lost;
	bool saw_gap;
};

static struct wf_error *arm(void *state)
{
	struct by_ftrace *source = state;

	return wf_probe_user_stacks(source->setup.tracer, source->setup.trace);
}

/* With --only, other processes exec unseen, so they never get a space. */
static struct wf_error *start(void *state)
{
	struct by_ftrace *source = state;
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };

	if (source->setup.options->only)
		wf_target_traced_processes(source->setup.target, &pids);
	wf_vec_for_each(pid, &pids)
		wf_spaces_begin(&source->resolver.spaces, *pid, 0);
	return wf_memory_check();
}

static wf_stack resolve(struct by_ftrace *source, const struct wf_event *event)
{
	const struct wf_trace *trace = source->resolver.trace;
	uint64_t chain[FTRACE_USER_FRAMES];
	struct wf_raw_stack raw = { .pid = (int32_t)event->value,
				    .time = event->time,
				    .chain = chain };

	for (wf_stack stack = event->user_stack; stack && raw.depth < WF_COUNT(chain);
	     stack = wf_stack_caller(trace, stack))
		chain[raw.depth++] = wf_stack_top(trace, stack)->key.address;
	raw.cut = raw.depth == WF_COUNT(chain);
	return wf_resolver_resolve(&source->resolver, &raw).stack;
}

/* The events after the first `trusted` lose their user stacks. */
static void release(struct by_ftrace *source, size_t count, size_t trusted)
{
	for (size_t i = 0; i < count; i++) {
		struct wf_event *event = &source->held.items[i].event;

		if (event->user_stack) {
			source->lost += i >= trusted;
			event->user_stack = i < trusted ? resolve(source, event) : 0;
			event->value = 0;
		}
		wf_stage_pass(&source->user.stage, source->held.items[i].lane, event);
	}
	source->held.count -= count;
	source->looked_at = 0;
	if (count)
		memmove(source->held.items, source->held.items + count,
			source->held.count * sizeof(struct held_event));
	if (source->lost)
		wf_trace_set_number(source->resolver.trace, "lost_user_stacks", source->lost);
}

/* Its process came with the stack, in `value`, unless the event has a value of its own. */
static void drop_user_stack(struct wf_event *event)
{
	event->user_stack = 0;
	if (wf_event_has_room_for_process(event))
		event->value = 0;
}

/* Its mappings come from a look at it, since its parent's last look may be long ago. */
static void begin_child(struct wf_spaces *spaces, const struct wf_event *fork)
{
	struct wf_space *parent = wf_spaces_find(spaces, fork->tid, fork->time);
	struct wf_space *child = wf_spaces_begin(spaces, fork->other, fork->time);

	if (!parent)
		parent = wf_spaces_find(spaces, wf_proc_process_of(fork->tid), fork->time);
	if (child && parent)
		wf_space_inherit_jit(child, parent);
}

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	struct by_ftrace *source = (struct by_ftrace *)stage;
	struct held_event held = { *event, lane };

	if (event->type == WF_EVENT_EXEC)
		wf_spaces_begin(&source->resolver.spaces, event->tid, event->time);
	else if (event->type == WF_EVENT_FORK && !(event->flags & WF_FLAG_SAME_PROCESS))
		begin_child(&source->resolver.spaces, event);
	source->saw_gap |= event->type == WF_EVENT_GAP_START;
	if (event->user_stack && !wf_resolver_wants(&source->resolver, event))
		drop_user_stack(&held.event);
	if (source->held.count >= MAX_HELD_EVENTS)
		release(source, source->held.count, 0);
	wf_vec_push(&source->held, held);
}

static uint64_t cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * WF_SECOND + used.tv_nsec;
}

static void look_at_processes(struct by_ftrace *source, uint64_t now)
{
	WF_TABLE(struct process) seen = { 0 };
	uint64_t cpu_before = cpu_time();

	wf_vec_for_each(held, &source->held) {
		int32_t pid = (int32_t)held->event.value;

		if (!held->event.user_stack || wf_table_get(&seen, &pid) ||
		    !wf_table_put(&seen, &pid))
			continue;
		if (!source->setup.options->only ||
		    wf_spaces_find(&source->resolver.spaces, pid, now))
			wf_live_code_look(&source->code, pid);
	}
	wf_table_free(&seen);
	source->looked_at = source->held.count;
	source->next_look =
		now + WF_MAX(LOOK_INTERVAL, LOOK_SHARE_DIVISOR * (cpu_time() - cpu_before));
}

static void release_and_look(struct by_ftrace *source)
{
	uint64_t now = wf_clock_now(source->setup.clock);

	/* An exec may be among the lost events. */
	if (source->saw_gap) {
		source->saw_gap = false;
		wf_spaces_forget(&source->resolver.spaces);
		wf_error_free(start(source));
		release(source, source->held.count, 0);
	}

	/* Once tracing has stopped an exec would go unseen, so the earlier looks must do. */
	size_t due = source->setup.clock->stop ? source->held.count : source->looked_at;

	release(source, due, due);
	if (now >= source->next_look || source->held.count > MAX_HELD_EVENTS / 8)
		look_at_processes(source, now);
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct by_ftrace *source = (struct by_ftrace *)stage;

	if (progress->caught_up) {
		release_and_look(source);
		wf_sleepers_read(&source->user.sleepers, stage->next);
	}
	if (progress->caught_up && source->setup.clock->stop)
		wf_jits_finish(&source->resolver.spaces.jits, &source->resolver.trace->warnings);
	wf_vec_for_each(held, &source->held)
		progress->horizon = WF_MIN(progress->horizon, held->event.time);
	wf_resolver_next_round(&source->resolver, progress->horizon);
	return NULL;
}

static void renumber(struct wf_stage *stage, const struct wf_trace *old)
{
	struct by_ftrace *source = (struct by_ftrace *)stage;

	wf_resolver_forget_ids(&source->resolver);
	wf_vec_for_each(held, &source->held)
		wf_trace_adopt_event(source->resolver.trace, old, &held->event);
}

static const char *summary(void *state)
{
	return "by ftrace, at most 8 frames deep";
}

static size_t memory(const struct wf_stage *stage)
{
	return wf_resolver_memory(&((const struct by_ftrace *)stage)->resolver);
}

static struct wf_error *open_source(void *state, const struct wf_user_setup *setup)
{
	struct by_ftrace *source = state;

	source->user.stage = (struct wf_stage){
		.take = take, .advance = advance, .renumber = renumber, .memory = memory
	};
	source->setup = *setup;
	source->resolver.trace = setup->trace;
	source->resolver.recorder = getpid();
	wf_live_code_attach(&source->code, &source->resolver.spaces, setup->clock);
	source->code.target = setup->target;
	wf_sleepers_init(&source->user.sleepers, &source->code, &source->resolver);
	if (!source->setup.target->kernel_ids)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "ftrace's cannot be named inside a pid namespace");
	if (!source->setup.has_sched)
		return wf_fail(WF_ERR_UNSUPPORTED,
			       "ftrace's need the sched recorder, to see each exec");
	return NULL;
}

static void destroy(void *state)
{
	struct by_ftrace *source = state;

	wf_sleepers_free(&source->user.sleepers);
	wf_resolver_free(&source->resolver);
	wf_live_code_free(&source->code);
	wf_vec_free(&source->held);
}

const struct wf_user_method_ops wf_user_stacks_by_ftrace = {
	.name = "ftrace",
	.summary = summary,
	.state_size = sizeof(struct by_ftrace),
	.open = open_source,
	.arm = arm,
	.start = start,
	.destroy = destroy,
};
