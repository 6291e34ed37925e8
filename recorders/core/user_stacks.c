/* Chooses where user stacks come from. */
#include "core.h"

static const struct {
	enum wf_user_method method;
	const struct wf_user_source *source;
} sources[] = {
#ifdef CONFIG_RECORDER_PERF
	{ WF_USER_STACKS_PERF, &wf_user_stacks_by_perf },
#endif
#ifdef CONFIG_USER_STACKS
	{ WF_USER_STACKS_FTRACE, &wf_user_stacks_by_ftrace },
#endif
	{ WF_USER_STACKS_NONE, NULL },
};

void wf_user_stacks_close(struct wf_capture *capture)
{
	if (capture->user.state)
		capture->user.source->destroy(capture->user.state);
	free(capture->user.state);
	capture->perf_samples_tickless_cpus = false;
	capture->user.source = NULL;
	capture->user.state = NULL;
}

/* Without user stacks, perf is still tried for the CPUs that give no ticks. */
static bool is_just_for_samples(const struct wf_capture *capture)
{
	char cpus[8];

	return capture->options.user_stacks == WF_USER_STACKS_NONE && !capture->options.frequency &&
	       wf_capture_uses(capture, "tick") && wf_machine_tickless_cpus(cpus, sizeof(cpus));
}

static enum wf_user_method wanted(const struct wf_capture *capture)
{
	bool needs_perf = capture->options.frequency || is_just_for_samples(capture);

	return needs_perf ? WF_USER_STACKS_PERF : capture->options.user_stacks;
}

static struct wf_error *give_up_source(struct wf_capture *capture, struct wf_error *cause)
{
	char *list = capture->user.refusals;

	wf_user_stacks_close(capture);
	if (wanted(capture) != WF_USER_STACKS_AUTO && !is_just_for_samples(capture))
		return wf_error_in(cause, capture->options.frequency ? "-F" : "--user-stacks");
	snprintf(list + strlen(list), sizeof(capture->user.refusals) - strlen(list), "%s%s",
		 *list ? "; " : "", cause->message);
	wf_error_free(cause);
	return NULL;
}

struct wf_error *wf_user_stacks_open(struct wf_capture *capture)
{
	enum wf_user_method method = wanted(capture);

	while (sources[capture->user.tried].source) {
		const struct wf_user_source *source = sources[capture->user.tried].source;

		if (sources[capture->user.tried++].method != method &&
		    method != WF_USER_STACKS_AUTO)
			continue;
		capture->user.source = source;
		capture->user.state = wf_alloc(1, source->state_size);

		struct wf_error *error = capture->user.state
						 ? source->open(capture, capture->user.state)
						 : wf_memory_check();

		if (!error)
			return NULL;
		WF_TRY(give_up_source(capture, error));
	}
	if (method == WF_USER_STACKS_AUTO || method == WF_USER_STACKS_NONE ||
	    is_just_for_samples(capture))
		return NULL;
	return wf_fail(WF_ERR_UNSUPPORTED, "this build cannot take user stacks in that way");
}

struct wf_error *wf_user_stacks_arm(struct wf_capture *capture)
{
	for (struct wf_error *error;
	     capture->user.source && (error = capture->user.source->arm(capture->user.state));) {
		WF_TRY(give_up_source(capture, error));
		WF_TRY(wf_user_stacks_open(capture));
	}
	wf_trace_set_fact(&capture->trace, "user_stacks",
			  capture->user.source &&
					  capture->options.user_stacks != WF_USER_STACKS_NONE
				  ? capture->user.source->name
				  : "none");
	return NULL;
}

struct wf_user_stacks_report wf_capture_user_stacks(const struct wf_capture *capture)
{
	const struct wf_user_source *source = capture->user.source;
	const char *refusals = capture->user.refusals;
	struct wf_user_stacks_report report = { .taken = source };

	snprintf(report.text, sizeof(report.text), "%s%s%s%s",
		 source ? source->summary(capture->user.state) : "none", *refusals ? " (" : "",
		 refusals, *refusals ? ")" : "");
	return report;
}
