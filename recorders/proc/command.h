/* The command being recorded. It is forked early and held, so that tracing can be set up for it. */
#ifndef WF_COMMAND_H
#define WF_COMMAND_H

#include <sys/types.h>

#include "procfs.h"

/* All zeros, then wf_command_find(). */
struct wf_command {
	char *const *argv;
	char *path;
	bool output_to_stderr;
	bool asks_for_maps;  /* its environment tells each runtime to write a perf map */
	pid_t pid;	     /* 0 before the fork and after the end */
	int orders, reports; /* pipes to and from the held process */
	bool held;
	struct wf_pids bystanders; /* the recorder, and the descendants that it had before */
	int wait_status;
};

WF_MUST_CHECK struct wf_error *wf_command_find(struct wf_command *command, char *const *argv);
/* Returns once the new process has written `marker` to `marker_fd`. */
WF_MUST_CHECK struct wf_error *wf_command_fork(struct wf_command *command, int marker_fd,
					       const char *marker);
WF_MUST_CHECK struct wf_error *wf_command_release(struct wf_command *command);
bool wf_command_has_ended(struct wf_command *command);
/* Appends the command's process and its descendants, whether or not their parents still live. */
void wf_command_family(const struct wf_command *command, struct wf_pids *pids);

struct wf_survivors {
	size_t count;
	char list[160]; /* the names and pids of the first few */
};

/* Those that are still alive. */
struct wf_survivors wf_command_survivors(const struct wf_command *command);
/* As a shell reports it. */
int wf_command_exit_status(const struct wf_command *command);
bool wf_command_was_killed_by(const struct wf_command *command, int signal_number);
/* Ends a command that is still held. One that runs is left alone. */
void wf_command_cancel(struct wf_command *command);
void wf_command_free(struct wf_command *command);

#endif
