#include "resources.h"
#include "libtrace/resources/cgroup_path.h"
#include "recorders/proc/call_object.h"
#include "recorders/resources/closes.h"
#include "recorders/resources/descriptors.h"
#include "recorders/resources/membership.h"
#include "recorders/resources/own_segments.h"
#include "recorders/resources/thinning.h"
#include "recorders/sources/recorders.h"

#define DRAIN_SHARE_DIVISOR 10
#define DRAINS_TO_WARM_UP 32

/* Resources are those of waits, so each of these recorders needs sched. */
static bool uses_with_sched(const struct wf_capture_options *options, const char *recorder)
{
	return wf_recorders_include(options->without, "sched") &&
	       wf_recorders_include(options->without, recorder);
}

struct wf_error *wf_resource_stages_find_cgroups(struct wf_resource_stages *stages,
						 const struct wf_capture_options *options,
						 struct wf_target *target)
{
	WF_SCOPED(wf_pids_free) struct wf_pids pids = { 0 };

	if (uses_with_sched(options, "cgroups") && wf_hierarchy_find(&stages->hierarchy))
		target->hierarchy = &stages->hierarchy;
	if (!options->cgroup)
		return NULL;
	if (!uses_with_sched(options, "cgroups"))
		return wf_fail(WF_ERR_USAGE, "--cgroup needs the recorders sched and cgroups");
	if (!*stages->hierarchy.mount)
		return wf_fail(WF_ERR_UNSUPPORTED, "--cgroup needs the cgroup file system; try "
						   "'mount -t cgroup2 none /sys/fs/cgroup'");
	if (!(target->cgroup = wf_cgroup_path(options->cgroup)))
		return wf_memory_check();
	if (!wf_cgroup_processes(target->hierarchy, target->cgroup, &pids))
		return wf_fail(WF_ERR_OS, "there is no cgroup %s in %s", target->cgroup,
			       stages->hierarchy.mount);
	return pids.count ? NULL
			  : wf_fail(WF_ERR_OS, "the cgroup %s has no processes", target->cgroup);
}

#ifdef CONFIG_RECORDER_CGROUPS
static void open_cgroups(struct wf_resource_stages *stages, const struct wf_user_setup *setup)
{
	struct wf_tracepoint attach = { "cgroup", "cgroup_attach_task", .stack = false };
	bool sees_moves = wf_proc_has_kernel_cgroup_paths() &&
			  wf_tracer_has_event(setup->tracer, attach.system, attach.event);

	snprintf(attach.filter, sizeof(attach.filter), "dst_root == %d", stages->hierarchy.id);

	struct wf_error *refusal = sees_moves ? wf_tracer_enable(setup->tracer, &attach) : NULL;

	stages->cgroups = wf_membership_new(
		&(struct wf_membership_setup){ setup->trace, setup->clock, setup->target,
					       sees_moves && !refusal && !setup->target->only });
	wf_error_free(refusal);
	if (setup->target->cgroup)
		wf_trace_set_fact(setup->trace, "target_cgroup", setup->target->cgroup);
}

static void diagnose_cgroups(const struct wf_user_setup *setup, const struct wf_checkup *checkup)
{
	struct wf_hierarchy hierarchy;
	char text[8];

	if (!wf_hierarchy_find(&hierarchy))
		wf_report(checkup, "cgroups", true, "not needed; none are in use");
	else if (!*hierarchy.mount)
		wf_report(checkup, "cgroups", false,
			  "their limits cannot be read; needs 'mount -t cgroup2 none "
			  "/sys/fs/cgroup'");
	else if (!wf_read_text(text, sizeof(text), "/proc/timer_list") ||
		 !setup->kallsyms->symbols.count)
		wf_report(checkup, "cgroups", false,
			  "throttling cannot be timed; needs /proc/timer_list, which is root's, "
			  "and visible kernel symbols");
	else
		wf_report(checkup, "cgroups", true, "each thread's in %s, with CPU quotas%s",
			  hierarchy.mount,
			  hierarchy.id == WF_UNIFIED_HIERARCHY ? " and memory.high" : "");
}
#else
#define open_cgroups(...) (void)0
#define diagnose_cgroups(...) (void)0
#define wf_membership_free(...) (void)0
#endif

#ifdef CONFIG_RECORDER_DESCRIPTORS
static void open_descriptors(struct wf_resource_stages *stages, const struct wf_user_choice *choice)
{
	const struct wf_user_setup *setup = &choice->setup;
	struct wf_user_stage *user = choice->stage;
	bool sees_segments = wf_tracer_is_enabled(setup->tracer, "tcp_probe");
	bool follows_switches =
		user && user->method->sleep && setup->options->user_stacks != WF_USER_STACKS_NONE;

	if (user)
		user->names_futexes = true;
	if (setup->target->kernel_ids)
		stages->descriptors = wf_descriptors_new(&(struct wf_descriptors_setup){
			setup->trace, setup->clock, setup->tracer,
			user ? user->sleepers.resolver : NULL, setup->target,
			sees_segments && !setup->target->only });
	if (stages->descriptors && follows_switches) {
		user->watcher = wf_descriptors_watcher(stages->descriptors);
	} else if (stages->descriptors) {
		stages->unserved = wf_descriptors_watcher(stages->descriptors);
		stages->scout = wf_descriptors_scout(stages->descriptors);
	}
}

static void diagnose_descriptors(const struct wf_user_choice *choice,
				 const struct wf_checkup *checkup)
{
	const struct wf_user_setup *setup = &choice->setup;
	const char *name = "descriptors", *obstacle = wf_proc_socket_obstacle();
	char text[8];

	if (!setup->target->kernel_ids || !wf_read_text(text, sizeof(text), "/proc/self/syscall") ||
	    !wf_proc_may_trace_all()) {
		wf_report(checkup, name, false,
			  "waits have no files or sockets; needs /proc/PID/syscall and "
			  "CAP_SYS_PTRACE, outside any pid namespace");
		return;
	}
	wf_report(checkup, name, true, "the files, locks and futexes of waits");
	if (obstacle)
		wf_report(checkup, name, false, "sockets cannot be named; %s", obstacle);
	if (!choice->stage || !choice->stage->method->sleep)
		wf_report(checkup, name, false,
			  "page faults have no files, and short waits no futexes; needs perf");
	if (!wf_closes_can_be_traced(setup->tracer))
		wf_report(checkup, name, false,
			  "a descriptor that another thread replaces during a wait goes unnoticed; "
			  "needs CONFIG_FTRACE_SYSCALLS");
}
#else
#define open_descriptors(...) (void)0
#define diagnose_descriptors(...) (void)0
#define wf_descriptors_start(...) (void)0
#define wf_descriptors_free(...) (void)0
#endif

struct wf_error *wf_resource_stages_open(struct wf_resource_stages *stages,
					 struct wf_user_choice *user)
{
	const struct wf_user_setup *setup = &user->setup;

	if (uses_with_sched(setup->options, "block") || uses_with_sched(setup->options, "stalls") ||
	    uses_with_sched(setup->options, "tcp"))
		stages->thinning = wf_thinning_new(setup->trace, setup->clock,
						   !setup->tracer->stacks_by_option ||
							   setup->tracer->has_twins,
						   &stages->senders_doubted_at);
	if (setup->target->only && wf_tracer_is_enabled(setup->tracer, "tcp_probe"))
		stages->own_segments = wf_own_segments_new(setup->trace);
	/* On PREEMPT_RT a softirq can be preempted, so its events do not follow each other. */
	if (!wf_tracer_is_enabled(setup->tracer, "netif_receive_skb") ||
	    !wf_tracer_is_enabled(setup->tracer, "netif_rx") ||
	    !wf_tracer_is_enabled(setup->tracer, "softirq_exit") || wf_machine_is_realtime())
		stages->senders_doubted_at = UINT64_MAX;
	if (uses_with_sched(setup->options, "descriptors"))
		open_descriptors(stages, user);
	if (setup->target->hierarchy)
		open_cgroups(stages, setup);
	return wf_memory_check();
}

void wf_resource_stages_start(struct wf_resource_stages *stages)
{
	if (stages->descriptors)
		wf_descriptors_start(stages->descriptors);
}

uint64_t wf_resource_stages_pause(struct wf_resource_stages *stages, uint64_t pause,
				  uint64_t drain_time)
{
	uint64_t wanted =
		stages->unserved ? stages->unserved->time_to_next_look(stages->unserved) : pause;

	/* The rest of a drain's time goes to events, which take as long whenever they are read. */
	stages->quickest_drain = WF_MIN(stages->quickest_drain ?: UINT64_MAX, drain_time);
	/* The first drains meet only new stacks, so they say little about the later ones. */
	if (wanted < pause && stages->early_drains++ < DRAINS_TO_WARM_UP)
		return wanted;
	return WF_MIN(pause, WF_MAX(wanted, stages->quickest_drain * DRAIN_SHARE_DIVISOR));
}

void wf_resource_stages_close(struct wf_resource_stages *stages)
{
	wf_own_segments_free(stages->own_segments);
	wf_thinning_free(stages->thinning);
	wf_descriptors_free(stages->descriptors);
	wf_membership_free(stages->cgroups);
}

void wf_resource_stages_diagnose(const struct wf_user_choice *user,
				 const struct wf_checkup *checkup)
{
	diagnose_descriptors(user, checkup);
	diagnose_cgroups(&user->setup, checkup);
}
