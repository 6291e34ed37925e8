#include "sleepers.h"
#include "recorders/proc/procfs.h"

#define SHORTEST_WAIT (5 * WF_MS)
#define FIRST_READ_SIZE (16 << 10)
#define LARGEST_READ_SIZE (4 << 20)
#define GAP_READ_SIZE (64 << 10)
#define SWEEP_INTERVAL WF_SECOND

#define TIME_SHARE_DIVISOR 32
#define MOST_TIME_SAVED (40 * WF_MS)
/* The ring buffers are not drained meanwhile. */
#define LONGEST_TURN (20 * WF_MS)
#define LONGEST_LAST_TURN (3 * WF_SECOND)

void wf_sleepers_init(struct wf_sleepers *sleepers, struct wf_live_code *code,
		      struct wf_resolver *resolver)
{
	*sleepers = (struct wf_sleepers){ code, resolver, .time_left = MOST_TIME_SAVED };
}

void wf_sleepers_free(struct wf_sleepers *sleepers)
{
	wf_vec_free(&sleepers->unseen);
	wf_table_free(&sleepers->waiting);
	wf_table_free(&sleepers->gaps);
}

void wf_sleepers_note_wait(struct wf_sleepers *sleepers, const struct wf_event *event, int32_t tid,
			   const struct wf_raw_stack *raw)
{
	struct sleeper *sleeper = wf_table_put(&sleepers->waiting, &event->tid);

	/* The CPUs are drained in turn, so a later run may be known already. */
	if (sleeper && event->time >= sleeper->since)
		*sleeper = (struct sleeper){ event->tid,  raw->pid,	  tid,
					     true,	  raw->is_32_bit, raw->lacks,
					     event->time, raw->chain[0],  raw->registers };
}

void wf_sleepers_note_bare_wait(struct wf_sleepers *sleepers, const struct wf_event *event)
{
	struct sleeper *sleeper = wf_table_put(&sleepers->waiting, &event->tid);

	if (sleeper && event->time >= sleeper->since)
		*sleeper = (struct sleeper){ event->tid, .is_due = true, .since = event->time };
}

void wf_sleepers_note_gap(struct wf_sleepers *sleepers, int32_t tid, const struct wf_raw_stack *raw)
{
	uint64_t address = raw->registers.sp + wf_cursor_left(&raw->memory);

	wf_table_put(&sleepers->gaps, (&(struct gap_key){ raw->pid, tid, address }));
}

static uint64_t present_time(const struct wf_sleepers *sleepers)
{
	return wf_clock_now(sleepers->code->clock);
}

/* Most stacks are small, so more is read only where the walk needs it. */
static struct wf_resolved unwind(struct wf_sleepers *sleepers, int32_t tid, struct wf_raw_stack raw)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer memory = { 0 };
	struct wf_resolved resolved = { 0 };

	raw.is_arm64 = WF_IS_ARM64;
	for (size_t size = FIRST_READ_SIZE; size <= LARGEST_READ_SIZE; size *= 4) {
		if (!wf_proc_memory(raw.pid, tid, raw.registers.sp, size, &memory))
			break;
		raw.memory = wf_cursor_over(memory.items, memory.count);
		resolved = wf_resolver_resolve(sleepers->resolver, &raw);
		if (!resolved.ran_out || memory.count < size)
			break;
	}
	return resolved;
}

/* Its reader takes the stack only for a wait that has lasted from `since` to this event. */
static void store(struct wf_sleepers *sleepers, struct wf_stage *next, int32_t tid, wf_stack stack,
		  uint64_t since)
{
	const struct wf_clock *clock = sleepers->code->clock;

	wf_stage_annotate(next, clock,
			  (struct wf_event){ .type = WF_EVENT_SLEEPER,
					     .tid = tid,
					     .user_stack = stack,
					     .value = wf_clock_end(clock) - since });
}

static void read_waiting(struct wf_sleepers *sleepers, struct wf_stage *next,
			 struct sleeper *sleeper)
{
	struct wf_resolved resolved =
		unwind(sleepers, sleeper->tid,
		       (struct wf_raw_stack){ .pid = sleeper->pid,
					      .time = present_time(sleepers),
					      .chain = &sleeper->ip,
					      .depth = 1,
					      .is_32_bit = sleeper->is_32_bit,
					      .lacks = sleeper->lacks,
					      .registers = sleeper->registers });

	sleeper->is_due = false;
	if (resolved.is_whole && resolved.stack)
		store(sleepers, next, sleeper->key, resolved.stack, sleeper->since);
}

static bool has_not_run(const struct wf_unseen_sleeper *sleeper)
{
	struct wf_proc_thread thread;

	return wf_proc_thread(sleeper->pid, sleeper->tid, &thread) && thread.state != 'R' &&
	       thread.switches == sleeper->switches;
}

static void note_unreadable(struct wf_sleepers *sleepers, const struct wf_unseen_sleeper *sleeper)
{
	if (sleeper->is_urgent && !sleeper->since && has_not_run(sleeper))
		wf_notes_add(
			&sleepers->resolver->trace->warnings,
			"a thread of the target that slept from before the recording has no user "
			"stack; %s",
			wf_proc_is_stuck(sleeper->pid)
				? "its process's locks are held"
				: "reading it needs CAP_SYS_PTRACE and CONFIG_CROSS_MEMORY_ATTACH");
}

static void read_unseen(struct wf_sleepers *sleepers, struct wf_stage *next,
			const struct wf_unseen_sleeper *sleeper)
{
	const struct wf_space *space =
		wf_spaces_find(sleepers->code->spaces, sleeper->pid, UINT64_MAX);
	struct wf_proc_call call;

	if (!has_not_run(sleeper))
		return;
	if (!wf_proc_call(sleeper->pid, sleeper->tid, &call)) {
		note_unreadable(sleepers, sleeper);
		return;
	}
	if (!space || !space->last_look)
		wf_live_code_look(sleepers->code, sleeper->pid);

	struct wf_resolved resolved =
		unwind(sleepers, sleeper->tid,
		       (struct wf_raw_stack){ .pid = sleeper->pid,
					      .time = present_time(sleepers),
					      .chain = &call.ip,
					      .depth = 1,
					      .lacks = WF_INPUT_FP | WF_INPUT_BX | WF_INPUT_LINK,
					      .registers.sp = call.sp });

	if (!resolved.stack)
		note_unreadable(sleepers, sleeper);
	else if (has_not_run(sleeper))
		store(sleepers, next, sleeper->tid, resolved.stack,
		      sleeper->since ?: sleepers->code->clock->start);
}

static void read_bare(struct wf_sleepers *sleepers, struct wf_stage *next, struct sleeper *sleeper)
{
	int32_t tid = sleeper->key;
	int32_t pid = wf_target_sleepers_process(sleepers->code->target, tid, sleeper->since);
	struct wf_proc_thread thread;

	sleeper->is_due = false;
	if (pid && wf_proc_thread(pid, tid, &thread))
		read_unseen(sleepers, next,
			    &(struct wf_unseen_sleeper){ pid, tid, thread.switches,
							 .since = sleeper->since });
}

static void fill_gaps(struct wf_sleepers *sleepers, uint64_t deadline)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer memory = { 0 };

	while (sleepers->next_gap < sleepers->gaps.count && present_time(sleepers) < deadline) {
		const struct gap_key *gap = &sleepers->gaps.items[sleepers->next_gap++].key;

		wf_proc_memory(gap->pid, gap->tid, gap->address, GAP_READ_SIZE, &memory);
	}
}

/* Keeps the table to the threads that have needed it lately. */
static void sweep(struct wf_sleepers *sleepers, uint64_t now)
{
	struct wf_sleepers old = *sleepers;

	memset(&sleepers->waiting, 0, sizeof(sleepers->waiting));
	sleepers->last_sweep = now;
	wf_vec_for_each(sleeper, &old.waiting) {
		struct sleeper *kept =
			sleeper->is_due ? wf_table_put(&sleepers->waiting, &sleeper->key) : NULL;

		if (kept)
			*kept = *sleeper;
	}
	wf_table_free(&old.waiting);
	wf_table_free(&sleepers->gaps);
	sleepers->next_gap = 0;
}

static void read_all_unseen(struct wf_sleepers *sleepers, struct wf_stage *next, uint64_t deadline,
			    uint64_t urgent_deadline)
{
	for (; sleepers->next_unseen < sleepers->unseen.count; sleepers->next_unseen++) {
		const struct wf_unseen_sleeper *sleeper =
			&sleepers->unseen.items[sleepers->next_unseen];

		if (present_time(sleepers) >= (sleeper->is_urgent ? urgent_deadline : deadline))
			return;
		/*
		 * With tracing off, only a wait from before the start is known to be the same one.
		 */
		if (!sleeper->since || !sleepers->code->clock->stop)
			read_unseen(sleepers, next, sleeper);
	}
	sleepers->unseen.count = sleepers->next_unseen = 0;
}

static void finish(struct wf_sleepers *sleepers, struct wf_stage *next, uint64_t now)
{
	read_all_unseen(sleepers, next, now + LONGEST_LAST_TURN, UINT64_MAX);
	if (sleepers->next_unseen < sleepers->unseen.count)
		wf_notes_add(&sleepers->resolver->trace->warnings,
			     "there was no time to read the user stacks of %zu threads that slept "
			     "throughout; -p PID puts one process first",
			     sleepers->unseen.count - sleepers->next_unseen);
	sleepers->next_unseen = sleepers->unseen.count;
}

void wf_sleepers_read(struct wf_sleepers *sleepers, struct wf_stage *next)
{
	uint64_t now = present_time(sleepers);

	/* With tracing off, nothing would show that a wait of the trace is still the same one. */
	if (sleepers->code->clock->stop) {
		finish(sleepers, next, now);
		return;
	}
	sleepers->time_left = WF_MIN(
		sleepers->time_left + (int64_t)((now - sleepers->last_read) / TIME_SHARE_DIVISOR),
		(int64_t)MOST_TIME_SAVED);
	sleepers->last_read = now;

	uint64_t deadline = now + WF_MIN((uint64_t)WF_MAX(sleepers->time_left, 0), LONGEST_TURN);

	wf_vec_for_each(sleeper, &sleepers->waiting)
		if (sleeper->is_due && sleeper->since + SHORTEST_WAIT <= now &&
		    present_time(sleepers) < deadline)
			(sleeper->pid ? read_waiting : read_bare)(sleepers, next, sleeper);
	fill_gaps(sleepers, deadline);
	read_all_unseen(sleepers, next, deadline, now + LONGEST_TURN);
	if (now - sleepers->last_sweep >= SWEEP_INTERVAL)
		sweep(sleepers, now);
	/* Loading a large program's tables is owed only once, and must not hold up later waits. */
	sleepers->time_left -= (int64_t)WF_MIN(present_time(sleepers) - now, LONGEST_TURN);
	sleepers->time_left = WF_MAX(sleepers->time_left, -(int64_t)LONGEST_TURN);
}
