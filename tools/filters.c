/* The options that fill in a struct wf_filter. */
#include "analyzer.h"

#define STATE_LETTERS "RSDITtP"

static struct wf_error *set_states(void *target, const char *value)
{
	const char *bad = value + strspn(value, STATE_LETTERS ",");

	if (strcmp(value, "all") == 0)
		value = "";
	else if (*bad || !strpbrk(value, STATE_LETTERS))
		return wf_fail(WF_ERR_USAGE,
			       "'%s' is not 'all' or a list of R, S, D, I, T, t and P", value);
	*(const char **)target = value;
	return NULL;
}

#define AT(member) offsetof(struct wf_filter, member)

const struct cli_option filter_options[] = {
	{ "all", 0, NULL, "show every thread, not only the target", cli_set_true, AT(all_threads) },
	{ "state", 0, "S,D,...|all",
	  "waits in these states (default: all but idle kernel threads')", set_states, AT(states) },
	{ "complete", 0, NULL, "only waits with both ends in the trace", cli_set_true,
	  AT(complete_only) },
	{ 0 },
};
