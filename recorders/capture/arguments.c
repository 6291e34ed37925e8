#include "arguments.h"

#ifdef CONFIG_RECORDER_ARGUMENTS
#include "recorders/arguments/pairing.h"
#include "recorders/sources/recorders.h"

static struct wf_error *open_watcher(const struct wf_user_choice *user, struct wf_watcher **watcher)
{
	const struct wf_user_setup *setup = &user->setup;
	/* Where perf follows the target for its stacks, one more event costs its forks little. */
	bool follows = setup->target->only && user->stage &&
		       user->stage->method == &wf_user_stacks_by_perf;

	return wf_watcher_open(
		&(struct wf_watcher_setup){ setup->tracer, setup->target, setup->clock, follows },
		watcher);
}

static bool next_sighting(void *watcher, bool is_last, struct wf_sighting *sighting)
{
	if (is_last)
		wf_watcher_stop(watcher);
	return wf_watcher_next(watcher, sighting);
}

/* Past the buffers' lanes, and the lane for each CPU that perf's samples may take. */
static uint32_t first_free_lane(const struct wf_tracer *tracer)
{
	uint32_t cpus = 0;

	wf_vec_for_each(buffer, &tracer->buffers)
		cpus = WF_MAX(cpus, (uint32_t)buffer->cpu + 1);
	return WF_LANE_FIRST_BUFFER + (uint32_t)tracer->buffers.count + cpus;
}

void wf_arguments_open(struct wf_arguments *arguments, const struct wf_user_choice *user)
{
	const struct wf_user_setup *setup = &user->setup;

	if (!setup->has_sched || !wf_recorders_include(setup->options->without, "arguments") ||
	    (!setup->target->command && !setup->target->pid))
		return;

	struct wf_error *error = open_watcher(user, &arguments->watcher);

	if (!error)
		arguments->stage = wf_exec_pairing_new(
			setup->trace, setup->clock,
			(struct wf_sighting_supply){ next_sighting, arguments->watcher },
			first_free_lane(setup->tracer));
	if (!arguments->stage)
		wf_arguments_close(arguments);
	wf_error_free(error);
}

void wf_arguments_close(struct wf_arguments *arguments)
{
	wf_watcher_close(arguments->watcher);
	wf_exec_pairing_free(arguments->stage);
	*arguments = (struct wf_arguments){ 0 };
}

void wf_arguments_diagnose(const struct wf_user_choice *user, const struct wf_checkup *checkup)
{
	struct wf_watcher *watcher;
	struct wf_error *error = open_watcher(user, &watcher);

	wf_report(checkup, "arguments", !error, "%s",
		  error ? error->message : "of the target's execs, by perf and /proc");
	wf_error_free(error);
	wf_watcher_close(watcher);
}
#else
void wf_arguments_open(struct wf_arguments *arguments, const struct wf_user_choice *user)
{
}

void wf_arguments_close(struct wf_arguments *arguments)
{
}

void wf_arguments_diagnose(const struct wf_user_choice *user, const struct wf_checkup *checkup)
{
}
#endif
