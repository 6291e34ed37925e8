#include "user_stacks.h"

static const struct {
	enum wf_user_method method;
	const struct wf_user_method_ops *ops;
} methods[] = {
#ifdef CONFIG_RECORDER_PERF
	{ WF_USER_STACKS_PERF, &wf_user_stacks_by_perf },
#endif
#ifdef CONFIG_USER_STACKS
	{ WF_USER_STACKS_FTRACE, &wf_user_stacks_by_ftrace },
#endif
	{ WF_USER_STACKS_NONE, NULL },
};

void wf_user_choice_close(struct wf_user_choice *choice)
{
	if (choice->stage)
		choice->stage->method->destroy(choice->stage);
	free(choice->stage);
	choice->stage = NULL;
}

/* Without user stacks, perf is still tried for the CPUs that give no ticks. */
static bool is_just_for_samples(const struct wf_user_choice *choice)
{
	char cpus[8];

	return choice->setup.options->user_stacks == WF_USER_STACKS_NONE &&
	       !choice->setup.options->frequency && choice->setup.has_tick &&
	       wf_machine_tickless_cpus(cpus, sizeof(cpus));
}

static enum wf_user_method wanted(const struct wf_user_choice *choice)
{
	bool needs_perf = choice->setup.options->frequency || is_just_for_samples(choice);

	return needs_perf ? WF_USER_STACKS_PERF : choice->setup.options->user_stacks;
}

static struct wf_error *give_up(struct wf_user_choice *choice, struct wf_error *cause)
{
	char *list = choice->refusals;

	wf_user_choice_close(choice);
	if (wanted(choice) != WF_USER_STACKS_AUTO && !is_just_for_samples(choice))
		return wf_error_in(cause,
				   choice->setup.options->frequency ? "-F" : "--user-stacks");
	snprintf(list + strlen(list), sizeof(choice->refusals) - strlen(list), "%s%s",
		 *list ? "; " : "", cause->message);
	wf_error_free(cause);
	return NULL;
}

static struct wf_error *open_next(struct wf_user_choice *choice)
{
	enum wf_user_method method = wanted(choice);

	while (methods[choice->tried].ops) {
		const struct wf_user_method_ops *ops = methods[choice->tried].ops;

		if (methods[choice->tried++].method != method && method != WF_USER_STACKS_AUTO)
			continue;
		choice->stage = wf_alloc(1, ops->state_size);
		if (!choice->stage)
			return wf_out_of_memory();
		choice->stage->method = ops;

		struct wf_error *error = ops->open(choice->stage, &choice->setup);

		if (!error)
			return NULL;
		WF_TRY(give_up(choice, error));
	}
	if (method == WF_USER_STACKS_AUTO || method == WF_USER_STACKS_NONE ||
	    is_just_for_samples(choice))
		return NULL;
	return wf_fail(WF_ERR_UNSUPPORTED, "this build cannot take user stacks in that way");
}

struct wf_error *wf_user_choice_open(struct wf_user_choice *choice,
				     const struct wf_user_setup *setup)
{
	choice->setup = *setup;
	return open_next(choice);
}

struct wf_error *wf_user_choice_arm(struct wf_user_choice *choice)
{
	bool are_wanted = choice->setup.options->user_stacks != WF_USER_STACKS_NONE;

	for (struct wf_error *error;
	     choice->stage && (error = choice->stage->method->arm(choice->stage));) {
		WF_TRY(give_up(choice, error));
		WF_TRY(open_next(choice));
	}
	if (choice->stage)
		choice->stage->reads_sleepers =
			are_wanted && choice->setup.has_sched && choice->setup.target->kernel_ids;
	wf_trace_set_fact(choice->setup.trace, "user_stacks",
			  choice->stage && are_wanted ? choice->stage->method->name : "none");
	return NULL;
}

void wf_user_choice_describe(const struct wf_user_choice *choice, char *text, size_t size)
{
	const char *refusals = choice->refusals;

	snprintf(text, size, "%s%s%s%s",
		 choice->stage ? choice->stage->method->summary(choice->stage) : "none",
		 *refusals ? " (" : "", refusals, *refusals ? ")" : "");
}
