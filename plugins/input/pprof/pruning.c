#include <ctype.h>

#include "pruning.h"

#define LONGEST_PATTERN 4096
#define MOST_REPEATED_GROUPS 4

/* regcomp() can take minutes on nested repeats, and reads RE2's escapes as something else. */
static bool is_plain(const char *pattern)
{
	size_t repeated_groups = 0;

	for (const char *at = pattern; *at; at++) {
		if (*at == '{' || (*at == '\\' && (!*++at || isalnum((uint8_t)*at))) ||
		    (strchr("*+?", *at) && at[1] && strchr("*+?", at[1])))
			return false;
		repeated_groups += *at == ')' && (at[1] == '+' || at[1] == '*');
	}
	return strlen(pattern) <= LONGEST_PATTERN && repeated_groups <= MOST_REPEATED_GROUPS;
}

static bool compile(struct wf_pattern *pattern, char **text, const char *source)
{
	if (!*source)
		return true;
	if (!is_plain(source) || !(*text = wf_format("^(%s)$", source)))
		return false;
	wf_error_free(wf_pattern_set(pattern, *text));
	return pattern->text;
}

void pruning_set(struct pruning *pruning, const char *drop, const char *keep,
		 struct wf_profile *profile)
{
	if (!*drop || (compile(&pruning->drop, &pruning->texts[0], drop) &&
		       compile(&pruning->keep, &pruning->texts[1], keep)))
		return;
	pruning_free(pruning);
	wf_notes_add(&profile->warnings,
		     "it asks to leave out the frames '%.80s', but they are drawn, since that is "
		     "no plain POSIX expression",
		     drop);
}

/* The patterns are meant for names without their parameters. */
static size_t length_of_name(const char *function)
{
	const char *bracket = strchr(function, '(');

	while (bracket &&
	       (wf_starts_with(bracket, "(anonymous namespace)") || wf_starts_with(bracket, "()(")))
		bracket = strchr(bracket + 1, '(');
	return bracket ? (size_t)(bracket - function) : strlen(function);
}

static bool is_dropped(struct pruning *pruning, const struct wf_profile *profile, uint32_t frame)
{
	uint8_t *verdict = wf_vec_slot(&pruning->verdicts, frame);

	if (verdict && !*verdict) {
		const char *function = wf_profile_name(profile, frame);
		WF_SCOPED(wf_drop_memory)
		char *name = wf_format("%.*s", (int)length_of_name(function), function);

		*verdict = 1 + (name && wf_pattern_matches(&pruning->drop, name) &&
				!wf_pattern_matches(&pruning->keep, name));
	}
	return verdict && *verdict > 1;
}

size_t pruning_depth(struct pruning *pruning, const struct wf_profile *profile,
		     const uint32_t *frames, size_t count)
{
	size_t depth = 0;

	if (!pruning->drop.text)
		return count;
	/* Matches at the root stay, or the whole sample would go. */
	while (depth < count && is_dropped(pruning, profile, frames[depth]))
		depth++;
	while (depth < count && !is_dropped(pruning, profile, frames[depth]))
		depth++;
	return depth;
}

void pruning_free(struct pruning *pruning)
{
	wf_pattern_free(&pruning->drop);
	wf_pattern_free(&pruning->keep);
	free(pruning->texts[0]);
	free(pruning->texts[1]);
	wf_vec_free(&pruning->verdicts);
	*pruning = (struct pruning){ 0 };
}
