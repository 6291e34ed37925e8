#include "frames.h"
#include "libtrace/resources/traits.h"

#define LONGEST_MODULE 256

/* A frame without a name has its module's, in brackets. */
static bool is_in_runtime(const struct wf_paths *paths, wf_name name)
{
	const char *text = wf_trace_text(paths->trace, name);
	wf_name module = name < paths->origins.count ? paths->origins.items[name].module : 0;
	char file[LONGEST_MODULE];

	if (module)
		return wf_find_rule(WF_ON_MODULE, basename(wf_trace_text(paths->trace, module)));
	snprintf(file, sizeof(file), "%.*s", (int)strcspn(text + !!*text, "]"), text + !!*text);
	return *text == '[' && wf_find_rule(WF_ON_MODULE, file);
}

static struct wf_user_frame describe_user(const struct wf_paths *paths, wf_name name)
{
	const char *text = wf_trace_text(paths->trace, name);
	const struct wf_rule *rule = wf_find_rule(WF_ON_FUNCTION, text);

	if (strcmp(text, WF_TRUNCATED) == 0 || strcmp(text, WF_FRAMES_MISSING) == 0)
		return (struct wf_user_frame){ .code = WF_CODE_MISSING };
	if ((wf_rule_flags(rule) & WF_RULE_INTERPRETS) || strcmp(text, "[anon]") == 0)
		return (struct wf_user_frame){ .code = WF_CODE_INTERPRETED };
	if (rule || is_in_runtime(paths, name))
		return (struct wf_user_frame){ rule, .code = WF_CODE_WRAPPER };
	if (*text == '[' || wf_starts_with(text, "0x"))
		return (struct wf_user_frame){ .code = WF_CODE_STRIPPED };
	return (struct wf_user_frame){ NULL, WF_CODE_NAMED, wf_meanings_of(text) };
}

struct wf_user_frame wf_user_frame(struct wf_frames *frames, wf_name name)
{
	struct wf_user_frame *known = wf_vec_slot(&frames->user, name);

	if (known && !known->code)
		*known = describe_user(frames->paths, name);
	return known ? *known : (struct wf_user_frame){ .code = WF_CODE_MISSING };
}

static struct wf_kernel_frame describe_kernel(struct wf_trace *trace, wf_name name)
{
	const char *text = wf_trace_text(trace, name), *call = wf_system_call_of(text);

	if (!call)
		return (struct wf_kernel_frame){ wf_find_rule(WF_ON_KERNEL, text),
						 .is_seen = true };
	return (struct wf_kernel_frame){ wf_find_rule(WF_ON_CALL, call),
					 wf_trace_name_bytes(trace, call, strcspn(call, ". ")),
					 true };
}

struct wf_kernel_frame wf_kernel_frame(struct wf_frames *frames, wf_name name)
{
	struct wf_kernel_frame *known = wf_vec_slot(&frames->kernel, name);

	if (known && !known->is_seen)
		*known = describe_kernel(frames->paths->trace, name);
	return known ? *known : (struct wf_kernel_frame){ 0 };
}

void wf_frames_free(struct wf_frames *frames)
{
	wf_vec_free(&frames->user);
	wf_vec_free(&frames->kernel);
}
