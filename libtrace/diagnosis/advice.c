#include <inttypes.h>

#include <wakeflame/text.h>

#include "advice.h"

static void add_word(struct wf_words *words, const char *text)
{
	char *word = wf_text_clean(text);

	if (word && !wf_vec_push(words, word))
		free(word);
}

/* With `is_pool`, a star stands for a number. */
static void add_literal(struct wf_buffer *pattern, const char *text, bool is_pool)
{
	static const char any_number[] = "[0-9]+";
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(text);

	for (const char *at = clean; at && *at; at++) {
		if (*at == '*' && is_pool) {
			wf_buffer_add(pattern, any_number, strlen(any_number));
			continue;
		}
		if (strchr("\\^$.[|()*+?{", *at))
			wf_vec_push(pattern, '\\');
		wf_vec_push(pattern, *at);
	}
}

static void add_pattern(struct wf_words *words, const struct wf_trace *trace, const char *option,
			struct wf_names names, bool is_pool)
{
	WF_SCOPED(wf_buffer_free) struct wf_buffer pattern = { 0 };

	for (size_t i = 0; i < names.count; i++) {
		if (i)
			wf_vec_push(&pattern, '|');
		wf_vec_push(&pattern, '^');
		add_literal(&pattern, wf_trace_text(trace, wf_names_at(names, i)), is_pool);
		wf_vec_push(&pattern, '$');
	}
	if (!names.count || !wf_vec_push(&pattern, '\0'))
		return;
	add_word(words, option);
	add_word(words, (const char *)pattern.items);
}

static void add_options(struct wf_words *words, const struct wf_diagnosis *diagnosis,
			const struct wf_finding *finding)
{
	const struct wf_group_totals *group = &diagnosis->groups.items[finding->key.group];
	wf_name function = finding->has_one_site && finding->story.route.own.function
				   ? finding->story.route.own.function
				   : group->role;
	char length[32];

	if (finding->outside_target)
		add_word(words, "--all");
	add_pattern(words, diagnosis->trace, "--comm", wf_names_of(diagnosis, group->names),
		    group->is_pool);
	/* A runnable thread's stack is that of whatever it did before. */
	if (function && finding->story.route.own.call)
		add_pattern(words, diagnosis->trace, "--focus",
			    (struct wf_names){ (const char *)&function, 1 }, false);
	if (!finding->key.is_tail)
		return;
	snprintf(length, sizeof(length), "%" PRIu64 "ms", finding->shortest_wait / WF_MS);
	add_word(words, "--min-wait");
	add_word(words, length);
}

struct wf_words wf_finding_options(const struct wf_diagnosis *diagnosis,
				   const struct wf_finding *finding)
{
	struct wf_words words = { 0 };

	add_options(&words, diagnosis, finding);
	return words;
}

static struct wf_words next_command(const struct wf_diagnosis *diagnosis,
				    const struct wf_finding *finding)
{
	enum wf_cause_kind kind =
		finding ? wf_cause_at(diagnosis, finding->key.cause)->kind : WF_CAUSE_RUNNING;
	bool is_for_cpu = finding && !finding->story.route.own.call;
	const char *view = !finding ? (diagnosis->critical_ns ? "critical" : "oncpu")
			   : kind == WF_CAUSE_STEAL && is_for_cpu ? "wall"
			   : is_for_cpu				  ? "runq"
								  : "chain";
	struct wf_words words = { 0 };
	char output[32];

	add_word(&words, "wakeflame");
	add_word(&words, view);
	add_word(&words, diagnosis->file ?: "FILE");
	for (size_t i = 0; i < WF_COUNT(diagnosis->more_words) && diagnosis->more_words[i]; i++)
		add_word(&words, diagnosis->more_words[i]);
	if (finding && wf_finding_doubts(finding, WF_DOUBT_INFERRED))
		add_word(&words, "--requests");
	if (finding && !is_for_cpu)
		add_word(&words, "--resources");
	if (finding)
		add_options(&words, diagnosis, finding);
	snprintf(output, sizeof(output), "%s.svg", view);
	add_word(&words, "-o");
	add_word(&words, output);
	return words;
}

static void write_for_shell(const char *word, FILE *out)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
	const char *quote = word[strspn(word, plain)] ? "'" : "";

	fprintf(out, " %s", quote);
	for (; *word; word++)
		fprintf(out, *word == '\'' ? "'\\'%c" : "%c", *word);
	fputs(quote, out);
}

char *wf_command_text(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding)
{
	WF_SCOPED(wf_words_free) struct wf_words words = next_command(diagnosis, finding);
	WF_SCOPED(wf_drop_memory) char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	wf_vec_for_each(word, &words)
		if (out)
			write_for_shell(*word, out);
	if (out && fclose(out) == 0 && size)
		return wf_strdup(text + 1);
	wf_memory_failed();
	return NULL;
}

void wf_words_free(struct wf_words *words)
{
	wf_vec_for_each(word, words)
		free(*word);
	wf_vec_free(words);
}

static const char *advice_on(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding)
{
	const char *user_stacks = wf_trace_fact(diagnosis->trace, "user_stacks");
	const struct wf_cause *cause = wf_cause_at(diagnosis, finding->key.cause);
	bool is_unknown = cause->kind == WF_CAUSE_UNKNOWN ||
			  (cause->kind == WF_CAUSE_BUSY_CPU && !cause->holder);

	if (cause->kind == WF_CAUSE_STEAL && !wf_trace_fact(diagnosis->trace, "joined"))
		return "To see who took the CPU, record in the host at the same time, and give "
		       "that with --host.";
	if (is_unknown && diagnosis->is_target_only)
		return "To see what the threads outside the target were doing, record without "
		       "--only.";
	if (is_unknown && diagnosis->lost_events)
		return "To lose no events, record with a larger --buffer-size.";
	if (user_stacks && strcmp(user_stacks, "perf") != 0 && finding->story.route.own.call &&
	    (!finding->story.route.own.function || wf_finding_doubts(finding, WF_DOUBT_TRUNCATED)))
		return "To see where in the program it waited, record with --user-stacks perf.";
	if (wf_finding_doubts(finding, WF_DOUBT_TRUNCATED))
		return "For whole stacks, record with --stack-copy 16K.";
	if (wf_finding_doubts(finding, WF_DOUBT_UNNAMED) || finding->story.code.lacks_names)
		return "For the names of the program's own functions, record its command with "
		       "--jit.";
	if (wf_finding_doubts(finding, WF_DOUBT_BEFORE_TRACE))
		return "To see more waits from their start, record with a longer --duration.";
	return NULL;
}

const char *wf_recording_advice(const struct wf_diagnosis *diagnosis)
{
	const char *advice = NULL;

	wf_vec_for_each(finding, &diagnosis->findings)
		if (!advice && wf_finding_matters(diagnosis, finding))
			advice = advice_on(diagnosis, finding);
	return advice;
}
