/* Parses what /proc says of a thread. */
#include <wakeflame/kernel.h>

#include "procfs.h"

#define PF_EXITING 0x4
#define MAX_PROC_STACK 64

/* Of /proc/PID/stat, as proc(5) numbers them. */
enum stat_field {
	STAT_FIRST_NUMBER = 4,
	STAT_FLAGS = 9,
	STAT_START_TIME = 22,
	STAT_START_CODE = 26,
};

bool wf_parse_program(const char *text, struct wf_proc_program *program)
{
	/* The name may hold anything, brackets too. */
	const char *at = strrchr(text, ')');
	uint64_t fields[STAT_START_CODE + 1];

	if (!at || strlen(at) < strlen(") S "))
		return false;
	at += strlen(") S");
	for (int i = STAT_FIRST_NUMBER; i <= STAT_START_CODE; i++) {
		char *end;

		fields[i] = strtoull(at, &end, 10);
		at = end;
	}
	program->is_loaded = fields[STAT_START_CODE] != 0;
	program->is_exiting = fields[STAT_FLAGS] & PF_EXITING;
	program->started = wf_scale(fields[STAT_START_TIME], WF_SECOND, sysconf(_SC_CLK_TCK));
	return true;
}

/* The call's number and any arguments come first. A thread that runs has only that word. */
bool wf_parse_call(const char *text, struct wf_proc_call *call)
{
	size_t count = 0;

	*call = (struct wf_proc_call){ .number = strtol(text, NULL, 10) };
	for (const char *at = text; (at = strstr(at, " 0x")); at++, count++) {
		call->sp = call->ip;
		call->ip = strtoull(at, NULL, 16);
		if (count < WF_COUNT(call->arguments))
			call->arguments[count] = call->ip;
	}
	return call->sp && call->ip;
}

static const char *after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? at + strlen(label) : "";
}

/* The kernel writes a newline and a backslash as two characters each. */
static void read_name(const char *at, char *name, size_t size)
{
	size_t length = 0;

	for (; *at && *at != '\n' && length + 1 < size; at++) {
		bool escaped = *at == '\\' && (at[1] == 'n' || at[1] == '\\');

		at += escaped;
		name[length++] = (char)(escaped && *at == 'n' ? '\n' : *at);
	}
	name[length] = '\0';
}

bool wf_parse_thread(const char *text, struct wf_proc_thread *thread)
{
	thread->state = *after(text, "\nState:\t");
	if (!wf_starts_with(text, "Name:\t") || !thread->state)
		return false;
	read_name(text + strlen("Name:\t"), thread->name, sizeof(thread->name));
	thread->parent = (int32_t)strtol(after(text, "\nPPid:\t"), NULL, 10);
	thread->switches = strtoull(after(text, "\nvoluntary_ctxt_switches:\t"), NULL, 10) +
			   strtoull(after(text, "\nnonvoluntary_ctxt_switches:\t"), NULL, 10);
	/* kthreadd also starts the kernel's helper programs, which have memory of their own. */
	thread->kernel = (!thread->parent || thread->parent == WF_KTHREADD_TID) &&
			 thread->state != 'Z' && !strstr(text, "\nVmSize:");

	/* To match events' names: at most 15 bytes, and without a kworker's current work. */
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
