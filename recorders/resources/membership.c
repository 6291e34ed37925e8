#include "membership.h"
#include "limits.h"

#define SHORTEST_POLL_INTERVAL (20 * WF_MS)
/* The events since the last poll are held back, so it cannot be put off for long. */
#define LONGEST_POLL_INTERVAL (500 * WF_MS)
#define TIME_SHARE_DIVISOR 200

struct membership {
	struct wf_stage stage;
	struct wf_membership_setup setup;
	struct wf_limits limits;
	uint64_t last_poll, poll_interval;
	uint32_t first_process_hash; /* of its cgroup's path */
};

static void tell(struct membership *membership, int32_t tid, const char *cgroup, bool is_new)
{
	wf_limits_watch(&membership->limits, cgroup, is_new);
	wf_stage_annotate(
		membership->stage.next, membership->setup.clock,
		(struct wf_event){ .type = WF_EVENT_CGROUP,
				   .tid = tid,
				   .other_name = wf_trace_name(membership->setup.trace, cgroup) });
}

static void look_up(struct membership *membership, int32_t tid)
{
	const struct wf_target *target = membership->setup.target;
	struct wf_cgroup_text cgroup;

	if (target->kernel_ids && wf_proc_cgroup(target->hierarchy, tid, &cgroup))
		tell(membership, tid, cgroup.path, false);
}

static void take(struct wf_stage *stage, uint32_t lane, const struct wf_event *event)
{
	struct membership *membership = (struct membership *)stage;

	wf_stage_pass(stage, lane, event);
	if (wf_event_is_scheduling(event))
		return;
	if (event->type == WF_EVENT_CGROUP_ATTACH || event->type == WF_EVENT_THREAD)
		wf_limits_watch(&membership->limits,
				wf_trace_text(membership->setup.trace, event->other_name),
				event->type == WF_EVENT_CGROUP_ATTACH);
	else if (event->type == WF_EVENT_FORK && (event->flags & WF_FLAG_OWN_CGROUP))
		look_up(membership, event->other);
	else if (event->type == WF_EVENT_EXEC && !membership->setup.sees_all_moves)
		look_up(membership, event->tid);
}

/* An outsider may move the target, as systemd does for a scope. */
static void follow_first_process(struct membership *membership)
{
	const struct wf_target *target = membership->setup.target;
	int32_t pid = target->command ? target->command->pid : target->pid;
	struct wf_cgroup_text cgroup;

	if (!pid || !wf_proc_is_ours() || !wf_proc_cgroup(target->hierarchy, pid, &cgroup))
		return;

	uint32_t hash = wf_hash(cgroup.path, strlen(cgroup.path));

	if (hash != membership->first_process_hash)
		tell(membership, target->command ? target->command_tid : pid, cgroup.path, false);
	membership->first_process_hash = hash;
}

static struct wf_error *advance(struct wf_stage *stage, struct wf_progress *progress)
{
	struct membership *membership = (struct membership *)stage;
	const struct wf_clock *clock = membership->setup.clock;
	uint64_t now = wf_clock_end(clock), since = WF_MAX(membership->last_poll, clock->start);

	if (now > since && (now - since >= membership->poll_interval || clock->stop)) {
		uint64_t before = wf_monotonic_time();

		if (!membership->setup.sees_all_moves)
			follow_first_process(membership);
		wf_limits_poll(&membership->limits, since, now, stage->next);
		membership->last_poll = since = now;
		membership->poll_interval =
			WF_MAX(WF_MIN((wf_monotonic_time() - before) * TIME_SHARE_DIVISOR,
				      LONGEST_POLL_INTERVAL),
			       SHORTEST_POLL_INTERVAL);
	}
	progress->horizon = WF_MIN(progress->horizon, since);
	return NULL;
}

struct wf_stage *wf_membership_new(const struct wf_membership_setup *setup)
{
	struct membership *membership = wf_alloc(1, sizeof(*membership));

	if (!membership)
		return NULL;
	*membership = (struct membership){ { take, wf_stage_pass_run, .advance = advance },
					   *setup,
					   .limits = { setup->target->hierarchy,
						       .trace = setup->trace } };
	return &membership->stage;
}

void wf_membership_free(struct wf_stage *stage)
{
	if (stage)
		wf_limits_free(&((struct membership *)stage)->limits);
	free(stage);
}
