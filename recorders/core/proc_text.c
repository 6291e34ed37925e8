/* Parses what /proc says of a thread. */
#include "procfs.h"

#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */
#define MAX_PROC_STACK 64

/* Of /proc/PID/stat, as proc(5) numbers them. */
enum stat_field {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_START_TIME = 22,
	STAT_START_CODE = 26,
};

bool wf_parse_thread(char *text, struct wf_proc_thread *thread)
{
	/* The name may hold anything, brackets too. */
	const char *name = strchr(text, '(');
	char *at = strrchr(text, ')');

	if (!name || !at || at < name || strlen(at) < strlen(") S "))
		return false;
	snprintf(thread->name, sizeof(thread->name), "%.*s", (int)(at - name - 1), name + 1);
	thread->state = at[2];
	at += strlen(") S");

	uint64_t fields[STAT_START_CODE + 1];

	for (int i = STAT_PARENT; i <= STAT_START_CODE; i++)
		fields[i] = strtoull(at, &at, 10);
	thread->parent = (int32_t)fields[STAT_PARENT];
	thread->kernel = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG;
	thread->has_program = fields[STAT_START_CODE] != 0;
	thread->started = wf_scale(fields[STAT_START_TIME], WF_SECOND, sysconf(_SC_CLK_TCK));

	/* Events have at most 15 bytes of a name, and not the work that /proc adds to a kworker's.
	 */
	if (thread->kernel && wf_starts_with(thread->name, "kworker/") &&
	    !wf_starts_with(thread->name, "kworker/R"))
		thread->name[strcspn(thread->name, "+-")] = '\0';
	thread->name[15] = '\0';
	return true;
}

/* Each line reads "[<0>] function+0x1c/0x40 [module]". */
wf_stack wf_parse_stack(char *text, struct wf_trace *trace)
{
	uint32_t locations[MAX_PROC_STACK];
	size_t depth = 0;
	wf_stack stack = 0;

	for (char *line; depth < MAX_PROC_STACK && (line = strsep(&text, "\n"));) {
		char function[256], module[64] = "";

		if (sscanf(line, "%*s %255[^+]+%*s [%63[^]]", function, module) < 1 ||
		    wf_starts_with(function, "0x"))
			continue;

		struct wf_location location = { .function = wf_trace_name(trace, function),
						.module = wf_trace_name(trace, module) };

		locations[depth++] = wf_trace_location(trace, &location);
	}
	while (depth)
		stack = wf_trace_call(trace, stack, locations[--depth]);
	return stack;
}
