/*
 * A program's arguments, from perf's sample of sched_process_exec. At that moment the new stack
 * holds, from its pointer up: argc, the pointers to the arguments and to the environment, the
 * auxiliary vector, a gap of random size, and the strings. perf's copy of it ends at the first page
 * that nothing has touched. On x86 that may lie in the gap, so the copy may lack the strings.
 */
#ifndef WF_PERF_EXECS_H
#define WF_PERF_EXECS_H

#include "records.h"

struct wf_perf_exec {
	int32_t pid;	    /* in the pid namespace of perf's user */
	int32_t kernel_tid; /* as ftrace has it */
	uint64_t time;
	const char *file; /* as it was given to execve() */
	size_t word_size;
	uint64_t stack_pointer;
	struct wf_cursor stack;
};

#define WF_ARGV_SIZE 16384

/* Whole arguments, each with its NUL, starting with the program's name. */
struct wf_argv {
	size_t size;
	bool is_cut; /* there were more */
	char text[WF_ARGV_SIZE];
};

/*
 * The sample has TID, TIME, RAW, REGS_USER with just the stack pointer, and STACK_USER. False for
 * any other record. The result points into the record.
 */
bool wf_perf_parse_exec(const struct perf_event_header *record, struct wf_perf_exec *exec);

/* Takes the arguments from the copy of the stack. False if it has none of them. */
bool wf_argv_from_stack(const struct wf_perf_exec *exec, struct wf_argv *argv);
/*
 * Takes them from the process's cmdline file, or its start. False unless each has the length that
 * it had at the exec: a process can write a title over them.
 */
bool wf_argv_from_cmdline(const struct wf_perf_exec *exec, struct wf_cursor cmdline,
			  struct wf_argv *argv);

#endif
